//! One thing that a hook may do.
//!
//! Approvals, descriptions, the policy, the lint, the sandbox and the SDK's manifest each match on [`Grant`] or
//! [`Capability`] without a wildcard. So a new kind of grant does not compile until all of them handle it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::HostGrant;
use crate::pattern::LEAST_PREFIX;

/// One entry of a hook's `capabilities`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Grant {
    /// It may read this.
    Read(PathGrant),
    /// It may read and write this.
    Write(PathGrant),
    /// What this glob matches stays invisible inside the other grants.
    Hide(String),
    /// It may read this environment variable, or those that fit this pattern.
    Env(String),
    /// It may connect to this host.
    Net(HostGrant),
    /// A component may run this program, confined to its other grants.
    Exec(String),
    /// It may skip the agent's permission prompt.
    Approve,
    /// It may change a tool's input or output.
    Rewrite,
    /// A command may set this variable for the agent's later shell commands. A final `*` stands for any ending.
    Export(String),
}

impl Grant {
    /// The key that it stands under.
    pub fn capability(&self) -> Capability {
        match self {
            Self::Read(_) => Capability::Read,
            Self::Write(_) => Capability::Write,
            Self::Hide(_) => Capability::Hide,
            Self::Env(_) => Capability::Env,
            Self::Net(_) => Capability::Net,
            Self::Exec(_) => Capability::Exec,
            Self::Approve => Capability::Approve,
            Self::Rewrite => Capability::Rewrite,
            Self::Export(_) => Capability::Export,
        }
    }

    /// Its entry in the key's list. `None` for a key that is `true` or `false`.
    pub fn entry(&self) -> Option<String> {
        match self {
            Self::Read(place) | Self::Write(place) => Some(place.to_string()),
            Self::Net(host) => Some(host.to_string()),
            Self::Hide(text) | Self::Env(text) | Self::Exec(text) | Self::Export(text) => Some(text.clone()),
            Self::Approve | Self::Rewrite => None,
        }
    }
}

/// Declares the keys together with their list, so that the list cannot miss one.
macro_rules! capabilities {
    ($($variant:ident = $name:literal: $about:literal,)*) => {
        /// A key of `capabilities`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum Capability {
            $(#[doc = $about] $variant,)*
        }

        impl Capability {
            /// Every key, in the order in which they are written.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The key as settings and manifests spell it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What the key means, for an editor to show.
            pub const fn about(self) -> &'static str {
                match self {
                    $(Self::$variant => $about,)*
                }
            }
        }
    };
}

capabilities! {
    Read = "read": "Folders or files to read: relative to the project, absolute, `~/`, `@touched`, `@transcript` or `@git`.",
    Write = "write": "Folders or files to read and write: relative to the project, absolute, `~/`, `@touched` or `@state`.",
    Hide = "hide": "Globs that stay invisible inside the grants.",
    Env = "env": "Environment variables that the hook may read.",
    Approve = "approve": "Whether the hook may skip the agent's permission prompt.",
    Rewrite = "rewrite": "Whether the hook may change a tool's input or output.",
    Net = "net": "Hosts to connect to: `host`, `*.host` or `host:port`. Without a port, 80 and 443.",
    Exec = "exec": "Programs that a component may run, by name or by path. Each is confined to the hook's other grants.",
    Export = "export": "Variables that a command may set for the agent's later shell commands. A name may end in `*`.",
}

/// What a key holds.
pub enum Form {
    /// `true`, which gives this grant, or `false`.
    Flag(Grant),
    /// A list of texts, each of which this function reads.
    List(fn(String) -> Result<Grant, GrantError>),
}

impl Capability {
    /// What the key holds.
    pub fn form(self) -> Form {
        match self {
            Self::Read => Form::List(|text| match PathGrant::parse(text)? {
                place @ PathGrant::State => Err(GrantError::Misplaced(place, Self::Write)),
                place => Ok(Grant::Read(place)),
            }),
            Self::Write => Form::List(|text| match PathGrant::parse(text)? {
                place @ (PathGrant::Transcript | PathGrant::Git) => Err(GrantError::Misplaced(place, Self::Read)),
                place => Ok(Grant::Write(place)),
            }),
            Self::Hide => Form::List(|glob| Ok(Grant::Hide(glob))),
            Self::Env => Form::List(|name| {
                if name.is_empty() || name.contains(['=', '\0']) {
                    return Err(GrantError::Variable(name));
                }
                if name.chars().take(LEAST_PREFIX).any(|letter| letter == '*') {
                    return Err(GrantError::WidePattern(name));
                }
                Ok(Grant::Env(name))
            }),
            Self::Net => Form::List(|text| HostGrant::parse(&text).map(Grant::Net)),
            Self::Exec => Form::List(|program| {
                let is_name = !program.contains('/');
                if program.is_empty() || program.contains(['*', '\0']) || (is_name && program.contains(' ')) {
                    return Err(GrantError::Program(program));
                }
                Ok(Grant::Exec(program))
            }),
            Self::Export => Form::List(|name| {
                let start = name.strip_suffix('*').unwrap_or(&name);
                let is_name = start.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                    && start.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                if is_name { Ok(Grant::Export(name)) } else { Err(GrantError::Variable(name)) }
            }),
            Self::Approve => Form::Flag(Grant::Approve),
            Self::Rewrite => Form::Flag(Grant::Rewrite),
        }
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One entry of `read` or `write`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PathGrant {
    /// A folder or a file: relative to the project, absolute, or under `~/`. Its last name may hold `*`.
    Path(String),
    /// `@touched`: the project's files that the tool call names.
    Touched,
    /// `@transcript`: the agent's record of the conversation.
    Transcript,
    /// `@git`: the repository's git folder, and the user's git settings.
    Git,
    /// `@state`: a private folder that lasts between calls.
    State,
}

impl PathGrant {
    fn parse(text: String) -> Result<Self, GrantError> {
        match text.as_str() {
            "@touched" => Ok(Self::Touched),
            "@transcript" => Ok(Self::Transcript),
            "@git" => Ok(Self::Git),
            "@state" => Ok(Self::State),
            "" => Err(GrantError::EmptyPath),
            _ if text.starts_with('@') => Err(GrantError::UnknownPlace(text)),
            _ => Ok(Self::Path(text)),
        }
    }
}

impl fmt::Display for PathGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Path(path) => path,
            Self::Touched => "@touched",
            Self::Transcript => "@transcript",
            Self::Git => "@git",
            Self::State => "@state",
        })
    }
}

/// Why a text is no grant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GrantError {
    /// A path is empty.
    EmptyPath,
    /// A name starts with `@`, and is none of the known ones.
    UnknownPlace(String),
    /// The place belongs under this other key.
    Misplaced(PathGrant, Capability),
    /// The text is not the name of one variable.
    Variable(String),
    /// The pattern for variables has too short a prefix.
    WidePattern(String),
    /// The text is not a host.
    Host(String),
    /// `localhost` has no port.
    LocalhostPort,
    /// The text is not the name or the path of one program.
    Program(String),
}

impl fmt::Display for GrantError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EmptyPath => f.write_str("a path is empty; the project is \".\""),
            Self::UnknownPlace(text) => {
                write!(f, "{text} is not @touched, @transcript, @git or @state; a folder of that name is ./{text}")
            }
            Self::Misplaced(place, key) => write!(f, "{place} belongs in \"{key}\""),
            Self::Host(text) => {
                write!(
                    f,
                    "{text:?} is not host, *.host or host:port, nor a range such as 10.0.0.0/8, in ASCII and without a scheme or path"
                )
            }
            Self::LocalhostPort => f.write_str("localhost needs its port, as in localhost:8080"),
            Self::Program(text) => write!(f, "{text:?} is not one program's name or path, without arguments"),
            Self::Variable(name) => write!(f, "{name:?} is not the name of one variable"),
            Self::WidePattern(name) => write!(f, "{name:?} needs three characters before its *, as in TALLY_*"),
        }
    }
}

impl std::error::Error for GrantError {}
