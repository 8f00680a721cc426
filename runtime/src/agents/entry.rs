//! Tells a call of hookcell from the other hooks in an agent's files.
//!
//! A command is a call only if it starts a program named `hookcell` with `dispatch`, or if `install` wrote it. A hook
//! that merely has both words in it is somebody's hook, and must not be passed over.

use hookcell_shell::{Command, Word};

use super::Agent;

/// In each entry that `install` has ever written. Such an entry finds its binary in ways that no parser follows.
pub const MISSING_BINARY: &str = "hookcell is missing";
/// Under the home: where entries look for hookcell. A project's entry names it, so no system or variable moves it.
pub const FALLBACK_FOLDER: &str = ".local/state/hookcell";
const SUBCOMMAND: &str = "dispatch";
/// They choose other settings than an installed entry uses.
const SETTINGS_FLAGS: [&str; 5] = ["--policy", "--settings", "--profile", "--project", "--trust-project"];

/// A command that calls `hookcell dispatch`.
pub struct DispatchCommand {
    arguments: Vec<String>,
    /// The line runs something else too.
    pub does_more: bool,
}

impl DispatchCommand {
    pub fn parse(line: &str) -> Option<Self> {
        if !line.contains(SUBCOMMAND) {
            return None;
        }
        if line.contains(MISSING_BINARY) { Self::as_installed(line) } else { Self::as_handwritten(line) }
    }

    fn as_installed(line: &str) -> Option<Self> {
        let words = shlex::split(line)?.into_iter().skip_while(|word| word != SUBCOMMAND);
        let arguments: Vec<String> = words.take_while(|word| word != "||").collect();
        let has_own_ends = (line.starts_with("h=") || line.starts_with('\'')) && line.ends_with("; esac");
        (!arguments.is_empty()).then_some(Self { arguments, does_more: !has_own_ends })
    }

    fn as_handwritten(line: &str) -> Option<Self> {
        let script = hookcell_shell::parse(line);
        let is_call = |command: &Command| {
            command.likely_name() == Some("hookcell") && command.args.iter().any(|word| word.text() == SUBCOMMAND)
        };
        let index = script.commands.iter().position(is_call)?;
        // Such as the `env` or the `sh -c` that starts it.
        let with_wrappers: Vec<usize> = std::iter::successors(Some(index), |&at| script.commands[at].parent).collect();
        let is_more = |(at, command): (usize, &Command)| {
            !with_wrappers.contains(&at) && !matches!(command.name(), Some("cd" | "exit" | "true"))
        };
        Some(Self {
            arguments: script.commands[index].args.iter().map(Word::text).map(String::from).collect(),
            does_more: script.commands.iter().enumerate().any(is_more),
        })
    }

    fn value_of(&self, flag: &str) -> Option<&str> {
        let at = self.arguments.iter().position(|word| word == flag)?;
        self.arguments.get(at + 1).map(String::as_str)
    }

    pub fn agent(&self) -> Option<&'static Agent> {
        Agent::named(self.value_of("--agent")?)
    }

    pub fn deadline(&self) -> Option<f64> {
        self.value_of("--deadline")?.parse().ok()
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.arguments.iter().any(|word| word.split('=').next() == Some(flag))
    }

    /// Its flags that choose other settings than an entry without them would use.
    pub fn settings_flags(&self) -> impl Iterator<Item = &'static str> {
        SETTINGS_FLAGS.into_iter().filter(|flag| self.has_flag(flag))
    }
}

/// Whether the command calls hookcell for this agent.
pub fn is_own(command: &str, agent: &Agent) -> bool {
    DispatchCommand::parse(command).and_then(|call| call.agent()).is_some_and(|called| called.name == agent.name)
}

/// Whether a whole file seems to have an entry. This is asked at every event, so nothing is parsed.
pub fn may_be_in(settings: &str) -> bool {
    settings.contains("dispatch --agent")
}

/// What comes before the version, in a name such as `1.0` or `hookcell-v1.0.2-linux`.
pub fn before_version(name: &str) -> Option<&'static str> {
    ["", "v", "hookcell-", "hookcell-v"].into_iter().find(|prefix| {
        let version = name.strip_prefix(prefix).unwrap_or_default();
        version.starts_with(|c: char| c.is_ascii_digit()) && version.contains('.')
    })
}
