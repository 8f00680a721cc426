//! The home and the variables of a policy's own hooks. A user or a project can set any variable, so those that
//! change what a guard takes for the home or for scratch space, or what a program loads, do not reach them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::policy::step_that_fails;
use crate::os::{Caller, Places, account, files, users};
use crate::store::Stores;

const SYSTEM_FOLDERS: [&str; 6] = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

#[rustfmt::skip]
const DROPPED: &[&str] = &[
    "HOME", "PATH", "TMPDIR", "TMP", "TEMP", "ENV", "SHELLOPTS", "PS4", "CDPATH", "IFS", "GLOBIGNORE", "EXECIGNORE",
    "FUNCNEST", "TMOUT", "POSIXLY_CORRECT", "ZDOTDIR", "LANG", "LANGUAGE", "LOCPATH", "AWKPATH", "AWKLIBPATH",
    "CLASSPATH", "_JAVA_OPTIONS", "PHPRC", "VIRTUAL_ENV", "CURL_HOME", "WGETRC",
];
#[rustfmt::skip]
const DROPPED_STARTS: &[&str] = &[
    "BASH", "LD_", "DYLD_", "GCONV_", "GLIBC_", "LC_", "XDG_", "GIT_", "GREP_", "RIPGREP_", "JQ_", "OPENSSL_", "PYTHON",
    "PYENV_", "UV_", "NODE_", "DENO_", "BUN_", "PERL", "RUBY", "GEM_", "LUA_", "PHP_", "JAVA_", "JDK_",
];
const FIXED: [(&str, &str); 3] = [("LANG", "C.UTF-8"), ("PYTHONNOUSERSITE", "1"), ("PYTHONSAFEPATH", "1")];

/// The same project and folders as `stores`, seen with the home of the user's account and without those variables.
pub fn for_policy(stores: &Stores) -> Stores {
    let places = &stores.places;
    let kept = places.caller.variables().filter(|(name, _)| !is_dropped(name));
    let mut variables: Vec<(OsString, OsString)> = kept.map(|(name, value)| (name.into(), value.into())).collect();
    variables.extend(FIXED.map(|(name, value)| (name.into(), value.into())));
    variables.push(("PATH".into(), env::join_paths(program_folders(places)).unwrap_or_default()));
    variables.extend(account::home().map(|home| ("HOME".into(), home.into())));

    let caller = Caller::new(variables, places.caller.folder().unwrap_or(&places.root));
    let home = files::resolve(account::home().unwrap_or(Path::new("/nonexistent")));
    Stores::new(Places { caller, home, ..places.clone() }, stores.profile)
}

fn is_dropped(name: &OsStr) -> bool {
    DROPPED.iter().any(|dropped| name == *dropped)
        || DROPPED_STARTS.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// The system's folders, then those of the caller's `PATH` that only root can write.
fn program_folders(places: &Places) -> Vec<PathBuf> {
    let mut folders = Vec::from(SYSTEM_FOLDERS.map(PathBuf::from));
    for folder in places.caller.program_folders() {
        let is_in_project = || places.project().is_some_and(|project| files::resolve(&folder).starts_with(project));
        // The user chooses these, and could choose an outsider's who is not root.
        let is_roots = || step_that_fails(&folder, |_, metadata| users::is_roots(metadata)).is_none();
        if !folders.contains(&folder) && is_roots() && !is_in_project() {
            folders.push(folder);
        }
    }
    folders
}
