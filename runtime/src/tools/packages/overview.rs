//! What a package's folder says of itself, and how two versions differ.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::file;
use crate::agents::hosting::{Hosting, PackageFormat, PluginState};
use crate::base::Digest;
use crate::model::Address;
use crate::settings::scripts::has_script_extension;
use crate::store::Stores;
use crate::trust::hosting::AgentSettings;
use crate::trust::hosting::tree::Tree;

pub struct Overview {
    pub name: Option<String>,
    pub version: Option<String>,
    pub description: Option<String>,
    /// The parts of the plugin that are no hooks.
    pub left_out: Vec<&'static str>,
}

impl Overview {
    pub fn of(root: &Path) -> Self {
        let manifest =
            file::read_value(&root.join(PackageFormat::get().manifest)).ok().flatten().unwrap_or(Value::Null);
        let text = |key: &str| manifest[key].as_str().map(String::from);
        let parts = PackageFormat::get().other_parts.iter().filter(|part| {
            !manifest[part.manifest_key].is_null() || part.usual_path.is_some_and(|path| root.join(path).exists())
        });
        let left_out = parts.map(|part| part.title).collect();
        Self { name: text("name"), version: text("version"), description: text("description"), left_out }
    }

    /// One line for each agent that has a plugin switched on that has its name, or the one that it was `added_as`.
    pub fn own_copies(&self, added_as: &str, stores: &Stores) -> Vec<String> {
        let mut found = Vec::new();
        for hosting in Hosting::all() {
            for plugin in AgentSettings::in_repository(hosting, stores).plugins().0 {
                let name = plugin.id.split('@').next();
                if plugin.state != PluginState::Off && (name == Some(added_as) || name == self.name.as_deref()) {
                    let is_hosted = plugin.state == PluginState::On && hosting.lockdown.is_in_force();
                    let title = hosting.agent.title;
                    let manner = if is_hosted { "" } else { ", unconfined" };
                    found.push(format!(
                    "{title} also runs its own copy of these hooks{manner}, from the plugin {}, so they run twice there",
                    plugin.id
                ));
                }
            }
        }
        found
    }
}

/// The name of its folder or its repository.
pub fn name_in(address: &Address) -> &str {
    let path = address.path.as_deref().unwrap_or(&address.source).trim_end_matches('/').trim_end_matches("/.git");
    path.rsplit(['/', ':']).next().unwrap_or(path).trim_end_matches(".git")
}

/// Each file that differs between two versions. Without an `old` one, all do.
pub fn changed_files(old: Option<&Path>, new: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let old = old.map(Tree::read).transpose()?.unwrap_or_default();
    let new = Tree::read(new)?;
    Ok(new.not_in(&old).chain(old.not_in(&new)).map(PathBuf::from).collect())
}

/// A file as the lines to compare: what it is, and then its text. No attribute of the author's can hide a script.
pub fn lines_of(path: &Path) -> io::Result<String> {
    let Some(found) = path.symlink_metadata().ok().filter(|found| !found.is_dir()) else { return Ok(String::new()) };
    if found.is_symlink() {
        return Ok(format!("(a link to {:?})\n", fs::read_link(path)?));
    }
    let bytes = fs::read(path)?;
    let is_program = found.mode() & 0o100 != 0;
    let kind = if is_program { "(executable)\n" } else { "" };
    let is_script = bytes.starts_with(b"#!") || has_script_extension(&path.to_string_lossy());
    if !is_script && bytes.contains(&0) {
        return Ok(format!("{kind}(binary, {} bytes, sha256 {})\n", bytes.len(), Digest::of(&bytes)));
    }
    Ok(format!("{kind}{}", String::from_utf8_lossy(&bytes)))
}
