//! Judges a grant that a package's author asks for, as if a review had proposed it.

use std::path::{Component, Path};
use std::time::{Duration, Instant};

use hookcell_protocol::names::fold;
use hookcell_protocol::{Grant, PathGrant};

use super::contents::LogFiles;
use crate::grants::off_limits;
use crate::model::is_credential;
use crate::os::{Places, files};

/// For the links in the home and the project.
const LONGEST_SEARCH: Duration = Duration::from_secs(10);

/// Whether it may be accepted for a hook that nobody has read.
pub fn is_harmless(grant: &Grant, places: &Places) -> bool {
    let is_in_project = |path: &str| {
        !path.starts_with('~')
            && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    };
    match grant {
        Grant::Read(PathGrant::Path(path)) => is_in_project(path) && !opens_secret(grant, places),
        Grant::Write(PathGrant::Path(path)) => {
            let is_log = || LogFiles::new(places, std::iter::empty()).has(&files::normalize(&places.root.join(path)));
            is_in_project(path) && !path.contains('*') && !opens_secret(grant, places) && is_log()
        }
        Grant::Read(_) | Grant::Write(_) | Grant::Hide(_) => true,
        Grant::Env(_) | Grant::Net(_) | Grant::Exec(_) | Grant::Approve | Grant::Rewrite | Grant::Export(_) => false,
    }
}

/// A grant that spells a secret opens it, and so does one that spells the place to which a secret links.
pub fn opens_secret(grant: &Grant, places: &Places) -> bool {
    match grant {
        Grant::Read(PathGrant::Path(path)) | Grant::Write(PathGrant::Path(path)) => {
            let path = files::normalize(&files::absolute(path, &places.root, &places.home));
            let names = off_limits::of(places);
            let is_secret = |name: &Path| names.secrets.holds(name) && !names.not_secrets.holds(name);
            let targets = names.secret_targets(&[&places.home, &places.root], Instant::now() + LONGEST_SEARCH);
            // As with a name, one above the project does not count inside it.
            let is_around = |target: &Path| path.starts_with(&places.root) && fold(&places.root).starts_with(target);
            path.ancestors().take_while(|name| *name != places.root).any(is_secret)
                || names.secret_paths.iter().any(|secret| path.starts_with(secret))
                || targets.iter().any(|target| fold(&path).starts_with(target) && !is_around(target))
        }
        Grant::Env(name) => is_credential(name),
        Grant::Read(_)
        | Grant::Write(_)
        | Grant::Hide(_)
        | Grant::Net(_)
        | Grant::Exec(_)
        | Grant::Approve
        | Grant::Rewrite
        | Grant::Export(_) => false,
    }
}
