//! What runtimes look at by themselves, whatever their script does. `harmless.rs` says why none of it hinders.
//!
//! A path alone never makes a probe: it takes the right program, at the right moment. The same path, opened by the
//! script, is refused and heard like any other. Nothing here shows a program a file or a name that it was refused.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use rustix::fs::{MemfdFlags, Mode, OFlags};
use rustix::io::Errno;
use rustix::process::Pid;
use tempfile::TempDir;

use super::call::Call;
use super::harmless::{ASKING_FOR_THEIR_ACCOUNT, HARMLESS, Rule};
use super::invocation::{self, Invocation, mentions, name_of, text_of};
use crate::confine::environment::{DOTENV_SWITCH, refused_dotenv};
use crate::os::{files, shortage};
use crate::{Denial, Refusal, View, Want};

/// Past these, a runtime's probes are heard like any refusal.
const MOST_PROCESSES: usize = 4096;
const MOST_STAND_INS: usize = 1024;
const PACKAGE: &str = "package.json";
const PYPROJECT: &str = "pyproject.toml";
/// With this, uv leaves a project alone.
const UNMANAGED: &str = "[project]\nname = \"app\"\nversion = \"0\"\n[tool.uv]\nmanaged = false\n";
const BUN_SETTINGS: [&str; 5] = ["bunfig.toml", ".bunfig.toml", PACKAGE, "tsconfig.json", "jsconfig.json"];
#[rustfmt::skip]
const BUN_VARIABLES: [&str; 8] = [
    ".env", ".env.local", ".env.development", ".env.development.local", ".env.production", ".env.production.local",
    ".env.test", ".env.test.local",
];
const MODULES: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

pub struct Runtimes<'a> {
    view: &'a View,
    temp: &'a Path,
    /// They have called `execve`, and opened nothing since.
    fresh: BTreeSet<i32>,
    /// The main threads of Node and Bun.
    known: HashMap<Pid, Process>,
    /// Each file that Bun would have loaded, with its variables' names.
    unloaded: HashMap<PathBuf, Vec<String>>,
    stand_ins: Vec<TempDir>,
}

struct Process {
    is_bun: bool,
    invocation: Invocation,
    /// No code of the hook's has run yet.
    is_starting: bool,
    /// Bun opens its script once to see that it is there, and again to run it, after it has listed folders.
    has_listed: bool,
    /// A second look is the script's own.
    probed: HashSet<PathBuf>,
    last_opened: PathBuf,
}

impl<'a> Runtimes<'a> {
    pub fn new(view: &'a View, temp: &'a Path) -> Self {
        let (fresh, known, unloaded, stand_ins) = Default::default();
        Self { view, temp, fresh, known, unloaded, stand_ins }
    }

    pub fn note_exec(&mut self, thread: Pid) {
        self.known.remove(&thread);
        if self.fresh.len() + self.known.len() < MOST_PROCESSES {
            self.fresh.insert(thread.as_raw_pid());
        }
    }

    /// Sees every open first, and answers those that are probes.
    pub fn open(&mut self, call: &Call<'_>, path: &Path, flags: OFlags) -> Option<Result<OwnedFd, Errno>> {
        if self.fresh.remove(&call.thread.as_raw_pid()) {
            self.meet(call);
        }
        let name = name_of(path);
        self.hear_lost_variables(call, path, name);
        self.end_starts(call, path);
        if self.is_probe(call, path, if flags.intersects(OFlags::ACCMODE) { Want::Write } else { Want::Read }) {
            // uv has seen that this one is there, and stops if it does not open.
            return Some(if name == PYPROJECT { in_memory(UNMANAGED) } else { Err(Errno::NOENT) });
        }
        if !flags.intersects(OFlags::ACCMODE) && name == "mode" && self.asks_about_telemetry(call, path) {
            return Some(in_memory("off"));
        }
        if name == PYPROJECT && !flags.intersects(OFlags::ACCMODE) && self.would_make_empty_venv(call, path) {
            return Some(in_memory(UNMANAGED));
        }
        let process = self.known.get_mut(&call.thread).filter(|_| !flags.intersects(OFlags::ACCMODE))?;
        let before = std::mem::replace(&mut process.last_opened, path.to_owned());
        if process.is_bun {
            return self.open_for_bun(call.thread, path, flags);
        }
        // Node climbs from a module's folder until it finds one.
        let climbs = name_of(&before) == PACKAGE && before.ancestors().nth(2) == path.parent();
        let is_lookup = name == PACKAGE && (process.is_starting || climbs);
        let (path, denial) = is_lookup.then(|| refused(self.view, path, Want::Read))??;
        // A script can climb too. Node itself looks only once at each one above the script.
        let is_above_script =
            process.invocation.script.iter().any(|script| script.starts_with(path.with_file_name("")));
        let is_first_look = process.probed.insert(path.clone());
        let is_nodes =
            process.is_starting || (is_above_script && is_first_look) || !process.invocation.text().contains(PACKAGE);
        (is_nodes && denial == Denial::NotReadable).then(|| {
            log(self.view, &path, Want::Read, denial);
            kind_of_package(&path)
        })
    }

    /// Whether this is refused, and is a name that the calling program only ever looks at by itself.
    pub fn is_probe(&self, call: &Call<'_>, path: &Path, want: Want) -> bool {
        let name = name_of(path);
        let ends_in = |end: &&str| match end.strip_suffix('*') {
            Some(start) => name.starts_with(start.rsplit('/').next().unwrap_or(start)) && has_end(path, end),
            None => end.ends_with(name) && path.ends_with(end),
        };
        let listed = HARMLESS.iter().find_map(|row| match row.rule {
            Rule::Probes(programs, ends) if ends.iter().any(ends_in) => Some(programs),
            _ => None,
        });
        let Some(programs) = listed.or((name == ".bashrc").then_some(&["bash"])) else { return false };
        let program = invocation::program(call);
        let Some((path, denial)) = refused(self.view, path, want).filter(|_| programs.contains(&&*program)) else {
            return false;
        };
        let invocation = Invocation::of(call);
        let is_probe = match &*program {
            _ if invocation.words.iter().any(|word| word.contains(name)) => false,
            "uv" if !invocation.has("run") && !invocation.has("uvx") => false,
            "uv" if name == PYPROJECT => stands_alone(&invocation) || !has_packages(&path),
            "git" => invocation.words == ["--version"] || invocation.words == ["version"],
            // npm puts its own name in the place of its arguments.
            "node" => text_of(&call.entry("cmdline")).starts_with("npm") && only_has(&path, NPM_REGISTRIES),
            "curl" => only_has(&path, CURL_PREFERENCES),
            _ if path.starts_with("/var/lib/sss") || name == "userdb" => asks_for_own_account(call),
            "bash" => {
                let is_on_socket = call.entry("fd/0").metadata().is_ok_and(|input| input.file_type().is_socket());
                is_on_socket && invocation.has("-c")
            }
            _ => true,
        };
        if is_probe {
            log(self.view, &path, want, denial);
        }
        is_probe
    }

    /// Each of Go's tools asks first, and with any other answer goes on to keep counts in the home.
    fn asks_about_telemetry(&self, call: &Call<'_>, path: &Path) -> bool {
        const TOOLS: [&str; 9] = ["go", "gofmt", "gopls", "asm", "cgo", "compile", "cover", "link", "vet"];
        path.ends_with("go/telemetry/mode")
            && self.view.check(path, Want::Read).is_err()
            && TOOLS.contains(&&*invocation::program(call))
    }

    /// Whether `uv run` is about to be refused a new `.venv` in which it would install nothing for its script.
    fn would_make_empty_venv(&self, call: &Call<'_>, project: &Path) -> bool {
        let venv = project.with_file_name(".venv");
        let is_readable = project.is_file() && refused(self.view, project, Want::Read).is_none();
        if invocation::program(call) != "uv" || !is_readable || venv.exists() {
            return false;
        }
        let invocation = Invocation::of(call);
        let runs_script = invocation.has("run") && invocation.script.is_some() && !stands_alone(&invocation);
        runs_script && !has_packages(project) && refused(self.view, &venv, Want::MakeFolder).is_some()
    }

    fn meet(&mut self, call: &Call<'_>) {
        let is_bun = match &*invocation::program(call) {
            "bun" | "bun.exe" => true,
            "node" | "nodejs" => false,
            _ => return,
        };
        let invocation = Invocation::of(call);
        if is_bun && !invocation.has("--no-env-file") {
            let files = BUN_VARIABLES.iter().map(|name| invocation.folder.join(name));
            for (file, _) in files.filter_map(|file| refused(self.view, &file, Want::Read)) {
                self.unloaded.entry(file).or_insert_with_key(|file| variables_in(&text_of(file)));
            }
            self.hear_variables_in(&invocation.text());
        }
        let is_starting = is_bun || invocation.script.is_some();
        let (probed, last_opened) = Default::default();
        self.known
            .insert(call.thread, Process { is_bun, invocation, is_starting, has_listed: false, probed, last_opened });
    }

    /// A start ends when the script is opened, which Node may do on any thread.
    fn end_starts(&mut self, call: &Call<'_>, path: &Path) {
        for (thread, process) in self.known.iter_mut().filter(|(_, process)| process.is_starting) {
            let is_script =
                process.invocation.script.as_ref().is_some_and(|script| script.file_name() == path.file_name());
            let is_its_own = || *thread == call.thread || call.process() == Ok(*thread);
            if is_script && (process.has_listed || !process.is_bun) && is_its_own() {
                process.is_starting = false;
            }
        }
    }

    fn open_for_bun(&mut self, thread: Pid, path: &Path, flags: OFlags) -> Option<Result<OwnedFd, Errno>> {
        let process = self.known.get_mut(&thread).filter(|process| process.is_starting)?;
        let Invocation { script, folder, .. } = &process.invocation;
        let is_folder = flags.contains(OFlags::DIRECTORY);
        process.has_listed |= is_folder;
        let is_above = || script.iter().chain([folder]).any(|below| below.starts_with(path));
        // Inline code has no opening to end the start, but `node:fs` does not pass this flag, or `NOCTTY` alone.
        let is_buns_own = flags.contains(OFlags::CLOEXEC) || !flags.contains(OFlags::NOCTTY);
        let is_listed = BUN_SETTINGS.iter().chain(&BUN_VARIABLES).any(|name| name_of(path) == *name);
        if !is_buns_own || !(if is_folder { is_above() } else { is_listed }) {
            return None;
        }
        let (path, denial) = refused(self.view, path, Want::Read)?;
        let is_first_look = process.probed.insert(path.clone());
        let is_named = process.invocation.words.iter().any(|word| !is_folder && word.contains(name_of(&path)));
        if is_named || (is_folder && !is_first_look && script.is_none()) || self.stand_ins.len() >= MOST_STAND_INS {
            return None;
        }
        log(self.view, &path, Want::Read, denial);
        if !is_folder {
            return Some(Err(Errno::NOENT));
        }
        // Without these folders, Bun loses even the variables that it was started with.
        let is_near = path == *folder || script.as_ref().is_some_and(|script| script.parent() == Some(&path));
        let text = if is_near { process.invocation.text() } else { String::new() };
        Some(self.stand_in(&path, &text))
    }

    /// A new folder with a link to each file in `folder` that `text` names. A link is judged at its target.
    fn stand_in(&mut self, folder: &Path, text: &str) -> Result<OwnedFd, Errno> {
        let made = tempfile::Builder::new().prefix(".folder").tempdir_in(self.temp).map_err(|_| Errno::NOMEM)?;
        // The program can swap the name for a link.
        let handle =
            rustix::fs::open(made.path(), OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
        self.stand_ins.push(made);
        for module in named_in(folder, text, &MODULES).into_iter().chain(named_in(folder, text, &["json"])) {
            rustix::fs::symlinkat(&module, &handle, name_of(&module))?;
        }
        Ok(handle)
    }

    /// Bun and Python's dotenv go on without a `.env` that they cannot have, so nothing is refused at the time.
    fn hear_lost_variables(&mut self, call: &Call<'_>, path: &Path, name: &str) {
        let is_in = |folder: &str| path.iter().any(|name| name == folder);
        let is_module = || MODULES.iter().any(|known| path.extension().is_some_and(|extension| extension == *known));
        if !self.unloaded.is_empty() && is_module() && !is_in("node_modules") {
            self.hear_variables_in(&text_of(path));
        }
        if name.starts_with("main.") && is_in("dotenv") {
            let switch = format!("{DOTENV_SWITCH}=1");
            if text_of(&call.entry("environ")).split('\0').any(|variable| variable == switch)
                && let Some(file) = refused_dotenv(self.view)
            {
                let _ = self.view.require(&file, Want::Read);
            }
        }
    }

    fn hear_variables_in(&self, code: &str) {
        for (file, _) in self.unloaded.iter().filter(|(_, names)| names.iter().any(|name| mentions(code, name))) {
            let _ = self.view.require(file, Want::Read);
        }
    }
}

/// Whether the caller looks its own account up at each start, and could be asking for no other, as `~name` does.
pub fn asks_for_own_account(call: &Call<'_>) -> bool {
    let names_a_user = |text: String| text.split('~').skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
    ASKING_FOR_THEIR_ACCOUNT.contains(&&*invocation::program(call)) && !names_a_user(Invocation::of(call).text())
}

/// Whether the path's folder ends as that of `end` does.
fn has_end(path: &Path, end: &str) -> bool {
    path.parent().zip(Path::new(end).parent()).is_some_and(|(folder, last_folders)| folder.ends_with(last_folders))
}

/// The files in `folder` with one of these extensions whose stem `text` names. Whoever knows a name can `stat` it.
pub fn named_in(folder: &Path, text: &str, extensions: &[&str]) -> Vec<PathBuf> {
    const LOOKED_AT: usize = 10_000;
    let is_named = |path: &PathBuf| {
        let (stem, extension) = name_of(path).rsplit_once('.').unwrap_or((name_of(path), ""));
        extensions.contains(&extension) && mentions(text, stem)
    };
    if text.is_empty() {
        return Vec::new();
    }
    shortage::entries(folder).take(LOOKED_AT).map(|entry| entry.path()).filter(is_named).collect()
}

/// Where the path leads, if the rules refuse it. Reading what is not there is no refusal.
fn refused(view: &View, path: &Path, want: Want) -> Option<(PathBuf, Denial)> {
    let path = (want.changes() || path.exists()).then(|| files::resolve(path))?;
    view.check(&path, want).err().map(|denial| (path, denial))
}

fn log(view: &View, path: &Path, want: Want, why: Denial) {
    view.refusals().note_harmless(Refusal::File { path: path.into(), why, grant: view.rules.remedy(path, want, why) });
}

/// Whether `uv run` takes no packages from the project.
fn stands_alone(invocation: &Invocation) -> bool {
    ["--no-project", "tool"].iter().any(|word| invocation.has(word)) || invocation.text().contains("# /// script")
}

/// Whether uv would install anything for this `pyproject.toml`.
fn has_packages(project: &Path) -> bool {
    let text = text_of(project).split_whitespace().collect::<String>().replace("dependencies=[]", "");
    ["dependencies", "[dependency-groups]", "[build-system]", "[tool.uv"].iter().any(|sign| text.contains(sign))
}

/// npm's settings about a registry, what is saved from one, or its own remarks.
#[rustfmt::skip]
const NPM_REGISTRIES: &[&str] = &[
    ";", "//", "@", "_", "registry", "always-auth", "email", "audit", "fund", "init", "progress", "save", "update-notifier",
];
const CURL_PREFERENCES: &[&str] =
    &["connect-timeout", "max-time", "retry", "silent", "show-error", "progress", "no-progress", "compressed"];

/// Whether each setting in the file has one of these starts.
fn only_has(settings: &Path, starts: &[&str]) -> bool {
    let is_known =
        |line: &str| line.is_empty() || line.starts_with('#') || starts.iter().any(|start| line.starts_with(start));
    text_of(settings).lines().map(|line| line.trim().trim_start_matches("--")).all(is_known)
}

fn variables_in(dotenv: &str) -> Vec<String> {
    let assigned =
        dotenv.lines().filter(|line| !line.trim_start().starts_with('#')).filter_map(|line| line.split_once('='));
    assigned.filter_map(|(left, _)| left.split_whitespace().last().map(Into::into)).collect()
}

/// A `package.json` that says only which kind of module the real one's scripts are.
fn kind_of_package(path: &Path) -> Result<OwnedFd, Errno> {
    let package: serde_json::Value = serde_json::from_str(&text_of(path)).unwrap_or_default();
    match package["type"].as_str() {
        Some(kind @ ("module" | "commonjs")) => in_memory(&format!(r#"{{"type": "{kind}"}}"#)),
        _ => in_memory("{}"),
    }
}

fn in_memory(text: &str) -> Result<OwnedFd, Errno> {
    let mut copy = File::from(rustix::fs::memfd_create("stand-in", MemfdFlags::CLOEXEC)?);
    copy.write_all(text.as_bytes()).and_then(|()| copy.rewind()).map_err(|_| Errno::NOMEM)?;
    Ok(copy.into())
}
