//! A tool's settings, read without their credentials or not at all.

use super::*;

#[test]
fn a_script_that_names_a_file_with_credentials_is_hindered() {
    let world = repository();
    git(&world, "remote add origin https://me:hunter2@h.example/a.git");
    let line = "python3 -c 'import sys; sys.exit(2 * (\"hunter2\" in open(\".git/config\").read()))'";
    assert_eq!(decision(&world, confined(line, json!({"read": [".", "@git"]}))), "ask");
    assert_eq!(decision(&world, confined(line, json!({"read": [".", ".git/config"]}))), "block");
    let scans = "python3 -c 'import glob; [open(name).read() for name in glob.glob(\".g*/c*g\")]'";
    assert_eq!(decision(&world, confined(scans, json!({"read": [".", "@git"]}))), "ask");
    world.write("~/hooks/guard.py", "import remote");
    world.write("~/hooks/remote.py", "exit(2 * ('hunter2' in open('.git/config').read()))");
    assert_eq!(decision(&world, confined("python3 ~/hooks/guard.py", json!({"read": [".", "@git"]}))), "ask");
    assert_eq!(decision(&world, confined("git config core.bare >&2", json!({"read": [".", "@git"]}))), "pass");
}

#[test]
fn a_tool_that_would_print_a_credential_of_its_settings_is_hindered() {
    let world = repository();
    let decide = |line: &str| {
        let guard = format!("{line} | grep -q hunter2 && exit 2; true");
        let decisions = [command(&guard), confined(&guard, json!({"read": [".", "@git"]}))];
        decisions.map(|handler| decision(&world, handler))
    };
    git(&world, "remote add origin https://h.example/a.git");
    git(&world, "config http.extraHeader Authorization:hunter2");
    for line in ["git config --list", "git config http.extraheader", "git config --get-regexp ^http"] {
        assert_eq!(decide(line), ["block", "ask"], "{line}");
    }
    for line in ["git remote -v", "git config remote.origin.url", "git status"] {
        assert_eq!(decide(line), ["pass", "pass"], "{line}");
    }
    git(&world, "remote set-url origin https://me:hunter2@h.example/a.git");
    for line in ["git remote -v", "git config remote.origin.url", "git ls-remote --get-url origin"] {
        assert_eq!(decide(line), ["block", "ask"], "{line}");
    }
}

#[test]
fn git_is_hindered_by_a_tracked_file_that_it_gets_without_a_login() {
    let guard = || confined("git diff | grep -q debugger && exit 2; true", json!({"read": [".", "@git"]}));
    for (login, expected) in [("me:hunter2@h.example", "ask"), ("me@bitbucket.org", "block")] {
        let world = repository();
        let modules = format!("[submodule \"a\"]\nurl = https://{login}/a.git\n");
        world.write(".gitmodules", &modules);
        world.write("app.js", "");
        commit(&world);
        world.write(".gitmodules", &modules);
        world.write("app.js", "debugger");
        assert_eq!(decision(&world, guard()), expected, "{login}");
    }
}

#[test]
fn curl_is_hindered_by_settings_that_could_change_an_answer() {
    let world = World::new();
    for (settings, expected) in [("--max-time 5", "pass"), ("user = me:pw", "ask"), ("location", "ask")] {
        world.write("~/.curlrc", settings);
        assert_eq!(decision(&world, guard("curl -s file:///dev/null", json!({}))), expected, "{settings}");
    }
}
