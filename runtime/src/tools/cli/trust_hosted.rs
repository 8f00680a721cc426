//! The part of `hookcell trust` that is about locked-down agents: the project's hooks in their files, and their plugins.

use std::io::Write;

use super::terminal::BOLD;
use super::{Result, trust};
use crate::base::text;
use crate::store::Stores;
use crate::tools::inventory::Approvable;
use crate::trust::hosting::{FolderProposal, PluginProposal};

impl Approvable {
    pub fn show(&self, out: &mut impl Write, stores: &Stores) -> Result<()> {
        for proposal in &self.projects {
            trust::show_all(out, proposal)?;
        }
        for plugin in &self.plugins {
            show_plugin(out, plugin, stores)?;
        }
        if let Some(folders) = &self.folders {
            writeln!(out, "{BOLD}Under lock-down, these variables will say where your own folders are:{BOLD:#}")?;
            for (name, folder) in folders.variables() {
                writeln!(out, "    {name}={folder:?}")?;
            }
            writeln!(out, "{}", if folders.variables().is_empty() { "    none\n" } else { "" })?;
        }
        Ok(())
    }

    pub fn approve(self, stores: &Stores) -> Result<()> {
        for proposal in self.projects {
            proposal.approve()?;
        }
        for plugin in self.plugins {
            plugin.approve(stores)?;
        }
        Ok(self.folders.map_or(Ok(()), FolderProposal::approve)?)
    }
}

fn show_plugin(out: &mut impl Write, proposal: &PluginProposal, stores: &Stores) -> Result<()> {
    let (plugin, title) = (&proposal.hosted.plugin, proposal.hosted.agent.agent.title);
    write!(out, "{BOLD}The {title} plugin {}{BOLD:#}", text::visible(&plugin.id))?;
    if proposal.is_approved() {
        return Ok(writeln!(out, " is approved as it is.\n")?);
    }
    writeln!(out, "\nIn every project, its hooks may also read {:?} and write {:?}.\n", plugin.root, plugin.data)?;
    write!(out, "{}", trust::described(&proposal.hosted.hooks, &proposal.now, stores))?;
    let Some(before) = proposal.last_approved() else { return Ok(()) };
    let old_files: Vec<_> = before.files.iter().flatten().collect();
    let changed = proposal.now.files.iter().flatten().filter(|file| !old_files.contains(file));
    let mut changes: Vec<String> = changed.map(|(name, _)| text::visible(name).into()).collect();
    changes.extend((before.entries != proposal.now.entries).then(|| "its list of hooks".into()));
    changes.sort();
    changes.dedup();
    Ok(writeln!(out, "{BOLD}Changed since the last approval:{BOLD:#} {}\n", changes.join(", "))?)
}
