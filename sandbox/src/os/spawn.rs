//! Starts a program as the leader of a new session, so that it has no terminal and its processes can be told apart.
//!
//! The standard library can do that only by `fork`, which takes longer the more memory this process holds.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use rustix::process::Pid;

use super::system;

/// What to start. It inherits no variable.
#[derive(Debug, Clone)]
pub struct Program {
    /// A path, or a name to look up on the `PATH` of `variables`.
    pub name: PathBuf,
    /// The words after its name.
    pub args: Vec<OsString>,
    /// Its whole environment.
    pub variables: BTreeMap<OsString, OsString>,
    /// Its working folder.
    pub folder: PathBuf,
}

/// The three standard streams of a child, as one side holds them.
pub(crate) struct Pipes {
    pub input: OwnedFd,
    pub output: OwnedFd,
    pub errors: OwnedFd,
}

impl Pipes {
    /// Our ends, and the child's.
    pub fn pair() -> io::Result<(Self, Self)> {
        let (input, output, errors) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let ours = Self { input: input.1.into(), output: output.0.into(), errors: errors.0.into() };
        Ok((ours, Self { input: input.0.into(), output: output.1.into(), errors: errors.1.into() }))
    }
}

impl Program {
    /// A program with no variables yet.
    pub fn new(name: impl Into<PathBuf>, args: impl IntoIterator<Item = impl Into<OsString>>, folder: &Path) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self { name: name.into(), args, variables: BTreeMap::new(), folder: folder.to_owned() }
    }

    /// Sets a variable.
    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.variables.insert(name.as_ref().to_owned(), value.as_ref().to_owned());
    }

    /// Sets each of these variables.
    pub fn set_all(&mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) {
        for (name, value) in variables {
            self.set(name, value);
        }
    }

    /// The file that will run.
    pub fn file(&self) -> io::Result<PathBuf> {
        if self.name.as_os_str().as_encoded_bytes().contains(&b'/') {
            return Ok(self.name.clone());
        }
        let search = self.variables.get(OsStr::new("PATH")).map_or(OsStr::new("/usr/bin:/bin"), OsString::as_os_str);
        let mut candidates = std::env::split_paths(search).map(|folder| self.folder.join(folder).join(&self.name));
        let found = candidates.find(|file| file.is_file() && rustix::fs::access(file, Access::EXEC_OK).is_ok());
        found.ok_or(rustix::io::Errno::NOENT.into())
    }

    /// `file` is what [`Self::file`] gave. The caller must wait for the child.
    pub(crate) fn spawn(&self, file: PathBuf, streams: &Pipes) -> io::Result<Pid> {
        let text = |text: &OsStr| CString::new(text.as_encoded_bytes());
        let words = std::iter::once(self.name.as_os_str()).chain(self.args.iter().map(OsString::as_os_str));
        let words = words.map(text).collect::<Result<Vec<_>, _>>()?;
        let variables = self.variables.iter().map(|(name, value)| text(&[&**name, value].join(OsStr::new("="))));
        let variables = variables.collect::<Result<Vec<_>, _>>()?;
        let file = system::spawned_name(file, &self.folder);
        let (file, folder) = (text(file.as_os_str())?, text(self.folder.as_os_str())?);
        posix_spawn(&file, &words, &variables, &folder, streams)
    }
}

#[expect(unsafe_code)]
fn posix_spawn(
    file: &CString,
    words: &[CString],
    variables: &[CString],
    folder: &CString,
    streams: &Pipes,
) -> io::Result<Pid> {
    let pointers = |texts: &[CString]| -> Vec<*mut libc::c_char> {
        texts.iter().map(|text| text.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
    };
    let check = |code: libc::c_int| if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) };
    let (words, variables) = (pointers(words), pointers(variables));
    let (mut actions, mut attributes) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (actions, attributes) = (actions.as_mut_ptr(), attributes.as_mut_ptr());
    let mut signals = MaybeUninit::uninit();
    let signals = signals.as_mut_ptr();
    let mut id = 0;
    // SAFETY: each object is initialised before its use, stays in place, and is destroyed once. The two lists end in
    // a null pointer, and their texts outlive the call, which only reads them.
    unsafe {
        check(libc::posix_spawnattr_init(attributes))?;
        let started = check(libc::posix_spawn_file_actions_init(actions)).and_then(|()| {
            let mut start = || {
                for (number, stream) in (0..).zip([&streams.input, &streams.output, &streams.errors]) {
                    check(libc::posix_spawn_file_actions_adddup2(actions, stream.as_raw_fd(), number))?;
                }
                check(libc::posix_spawn_file_actions_addchdir_np(actions, folder.as_ptr()))?;
                // Rust ignores SIGPIPE, and the agent may have blocked or ignored the signal that ends a hook.
                libc::sigemptyset(signals);
                check(libc::posix_spawnattr_setsigmask(attributes, signals))?;
                libc::sigaddset(signals, libc::SIGPIPE);
                libc::sigaddset(signals, libc::SIGTERM);
                check(libc::posix_spawnattr_setsigdefault(attributes, signals))?;
                let flags = system::SPAWN_FLAGS | libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
                check(libc::posix_spawnattr_setflags(attributes, flags as libc::c_short))?;
                let (words, variables) = (words.as_ptr(), variables.as_ptr());
                check(libc::posix_spawn(&raw mut id, file.as_ptr(), actions, attributes, words, variables))
            };
            let started = start();
            libc::posix_spawn_file_actions_destroy(actions);
            started
        });
        libc::posix_spawnattr_destroy(attributes);
        started?;
    }
    Pid::from_raw(id).ok_or_else(|| io::Error::other("the system gave the process no id"))
}
