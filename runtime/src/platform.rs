//! The calls that only Linux has, each with a portable Unix path beside it.

use std::fs::File;
use std::path::PathBuf;

/// A path to an open file. On Linux it leads to that very file, whatever has become of its `name`.
pub fn path_of(file: &File, name: PathBuf) -> PathBuf {
    use std::os::fd::AsRawFd;

    if cfg!(target_os = "linux") { format!("/proc/self/fd/{}", file.as_raw_fd()).into() } else { name }
}
