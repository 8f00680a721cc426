//! What a hook was refused, why, and what would allow it. One call has one [`Refusals`], in which all of them are noted.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hookcell_protocol::{Grant, HostGrant};

use crate::Want;
use crate::limits::{self, Count, Size};

/// Enough for a linter that reads a whole project.
const MOST_WANTED: usize = 10_000;
/// A hook chooses the names of hosts and programs, so only their start is kept.
pub(crate) const NAME_CHARS: usize = 200;

/// Something that the sandbox did not let a hook do.
#[derive(Debug, Clone, PartialEq, Eq)]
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
}

impl Refusal {
    /// The grant that would lift it, if any would.
    pub fn grant(&self) -> Option<Grant> {
        match self {
            Self::File { grant, .. } => grant.clone(),
            Self::Connection { grant, .. } => grant.clone().map(Grant::Net),
            Self::LookUp => None,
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
    /// The paths that it lacked a grant for.
    pub wanted: Vec<Wanted>,
    /// The connections and look-ups that it lacked a grant for.
    pub wanted_network: Vec<Refusal>,
    is_wanted: HashSet<(PathBuf, Want)>,
}

impl Heard {
    /// The first refusal that may have changed a program's answer, and that a grant would lift.
    pub fn first_unmet_need(&self) -> Option<&Refusal> {
        self.wanted.first().map(|wanted| &wanted.refusal).or(self.wanted_network.first())
    }
}

/// Where a call's view, hosts and supervisor note what they refuse. Its clones share one record.
#[derive(Clone, Default)]
pub struct Refusals(Arc<Mutex<Heard>>);

impl Refusals {
    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes a refusal, unless it is known.
    pub fn note(&self, refusal: Refusal) {
        let add_to = |list: &mut Vec<Refusal>| {
            if list.len() < limits::REFUSALS && !list.contains(&refusal) {
                list.push(refusal.clone());
            }
        };
        let mut heard = self.heard();
        add_to(&mut heard.refused);
        if matches!(refusal, Refusal::LookUp | Refusal::Connection { why: NetDenial::NotGranted, .. }) {
            add_to(&mut heard.wanted_network);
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
        std::mem::take(&mut self.heard())
    }
}

/// Why a connection is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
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
}

/// Why a path is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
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
    #[error("a hook cannot create links")]
    Link,
    #[error("it is not a regular file")]
    NotRegular,
    #[error("it has several hard links, so it cannot be changed in place")]
    HardLinked,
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
