//! Lines of JSON in two files: when the newer one is full, it replaces the older.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use hookcell_sdk::serde_json;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Journal {
    newer: PathBuf,
    older: PathBuf,
    max_file_bytes: u64,
}

impl Journal {
    pub fn new(folder: &Path, max_bytes: u64) -> Self {
        Self { newer: folder.join("calls.jsonl"), older: folder.join("calls.old.jsonl"), max_file_bytes: max_bytes / 2 }
    }

    pub fn append(&self, record: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        if fs::metadata(&self.newer).is_ok_and(|file| file.len() + line.len() as u64 > self.max_file_bytes) {
            // A call that runs beside this one may have moved it already.
            default_if_missing(fs::rename(&self.newer, &self.older))?;
        }
        // One write for the whole line, so that calls which run side by side do not mix theirs.
        File::options().append(true).create(true).open(&self.newer)?.write_all(&line)
    }

    /// Oldest first, without any line that an interrupted call left unfinished.
    pub fn read<T: DeserializeOwned>(&self) -> io::Result<Vec<T>> {
        let mut records = Vec::new();
        for path in [&self.older, &self.newer] {
            let bytes = default_if_missing(fs::read(path))?;
            records.extend(bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()));
        }
        Ok(records)
    }
}

fn default_if_missing<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        result => result,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_journal_drops_its_oldest_records() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let journal = Journal::new(folder.path(), 18);
        (10..30).try_for_each(|number| journal.append(&number))?;
        assert_eq!(journal.read::<u32>()?, [25, 26, 27, 28, 29]);
        Ok(())
    }
}
