//! Turns what a hook needs into the narrowest grants that will go on working, and says which of them are harmless.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookcell_protocol::{Grant, PathGrant};

use super::data_paths::{self, DataPaths};
use super::needs::Needs;
use crate::grants::off_limits;
use crate::model::{Handler, Hook};
use crate::os::Places;
use crate::runtime::Runtime;

/// A hook that reads more files than this in one place is granted that place.
const FILES_NAMED: usize = 3;
const DATABASES: [&str; 3] = ["db", "sqlite", "sqlite3"];
const BESIDE_A_DATABASE: [&str; 3] = ["-journal", "-shm", "-wal"];

pub struct Proposal {
    pub grant: Grant,
    /// It may be accepted for a hook that nobody has read.
    pub is_harmless: bool,
}

pub fn narrowest(needs: &Needs, hook: &Hook, runtime: &Runtime) -> Vec<Proposal> {
    let places = runtime.places_of(hook);
    let own_text = if let Handler::Command(handler) = &hook.handler { handler.command.as_str() } else { "" };
    let mut proposals = writes(needs, &DataPaths::new(places, own_text), places);
    proposals.extend(reads(needs, hook, places));
    proposals
        .extend(needs.grants.iter().map(|grant| Proposal { grant: grant.clone(), is_harmless: is_harmless(grant) }));

    // A harmless grant stays beside a wider one that may be turned down.
    let is_redundant = |proposal: &Proposal| {
        proposals
            .iter()
            .any(|other| (other.is_harmless || !proposal.is_harmless) && includes(&other.grant, &proposal.grant))
    };
    let kept: Vec<bool> = proposals.iter().map(|proposal| !is_redundant(proposal)).collect();
    let mut proposals: Vec<Proposal> =
        proposals.into_iter().zip(kept).filter(|(_, kept)| *kept).map(|(proposal, _)| proposal).collect();
    proposals.sort_by_key(|proposal| (proposal.grant.capability(), proposal.grant.entry()));
    proposals.dedup_by(|a, b| a.grant == b.grant);
    proposals
}

/// What must go with these proposals for their data folders to be harmless.
pub fn safeguards(proposals: &[Proposal]) -> Vec<Proposal> {
    let globs = proposals.iter().flat_map(|proposal| match &proposal.grant {
        Grant::Write(PathGrant::Path(path)) if proposal.is_harmless => data_paths::code_globs(path),
        _ => Vec::new(),
    });
    globs.map(|glob| Proposal { grant: Grant::Hide(glob), is_harmless: true }).collect()
}

/// For the grants that are no plain path.
fn is_harmless(grant: &Grant) -> bool {
    match grant {
        Grant::Read(PathGrant::Path(_)) | Grant::Write(PathGrant::Path(_)) => false,
        Grant::Read(_) | Grant::Write(_) | Grant::Hide(_) => true,
        Grant::Env(_) | Grant::Net(_) | Grant::Exec(_) | Grant::Approve | Grant::Rewrite | Grant::Export(_) => false,
    }
}

/// Whether `wider` is another grant that allows all that `grant` does.
pub fn includes(wider: &Grant, grant: &Grant) -> bool {
    let (wider_place, place) = match (wider, grant) {
        (Grant::Write(wider), Grant::Write(place) | Grant::Read(place)) | (Grant::Read(wider), Grant::Read(place)) => {
            (wider, place)
        }
        _ => return false,
    };
    let is_in_project = |path: &str| !path.starts_with(['/', '~']);
    let holds = match (wider_place, place) {
        (PathGrant::Path(all), PathGrant::Touched) => all == ".",
        // Only a grant that spells a path inside an agent's folder opens it.
        (PathGrant::Path(all), PathGrant::Path(path)) if all == "." => {
            is_in_project(path) && (matches!(grant, Grant::Read(_)) || !path.starts_with('.'))
        }
        (PathGrant::Path(folder), PathGrant::Path(path)) => Path::new(path).starts_with(folder),
        _ => wider_place == place,
    };
    holds && wider != grant
}

fn reads(needs: &Needs, hook: &Hook, places: &Places) -> Vec<Proposal> {
    let is_inside = |path: &&PathBuf| places.project().is_some_and(|project| path.starts_with(project));
    let (mut inside, outside): (Vec<&PathBuf>, Vec<&PathBuf>) = needs.reads.iter().partition(is_inside);
    // A hook of the user's own will meet other projects, whose files have other names.
    // So will one that got a file's name from elsewhere, such as git.
    let is_unnamed = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        needs.lasting_part(path, places) == path && !needs.source.contains(&*name)
    };
    let reads_widely = inside.len() > FILES_NAMED || inside.iter().any(|path| path.is_dir() || is_unnamed(path));
    if reads_widely || (!inside.is_empty() && !hook.origin.source.is_in_project()) {
        inside = vec![&places.root];
    }
    let propose = |path: &Path, is_harmless| Proposal { grant: Grant::Read(spelled(path, places)), is_harmless };
    let mut proposals: Vec<Proposal> =
        inside.into_iter().map(|path| propose(needs.lasting_part(path, places), true)).collect();

    let mut by_area: BTreeMap<PathBuf, Vec<&PathBuf>> = BTreeMap::new();
    for path in outside {
        by_area.entry(area_of(path, places)).or_default().push(path);
    }
    for paths in by_area.values() {
        if paths.len() > FILES_NAMED {
            let shared = paths[0].ancestors().find(|folder| paths.iter().all(|path| path.starts_with(folder)));
            proposals.extend(shared.map(|folder| propose(folder, false)));
        } else {
            proposals.extend(paths.iter().map(|path| propose(needs.lasting_part(path, places), false)));
        }
    }
    proposals
}

/// The widest folder that reads outside the project are gathered into: two names below the home, or below `/`.
fn area_of(path: &Path, places: &Places) -> PathBuf {
    let top = if path.starts_with(&places.home) { places.home.iter().count() } else { 1 };
    path.iter().take(top + 2).collect()
}

fn writes(needs: &Needs, data: &DataPaths<'_>, places: &Places) -> Vec<Proposal> {
    let writes_code_in =
        |folder: &Path| needs.writes.keys().any(|path| path.starts_with(folder) && off_limits::is_code(path));
    let is_data_folder = |folder: &Path| !writes_code_in(folder) && data.is_data_folder(folder);
    let mut proposals = Vec::new();
    for (written, &is_folder) in &needs.writes {
        // A hook may make the folders on the way to a grant.
        let is_on_the_way = needs.writes.keys().any(|other| other != written && other.starts_with(written));
        if is_folder && is_on_the_way && !written.exists() {
            continue;
        }
        let path = needs.lasting_part(written, places);
        // The log does not say whether a name that was never made is a folder's.
        let is_folder = is_folder || (!written.exists() && data_paths::is_data_word(written));
        let folder = if is_folder || path != written { path } else { path.parent().unwrap_or(path) };
        let (granted, is_harmless) = if is_data_folder(folder) {
            (folder, true)
        } else if data.is_log_file(path) {
            (path, true)
        } else if folder.exists() || places.project().is_some_and(|project| folder.starts_with(project)) {
            (path, false)
        } else {
            // The hook makes this folder for itself.
            (folder, false)
        };
        proposals.push(Proposal { grant: Grant::Write(spelled(granted, places)), is_harmless });
        // A trial ends before SQLite has shown all of these.
        if granted.extension().is_some_and(|extension| DATABASES.iter().any(|known| extension == *known)) {
            for ending in BESIDE_A_DATABASE {
                let grant = Grant::Write(PathGrant::Path(places.spelling(granted) + ending));
                proposals.push(Proposal { grant, is_harmless: false });
            }
        }
    }
    proposals
}

fn spelled(path: &Path, places: &Places) -> PathGrant {
    PathGrant::Path(places.spelling(path))
}
