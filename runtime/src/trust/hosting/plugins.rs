//! Which version of a plugin's hooks runs, and from where.
//!
//! An approval covers all of a plugin's files. Its hooks run in its own folder only while a quick look shows that to be
//! an approved version. Else they run in the approved copy, so an update neither runs unreviewed nor loses a guard.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::versions::{Shelf, Version};
use crate::agents::hosting::{Hosting, Plugin};
use crate::base::{Digest, text};
use crate::model::{Diagnostic, Document, Handler, Hook, Package, PluginFolders, Reviewed, Source};
use crate::os::files;
use crate::settings::hosted;
use crate::settings::{Settings, Withheld};
use crate::store::Stores;
use crate::trust::approval::{self, Approval};
use crate::trust::approved::keep_invalid_from_running;

/// A plugin that is switched on, with the hooks that it declares now.
#[derive(Clone)]
pub struct HostedPlugin {
    pub agent: &'static Hosting,
    pub plugin: Plugin,
    /// As they are spelled, with the plugin's variables not filled in.
    pub hooks: Vec<Hook>,
    /// The files that they stand in.
    pub(super) documents: Vec<Arc<Document>>,
    /// One of those cannot be read.
    pub(super) is_broken: bool,
    pub(super) origin: String,
}

impl HostedPlugin {
    /// `None` if it has no hooks, and had none approved. A file that cannot be read is noted in `problems`.
    pub fn read(
        agent: &'static Hosting,
        plugin: Plugin,
        stores: &Stores,
        problems: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        // A project can bring a plugin of any name, which must not inherit its namesake's approval or grants.
        let is_in_project = stores.places.project().is_some_and(|project| plugin.root.starts_with(project));
        let origin = if is_in_project {
            plugin.skill_file().unwrap_or(&plugin.root).to_string_lossy().into()
        } else {
            plugin.id.clone()
        };
        let opened: Vec<_> = plugin.hooks.iter().filter_map(|declared| declared.open().transpose()).collect();
        let mut read = Self { agent, plugin, hooks: Vec::new(), documents: Vec::new(), is_broken: false, origin };
        for document in opened {
            match document.and_then(|document| Ok((read.declared_in(&document, stores)?, document))) {
                Ok((hooks, document)) => {
                    read.hooks.extend(hooks);
                    read.documents.push(document);
                }
                Err(problem) => {
                    read.is_broken = true;
                    problems.push(problem);
                }
            }
        }
        (!read.hooks.is_empty() || !read.shelf(stores).is_empty()).then_some(read)
    }

    fn declared_in(&self, document: &Arc<Document>, stores: &Stores) -> Result<Vec<Hook>, Diagnostic> {
        let mut hooks = hosted::read(document, Source::Plugin, self.agent, stores)?.hooks;
        for hosted in hooks.iter_mut().filter_map(|hook| hook.origin.hosted.as_mut()) {
            let hosted = Arc::make_mut(hosted);
            hosted.origin.clone_from(&self.origin);
            hosted.is_skills = self.plugin.skill_file().is_some();
        }
        Ok(hooks)
    }

    fn title(&self) -> String {
        format!("{} {}", self.plugin.noun(), text::excerpt(&self.plugin.id))
    }

    pub(super) fn shelf<'a>(&self, stores: &'a Stores) -> Shelf<'a> {
        Shelf::of(self.agent, &self.origin, stores)
    }

    /// Adds the hooks of an approved version as ones that run, and any others as ones that wait.
    pub fn add_to(self, settings: &mut Settings, stores: &Stores) {
        if let Err(error) = self.add_approved(settings, stores) {
            let name = self.title();
            let message = format!("cannot read the approvals of the {name}: {error}");
            settings.fault(Diagnostic::about_file(&stores.places.state, message, "run `hookcell trust`"));
            self.withhold(settings, &[], &Withheld::Untrusted);
        }
    }

    fn add_approved(&self, settings: &mut Settings, stores: &Stores) -> io::Result<()> {
        let record = self.upheld_record(&settings.central, stores)?;
        let root = &self.plugin.root;
        let name = self.title();
        let in_plugin = stores.at(root);
        let has_these_hooks = |approval| Approval::find([approval], &self.hooks, &in_plugin).is_some();
        let seen = record.seen_at(root, stores).find(|(version, _)| has_these_hooks(&version.approval));
        if seen.is_none() && self.adopt(settings, stores)? {
            return Ok(());
        }
        let running = if let Some((version, is_certain)) = seen {
            let folder = if is_certain { root.clone() } else { self.shelf(stores).copy_of(version) };
            self.running(&self.hooks, &version.approval, Some(version.reviewed()), &folder, stores)?
        } else if let Some(last) = record.versions.last() {
            let kept = self.hooks_of(last, stores)?;
            let (why, fix) = self.why_waiting(&settings.central, stores);
            settings.notices.push(format!(
                "The hooks of the {name} or its files have changed, so the last approved version stays in \
                 force; {fix} to review the change"
            ));
            self.withhold(settings, &kept, &why);
            self.running(&kept, &last.approval, Some(last.reviewed()), &self.shelf(stores).copy_of(last), stores)?
        } else if let Some(approval) = Approval::find(record.approvals.iter().rev(), &self.hooks, &in_plugin) {
            let keep_copy = || self.clone().propose(stores)?.keep_under(approval, stores);
            if !stores.reads_only
                && let Err(cause) = keep_copy()
            {
                let notice = format!("The {name} has no approved copy to run after an update: {cause}");
                settings.notices.push(format!("{notice}; run `hookcell trust`"));
            }
            self.running(&self.hooks, approval, None, root, stores)?
        } else {
            let is_new = record.approvals.is_empty();
            let state = if is_new { "are not trusted yet" } else { "or their scripts have changed," };
            let (why, fix) = self.why_waiting(&settings.central, stores);
            settings.notices.push(format!("The hooks of the {name} {state} and do not run; {fix} to review them"));
            self.withhold(settings, &[], &why);
            Vec::new()
        };
        settings.hooks.extend(running);
        Ok(())
    }

    /// What an earlier version declared.
    fn hooks_of(&self, version: &Version, stores: &Stores) -> io::Result<Vec<Hook>> {
        let shelf = self.shelf(stores);
        let mut hooks = Vec::new();
        let copy = shelf.copy_of(version);
        for (path, text) in shelf.declarations_of(version)? {
            let declared = self.declared_in(&Document::new(&copy.join(path), text), stores);
            hooks.extend(declared.map_err(|problem| io::Error::other(problem.to_string()))?);
        }
        if hooks.len() != version.approval.files.len() {
            return Err(io::Error::other("its approved copy no longer loads"));
        }
        keep_invalid_from_running(&mut hooks, &version.approval);
        Ok(hooks)
    }

    /// The hooks of an approval, ready to run from `root`.
    pub(super) fn running(
        &self,
        hooks: &[Hook],
        approval: &Approval,
        reviewed: Option<Reviewed>,
        root: &Path,
        stores: &Stores,
    ) -> io::Result<Vec<Hook>> {
        if root != self.plugin.root && !root.is_dir() {
            return Err(io::Error::other(format!("its approved copy {root:?} is missing")));
        }
        if !stores.reads_only {
            // A hook that needs the folder fails, and says so.
            let _ = std::fs::create_dir_all(&self.plugin.data);
        }
        let in_root = |name: &str| files::normalize(&root.join(name)).to_string_lossy().into_owned();
        let mut hooks: Vec<Hook> = hooks.iter().map(|hook| self.bound(hook, root)).collect();
        for (hook, seals) in hooks.iter_mut().zip(&approval.files) {
            hook.package = Package::sealed(seals.iter().map(|(name, seal)| (in_root(name), *seal)).collect());
            hook.package.version = Some(approval.id);
            hook.origin.reviewed = reviewed;
        }
        Ok(hooks)
    }

    /// Lists the hooks that wait. `kept` runs in their place.
    fn withhold(&self, settings: &mut Settings, kept: &[Hook], why: &Withheld) {
        for hook in approval::other_than(kept, self.hooks.clone()) {
            settings.withheld.push((self.bound(&hook, &self.plugin.root), why.clone()));
        }
    }

    /// The hook as it runs from this folder.
    pub(super) fn bound(&self, hook: &Hook, root: &Path) -> Hook {
        let mut hook = Hook { package: Package::default(), ..hook.clone() };
        hook.origin.root = Some(root.to_owned());
        let folders = PluginFolders { root: root.to_owned(), data: self.plugin.data.clone() };
        if let Handler::Command(handler) = &mut hook.handler {
            self.agent.plugins.fill_in(handler, &folders, &self.plugin.options);
        }
        if let Some(hosted) = &mut hook.origin.hosted {
            Arc::make_mut(hosted).plugin = Some(folders);
        }
        hook
    }
}

/// The digest of all files of the approved version that runs at `root`.
pub(super) fn files_at(root: &Path, agent: &'static Hosting, origin: &str, stores: &Stores) -> Option<Digest> {
    let shelf = Shelf::of(agent, origin, stores);
    let record = shelf.read().ok().filter(|record| record.approvals.is_empty())?;
    let of_copy = record.versions.iter().find(|version| shelf.copy_of(version) == root);
    let in_place = || Some(record.seen_at(root, stores).find(|(_, is_certain)| *is_certain)?.0);
    of_copy.or_else(in_place).map(|version| version.tree)
}
