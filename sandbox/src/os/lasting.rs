//! A command's temp folder and caches, where they last between calls.
//!
//! Each owner has `OWNER/tmp`, and `OWNER/VERSION/cache` for each version of its code. A command gets only the two
//! inner folders. So it reaches no other version's cached code, and cannot change the times that say what is in use.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, DirEntry};

use super::process::Cleanup;
use crate::limits;

const TEMP: &str = "tmp";
const CACHE: &str = "cache";
/// A hook that is running may count on what is this new.
const IN_USE: Duration = Duration::from_secs(10 * 60);
/// From one pruning to the next.
const HOUR: Duration = Duration::from_secs(60 * 60);
const DAY: Duration = HOUR.saturating_mul(24);
/// What has not changed, or been used, for this long goes.
const WEEK: Duration = DAY.saturating_mul(7);
/// Likewise for all that an owner has.
const MONTH: Duration = DAY.saturating_mul(30);
/// As deep as a hook can build.
const LEVELS: usize = 128;

pub(crate) struct Lasting {
    pub temp: PathBuf,
    pub cache: PathBuf,
}

impl Lasting {
    pub fn open(all: &Path, owner: &str, version: &str) -> io::Result<Self> {
        let own = all.join(owner);
        let of_version = own.join(version);
        let lasting = Self { temp: own.join(TEMP), cache: of_version.join(CACHE) };
        let is_due = is_older(of_version.metadata().and_then(|found| found.modified()), HOUR);
        if is_due || !lasting.temp.is_dir() || !lasting.cache.is_dir() {
            for folder in [&lasting.temp, &lasting.cache] {
                DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            }
            for folder in [&own, &of_version] {
                File::open(folder)?.set_modified(SystemTime::now())?;
            }
            start_pruning(Dir::open_ambient_dir(all, cap_std::ambient_authority())?, owner.to_owned());
        }
        Ok(lasting)
    }
}

/// Beside the hook, which so does not wait for it. What fails is tried again the next time.
fn start_pruning(all: Dir, owner: String) {
    let cleanup = Cleanup::begin();
    let _ = std::thread::Builder::new().name("hookcell-pruner".into()).spawn(move || {
        drop(prune(&all, &owner));
        drop(cleanup);
    });
}

fn prune(all: &Dir, owner: &str) -> io::Result<()> {
    let own = all.open_dir_nofollow(owner)?;
    remove_from(&own.open_dir_nofollow(TEMP)?, |folder, entry| is_all_older(folder, entry, WEEK, LEVELS))?;
    remove_from(&own, |_, version| version.file_name() != TEMP && is_older(changed(version), WEEK))?;
    remove_from(all, |_, other| is_older(changed(other), MONTH))?;
    let caches = own.entries()?.flatten().filter(|version| version.file_name() != TEMP);
    let caches = caches.filter_map(|version| version.open_dir().ok()?.open_dir_nofollow(CACHE).ok());
    for folder in caches.chain([own.open_dir_nofollow(TEMP)?]) {
        if bytes_in(&folder, LEVELS) > limits::LASTING_BYTES {
            remove_from(&folder, |folder, entry| is_all_older(folder, entry, IN_USE, LEVELS))?;
        }
    }
    Ok(())
}

/// An empty file takes room too.
fn bytes_in(folder: &Dir, levels: usize) -> u64 {
    const LEAST: u64 = 4096;
    let bytes_of = |entry: DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() && levels > 0 => {
            LEAST + folder.open_dir_nofollow(entry.file_name()).map_or(0, |inner| bytes_in(&inner, levels - 1))
        }
        found => found.map_or(0, |found| found.len()).max(LEAST),
    };
    folder.entries().into_iter().flatten().flatten().map(bytes_of).sum()
}

/// It follows no link.
fn remove_from(folder: &Dir, goes: impl Fn(&Dir, &DirEntry) -> bool) -> io::Result<()> {
    for entry in folder.entries()?.flatten().filter(|entry| goes(folder, entry)) {
        drop(entry.remove_file().or_else(|_| folder.remove_dir_all(entry.file_name())));
    }
    Ok(())
}

/// A folder stays or goes whole, as half of an installed package is worse than none.
fn is_all_older(folder: &Dir, entry: &DirEntry, age: Duration, levels: usize) -> bool {
    if !is_older(changed(entry), age) {
        return false;
    }
    if levels == 0 || !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        return true;
    }
    let Ok(inner) = folder.open_dir_nofollow(entry.file_name()) else { return false };
    inner.entries().is_ok_and(|entries| entries.flatten().all(|entry| is_all_older(&inner, &entry, age, levels - 1)))
}

fn changed(entry: &DirEntry) -> io::Result<SystemTime> {
    Ok(entry.metadata()?.modified()?.into_std())
}

/// A time that far in the future would otherwise never come of age.
fn is_older(time: io::Result<SystemTime>, age: Duration) -> bool {
    time.is_ok_and(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) > age)
}
