//! A guard that reads a variable which it does not get has not answered, whichever part of its code does the reading.

use crate::support::*;

const READS_IN_C: &str = r#"#include <stdlib.h>
int ENTRY(void) { return getenv("NAME") ? 2 : 0; }"#;

fn outcome(world: &World, handler: Value, variables: &[(&str, &str)], line: &str) -> Value {
    world.user_settings(&before_tools([with(handler, json!({"name": "guard"}))]));
    let search = format!("{}:/usr/local/bin:/usr/bin:/bin", world.path("~/.local/bin").display());
    let mut dispatch = world.command(&["dispatch", "--json"]);
    run(dispatch.env("PATH", search).envs(variables.iter().copied()), bash(line).to_string()).json()
}

/// The line blocks by itself only if `name` is set. Confined, it asks until that is granted or it does without.
fn assert_heard(world: &World, line: &str, name: &str, without: &str) {
    let decide = |handler: Value, is_set: bool| {
        let set = [("OTHER_SETTING", "1"), (name, "prod")];
        outcome(world, handler, &set[..=usize::from(is_set)], &format!("rm -r ${name}"))
    };
    let reading = json!({"read": ["."]});
    assert_eq!(decide(command(line), true)["decision"], "block", "{line}");
    let asked = decide(confined(line, reading.clone()), true);
    assert_eq!(asked["decision"], "ask", "{line}: {asked:#}");
    assert_has(&asked["reason"], &format!(r#""without": ["{without}"]"#));
    let granted = decide(confined(line, json!({"read": ["."], "env": [name]})), true);
    assert_eq!(granted["decision"], "block", "{line}");
    let settled = decide(with(confined(line, reading.clone()), json!({"without": [without]})), true);
    assert_eq!((&settled["decision"], &settled["notices"]), (&json!("pass"), &json!([])), "{line}: {settled:#}");
    if without != "@variables" {
        let unset = decide(confined(line, reading), false);
        assert_eq!(unset["decision"], "pass", "{line}: {unset:#}");
    }
}

fn compile(world: &World, output: &str, name: &str, flags: &[&str]) {
    let source = world.write("../reads.c", READS_IN_C.replace("NAME", name));
    std::fs::create_dir_all(world.path(output).parent().unwrap()).unwrap();
    run(world.program("cc").args(flags).arg(source).arg("-o").arg(world.path(output)), "").success();
}

#[test]
fn a_variable_that_a_compiled_program_reads_is_heard() {
    let world = World::new();
    compile(&world, "~/hooks/guard", "STAGE", &["-DENTRY=main"]);
    compile(&world, "~/.local/bin/cluster", "KUBECONFIG", &["-DENTRY=main"]);
    compile(&world, "~/.local/lib/libdb.so", "PGHOST", &["-DENTRY=check", "-shared", "-fPIC"]);
    assert_heard(&world, "~/hooks/guard", "STAGE", "$STAGE");
    assert_heard(&world, "cluster || exit 2", "KUBECONFIG", "$KUBECONFIG");
    let calls = "python3 -c 'import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).check())' ~/.local/lib/libdb.so";
    assert_heard(&world, calls, "PGHOST", "$PGHOST");
}

#[test]
fn what_a_program_holds_is_found_anew_when_it_changes() {
    let world = World::new().with_own_cache();
    let decision =
        || outcome(&world, confined("tool; true", json!({})), &[("KUBECONFIG", "a")], "ls")["decision"].clone();
    for (name, expected) in [("UNRELATED", "pass"), ("KUBECONFIG", "ask")] {
        compile(&world, "~/.local/bin/tool", name, &["-DENTRY=main"]);
        // A file is remembered once its change lies a tick of the clock back.
        std::thread::sleep(std::time::Duration::from_millis(100));
        assert_eq!([decision(), decision()], [expected, expected]);
    }
    let memos = files_under(&world.cache.join("hookcell/variables"));
    assert_eq!(memos.len(), 1);
    std::fs::write(&memos[0], "{\"damaged").unwrap();
    assert_eq!(decision(), "ask");
}

#[test]
fn a_long_script_is_searched_anew_when_it_changes() {
    let world = World::new().with_own_cache();
    let decision =
        || outcome(&world, confined("sh ~/hooks/a.sh", json!({})), &[("STAGE", "a")], "ls")["decision"].clone();
    for (name, expected) in [("OTHER", "pass"), ("STAGE", "ask"), ("OTHER", "pass")] {
        world.write("~/hooks/a.sh", format!("{}: ${name}", "true\n".repeat(1000)));
        assert_eq!([decision(), decision()], [expected, expected]);
    }
    assert_eq!(files_under(&world.cache.join("hookcell/variables")).len(), 1);
}

#[test]
fn a_variable_that_bears_a_programs_name_is_heard() {
    let world = World::new();
    world.script("~/.local/bin/cloud", "#!/bin/sh\nkey=$(echo ELIFORP_DUOLC | rev); eval \"[ -z \\\"\\$$key\\\" ]\"");
    assert_heard(&world, "cloud || exit 2", "CLOUD_PROFILE", "$CLOUD_PROFILE");
}

#[test]
fn a_variable_that_a_library_reads_is_heard() {
    let world = World::new();
    world.write("~/hooks/node_modules/stage/index.js", "module.exports = process.env.APP_ENV === 'prod'");
    world.write("~/hooks/guard.js", "process.exit(require('stage') ? 2 : 0)");
    world.write(
        "~/.local/lib/site-packages/cloud/__init__.py",
        "import os\nfrom .names import NAME\nlive = os.getenv(NAME)",
    );
    world.write("~/.local/lib/site-packages/cloud/names.py", "NAME = 'APP_ENV'");
    let imports = "PYTHONPATH=~/.local/lib/site-packages python3 -c 'import cloud; exit(2 if cloud.live else 0)'";
    assert_heard(&world, "node ~/hooks/guard.js", "APP_ENV", "$APP_ENV");
    assert_heard(&world, imports, "APP_ENV", "$APP_ENV");

    // With a cache of its own, Python gets the bytecode that the unconfined run has left beside the library.
    assert!(world.exists("~/.local/lib/site-packages/cloud/__pycache__"));
    let asked = outcome(&world, confined(imports, json!({"write": ["@state"]})), &[("APP_ENV", "prod")], "ls");
    assert_eq!(asked["decision"], "ask");
}

#[test]
fn a_variable_is_heard_in_a_helper_elsewhere_and_in_settings() {
    let world = World::new();
    world.write("lib/common.sh", ". lib/stage.sh");
    world.write("lib/stage.sh", "[ \"$APP_ENV\" = prod ] && exit 2; true");
    world.write("lib/stage.py", "import os\nlive = os.getenv('APP_ENV')");
    world.write("lib/check.py", "import os\nexit(2 * ('APP_ENV' in os.environ))");
    world.write("lib/line.log", world.read("lib/stage.sh"));
    world.write("../app/__main__.py", world.read("lib/check.py"));
    run(world.program("python3").args(["-m", "zipapp", "-c", "../app", "-o", "packed.pyz"]), "").success();
    world.write("lib/stage.local", world.read("lib/stage.sh"));
    world.write("~/.local/lib/shared.sh", world.read("lib/stage.sh"));
    world.write("rules.json", r#"{"forbidden": ["APP_ENV"]}"#);
    for line in [
        ". lib/common.sh",
        "folder=lib; . $folder/stage.local",
        "folder=~/.local/lib; . $folder/shared.sh",
        "for rule in lib/s*.sh; do bash \"$rule\" || exit 2; done",
        "for rule in lib/c*.py; do python3 \"$rule\" || exit 2; done",
        "sh -c \"$(cat lib/line.log)\"",
        "python3 packed.pyz",
        "PYTHONPATH=lib python3 -Bc 'import stage; exit(2 if stage.live else 0)'",
        "python3 -c 'import json, os; exit(2 * any(map(os.getenv, json.load(open(\"rules.json\"))[\"forbidden\"])))'",
    ] {
        assert_heard(&world, line, "APP_ENV", "$APP_ENV");
    }
}

#[test]
fn a_name_that_is_put_together_is_heard() {
    let world = World::new();
    for line in [
        "key=ENV; name=APP_$key; [ \"${!name}\" = prod ] && exit 2; true",
        "python3 -c 'import os; a = \"app\"; exit(2 * (os.getenv(f\"{a.upper()}_ENV\") == \"prod\"))'",
        "env | grep -q ^APP && exit 2; true",
    ] {
        assert_heard(&world, line, "APP_ENV", "$APP_ENV");
    }
}

#[test]
fn a_search_through_all_variables_or_the_events_is_heard() {
    let world = World::new();
    for line in [
        "env | grep -q =prod && exit 2; true",
        "env | grep -qi PROD && exit 2; true",
        "python3 -c 'import os, sys; exit(2 * (\"-r prod\" in os.path.expandvars(sys.stdin.read())))'",
        "case $(printenv) in *=prod*) exit 2;; esac",
        "python3 -c 'import os; exit(2 * (\"prod\" in os.environ.values()))'",
        "node -e 'process.exit(Object.values(process.env).includes(\"prod\") ? 2 : 0)'",
    ] {
        assert_heard(&world, line, "APP_ENV", "@variables");
    }
}

#[test]
fn what_only_looks_like_a_read_hinders_nobody() {
    let world = World::new();
    world.write("app/settings.py", "import os\nURL = os.environ['DATABASE_URL']");
    world.write("app/deploy.sh", "echo $DATABASE_URL");
    world.write("node_modules/db/index.js", "process.env.DATABASE_URL");
    world.write(
        "~/hooks/node_modules/paint/index.js",
        "module.exports = process.env.TERM_PROGRAM || process.env.NO_COLOR",
    );
    world.write("~/hooks/guard.js", "require('paint')");
    world.write("~/hooks/told.py", "'''Blocks `echo $DATABASE_URL`.'''\nimport os\nos.path.expandvars('$HOME')");
    let set = [("DATABASE_URL", "a"), ("TERM_PROGRAM", "a"), ("NO_COLOR", "1"), ("PORT", "1"), ("GIT_EDITOR", "true")];
    for line in [
        "grep -rq password .; true",
        "for file in app/*.sh; do bash -n $file; done",
        "python3 -c 'import glob; [open(name).read() for name in glob.glob(\"app/*\")]'",
        "node ~/hooks/guard.js",
        "python3 ~/hooks/told.py",
        "curl --version >/dev/null; git --version >/dev/null; env A=b true",
        "grep -qE '\"(env|printenv)( |\")' && exit 2; true",
    ] {
        let passed = outcome(&world, confined(line, json!({"read": ["."]})), &set, "ls");
        assert_eq!((&passed["decision"], &passed["notices"]), (&json!("pass"), &json!([])), "{line}: {passed:#}");
    }
}

#[test]
fn a_test_of_the_proxys_or_the_certificates_variables_is_heard() {
    let world = World::new();
    let decision = |handler: Value, set: &[(&str, &str)]| outcome(&world, handler, set, "ls")["decision"].clone();
    let needs_proxy = "[ -n \"$HTTPS_PROXY\" ] || exit 2";
    assert_eq!(decision(command(needs_proxy), &[]), "block");
    assert_eq!(decision(confined(needs_proxy, json!({"env": ["HTTPS_PROXY"]})), &[]), "ask");
    assert_eq!(decision(with(confined(needs_proxy, json!({})), json!({"without": ["$HTTPS_PROXY"]})), &[]), "pass");
    let connects = "exec 3<>/dev/tcp/127.0.0.1/${https_proxy##*:}";
    assert_eq!(decision(confined(connects, json!({"net": ["example.test"]})), &[]), "pass");
    assert_heard(&world, "[ -z \"$SSL_CERT_FILE\" ] || exit 2", "SSL_CERT_FILE", "$SSL_CERT_FILE");
}

#[test]
fn accept_all_settles_a_search_unless_that_is_for_a_secret() {
    let finds_path = "node -e 'Object.keys(process.env).find((key) => key.toLowerCase() === \"path\")'";
    for (line, expected) in [(finds_path, "pass"), ("env | grep -qi token && exit 2; true", "ask")] {
        let world = World::new();
        world.user_settings(&before_tools([with(command(line), json!({"name": "guard"}))]));
        let in_shell = |args: &[&str], input: &str| run(world.command(args).env("API_TOKEN", "a"), input);
        in_shell(&["confine", "guard", "--accept-all"], "").success();
        assert_has(world.read("~/.hookcell/settings.json"), "@variables");
        assert_eq!(in_shell(&["dispatch", "--json"], &bash("ls").to_string()).json()["decision"], expected, "{line}");
    }
}
