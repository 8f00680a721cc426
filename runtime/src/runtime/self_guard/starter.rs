//! Tells a command that the user typed into an agent, as after `!`, from one that the model ran.
//!
//! The two processes are alike, down to their variables. But the self-guard stops each line of the model's that spells
//! the command out. So if the line that the agent started spells it out, the user typed that line or confirmed it. If
//! it does not, the command was hidden, as in a script.

use hookcell_shell::Command;

use super::subcommand_in;
use crate::agents::Agent;
use crate::os::Caller;
use crate::os::ancestry::{self, Process};

/// Who started this process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Starter {
    /// Nothing shows that the agent did.
    Outside,
    UserInAgent,
    /// The agent, through a line that the self-guard would not have stopped for it.
    Hidden,
}

impl Starter {
    /// For `hookcell SUBCOMMAND`, as to one session of an agent.
    pub fn find(subcommand: &str, agent: &Agent, session: Option<&str>, caller: &Caller) -> Self {
        let is_mark = |name: &str, value: &str| {
            agent.command_mark == Some(name) || (name.ends_with("_SESSION_ID") && Some(value) == session)
        };
        let is_marked = |process: &Process| {
            process.variables.iter().filter_map(|pair| pair.split_once('=')).any(|(name, value)| is_mark(name, value))
        };
        let chain = ancestry::of_this_process();
        // The outermost counts, as a script can drop variables for what it starts.
        let Some(first) = chain.iter().rposition(is_marked) else {
            let mut own = caller.variables();
            let is_inside = own.any(|(name, value)| is_mark(&name.to_string_lossy(), &value.to_string_lossy()));
            return if is_inside { Self::Hidden } else { Self::Outside };
        };
        let is_from_agent = chain.get(first + 1).is_some_and(|parent| !has_adopted(parent, agent));
        if is_from_agent && spells_out(&chain[first].line, subcommand) { Self::UserInAgent } else { Self::Hidden }
    }
}

/// Whether this parent only took over a process that a script left behind. In a container, the agent may be number 1.
fn has_adopted(parent: &Process, agent: &Agent) -> bool {
    let mut program = parent.line.split(' ').filter(|word| !word.starts_with('-')).take(2);
    (parent.id == 1 && !program.any(|word| word.contains(agent.name))) || parent.line.ends_with("systemd --user")
}

/// A copy of hookcell under another name does not count, as the self-guard would not know it.
fn spells_out(line: &str, subcommand: &str) -> bool {
    let is_it =
        |command: &Command| command.likely_name() == Some("hookcell") && subcommand_in(command) == Some(subcommand);
    hookcell_shell::parse(line).commands.iter().any(is_it)
}
