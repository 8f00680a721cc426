//! Where an agent's files name a program or an address that is no hook, and that hookcell does not govern.

use std::path::PathBuf;

use serde::Serialize;

use super::file::Tier;
use crate::os::Places;

pub struct Extras {
    /// Each is a JSON pointer, in which `*` is any key or index, and `@` the path of a folder around the start.
    pub keys: &'static [(&'static str, Kind)],
    /// The files that hold such keys, beside its settings. Each is in the user's folder and the project's.
    pub files: &'static [&'static str],
    /// The same, from the starting folder and each that could be a project above it.
    pub project_files: &'static [&'static str],
    /// The same, in other places.
    pub more_files: fn(&Places) -> Vec<(PathBuf, Tier)>,
    /// The variables that say where its requests go. `*` stands for any text.
    pub address_variables: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    McpServer,
    LanguageServer,
    StatusLine,
    /// A program that supplies credentials.
    KeyHelper,
    /// Where requests go, with the user's key and code.
    BaseUrl,
    Notify,
    /// Any other program that the agent starts.
    Program,
    /// One that can skip or overrule hooks.
    Variable,
    /// A file that may hold any of these.
    Unreadable,
}

impl Extras {
    pub const MCP_SERVERS: (&str, Kind) = ("/mcpServers/*", Kind::McpServer);

    pub const USUAL: Self = Self {
        keys: &[Self::MCP_SERVERS],
        files: &[],
        project_files: &[],
        more_files: |_| Vec::new(),
        address_variables: &[],
    };
}
