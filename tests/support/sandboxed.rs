//! The two kinds of sandboxed hook, which keep the same rules.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use super::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Component,
    Command,
}

impl Kind {
    /// A handler that carries out the probe's file steps, and has no grant.
    pub fn probe(self, steps: Value) -> Value {
        static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| {
            let found = run(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]), "");
            found.success().stdout.trim().into()
        });
        match self {
            Self::Component => probe(steps),
            Self::Command => {
                let args = json!(["-S", checkout().join("tests/guests/probe.py"), steps.to_string()]);
                json!({"type": "command", "command": *PYTHON, "args": args, "capabilities": {}})
            }
        }
    }
}

/// Makes two tests of each function that takes a [`Kind`].
macro_rules! on_both_kinds {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn component() {
                super::$name(crate::support::Kind::Component);
            }

            #[test]
            fn command() {
                super::$name(crate::support::Kind::Command);
            }
        }
    )*};
}
pub(crate) use on_both_kinds;

/// A command that is confined to these capabilities.
pub fn confined(line: &str, capabilities: Value) -> Value {
    with(command(line), json!({"capabilities": capabilities}))
}

/// A blocking script's own reason, without the line that hookcell adds about a refusal.
pub fn own_words(reason: &Value) -> String {
    let is_added = |line: &&str| line.starts_with("hook \"") && line.contains("\" was refused ");
    reason.as_str().unwrap_or_default().lines().filter(|line| !is_added(line)).collect::<Vec<_>>().join("\n")
}
