//! Finds the skills, subagents and commands that declare hooks.
//!
//! A skill's or a command's hooks are hosted as a plugin of their own, once the session has used it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Plugin, PluginHooks, PluginState, front_matter};
use crate::agents::file;
use crate::agents::listing::{children, name_of};
use crate::model::{Diagnostic, Event};
use crate::os::files;

const SKILL_FILE: &str = "SKILL.md";
/// Deeper than anyone nests them. A link could lead to the whole disk.
const LEVELS: usize = 5;

/// How an agent's skills are hosted.
pub struct Skills {
    /// In the agent's folders and in a plugin.
    pub folders: &'static [&'static str],
    /// The name of the skill that this event starts. A plugin's is `PLUGIN:NAME`.
    pub started_by: fn(&Event) -> Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Skill {
    /// The id of the plugin that brings it.
    pub plugin: Option<String>,
    /// From that plugin's folder, which an update moves. Else it is absolute.
    pub file: PathBuf,
}

impl Skills {
    /// Those in these folders of the agent's, and in the plugins.
    pub fn find(&self, holders: &[PathBuf], plugins: &[Plugin]) -> Vec<Skill> {
        let mut skills = Vec::new();
        for holder in holders {
            skills.extend(files_in(holder, self.folders).into_iter().map(|file| Skill { plugin: None, file }));
        }
        for plugin in plugins {
            for file in files_in(&plugin.root, self.folders) {
                let inside = file.strip_prefix(&plugin.root).unwrap_or(&file);
                skills.push(Skill { plugin: Some(plugin.id.clone()), file: inside.into() });
            }
        }
        skills
    }
}

impl Skill {
    /// That of its folder, or of a command's file.
    fn name(&self) -> String {
        match self.file.parent() {
            Some(folder) if self.file.ends_with(SKILL_FILE) => name_of(folder),
            _ => name_of(&self.file.with_extension("")),
        }
    }

    /// `None` if its plugin is not among `plugins`. The data of one that has no plugin lies in `data`.
    pub fn as_plugin(&self, plugins: &[Plugin], data: &Path) -> Option<Plugin> {
        let is_command = !self.file.ends_with(SKILL_FILE);
        let folder = self.file.parent()?;
        // Two commands in different folders may have one name.
        let is_nested = is_command && !folder.ends_with("commands");
        let name = if is_nested { format!("{}:{}", name_of(folder), self.name()) } else { self.name() };
        let Some(id) = &self.plugin else {
            let kind = if is_command { "commands" } else { "skills" };
            return Some(Plugin {
                id: format!("{name}@{kind}"),
                root: files::resolve(folder),
                data: data.join(format!("{name}-{kind}")),
                state: PluginState::On,
                options: Vec::new(),
                hooks: vec![PluginHooks::FrontMatter(self.file.clone())],
            });
        };
        let plugin = plugins.iter().find(|plugin| plugin.id == *id)?;
        let (own, market) = id.rsplit_once('@').unwrap_or((id, ""));
        let hooks = vec![PluginHooks::FrontMatter(plugin.root.join(&self.file))];
        Some(Plugin { id: format!("{own}:{name}@{market}"), hooks, ..plugin.clone() })
    }

    /// Whether the agent may mean this one by `called`. `file` is where it is now.
    pub fn is_called(&self, called: &str, file: &Path, plugins: &[Plugin]) -> bool {
        let (first, last) = (called.split(':').next().unwrap_or(called), called.rsplit(':').next().unwrap_or(called));
        let is_first = |id: &str| called.contains(':') && id.split('@').next() == Some(first);
        // A plugin's manifest may give it another name than its id has.
        let is_anothers =
            plugins.iter().any(|plugin| is_first(&plugin.id)) && !self.plugin.as_deref().is_some_and(is_first);
        let declared = || front_matter::name(&file::read_text(file).ok()??);
        !is_anothers && (self.name() == last || declared().is_some_and(|name| name == last || name == called))
    }
}

/// The Markdown files that an agent loads from these folders in `holder`.
pub fn files_in(holder: &Path, folders: &[&str]) -> Vec<PathBuf> {
    folders.iter().flat_map(|name| files_under(&holder.join(name))).collect()
}

/// Beside a skill's own file, the others are only its reading matter.
fn files_under(top: &Path) -> Vec<PathBuf> {
    let (mut files, mut seen, mut folders) = (Vec::new(), HashSet::new(), vec![top.to_owned()]);
    for _ in 0..LEVELS {
        for folder in std::mem::take(&mut folders) {
            if !folder.canonicalize().is_ok_and(|resolved| seen.insert(resolved)) {
                continue;
            }
            if folder != top && top.ends_with("skills") && folder.join(SKILL_FILE).exists() {
                files.push(folder.join(SKILL_FILE));
                continue;
            }
            for path in children(&folder) {
                if path.is_dir() {
                    folders.push(path);
                } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
                    files.push(path);
                }
            }
        }
    }
    files
}

/// Its table of events, if it has one.
pub fn hooks_of(file: &Path) -> Result<Option<Value>, Diagnostic> {
    let text = file::read_text(file)?.unwrap_or_default();
    front_matter::value_of("hooks", &text).map_err(|cause| {
        let message = format!("cannot read the hooks in its front matter: {cause}");
        Diagnostic::about_file(file, message, "write them plainly")
    })
}

/// The MCP servers that a subagent names or defines. `None` if they cannot be read.
pub fn servers_of(file: &Path) -> Option<Value> {
    let text = file::read_text(file).ok()?.unwrap_or_default();
    front_matter::value_of("mcpServers", &text).ok().map(Option::unwrap_or_default)
}
