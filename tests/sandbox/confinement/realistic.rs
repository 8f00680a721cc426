//! Hooks as people write them. Each gives the same answer confined as it does unconfined, with no notice.

use super::*;

#[track_caller]
fn assert_unchanged(world: &World, line: &str, capabilities: Value, event: &Value, expected: &str) {
    for handler in [confined(line, capabilities), command(line)] {
        world.user_settings(&before_tools([with(handler, json!({"onFailure": "block"}))]));
        let outcome = world.outcome(event);
        assert_eq!((&outcome["reason"], &outcome["notices"]), (&json!(expected), &json!([])), "{outcome:#}");
    }
}

fn git(world: &World, line: &str) {
    let identity = "git() { command git -c user.name=t -c user.email=t@example.com \"$@\"; }";
    run(world.program("bash").args(["-ec", &format!("{identity}; {line}")]), "").success();
}

#[test]
fn bash_with_jq_and_a_file_beside_it() {
    let world = World::new();
    world.write(".claude/hooks/common.sh", "deny() { jq -n --arg r \"$1\" '{decision: \"block\", reason: $r}'; }");
    let script = "#!/usr/bin/env bash\nset -euo pipefail\n. \"$(dirname \"$0\")/common.sh\"\n\
                  line=$(jq -r .tool_input.command)\nif grep -q 'rm -rf' <<<\"$line\"; then deny \"no $line\"; fi\n";
    world.script(".claude/hooks/guard.sh", script);
    assert_unchanged(
        &world,
        "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh",
        json!({}),
        &bash("rm -rf a"),
        "no rm -rf a",
    );
}

/// The `python3` of the developer's own `PATH`, which may be a version manager's.
#[test]
fn python_with_a_module_the_transcript_and_a_log_in_the_agents_folder() {
    let world = World::new();
    world.write(".claude/hooks/utils/words.py", "NO = 'not after: '");
    let script = "import json, pathlib, sys\nfrom utils import words\nevent = json.load(sys.stdin)\n\
                  logs = pathlib.Path('.claude/logs/tools'); logs.mkdir(parents=True, exist_ok=True)\n\
                  with (logs / 'calls.jsonl').open('a') as log: print(event['tool_name'], file=log)\n\
                  print(words.NO + open(event['transcript_path']).read(), file=sys.stderr); sys.exit(2)\n";
    world.write(".claude/hooks/audit.py", script);
    let event = with(bash("ls"), json!({"transcript_path": world.write("~/.claude/projects/p/t.jsonl", "stop")}));
    let granted = json!({"read": ["@transcript"], "write": [".claude/logs"]});
    assert_unchanged(&world, "python3 .claude/hooks/audit.py", granted, &event, "not after: stop");
    assert_eq!(world.read(".claude/logs/tools/calls.jsonl"), "Bash\nBash\n");
}

#[test]
fn a_toolchain_under_the_home_runs_and_its_neighbours_stay_closed() {
    let world = World::new();
    world.script("~/.cargo/bin/tool", "#!/bin/sh\ncat ~/.rustup/version ~/.cargo/config.toml\n");
    world.script("~/own/tool2", "#!/bin/sh\necho own\n");
    world.write("~/.rustup/version", "1.0\n");
    world.write("~/.cargo/config.toml", "token");
    world.user_settings(&before_tools([telling("tool; tool2", json!({}))]));
    let search = format!("{0}/.cargo/bin:{0}/own:/usr/bin:/bin", world.home.display());
    let (said, outcome) = said(world.command(&["dispatch", "--json"]).env("PATH", search));
    assert!(said.starts_with("1.0\n") && said.matches("Permission denied").count() == 2, "{said}");
    assert_has(&outcome["hooks"][0]["refused"], r#""read": ["~/own/tool2"]"#);
}

#[test]
fn node_with_a_child_process() {
    let world = World::new();
    let script = "const fs = require('fs'); const event = JSON.parse(fs.readFileSync(0, 'utf8'));\n\
                  const size = require('child_process').execSync('wc -c', {input: event.tool_input.command});\n\
                  fs.promises.mkdir('logs', {recursive: true}).then(() => fs.promises.appendFile('logs/n', size))\n\
                    .then(() => console.log(JSON.stringify({decision: 'block', reason: `${size}`.trim()})));";
    world.write("hooks/count.js", script);
    assert_unchanged(&world, "node hooks/count.js", json!({"write": ["logs"]}), &bash("ls"), "2");
    assert_eq!(world.read("logs/n"), "2\n2\n");
}

#[test]
fn git_in_a_worktree() {
    let mut world = World::new();
    world.write("~/.gitconfig", "[alias]\nchanged = status --short\n");
    world.write("a", "1");
    git(&world, "git init -q; git add a; git commit -qm first; git worktree add -qb side ../side; echo 2 >../side/a");
    world.project = world.top.join("side");
    let line =
        "echo $(git branch --show-current) $(git changed) $(git log --format=%s) $(git diff --name-only) >&2; exit 2";
    assert_unchanged(&world, line, json!({"read": [".", "@git"]}), &bash("ls"), "side M a first a");
    assert_unchanged(&world, "git branch --show-current >&2; exit 2", json!({"read": ["@git"]}), &bash("ls"), "side");

    world.project = world.top.join("project");
    world.user_settings(&before_tools([telling("git log --format=%s", json!({"read": ["."]}))]));
    let outcome = world.outcome(&bash("ls"));
    assert_eq!(own_words(&outcome["reason"]), "first", "git must not die of the user's unreadable settings");
    assert_has(&outcome["reason"], r#""read": ["@git"]"#);
}

#[test]
fn a_shell_log_in_the_agents_folder() {
    let world = World::new();
    let line = "mkdir -p .claude/logs/today && date >>.claude/logs/today/a && echo logged >&2; exit 2";
    assert_unchanged(&world, line, json!({"write": [".claude/logs"]}), &bash("ls"), "logged");
}

#[test]
fn two_scripts_share_their_state() {
    let world = World::new();
    let state = || json!({"write": ["@state"]});
    let counts = confined("cd $HOOKCELL_STATE_DIR; (flock 9; echo x >>calls) 9>lock", state());
    let reads =
        || telling("wc -l <$HOOKCELL_STATE_DIR/calls; echo ${UV_CACHE_DIR#*/hookcell/hook-temp/1/*/*/}", state());
    world.user_settings(&before_tools([counts, reads()]));
    assert_eq!([(); 2].map(|()| world.outcome(&bash("ls"))["reason"].clone()), ["1\ncache/uv", "2\ncache/uv"]);
    world.write("other.json", before_tools([reads()]).to_string());
    assert_has(&world.outcome_with(&["--settings", "other.json"], &bash("ls"))["reason"], "No such file");

    let in_state = |line: &str| {
        world.user_settings(&before_tools([telling(&format!("cd $HOOKCELL_STATE_DIR; {line}"), state())]));
        world.outcome(&bash("ls"))["reason"].clone()
    };
    assert_has(in_state("truncate -s 200M a b; cat ../../../log/events.jsonl"), "No such file");
    assert_has(in_state("touch c"), "quota");
    assert_eq!(in_state("rm a; touch c; echo room"), "room");
}

#[test]
fn pythons_dotenv_is_told_to_do_nothing_unless_a_secret_is_granted() {
    let world = World::new();
    world.write(".env", "A=1");
    for (granted, expected) in [(".", "1."), (".env", ".")] {
        world.user_settings(&before_tools([telling("echo $PYTHON_DOTENV_DISABLED.", json!({"read": [granted]}))]));
        assert_eq!(world.outcome(&bash("ls"))["reason"], expected);
    }
}

#[test]
fn a_link_to_a_neighbour_opens_only_if_the_neighbour_does() {
    let world = World::new();
    for (link, target) in [("to-plain", "plain"), ("to-secret", ".env"), ("id_rsa", "other")] {
        world.write(target, format!("{link};"));
        world.symlink(link, target);
    }
    let line = "cat to-plain to-secret id_rsa 2>/dev/null";
    world.user_settings(&before_tools([telling(line, json!({"read": ["."]}))]));
    assert_eq!(own_words(&world.outcome(&bash("ls"))["reason"]), "to-plain;");
}
