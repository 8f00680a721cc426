//! Makes a program's file calls for it. Every verdict is `rules`'s, and every call acts on the very name that was
//! judged, through a handle to its folder, without following a link.
//!
//! In its private folders a program may also make links and move folders. That is safe because whatever follows a
//! link is judged at its target, and because nothing but a plain file moves out.
//!
//! Each answer that the kernel would not give is noted as a refusal, unless a comment says why it changes nothing.

mod credentials;
mod execute;
mod names;
mod settings;

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use rustix::fs::{self, AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags, Timestamps};
use rustix::io::Errno;

use super::call::{Answer, Call};
use super::channels::Channels;
use super::invocation::name_of;
use super::loads::Loads;
use super::probes::Probes;
use super::shadow::Shadow;
use super::special::{self, Special};
use crate::confine::{Confinement, PrivateFolders, environment, is_scratch_of};
use crate::limits;
use crate::os::files;
use crate::view::{Found, Last, Usage};
use crate::{Denial, Shortened, View, Want};

type Result<T> = std::result::Result<T, Errno>;

/// Added to every open, so that nothing blocks the supervisor or outlives a check.
const CAREFUL: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);
/// The program's own flags that are passed on.
const PASSED: OFlags = OFlags::ACCMODE.union(OFlags::APPEND).union(OFlags::DIRECTORY).union(OFlags::SYNC);

/// These read a settings file for its text, so what is missing from it may be what a guard looks for.
#[rustfmt::skip]
const TEXT_TOOLS: &[&str] = &[
    "sh", "bash", "dash", "zsh", "busybox", "cat", "head", "tail", "cut", "sort", "tr", "grep", "sed", "awk", "gawk", "mawk",
    "perl", "jq", "yq", "cp", "cmp", "diff",
];

pub struct Files<'a> {
    pub channels: Channels<'a>,
    pub loads: Loads<'a>,
    view: &'a View,
    shadow: Shadow<'a>,
    folders: &'a PrivateFolders,
    /// Measured at the first write to it.
    is_state_full: Option<bool>,
    probes: Probes,
    /// Those of `/lib` and `/bin` that are links to their namesakes in `/usr`.
    merged: Vec<&'static Path>,
    first_grants: execute::FirstGrants<'a>,
}

impl<'a> Files<'a> {
    pub fn new(confinement: &'a Confinement) -> Self {
        let (view, folders) = (&confinement.view, &confinement.folders);
        let is_merged = |top: &&Path| std::fs::read_link(top).is_ok_and(|to| Path::new("/").join(to) == in_usr(top));
        Self {
            channels: Channels::new(confinement),
            loads: Loads::new(view),
            view,
            shadow: Shadow::new(confinement),
            folders,
            is_state_full: None,
            probes: Probes::default(),
            merged: ["/lib", "/bin"].map(Path::new).into_iter().filter(is_merged).collect(),
            first_grants: execute::FirstGrants::of(view),
        }
    }

    pub fn finish(&self) {
        self.shadow.finish();
        self.channels.remove_all();
    }

    pub fn has_layer(&self) -> bool {
        self.shadow.is_shared()
    }

    pub fn diverts_any(&self) -> bool {
        self.has_layer() || self.shadow.has_stand_ins()
    }

    /// What stands for the path in this run, if that is not the path itself.
    pub fn in_layer(&mut self, path: &Path) -> Option<PathBuf> {
        Some(self.shadow.divert(path, Want::Cross, false).ok()??.to).filter(|to| to.exists())
    }

    pub fn open(&mut self, call: &Call<'_>, path: &Path, flags: OFlags, mode: u32) -> Result<Answer> {
        let opened = |file| Answer::Opened { file, close_on_exec: flags.contains(OFlags::CLOEXEC) };
        let target = match special::open(call, path, flags)? {
            Special::Opened(file) => return Ok(opened(file)),
            Special::LeadsTo(target) => Some(target),
            Special::Ordinary => None,
        };
        let target = target.as_deref().unwrap_or(path);
        let answer = self.channels.open(call, target, flags, last(flags));
        let answer = answer.unwrap_or_else(|| self.open_ordinary(call, target, flags, mode).map(opened));
        answer.inspect_err(|errno| self.view.note_own_error(path, Some(*errno)))
    }

    fn open_ordinary(&mut self, call: &Call<'_>, path: &Path, mut flags: OFlags, mode: u32) -> Result<OwnedFd> {
        // Many disks give this answer, so every program that asks goes on to make a file with a name.
        if flags.contains(OFlags::TMPFILE) {
            return Err(Errno::OPNOTSUPP);
        }
        if path.as_os_str().as_bytes().ends_with(b"/") {
            flags |= OFlags::DIRECTORY;
        }
        let file = if flags.intersects(OFlags::ACCMODE | OFlags::CREATE | OFlags::TRUNC) {
            self.open_to_change(call, path, flags, mode)?
        } else if let Some(excerpt) = self.open_excerpt(call, path, flags) {
            return excerpt;
        } else {
            let path = self.place(path, Want::Read, false)?;
            self.shadow.note_read(&path);
            if self.probes.is_one(call, &path, flags, self.view) {
                return Err(self.view.refuse_quietly(&files::normalize(&path)).into());
            }
            match self.open_to_read(&path, flags, Some(call)) {
                Err(Errno::NOENT) => self.open_installed_bytecode(call, &path, flags).ok_or(Errno::NOENT)?,
                opened => opened?,
            }
        };
        fs::fcntl_setfl(&file, flags & (OFlags::APPEND | OFlags::NONBLOCK))?;
        Ok(file)
    }

    /// With a cache of its own, Python overlooks the bytecode that came with its library, and would compile all anew.
    /// That of a project or a plugin stays unused, as nobody has approved it.
    fn open_installed_bytecode(&self, call: &Call<'_>, cached: &Path, flags: OFlags) -> Option<OwnedFd> {
        let beside = environment::beside_module(cached, self.folders)?;
        let installed = files::resolve(&beside.with_file_name("__pycache__").join(beside.file_name()?));
        self.view.rules.is_installed(&installed).then(|| self.open_to_read(&installed, flags, Some(call)).ok())?
    }

    /// `reader` is the call that gets the file, if any does.
    fn open_to_read(&self, path: &Path, flags: OFlags, reader: Option<&Call<'_>>) -> Result<OwnedFd> {
        let passed = flags & PASSED | CAREFUL;
        if let Some(plain) = self.plain_form(path, last(flags))?
            && self.view.check(&plain, Want::Read).is_ok()
        {
            match fs::openat2(CWD, &plain, passed, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
                // The path has a link after all. One that is opened as a folder gives the second error.
                // The last two come from a service manager that withholds this call.
                Err(Errno::LOOP | Errno::NOTDIR | Errno::NOSYS | Errno::PERM) => {}
                opened => return self.checked_for_reading(opened?, &plain, reader),
            }
        }
        let found = self.view.walk(path, last(flags), Want::Read)?;
        self.require_file_or_folder(&found)?.ok_or(Errno::NOENT)?;
        self.checked_for_reading(fs::openat(&found.folder, &found.name, passed, Mode::empty())?, &found.path, reader)
    }

    /// Most paths are missing, or have no `..` and only the links that libraries have: `/lib`, and one to a neighbour.
    /// They take one verdict, and no walk. This is only a guess at such a path, which is opened without following links.
    fn plain_form(&self, path: &Path, last: Last) -> Result<Option<PathBuf>> {
        let kind_of = |path: &Path| fs::lstat(path).map(|stat| FileType::from_raw_mode(stat.st_mode));
        let mut kind = kind_of(path)?;
        let mut plain = match files::is_normal(path) {
            true => path.to_owned(),
            false if path.components().any(|part| part == Component::ParentDir) => return Ok(None),
            false => path.components().collect(),
        };
        if self.merged.iter().any(|top| files::lies_in(&plain, top) && plain != *top) {
            plain = in_usr(&plain);
        }
        if kind == FileType::Symlink && last == Last::Followed && self.view.check(&plain, Want::Read).is_ok() {
            let target = std::fs::read_link(&plain).unwrap_or_default();
            if target.file_name() == Some(target.as_os_str()) {
                plain.set_file_name(target);
                kind = kind_of(&plain)?;
            }
        }
        Ok(is_file_or_folder(kind).then_some(plain))
    }

    fn open_to_change(&mut self, call: &Call<'_>, path: &Path, flags: OFlags, mode: u32) -> Result<OwnedFd> {
        let is_new = flags.contains(OFlags::CREATE | OFlags::EXCL);
        if !flags.contains(OFlags::CREATE) {
            fs::lstat(self.place(path, Want::Read, false)?)?;
        }
        // A stand-in shows to `stat` only in a watched run. A program that makes a file exclusively seldom looks.
        let is_scratch =
            call.refusals.watches_looks() && self.view.write_grants().any(|file| is_scratch_of(file, path));
        // A copy is often a backup. If it seemed to be made, the script would go on to overwrite the original.
        let may_stand_in = (is_scratch && flags.contains(OFlags::CREATE)) || (is_new && !is_one_of(call, &["cp"]));
        let path = self.place(path, Want::Write, may_stand_in)?;
        let found = self.find(&path, if is_new { Last::Itself } else { last(flags) }, Want::Write)?;
        if is_new && found.metadata().is_ok() {
            return Err(Errno::EXIST);
        }
        let creates = self.require_file_or_folder(&found)?.is_none() && flags.contains(OFlags::CREATE);
        let mut mode = Mode::from_raw_mode(mode & 0o777);
        if creates {
            // Python's `os.open` asks for this by default, and an executable file would not open there again.
            if mode.bits() == 0o777 && self.view.rules.takes_only_data(&found.path) {
                mode = Mode::from_raw_mode(0o666);
            }
            mode &= !call.umask()?;
            self.charge_creation(&found.path)?;
        } else if !flags.contains(OFlags::TRUNC) {
            self.require_room(&found.path)?;
        }
        let creating = if creates { flags & (OFlags::CREATE | OFlags::EXCL) } else { OFlags::empty() };
        let file = fs::openat(&found.folder, &found.name, flags & PASSED | creating | CAREFUL, mode)?;
        let file = self.checked_for_writing(file, &found.path)?;
        if creates {
            fs::fchmod(&file, mode)?;
        } else if flags.contains(OFlags::TRUNC) {
            self.keep_contents(self.open_users_file(&found), &found);
            fs::ftruncate(&file, 0)?;
        }
        Ok(file)
    }

    /// Keeps what `old` holds, as the file that is `found` is to take its place.
    fn keep_contents(&self, old: Option<File>, found: &Found) {
        if let Some(old) = old {
            self.view.refusals().note_shortened(|| Shortened::keep(found, old, self.folders.temp()));
        }
    }

    /// The regular file of that name, for hookcell itself to read. `None` in a private folder.
    fn open_users_file(&self, found: &Found) -> Option<File> {
        if self.view.is_private(&found.path) || !found.metadata().ok()?.is_file() {
            return None;
        }
        let file = fs::openat(&found.folder, &found.name, CAREFUL, Mode::empty()).ok()?;
        let stat = fs::fstat(&file).ok()?;
        // A file with another name may be a secret.
        (stat.st_nlink == 1 && FileType::from_raw_mode(stat.st_mode).is_file()).then(|| file.into())
    }

    /// git dies if a file that `access` calls readable is not. The answer shows nothing that `stat` does not.
    pub fn access(&mut self, call: &Call<'_>, path: Option<PathBuf>) -> Result<Answer> {
        let Some(path) = path.filter(|path| path.is_file()) else { return Ok(Answer::Continue) };
        match self.open(call, &path, OFlags::RDONLY, 0) {
            Ok(_) => Ok(Answer::Continue),
            Err(_) => Err(Errno::NOENT),
        }
    }

    pub fn make_folder(&mut self, call: &Call<'_>, path: &Path, mode: u32) -> Result<Answer> {
        // `mkdir -p` opens a folder that it has made, but changes into one that was there, which fails in the layer.
        if self.has_layer() && self.in_layer(path).is_some_and(|to| to.is_dir() && self.view.is_private(&to)) {
            return Ok(Answer::Done);
        }
        if fs::lstat(path).is_ok() {
            return Err(Errno::EXIST);
        }
        // uv makes such an environment for one run, so its bytecode would only pile up. Python goes on without it.
        let compiled = environment::beside_module(path, self.folders);
        if compiled.is_some_and(|folder| name_of(&folder).starts_with(".tmp") && self.view.is_private(&folder)) {
            return Err(Errno::ROFS);
        }
        let path = self.place(path, Want::MakeFolder, false)?;
        let found = self.find(&path, Last::Itself, Want::MakeFolder)?;
        self.charge_creation(&found.path)?;
        // A folder that its owner cannot enter could not be cleared up.
        let mode = Mode::from_raw_mode(mode & 0o777) & !call.umask()? | Mode::RWXU;
        fs::mkdirat(&found.folder, &found.name, mode)?;
        fs::fchmod(fs::openat(&found.folder, &found.name, OFlags::DIRECTORY | CAREFUL, Mode::empty())?, mode)?;
        if self.view.check(&found.path, Want::Read).is_err() {
            self.probes.note_made(found.path);
        }
        Ok(Answer::Done)
    }

    pub fn remove(&mut self, path: &Path, is_folder: bool) -> Result<Answer> {
        let path = self.place(path, Want::Remove, false)?;
        self.shadow.note_removal(&path);
        let found = self.find(&path, Last::Itself, Want::Remove)?;
        let flags = if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        fs::unlinkat(&found.folder, &found.name, flags).map(|()| Answer::Done)
    }

    pub fn truncate(&mut self, call: &Call<'_>, path: &Path, length: u64) -> Result<Answer> {
        if length > limits::WRITTEN_BYTES {
            return Err(self.refuse_with(Errno::FBIG, path, Denial::WriteLimit));
        }
        let flags = if length == 0 { OFlags::WRONLY | OFlags::TRUNC } else { OFlags::WRONLY };
        fs::ftruncate(self.open_to_change(call, path, flags, 0)?, length).map(|()| Answer::Done)
    }

    /// Never a set-user-id bit. A folder that was closed would keep guards from their scripts, or could not be cleared up.
    /// Those bits change nothing for the program: its call succeeds, it can gain no privilege, and it loses no access.
    pub fn set_mode(&mut self, path: &Path, mode: u32) -> Result<Answer> {
        if let Some(answer) = self.channels.set_mode(path, mode) {
            return answer;
        }
        let path = self.place(path, Want::Write, false)?;
        let found = self.find(&path, Last::Followed, Want::Write)?;
        let kind = self.require_file_or_folder(&found)?.ok_or(Errno::NOENT)?;
        let file = fs::openat(&found.folder, &found.name, OFlags::PATH | CAREFUL, Mode::empty())?;
        self.checked_kind(&file, &found.path)?;
        self.require_one_link(&file, &found.path)?;
        let is_folder = kind == FileType::Directory;
        let mode = if is_folder { mode & 0o777 | 0o700 } else { mode & 0o777 };
        if is_folder && fs::fstat(&file)?.st_mode & 0o777 != mode {
            // The mode of a folder decides who can replace the never-writable names below it.
            self.view.require(&found.path, Want::Replace)?;
        }
        let file = File::from(file);
        let by_handle = crate::os::system::path_of(&file, found.path);
        fs::chmod(by_handle, Mode::from_raw_mode(mode)).map(|()| Answer::Done)
    }

    pub fn set_times(&mut self, path: &Path, last: Last, times: &Timestamps) -> Result<Answer> {
        let path = self.place(path, Want::Write, false)?;
        let found = self.find(&path, last, Want::Write)?;
        if self.view.is_private(&found.path) {
            fs::utimensat(&found.folder, &found.name, times, AtFlags::SYMLINK_NOFOLLOW)?;
        } else {
            self.view.set_times(&found.path, false, times)?;
        }
        Ok(Answer::Done)
    }

    /// The path to act on. A write that is discarded first gets its folders, and a copy of the file.
    fn place(&mut self, path: &Path, want: Want, is_new: bool) -> Result<PathBuf> {
        if let Some(own) = self.own_shared_memory(path) {
            return Ok(own);
        }
        let Some(diverted) = self.shadow.divert(path, want, is_new)? else { return Ok(path.to_owned()) };
        if want.changes() && diverted.to.symlink_metadata().is_err() {
            let is_folder = diverted.original.is_dir();
            let above = diverted.to.ancestors().skip(usize::from(!is_folder));
            let missing: Vec<&Path> = above.take_while(|folder| !folder.exists()).collect();
            for folder in missing.into_iter().rev() {
                let found = self.find(folder, Last::Itself, Want::MakeFolder)?;
                match fs::mkdirat(&found.folder, &found.name, Mode::RWXU) {
                    // Another run may share the layer.
                    Ok(()) | Err(Errno::EXIST) => {}
                    Err(errno) => return Err(errno),
                }
            }
            if diverted.original.is_file() && self.view.check(&diverted.original, Want::Read).is_ok() {
                self.copy(&diverted.original, &diverted.to)?;
            } else if diverted.original.is_file() {
                self.open_for_copy(&diverted.to)?;
            }
        }
        Ok(diverted.to)
    }

    /// Semaphores, and Python's memory for its workers, are kept in the run's temp folder. Any other name in
    /// `/dev/shm`, and any that is there already, may be meant for other processes, and so is refused aloud.
    fn own_shared_memory(&self, path: &Path) -> Option<PathBuf> {
        let name = path.as_os_str().to_str()?.strip_prefix("/dev/shm/").filter(|name| !name.contains('/'))?;
        let is_own = ["sem.", "pym-", "psm_"].iter().any(|start| name.starts_with(start)) && fs::lstat(path).is_err();
        is_own.then(|| self.folders.temp().join(format!(".shm-{name}")))
    }

    fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        let mut source = File::from(self.open_to_read(from, OFlags::NOFOLLOW, None)?).take(limits::WRITTEN_BYTES);
        std::io::copy(&mut source, &mut self.open_for_copy(to)?).map(drop).map_err(|_| Errno::IO)
    }

    fn open_for_copy(&self, path: &Path) -> Result<File> {
        let found = self.find(path, Last::Itself, Want::Write)?;
        self.require_file_or_folder(&found)?;
        let flags = OFlags::WRONLY | OFlags::CREATE | CAREFUL;
        let file = fs::openat(&found.folder, &found.name, flags, Mode::from_raw_mode(0o666))?;
        let file = self.checked_for_writing(file, &found.path)?;
        fs::ftruncate(&file, 0)?;
        Ok(file.into())
    }

    /// Walks to a name that is about to be changed.
    fn find(&self, path: &Path, last: Last, want: Want) -> Result<Found> {
        let found = self.view.walk(path, last, want)?;
        if self.shadow.takes_all_writes() && !self.view.is_private(&found.path) {
            return Err(self.refuse_with(Errno::ROFS, &found.path, Denial::NotWritable));
        }
        if want != Want::Remove || found.metadata().is_ok() {
            self.view.refusals().note_made(&found.path);
        }
        Ok(found)
    }

    /// Merely opening a device or a FIFO can have effects. `None` if there is no such name.
    fn require_file_or_folder(&self, found: &Found) -> Result<Option<FileType>> {
        match fs::statat(&found.folder, &found.name, AtFlags::SYMLINK_NOFOLLOW)
            .map(|stat| FileType::from_raw_mode(stat.st_mode))
        {
            Ok(FileType::Symlink) => Err(Errno::LOOP),
            Ok(kind) if is_file_or_folder(kind) => Ok(Some(kind)),
            Ok(_) => Err(self.view.budget.refuse(&found.path, Denial::NotRegular).into()),
            Err(Errno::NOENT) => Ok(None),
            Err(errno) => Err(errno),
        }
    }

    /// Notes a refusal for which programs expect a particular error.
    fn refuse_with(&self, errno: Errno, path: &Path, why: Denial) -> Errno {
        drop(self.view.budget.refuse(path, why));
        errno
    }

    /// The name may have been swapped since it was looked at, and `/proc` may be mounted under any name.
    fn checked_kind(&self, file: &OwnedFd, path: &Path) -> Result<FileType> {
        let stat = fs::fstat(file)?;
        let kind = FileType::from_raw_mode(stat.st_mode);
        let is_on_disk = fs::major(stat.st_dev) != 0;
        let is_in_proc = !is_on_disk && fs::fstatfs(file)?.f_type == fs::PROC_SUPER_MAGIC;
        if !is_file_or_folder(kind) || is_in_proc {
            return Err(self.view.budget.refuse(path, Denial::NotRegular).into());
        }
        Ok(kind)
    }

    fn checked_for_reading(&self, file: OwnedFd, path: &Path, reader: Option<&Call<'_>>) -> Result<OwnedFd> {
        if self.checked_kind(&file, path)?.is_dir() {
            return Ok(file);
        }
        // With its bytecode at hand, Python does not open a module.
        let module = environment::source_of_bytecode(path, self.folders);
        let code = module.as_deref().unwrap_or(path);
        self.view.note_read(code);
        if let Some(call) = reader {
            self.loads.note_read(call, code);
        }
        let file = File::from(file);
        let Some(copy) = self.view.cleaned_copy(&file, path)? else { return Ok(file.into()) };
        let refusal = self.view.credentials_refusal(path, Want::Read);
        if reader.is_some_and(|call| credentials::may_be_looked_for(call, path, &copy.lost_names, self.view)) {
            self.view.refusals().note(refusal);
        } else {
            // A tool needs the credentials in its settings only to log in to a host, where it then fails aloud.
            self.view.refusals().note_harmless(refusal);
        }
        Ok(copy.file.into())
    }

    /// The kernel would leave the set-user-id bit on a file that root writes.
    fn checked_for_writing(&self, file: OwnedFd, path: &Path) -> Result<OwnedFd> {
        self.checked_kind(&file, path)?;
        self.require_one_link(&file, path)?;
        files::drop_set_id(&file)?;
        Ok(file)
    }

    /// Another name of the file may lie outside the grants.
    fn require_one_link(&self, file: &OwnedFd, path: &Path) -> Result<()> {
        let stat = fs::fstat(file)?;
        if stat.st_nlink > 1 && FileType::from_raw_mode(stat.st_mode).is_file() && !self.view.is_private(path) {
            return Err(self.view.budget.refuse(path, Denial::HardLinked).into());
        }
        Ok(())
    }

    fn charge_creation(&mut self, path: &Path) -> Result<()> {
        if self.view.is_private(path) { self.require_room(path) } else { Ok(self.view.budget.create(path)?) }
    }

    /// In a full state, a program can still remove files and write them anew.
    fn require_room(&mut self, path: &Path) -> Result<()> {
        let Some(state) = self.folders.state.as_ref().filter(|state| path.starts_with(state)) else { return Ok(()) };
        // It may have made room since the last refusal.
        if self.is_state_full != Some(false) {
            let folder = Dir::open_ambient_dir(state, cap_std::ambient_authority()).map_err(|_| Errno::NOENT)?;
            self.is_state_full = Some(!Usage::of(&folder).fits());
        }
        if self.is_state_full == Some(true) {
            return Err(self.view.budget.refuse(path, Denial::StateLimit).into());
        }
        Ok(())
    }
}

/// Whether the caller's program has one of these names. It decides only how a refusal is noted.
fn is_one_of(call: &Call<'_>, programs: &[&str]) -> bool {
    std::fs::read_link(call.entry("exe")).is_ok_and(|program| programs.iter().any(|name| program.ends_with(name)))
}

fn in_usr(path: &Path) -> PathBuf {
    Path::new("/usr").iter().chain(path.iter().skip(1)).collect()
}

fn is_file_or_folder(kind: FileType) -> bool {
    matches!(kind, FileType::RegularFile | FileType::Directory)
}

fn last(flags: OFlags) -> Last {
    if flags.contains(OFlags::NOFOLLOW) { Last::Itself } else { Last::Followed }
}
