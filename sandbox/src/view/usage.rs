//! Measures a `@state` folder against its limits.

use cap_std::fs::Dir;

use crate::limits;

const LEVELS: usize = 128;

/// What a state folder holds. Folders count as files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub bytes: u64,
    pub files: u64,
}

impl Usage {
    /// Stops counting once it is past a limit.
    pub fn of(folder: &Dir) -> Self {
        let mut usage = Self::default();
        let mut listings = Vec::from_iter(folder.entries());
        while let Some(listing) = listings.last_mut().filter(|_| usage.fits()) {
            let Some(Ok(entry)) = listing.next() else {
                listings.pop();
                continue;
            };
            let Ok(metadata) = entry.metadata() else { continue };
            usage = usage.plus(Self { bytes: if metadata.is_file() { metadata.len() } else { 0 }, files: 1 });
            // No path leads this deep, and each level holds descriptors.
            if listings.len() > LEVELS {
                return Self { files: u64::from(u32::MAX), ..usage };
            }
            if metadata.is_dir() {
                listings.extend(entry.open_dir().and_then(|inner| inner.entries()));
            }
        }
        usage
    }

    pub fn plus(self, more: Self) -> Self {
        Self { bytes: self.bytes.saturating_add(more.bytes), files: self.files + more.files }
    }

    pub fn fits(self) -> bool {
        self.bytes <= limits::STATE_BYTES && self.files <= limits::STATE_FILES
    }
}
