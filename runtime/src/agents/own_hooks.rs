//! How an agent runs hooks by itself. A hook that was written for it must run the same way under hookcell.

pub struct OwnHooks {
    pub timeouts: Timeouts,
    /// The shell that gets a command, where that is not bash.
    pub shell: Option<&'static str>,
    pub order: Order,
    /// A plain matcher is an unanchored regex.
    pub loose_matchers: bool,
    /// A hook that fails blocks a gate.
    pub failure_blocks: bool,
    /// Tools that its `adapt` renames, beside those in `tool_names`.
    pub adapted_tools: &'static [&'static str],
    /// `None` if it is not known which keys it reads, so that any of them may matter.
    pub keys: Option<Keys>,
    pub env_file: Option<EnvFile>,
    /// For an agent with `asyncRewake`: the variable and its value in a run that ends with its turn. There it waits
    /// for such a hook.
    pub single_turn: Option<(&'static str, &'static str)>,
    /// Only for an agent that runs what is in its settings at once, with no restart and no approval.
    pub live: Option<Live>,
}

/// Where the keys that an agent acts on differ from hookcell's. Any other key changes nothing that a hook does.
pub struct Keys {
    /// It acts on these keys of a handler, and hookcell's settings have nothing like them.
    pub only_its_own: &'static [&'static str],
    /// It ignores these keys of a handler, which hookcell would act on.
    pub ignored: &'static [&'static str],
    /// The same for a group's.
    pub ignored_on_group: &'static [&'static str],
}

/// The file in which a hook can set variables for the agent's later commands.
pub struct EnvFile {
    /// It names the file.
    pub variable: &'static str,
    /// Those at which hooks get it.
    pub events: &'static [&'static str],
    /// The variables that steer the agent, beside those that start with its name. A final `*` stands for any ending.
    pub steering: &'static [&'static str],
}

pub struct Live {
    /// Where an administrator can keep those hooks from running.
    pub managed_folders: &'static [&'static str],
}

/// How the hooks of one event start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Together,
    /// Together, but for a group that says `sequential`.
    TogetherUnlessSequential,
    InTurn,
}

/// How the agent reads a hook's `timeout`.
pub struct Timeouts {
    pub units_per_second: u32,
    /// A value this large is in milliseconds, whatever the usual unit.
    pub milliseconds_from: Option<f64>,
    pub default_seconds: u32,
    /// The default on UserPromptSubmit, if that has its own.
    pub default_on_prompt: Option<u32>,
    /// The most that it allows on SessionEnd, and hookcell's deadline below that, in seconds.
    pub at_session_end: (u32, f64),
}

impl OwnHooks {
    pub const USUAL: Self = Self {
        timeouts: Timeouts::USUAL,
        shell: None,
        order: Order::Together,
        loose_matchers: false,
        failure_blocks: false,
        adapted_tools: &[],
        keys: None,
        env_file: None,
        single_turn: None,
        live: None,
    };
}

impl Timeouts {
    pub const USUAL: Self = Self {
        units_per_second: 1,
        milliseconds_from: None,
        default_seconds: 600,
        default_on_prompt: None,
        at_session_end: (60, 55.0),
    };

    pub fn seconds(&self, timeout: f64) -> f64 {
        match self.milliseconds_from {
            Some(threshold) if timeout >= threshold => timeout / 1000.0,
            _ => timeout / f64::from(self.units_per_second),
        }
    }
}
