//! The text that rable is given: keywords and operators, with a placeholder for all else.
//!
//! Rable 0.2 drops some substitutions, ends some heredocs early, and has no useful bound on
//! recursion or time in words and nested commands. An outline holds none of these, and each of its
//! placeholders must come back in rable's tree, so nothing is lost in silence.

use std::fmt::Write;

use super::tree::{Kind, Target, Word};
use crate::limits::{ELIF_LINKS, LEVEL_LINKS, MAX_LINKS};

/// What a placeholder stands for.
pub(super) enum Piece<'a> {
    Word(Word<'a>),
    Heredoc(Target<'a>),
    Compound(Kind<'a>),
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    text: String,
    pieces: Vec<Option<Piece<'a>>>,
    links: usize,
}

impl<'a> Outline<'a> {
    pub(super) fn token(&mut self, token: &str) {
        self.links += match token {
            "&&" | "||" | ";" | "&" | "\n" => 1,
            "elif" => ELIF_LINKS,
            _ => 0,
        };
        self.text.push_str(token);
        self.text.push(' ');
    }

    /// Adds the `2` or `{name}` of a redirection, which must touch the operator.
    pub(super) fn descriptor(&mut self, descriptor: &str) {
        self.text.push_str(descriptor);
    }

    pub(super) fn piece(&mut self, piece: Piece<'a>) {
        let index = self.pieces.len();
        _ = match piece {
            // The smallest command that may stand wherever a compound one may.
            Piece::Compound(_) => write!(self.text, "[[ _{index} ]] "),
            Piece::Word(_) | Piece::Heredoc(_) => write!(self.text, "_{index} "),
        };
        self.pieces.push(Some(piece));
    }

    pub(super) fn is_too_long(&self, depth: usize) -> bool {
        self.links + depth * LEVEL_LINKS > MAX_LINKS
    }

    /// Has rable parse the text, and `convert` take every piece back.
    pub(super) fn parse<T>(mut self, convert: impl FnOnce(&mut Self, Vec<rable::Node>) -> Option<T>) -> Option<T> {
        let nodes = rable::parse(&self.text, false).ok()?;
        convert(&mut self, nodes).filter(|_| self.pieces.iter().all(Option::is_none))
    }

    /// Gives nothing for an operator or a keyword, which rable accepts as a word in places.
    pub(super) fn take(&mut self, placeholder: &str) -> Option<Piece<'a>> {
        let index: usize = placeholder.strip_prefix('_')?.parse().ok()?;
        self.pieces.get_mut(index)?.take()
    }
}
