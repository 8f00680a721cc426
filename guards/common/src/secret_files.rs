//! The one list of secret files. The sandbox hides them, secret-scan guards them, and `docs/reference/names.md` repeats them.
//!
//! An entry is a name, or a folder's name and a name in it. A `*` may stand at either end of a name. An entry
//! covers what it holds, at any depth and in any letter case.

use std::path::Path;
use std::sync::LazyLock;

pub use hookcell_protocol::names::{NameList, fits, fold};

/// The files and folders that hold secrets, the agents' own included.
pub static SECRETS: LazyLock<Vec<&str>> =
    LazyLock::new(|| GENERAL.iter().copied().chain(crate::agents::listed(|names| names.secrets)).collect());

#[rustfmt::skip]
const GENERAL: &[&str] = &[
    ".env", "*.env", ".env.*", ".env-*", ".env_*", ".envrc", ".dev.vars", ".dev.vars.*", "*.tfstate", "*.tfstate.backup",
    ".mcp.json", "mcp.json", "mcp_config.json", "settings.local.json",
    ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store", ".vault-token",
    ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".gitcookies",
    ".cargo/credentials*", ".docker/config.json", "git/credentials", ".config/gh", ".config/gcloud",
    "uv/credentials", ".bash_history", ".zsh_history",
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore",
];
/// Templates, which match [`SECRETS`] but hold none.
pub const NOT_SECRETS: &[&str] =
    &[".env.example", ".env.sample", ".env.template", "example.env", "sample.env", "template.env", "cacert.pem"];

/// Whether the last name of `path` is a secret's.
pub fn is_secret(path: &Path) -> bool {
    static LISTED: LazyLock<NameList<'static>> = LazyLock::new(|| NameList::new(&SECRETS));
    static EXCEPTED: LazyLock<NameList<'static>> = LazyLock::new(|| NameList::new(NOT_SECRETS));
    LISTED.holds(path) && !EXCEPTED.holds(path)
}
