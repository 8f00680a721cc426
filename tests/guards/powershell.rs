//! The guards see the redirections of PowerShell and cmd.

use crate::support::*;

#[test]
fn a_redirection_is_a_write() {
    let world = World::new();
    world.run(&["add", "protect-paths", "--yes"]).success();
    let decision = |line: &str| world.outcome(&tool_call("PowerShell", json!({"command": line})))["decision"].take();
    #[rustfmt::skip]
    let forms = [
        "echo x > PATH", "echo x >>PATH", "'x' > PATH", "\"x\">PATH", "git log 2> PATH", "git log *>> 'PATH'",
        "git log 2>&1 > PATH", "(Get-Date) > PATH", "& { echo x } > PATH", "ls > PATH", "$a = git log > PATH",
        "ls | select-object Name > PATH", "rm a -WhatIf > PATH", "cmd /c 'echo x>PATH'", "cmd /c 'dir 2>> PATH'",
    ];
    for form in forms {
        assert_eq!(decision(&form.replace("PATH", "/etc/profile")), "block", "{form}");
        assert_eq!(decision(&form.replace("PATH", "notes.txt")), "pass", "{form}");
    }
    for line in ["echo x > ~/.bashrc", r"echo x >> $HOME\.bashrc", r#"echo x > "$env:USERPROFILE\.bashrc""#] {
        assert_ne!(decision(line), "pass", "{line}");
    }
    for line in ["git log 2>$null", "git log > $NULL 2>&1", "echo 'a > /etc/profile'", "cmd /c 'dir >nul 2>&1'"] {
        assert_eq!(decision(line), "pass", "{line}");
    }
}
