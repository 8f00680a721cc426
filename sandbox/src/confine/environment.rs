//! The variables of a confined program: none of the caller's but those that say where and in which language it runs.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use hookcell_protocol::{Capabilities, Capability, Grant, PathGrant};

use super::PrivateFolders;
use crate::hosts::{authorities, upstream};
use crate::os::files;
use crate::os::spawn::Program;
use crate::{View, Want};

const STATE_VARIABLE: &str = "HOOKCELL_STATE_DIR";
pub const DOTENV_SWITCH: &str = "PYTHON_DOTENV_DISABLED";
const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
const PUBLIC: [&str; 4] = ["LANG", "LANGUAGE", "TZ", "HOSTNAME"];
/// A cache that is shared with unconfined programs would be a way to plant code, so each gets a private one.
const CACHES: [(&str, &str); 6] = [
    ("XDG_CACHE_HOME", "."),
    ("UV_CACHE_DIR", "uv"),
    // uv takes a lock there, beside the user's passwords.
    ("UV_CREDENTIALS_DIR", "uv-credentials"),
    ("npm_config_cache", "npm"),
    ("RUFF_CACHE_DIR", "ruff"),
    ("MYPY_CACHE_DIR", "mypy"),
];
/// These pay only where they last: with a new folder, Python would compile its whole library at each start.
const COMPILED: [(&str, &str); 2] = [("PYTHONPYCACHEPREFIX", BYTECODE), ("NODE_COMPILE_CACHE", "node")];
const BYTECODE: &str = "python";
const NO_BYTECODE: &str = "PYTHONDONTWRITEBYTECODE";
const FIXED: [(&str, &str); 2] = [
    // Or `git status` would try to refresh the index.
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("npm_config_update_notifier", "false"),
];

/// `granted` names the variables of the hook's `env` capability.
pub fn environment(granted: &[String], folders: &PrivateFolders, view: &View) -> BTreeMap<OsString, OsString> {
    let workspace = view.workspace();
    let is_kept =
        |name: &OsStr| name.to_str().is_some_and(is_public) || granted.iter().any(|kept| name == kept.as_str());
    let kept = workspace.variables.iter().filter(|(name, _)| is_kept(name));
    let mut variables: BTreeMap<OsString, OsString> = kept.map(|(name, value)| (name.into(), value.into())).collect();
    let mut set = |name: &str, value: &OsStr| drop(variables.insert(name.into(), value.into()));
    let search = std::env::join_paths(workspace.variables.program_folders()).unwrap_or_default();
    set("PATH", if search.is_empty() { OsStr::new("/usr/local/bin:/usr/bin:/bin") } else { &search });
    set("HOME", workspace.home.as_os_str());
    let callers_temp = workspace.variables.temp_folder();
    let keeps_callers_temp = granted.iter().any(|name| name == "TMPDIR")
        && view.write_grants().any(|folder| folder == files::resolve(callers_temp));
    set("TMPDIR", if keeps_callers_temp { callers_temp } else { folders.programs_temp() }.as_os_str());
    // zsh keeps its here-documents there.
    set("TMPPREFIX", folders.temp().join("zsh").as_os_str());
    if refused(view, &workspace.home.join(".zshenv")).is_some() {
        // Every zsh would try to read it.
        set("ZDOTDIR", folders.temp().as_os_str());
    }
    if !view.spells_a_secret() && refused_dotenv(view).is_some() {
        // Python's dotenv would see that `.env` is there, and crash when it does not open.
        set(DOTENV_SWITCH, OsStr::new("1"));
    }
    let caches = folders.lasting_cache().map_or_else(|| folders.temp().join(".cache"), PathBuf::from);
    let compiled = COMPILED.iter().filter(|_| folders.lasting_cache().is_some());
    for (name, cache) in CACHES.iter().chain(compiled) {
        set(name, files::normalize(&caches.join(cache)).as_os_str());
    }
    if folders.lasting_cache().is_none() {
        set(NO_BYTECODE, OsStr::new("1"));
    }
    for (name, value) in FIXED {
        set(name, OsStr::new(value));
    }
    if let Some(state) = &folders.state {
        set(STATE_VARIABLE, state.as_os_str());
    }
    variables
}

/// For a path in Python's lasting cache, the one in the modules' own folder. The cache repeats that folder's whole path.
pub fn beside_module(path: &Path, folders: &PrivateFolders) -> Option<PathBuf> {
    let cache = folders.lasting_cache().filter(|cache| files::lies_in(path, cache))?;
    Some(Path::new("/").join(path.strip_prefix(cache).ok()?.strip_prefix(BYTECODE).ok()?))
}

/// The module that a file in that cache, or in a `__pycache__`, was compiled from.
pub fn source_of_bytecode(path: &Path, folders: &PrivateFolders) -> Option<PathBuf> {
    let name = path.file_name()?.to_str().filter(|name| name.as_bytes().ends_with(b".pyc"))?;
    let source = format!("{}.py", name.split_once('.')?.0);
    match beside_module(path, folders) {
        Some(beside) => Some(files::resolve(&beside.with_file_name(source))),
        None => Some(path.parent().filter(|folder| folder.ends_with("__pycache__"))?.with_file_name(source)),
    }
}

/// A `.env` that Python's dotenv could find, above a script or the working folder, and that may not be read.
pub fn refused_dotenv(view: &View) -> Option<PathBuf> {
    let scripts = view.rules.reach.base.iter().flat_map(|base| &base.scripts).filter_map(|script| script.parent());
    let apart_from_root = scripts.flat_map(Path::ancestors).filter(|folder| !view.root().starts_with(folder));
    apart_from_root.chain(view.root().ancestors()).find_map(|folder| refused(view, &folder.join(".env")))
}

fn refused(view: &View, file: &Path) -> Option<PathBuf> {
    file.is_file().then(|| files::resolve(file)).filter(|file| view.check(file, Want::Read).is_err())
}

/// Java ignores `TMPDIR`. It announces the variable that cures that on stderr, so only a command that names Java gets
/// it. Returns that line, which is no part of the hook's answer.
pub fn tell_java(program: &mut Program) -> Option<String> {
    let parts = program.args.iter().map(OsString::as_os_str).chain([program.name.as_os_str()]);
    let runs_java =
        parts.filter_map(OsStr::to_str).flat_map(str::split_whitespace).any(|word| Path::new(word).ends_with("java"));
    let temp = program.variables.get(OsStr::new("TMPDIR"))?.to_str()?;
    if !runs_java || temp.contains('"') || program.variables.contains_key(OsStr::new(JAVA_OPTIONS)) {
        return None;
    }
    let options = format!("\"-Djava.io.tmpdir={temp}\"");
    program.set(JAVA_OPTIONS, &options);
    Some(format!("Picked up {JAVA_OPTIONS}: {options}\n"))
}

/// Whether confinement gives a hook this variable without an `env` grant.
pub fn sets(name: &str, granted: &Capabilities) -> bool {
    ["PATH", "HOME", "TMPDIR", "PWD", NO_BYTECODE].contains(&name)
        || is_public(name)
        // Authorities are passed on only with a host to reach.
        || (authorities::VARIABLES.contains(&name) && granted.entries(Capability::Net).next().is_some())
        || CACHES.iter().chain(&COMPILED).chain(&FIXED).any(|(known, _)| *known == name)
        || (name == STATE_VARIABLE && granted.has(&Grant::Write(PathGrant::State)))
}

/// Whether the variable names a proxy. A confined program's always name its own, whatever is granted.
pub fn names_a_proxy(name: &str) -> bool {
    upstream::VARIABLES.iter().any(|proxy| name.eq_ignore_ascii_case(proxy))
}

/// Whether the variable only says how to reach a host, which the sandbox then sees to.
pub fn concerns_hosts(name: &str) -> bool {
    names_a_proxy(name) || authorities::VARIABLES.contains(&name)
}

fn is_public(name: &str) -> bool {
    name.starts_with("LC_") || PUBLIC.contains(&name)
}
