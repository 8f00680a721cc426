//! Judges a grant that a package's author asks for, as if a review had proposed it.

use std::path::{Component, Path};

use hookcell_protocol::{Grant, PathGrant};

use super::contents::LogFiles;
use crate::grants::off_limits;
use crate::os::{Places, files};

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

/// A grant that spells a secret opens it.
pub fn opens_secret(grant: &Grant, places: &Places) -> bool {
    match grant {
        Grant::Read(PathGrant::Path(path)) | Grant::Write(PathGrant::Path(path)) => {
            let path = files::normalize(&files::absolute(path, &places.root, &places.home));
            let names = off_limits::of(places);
            let is_secret = |name: &Path| names.secrets.holds(name) && !names.not_secrets.holds(name);
            path.ancestors().take_while(|name| *name != places.root).any(is_secret)
                || names.secret_paths.iter().any(|secret| path.starts_with(secret))
        }
        Grant::Env(name) => super::is_credential(name),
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
