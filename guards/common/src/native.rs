//! The real disk and the real git, for guards that are compiled into a host.
//!
//! A repository's settings can name programs: hooks, a file monitor, filters, a pager and the helpers that fetch
//! missing objects. Each is switched off, so that looking at a repository runs nothing of it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use hookcell_sdk::shell::{Location, Site};

use crate::{FileKind, Look};

/// The subcommands that change nothing. `config --get` and `worktree list` are let through too.
const READING: &[&str] = &["ls-files", "diff-index", "rev-list", "rev-parse", "cat-file", "diff-tree", "check-ignore"];

const SETTINGS: &[&str] = &["core.fsmonitor=", "core.hooksPath=/dev/null", "core.untrackedCache=false"];

/// They lead git to the user's own settings.
const KEPT_VARIABLES: &[&str] = &["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"];

/// With one of these, the agent's git would use other files than those that are looked at.
const REDIRECTING_VARIABLES: &[&str] = &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

const MAX_OUTPUT: u64 = 16 << 20;
const MAX_READ: u64 = 4 << 20;
const MAX_NAMES: usize = 100_000;

/// Looks at this machine until a deadline. Making one does no I/O.
pub struct NativeLook {
    variables: BTreeMap<OsString, OsString>,
    projects: Vec<PathBuf>,
    deadline: Instant,
    /// For each folder, the settings that switch off its repository's filters.
    without_filters: RefCell<BTreeMap<Location, Vec<String>>>,
}

impl NativeLook {
    /// `variables` is the agent's environment. Git is taken from its `PATH`, but never from a project of `site`.
    pub fn new<K: AsRef<OsStr>, V: AsRef<OsStr>>(
        variables: impl IntoIterator<Item = (K, V)>,
        site: &Site,
        deadline: Instant,
    ) -> Self {
        let is_needed = |name: &OsStr| {
            name == "PATH" || KEPT_VARIABLES.iter().chain(REDIRECTING_VARIABLES).any(|kept| name == *kept)
        };
        let needed = variables.into_iter().filter(|(name, _)| is_needed(name.as_ref()));
        Self {
            variables: needed.map(|(name, value)| (name.as_ref().to_owned(), value.as_ref().to_owned())).collect(),
            projects: site.projects().iter().map(|root| root.absolute().into()).collect(),
            deadline,
            without_filters: RefCell::default(),
        }
    }

    fn time_left(&self) -> Option<Duration> {
        self.deadline.checked_duration_since(Instant::now())
    }

    /// The path to ask the system about. A name that was not UTF-8 would lead to another file, or to none.
    fn path_of(&self, location: &Location) -> Option<String> {
        self.time_left()?;
        Some(location.absolute()).filter(|path| !path.contains(char::REPLACEMENT_CHARACTER))
    }

    /// A regular file and its size. Nothing else is opened, and a pipe that takes its place meanwhile is not waited for.
    fn open(&self, file: &Location) -> Option<(fs::File, u64)> {
        let size = size_of_file(file)?;
        let opened = fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(self.path_of(file)?).ok()?;
        Some((opened, size))
    }

    fn program(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.variables.get(OsStr::new("PATH"))?).filter(|path| path.is_absolute());
        let mut programs = folders.filter_map(|path| path.join(name).canonicalize().ok());
        let is_foreign =
            |program: &Path| program.starts_with(folder) || self.projects.iter().any(|root| program.starts_with(root));
        programs.find(|program| program.is_file() && !is_foreign(program))
    }

    /// Git's exit code and output.
    fn run(&self, folder: &Location, settings: &[String], args: &[&str]) -> Option<(i32, String)> {
        let folder = PathBuf::from(self.path_of(folder)?);
        let mut command = Command::new(self.program("git", &folder)?);
        command.current_dir(&folder).env_clear();
        command.envs(self.variables.iter().filter(|(name, _)| KEPT_VARIABLES.iter().any(|kept| name == kept)));
        // No protocol is allowed, so a partial clone cannot start a helper to fetch an object.
        command.envs([("GIT_ALLOW_PROTOCOL", "none"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0")]);
        // Git would pass over a broken repository, and answer for one further up.
        if let Some(above) = folder.parent().filter(|_| folder.join(".git").symlink_metadata().is_ok()) {
            command.env("GIT_CEILING_DIRECTORIES", above);
        }
        command.arg("--no-pager");
        for setting in SETTINGS.iter().copied().chain(settings.iter().map(String::as_str)) {
            command.args(["-c", setting]);
        }
        self.output_of(command.args(args))
    }

    /// The exit code and the output of a program that ends in time.
    fn output_of(&self, command: &mut Command) -> Option<(i32, String)> {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let (sender, receiver) = mpsc::channel();
        let stdout = child.stdout.take();
        // If the thread cannot start, the sender is dropped and the wait below ends at once.
        let _ = thread::Builder::new().spawn(move || {
            let mut output = Vec::new();
            let read = stdout.map(|stdout| stdout.take(MAX_OUTPUT).read_to_end(&mut output));
            if matches!(read, Some(Ok(length)) if (length as u64) < MAX_OUTPUT) {
                let _ = sender.send(String::from_utf8_lossy(&output).into_owned());
            }
        });
        let output = receiver.recv_timeout(self.time_left().unwrap_or_default()).ok();
        if output.is_none() {
            let _ = child.kill();
        }
        let status = child.wait().ok()?;
        Some((status.code()?, output?))
    }

    /// Git runs a filter to compare a file with its copy, so each one that has a name here is emptied.
    fn settings_without_filters(&self, folder: &Location) -> Option<Vec<String>> {
        if let Some(settings) = self.without_filters.borrow().get(folder) {
            return Some(settings.clone());
        }
        // 1 means that there is none.
        let (0 | 1, keys) = self.run(folder, &[], &["config", "-z", "--name-only", "--get-regexp", r"^filter\."])?
        else {
            return None;
        };
        // `-c` cannot name a key that holds `=`.
        if keys.contains('=') {
            return None;
        }
        let settings: Vec<String> = keys.split_terminator('\0').map(|key| format!("{key}=")).collect();
        self.without_filters.borrow_mut().insert(folder.clone(), settings.clone());
        Some(settings)
    }
}

/// [`Look::size_of`] on this machine.
pub fn size_of_file(file: &Location) -> Option<u64> {
    fs::metadata(file.absolute()).ok().filter(fs::Metadata::is_file).map(|found| found.len())
}

/// [`Look::can_enter`] on this machine.
pub fn can_enter(folder: &Location) -> bool {
    // Looking up `.` needs the same right as `cd`.
    fs::metadata(folder.absolute() + "/.").is_ok()
}

fn read_up_to_limit(file: fs::File) -> Option<Vec<u8>> {
    let mut contents = Vec::new();
    file.take(MAX_READ).read_to_end(&mut contents).ok().map(|_| contents)
}

impl Look for NativeLook {
    fn kind_of(&self, path: &Location) -> Option<FileKind> {
        match fs::symlink_metadata(self.path_of(path)?) {
            Ok(found) if found.is_dir() => Some(FileKind::Folder),
            Ok(found) if found.is_file() => Some(FileKind::File {
                is_empty: found.len() == 0,
                is_executable: found.permissions().mode() & 0o100 != 0,
            }),
            Ok(_) => Some(FileKind::Other),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Some(FileKind::Missing)
            }
            Err(_) => None,
        }
    }

    fn folders_and_files_in(&self, folder: &Location) -> Option<(Vec<String>, Vec<String>)> {
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(self.path_of(folder)?).ok()?.take(MAX_NAMES) {
            let entry = entry.ok()?;
            let names = if entry.file_type().ok()?.is_dir() { &mut folders } else { &mut files };
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
        folders.sort();
        files.sort();
        (folders.len() + files.len() < MAX_NAMES).then_some((folders, files))
    }

    fn read(&self, file: &Location) -> Option<Vec<u8>> {
        let (opened, _) = self.open(file).filter(|(_, size)| *size <= MAX_READ)?;
        read_up_to_limit(opened)
    }

    fn read_end(&self, file: &Location) -> Option<Vec<u8>> {
        let (mut opened, size) = self.open(file)?;
        opened.seek(SeekFrom::Start(size.saturating_sub(MAX_READ))).ok()?;
        read_up_to_limit(opened)
    }

    fn names_in_archive(&self, archive: &Location, is_zip: bool) -> Option<String> {
        size_of_file(archive)?;
        let (name, option) = if is_zip { ("unzip", "-Z1") } else { ("tar", "-tf") };
        let path = self.path_of(archive)?;
        let mut command = Command::new(self.program(name, Path::new(&path))?);
        // Without the agent's `PATH`, `tar` takes its decompressor from the system.
        command.current_dir("/").env_clear().envs([("PATH", "/usr/bin:/bin"), ("LC_ALL", "C.UTF-8")]);
        let (code, output) = self.output_of(command.args([option, &path]))?;
        (code == 0).then_some(output)
    }

    fn size_of(&self, file: &Location) -> Option<u64> {
        size_of_file(file)
    }

    fn can_enter(&self, folder: &Location) -> bool {
        can_enter(folder)
    }

    fn git(&self, folder: &Location, args: &[&str]) -> Option<String> {
        let is_reading =
            READING.contains(args.first()?) || matches!(args, ["config", "--get", ..] | ["worktree", "list", ..]);
        if !is_reading || REDIRECTING_VARIABLES.iter().any(|name| self.variables.contains_key(OsStr::new(name))) {
            return None;
        }
        let (code, output) = self.run(folder, &self.settings_without_filters(folder)?, args)?;
        (code == 0).then_some(output)
    }
}
