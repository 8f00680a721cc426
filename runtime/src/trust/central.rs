//! A state of a project's file that a policy approves is kept like one that its user did, so an edit loses no guard.
//! That copy counts only while the policy lists it.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use super::approval::{Approval, Unpinned};
use super::{Approvals, ProjectFolder, Proposal, seal};
use crate::base::{Digest, limits, text};
use crate::model::{Hook, Reviewed, Seals, Source};
use crate::os::files;
use crate::os::git::Checkout;
use crate::settings::central::{Central, Entry};
use crate::store::fingerprint;

pub(super) const RUN_TRUST: &str = "run `hookcell trust`";
pub(super) const ASK_ADMINISTRATOR: &str = "ask your administrator";
/// Any clone can name files, so no more than this is hashed to learn whether it is approved.
const HASHED_BYTES: u64 = 4 * limits::COMPONENT_BYTES as u64;

impl Approval {
    /// Its digest is the one that `hookcell trust` prints for a project with this file alone.
    pub fn reviewed(&self) -> Reviewed {
        Reviewed { digest: Digest::of_parts([self.id.as_bytes()]), by_policy: self.by_policy }
    }
}

impl Approvals {
    /// Forgets, for this load, the states that policies do not uphold. If that is all of them, the user's own stay:
    /// their built-in guards still run, and the rest is withheld with its reason.
    pub(super) fn keep_upheld(&mut self, central: &Central) {
        for source in [Source::Project, Source::Local] {
            let has_upheld = self.of(source).any(|state| central.upholds(state.reviewed()));
            self.retain(|state| {
                state.source != source || central.upholds(state.reviewed()) || !(has_upheld || state.by_policy)
            });
        }
    }
}

/// A committed file as it is now.
pub(super) struct Committed<'a> {
    hooks: &'a [Hook],
    folder: &'a ProjectFolder,
    /// With no file left out.
    whole: Approval,
}

impl<'a> Committed<'a> {
    /// `None` if it has no hooks, or their files cannot be read quickly.
    pub fn read(hooks: &'a [Hook], folder: &'a ProjectFolder) -> Option<Self> {
        let stores = &folder.stores;
        let mut room = HASHED_BYTES;
        let mut files = Vec::new();
        for hook in hooks {
            let mut seals = Seals::new();
            for name in seal::names_of(hook, &stores.places) {
                let seal = seal::of_file(&seal::path_of(&name, &stores.places), hook, |file, metadata| {
                    room = room.checked_sub(metadata.len()).ok_or(io::ErrorKind::FileTooLarge)?;
                    fingerprint::digest(&file, metadata, stores.cache().ok())
                });
                seals.insert(name, seal.ok()?);
            }
            files.push(seals);
        }
        let whole = Approval::new(Source::Project, hooks, files, Digest::of(""));
        (!hooks.is_empty()).then_some(Self { hooks, folder, whole })
    }

    /// The digest that a policy approves, if there is one, or else that with every file pinned.
    pub fn digest(&self, central: &Central) -> Digest {
        let whole = self.whole.reviewed().digest;
        if central.approves(whole) {
            return whole;
        }
        let digest_under = |entry: &Entry| self.whole.leaving_out(&unpinned_by(entry), self.hooks).reviewed().digest;
        let mut partial = central.entries_with("\"unpinned\"").into_iter();
        partial.find(|(digest, entry)| *digest == digest_under(entry)).map_or(whole, |found| found.0)
    }

    /// Stores the state if a policy approves it here, and returns its digest.
    pub fn adopt(&self, central: &Central) -> io::Result<Option<Digest>> {
        let digest = self.digest(central);
        let Some(entry) = central.entry(digest).filter(|_| central.approves(digest)) else { return Ok(None) };
        let (entry, _) = entry.map_err(io::Error::other)?;
        if !is_for(&entry, self.folder.root()) {
            return Ok(None);
        }
        if self.folder.stores.reads_only {
            return Ok(Some(digest));
        }
        // It is read anew, as a remembered digest is the user's to change.
        let mut proposal = Proposal::gather_only(self.folder, &[Source::Project]).map_err(io::Error::other)?;
        proposal.set_unpinned(unpinned_by(&entry));
        match proposal.files.first_mut().and_then(|file| file.now.as_mut()) {
            Some((state, _)) if state.reviewed().digest == digest => state.by_policy = true,
            _ => return Ok(None),
        }
        proposal.approve().map(|()| Some(digest))
    }
}

fn unpinned_by(entry: &Entry) -> BTreeSet<Unpinned> {
    entry.unpinned.iter().cloned().map(|[file, command]| Unpinned { file, command }).collect()
}

/// Anyone can copy an approved file into a repository of their own, where `make check` runs something else.
pub(super) fn is_for(entry: &Entry, root: &Path) -> bool {
    let is_listed =
        |origin: String| entry.repositories.iter().any(|pattern| wildmatch::WildMatch::new(pattern).matches(&origin));
    entry.repositories.is_empty() || origin_of(root).is_some_and(is_listed)
}

/// Where the repository around `root` was cloned from, as `host/path`. It is the same over https and ssh, and holds no
/// password.
pub fn origin_of(root: &Path) -> Option<String> {
    let checkout = Checkout::at(root.ancestors().find(|folder| crate::os::git::is_checkout(folder))?)?;
    let config = files::read_regular(&checkout.shared_folder.join("config"), limits::SETTINGS_BYTES).ok()?;
    let config = text::decode(&config);
    let lines = config.lines().map(str::trim).skip_while(|line| *line != "[remote \"origin\"]").skip(1);
    let mut keys = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    Some(plain_address(keys.find(|(key, _)| key.trim() == "url")?.1.trim().trim_matches('"')))
}

fn plain_address(url: &str) -> String {
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').filter(|(host, _)| !host.contains('/')).unwrap_or(("", url)),
    };
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    let path = path.trim_matches('/');
    format!("{}/{}", host.to_ascii_lowercase(), path.strip_suffix(".git").unwrap_or(path))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_spelling_of_a_repository_gives_one_address() {
        for url in [
            "https://me:token@Example.com/acme/app.git",
            "git@example.com:acme/app.git",
            "ssh://git@example.com:22/acme/app/",
        ] {
            assert_eq!(super::plain_address(url), "example.com/acme/app");
        }
        assert_eq!(
            super::plain_address("https://evil.test/x@example.com/acme/app"),
            "evil.test/x@example.com/acme/app"
        );
        assert_eq!(super::plain_address("file:///srv/app.git"), super::plain_address("/srv/app"));
    }
}
