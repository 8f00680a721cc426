//! The events that a hook can take.

mod fields;
mod numbers;
mod types;

use std::path::Path;

use serde_json::{Map, Value};

pub(crate) use self::fields::Fields;
pub use self::types::{
    Notification, PermissionRequest, PostToolUse, PostToolUseFailure, PreCompact, PreToolUse, SessionEnd, SessionStart,
    Stop, SubagentStart, SubagentStop, UnknownEvent, UserPromptSubmit,
};
use crate::{Action, EventKind, Result};

/// A type that a hook's function can take first: one of the twelve event types, or [`Event`].
///
/// Agents differ in what they send, so no field is required. One that is missing or null is empty,
/// `None` or `false`. A text field that arrives as another type holds that value's JSON text.
pub trait HookEvent: Sized {
    /// The one event that this type stands for, or `None` if it stands for all.
    const KIND: Option<EventKind>;

    // Other crates cannot name `Fields`, which seals the trait.
    #[doc(hidden)]
    fn from_fields(fields: Fields) -> Result<Self>;
}

macro_rules! any_event {
    ($($name:ident),*) => {
        /// Any event, for a hook that runs on several.
        ///
        /// ```
        /// use hookcell_sdk::{Event, Reply, Result};
        ///
        /// fn scan(event: Event) -> Result<Reply> {
        ///     let text = match &event {
        ///         Event::UserPromptSubmit(submit) => Some(&submit.prompt),
        ///         other => other.action().and_then(|action| action.text.as_ref()),
        ///     };
        ///     let leaks = text.is_some_and(|text| text.contains("PRIVATE KEY"));
        ///     Ok(if leaks { Reply::block("That text holds a private key.") } else { Reply::pass() })
        /// }
        /// ```
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        pub enum Event {
            $(
                #[doc = concat!("See [`", stringify!($name), "`].")]
                $name($name),
            )*
            /// An event that this version of the SDK has no type for.
            Unknown(UnknownEvent),
        }

        impl Event {
            /// Which event this is, if the SDK knows it.
            pub fn kind(&self) -> Option<EventKind> {
                match self {
                    $(Self::$name(_) => Some(EventKind::$name),)*
                    Self::Unknown(_) => None,
                }
            }

            /// The `hook_event_name`.
            pub fn name(&self) -> &str {
                match self {
                    $(Self::$name(_) => EventKind::$name.name(),)*
                    Self::Unknown(event) => &event.hook_event_name,
                }
            }

            /// The agent's name for the session.
            pub fn session_id(&self) -> &str {
                match self {
                    $(Self::$name(event) => &event.session_id,)*
                    Self::Unknown(event) => &event.session_id,
                }
            }

            /// The agent's working directory, which the model can change.
            pub fn cwd(&self) -> &Path {
                match self {
                    $(Self::$name(event) => &event.cwd,)*
                    Self::Unknown(event) => &event.cwd,
                }
            }

            /// The file that holds the conversation.
            pub fn transcript_path(&self) -> Option<&Path> {
                match self {
                    $(Self::$name(event) => event.transcript_path.as_deref(),)*
                    Self::Unknown(event) => event.transcript_path.as_deref(),
                }
            }

            /// The project's root, or [`NO_PROJECT`](crate::NO_PROJECT).
            pub fn project_dir(&self) -> &Path {
                match self {
                    $(Self::$name(event) => &event.project_dir,)*
                    Self::Unknown(event) => &event.project_dir,
                }
            }

            /// The fields that the event's type has no place for.
            pub fn extra(&self) -> &Map<String, Value> {
                match self {
                    $(Self::$name(event) => &event.extra,)*
                    Self::Unknown(event) => &event.extra,
                }
            }
        }

        impl HookEvent for Event {
            const KIND: Option<EventKind> = None;

            fn from_fields(fields: Fields) -> Result<Self> {
                Ok(match EventKind::from_name(fields.event_name()) {
                    $(Some(EventKind::$name) => Self::$name($name::take(fields)),)*
                    _ => Self::Unknown(UnknownEvent::take(fields)),
                })
            }
        }

        $(
            impl HookEvent for $name {
                const KIND: Option<EventKind> = Some(EventKind::$name);

                fn from_fields(fields: Fields) -> Result<Self> {
                    expect(EventKind::$name, fields.event_name())?;
                    Ok(Self::take(fields))
                }
            }

            impl From<$name> for Event {
                fn from(event: $name) -> Self {
                    Self::$name(event)
                }
            }
        )*
    };
}

any_event! {
    SessionStart, SessionEnd, UserPromptSubmit, PreToolUse, PermissionRequest, PostToolUse, PostToolUseFailure,
    Stop, SubagentStart, SubagentStop, PreCompact, Notification
}

impl Event {
    /// What the tool call does, if the event is about one.
    pub fn action(&self) -> Option<&Action> {
        match self {
            Self::PreToolUse(PreToolUse { action, .. })
            | Self::PermissionRequest(PermissionRequest { action, .. })
            | Self::PostToolUse(PostToolUse { action, .. })
            | Self::PostToolUseFailure(PostToolUseFailure { action, .. }) => Some(action),
            _ => None,
        }
    }
}

fn expect(kind: EventKind, sent: &str) -> Result<()> {
    let taken = kind.name();
    if sent == taken {
        return Ok(());
    }
    Err(format!("it takes {taken} events but was given {sent}; list it under \"{taken}\" in the settings").into())
}
