//! The two published lists. `docs/security.md` repeats them, and a test keeps the two in step.
//!
//! An entry is a name, or a folder's name and a name in it. A `*` may stand at either end of a name. An entry
//! covers what it holds, at any depth and in any letter case.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files;

/// Hidden unless the settings spell that very path.
#[rustfmt::skip]
pub const SECRETS: &[&str] = &[
    ".env", ".env.*", ".envrc", ".dev.vars",
    ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store", ".vault-token",
    ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
    ".cargo/credentials*", ".docker/config.json", ".config/gh", ".config/gcloud", ".config/github-copilot",
    ".bash_history", ".zsh_history",
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore",
    ".claude.json*", ".credentials.json", ".codex/auth.json", "oauth_creds.json", "mcp-oauth-tokens*",
    ".qoder/.auth", ".qoder-cn/.auth", ".lingma/cache",
];
/// Templates, which match [`SECRETS`] but hold none.
pub const NOT_SECRETS: &[&str] = &[".env.example", ".env.sample", ".env.template"];

/// Never writable: whoever writes one of these runs code outside the sandbox.
#[rustfmt::skip]
pub const PROTECTED: &[&str] = &[
    ".hookcell", ".claude", ".claude.json", ".codex", ".gemini", ".qwen", ".qoder", ".qoder-cn", ".lingma", ".cursor",
    ".mcp.json", ".git", ".gitconfig", ".config/git", ".envrc",
    ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".kshrc", ".cshrc", ".tcshrc",
    ".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout", ".config/fish",
];

/// A path as any disk might read it: without letter case, or the marks that HFS+ ignores.
pub fn fold(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    if text.is_ascii() {
        return text.to_ascii_lowercase().into();
    }
    let is_ignored = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    // Through upper case, where `ſ` and `s` meet.
    let letters = text.chars().filter(|c| !is_ignored(c)).flat_map(char::to_uppercase);
    letters.flat_map(char::to_lowercase).collect::<String>().into()
}

/// Whether the last name of `path` is a secret's.
pub fn is_secret(path: &Path) -> bool {
    let path = fold(path);
    is_listed(SECRETS, &path) && !is_listed(NOT_SECRETS, &path)
}

/// Whether the last name of `path` is never writable.
pub fn is_protected(path: &Path) -> bool {
    is_listed(PROTECTED, &fold(path))
}

fn is_listed(list: &[&str], folded: &Path) -> bool {
    let mut names = folded.to_str().unwrap_or_default().rsplit('/');
    let (name, parent) = (names.next().unwrap_or_default(), names.next());
    list.iter().any(|entry| match entry.split_once('/') {
        Some((folder, entry)) => parent == Some(folder) && fits(entry, name),
        None => fits(entry, name),
    })
}

fn fits(entry: &str, name: &str) -> bool {
    match (entry.strip_prefix('*'), entry.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (_, Some(start)) => name.starts_with(start),
        _ => name == entry,
    }
}

/// A listed name in the project root or the home, and where it really is.
pub struct Anchor {
    pub name: PathBuf,
    pub secret: bool,
    pub protected: bool,
    /// Folded: the target, and each link on the way to it.
    pub covers: Vec<PathBuf>,
}

/// Finds the listed names in `folder`, and the links directly inside those. With `.claude -> tools/agent`,
/// `tools/agent` must be as safe as `.claude`.
pub fn anchors(folder: &Path) -> Vec<Anchor> {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let anchor = |name: PathBuf, inside_protected: bool| {
        let (secret, protected) = (is_secret(&name), inside_protected || is_protected(&name));
        (secret || protected).then(|| Anchor { covers: way_to(&name), name, secret, protected })
    };
    let mut found = Vec::new();
    for path in entries(folder).map(|entry| entry.path()) {
        let protected = is_protected(&path);
        let leads_to_entries = || {
            let mut folders = SECRETS.iter().chain(PROTECTED).filter_map(|entry| entry.split_once('/'));
            let path = fold(&path);
            folders.any(|(folder, _)| path.ends_with(folder))
        };
        if protected || leads_to_entries() {
            for inner in entries(&path) {
                let is_link = inner.file_type().is_ok_and(|kind| kind.is_symlink());
                found.extend(anchor(inner.path(), protected && is_link));
            }
        }
        found.extend(anchor(path, false));
    }
    found
}

/// Folded: where `path` leads, and each link on the way, as replacing one would lead it elsewhere.
pub fn way_to(path: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    let target = files::resolve_noting(path, |step, is_link| links.extend(is_link.then(|| fold(step))));
    links.push(fold(&target));
    links
}
