//! The grants that are proposed for ordinary hooks.

use super::*;

#[test]
fn ordinary_hooks_answer_as_before() {
    let node = "const fs = require('fs'); const event = JSON.parse(fs.readFileSync(0));
        console.log(JSON.stringify({systemMessage: fs.readFileSync(event.transcript_path, 'utf8').length + ' bytes'}))";
    let python = "import json, pathlib, sys
event = json.load(sys.stdin)
folder = pathlib.Path('.claude/logs') / event['session_id']
folder.mkdir(parents=True, exist_ok=True)
(folder / 'calls.json').write_text(json.dumps(event))
print(json.dumps({'systemMessage': str(len(list(folder.iterdir())))}))";
    let formatter = "file=$(jq -r .tool_input.file_path); [[ $file == *.json ]] || exit 0
        text=$(jq . \"$file\") && echo \"$text\" >\"$file\" && jq -c '{systemMessage: tojson}' \"$file\"";
    for (program, file, text, expected) in [
        (
            "bash",
            "branch.sh",
            "git status --porcelain --branch | head -1 | jq -Rc '{systemMessage: .}'",
            json!({"read": [".", "@git"]}),
        ),
        (
            "bash",
            "log.sh",
            "mkdir -p logs; jq -c . >>logs/calls.jsonl && echo '{\"systemMessage\": \"ok\"}'",
            json!({"write": ["logs/calls.jsonl"]}),
        ),
        ("bash", "format.sh", formatter, json!({"write": ["@touched"]})),
        ("python3", "audit.py", python, json!({"write": [".claude/logs"]})),
        ("node", "size.js", node, json!({"read": ["@transcript"]})),
    ] {
        let world = repository();
        world.write(&format!(".claude/hooks/{file}"), text);
        world.write("a.json", "{\"a\":1}");
        world.write(SETTINGS, on("PostToolUse", [command(&format!("{program} .claude/hooks/{file}"))]).to_string());
        commit(&world);
        trust(&world);
        let before = files_under(&world.project).len();
        let shown = confine(&world, if file == "audit.py" { "--accept-all" } else { "--yes" });
        assert_eq!(capabilities(&world, SETTINGS, "PostToolUse"), expected, "{shown:?}");
        assert_eq!(
            (files_under(&world.project).len(), world.read("a.json")),
            (before, "{\"a\":1}".into()),
            "a trial leaves no trace"
        );

        let call = with(written(&world, "a.json"), json!({"transcript_path": world.write("~/transcript.jsonl", "{}")}));
        let confined = answer(&world, &call);
        git(&world, "checkout -q .");
        trust(&world);
        assert_eq!(confined, answer(&world, &call), "{file}");
        assert_eq!(confined["notices"].as_array().unwrap().len(), 1, "{confined}");
    }
}

#[test]
fn a_formatter_may_write_the_touched_file_and_a_logger_may_not() {
    let formatter = "file=$(jq -r .tool_input.file_path); [ ! -f \"$file\" ] || sed -i 's/ *$//' \"$file\"";
    for (line, expected) in [(formatter, json!(["@touched"])), ("cat >logs/last.json", json!(["logs"]))] {
        let world = World::new();
        world.write("logs/last.json", "{}");
        let shown = confine(world.user_settings(&on("PostToolUse", [command(line)])), "--accept-all");
        assert_eq!(capabilities(&world, USER, "PostToolUse"), json!({"write": expected}), "{shown:?}");
    }
}

#[test]
fn a_hook_that_uses_git_is_confined_from_a_worktree() {
    let mut world = repository();
    git(&world, "worktree add -q ../tree -b other");
    world.project = world.top.join("tree");
    world.user_settings(&on("SessionStart", [command("git log -1 --format='%s on %D'")]));
    confine(&world, "--yes");
    assert_has(capabilities(&world, USER, "SessionStart"), "@git");
    let outcome = world.outcome(&event("SessionStart"));
    assert_eq!((&outcome["context"], &outcome["notices"]), (&json!(["work on HEAD -> other, main"]), &json!([])));
}

#[test]
fn running_it_again_adds_what_the_log_shows_was_refused() {
    let world = World::new();
    world.write("~/.hookcell/hook.sh", "grep -q deploy && mkdir -p reports && date >>reports/deploys; true");
    world.user_settings(&before_tools([command("bash ~/.hookcell/hook.sh")]));
    confine(&world, "--yes");
    assert_eq!(capabilities(&world, USER, "PreToolUse"), json!({}));
    assert_has(confine(&world, "--yes").stdout, "has its capabilities already");

    assert_has(&world.outcome(&bash("deploy"))["reason"], "was refused");
    confine(&world, "--accept-all");
    assert_eq!(capabilities(&world, USER, "PreToolUse"), json!({"write": ["reports"]}));
    assert_eq!(world.outcome(&bash("deploy"))["decision"], "pass");
    assert!(fs::metadata(world.path("reports/deploys")).unwrap().len() > 0);
    assert_has(world.run(&["confine", "other", "--yes"]).stderr, "`hookcell list`");
}

#[test]
fn scripts_that_share_state_go_on_sharing_it() {
    let world = World::new();
    let mut settings = on("Stop", [command("echo seen >\"$HOOKCELL_STATE_DIR/mark\"")]);
    settings["hooks"]["SessionStart"] =
        json!([{"hooks": [command("cat \"$HOOKCELL_STATE_DIR/mark\" 2>/dev/null; true")]}]);
    confine(world.user_settings(&settings), "--yes");
    world.outcome(&event("Stop"));
    assert_eq!(world.outcome(&event("SessionStart"))["context"], json!(["seen"]));
}

#[test]
fn names_that_vary_are_granted_by_a_pattern_or_their_folder_or_named_as_closed() {
    let session = "$(jq -r .session_id)";
    let sqlite = "python3 -c \"import os, sqlite3; sqlite3.connect(os.path.expanduser('~/notes/a.db')).execute('create table t(a)')\"";
    for (line, expected) in [
        ("date >>~/notes/$(date +%F).txt".into(), json!({"write": ["~/notes"]})),
        ("date >>~/notes/2020-01-01.txt".into(), json!({"write": ["~/notes/2020-01-01.txt*"]})),
        ("date >$(mktemp /tmp/hook-XXXXXX)".into(), json!({"write": ["/tmp/hook-*"]})),
        (format!("touch ~/.claude/seen-{session}.json"), json!({"write": ["~/.claude/seen-*"]})),
        (format!("touch ~/.claude/{session}.json"), json!({})),
        (
            "f=.claude/a.local.md; echo 2 >$f.tmp.$$ && mv $f.tmp.$$ $f".into(),
            json!({"write": [".claude/a.local.md*"]}),
        ),
        (sqlite.into(), json!({"read": ["~/notes"], "write": ["~/notes/a.db*"]})),
    ] {
        let world = World::new();
        world.write("~/notes/kept", "");
        world.write("~/.claude/kept", "");
        world.user_settings(&on("Stop", [command(&line)]));
        let shown = confine(&world, "--accept-all").stdout;
        assert_eq!(capabilities(&world, USER, "Stop"), expected, "{shown}");
        assert_eq!(shown.contains("its name varies"), expected == json!({}), "{shown}");
    }
}

#[test]
fn a_file_that_is_kept_in_the_temp_folder_is_there_at_the_next_run() {
    let world = World::new();
    world.user_settings(&before_tools([command("[ -f $TMPDIR/seen ] || { touch $TMPDIR/seen; exit 2; }")]));
    confine(&world, "--yes");
    assert_eq!(capabilities(&world, USER, "PreToolUse"), json!({"write": ["@state"]}));
    assert_eq!([(); 2].map(|()| world.dispatch(&[], &bash("ls")).status), [2, 0]);
}

#[test]
fn a_script_that_loads_dotenv_is_said_to_go_without_it() {
    for has_dotenv in [false, true] {
        let world = World::new();
        if has_dotenv {
            world.write(".env", "A=1");
        }
        world.write("hooks/dotenv/main.py", "");
        world.write("hooks/stop.py", "import dotenv.main");
        world.user_settings(&on("Stop", [command("python3 hooks/stop.py")]));
        let shown = confine(&world, "--yes").stdout;
        assert_eq!(shown.contains(".env: it is a secret"), has_dotenv, "{shown}");
    }
}

#[test]
fn a_script_that_exports_a_variable_is_offered_the_grant() {
    let world = World::new();
    world.user_settings(&on("SessionStart", [command("echo export A=1 >>\"${CLAUDE_ENV_FILE:-/dev/null}\"")]));
    assert_has(confine(&world, "--accept-all").stdout, "may set the variable A");
    assert_eq!(capabilities(&world, USER, "SessionStart"), json!({"export": ["A"]}));
}

#[test]
fn a_file_that_the_script_does_not_name_stands_for_any_in_the_project() {
    for (line, expected) in [("cat notes.txt", json!(["notes.txt"])), ("cat $(cat changed)", json!(["."]))] {
        let world = World::new();
        world.write("notes.txt", "a");
        world.write("changed", "notes.txt");
        world.write(SETTINGS, on("Stop", [command(line)]).to_string());
        confine(&world, "--yes");
        assert_eq!(capabilities(&world, SETTINGS, "Stop")["read"], expected);
    }
}

#[test]
fn a_folder_that_only_the_text_names_and_a_modules_variable_are_proposed() {
    let world = World::new();
    world.write(
        "~/hooks/stop.sh",
        ". ~/hooks/lib.sh\n[ -z \"$level\" ] || echo 1 >>.counts/n\ngrep -qs a .other/b; true",
    );
    world.write("~/hooks/lib.sh", "level=${COUNT_LEVEL:-}${COUNT_TOKEN:-}");
    confine(world.user_settings(&on("Stop", [command("bash ~/hooks/stop.sh")])), "--accept-all");
    assert_eq!(capabilities(&world, USER, "Stop"), json!({"write": [".counts"], "env": ["COUNT_LEVEL"]}));
}

#[test]
fn a_name_with_a_calls_id_is_granted_or_done_without_by_its_pattern() {
    let world = repository();
    let line = "id=$(jq -r .tool_use_id); touch ~/.seen-$id .git/once-$id; true";
    let shown = confine(world.user_settings(&before_tools([command(line)])), "--accept-all");
    let outcome = world.outcome(&with(bash("ls"), json!({"tool_use_id": "toolu_7"})));
    assert_eq!((&outcome["decision"], world.exists("~/.seen-toolu_7")), (&json!("pass"), true), "{shown:?}");
}

#[test]
fn a_file_that_is_looked_for_and_written_only_at_times_is_proposed() {
    let world = World::new();
    world.write("~/.claude/kept", "");
    let script = "d=$(echo ~/)$(echo Xclaude | tr X .)\nflag=\"$d/mode.txt\"\ncat \"$flag\" \"$d/other.txt\"\n! grep -q later || echo on >\"$flag\"";
    world.write("~/hooks/mode.sh", script);
    confine(world.user_settings(&on("Stop", [command("bash ~/hooks/mode.sh")])), "--accept-all");
    let expected = json!({"read": ["~/.claude/other.txt"], "write": ["~/.claude/mode.txt*"]});
    assert_eq!(capabilities(&world, USER, "Stop"), expected);
}
