//! Settings that hold credentials. Their tools read them at each start, so a hook gets a copy without those.
//!
//! Such a file cannot be changed: a move would show it under another name, and an edit of the copy would lose them.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use hookcell_protocol::{Grant, PathGrant};

use super::{Result, View};
use crate::limits::MIB;
use crate::os::{files, system};
use crate::rules::Format;
use crate::{Denial, FileError, Refusal, Want};

/// A larger file counts as a secret. This is a reflog of some 50,000 steps.
const MOST_BYTES: usize = 8 * MIB;

/// What is read in place of a file that holds credentials.
pub(crate) struct Cleaned {
    pub file: File,
    /// What stands before the `=` of each line that lost a part, in lower case.
    pub lost_names: Vec<String>,
}

impl View {
    /// The copy to read in place of `file`, which is open at `path`. `None` if it holds no credentials.
    pub(crate) fn cleaned_copy(&self, mut file: &File, path: &Path) -> Result<Option<Cleaned>> {
        let Some(format) = self.format_of(path)? else { return Ok(None) };
        let mut text = Vec::new();
        file.take(MOST_BYTES as u64 + 1).read_to_end(&mut text)?;
        file.rewind()?;
        if text.len() > MOST_BYTES {
            self.refusals().note(self.credentials_refusal(path, Want::Read));
            return Err(FileError::Invisible);
        }
        let cleaned = format.clean(&text);
        if cleaned == text {
            return Ok(None);
        }
        Ok(Some(Cleaned { file: system::fixed_file(&cleaned)?, lost_names: lost_names(&text, &cleaned) }))
    }

    /// Refuses a change of a file that holds credentials.
    pub(super) fn require_no_credentials(&self, path: &Path, want: Want) -> Result<()> {
        let Some(format) = self.format_of(path)? else { return Ok(()) };
        let holds_some = match files::read_regular(path, MOST_BYTES) {
            Ok(text) => format.clean(&text) != text,
            Err(_) => path.is_file(),
        };
        if !holds_some {
            return Ok(());
        }
        self.refusals().note(self.credentials_refusal(path, want));
        Err(self.budget.error_for(Denial::Secret))
    }

    fn format_of(&self, path: &Path) -> Result<Option<Format>> {
        let format = self.rules.format_with_credentials(path);
        self.rules.require_whole_lists().map_err(|denial| self.budget.refuse(path, denial))?;
        Ok(format)
    }

    /// Names the grant that shows the file whole.
    pub(crate) fn credentials_refusal(&self, path: &Path, want: Want) -> Refusal {
        let place = PathGrant::Path(self.workspace().spelling(path));
        let grant = if want.changes() { Grant::Write(place) } else { Grant::Read(place) };
        Refusal::File { path: path.into(), why: Denial::Secret, grant: Some(grant) }
    }
}

fn lost_names(whole: &[u8], cleaned: &[u8]) -> Vec<String> {
    let (whole, cleaned) = (String::from_utf8_lossy(whole), String::from_utf8_lossy(cleaned));
    let kept: HashSet<&str> = cleaned.lines().collect();
    let changed = whole.lines().filter(|line| !kept.contains(line));
    let names = changed.map(|line| line.split('=').next().unwrap_or(line).trim().to_lowercase());
    names.filter(|name| !name.is_empty()).collect()
}
