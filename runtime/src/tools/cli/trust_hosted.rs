//! The part of `hookcell trust` that is about locked-down agents: the project's hooks in their files, and their plugins.

use std::io::Write;

use super::terminal::{self, BOLD};
use super::{Result, trust};
use crate::agents::hosting::Hosting;
use crate::base::{Digest, text};
use crate::store::Stores;
use crate::trust::hosting::{AgentSettings, FolderProposal, PluginProposal};
use crate::trust::{FileProposal, Projects, Proposal};

/// Read once, so that what is shown is exactly what gets approved.
pub struct HostedReview {
    projects: Vec<Proposal>,
    plugins: Vec<PluginProposal>,
    folders: Option<FolderProposal>,
}

impl HostedReview {
    /// One agent's or plugin's broken file is reported, and keeps no other from being approved.
    pub fn gather(agents: &[&'static Hosting], stores: &Stores) -> Self {
        let folders = FolderProposal::gather(&stores.places.caller, agents);
        let mut review = Self { projects: Vec::new(), plugins: Vec::new(), folders };
        for agent in agents {
            let found = AgentSettings::in_repository(agent, stores);
            for project in Projects::of_agent(agent, stores).found {
                if !found.reads(project.root()) {
                    continue;
                }
                match Proposal::gather(&project.folder) {
                    Ok(proposal) if proposal.has_hooks() => review.projects.push(proposal),
                    Ok(_) => {}
                    Err(problem) => terminal::warn(&format!("not approved: {problem}")),
                }
            }
            let (plugins, problems) = found.hosted_plugins();
            problems.iter().for_each(|problem| terminal::warn(&problem.to_string()));
            for plugin in plugins {
                match plugin.propose(stores) {
                    Ok(proposal) => review.plugins.push(proposal),
                    Err(problem) => terminal::warn(&format!("a plugin is not approved: {problem}")),
                }
            }
        }
        review
    }

    pub fn is_empty(&self) -> bool {
        self.projects.is_empty() && self.plugins.is_empty() && self.folders.is_none()
    }

    pub fn is_unchanged(&self) -> bool {
        self.projects.iter().flat_map(|proposal| &proposal.files).all(FileProposal::is_unchanged)
            && self.plugins.iter().all(PluginProposal::is_approved)
            && self.folders.is_none()
    }

    /// The digest of hookcell's own settings, extended by all that is hosted.
    pub fn digest_with(&self, own: Digest) -> Digest {
        let of_projects = self.projects.iter().map(Proposal::digest);
        let hosted = of_projects.chain(self.plugins.iter().map(|plugin| plugin.now.id));
        hosted.fold(own, |digest, next| Digest::of_parts([digest.as_bytes(), next.as_bytes()]))
    }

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
