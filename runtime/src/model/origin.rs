//! Who supplied a hook.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Location, Source};

#[derive(Debug, Clone)]
pub struct Origin {
    pub source: Source,
    /// Its entry.
    pub location: Location,
    /// The project or the plugin that supplied it. `None` for a policy's hook or the user's.
    pub root: Option<PathBuf>,
    /// `None` for a hook of hookcell's own settings.
    pub hosted: Option<Arc<Hosted>>,
}

/// Where a hook comes from that hookcell runs in its agent's stead.
#[derive(Debug, Clone)]
pub struct Hosted {
    pub agent: &'static str,
    /// The path of its settings file, or its plugin's name, which an update does not change.
    pub origin: String,
    /// Its command line as the agent's file spells it.
    pub command: String,
    /// Its agent would not wait for it. This is known even of a hook that cannot be hosted.
    pub is_async: bool,
    /// For a hook whose late exit 2 wakes the model: the words to put first, which may be none.
    pub rewake: Option<String>,
    pub plugin: Option<PluginFolders>,
}

/// What a plugin's hooks reach whatever their grants: they read the first, and write the second.
#[derive(Debug, Clone)]
pub struct PluginFolders {
    pub root: PathBuf,
    pub data: PathBuf,
}
