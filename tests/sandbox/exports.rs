//! `export`: a confined command sets the granted variables for the agent's shell, and nothing that it writes is run.

use crate::support::*;

const AGENTS_FILE: &str = "~/.claude/session-env/s/hook-0.sh";

fn world_with(event: &str, line: &str, keys: Value) -> World {
    let world = World::new();
    world.write(AGENTS_FILE, "export EARLIER=kept");
    world.user_settings(&on(event, [with(command(line), keys)]));
    world
}

fn copying(lines: &str, names: Value) -> World {
    let keys = json!({"capabilities": {"read": ["."], "export": names}});
    let world = world_with("SessionStart", "cat lines >>\"$CLAUDE_ENV_FILE\"", keys);
    world.write("lines", lines);
    world
}

fn send(world: &World, name: &str, flags: &[&str]) -> Value {
    let mut dispatch = world.command(&["dispatch", "--agent", "claude", "--json"]);
    dispatch.args(flags).env("CLAUDE_ENV_FILE", world.path(AGENTS_FILE)).env("TOKEN", "CANARY");
    run(&mut dispatch, event(name).to_string()).json()
}

/// What the hook was refused at the start of a session.
fn start(world: &World) -> String {
    send(world, "SessionStart", &[])["hooks"][0]["refused"].to_string()
}

fn in_agents_shell(world: &World, line: &str) -> String {
    let mut shell = world.program("bash");
    run(shell.args(["-c", &format!(". {AGENTS_FILE}; {line}")]), "").success().stdout
}

fn assert_untouched(world: &World) {
    assert_eq!(world.read(AGENTS_FILE), "export EARLIER=kept");
}

#[test]
fn nothing_is_written_under_an_agent_that_has_no_such_file() {
    let world = copying("export T_A=1", json!(["T_A"]));
    let mut dispatch = world.command(&["dispatch", "--agent", "codex"]);
    run(dispatch.env("CLAUDE_ENV_FILE", world.path(AGENTS_FILE)), event("SessionStart").to_string());
    assert_untouched(&world);
    start(&world);
    assert_eq!(in_agents_shell(&world, "echo $T_A"), "1\n");
}

#[test]
fn granted_names_reach_the_agents_shell_as_literals() {
    let lines = r#"# a comment
export T_A=1 T_B="two words"
declare -x T_C="it's"
export T_D="$HOME/x:$T_A"
export T_E='$(touch ran) `touch ran` "\'
export T_F="'; touch ran; '"
export NODE_ENV=test"#;
    let world = copying(lines, json!(["T_*", "NODE_ENV"]));
    assert_eq!(start(&world), "[]");
    let home = world.home.display();
    assert_eq!(
        in_agents_shell(&world, "printenv EARLIER T_A T_B T_C T_D T_E T_F NODE_ENV"),
        format!("kept\n1\ntwo words\nit's\n{home}/x:1\n$(touch ran) `touch ran` \"\\\n'; touch ran; '\ntest\n")
    );
    assert!(!world.exists("ran"));
}

#[test]
fn a_name_without_a_grant_is_heard_of_with_the_grant() {
    let world = copying("export OURS=1 OURS_TOO=2\n", json!(["OURS"]));
    let outcome = send(&world, "SessionStart", &[]);
    assert_eq!(outcome["hooks"][0]["refused"][0]["grant"], "\"export\": [\"OURS_TOO\"]");
    assert_has(&outcome["notices"], "the export of OURS_TOO");
    assert_eq!(in_agents_shell(&world, "echo $OURS$OURS_TOO"), "1\n");
}

#[test]
fn code_is_never_passed_on() {
    for lines in [
        "touch ran",
        "export T_A=1; touch ran",
        "export T_A=$(touch ran)",
        "export T_A=`touch ran`",
        "export T_A=$TOKEN",
        "export T_A='a[$(touch ran)]'",
        "export T_A=$'1\\ntouch ran'",
        "export T_A='1\nexport T_B=2\n'",
        "export T_A=1\\\nexport T_B=2",
        "export T_A=1 >ran",
        "export T_A[$(touch ran)]=1",
        "export 'T_A;touch ran;B'=1",
        "export -f T_A",
        "declare -x -n T_A=PATH",
        "if false; then\nexport T_A=1\nfi",
        "cat <<END\nexport T_A=1\nEND",
        "T_A() { export T_A=1; }",
    ] {
        let world = copying(lines, json!(["T_*"]));
        assert_has(start(&world), "line 1 of $CLAUDE_ENV_FILE");
        assert_untouched(&world);
        assert!(!world.exists("ran"), "{lines}");
    }
}

#[test]
fn no_grant_opens_a_name_that_loads_code_or_steers_an_agent() {
    let names = "PATH path CDPATH HOME ENV PS4 PROMPT_COMMAND BASH_ENV SHELLOPTS LD_PRELOAD DYLD_INSERT_LIBRARIES \
        NODE_OPTIONS NODE_PATH npm_config_script_shell PYTHONPATH PERL5OPT JAVA_TOOL_OPTIONS GIT_SSH_COMMAND GIT_DIR \
        PAGER ANTHROPIC_BASE_URL CLAUDE_CODE_SHELL_PREFIX CODEX_HOME OPENAI_BASE_URL HTTPS_PROXY all_proxy \
        SSL_CERT_FILE XDG_STATE_HOME HOOKCELL_PROJECT_DIR";
    for name in names.split(' ') {
        let world = copying(&format!("export {name}=x\n"), json!([format!("{}*", &name[..1])]));
        assert_has(start(&world), "can load code or steer an agent");
        assert_untouched(&world);
    }
    for grant in ["PATH", "LD_*", "*", "A*B"] {
        let checked = copying("", json!([grant])).run(&["check"]);
        assert_eq!(checked.status, 1, "{checked:?}");
    }
}

#[test]
fn nothing_in_the_files_place_leads_out() {
    let keys = json!({"capabilities": {"export": ["T_*"]}});
    for swap in ["ln -s ~/other \"$f\"", "mkdir \"$f\"", "yes 'export T_A=1' | head -n 9000 >\"$f\""] {
        let world = world_with("SessionStart", &format!("f=$CLAUDE_ENV_FILE; rm \"$f\"; {swap}"), keys.clone());
        world.write("~/other", "export T_A=CANARY\n");
        assert_has(start(&world), "it cannot be read");
        assert_untouched(&world);
    }
    let renames = "f=$CLAUDE_ENV_FILE; echo export T_A=1 >\"$f.new\"; mv \"$f.new\" \"$f\"";
    let world = world_with("SessionStart", renames, keys.clone());
    assert_eq!(start(&world), "[]");
    assert_eq!(in_agents_shell(&world, "echo $T_A"), "1\n");

    // Nor does a link in the place of the agent's own file, or the variable at an event where the agent sets none.
    let world = copying("export T_A=1", json!(["T_*"]));
    std::fs::remove_file(world.path(AGENTS_FILE)).unwrap();
    world.symlink(AGENTS_FILE, world.write("~/.bashrc", "export EARLIER=kept"));
    assert_has(start(&world), "cannot be written");
    assert_untouched(&world);
    let world = world_with("Stop", "echo export T_A=1 >>\"${CLAUDE_ENV_FILE:-/dev/null}\"", keys);
    assert_eq!(statuses(&send(&world, "Stop", &[])), "ok");
    assert_untouched(&world);
}

#[test]
fn a_policy_can_deny_it() {
    let world = copying("export T_A=1", json!(["T_*"]));
    let policy = world.write("~/policy.json", json!({"deniedCapabilities": ["export"]}).to_string());
    let outcome = send(&world, "SessionStart", &["--policy", policy.to_str().unwrap()]);
    assert_has(&outcome["notices"], "the policy denies it");
    assert_untouched(&world);
}
