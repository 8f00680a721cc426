//! Who root and this user really are, also in a user namespace.
//!
//! There a user can give themselves any number, and everyone who was left outside shows as nobody. So a number
//! counts as root's only if the system's own files have it.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

use super::files::{GROUP_WRITE, OTHER_WRITE};

const USUAL_NOBODY: u32 = 65534;

/// `count` users from `inside` on, who have the numbers from `outside` on in the namespace above.
struct Mapping {
    inside: u32,
    outside: u32,
    count: u32,
}

/// `None` outside a user namespace.
static MAPPINGS: LazyLock<Option<Vec<Mapping>>> = LazyLock::new(|| {
    let text = fs::read_to_string("/proc/self/uid_map").ok()?;
    let numbers: Vec<u32> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
    let mappings = numbers.as_chunks().0.iter().map(|&[inside, outside, count]| Mapping { inside, outside, count });
    (numbers != [0, 0, u32::MAX]).then(|| mappings.collect())
});

fn owner_of(path: &str) -> Option<u32> {
    fs::metadata(path).ok().map(|metadata| metadata.uid())
}

fn outside_number(user: u32) -> Option<u32> {
    MAPPINGS.as_ref()?.iter().find_map(|mapping| {
        let offset = user.checked_sub(mapping.inside).filter(|offset| *offset < mapping.count)?;
        mapping.outside.checked_add(offset)
    })
}

fn nobody() -> u32 {
    let number = fs::read_to_string("/proc/sys/kernel/overflowuid").ok().and_then(|text| text.trim().parse().ok());
    number.unwrap_or(USUAL_NOBODY)
}

/// The number that this process's user has in `/etc/passwd`. A container has a list of its own.
pub fn account_number() -> u32 {
    let seen = rustix::process::geteuid().as_raw();
    let list_owner = owner_of("/etc/passwd");
    if list_owner.is_none_or(|owner| owner == 0) {
        return seen;
    }
    match outside_number(seen) {
        // Root would own the list, so this is the root of one more namespace.
        Some(0) if list_owner != Some(seen) => nobody(),
        outside => outside.unwrap_or(seen),
    }
}

/// Whether root owns it, and nobody else can write it. A container's root is the one who owns its `/`.
pub fn is_roots(metadata: &Metadata) -> bool {
    let owner = metadata.uid();
    let is_root = if owner_of("/") == Some(owner) {
        owner == 0 || (outside_number(owner) == Some(0) && owner != nobody())
    } else {
        owner == 0 && MAPPINGS.is_none()
    };
    let has_roots_group = metadata.gid() == 0;
    let writers = if has_roots_group { OTHER_WRITE } else { GROUP_WRITE | OTHER_WRITE };
    is_root && (metadata.is_symlink() || metadata.mode() & writers == 0)
}

/// Whether its owner is outside this user namespace, as root then is, and this user cannot change it.
pub fn is_outsiders(path: &Path, metadata: &Metadata) -> bool {
    if MAPPINGS.is_none() || metadata.uid() != nobody() {
        return false;
    }
    // A link is as safe as its folder.
    metadata.is_symlink()
        || (metadata.mode() & OTHER_WRITE == 0
            && rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err()
            && is_anothers(path))
}

/// A user's own files show as nobody's too, if the user has that number or none. Only an owner may use this flag.
#[cfg(all(target_os = "linux", not(feature = "other-unix")))]
fn is_anothers(path: &Path) -> bool {
    use rustix::fs::{Mode, OFlags};

    let flags = OFlags::RDONLY | OFlags::NOATIME | OFlags::NONBLOCK | OFlags::CLOEXEC;
    rustix::fs::open(path, flags, Mode::empty()).is_err_and(|error| error == rustix::io::Errno::PERM)
}

#[cfg(not(all(target_os = "linux", not(feature = "other-unix"))))]
fn is_anothers(_: &Path) -> bool {
    false
}
