//! With the built-in guards on, an event of any shape needs less than 6 times its size plus 16 MiB.

use crate::support::*;

const MIB: usize = 1 << 20;
const SIZE: usize = 10 * MIB;
const WITH_AND_WITHOUT_AGENT: [&[&str]; 2] = [&["--json"], &["--agent", "claude"]];

fn guarded() -> World {
    let world = World::new();
    let guard = |name| json!({"type": "builtin", "name": name, "onFailure": "block", "timeout": 300});
    let hooks = json!({
        "PreToolUse": [{"hooks": (["shell-guard", "protect-paths", "secret-scan"].map(guard))}],
        "PostToolUse": [{"hooks": [guard("secret-scan")]}],
        "UserPromptSubmit": [{"hooks": [guard("secret-scan")]}],
    });
    world.user_settings(&json!({"hooks": hooks}));
    world
}

fn secret() -> String {
    ["ghp_", "q8Zr2Lx9Wm4Tb7Kd3V", "n6Hs1Jy5Pc0Fg8Ue2A"].concat()
}

fn filled(piece: &str) -> String {
    piece.repeat(SIZE / piece.len())
}

/// JSON values of the full size, each of which ends with the text `last`.
fn shapes(last: &str) -> [String; 5] {
    let keys: String = (0..SIZE / 13).map(|n| format!(r#""k{n:07}":0,"#)).collect();
    let nested = format!("{}{},", "[".repeat(100), "]".repeat(100));
    [
        format!(r#"[{}"{last}"]"#, filled(r#"{"a":1},"#)),
        format!(r#"[{}"{last}"]"#, filled("1,")),
        format!(r#"[{}"{last}"]"#, filled(&nested)),
        format!(r#"{{{keys}"z":"{last}"}}"#),
        format!(r#""{} {last}""#, filled(r#"some \"words\"\n"#)),
    ]
}

fn call(event: &str, tool: &str, fields: &str) -> String {
    format!(r#"{{"hook_event_name":"{event}","tool_name":"{tool}",{fields}}}"#)
}

fn before(tool: &str, input: &str) -> String {
    call("PreToolUse", tool, &format!(r#""tool_input":{input}"#))
}

/// What hookcell prints for the event, once it has stayed within the bound.
#[track_caller]
fn answer(world: &World, args: &[&str], event: &str) -> String {
    // A child starts with the peak of its parent, so a small one stands between.
    const PEAK: &str = "import os, sys
child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:])
open('peak', 'w').write(str(os.wait4(child, 0)[2].ru_maxrss >> (10 if sys.platform == 'darwin' else 0)))";
    let dispatch = |event: &str| {
        let ran = run(world.program("python3").args(["-c", PEAK, BINARY, "dispatch"]).args(args), event).success();
        (world.read("peak").parse::<usize>().unwrap() * 1024, ran.stdout + &ran.stderr)
    };
    // A debug build has far more code in memory than a release, which starts at under 6 MiB.
    let small = bash(&format!("cp a b; rm c >d #{}", "a".repeat(40_000)));
    let debug_code = dispatch(&small.to_string()).0.saturating_sub(6 * MIB);
    let (peak, printed) = dispatch(event);
    let (used, bound) = (peak.saturating_sub(debug_code), 6 * event.len() + 16 * MIB);
    assert!(used < bound, "{} MiB of {} with {args:?} on {}", used / MIB, bound / MIB, &event[..140]);
    printed
}

#[test]
fn a_result() {
    let world = guarded();
    let result =
        |value: &str| call("PostToolUse", "mcp__a__b", &format!(r#""tool_input":{{}},"tool_response":{value}"#));
    for (index, (clean, leaking)) in shapes("nothing").into_iter().zip(shapes(&secret())).enumerate() {
        assert!(!answer(&world, WITH_AND_WITHOUT_AGENT[index % 2], &result(&clean)).contains("redacted"));
        let redacted = leaking.replace(&secret(), "[redacted by secret-scan: GitHub token]");
        let args = WITH_AND_WITHOUT_AGENT[1 - index % 2];
        assert!(answer(&world, args, &result(&leaking)).contains(&redacted), "shape {index} with {args:?}");
    }
}

#[test]
fn the_input_of_an_mcp_tool() {
    let world = guarded();
    for (index, value) in shapes(&secret()).into_iter().enumerate() {
        let event = before("mcp__a__b", &format!(r#"{{"x":{value}}}"#));
        assert_has(answer(&world, WITH_AND_WITHOUT_AGENT[index % 2], &event), "[secrets.mcp]");
    }
}

/// The event must be stopped for its secret, and pass without it.
#[track_caller]
fn assert_finds_secret(agent: &str, event: &str) {
    let world = guarded();
    assert_has(answer(&world, &["--agent", agent], event), "GitHub token");
    assert_lacks(answer(&world, &["--json"], &event.replace(&secret(), "nothing")), "GitHub token");
}

#[test]
fn a_write() {
    let [objects, .., text] = shapes(&secret());
    assert_finds_secret("claude", &before("Write", &format!(r#"{{"file_path":"a","content":{text}}}"#)));
    let beside_objects = format!(r#"{{"file_path":"a","x":{objects},"content":"{}"}}"#, secret());
    assert_finds_secret("claude", &before("Write", &beside_objects));
}

#[test]
fn one_long_edit() {
    let [.., text] = shapes(&secret());
    let input = format!(r#"{{"file_path":"a","edits":[{{"new_string":{text}}}]}}"#);
    assert_finds_secret("claude", &before("MultiEdit", &input));
}

#[test]
fn many_edits() {
    let edits = filled(r#"{"old_string":"a","new_string":"b"},"#);
    let input = format!(r#"{{"file_path":"a","edits":[{edits}{{"new_string":"{}"}}]}}"#, secret());
    assert_finds_secret("claude", &before("MultiEdit", &input));
}

#[test]
fn a_patch() {
    let lines = filled(&format!(r"+{}\n", "word ".repeat(50)));
    let patch = format!(r#"{{"command":"*** Begin Patch\n*** Add File: a\n{lines}+{}\n*** End Patch"}}"#, secret());
    assert_finds_secret("codex", &before("apply_patch", &patch));
}

#[test]
fn a_prompt() {
    let [.., keys, text] = shapes(&secret());
    assert_finds_secret("claude", &format!(r#"{{"hook_event_name":"UserPromptSubmit","prompt":{text}}}"#));
    assert_finds_secret("claude", &keys.replacen(r#""z":"#, r#""hook_event_name":"UserPromptSubmit","prompt":"#, 1));
}

#[test]
fn a_huge_command_line_ends_in_a_question() {
    let world = guarded();
    for (index, (tool, start, piece)) in [
        ("Bash", "rm", " f"),
        ("Bash", "a", ";a"),
        ("Bash", "a", "|a"),
        ("Bash", "a", ">f"),
        ("Bash", "echo ", "$(a)"),
        ("Bash", "echo ", "a"),
        ("Bash", r"cat >f <<E\n", r"some text\n"),
        ("PowerShell", "a", ";a"),
        ("PowerShell", "echo ", "$a"),
    ]
    .into_iter()
    .enumerate()
    {
        let event = before(tool, &format!(r#"{{"command":"{start}{}"}}"#, filled(piece)));
        assert_has(answer(&world, WITH_AND_WITHOUT_AGENT[index % 2], &event), "\"ask\"");
    }
}

/// `piece` many times, each with its own number in place of `#`.
fn numbered(piece: &str, count: usize) -> String {
    (0..count).map(|number| piece.replace('#', &number.to_string())).collect()
}

#[test]
fn thousands_of_paths_are_judged_to_the_last() {
    let world = guarded();
    let paths = numbered(" src/#.c", 7000);
    assert_has(answer(&world, &["--json"], &bash(&format!("rm{paths}")).to_string()), r#""decision":"pass""#);
    assert_has(answer(&world, &["--json"], &bash(&format!("rm -r{paths} ~")).to_string()), "[deletes.home]");
}

#[test]
fn a_dense_command_line_ends_in_a_question() {
    let world = guarded();
    for line in [
        format!("rm{}", numbered(" src/#.c", 30_000)),
        format!("cp{} out", numbered(" src/#.c", 20_000)),
        format!("cd missing; {}", numbered("touch #;", 20_000)),
        format!("{}a", numbered("a|", 20_000)),
        numbered("a#=$b#;", 20_000),
        format!("rm{}", " {1..999}".repeat(100)),
        format!("a=a; {}", "a=$a$a; ".repeat(100)),
        format!("cat <<E\n{}E", "$a b\n".repeat(100_000)),
    ] {
        assert_has(answer(&world, &["--json"], &bash(&line).to_string()), "[unseen.unreadable]");
    }
    let line = format!("rm -rf ~; {}", "a;".repeat(100_000));
    assert_has(answer(&world, &["--json"], &bash(&line).to_string()), "[deletes.home]");
}

#[test]
fn the_rest_of_a_line_that_is_too_long_is_still_judged() {
    let world = guarded();
    let many_paths = "for d in {a..l}; do touch $d/a/b/c/d/e/f/g/h/f{1..1000}; done";
    for (line, rule) in [
        (format!("{many_paths}; rm -rf ~"), "[deletes.home]"),
        (format!("{many_paths}; cat .env"), "[secret-files.read]"),
        (format!("rm -rf ~{}", numbered(" && touch #", 9000)), "[deletes.home]"),
        (format!("(rm -rf ~; {})", "a;".repeat(20_000)), "[deletes.home]"),
        (format!("rm -rf ~{}", " | a".repeat(20_000)), "[deletes.home]"),
        (format!("rm -rf ~{}", numbered(" src/#.c", 20_000)), "[deletes.home]"),
    ] {
        world.write(".env", "PASSWORD=plain-words");
        let answered = answer(&world, &["--json"], &bash(&line).to_string());
        assert_has(&answered, r#""decision":"block""#);
        assert_has(&answered, rule);
    }
    // Switching the limit's rules off for good must leave those that block.
    let asked = answer(&world, &["--json"], &bash(many_paths).to_string());
    assert_has(&asked, "[secret-files.unknown]");
    assert_lacks(&asked, "[secret-files.read]");
}
