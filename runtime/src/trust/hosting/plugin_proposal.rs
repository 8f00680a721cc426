//! A plugin as it is now, read once, so that what is shown is exactly what gets approved.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use guard_common::secret_files::is_secret;

use super::HostedPlugin;
use super::tree::{self, Tree};
use super::versions::{Adder, Declarations, Version};
use crate::agents;
use crate::base::Digest;
use crate::model::{Handler, Hook, Seals, Source};
use crate::os::files;
use crate::settings::executed_files;
use crate::store::{Stores, fingerprint};
use crate::trust::approval::Approval;
use crate::trust::seal;

pub struct PluginProposal {
    pub hosted: HostedPlugin,
    pub now: Approval,
    pub(super) tree: Tree,
    /// As JSON.
    declarations: Vec<u8>,
    earlier: Vec<Version>,
}

/// What differs from the last approved version.
pub struct Changes {
    pub has_other_hooks: bool,
    /// Those that are new, changed or gone. `None` if its copy cannot be read.
    pub files: Option<BTreeSet<PathBuf>>,
}

impl HostedPlugin {
    /// Reads all of its files, for the user to review.
    pub fn propose(self, stores: &Stores) -> io::Result<PluginProposal> {
        let root = &self.plugin.root;
        let earlier = self.shelf(stores).open()?.versions;
        // Approving what is left would drop the guards in that file.
        if self.is_broken && !earlier.is_empty() {
            return Err(io::Error::other(format!("some hooks of {root:?} cannot be read; repair or update it")));
        }
        if self.holds_others_files(stores)? {
            return Err(io::Error::other(format!(
                "{root:?} holds more than a plugin; give the plugin a folder of its own"
            )));
        }
        let from_root = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        let declarations: Declarations =
            self.documents.iter().map(|document| (from_root(&document.path), document.text.clone())).collect();
        let declarations = serde_json::to_vec(&declarations)?;
        let tree = Tree::read(root)?;
        let files = self.hooks.iter().map(|hook| self.seal_scripts(hook, stores)).collect::<io::Result<_>>()?;
        let mut now = Approval::new(Source::Plugin, &self.hooks, files, Digest::of(&declarations));
        now.id = Digest::of_parts([now.id.as_bytes(), tree.digest().as_bytes()]);
        Ok(PluginProposal { hosted: self, now, tree, declarations, earlier })
    }

    /// Its hooks may read its copy, which must show them nothing that is kept from them in place.
    fn holds_others_files(&self, stores: &Stores) -> io::Result<bool> {
        let root = files::resolve(&self.plugin.root);
        let places = &stores.places;
        let mut guarded = vec![places.home.clone(), places.state.clone(), places.cache.clone(), stores.user_file()];
        guarded.extend(agents::ALL.iter().map(|agent| agent.user_folder(places)));
        guarded.extend(places.root.parent().map(PathBuf::from));
        if guarded.iter().any(|path| files::resolve(path).starts_with(&root)) || root.ancestors().any(is_secret) {
            return Ok(true);
        }
        // Some secrets are known by two names, and the copy's folder has another.
        let mut names = std::fs::read_dir(&root)?.flatten();
        Ok(names.any(|entry| is_secret(&entry.path()) && !is_secret(entry.file_name().as_ref())))
    }

    fn seal_scripts(&self, hook: &Hook, stores: &Stores) -> io::Result<Seals> {
        let mut seals = Seals::new();
        let Handler::Command(handler) = self.bound(hook, &self.plugin.root).handler else { return Ok(seals) };
        // The second look finds a script that is reached by way of `cd`, or of a variable with a default.
        let in_plugin = stores.at(&self.plugin.root);
        let mut scripts = executed_files(&handler, &stores.places);
        scripts.extend(executed_files(&handler, &in_plugin.places).into_iter().filter(|script| script.is_file()));
        for script in scripts {
            let script = files::normalize(&script);
            if let Ok(inside) = script.strip_prefix(&self.plugin.root) {
                let seal = seal::of_file(&script, hook, |file, metadata| fingerprint::digest(&file, metadata, None));
                let seal =
                    seal.map_err(|error| io::Error::new(error.kind(), format!("cannot read {script:?}: {error}")))?;
                seals.insert(format!("./{}", inside.to_string_lossy()), seal);
            }
        }
        Ok(seals)
    }
}

impl PluginProposal {
    pub fn is_approved(&self) -> bool {
        self.earlier.iter().any(|version| version.approval.id == self.now.id && !version.approval.by_policy)
    }

    /// `None` if no version was approved as a whole.
    pub fn changes(&self, stores: &Stores) -> Option<Changes> {
        let last = self.earlier.last()?;
        let before = Tree::read(&self.hosted.shelf(stores).copy_of(last)).ok();
        let differing = |old: Tree| self.tree.not_in(&old).chain(old.not_in(&self.tree)).map(PathBuf::from).collect();
        Some(Changes { has_other_hooks: last.approval.entries != self.now.entries, files: before.map(differing) })
    }

    /// Approving a version again mends its copy, and makes it the last.
    pub fn approve(self, stores: &Stores) -> io::Result<()> {
        if self.hosted.hooks.is_empty() {
            return self.hosted.shelf(stores).clear();
        }
        self.add(Adder::Person, stores)
    }

    /// Keeps a copy of what runs under an approval of version 1, which nobody has reviewed as a whole. It goes by that
    /// approval's id, so `trust` still asks.
    pub(super) fn keep_under(mut self, old: &Approval, stores: &Stores) -> io::Result<()> {
        let digests = |approval: &Approval| -> Vec<_> {
            approval.files.iter().flatten().map(|(_, seal)| seal.map(|seal| seal.sha256)).collect()
        };
        if !digests(old).iter().all(|digest| digests(&self.now).contains(digest)) {
            return Err(io::Error::other("its scripts changed meanwhile"));
        }
        self.now.id = old.id;
        self.add(Adder::Migration, stores)
    }

    fn add(self, by: Adder, stores: &Stores) -> io::Result<()> {
        let shelf = self.hosted.shelf(stores);
        let root = &self.hosted.plugin.root;
        let outline = (!self.tree.is_small).then(|| tree::outline(root));
        let version = Version { approval: self.now, tree: self.tree.digest(), outline };
        shelf.add(version, &self.declarations, &self.tree, root, by)
    }
}
