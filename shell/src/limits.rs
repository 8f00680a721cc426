//! The bounds that keep stack, memory and time small whatever the input is.

use std::cell::Cell;

/// Levels of nesting of every kind taken together: groups, substitutions, wrappers, `bash -c`.
/// All recursion counts against it, and it fits a 512 KiB stack in a debug build.
pub(crate) const MAX_DEPTH: usize = 32;

/// The most words that one brace expression may give. A larger one is a single unknown word.
pub(crate) const MAX_BRACE_WORDS: usize = 1024;

/// The most variables tracked at a time, since each branch copies them.
pub(crate) const MAX_VARIABLES: usize = 256;

/// What a word or a command costs on top of its text: about its size in memory.
pub(crate) const ITEM_COST: usize = 128;

/// What an expansion or a stretch of quoted text costs. A 1 MiB heredoc may hold 100,000 of each.
pub(crate) const PART_COST: usize = 32;

/// Room for a heredoc of several MiB, which is copied a few times, or over 10,000 commands.
const MAX_WORK: usize = 32 << 20;

/// The work left for one script, counted roughly in bytes read or allocated.
pub(crate) struct Budget(Cell<usize>);

impl Budget {
    pub(crate) fn new() -> Self {
        Self(Cell::new(MAX_WORK))
    }

    /// Takes `amount`, and tells whether anything is left.
    pub(crate) fn spend(&self, amount: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(amount));
        !self.is_spent()
    }

    pub(crate) fn spent(&self) -> usize {
        MAX_WORK - self.0.get()
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}
