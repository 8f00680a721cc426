//! Each agent as one descriptor: the events that it sends, the answers that it obeys, and the files that are its own.
//!
//! An agent runs the tool after an answer in the wrong shape, so each gets exactly what it is known to obey.
//! All that differs between agents is in [`known`]; no other code names one.

mod agent_only_fields;
pub mod answer;
pub mod controls;
pub mod encode;
pub mod entry;
mod exportable;
pub mod extras;
pub mod file;
mod folders;
pub mod hosting;
pub mod inspection;
mod known;
pub mod layout;
pub mod listing;
pub mod own_hooks;
pub mod registered;
mod result_shape;
mod translation;

use hookcell_protocol::EventKind;

use self::answer::Answer;
use self::controls::Controls;
pub use self::exportable::is_exportable;
use self::extras::Extras;
pub use self::folders::{Folders, Managed};
use self::hosting::Hosting;
pub use self::known::ALL;
use self::layout::Layout;
use self::own_hooks::OwnHooks;
pub use self::translation::{Borrowing, Translation};
use crate::model::event::Habits;
use crate::model::{AgentEvent, Event};

/// hookcell's own name for the project's folder.
pub const PROJECT_VARIABLE: &str = "HOOKCELL_PROJECT_DIR";

pub struct Agent {
    pub name: &'static str,
    pub title: &'static str,
    pub project_variable: Option<ProjectVariable>,
    /// A variable that only the commands it starts have. It needs none if it gives them a `*_SESSION_ID`.
    pub command_mark: Option<&'static str>,
    /// It shows a notice beside a block, and runs what the user types after `!`.
    pub shell_escape: bool,
    /// Those of hookcell's events that it does not send, or that hookcell cannot use there.
    pub lacked_events: &'static [EventKind],
    /// Its names for events, where they differ from hookcell's.
    pub event_names: &'static [(&'static str, EventKind)],
    /// Its names for tools, and hookcell's.
    pub tool_names: &'static [(&'static str, &'static str)],
    /// Adjusts an event's other fields, and adds more names for its tool.
    pub adapt: fn(&mut Event),
    pub habits: Habits,
    pub own_hooks: OwnHooks,
    pub abilities: Abilities,
    /// Tells the agent of a block, on an event that it can block.
    pub block: fn(&encode::Block<'_>) -> Answer,
    pub translation: Translation,
    pub folders: Folders,
    pub layout: Layout,
    pub controls: Controls,
    pub extras: Extras,
    /// Only for an agent that can be locked down.
    pub hosting: Option<&'static Hosting>,
}

/// Where the agent says which project it is in.
#[derive(Clone, Copy)]
pub struct ProjectVariable {
    pub name: &'static str,
    /// Whether every command hook gets it, whichever agent calls.
    pub is_exported: bool,
    /// When no agent is named and several of these variables are set, the lowest rank counts.
    pub rank: u8,
}

/// The variables that hold the project root for a command.
pub fn exported_variables() -> impl Iterator<Item = &'static str> {
    let of_agents = ALL.iter().filter_map(|agent| agent.project_variable).filter(|variable| variable.is_exported);
    std::iter::once(PROJECT_VARIABLE).chain(of_agents.map(|variable| variable.name))
}

pub fn is_exported_variable(name: &str) -> bool {
    exported_variables().any(|exported| exported == name)
}

/// The variables that may say where the project is, the first that is set counting.
///
/// A known agent is asked alone, as another agent's variable may be inherited, and wrong.
pub fn project_variables(agent: Option<&Agent>) -> Vec<&'static str> {
    if let Some(agent) = agent {
        return agent.project_variable.iter().map(|variable| variable.name).collect();
    }
    let mut of_agents: Vec<ProjectVariable> = ALL.iter().filter_map(|agent| agent.project_variable).collect();
    of_agents.sort_by_key(|variable| variable.rank);
    std::iter::once(PROJECT_VARIABLE).chain(of_agents.iter().map(|variable| variable.name)).collect()
}

/// What the agent can be told. An ask or a rewrite that it cannot be told becomes a block.
pub struct Abilities {
    pub ask: bool,
    pub allow: bool,
    pub rewrite: Rewrite,
    pub output: OutputRewrite,
    /// Whether a block on Stop keeps it working.
    pub keep_working: bool,
    /// How it reads an answer to PermissionRequest.
    pub permissions: Permissions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rewrite {
    No,
    /// As `updatedInput`.
    Yes,
    /// Under this key of `hookSpecificOutput`.
    Key(&'static str),
    /// Only `command`, and only beside an `allow` that approves nothing.
    CommandWithAllow,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputRewrite {
    No,
    Yes,
    /// As `updatedToolOutput`, which it ignores unless that has the shape of the tool's own result.
    InSameShape,
    /// The reason for a block replaces the tool's result.
    AsBlock,
    /// The `stopReason` of `continue: false` replaces the tool's result, and the turn goes on.
    AsStop,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Permissions {
    /// `decision.behavior`, and nothing more.
    Bare,
    /// With `updatedInput`, `updatedPermissions` and `interrupt`.
    Full,
    /// One product reads `decision.behavior`, and another that shares its settings reads `permissionDecision`.
    Both,
}

impl Abilities {
    pub const USUAL: Self = Self {
        ask: false,
        allow: false,
        rewrite: Rewrite::Yes,
        output: OutputRewrite::InSameShape,
        keep_working: true,
        permissions: Permissions::Bare,
    };
}

impl Agent {
    /// What a descriptor leaves unsaid. Each gives its own names and folders.
    const USUAL: Self = Self {
        name: "",
        title: "",
        project_variable: None,
        command_mark: None,
        shell_escape: false,
        lacked_events: &[],
        event_names: &[],
        tool_names: &[],
        adapt: |_| {},
        habits: Habits::NONE,
        own_hooks: OwnHooks::USUAL,
        abilities: Abilities::USUAL,
        block: |block| block.by_exit_status(),
        translation: Translation::NONE,
        folders: Folders::at("", ""),
        layout: Layout::USUAL,
        controls: Controls::NONE,
        extras: Extras::USUAL,
        hosting: None,
    };

    /// The events that hookcell is always registered for.
    pub fn events(&self) -> impl Iterator<Item = EventKind> {
        EventKind::ALL.into_iter().filter(|event| !self.lacked_events.contains(event))
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|agent| agent.name == name)
    }

    pub fn event_name(&self, kind: EventKind) -> &'static str {
        self.event_names.iter().find(|(_, ours)| *ours == kind).map_or(kind.name(), |(theirs, _)| theirs)
    }

    /// Its events beyond [`Self::events`]. hookcell is registered for one only while a hook uses it.
    pub fn agent_only_events(&self) -> impl Iterator<Item = &'static AgentEvent> {
        self.habits.events.iter().filter(|event| EventKind::from_name(event.name).is_none())
    }

    /// Turns the agent's event into hookcell's. Matchers may still use the agent's name for a tool.
    pub fn decode(&'static self, mut event: Event) -> Event {
        event.agent = Some(self.name);
        event.habits = &self.habits;
        if let Some(kind) = self.renamed_event(event.name()) {
            event.set("hook_event_name", kind.name());
        }
        if let Some(&(theirs, ours)) =
            self.tool_names.iter().find(|(theirs, _)| event.text("tool_name") == Some(theirs))
        {
            event.set("tool_name", ours);
            event.agent_tool_names.push(theirs.into());
        }
        event.enter_shell_folder();
        (self.adapt)(&mut event);
        event.add_usual_fields();
        event
    }

    pub fn event_kind(&self, name: &str) -> Option<EventKind> {
        self.renamed_event(name).or_else(|| EventKind::from_name(name))
    }

    /// The event that this agent has a name of its own for.
    pub fn renamed_event(&self, name: &str) -> Option<EventKind> {
        self.event_names.iter().find(|(theirs, _)| *theirs == name).map(|&(_, ours)| ours)
    }
}

/// Gives a field the value of another, unless it was sent.
fn copy_if_missing(event: &mut Event, from: &str, to: &str) {
    if let (Some(value), None) = (event.get(from), event.get(to)) {
        event.set_json(to, value.clone());
    }
}
