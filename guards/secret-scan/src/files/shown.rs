//! Judges a call that shows or sends the files at a path, by what they hold.

use guard_common::{Concern, fits, is_glob, name_of};
use hookcell_sdk::shell::Location;

use super::disk::Found;
use super::search::Search;
use super::{Judge, Use, kinds};
use crate::FILE_READ;

/// More would hardly change the answer.
const MOST_FILES: usize = 8;

/// How a path leads to files.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// It is a path or a glob.
    AsSpelled,
    /// Its last name may be at any depth, as `find` lists it.
    AnyDepth,
    /// It is spelled out, but may start in a folder that is not known.
    Adrift,
    /// The files are not this disk's.
    Elsewhere,
}

impl Judge<'_> {
    /// The test that needs no look.
    pub(super) fn may_lead_to_secret(&self, path: &Location, search: Option<&Search>) -> bool {
        let is_wide_glob = is_glob(name_of(path)) && kinds::may_match(name_of(path));
        let descends = search.is_some_and(Search::may_meet_secret_files) && !kinds::is_source(path);
        descends || is_wide_glob || self.kind_of(path).is_some()
    }

    /// With a `search`, only the lines that it selects are shown.
    pub(super) fn of_shown(
        &self,
        usage: Use,
        path: &Location,
        extent: Extent,
        search: Option<&Search>,
    ) -> Vec<Concern> {
        if !self.may_lead_to_secret(path, search) {
            return Vec::new();
        }
        let is_adrift_secret = extent == Extent::Adrift && self.kind_of(path).is_some();
        if extent == Extent::Elsewhere || is_adrift_secret || !self.look.has_files() {
            return Vec::from_iter(self.about(usage, path));
        }
        let is_listed = extent == Extent::AnyDepth;
        let roots = self.expand(&if is_listed { path.join("..") } else { path.clone() });
        let mut is_partial = roots.is_none();
        let mut concerns = Vec::new();
        for root in roots.iter().flatten() {
            let mut found = Found::default();
            if is_listed || search.is_some_and(Search::may_meet_secret_files) {
                self.walk(root, &mut found);
            } else if self.kind_of(root).is_some() {
                found.files.push(root.clone());
            }
            is_partial |= found.is_partial;
            found.files.retain(|file| !is_listed || fits(name_of(path), name_of(file)));
            concerns
                .extend(found.files.iter().filter_map(|file| self.of_file(usage, file, root, search)).take(MOST_FILES));
        }
        if is_partial {
            concerns.extend(self.about(usage, path));
        }
        if is_partial && search.is_some_and(Search::is_after_secrets) {
            let explanation = "Cannot tell whether this search would show a line of a secret file. \
                               Search fewer folders, or list only the files that match.";
            concerns.push(Concern::unsure(FILE_READ, explanation));
        }
        concerns
    }

    fn of_file(&self, usage: Use, file: &Location, root: &Location, search: Option<&Search>) -> Option<Concern> {
        let Some(search) = search else {
            return self.about(usage, file).filter(|_| self.may_hold_secret(file));
        };
        let is_met = file != root;
        if !search.takes(file, root)
            || !search.may_print_secret(file, self)
            || (is_met && search.is_kept_from(file, self))
        {
            return None;
        }
        let concern = self.about(if is_met && usage == Use::Show { Use::Meet } else { usage }, file)?;
        Some(Concern { is_certain: concern.is_certain && (!is_met || search.has_known_pattern()), ..concern })
    }
}
