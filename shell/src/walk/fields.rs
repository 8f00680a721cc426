//! The last steps of expansion: tildes, splitting at whitespace, and finding active globs.

use std::rc::Rc;
use std::sync::Arc;

use super::expand::Mode;
use crate::Word;
use crate::limits::{Budget, ITEM_COST, size};
use crate::syntax::name_length;
use crate::word::{Gap, GapSource, Marks, Origin};

/// A stretch of a word that is quoted in one way.
#[derive(Clone)]
pub(super) struct Piece<'a> {
    text: Text<'a>,
    pub quoting: Quoting,
    /// Whether it is the value of a `$name` without braces.
    pub open_ended: bool,
    /// What fills it, if it is unknown.
    source: GapSource,
}

#[derive(Clone)]
enum Text<'a> {
    Source(&'a str),
    Shared(Rc<str>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    /// Unquoted source text.
    Bare,
    Quoted,
    /// The known value of an unquoted variable.
    Split,
    /// An unknown value. The text is as written.
    Unknown {
        splits: bool,
    },
}

impl<'a> Piece<'a> {
    pub fn new(text: &'a str, quoting: Quoting) -> Self {
        Self { text: Text::Source(text), quoting, open_ended: false, source: GapSource::Other }
    }

    pub fn unknown(text: &'a str, splits: bool, source: GapSource) -> Self {
        Self { source, ..Self::new(text, Quoting::Unknown { splits }) }
    }

    pub fn value(value: Rc<str>, quoted: bool, open_ended: bool) -> Self {
        let quoting = if quoted { Quoting::Quoted } else { Quoting::Split };
        Self { text: Text::Shared(value), quoting, open_ended: open_ended && !quoted, source: GapSource::Other }
    }

    pub fn text(&self) -> &str {
        match &self.text {
            Text::Source(text) => text,
            Text::Shared(text) => text,
        }
    }

    pub fn bare(&self) -> Option<&'a str> {
        match self.text {
            Text::Source(text) if self.quoting == Quoting::Bare => Some(text),
            _ => None,
        }
    }

    /// Whether it is all of the word `raw`, and stands for itself.
    pub fn is_all_of(&self, raw: &str) -> bool {
        self.is_known() && matches!(self.text, Text::Source(text) if text == raw)
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.quoting, Quoting::Unknown { .. })
    }
}

/// Expands `~` at the start of a word and, in `name=value`, after the `=` and after each `:`.
pub(super) fn expand_tilde<'a>(
    pieces: Vec<Piece<'a>>,
    home: &dyn Fn() -> Option<Rc<str>>,
    budget: &Budget,
) -> Vec<Piece<'a>> {
    if !pieces.iter().any(|piece| piece.bare().is_some_and(|text| text.contains('~'))) {
        return pieces;
    }
    let first = pieces.first().and_then(Piece::bare).unwrap_or_default();
    let name = name_length(first);
    let operator = ["=", "+="]
        .into_iter()
        .find(|operator| name > 0 && first.get(name..).is_some_and(|rest| rest.starts_with(operator)));
    let value_start = operator.map_or(0, |operator| name + operator.len());
    let mut result = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let Some(text) = piece.bare() else {
            result.push(piece.clone());
            continue;
        };
        let mut done = 0;
        for (at, _) in text.match_indices('~') {
            let (before, after) = text.split_at(at);
            if !((index == 0 && at == value_start) || (operator.is_some() && before.ends_with(':'))) {
                continue;
            }
            if !budget.spend(ITEM_COST) {
                result.push(Piece::new("", Quoting::Unknown { splits: false }));
                break;
            }
            let end = after.find(['/', ':']);
            let (prefix, _) = after.split_at(end.unwrap_or(after.len()));
            let is_whole = end.is_some()
                || pieces.get(index + 1).is_none_or(|next| next.bare().is_some_and(|text| text.starts_with('/')));
            result.push(Piece::new(before.get(done..).unwrap_or_default(), Quoting::Bare));
            result.push(match (prefix == "~" && is_whole).then(home).flatten() {
                Some(home) => Piece::value(home, true, false),
                None => Piece::new(prefix, Quoting::Unknown { splits: false }),
            });
            done = at + prefix.len();
        }
        result.push(Piece::new(text.get(done..).unwrap_or_default(), Quoting::Bare));
    }
    result
}

/// Adds the words that `pieces` give to `words`: exactly one in [`Mode::Single`].
pub(super) fn split(
    pieces: &[Piece<'_>],
    mode: Mode,
    origin: Option<&Arc<Origin>>,
    budget: &Budget,
    words: &mut Vec<Word>,
) {
    let mut field = Field { exists: mode == Mode::Single, ..Field::default() };
    for piece in pieces {
        let text = piece.text();
        budget.spend(text.len());
        if !budget.keep(text.len()) && matches!(piece.text, Text::Shared(_)) {
            // A value may be far longer than the line.
            field.marks.unknown_at = Some(0);
            field.exists = true;
            break;
        }
        match piece.quoting {
            Quoting::Bare if mode == Mode::Fields => field.push_unquoted(text),
            Quoting::Bare | Quoting::Quoted => field.push(text),
            Quoting::Unknown { splits } => {
                field.note_gap(piece);
                field.marks.splits |= splits && mode == Mode::Fields;
                field.push(text);
            }
            Quoting::Split => {
                for (index, text) in text.split([' ', '\t', '\n']).enumerate() {
                    if index > 0 && field.exists {
                        if !budget.spend(ITEM_COST) {
                            field.marks.unknown_at = Some(0);
                            break;
                        }
                        std::mem::take(&mut field).finish(origin, budget, words);
                    }
                    field.push_unquoted(text);
                }
            }
        }
    }
    budget.spend(ITEM_COST);
    field.finish(origin, budget, words);
}

#[derive(Default)]
struct Field {
    text: String,
    marks: Marks,
    /// False while it holds nothing, not even empty quotes.
    exists: bool,
    /// The first unquoted `[`, which is a glob only once a `]` follows.
    bracket_at: Option<usize>,
}

impl Field {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.exists = true;
    }

    /// Notes that the unknown `piece` comes next.
    fn note_gap(&mut self, piece: &Piece<'_>) {
        let at = self.text.len();
        self.marks.unknown_at.get_or_insert(at);
        match &mut self.marks.gap {
            Some(first) => _ = first.next_at.get_or_insert(at),
            None => {
                self.marks.gap = Some(Gap { source: piece.source.clone(), end: at + piece.text().len(), next_at: None })
            }
        }
    }

    fn push_unquoted(&mut self, text: &str) {
        for (offset, byte) in text.bytes().enumerate() {
            let at = self.text.len() + offset;
            let glob = match byte {
                b'*' | b'?' => Some(at),
                b']' => self.bracket_at,
                b'[' => {
                    self.bracket_at.get_or_insert(at);
                    None
                }
                _ => None,
            };
            if let Some(at) = glob {
                self.marks.glob_at = Some(self.marks.glob_at.map_or(at, |first| first.min(at)));
            }
        }
        if !text.is_empty() {
            self.push(text);
        }
    }

    fn finish(self, origin: Option<&Arc<Origin>>, budget: &Budget, words: &mut Vec<Word>) {
        if self.exists {
            budget.keep(if self.marks == Marks::default() { size::WORD } else { 2 * size::WORD });
            words.push(Word::of(self.text, origin.cloned(), self.marks));
        }
    }
}
