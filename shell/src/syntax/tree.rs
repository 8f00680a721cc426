//! The syntax tree. Sequences are flat, so its depth is the nesting that the parser counted.

use std::sync::{Arc, OnceLock};

use crate::RedirectKind;

pub(crate) type List<'a> = Vec<Chain<'a>>;

/// Pipelines joined by `&&` and `||`.
pub(crate) struct Chain<'a> {
    pub first: Pipeline<'a>,
    pub rest: Vec<(Join, Pipeline<'a>)>,
    pub background: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Join {
    And,
    Or,
}

pub(crate) struct Pipeline<'a> {
    pub negated: bool,
    pub stages: Vec<Node<'a>>,
}

pub(crate) struct Node<'a> {
    pub kind: Kind<'a>,
    pub redirects: Vec<Redirect<'a>>,
}

pub(crate) enum Kind<'a> {
    /// The first `assignments` of the words come before the program.
    Simple {
        words: Vec<Word<'a>>,
        assignments: usize,
    },
    Subshell(List<'a>),
    Group(List<'a>),
    /// Conditions with their bodies, then the `else` body.
    If(Vec<(List<'a>, List<'a>)>, List<'a>),
    /// `while` and `until`: the condition and the body.
    While(List<'a>, List<'a>),
    /// `for` and `select`. The arithmetic form has no variable, and its header is the one word.
    For {
        variable: Option<&'a str>,
        words: Vec<Word<'a>>,
        body: List<'a>,
    },
    Case(Word<'a>, Vec<(Vec<Word<'a>>, List<'a>)>),
    Function(&'a str, Box<Node<'a>>),
    /// The variable that names it, if it has one, and the body.
    Coprocess(Option<&'a str>, Box<Node<'a>>),
    /// The operands of `[[ ]]`, or the expression of `(( ))`.
    Test(Vec<Word<'a>>),
}

pub(crate) struct Redirect<'a> {
    pub kind: RedirectKind,
    pub descriptor: Option<u32>,
    /// The `name` of `{name}>file`.
    pub variable: Option<String>,
    pub target: Target<'a>,
}

pub(crate) enum Target<'a> {
    Word(Word<'a>),
    /// The body is filled in when the parser reaches the end of the line.
    Heredoc {
        body: Arc<OnceLock<String>>,
        expands: bool,
    },
}

pub(crate) struct Word<'a> {
    pub raw: &'a str,
    pub parts: Vec<Part<'a>>,
}

pub(crate) enum Part<'a> {
    /// Unquoted text, in which braces, tildes and globs are active.
    Bare(&'a str),
    /// The same, in a word that goes on over several lines.
    Joined(String),
    Quoted(&'a str),
    /// The value of `$'...'`.
    Decoded(String),
    Expansion {
        raw: &'a str,
        quoted: bool,
        kind: Box<Expansion<'a>>,
    },
}

impl Part<'_> {
    /// Its text, if it is unquoted text.
    pub(crate) fn bare(&self) -> Option<&str> {
        match self {
            Self::Bare(text) => Some(text),
            Self::Joined(text) => Some(text),
            _ => None,
        }
    }
}

pub(crate) enum Expansion<'a> {
    Parameter {
        name: &'a str,
        operator: Operator,
        operand: Vec<Part<'a>>,
    },
    Command(List<'a>),
    /// The code between backticks. Like the shell, we parse it only on expansion.
    Backticks(String),
    /// `<(...)`, or `>(...)` if it `reads` what is written to it.
    Process {
        body: List<'a>,
        reads: bool,
    },
    Arithmetic(Vec<Part<'a>>),
    /// Text in single quotes that the shell expands all the same, as in `"${x:-'$(a)'}"`.
    Reexpanded(&'a str),
    /// An array, an extended glob or the like: no single value, but it may hold expansions.
    Opaque(Vec<Part<'a>>),
}

/// What follows the name in `${name...}`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    None,
    /// `-` and `:-`
    Default,
    /// `=` and `:=`
    Assign,
    /// `?` and `:?`
    Require,
    /// `+` and `:+`
    Alternative,
    /// A subscript or a substring, both of which are arithmetic.
    Index,
    /// `@P`, which runs the substitutions in the value.
    Prompt,
    Other,
}
