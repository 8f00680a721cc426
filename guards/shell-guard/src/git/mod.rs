//! Git commands that discard work.

mod flags;
mod history;
mod place;
mod stake;
mod stashes;
mod worktree;

use hookcell_sdk::shell::{GitCommand, Options};

use self::flags::Flags;
pub use self::stashes::brings_back_a_stash;
use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;

/// One run of git, as the rules see it.
struct Git<'a> {
    call: Call<'a>,
    command: GitCommand,
}

impl Git<'_> {
    /// The options, unless they ask for help. `grammar` lists those that matter and those that take a value.
    /// An option's first spelling there must be its long one, if any.
    fn flags(&self, grammar: &str) -> Option<Flags> {
        let options = Options::parse(&self.command.args, grammar);
        (!options.has_one_of(&["h", "help", "help-all"])).then_some(Flags(options))
    }

    /// Whether `xargs` or `find` adds arguments.
    fn has_hidden_args(&self) -> bool {
        self.call.command.hidden_args
    }
}

pub fn check(call: Call<'_>) -> Option<Finding> {
    let git = Git { call, command: GitCommand::of(call.command, call.earlier())? };
    let Some(name) = git.command.subcommand.literal() else {
        let question =
            || Finding::new(rules::UNSEEN_CODE, "runs a git subcommand that is not known in advance", "Spell it out.");
        return call.is_on(rules::GIT_DISCARD).then(question);
    };
    let finding = worktree::check(name, &git).or_else(|| history::check(name, &git))?;
    let reaches_remote = matches!(name, "push" | "send-pack");
    (reaches_remote || !place::is_throw_away(&git)).then_some(finding)
}

/// Whether git reads the value of a setting as false.
fn is_false(value: &str) -> bool {
    ["false", "no", "off", "0", ""].iter().any(|word| word.eq_ignore_ascii_case(value))
}
