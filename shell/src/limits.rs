//! The bounds that keep stack, memory and time small whatever the input is.

use std::cell::Cell;

/// Levels of nesting of every kind taken together: groups, substitutions, wrappers, `bash -c`.
/// All recursion counts against it, and it fits a 512 KiB stack in a debug build.
pub(crate) const MAX_DEPTH: usize = 32;

/// The most words that one brace expression may give. A larger one is a single unknown word.
pub(crate) const MAX_BRACE_WORDS: usize = 1024;

/// The most variables tracked at a time, since each branch copies them.
pub(crate) const MAX_VARIABLES: usize = 256;

/// The work that a word or a command costs on top of its text.
pub(crate) const ITEM_COST: usize = 128;

/// What an expansion or a stretch of quoted text costs. A 1 MiB heredoc may hold 100,000 of each.
pub(crate) const PART_COST: usize = 32;

/// Room for a heredoc of several MiB, which is copied a few times, or over 10,000 commands.
const MAX_WORK: usize = 32 << 20;

/// The memory that a line's tree and its effects may take together, on top of twice its text. It holds about 10,000 paths.
pub(crate) const ROOM: usize = 7 << 20;

/// The part of [`ROOM`] that the tree may take, on top of the text. The rest is for following what was read.
pub(crate) const TREE_ROOM: usize = 3 << 20;

/// What the paths get even if the commands have taken all, so that the start of a line is always judged.
pub(crate) const LEAST_PATH_ROOM: usize = 256 << 10;

/// Once that is spent, so many more commands each get this much, so that one with many paths hides no other's.
pub(crate) const LATER_COMMANDS: usize = 128;
pub(crate) const LATER_COMMAND_ROOM: usize = 4 << 10;

/// The memory that each thing takes beside its text, with what the allocator adds.
pub(crate) mod size {
    /// A command in the tree.
    pub(crate) const NODE: usize = 256;
    /// A part of a word, in the tree or while it is expanded.
    pub(crate) const PART: usize = 48;
    /// A word, or a small record such as a redirection or an unknown.
    pub(crate) const WORD: usize = 96;
    pub(crate) const COMMAND: usize = 320;
    /// A word's place in a command's lists, and in those that are made while its options are read.
    pub(crate) const ARGUMENT: usize = 64;
    /// A name in a path.
    pub(crate) const NAME: usize = 56;
}

/// What is left for one script: work, counted roughly in bytes read or allocated, and room for what is kept.
pub(crate) struct Budget {
    work: Cell<usize>,
    pub room: Cell<usize>,
}

impl Budget {
    pub(crate) fn new(room: usize) -> Self {
        Self { work: Cell::new(MAX_WORK), room: Cell::new(room) }
    }

    /// Takes `amount` of work, and tells whether anything is left.
    pub(crate) fn spend(&self, amount: usize) -> bool {
        self.work.update(|work| work.saturating_sub(amount));
        !self.is_spent()
    }

    /// Takes `bytes` of room, and tells whether anything is left.
    pub(crate) fn keep(&self, bytes: usize) -> bool {
        self.room.update(|room| room.saturating_sub(bytes));
        !self.is_spent()
    }

    pub(crate) fn spent(&self) -> usize {
        MAX_WORK - self.work.get()
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.work.get() == 0 || self.room.get() == 0
    }
}
