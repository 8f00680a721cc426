//! Sorts the files of the sandbox's list. A sandbox may hide too much at no cost, and a guard may not stop too much.

use std::path::Path;

use guard_common::secret_files::{self, SECRETS};
use guard_common::{agents, fits, name_of};
use hookcell_sdk::shell::{Location, Site, name_matches};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Secret,
    /// Settings that agents often work on, and that only sometimes hold a secret.
    Settings,
}

#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "*mcp.json", "mcp?config.json", "settings.json", "settings.local.json", "config.toml", ".npmrc",
    ".envrc", ".env.test", ".mcp.json",
];

/// Public halves, certificates, templates and source code.
#[rustfmt::skip]
const PUBLIC: &[&str] = &[
    "*.pub", "known_hosts*", "authorized_keys", "*public*", "*pubkey*", "*cert.pem", "*certificate.pem", "*chain.pem",
    "ca.pem", "*-ca.pem", "*bundle.pem", "*csr.pem", "dhparam*", "debug.keystore", "*example*", "*sample*",
    "*template*", "*.dist", "*.defaults", "*.schema", "*.md", "*.ts", "*.js", "*.py", "*.go", "*.rs",
];

/// Not `js`, in which the names of folders end too.
const SOURCE_EXTENSIONS: &[&str] = &["md", "ts", "tsx", "jsx", "py", "go", "rs", "java", "rb", "c", "h", "cpp"];

/// What `.ssh` and `.aws` keep beside their secrets.
const PUBLIC_IN_FOLDERS: &[(&str, &str)] = &[(".ssh", "config"), (".aws", "config")];

/// No real path has more names, and each costs a pass over the list.
const MOST_FOLDERS: usize = 32;

pub fn of(location: &Location, site: &Site) -> Option<Kind> {
    // A project may itself lie in a listed folder.
    let names = site.in_project(location).unwrap_or(location.names());
    let (name, folders) = names.split_last()?;
    let parent = folders.last().map_or("", String::as_str);
    // Python's environments are often named `.env`.
    let is_secret_folder = |at: usize| {
        !folders[at].contains("env") && is_listed(at.checked_sub(1).map_or("", |above| &folders[above]), &folders[at])
    };
    if !(is_listed(parent, name)
        || is_aimed_at_secrets(name)
        || (0..folders.len().min(MOST_FOLDERS)).any(is_secret_folder))
    {
        return None;
    }
    // To a glob, a leading dot is special.
    let is_one_of = |globs: &[&str]| {
        globs.iter().any(|glob| name_matches(glob, name) || name_matches(glob, name.trim_start_matches('.')))
    };
    if is_one_of(PUBLIC) || PUBLIC_IN_FOLDERS.contains(&(parent, name)) {
        return None;
    }
    let is_settings = is_one_of(SETTINGS) || agents::listed(|names| names.settings).any(|glob| is_one_of(&[glob]));
    Some(if is_settings { Kind::Settings } else { Kind::Secret })
}

pub fn is_listed(parent: &str, name: &str) -> bool {
    secret_files::is_secret(&Path::new(parent).join(name))
}

/// Whether the name alone shows that it is no folder, and no secret file.
pub fn is_source(path: &Location) -> bool {
    name_of(path).rsplit_once('.').is_some_and(|(_, extension)| SOURCE_EXTENSIONS.contains(&extension))
}

/// Whether a glob may match the name of a secret file.
pub fn may_match(glob: &str) -> bool {
    let mut names = SECRETS.iter().filter_map(|entry| entry.rsplit('/').next());
    glob.ends_with('*') || is_listed("", glob) || names.any(|name| fits(glob, name))
}

/// Whether a pattern as in `.gitignore` covers the path with these names.
pub fn is_in_pattern(pattern: &str, names: &[String]) -> bool {
    let globs: Vec<&str> = pattern.trim().split('/').filter(|glob| !matches!(*glob, "" | "." | "**")).collect();
    let is_covered = |run: &[String]| globs.iter().zip(run).all(|(glob, name)| fits(glob, name));
    !globs.is_empty() && names.windows(globs.len()).any(is_covered)
}

/// Whether a glob such as `.env*` or `id_*` starts as a listed name does. `*` and `*.json` stand for much else.
fn is_aimed_at_secrets(glob: &str) -> bool {
    glob.find(['*', '?', '[']).is_some_and(|fixed| fixed >= 3)
        && SECRETS.iter().any(|entry| name_matches(glob, entry.trim_end_matches('*')))
}
