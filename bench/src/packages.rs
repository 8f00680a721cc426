//! A package beside the same hooks written out in the user's settings. Every figure is a whole `hookcell dispatch`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

const ROUNDS: usize = 400;
const EVENTS: [&str; 4] = ["PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"];

pub fn run() {
    heading(&["Four hooks, of which", "Files in the package", "Written out", "As a package", "Ratio"]);
    for files in [5, 5000] {
        let (plain, packaged) = (Project::new([]), Project::new([]));
        let folder = plain.home.path().join("package");
        write(&folder.join("hooks/guard.sh"), "echo done >&2; exit 2\n");
        write(&folder.join("hooks/hooks.json"), &hooks("${CLAUDE_PLUGIN_ROOT}").to_string());
        write(&folder.join(".claude-plugin/plugin.json"), r#"{"name": "guard"}"#);
        (3..files).for_each(|number| write(&folder.join(format!("data/{number}")), "text\n"));
        write(&plain.home.path().join(".hookcell/settings.json"), &hooks(folder.to_str().unwrap()).to_string());
        assert!(feed(packaged.hookcell(&["add", "--yes"]).arg(&folder), b"").status.success());

        for (name, tool, reason) in [("one runs", "Bash", "done\n"), ("none runs", "WebSearch", "")] {
            let times = medians(ROUNDS, &mut [job(&plain, tool, reason), job(&packaged, tool, reason)]);
            let ratio = times[1].div_duration_f64(times[0]);
            println!("| {name} | {files} | {} | {} | {ratio:.2} |", ms(times[0]), ms(times[1]));
        }
    }
}

/// With the `@state` that a package's scripts always have.
fn hooks(root: &str) -> Value {
    let granted = json!({"read": ["."], "write": ["@state"]});
    let handler =
        json!({"type": "command", "command": format!("sh \"{root}/hooks/guard.sh\""), "capabilities": granted});
    json!({"hooks": EVENTS.into_iter().map(|event| (event, json!([group("Bash", [handler.clone()])]))).collect::<Value>()})
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// A call of this tool, which must give `reason` and no notice.
fn job<'a>(project: &'a Project, tool: &str, reason: &'a str) -> Box<dyn FnMut() + 'a> {
    let mut event = project.shell_call("ls");
    event["tool_name"] = tool.into();
    let event = event.to_string();
    Box::new(move || {
        let output = feed(&mut project.hookcell(&["dispatch"]), event.as_bytes());
        assert!(output.stderr == reason.as_bytes() && output.stdout.is_empty(), "{output:?}");
    })
}
