//! Git commands that discard work.

mod flags;
mod history;
mod place;
mod stake;
mod stashes;
mod worktree;

use hookcell_sdk::shell::{GitCommand, GitSettings, Options, Word};

use self::flags::Flags;
pub use self::stashes::brings_back_a_stash;
use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;

/// A subcommand's arguments and settings.
struct Git<'a> {
    call: Call<'a>,
    args: &'a [Word],
    settings: &'a GitSettings,
    /// Whether `xargs` or `find` adds arguments.
    hidden_args: bool,
}

impl Git<'_> {
    /// The options, unless they ask for help. `grammar` lists those that matter and those that take a value.
    /// An option's first spelling there must be its long one, if any.
    fn flags(&self, grammar: &str) -> Option<Flags> {
        let options = Options::parse(self.args, grammar);
        (!options.has_one_of(&["h", "help", "help-all"])).then_some(Flags(options))
    }
}

pub fn check(call: Call<'_>) -> Option<Finding> {
    let command = GitCommand::of(call.command, call.earlier())?;
    let Some(name) = command.subcommand.literal() else {
        let question =
            || Finding::new(rules::UNSEEN_CODE, "runs a git subcommand that is not known in advance", "Spell it out.");
        return call.is_on(rules::GIT_DISCARD).then(question);
    };
    let git = Git { call, args: &command.args, settings: &command.settings, hidden_args: call.command.hidden_args };
    let finding = worktree::check(name, &git).or_else(|| history::check(name, &git))?;
    let reaches_remote = matches!(name, "push" | "send-pack");
    (reaches_remote || !place::is_throw_away(&git)).then_some(finding)
}

/// Whether git reads the value of a setting as false.
fn is_false(value: &str) -> bool {
    ["false", "no", "off", "0", ""].iter().any(|word| word.eq_ignore_ascii_case(value))
}
