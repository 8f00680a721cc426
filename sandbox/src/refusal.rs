//! What a hook was refused, why, and what would allow it. One call has one [`Refusals`], in which all of them are noted.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hookcell_protocol::{Grant, HostGrant};

use crate::limits::{self, Count, Size};
use crate::os::files;
use crate::{Loaded, Shortened, StandIn, Want};

/// Enough for a linter that reads a whole project.
const MOST_WANTED: usize = 10_000;
const OVERFLOW: &str = "more than 10,000 refused things";
/// A hook chooses the names of hosts and programs, so only their start is kept.
pub(crate) const NAME_CHARS: usize = 200;

/// Something that the sandbox did not let a hook do.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Refusal {
    /// A file or a folder.
    File {
        /// With its links and `..` resolved.
        path: PathBuf,
        /// The rule that applied.
        why: Denial,
        /// What would lift it.
        grant: Option<Grant>,
    },
    /// A connection or a request.
    Connection {
        /// `host:port`.
        to: String,
        /// The rule that applied.
        why: NetDenial,
        /// What would lift it.
        grant: Option<HostGrant>,
    },
    /// A command tried to look a name up by itself, not through its proxy.
    LookUp,
    /// A component tried to run this program.
    Program(String),
    /// Something that no grant gives a command.
    Feature {
        /// Its kind.
        feature: Feature,
        /// What was asked for, such as a socket's path or a system call's name.
        what: String,
    },
}

/// What a confined command never has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
#[expect(missing_docs, reason = "each message says it")]
pub enum Feature {
    #[error("a confined command cannot see or signal other processes")]
    Processes,
    #[error("a confined command has no such sockets")]
    Sockets,
    #[error("a confined command cannot use this part of the system")]
    System,
}

impl Refusal {
    /// hookcell could not open a file for the command, or one that would tell what the command needs.
    pub fn shortage() -> Self {
        Self::Feature { feature: Feature::System, what: "more open files or memory than hookcell had left".into() }
    }

    /// Whether it is of something that a tool keeps for itself, and makes again when it must. What else a cache holds
    /// may be the very thing that a guard looks for.
    fn only_costs_time(&self) -> bool {
        const KEPT: [&str; 7] = [
            "__pycache__",
            ".ruff_cache",
            ".mypy_cache",
            ".pytest_cache",
            ".eslintcache",
            ".node_repl_history",
            ".python_history",
        ];
        let Self::File { path, why, .. } = self else { return false };
        let lies_in = |names: &[&str]| path.iter().filter_map(|name| name.to_str()).any(|name| names.contains(&name));
        match why {
            Denial::NotWritable | Denial::NeverWritable => lies_in(&KEPT),
            Denial::NotReadable => lies_in(&KEPT[..1]) && path.extension().is_some_and(|extension| extension == "pyc"),
            _ => false,
        }
    }

    /// The grant that would lift it, if any would.
    pub fn grant(&self) -> Option<Grant> {
        match self {
            Self::File { grant, .. } => grant.clone(),
            Self::Connection { grant, .. } => grant.clone().map(Grant::Net),
            Self::LookUp | Self::Feature { .. } => None,
            Self::Program(name) => Some(Grant::Exec(name.clone())),
        }
    }
}

/// A path that a confined program was refused, that a grant could give, and that is neither a secret nor a cache.
#[derive(Debug, Clone)]
pub struct Wanted {
    /// With its links and `..` resolved.
    pub path: PathBuf,
    /// What the program tried there.
    pub want: Want,
    /// What it was told.
    pub refusal: Refusal,
}

/// What one call was refused. Each list is in order, bounded, and free of repeats.
#[derive(Debug, Default)]
pub struct Heard {
    /// The first refusals of any kind.
    pub refused: Vec<Refusal>,
    /// Those that may have changed a program's answer: all but what is harmless by a stated reason.
    pub hindering: Vec<Refusal>,
    /// The files that a command read in its scripts' folders or its plugin, which may be more of its code.
    pub own_files_read: Vec<PathBuf>,
    /// The other code that it loaded.
    pub loaded: Loaded,
    /// Whether it connected to its proxy.
    pub used_proxy: bool,
    /// The paths that it lacked a grant for.
    pub wanted: Vec<Wanted>,
    /// The connections and look-ups that it lacked a grant for.
    pub wanted_network: Vec<Refusal>,
    /// In a run with a layer: the paths that it looked for, that only the layer has if any, and that it has no grant for.
    pub missing: BTreeSet<PathBuf>,
    /// Whether a process that it started was still there at its end, and so was killed.
    pub left_a_process: bool,
    /// The private folders that the command had in place of the user's.
    pub stand_ins: Vec<StandIn>,
    /// The files that it emptied or replaced, oldest first. Those that had grown again may be left out.
    pub shortened: Vec<Shortened>,
    /// Whether its `stat` and the like were seen.
    pub watches_looks: bool,
    /// Past the limit: for each reason, the folder that holds all the other files that were refused for it.
    overflow: Vec<(Denial, PathBuf)>,
    is_wanted: HashSet<(PathBuf, Want)>,
    is_hindering: HashSet<Refusal>,
    is_own_file: HashSet<PathBuf>,
}

impl Heard {
    fn note_overflow(&mut self, path: PathBuf, why: Denial) {
        match self.overflow.iter_mut().find(|(known, _)| *known == why) {
            Some((_, folder)) => while !path.starts_with(&folder) && folder.pop() {},
            None => self.overflow.push((why, path)),
        }
    }
}

/// Where a call's view, hosts and supervisor note what they refuse. Its clones share one record.
#[derive(Clone, Default)]
pub struct Refusals(Arc<Mutex<Heard>>);

impl Refusals {
    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes a refusal that may change what the hook does.
    pub fn note(&self, refusal: Refusal) {
        self.note_harmless(refusal.clone());
        if refusal.only_costs_time() {
            return;
        }
        let mut heard = self.heard();
        if matches!(refusal, Refusal::LookUp | Refusal::Connection { why: NetDenial::NotGranted, .. }) {
            add_new(&mut heard.wanted_network, refusal.clone());
        }
        // What a hook does without is taken out later. So past the limit, a refusal is kept as the widest of its kind.
        let refusal = match refusal {
            _ if heard.hindering.len() < MOST_WANTED || heard.is_hindering.contains(&refusal) => refusal,
            Refusal::File { path, why, .. } => return heard.note_overflow(path, why),
            Refusal::Connection { .. } | Refusal::LookUp => Refusal::LookUp,
            Refusal::Feature { feature, .. } => Refusal::Feature { feature, what: OVERFLOW.into() },
            Refusal::Program(_) => Refusal::Program(OVERFLOW.into()),
        };
        if heard.is_hindering.insert(refusal.clone()) {
            heard.hindering.push(refusal);
        }
    }

    /// Notes a refusal that changes nothing for the hook. The caller states why that is so.
    pub fn note_harmless(&self, refusal: Refusal) {
        add_new(&mut self.heard().refused, refusal);
    }

    /// Notes a file that a command read in its script's folder or its plugin.
    pub(crate) fn note_own_file(&self, path: &Path) {
        let mut heard = self.heard();
        if heard.own_files_read.len() < MOST_WANTED && heard.is_own_file.insert(path.to_owned()) {
            heard.own_files_read.push(path.to_owned());
        }
    }

    /// The first of those.
    pub(crate) fn own_files_read(&self, most: usize) -> Vec<PathBuf> {
        self.heard().own_files_read.iter().take(most).cloned().collect()
    }

    pub(crate) fn note_loaded(&self, note: impl FnOnce(&mut Loaded)) {
        note(&mut self.heard().loaded);
    }

    pub(crate) fn note_shortened(&self, keep: impl FnOnce() -> Option<Shortened>) {
        /// Each holds two descriptors.
        const MOST_SHORTENED: usize = 64;
        let shortened = &mut self.heard().shortened;
        shortened.retain(Shortened::has_lost_most);
        if shortened.len() < MOST_SHORTENED {
            shortened.extend(keep());
        }
    }

    pub(crate) fn note_proxy_used(&self) {
        self.heard().used_proxy = true;
    }

    pub(crate) fn note_left_process(&self) {
        self.heard().left_a_process = true;
    }

    pub(crate) fn note_missing(&self, path: &Path) {
        let missing = &mut self.heard().missing;
        if missing.len() < MOST_WANTED {
            missing.insert(path.to_owned());
        }
    }

    /// Has a command's `stat` and its kin heard too, which makes them several times slower. Call it before the run.
    pub fn watch_looks(&self) {
        self.heard().watches_looks = true;
    }

    pub(crate) fn watches_looks(&self) -> bool {
        self.heard().watches_looks
    }

    pub(crate) fn note_stand_in(&self, variable: &'static str, folder: PathBuf) {
        let heard = &mut *self.heard();
        heard.stand_ins.push(StandIn::new(variable, folder, heard.watches_looks));
    }

    /// Notes a resolved path that a command makes or changes.
    pub(crate) fn note_made(&self, path: &Path) {
        self.heard().stand_ins.iter_mut().for_each(|stand_in| stand_in.note_made(path));
    }

    /// Notes a path as a command spelled it.
    pub(crate) fn note_look(&self, path: &Path, is_listing: bool) {
        if self.watches_looks() {
            let path = files::resolve(path);
            self.heard().stand_ins.iter_mut().for_each(|stand_in| stand_in.note_look(&path, is_listing));
        }
    }

    pub(crate) fn note_wanted(&self, wanted: Wanted) {
        let mut heard = self.heard();
        if heard.wanted.len() < MOST_WANTED && heard.is_wanted.insert((wanted.path.clone(), wanted.want)) {
            heard.wanted.push(wanted);
        }
    }

    /// All that was noted so far.
    pub fn take(&self) -> Heard {
        let mut heard = std::mem::take(&mut *self.heard());
        heard.hindering.extend(heard.overflow.drain(..).map(|(why, path)| Refusal::File { path, why, grant: None }));
        heard
    }
}

fn add_new(list: &mut Vec<Refusal>, refusal: Refusal) {
    if list.len() < limits::REFUSALS && !list.contains(&refusal) {
        list.push(refusal);
    }
}

/// Why a connection is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
#[expect(missing_docs, reason = "each message says it")]
pub enum NetDenial {
    #[error("connecting to it is not granted")]
    NotGranted,
    #[error("its name leads to a private address")]
    Private,
    #[error("the hook reached the limit of {} requests", limits::REQUESTS)]
    RequestLimit,
    #[error("the hook reached the limit of {} of HTTP bodies", Size(limits::BODY_BYTES))]
    BodyLimit,
    #[error("the request is malformed, or of a kind that is not passed on; https takes CONNECT")]
    Malformed,
    #[error("the request's Host header names another host, and a proxy must replace it")]
    OtherHost,
    #[error("the head of its answer is too large or malformed")]
    BadAnswer,
    #[error("it did not accept the connection within half a second")]
    Busy,
    #[error("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY names a proxy that is neither http:// nor socks5://")]
    Upstream,
}

/// Why a path is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
#[expect(missing_docs, reason = "each message says it")]
pub enum Denial {
    #[error("reading it is not granted")]
    NotReadable,
    #[error("writing it is not granted")]
    NotWritable,
    #[error("it is a secret, hidden unless the settings spell that very path")]
    Secret,
    #[error("the hook's \"hide\" list covers it")]
    Hidden,
    #[error("it is never visible to a hook")]
    NeverVisible,
    #[error("it is never writable by a hook")]
    NeverWritable,
    #[error("it is granted as a single file, so it cannot be removed or become a folder")]
    SingleFile,
    #[error("a hook cannot create this link")]
    Link,
    #[error("it is not a regular file")]
    NotRegular,
    #[error("it has several hard links, so it cannot be changed in place")]
    HardLinked,
    #[error("this folder cannot be renamed to there, or holds a link or a guarded name; `mv` can copy it")]
    FolderMove,
    #[error("a hook cannot exchange two names in one step")]
    Exchange,
    #[error("its path is longer or deeper than a hook's may be")]
    LongPath,
    #[error("a program cannot be run from a grant that was created or replaced while the hook ran")]
    NewProgram,
    #[error("its new contents could not be put in place, so it was left as it was")]
    NotReplaced,
    #[error("the hook reached the limit of {} open files", limits::OPEN_FILES)]
    OpenLimit,
    #[error("the hooks together reached the limit of half the process's open files")]
    SharedOpenLimit,
    #[error("the hook reached the limit of {} written", Size(limits::WRITTEN_BYTES as usize))]
    WriteLimit,
    #[error("the hook reached the limit of {} files created", Count(limits::CREATED_FILES))]
    CreateLimit,
    #[error(
        "the hook's @state reached the limit of {} or {} files",
        Size(limits::STATE_BYTES as usize),
        Count(limits::STATE_FILES)
    )]
    StateLimit,
    #[error("the hook's time ran out")]
    OutOfTime,
    #[error("hookcell had too few open files or too little memory left to check it; `ulimit -n` raises the first")]
    Unchecked,
}

/// How a file operation fails.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The rules or a limit forbid it.
    #[error(transparent)]
    Refused(Denial),
    /// A secret or hidden file reads as one that does not exist.
    #[error("no such file")]
    Invisible,
    /// The guest keeps running into a limit, and must be stopped.
    #[error("it went on after that")]
    Runaway,
    /// The system refused it.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<rustix::io::Errno> for FileError {
    fn from(errno: rustix::io::Errno) -> Self {
        Self::Io(errno.into())
    }
}

impl Denial {
    pub(crate) fn hides(self) -> bool {
        matches!(self, Self::Secret | Self::Hidden | Self::NeverVisible)
    }

    /// Whether the hook has used something up.
    pub fn is_limit(self) -> bool {
        matches!(
            self,
            Self::OpenLimit | Self::SharedOpenLimit | Self::WriteLimit | Self::CreateLimit | Self::StateLimit
        )
    }
}
