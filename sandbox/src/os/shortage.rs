//! Tells a list that is complete from one that was cut short, as hookcell lacked descriptors or memory.
//!
//! A file or folder that cannot be read counts as empty to whoever lists the names that are off limits, or searches a
//! script for what it needs. That is right for one that is missing or closed, and wrong in a shortage. So each read
//! notes a shortage here, for its thread.

use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::io::Errno;

/// Other hooks give their descriptors back as they end.
const PATIENCE: Duration = Duration::from_millis(250);

thread_local! {
    static MET: Cell<Option<Errno>> = const { Cell::new(None) };
}

/// Whether descriptors, memory or threads ran out.
pub(crate) fn is_shortage(errno: Errno) -> bool {
    [Errno::MFILE, Errno::NFILE, Errno::NOMEM, Errno::AGAIN].contains(&errno)
}

/// Whether one of those is the cause of this error.
pub fn caused(error: &io::Error) -> bool {
    Errno::from_io_error(error).is_some_and(is_shortage)
}

pub(crate) fn note(error: &io::Error) {
    if caused(error) {
        MET.set(Errno::from_io_error(error));
    }
}

/// What `work` gives, and the shortage that any of its reads met.
pub fn watch<T>(work: impl FnOnce() -> T) -> (T, Option<io::Error>) {
    let earlier = MET.take();
    let done = work();
    (done, MET.replace(earlier).map(io::Error::from))
}

/// What can be listed of a folder.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).inspect_err(note).into_iter().flatten().filter_map(|entry| entry.inspect_err(note).ok())
}

/// What `list` gives at the first try that meets no shortage. `None` if the shortage lasts.
pub(crate) fn complete<T>(list: impl Fn() -> T) -> Option<T> {
    let started = Instant::now();
    loop {
        if let (listed, None) = watch(&list) {
            return Some(listed);
        }
        if started.elapsed() > PATIENCE {
            return None;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}
