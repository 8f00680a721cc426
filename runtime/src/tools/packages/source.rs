//! What a source's text stands for. A project or a marketplace may have written it, so it never becomes an option of
//! git's, and never names a transport that runs a command.

use std::path::{Path, PathBuf};

use super::{PackageError, Result};
use crate::base::text;
use crate::model::Address;
use crate::os::files;

const SCHEMES: [&str; 4] = ["https", "ssh", "git+ssh", "file"];

pub enum Place<'a> {
    Url(&'a str),
    Local(PathBuf),
}

/// Whether git would take it for a URL, or for `host:path`.
pub fn is_url(source: &str) -> bool {
    source.split('/').next().is_some_and(|start| start.contains(':'))
}

pub fn is_remote(source: &str) -> bool {
    is_url(source) && !source.starts_with("file://")
}

/// Reads `URL#REF`.
pub fn split_reference(text: &str) -> Address {
    let (source, reference) = text.rsplit_once('#').unwrap_or((text, ""));
    Address { source: source.into(), path: None, reference: (!reference.is_empty()).then(|| reference.into()) }
}

fn bad(text: &str, why: &'static str) -> PackageError {
    PackageError::Source(text::clip(text.chars(), 200), why)
}

pub fn place_of<'a>(source: &'a str, base: &Path, home: &Path) -> Result<Place<'a>> {
    if source.is_empty() || source.starts_with('-') || source.contains(text::is_unprintable) {
        return Err(bad(
            source,
            "it is empty, starts with a dash or holds a control character; give a URL or a folder",
        ));
    }
    if !is_url(source) {
        return Ok(Place::Local(files::normalize(&files::absolute(source, base, home))));
    }
    let (start, rest) = source.split_once(':').unwrap_or_default();
    let (scheme, server) = match rest.strip_prefix("//") {
        Some(rest) => (start, rest.split('/').next().unwrap_or(rest)),
        None => ("ssh", start),
    };
    if rest.starts_with(':') || !SCHEMES.contains(&scheme) {
        return Err(bad(source, "only https, ssh and local sources are fetched; give one of those"));
    }
    let (user, host) = server.rsplit_once('@').unwrap_or(("", server));
    if user.contains(':') || (scheme == "https" && is_token(user)) {
        let why = "its password or token would be saved in the settings; leave that to git's credential helper";
        return Err(bad(&source.replacen(user, "...", 1), why));
    }
    if user.starts_with('-') || host.starts_with('-') {
        return Err(bad(source, "its host starts with a dash; correct it"));
    }
    Ok(Place::Url(source))
}

/// Many hosts take a token in the place of the user's name.
fn is_token(user: &str) -> bool {
    const LONGEST_NAME: usize = 31;
    let is_opaque = user.len() > LONGEST_NAME && user.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_opaque || secret_scan::holds_secret(user)
}

/// It must mean one branch, tag or commit, and nothing more, in git's arguments.
pub fn check_reference(reference: &str) -> Result<()> {
    let is_special = |c: char| c.is_whitespace() || text::is_unprintable(c) || "~^:?*[\\{".contains(c);
    if reference.is_empty() || reference.starts_with(['-', '+']) || reference.contains(is_special) {
        return Err(bad(reference, "it is not the name of a branch, a tag or a commit; correct the part after #"));
    }
    Ok(())
}

pub fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A folder inside a source, without `.` and stray slashes. `None` is its top.
pub fn folder_in(above: Option<&str>, path: &str) -> Result<Option<String>> {
    let names = above.into_iter().chain([path]).flat_map(|path| path.split('/'));
    let names: Vec<&str> = names.filter(|name| !matches!(*name, "" | ".")).collect();
    if path.starts_with('/') || names.contains(&"..") || path.contains(text::is_unprintable) {
        return Err(bad(path, "it is not a folder inside the repository; give a plain path from its top"));
    }
    Ok((!names.is_empty()).then(|| names.join("/")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_users_name_is_no_token() {
        for user in ["git", "acme-platform", "first.last%40engineering.example.com"] {
            assert!(!super::is_token(user), "{user}");
        }
    }
}
