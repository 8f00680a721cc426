//! Git's additions to the usual options: each has a `--no-` form, and the last one given wins.

use std::ops::Deref;

use guard_common::first_text;
use hookcell_sdk::shell::Options;

pub struct Flags(pub Options);

impl Flags {
    /// Whether the option is given, and not cancelled later by its `--no-` form, which may be abbreviated.
    pub fn on(&self, name: &str) -> bool {
        let cancels =
            |given: &str| given.strip_prefix("no-").is_some_and(|rest| !rest.is_empty() && name.starts_with(rest));
        let last = self.flags.iter().rfind(|flag| flag.name == name || cancels(&flag.name));
        last.is_some_and(|flag| flag.name == name)
    }

    pub fn any_on(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.on(name))
    }

    /// The first operand, which picks the action of `stash`, `worktree` and the like.
    pub fn verb(&self) -> &str {
        first_text(&self.operands)
    }
}

impl Deref for Flags {
    type Target = Options;

    fn deref(&self) -> &Options {
        &self.0
    }
}
