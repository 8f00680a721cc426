//! Confined commands. Everything here aims at the test's own files, processes and loopback servers.

mod escapes;
mod machines;
mod others;
mod realistic;
mod settings;
mod traps;
mod watched;

use std::process::Command;

use crate::support::*;

#[derive(Debug, Clone, Copy, PartialEq)]
enum User {
    Ordinary,
    Root,
}

/// Runs a test as each user, in a world of its own.
fn as_each_user(test: impl Fn(&Machine)) {
    for user in [User::Ordinary, User::Root] {
        test(&Machine { world: World::new().with_own_cache(), user });
    }
}

struct Machine {
    world: World,
    user: User,
}

impl std::ops::Deref for Machine {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Machine {
    /// A program, run as this machine's user. The binary is open as descriptor 9, as the user may not reach its folder.
    fn as_user(&self, words: &[&str]) -> Command {
        let switch: &[&str] = match (self.user, rustix::process::geteuid().is_root()) {
            (User::Ordinary, true) => {
                run(Command::new("chown").args(["-hR", "65534:65534"]).arg(&self.top), "").success();
                &["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
            }
            (User::Root, false) => &["unshare", "--map-root-user"],
            _ => &[],
        };
        let mut command = self.program("/bin/sh");
        command.env("PATH", "/usr/local/bin:/usr/bin:/bin").args(["-c", "exec 9<\"$0\" \"$@\"", BINARY]);
        command.args(switch).args(words);
        command
    }

    fn dispatcher(&self, handler: Value) -> Command {
        self.user_settings(&before_tools([handler]));
        self.as_user(&["/proc/self/fd/9", "dispatch", "--json"])
    }

    /// What a line prints, on either stream, and the outcome.
    #[track_caller]
    fn output(&self, line: &str, capabilities: Value) -> (String, Value) {
        said(&mut self.dispatcher(telling(line, capabilities)))
    }

    /// Runs each Python statement in a confined script, and expects "ok" or the name of an error.
    #[track_caller]
    fn expect(&self, capabilities: Value, cases: &[(&str, &str)]) {
        self.write("~/hook/cases.json", json!(cases.iter().map(|case| case.0).collect::<Vec<_>>()).to_string());
        self.write("~/hook/run.py", include_str!("../../guests/attempts.py"));
        let (results, outcome) = self.output("python3 ~/hook/run.py", capabilities);
        let expected: Vec<String> = cases.iter().map(|(code, result)| format!("{code} -> {result}")).collect();
        let wrong: Vec<&str> = results.lines().filter(|line| !expected.iter().any(|wanted| wanted == line)).collect();
        assert!(wrong.is_empty() && results.lines().count() == cases.len(), "{:?}: {wrong:#?}\n{outcome}", self.user);
    }
}

/// A confined command that gives all that `line` prints as its reason.
fn telling(line: &str, capabilities: Value) -> Value {
    confined(&format!("{{ {line}\n}} >&2; exit 2"), capabilities)
}

#[track_caller]
fn said(dispatch: &mut Command) -> (String, Value) {
    let outcome = run(dispatch, bash("ls").to_string()).json();
    assert!(outcome["reason"].is_string(), "{outcome:#}");
    (own_words(&outcome["reason"]), outcome)
}
