//! The file system as one call sees it: each operation that a guest can ask for, with the checks that it needs.

mod budget;
mod cleaned;
mod excerpt;
mod open_file;
mod replace;
mod staged;
mod usage;
mod walk;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{Dir, FileType, Metadata, MetadataExt, OpenOptions, OpenOptionsExt, ReadDir};
use hookcell_protocol::names::fits;
use rustix::fs::{AtFlags, OFlags, Timestamps};
use rustix::io::Errno;

pub(crate) use self::budget::Descriptors;
use self::budget::{Budget, Slot};
pub(crate) use self::excerpt::Excerpt;
pub use self::open_file::OpenFile;
pub(crate) use self::usage::Usage;
pub(crate) use self::walk::{Found, Last};
use crate::os::files;
use crate::{Denial, FileError, PathRules, Refusal, Refusals, Want, Wanted, Workspace};

type Result<T> = std::result::Result<T, FileError>;

/// The files of one call. Each operation takes an absolute path as the hook spelled it, and notes any refusal.
pub struct View {
    pub(crate) rules: PathRules,
    /// The folder behind `/state`, if that is granted.
    state: Option<Arc<Dir>>,
    pub(crate) budget: Budget,
    /// The open files whose new contents may not be in place yet.
    rewrites: Mutex<Vec<Weak<OpenFile>>>,
}

/// How to open a path.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "these are the flags of `open`")]
pub struct OpenMode {
    pub follow: bool,
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    pub folder_only: bool,
}

/// What a path turned out to be.
pub enum Opened {
    /// A regular file.
    File(Arc<OpenFile>),
    /// Only a path: whatever is done through it is walked and judged anew.
    Folder(PathBuf),
}

/// A folder that is being listed.
pub struct Listing {
    entries: ReadDir,
    path: PathBuf,
    _slot: Slot,
}

/// One step of a listing.
pub enum Listed {
    /// A name, and its kind.
    Entry(String, FileType),
    /// There are no more.
    End,
    /// Many hidden names have gone by. Others need the thread, and a deadline may have passed.
    NothingYet,
}

impl View {
    /// `state` is the folder that a component sees as `/state`.
    pub fn new(rules: PathRules, state: Option<Dir>) -> Self {
        let state = state.map(Arc::new);
        Self { rules, budget: Budget::new(state.clone()), state, rewrites: Mutex::default() }
    }

    /// Where the call runs.
    pub fn workspace(&self) -> &Workspace {
        self.rules.workspace()
    }

    /// All that this call is refused is noted here.
    pub fn refusals(&self) -> &Refusals {
        &self.budget.refusals
    }

    /// The last limit that the guest ran into.
    pub fn limit_reached(&self) -> Option<Denial> {
        self.budget.limit_reached()
    }

    /// Where the guest starts.
    pub fn root(&self) -> &Path {
        &self.rules.workspace().root
    }

    pub(crate) fn state_folder(&self) -> io::Result<Dir> {
        self.state.as_ref().ok_or(Errno::NOENT)?.try_clone()
    }

    /// Asks the rules, and notes nothing. The path has its links and `..` resolved.
    pub fn check(&self, path: &Path, want: Want) -> std::result::Result<(), Denial> {
        self.rules.check(path, want)
    }

    /// Asks the rules, and notes a refusal.
    pub(crate) fn require(&self, path: &Path, want: Want) -> Result<()> {
        let Err(denial) = self.rules.check(path, want) else {
            return if want.changes() { self.require_no_credentials(path, want) } else { Ok(()) };
        };
        let is_program = self.rules.reach.base.is_some();
        // A program can see for itself what exists, and looks for much that does not.
        let needs_file = matches!(want, Want::Cross | Want::Read | Want::Remove);
        if is_program
            && needs_file
            && let Err(error) = path.symlink_metadata()
        {
            return Err(error.into());
        }
        let grant = self.rules.remedy(path, want, denial);
        let is_wanted = is_program && grant.is_some() && denial != Denial::Secret && !is_cache(path, self.root());
        let refusal = Refusal::File { path: path.into(), why: denial, grant };
        if is_wanted {
            self.refusals().note_wanted(Wanted { path: path.into(), want, refusal: refusal.clone() });
        }
        self.refusals().note(refusal);
        match denial {
            Denial::NotReadable if self.rules.reach.reads_freely => Ok(()),
            _ if denial.hides() && !want.changes() => Err(FileError::Invisible),
            _ => Err(self.budget.error_for(denial)),
        }
    }

    /// Notes a refused read that most likely changes nothing for the program.
    pub(crate) fn refuse_quietly(&self, path: &Path) -> FileError {
        let grant = Some(self.rules.grant_of(path, Want::Read));
        self.refusals().note_harmless(Refusal::File { path: path.into(), why: Denial::NotReadable, grant });
        self.budget.error_for(Denial::NotReadable)
    }

    /// Whether the path lies in a confined program's own temp or state folder.
    pub(crate) fn is_private(&self, path: &Path) -> bool {
        self.rules.reach.is_private(path)
    }

    /// Notes a regular file that a program has opened for reading, if it may be more of its code.
    pub(crate) fn note_read(&self, path: &Path) {
        /// What lies in these is not the hook's own code.
        const LIBRARY_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "vendor"];
        let is_library = |inside: &Path| inside.iter().any(|name| LIBRARY_FOLDERS.iter().any(|known| name == *known));
        let around = self.rules.reach.own_folders.iter().filter(|folder| files::lies_in(path, folder));
        let mut inside_own = around.filter_map(|folder| path.strip_prefix(folder).ok());
        if inside_own.any(|inside| !is_library(inside)) && !self.is_private(path) {
            self.refusals().note_own_file(path);
        }
    }

    /// Notes an error that a program gets for a bound of hookcell's, and would not get from the kernel.
    pub(crate) fn note_own_error(&self, path: &Path, error: Option<Errno>) {
        const MOST_NAME_BYTES: usize = 255;
        let why = match error {
            Some(Errno::NAMETOOLONG) if path.iter().all(|name| name.len() <= MOST_NAME_BYTES) => Denial::LongPath,
            Some(Errno::MFILE) => Denial::SharedOpenLimit,
            _ => return,
        };
        if self.rules.reach.base.is_some() {
            self.refusals().note(Refusal::File { path: path.into(), why, grant: None });
        }
    }

    /// All that could be read lies in these, so the kernel may refuse the rest.
    pub(crate) fn readable_bound(&self) -> Vec<&Path> {
        let reach = &self.rules.reach;
        if reach.reads_freely {
            return vec![Path::new("/")];
        }
        let granted = reach.grants.iter().flat_map(|grant| grant.places()).map(PathBuf::as_path);
        reach.base.as_ref().map_or_else(Vec::new, |base| base.outer_bound(granted))
    }

    /// The paths that are granted for writing. They need not exist, and their last names may be patterns.
    pub(crate) fn write_grants(&self) -> impl Iterator<Item = &Path> {
        self.rules.reach.grants.iter().filter(|grant| grant.writable).map(|grant| grant.path.as_path())
    }

    pub(crate) fn spells_a_secret(&self) -> bool {
        let mut spelled = self.rules.reach.grants.iter().filter_map(|grant| grant.exact_spelling());
        spelled.any(|path| self.rules.off_limits().is_secret(path))
    }

    /// The kind of thing at `path`, and its metadata if the guest may read it.
    pub fn stat(&self, path: &Path, follow: bool) -> Result<(FileType, Option<Metadata>)> {
        // Every SDK guest asks this as it starts.
        if self.rules.grants_nothing() && self.root().starts_with(path) && !self.rules.is_state(path) {
            return Ok((FileType::dir(), None));
        }
        let found = self.walk(path, last(follow), Want::Cross)?;
        let metadata = found.metadata()?;
        Ok((metadata.file_type(), self.rules.check(&found.path, Want::Read).ok().map(|()| metadata)))
    }

    /// What a link holds. Its target is judged when it is followed.
    pub fn read_link(&self, path: &Path) -> Result<PathBuf> {
        let found = self.walk(path, Last::Itself, Want::Cross)?;
        Ok(found.folder.read_link_contents(&found.name)?)
    }

    /// Opens a regular file or a folder, and nothing else.
    pub fn open(&self, path: &Path, mode: OpenMode) -> Result<Opened> {
        let changes = mode.write || mode.create || mode.truncate;
        let follow = mode.follow && !(mode.create && mode.exclusive);
        let found = self.walk(path, last(follow), if changes { Want::Write } else { Want::Cross })?;
        let creates = match found.metadata() {
            Ok(_) if mode.create && mode.exclusive => return Err(Errno::EXIST.into()),
            Ok(metadata) if metadata.is_dir() && changes => return Err(Errno::ISDIR.into()),
            Ok(metadata) if metadata.is_dir() => return Ok(Opened::Folder(found.path)),
            Ok(metadata) if metadata.is_symlink() => return Err(Errno::LOOP.into()),
            Ok(_) if mode.folder_only => return Err(Errno::NOTDIR.into()),
            // Merely opening a device or a FIFO can have effects.
            Ok(metadata) if !metadata.is_file() => return Err(self.budget.refuse(&found.path, Denial::NotRegular)),
            Ok(_) => false,
            Err(error) if mode.create && !mode.folder_only && files::is_absent(&error) => true,
            Err(error) => return Err(error.into()),
        };
        self.require(&found.path, Want::Read)?;
        // A rewrite also holds its folder, and a second handle.
        let slot = self.budget.open(&found.path, if mode.truncate && !creates { 3 } else { 1 })?;
        if creates {
            self.budget.create(&found.path)?;
        }
        let mut options = OpenOptions::new();
        options.read(true).write(changes).create(creates).create_new(creates && mode.exclusive);
        let mut file = self.open_regular(&found, &mut options)?;
        if changes {
            self.require_one_link(&Metadata::from_file(&file)?, &found.path)?;
            // Only now, when the handle is known to be the right file.
            files::drop_set_id(&file)?;
        } else if let Some(copy) = self.cleaned_copy(&file, &found.path)? {
            // A component is written for the sandbox, and so knows that it gets no credentials.
            self.refusals().note_harmless(self.credentials_refusal(&found.path, Want::Read));
            file = copy.file;
        }
        let mut rewrite = None;
        if mode.truncate {
            match self.begin_rewrite(&found, &file) {
                Some((new, begun)) => (file, rewrite) = (new, Some(begun)),
                None => file.set_len(0)?,
            }
        }
        let is_rewrite = rewrite.is_some();
        let open = Arc::new(OpenFile {
            file,
            path: found.path,
            writable: mode.write,
            budget: self.budget.clone(),
            rewrite: Mutex::new(rewrite),
            deadline: self.rules.deadline,
            _slot: slot,
        });
        if is_rewrite {
            self.note_rewrite(&open);
        }
        Ok(Opened::File(open))
    }

    fn open_regular(&self, found: &Found, options: &mut OpenOptions) -> Result<File> {
        options.follow(FollowSymlinks::No).custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed());
        let file = found.folder.open_with(&found.name, options)?.into_std();
        if !file.metadata()?.is_file() {
            return Err(self.budget.refuse(&found.path, Denial::NotRegular));
        }
        Ok(file)
    }

    /// Another name of the file may lie outside the grants.
    fn require_one_link(&self, metadata: &Metadata, path: &Path) -> Result<()> {
        if metadata.nlink() > 1 && !metadata.is_dir() {
            return Err(self.budget.refuse(path, Denial::HardLinked));
        }
        Ok(())
    }

    /// Starts a listing, for [`Self::next_entry`].
    pub fn list(&self, path: &Path) -> Result<Listing> {
        let found = self.walk(path, Last::Followed, Want::Read)?;
        // cap-std keeps two descriptors for a listing.
        let slot = self.budget.open(&found.path, 2)?;
        let entries = found.folder.open_dir_nofollow(&found.name)?.entries()?;
        Ok(Listing { entries, path: found.path, _slot: slot })
    }

    /// The next entry that the guest may see. WASI cannot spell a name that is not UTF-8.
    pub fn next_entry(&self, listing: &mut Listing) -> Result<Listed> {
        for _ in 0..256 {
            let Some(entry) = listing.entries.next().transpose()? else { return Ok(Listed::End) };
            if let Ok(name) = entry.file_name().into_string()
                && self.rules.check(&listing.path.join(&name), Want::Cross).is_ok()
            {
                return Ok(Listed::Entry(name, entry.file_type()?));
            }
        }
        Ok(Listed::NothingYet)
    }

    /// Makes one folder.
    pub fn make_folder(&self, path: &Path) -> Result<()> {
        let found = self.walk(path, Last::Itself, Want::MakeFolder)?;
        self.budget.create(&found.path)?;
        Ok(found.folder.create_dir(&found.name)?)
    }

    /// Removes an empty folder.
    pub fn remove_folder(&self, path: &Path) -> Result<()> {
        let found = self.walk(path, Last::Itself, Want::Remove)?;
        Ok(found.folder.remove_dir(&found.name)?)
    }

    /// Removes a file or a link.
    pub fn remove_file(&self, path: &Path) -> Result<()> {
        let found = self.walk(path, Last::Itself, Want::Remove)?;
        Ok(found.folder.remove_file(&found.name)?)
    }

    /// Sets the times of a path that may be written.
    pub fn set_times(&self, path: &Path, follow: bool, times: &Timestamps) -> Result<()> {
        let found = self.walk(path, last(follow), Want::Write)?;
        self.require_one_link(&found.metadata()?, &found.path)?;
        Ok(rustix::fs::utimensat(&found.folder, &found.name, times, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    /// Likewise for an open file.
    pub fn set_file_times(&self, open: &OpenFile, times: &Timestamps) -> Result<()> {
        self.require(&open.path, Want::Write)?;
        self.require_one_link(&Metadata::from_file(&open.file)?, &open.path)?;
        Ok(rustix::fs::futimens(&open.file, times)?)
    }

    /// A guest cannot follow a link out of its grants, but the tools that come after it would.
    pub fn refuse_link(&self, path: &Path) -> FileError {
        if path.as_os_str().len() > files::MAX_PATH_BYTES {
            return Errno::NAMETOOLONG.into();
        }
        self.budget.refuse(&files::normalize(path), Denial::Link)
    }
}

impl Found {
    pub fn metadata(&self) -> io::Result<Metadata> {
        self.folder.symlink_metadata(&self.name)
    }
}

/// Whether the path lies in a cache, for which no grant is proposed.
fn is_cache(path: &Path, root: &Path) -> bool {
    const CACHES: [&str; 7] =
        ["__pycache__", ".cache", ".npm", ".*_cache", ".eslintcache", ".node_repl_history", ".python_history"];
    let mut names = path.strip_prefix(root).unwrap_or(path).iter().filter_map(|name| name.to_str());
    names.any(|name| CACHES.iter().any(|entry| fits(entry, name)))
}

fn last(follow: bool) -> Last {
    if follow { Last::Followed } else { Last::Itself }
}
