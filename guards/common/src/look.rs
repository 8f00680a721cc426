//! How a guard looks at the disk and at git. Every answer may be "cannot tell", and a guard must then stay careful.

use hookcell_sdk::shell::Location;

/// What is at a path. A link in its last name is not followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Nothing.
    Missing,
    /// A folder.
    Folder,
    /// A regular file.
    File {
        /// Whether it has no contents.
        is_empty: bool,
        /// Whether it may be run.
        is_executable: bool,
    },
    /// A link, a socket or a device.
    Other,
}

/// A view of the machine that changes nothing. `None` means that it cannot tell.
pub trait Look {
    /// Whether there is a disk to look at. If there is, a look that fails is a reason to ask.
    fn has_files(&self) -> bool {
        true
    }

    /// What is at `path`.
    fn kind_of(&self, path: &Location) -> Option<FileKind>;

    /// What a git subcommand that only reads prints in `folder`, if it succeeds. No program that the repository names
    /// is run.
    fn git(&self, folder: &Location, args: &[&str]) -> Option<String>;

    /// The names of the folders in `folder`, and those of all else, links included. One that is not UTF-8 has U+FFFD in
    /// it, and nothing more can be told about it.
    fn folders_and_files_in(&self, _folder: &Location) -> Option<(Vec<String>, Vec<String>)> {
        None
    }

    /// Both kinds of names, in order.
    fn names_in(&self, folder: &Location) -> Option<Vec<String>> {
        let (mut names, files) = self.folders_and_files_in(folder)?;
        names.extend(files);
        names.sort();
        Some(names)
    }

    /// The contents of a regular file of at most 4 MiB. Links are followed.
    fn read(&self, _file: &Location) -> Option<Vec<u8>> {
        None
    }

    /// The last 4 MiB of a regular file.
    fn read_end(&self, _file: &Location) -> Option<Vec<u8>> {
        None
    }

    /// The paths in a tar or zip archive, one on a line.
    fn names_in_archive(&self, _archive: &Location, _is_zip: bool) -> Option<String> {
        None
    }

    /// The size of a regular file. It is one system call, so it may serve as a rule's cheap test.
    fn size_of(&self, _file: &Location) -> Option<u64> {
        None
    }

    /// Whether `cd` into `folder` certainly works. It is as cheap as [`Self::size_of`].
    fn can_enter(&self, _folder: &Location) -> bool {
        false
    }
}

/// The view of a component, which has no files.
pub struct NoLook;

impl Look for NoLook {
    fn has_files(&self) -> bool {
        false
    }

    fn kind_of(&self, _: &Location) -> Option<FileKind> {
        None
    }

    fn git(&self, _: &Location, _: &[&str]) -> Option<String> {
        None
    }
}

/// The cheap test of a write: whether the file is not small, and less than half of its size would be left.
pub fn leaves_little(old_size: u64, new_size: usize) -> bool {
    const SMALL_FILE: u64 = 256;
    old_size > SMALL_FILE && (new_size as u64) < old_size / 2
}
