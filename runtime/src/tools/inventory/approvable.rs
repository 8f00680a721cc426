//! The hosted hooks that need the user's approval, as their files are now: a project's, and the plugins'.

use std::collections::BTreeSet;

use crate::agents::hosting::Hosting;
use crate::base::Digest;
use crate::model::Source;
use crate::store::Stores;
use crate::trust::hosting::{AgentSettings, FolderProposal, PluginProposal};
use crate::trust::{FileProposal, Projects, Proposal};

/// Read once, so that what is shown is exactly what gets approved.
pub struct Approvable {
    pub projects: Vec<Proposal>,
    pub plugins: Vec<PluginProposal>,
    pub folders: Option<FolderProposal>,
    /// What cannot be approved, and why.
    pub problems: Vec<String>,
}

impl Approvable {
    /// One agent's or plugin's broken file is noted, and keeps no other from being approved.
    pub fn gather(agents: &[&'static Hosting], stores: &Stores) -> Self {
        let folders = FolderProposal::gather(&stores.places.caller, agents);
        let mut review = Self { projects: Vec::new(), plugins: Vec::new(), folders, problems: Vec::new() };
        for agent in agents {
            review.problems.extend(agent.why_void(&stores.places));
            let found = AgentSettings::in_repository(agent, stores);
            for project in Projects::of_agent(agent, stores).found {
                if !found.reads(project.root()) {
                    continue;
                }
                match Proposal::gather(&project.folder) {
                    Ok(proposal) if proposal.has_hooks() => review.projects.push(proposal),
                    Ok(_) => {}
                    Err(problem) => review.problems.push(format!("not approved: {problem}")),
                }
            }
            let (plugins, problems) = found.hosted_plugins();
            review.problems.extend(problems.iter().map(ToString::to_string));
            for plugin in plugins {
                match plugin.propose(stores) {
                    Ok(proposal) => review.plugins.push(proposal),
                    Err(problem) => review.problems.push(format!("a plugin is not approved: {problem}")),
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

    /// The plugins and files whose hooks are not approved as they are, as `hosted` names them.
    pub fn changed_packages(&self) -> BTreeSet<String> {
        let files = self.projects.iter().flat_map(|proposal| &proposal.files).filter(|file| !file.is_unchanged());
        let of_files = files.flat_map(|file| &file.now).flat_map(|(_, hooks)| hooks);
        let of_plugins = self.plugins.iter().filter(|plugin| !plugin.is_approved()).flat_map(|new| &new.hosted.hooks);
        of_files.chain(of_plugins).filter_map(|hook| Some(hook.origin.hosted.as_ref()?.origin.clone())).collect()
    }

    /// Names what is committed, so it is the same for every user. `own` is of hookcell's own settings.
    pub fn digest_of_commit(&self, own: Option<&Proposal>) -> Digest {
        let has_committed_hooks = |proposal: &&Proposal| {
            let mut states = proposal.files.iter().filter_map(|file| file.now.as_ref());
            states.any(|(state, hooks)| state.source == Source::Project && !hooks.is_empty())
        };
        let projects = self.projects.iter().filter(has_committed_hooks);
        chain(own, projects, &[Source::Project], [])
    }

    /// Also names the user's local settings and plugins.
    pub fn digest_of_all(&self, own: Option<&Proposal>) -> Digest {
        let plugins = self.plugins.iter().map(|plugin| plugin.now.id);
        chain(own, self.projects.iter(), &[Source::Project, Source::Local], plugins)
    }
}

/// Users keep these digests in their CI, so the way in which they are made must stay.
fn chain<'a>(
    own: Option<&Proposal>,
    hosted: impl Iterator<Item = &'a Proposal>,
    sources: &[Source],
    plugins: impl IntoIterator<Item = Digest>,
) -> Digest {
    let first = own.map_or(Digest::of(""), |own| own.digest(sources));
    let rest = hosted.map(|proposal| proposal.digest(sources)).chain(plugins);
    rest.fold(first, |digest, next| Digest::of_parts([digest.as_bytes(), next.as_bytes()]))
}
