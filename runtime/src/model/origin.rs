//! Who supplied a hook.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Location, Pinned, Source};
use crate::base::Digest;

#[derive(Debug, Clone)]
pub struct Origin {
    pub source: Source,
    /// Its entry.
    pub location: Location,
    /// The project or the plugin that supplied it. `None` for a policy's hook or the user's.
    pub root: Option<PathBuf>,
    /// `None` for a hook of hookcell's own settings.
    pub hosted: Option<Arc<Hosted>>,
    /// The entry of `packages` that it comes from, or stands in for.
    pub pinned: Option<Arc<Pinned>>,
    /// The approved version of its plugin, or state of its project's file.
    pub reviewed: Option<Reviewed>,
}

/// What a policy can approve or revoke as a whole.
#[derive(Debug, Clone, Copy)]
pub struct Reviewed {
    pub digest: Digest,
    /// Its user never approved it.
    pub by_policy: bool,
}

impl Origin {
    /// Where the settings name it, or its package.
    pub fn entry(&self) -> &Location {
        self.pinned.as_ref().map_or(&self.location, |pinned| &pinned.entry)
    }

    /// Whether it takes the place of a whole package, which waits for approval or is missing.
    pub fn stands_in(&self) -> bool {
        self.pinned.as_ref().is_some_and(|pinned| pinned.folders.is_none())
    }

    /// The package that it is a part of. A hook that stands in for one bears that name itself.
    pub fn package_name(&self) -> Option<&str> {
        self.pinned.as_ref().filter(|_| !self.stands_in()).map(|pinned| pinned.name.as_str())
    }

    /// Those of its plugin or its package.
    pub fn plugin_folders(&self) -> Option<&PluginFolders> {
        let of_package = self.pinned.as_ref().and_then(|pinned| pinned.folders.as_ref());
        of_package.or_else(|| self.hosted.as_ref()?.plugin.as_ref())
    }

    /// Names those who share a `@state`. The file of a plugin or a package moves with each update, and its state must stay.
    pub fn state_owner(&self) -> &Path {
        match (&self.hosted, self.plugin_folders()) {
            (Some(hosted), _) => hosted.origin.as_ref(),
            (None, Some(package)) => &package.data,
            (None, None) => self.location.file(),
        }
    }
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
    /// It stands in a skill.
    pub is_skills: bool,
    /// In a skill, it runs until it has once succeeded.
    pub once: bool,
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
