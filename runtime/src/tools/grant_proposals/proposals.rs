//! Turns what a package needs into few grants that will go on working, and says which of them are harmless.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookcell_protocol::{Grant, PathGrant};

use super::contents::LogFiles;
use super::needs::Needs;
use super::own_places::OwnPlaces;
use super::{Closed, Members, Package, is_in_project, session};
use crate::model::Hindrance;
use crate::os::Places;

/// A package that reads more files than this in one place is granted that place.
const FILES_NAMED: usize = 3;
const TOO_WIDE: &str = "it would take a grant of a whole shared or system folder, which is never proposed";
const VARIES: &str = "its name varies, so keep it in a folder of its own, or in $HOOKCELL_STATE_DIR";
const HAS_STAR: &str = "as a grant, a name with a `*` would stand for others too";
const ANY_FILE: &str = "it would take writing the whole project, which is never proposed";

#[derive(Clone)]
pub struct Proposal {
    pub grant: Grant,
    /// It may be accepted for a hook that nobody has read.
    pub is_harmless: bool,
}

struct Proposer<'a> {
    needs: &'a Needs,
    places: &'a Places,
    own: OwnPlaces<'a>,
    proposals: Vec<Proposal>,
    closed: Vec<Closed>,
}

/// What to grant, and what stays closed.
pub fn of(needs: &Needs, package: &Package<'_>, places: &Places) -> (Vec<Proposal>, Vec<Closed>) {
    let own = OwnPlaces::new(places, &package.name, &needs.source);
    let mut proposer = Proposer { needs, places, own, proposals: Vec::new(), closed: Vec::new() };
    proposer.add_writes(package);
    proposer.add_unseen();
    proposer.add_reads(package.hooks.iter().all(|hook| hook.origin.source.is_in_project()));
    proposer.add_others();
    let Proposer { mut proposals, mut closed, own, .. } = proposer;

    proposals.sort_by_key(|proposal| (proposal.grant.capability(), proposal.grant.entry(), !proposal.is_harmless));
    proposals.dedup_by(|a, b| a.grant == b.grant);
    // A harmless grant stays beside a wider one that may be turned down.
    let is_redundant = |proposal: &Proposal| {
        let mut wider =
            proposals.iter().filter(|other| other.grant != proposal.grant && other.grant.includes(&proposal.grant));
        wider.any(|other| other.is_harmless || !proposal.is_harmless)
    };
    let proposals = proposals.iter().filter(|proposal| !is_redundant(proposal)).cloned().collect();

    // A hook may make the folders on the way to a grant.
    let is_on_the_way = |path: &Path| !path.exists() && needs.writes.keys().any(|written| written.starts_with(path));
    for (hindrance, members) in needs.closed.values() {
        if hindrance.grant.is_some() || !is_on_the_way(hindrance.refusal.path.as_ref()) {
            let (mut hindrance, path) = (hindrance.clone(), Path::new(&hindrance.refusal.path));
            if hindrance.without() == places.spelling(path)
                && let Some(pattern) = own.pattern_if_varying(path)
            {
                hindrance.refusal.without = Some(places.spelling(&pattern));
            }
            closed.push(Closed { hindrance, members: members.clone() });
        }
    }
    (proposals, closed)
}

impl Proposer<'_> {
    fn propose(&mut self, grant: fn(PathGrant) -> Grant, path: &Path, is_harmless: bool) {
        self.proposals.push(Proposal { grant: grant(PathGrant::Path(self.places.spelling(path))), is_harmless });
    }

    fn close(&mut self, path: &Path, reason: &str, folder: &Path, members: &Members) {
        let hindrance = Hindrance::closed(&path.to_string_lossy(), reason, &self.places.spelling(folder));
        self.closed.push(Closed { hindrance, members: members.clone() });
    }

    fn close_too_wide(&mut self, path: &Path, members: &Members) {
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
        let reason = if folder != path && !self.own.is_systems(path) { VARIES } else { TOO_WIDE };
        self.close(path, reason, folder, members);
    }

    fn add_writes(&mut self, package: &Package<'_>) {
        let (needs, places) = (self.needs, self.places);
        let logs = LogFiles::new(places, package.commands().map(|(_, _, handler)| handler.command.as_str()));
        let mut granted: Vec<PathBuf> = Vec::new();
        for (path, written) in &needs.writes {
            if session::is_example(path, places) {
                self.close(path, ANY_FILE, &places.root, &written.by);
                continue;
            }
            if places.spelling(path).contains('*') {
                self.close(path, HAS_STAR, path, &written.by);
                continue;
            }
            if self.own.to_read(path).as_ref() == Some(path) && logs.has(path) {
                self.propose(Grant::Write, path, true);
            }
            let is_on_the_way = || needs.writes.keys().any(|other| other != path && other.starts_with(path));
            if granted.iter().any(|folder| path.starts_with(folder)) || (written.is_folder && is_on_the_way()) {
                continue;
            }
            let place = self.own.to_write(path, written.is_folder);
            let is_single_file = place.as_ref() == Some(path) && !written.is_folder;
            let removable = self.own.to_remove(path).filter(|_| is_single_file && written.is_removed);
            match removable.or(place) {
                Some(place) => {
                    self.propose(Grant::Write, &place, false);
                    granted.push(place);
                }
                None => self.close_too_wide(path, &written.by),
            }
        }
    }

    /// The places that no trial wrote: those that its text writes and, if it writes at all, those that bear its name.
    fn add_unseen(&mut self) {
        let (needs, places) = (self.needs, self.places);
        let named = needs.named.iter().filter_map(|named| {
            let base = if named.is_in_home { &places.home } else { places.project()? };
            // A lone word such as `.json` is no path.
            let is_written = named.is_written && (named.relative.contains('/') || named.is_in_home);
            let is_plain = !named.relative.contains("..");
            is_plain
                .then(|| (base.join(&named.relative).components().collect(), is_written, named.relative.ends_with('/')))
        });
        let mut seen: Vec<(PathBuf, bool, bool)> = named.collect();
        seen.extend(needs.missing.iter().map(|path| (path.clone(), needs.has_script_that_writes(path), false)));
        seen.retain(|(path, ..)| !places.spelling(path).contains('*'));
        seen.sort();
        seen.dedup();
        let writes_anything = !needs.writes.is_empty() || seen.iter().any(|(_, is_written, _)| *is_written);
        for (path, is_written, is_folder) in seen {
            let Some(name) = self.own.first_own_name(&path).filter(|_| self.own.is_open(&path)) else { continue };
            let whole = Grant::Write(PathGrant::Path(places.spelling(&path)));
            if self.proposals.iter().any(|proposal| proposal.grant.includes(&whole)) {
                continue;
            }
            let is_kin =
                self.own.is_named_after_it(name) && places.spelling(&path).trim_start_matches("~/").starts_with('.');
            let is_outside = !path.starts_with(&places.root);
            let is_looked_for =
                || needs.missing.contains(&path) && path.extension().is_some() && needs.spells_name_of(&path);
            if is_written || (is_kin && writes_anything) {
                let is_folder = is_folder || path.is_dir();
                // The text alone gives no claim to what is there already, and may be another's.
                let is_free =
                    |place: &PathBuf| self.own.is_own_folder(place) && (is_kin || place.is_dir() || !path.exists());
                if let Some(place) = self.own.to_write(&path, is_folder).filter(is_free) {
                    self.propose(Grant::Write, &place, false);
                }
            } else if is_outside && (is_kin || is_looked_for()) {
                // It would read the file, once that is there.
                if let Some(place) = self.own.to_read(&path) {
                    self.propose(Grant::Read, &place, false);
                }
            }
        }
    }

    fn add_reads(&mut self, is_the_projects: bool) {
        let (needs, places) = (self.needs, self.places);
        let is_inside = |path: &&PathBuf| is_in_project(path, places);
        let (mut inside, outside): (Vec<&PathBuf>, Vec<&PathBuf>) = needs.reads.keys().partition(is_inside);
        // A hook of the user's own will meet other projects, whose files have other names.
        // So will one that got a file's name from elsewhere, such as git.
        let reads_widely =
            inside.len() > FILES_NAMED || inside.iter().any(|path| path.is_dir() || !needs.spells_name_of(path));
        if reads_widely || (!inside.is_empty() && !is_the_projects) {
            inside = vec![&places.root];
        }
        inside.into_iter().for_each(|path| self.propose(Grant::Read, path, true));

        let mut by_area: BTreeMap<PathBuf, Vec<&PathBuf>> = BTreeMap::new();
        for path in outside {
            by_area.entry(area_of(path, places)).or_default().push(path);
        }
        for paths in by_area.values() {
            let common = paths[0].ancestors().find(|folder| paths.iter().all(|path| path.starts_with(folder)));
            let common = common.filter(|_| paths.len() > FILES_NAMED).and_then(|folder| self.own.to_read(folder));
            for path in paths {
                match common.clone().or_else(|| self.own.to_read(path)) {
                    Some(place) => self.propose(Grant::Read, &place, false),
                    None => self.close_too_wide(path, &needs.reads[*path]),
                }
            }
        }
    }

    /// The grants that are no plain path. The variables that bear the package's name become one pattern.
    fn add_others(&mut self) {
        for grant in &self.needs.grants {
            let grant = match grant {
                Grant::Env(name) => Grant::Env(self.family_of(name).unwrap_or_else(|| name.clone())),
                other => other.clone(),
            };
            let is_harmless = matches!(grant, Grant::Read(_) | Grant::Write(_));
            self.proposals.push(Proposal { grant, is_harmless });
        }
    }

    fn family_of(&self, variable: &str) -> Option<String> {
        let mut starts = variable.match_indices('_').map(|(at, _)| &variable[..at]);
        starts.find(|start| self.own.is_kin(start)).map(|start| format!("{start}_*"))
    }
}

/// The widest folder that reads outside the project are gathered into: two names below the home, or below `/`.
fn area_of(path: &Path, places: &Places) -> PathBuf {
    let top = if path.starts_with(&places.home) { places.home.iter().count() } else { 1 };
    path.iter().take(top + 2).collect()
}
