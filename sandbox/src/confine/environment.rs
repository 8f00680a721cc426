//! The variables of a confined program: none of the caller's but those that say where and in which language it runs.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use hookcell_protocol::{Capabilities, Grant, PathGrant};

use super::PrivateFolders;
use crate::View;
use crate::hosts::{authorities, upstream};
use crate::os::files;

const STATE_VARIABLE: &str = "HOOKCELL_STATE_DIR";
const LOCALE: [&str; 3] = ["LANG", "LANGUAGE", "TZ"];
/// A cache that is shared with unconfined programs would be a way to plant code, so each gets a private one.
const CACHES: [(&str, &str); 6] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("UV_CACHE_DIR", ".cache/uv"),
    // uv takes a lock there, beside the user's passwords.
    ("UV_CREDENTIALS_DIR", ".cache/uv-credentials"),
    ("npm_config_cache", ".cache/npm"),
    ("RUFF_CACHE_DIR", ".cache/ruff"),
    ("MYPY_CACHE_DIR", ".cache/mypy"),
];
const FIXED: [(&str, &str); 3] = [
    // Moving Python's cache instead would make it compile its whole library at each start.
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // Or `git status` would try to refresh the index.
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("npm_config_update_notifier", "false"),
];

/// `granted` names the variables of the hook's `env` capability.
pub fn environment(granted: &[String], folders: &PrivateFolders, view: &View) -> BTreeMap<OsString, OsString> {
    let workspace = view.workspace();
    let is_kept =
        |name: &OsStr| name.to_str().is_some_and(is_locale) || granted.iter().any(|kept| name == kept.as_str());
    let kept = workspace.variables.iter().filter(|(name, _)| is_kept(name));
    let mut variables: BTreeMap<OsString, OsString> = kept.map(|(name, value)| (name.into(), value.into())).collect();
    let mut set = |name: &str, value: &OsStr| drop(variables.insert(name.into(), value.into()));
    let search = std::env::join_paths(workspace.variables.program_folders()).unwrap_or_default();
    set("PATH", if search.is_empty() { OsStr::new("/usr/local/bin:/usr/bin:/bin") } else { &search });
    set("HOME", workspace.home.as_os_str());
    let callers_temp = workspace.variables.temp_folder();
    let keeps_callers_temp = granted.iter().any(|name| name == "TMPDIR")
        && view.write_grants().any(|folder| folder == files::resolve(callers_temp));
    set("TMPDIR", if keeps_callers_temp { callers_temp } else { folders.temp() }.as_os_str());
    if !view.spells_a_secret() {
        // Python's dotenv would see that `.env` is there, and crash when it does not open.
        set("PYTHON_DOTENV_DISABLED", OsStr::new("1"));
    }
    for (name, cache) in CACHES {
        set(name, folders.state.as_deref().unwrap_or(folders.temp()).join(cache).as_os_str());
    }
    for (name, value) in FIXED {
        set(name, OsStr::new(value));
    }
    if let Some(state) = &folders.state {
        set(STATE_VARIABLE, state.as_os_str());
    }
    variables
}

/// Whether confinement gives a hook this variable without an `env` grant.
pub fn sets(name: &str, granted: &Capabilities) -> bool {
    ["PATH", "HOME", "TMPDIR", "PWD"].contains(&name)
        || is_locale(name)
        // The command's own proxy stands in for the user's, and authorities matter only with a host to reach.
        || upstream::VARIABLES.iter().any(|proxy| name.eq_ignore_ascii_case(proxy))
        || authorities::VARIABLES.contains(&name)
        || CACHES.iter().chain(&FIXED).any(|(known, _)| *known == name)
        || (name == STATE_VARIABLE && granted.has(&Grant::Write(PathGrant::State)))
}

fn is_locale(name: &str) -> bool {
    name.starts_with("LC_") || LOCALE.contains(&name)
}
