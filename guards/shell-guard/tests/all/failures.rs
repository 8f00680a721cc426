//! Any command of a line may fail, and so may any look.

use std::fmt::Write;
use std::time::{Duration, Instant};

use guard_common::NativeLook;
use hookcell_sdk::json;
use hookcell_sdk::shell::Site;

use crate::scratch::{Scratch, WORK, check, judge_blind};

#[test]
fn a_line_is_also_judged_where_a_failed_cd_leaves_it() {
    let scratch = Scratch::new(WORK);
    let stopped = [
        "cd out; rm -rf *",
        "cd out\nrm -rf src",
        "pushd out; rm -r docs",
        "cd .env; rm -rf *",
        "cd out && make; rm -rf *",
        "cd out || echo no; rm -rf *",
        "cd out || true && rm -rf *",
        "mkdir out; cd out; rm -rf *",
        "rm -rf build; cd build; rm -rf *",
        "cd build; cd out; cd ..; rm -rf *",
        "(cd out; rm -rf *)",
        "bash -c 'cd out; find . -type f -delete'",
        "cd /tmp/hookcell-none; echo > src/edited.js",
        "cd /tmp; git init -q hookcell-none; cd -; cd out; git reset --hard",
        "set -e; cd out && make; rm -rf *",
        "set -e; set +e; cd out; rm -rf *",
        "(set -e; cd out; rm -rf *) || true",
        "set -e; bash -c 'cd out; rm -rf *'",
        "if [[ ! -d out ]]; then cd out; rm -rf *; fi",
        "d=$(cd out; pwd); rm -rf \"$d\"",
        "d=$(cd out && pwd); rm -rf \"$d\"/*",
        "d=$(ls -d out); rm -rf \"$d\"/*",
        "rm -rf \"$(find . -name out)\"/*",
        "d=$(mktemp -d /tmp/hookcell-none/a.XXX); rm -rf \"$d\"/*",
    ];
    for line in stopped {
        assert!(scratch.judge(line).is_some(), "{line}");
    }
    let rows = [
        ("cd out; rm -rf *", "ask [deletes.project]|folder out is not there|`&&`"),
        ("cd build; rm -rf *", "pass"),
        ("cd out && rm -rf *", "pass"),
        ("mkdir -p out && cd out && rm -rf *", "pass"),
        ("cd out || exit 1; rm -rf *", "pass"),
        ("cd out || { echo no; exit 1; }; rm -rf *", "pass"),
        ("set -euo pipefail; cd out; rm -rf *", "pass"),
        ("if cd out; then rm -rf *; fi", "pass"),
        ("if [ -d out ]; then cd out; rm -rf *; fi", "pass"),
        ("[[ -d out ]] && (cd out; rm -rf *)", "pass"),
        ("d=$(ls -d out); rm -rf \"${d:?}\"/* \"$d\"", "pass"),
        ("cd out; rm -f *.o; ls > list", "pass"),
        ("t=$(mktemp -d); cd \"$t\"; rm -rf *", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
    let rows = [("cd build; rm -rf *", "ask"), ("cd build && rm -rf *", "pass")];
    check(&rows, |line| judge_blind("Bash", line, &json!({})).unwrap());
}

#[test]
fn a_copy_counts_only_if_it_must_have_been_made() {
    let scratch = Scratch::new(WORK);
    let rows = [
        ("cp .env saved/; : > .env", "ask"),
        ("cp .env saved || true && : > .env", "ask"),
        ("cp .env saved | cat && : > .env", "ask"),
        ("cp .env saved && : > .env", "pass"),
        ("jq . src/edited.js > a.tmp; mv a.tmp src/edited.js", "ask"),
        ("jq . src/edited.js > a.tmp && mv a.tmp src/edited.js", "pass"),
        ("git stash; git reset --hard", "block|src/edited.js"),
        ("git commit -am a; git reset --hard", "block"),
        ("git commit -m a && git reset --hard", "block"),
        ("git stash -k && git reset --hard", "block"),
        ("git stash && git clean -fd", "block|plan.md"),
        ("git stash -u && git clean -fdx", "block|.env"),
        ("git commit -am a && git reset --hard origin/main", "ask"),
        ("git stash && git reset --hard", "pass"),
        ("git stash -u && git reset --hard origin/main && git status", "pass"),
        ("git add -A && git commit -m a && git reset --hard && git clean -fd", "pass"),
        ("git checkout main && git pull && git branch -D merged", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn a_look_that_fails_ends_in_a_question() {
    let rows = [
        ("rm -rf src", "ask [deletes.unsaved]"),
        ("echo > src/clean.js", "ask [deletes.overwrite]"),
        ("rm -rf node_modules missing; echo > new.md", "pass"),
    ];
    for broken in ["echo a > .git/index", "echo '[' >> .git/config", "echo a > .git/HEAD"] {
        let scratch = Scratch::new(broken);
        check(&rows, |line| scratch.judge(line));
    }
    let scratch = Scratch::new("");
    let (path, in_time) = (std::env::var("PATH").unwrap(), Instant::now() + Duration::from_secs(600));
    for variables in [[("PATH", "/none"), ("LANG", "C")], [("PATH", &path), ("GIT_DIR", ".git")]] {
        check(&rows, |line| scratch.judge_with(line, &NativeLook::new(variables, &Site::default(), in_time)));
    }
    check(&rows[..2], |line| scratch.judge_with(line, &scratch.look(Duration::ZERO)));
    check(&[("rm -rf src; echo > docs/guide.md", "pass")], |line| scratch.judge(line));
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_hides_nothing() {
    let scratch = Scratch::new(r"echo a > src/$'\xff'; echo a > src/a.log");
    check(&[("rm -rf src", "ask"), ("rm src/*", "ask"), ("rm src/*.log", "pass")], |line| scratch.judge(line));
}

#[test]
fn many_deletes_hide_no_later_one() {
    let scratch = Scratch::new("mkdir a; for n in $(seq 70); do echo a > a/$n; done; git add a; echo a > src/new.js");
    let line = (1..=70).fold(String::new(), |mut line, number| {
        write!(line, "rm a/{number}; ").unwrap();
        line
    });
    check(&[(&(line + "rm -r src"), "ask")], |line| scratch.judge(line));
}

#[test]
fn the_tests_of_a_search_narrow_only_what_it_feeds() {
    let scratch = Scratch::new(WORK);
    let rows = [
        ("find . -type d -empty -delete; for f in src/*; do rm \"$f\"; done", "ask"),
        ("find . -type l; ls src/*.js | xargs rm", "ask"),
        ("for f in $(find . -empty -type f); do rm \"$f\"; done", "pass"),
        ("find . -empty -type f | while read -r f; do rm \"$f\"; done", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn a_repository_in_a_folder_of_a_tool_is_work() {
    let scratch = Scratch::new(&format!(
        "{WORK}\ncd node_modules; git init -q own; cd own; echo a > a; git add a; git commit -qm a"
    ));
    let rows = [
        ("rm -rf node_modules/own", "ask|unpushed"),
        ("rm -rf node_modules/a", "pass"),
        ("d=$(mktemp -d); d=$(realpath \"$d\"); rm -rf \"$d\"", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}
