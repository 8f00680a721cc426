//! Evaluates the parts of a word, following the commands inside them.

use std::cell::LazyCell;
use std::rc::Rc;
use std::sync::Arc;

use super::fields::{self, Piece, Quoting};
use super::{Context, Walker, braces};
use crate::limits::{ITEM_COST, PART_COST, size};
use crate::syntax::tree::{self, Expansion, Operator, Part};
use crate::syntax::{self, name_length};
use crate::word::{GapSource, Origin};
use crate::{Stdin, UnknownKind, VariableUse, Word};

/// Variables that the shell changes by itself, besides those that start with `BASH_`.
const SHELL_VARIABLES: [&str; 20] = [
    "_",
    "BASHPID",
    "COPROC",
    "DIRSTACK",
    "EPOCHREALTIME",
    "EPOCHSECONDS",
    "EUID",
    "FUNCNAME",
    "GROUPS",
    "LINENO",
    "MAPFILE",
    "OPTARG",
    "OPTIND",
    "PIPESTATUS",
    "PPID",
    "RANDOM",
    "REPLY",
    "SECONDS",
    "SRANDOM",
    "UID",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// Braces, splitting and globs apply, giving any number of words.
    Fields,
    /// Exactly one word, as in an assignment.
    Single,
}

/// A word in the middle of being evaluated.
struct Evaluation<'a> {
    pieces: Vec<Piece<'a>>,
    variables: Vec<String>,
    mode: Mode,
}

impl Walker<'_> {
    pub(super) fn expand(&mut self, word: &tree::Word<'_>, mode: Mode, context: &Context) -> Vec<Word> {
        let first = self.script.commands.len();
        let mut evaluation = Evaluation { pieces: Vec::new(), variables: Vec::new(), mode };
        self.parts(&word.parts, &mut evaluation, context);
        self.finish(word.raw, first, evaluation)
    }

    /// Expands the `name=value` after a builtin like `export`.
    pub(super) fn expand_declared(&mut self, word: &tree::Word<'_>, context: &Context) -> Vec<Word> {
        let words = self.expand(word, Mode::Single, context);
        // Braces expand here, unlike in a plain assignment, and what they give is split again.
        if word.parts.iter().filter_map(Part::bare).any(|text| text.contains('{')) {
            return words.iter().map(|word| word.with_placeholder("=")).collect();
        }
        words
    }

    /// Expands the body of a heredoc.
    pub(super) fn expand_text(&mut self, text: &str, context: &Context) -> Vec<Word> {
        let (parts, error) = syntax::text(text, self.depth, self.budget);
        let first = self.script.commands.len();
        let mut evaluation = Evaluation { pieces: Vec::new(), variables: Vec::new(), mode: Mode::Single };
        self.parts(&parts, &mut evaluation, context);
        if error.is_some() {
            evaluation.pieces.push(Piece::new("", Quoting::Unknown { splits: false }));
        }
        self.report_error(error, text, context);
        self.finish(text, first, evaluation)
    }

    fn finish(&mut self, raw: &str, first: usize, evaluation: Evaluation<'_>) -> Vec<Word> {
        let Evaluation { pieces, mut variables, mode } = evaluation;
        variables.sort_unstable();
        variables.dedup();
        self.budget.spend(raw.len());
        let end = self.script.commands.len();
        let commands = if first < end { first..end } else { 0..0 };
        let origin = LazyCell::new(|| {
            variables.shrink_to_fit();
            self.budget.keep(size::WORD + raw.len() + variables.len() * size::NAME);
            Arc::new(Origin { raw: raw.to_owned(), variables, commands })
        });
        // Once braces have expanded, bash no longer takes `name=~` for an assignment.
        let has_braces = mode == Mode::Fields && pieces.iter().any(braces::has_opening_brace);
        let is_tilde_unknown = has_braces && raw.contains('=') && !raw.starts_with('~');
        let alternatives = match mode {
            Mode::Fields => braces::expand(pieces, self.budget),
            Mode::Single => vec![pieces],
        };
        // Braces give many words for little text, and the list that holds them doubles as it grows.
        self.budget.keep(alternatives.len().saturating_sub(1) * size::ARGUMENT);
        let mut words = Vec::new();
        for pieces in alternatives {
            let home = || if is_tilde_unknown { None } else { self.value("HOME") };
            let pieces = fields::expand_tilde(pieces, &home, self.budget);
            let is_as_written = matches!(pieces.as_slice(), [only] if only.is_all_of(raw));
            fields::split(&pieces, mode, (!is_as_written).then(|| &*origin), self.budget, &mut words);
            if self.budget.is_spent() {
                break;
            }
        }
        words
    }

    fn parts<'a>(&mut self, parts: &'a [Part<'a>], evaluation: &mut Evaluation<'a>, context: &Context) {
        for part in parts {
            let piece = match part {
                Part::Bare(text) => Piece::new(text, Quoting::Bare),
                Part::Joined(text) => Piece::new(text, Quoting::Bare),
                Part::Quoted(text) => Piece::new(text, Quoting::Quoted),
                Part::Decoded(text) => Piece::new(text, Quoting::Quoted),
                Part::Expansion { raw, quoted, kind } => {
                    let quoted = *quoted || evaluation.mode == Mode::Single;
                    let value = self.expansion(kind, raw, quoted, evaluation, context);
                    let splits_as_usual = self.state.is_untouched("IFS") || self.is_likely_untouched("IFS");
                    match value.filter(|_| quoted || splits_as_usual) {
                        Some(value) => Piece::value(value, quoted, !raw.ends_with('}')),
                        None => Piece::unknown(raw, may_split(kind, raw, quoted), gap_source(kind)),
                    }
                }
            };
            evaluation.pieces.push(piece);
        }
    }

    /// Follows one expansion, and returns its value if that is known.
    fn expansion<'a>(
        &mut self,
        kind: &'a Expansion<'a>,
        raw: &str,
        quoted: bool,
        evaluation: &mut Evaluation<'a>,
        context: &Context,
    ) -> Option<Rc<str>> {
        self.budget.keep(3 * size::PART);
        if !self.budget.spend(PART_COST) {
            return None;
        }
        let first = self.script.commands.len();
        match kind {
            Expansion::Parameter { name, operator, operand } => {
                let value = self.parameter(name, *operator, quoted, &mut evaluation.variables);
                if !operand.is_empty() {
                    self.inner(operand, evaluation, context);
                }
                match operator {
                    Operator::Assign if value.is_none() => self.forget(name),
                    Operator::Index => self.arithmetic(raw),
                    Operator::Prompt => {
                        self.report(UnknownKind::Deferred, raw, None);
                        self.state.forget_variables();
                    }
                    _ => {}
                }
                return value;
            }
            Expansion::Command(body) | Expansion::Process { body, reads: false } => {
                self.subshell(context, None, &|walker, context| walker.list(body, context))
            }
            Expansion::Process { body, reads: true } => {
                self.subshell(context, Some(Stdin::Unknown), &|walker, context| walker.list(body, context))
            }
            Expansion::Backticks(code) => self.subshell(context, None, &|walker, context| walker.code(code, context)),
            Expansion::Arithmetic(parts) => {
                let text = self.inner(parts, evaluation, context);
                self.arithmetic(&text);
            }
            Expansion::Reexpanded(text) => self.nested(|walker| _ = walker.expand_text(text, context)),
            Expansion::Opaque(parts) => _ = self.inner(parts, evaluation, context),
        }
        if gap_source(kind) == GapSource::Output { self.likely_output(first) } else { None }
    }

    fn subshell(&mut self, context: &Context, stdin: Option<Stdin>, walk: &dyn Fn(&mut Self, &Context)) {
        let mut context = self.share(context);
        context.stdin = stdin.unwrap_or(context.stdin);
        self.isolated(|walker| {
            walker.state.exits_on_failure = false;
            walker.nested(|walker| walk(walker, &context));
        });
    }

    /// Follows parts that do not go into the word's value, and returns their known text.
    fn inner<'a>(&mut self, parts: &'a [Part<'a>], evaluation: &mut Evaluation<'a>, context: &Context) -> String {
        let outer = std::mem::take(&mut evaluation.pieces);
        self.nested(|walker| walker.parts(parts, evaluation, context));
        let pieces = std::mem::replace(&mut evaluation.pieces, outer);
        let text: String = pieces.iter().map(|piece| if piece.is_known() { piece.text() } else { " " }).collect();
        if has_code_in_subscript(&text) {
            self.report(UnknownKind::Deferred, &text, None);
        }
        text
    }

    fn parameter(
        &mut self,
        name: &str,
        operator: Operator,
        quoted: bool,
        variables: &mut Vec<String>,
    ) -> Option<Rc<str>> {
        if name_length(name) == 0 {
            return None;
        }
        variables.push(name.to_owned());
        if name.starts_with("BASH_") || SHELL_VARIABLES.contains(&name) {
            return None;
        }
        let has_default = matches!(operator, Operator::Default | Operator::Assign | Operator::Alternative);
        let usage = VariableUse { name: name.to_owned(), quoted, has_default };
        if self.used.insert(usage.clone()) {
            self.budget.keep(2 * size::WORD);
            self.script.variables.push(usage);
        }
        match operator {
            Operator::None => self.value(name),
            Operator::Default | Operator::Assign | Operator::Require => {
                self.value(name).filter(|value| !value.is_empty())
            }
            _ => None,
        }
    }

    pub(super) fn value(&self, name: &str) -> Option<Rc<str>> {
        let value = match self.state.get(name, self.environment) {
            None if self.is_likely_untouched(name) => (self.environment)(name).map(Rc::from),
            value => value,
        };
        value.filter(|value| self.budget.spend(value.len()))
    }

    /// Forgets the variables that an arithmetic expression may assign.
    pub(super) fn arithmetic(&mut self, expression: &str) {
        self.budget.spend(expression.len());
        let assigns = |text: &str| text.contains('=') || text.contains("++") || text.contains("--");
        let direct = assigns(expression);
        for name in expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            if name_length(name) == 0 || !self.budget.spend(ITEM_COST) {
                continue;
            }
            // The value of a name is evaluated in turn, and may name any other variable.
            if self.value(name).is_some_and(|value| value.contains(|c: char| c.is_ascii_alphabetic() || c == '_')) {
                self.state.forget_variables();
            }
            if direct {
                self.forget(name);
            }
        }
    }

    /// Reports text like `a[$(b)]`, which runs `b` once it is used as a number or as a name.
    pub(super) fn check_subscript(&mut self, word: &Word, command: Option<usize>) {
        if has_code_in_subscript(word.pattern().unwrap_or(word.prefix())) {
            self.report(UnknownKind::Deferred, word.text(), command);
        }
    }
}

fn has_code_in_subscript(text: &str) -> bool {
    text.split(']').any(|piece| {
        piece.split_once('[').is_some_and(|(name, subscript)| {
            name.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && (subscript.contains("$(") || subscript.contains('`'))
        })
    })
}

fn gap_source(kind: &Expansion<'_>) -> GapSource {
    match kind {
        Expansion::Parameter { name, operator: Operator::None | Operator::Require, .. } => {
            GapSource::Variable(Arc::from(*name))
        }
        Expansion::Command(_) | Expansion::Backticks(_) => GapSource::Output,
        _ => GapSource::Other,
    }
}

fn may_split(kind: &Expansion<'_>, raw: &str, quoted: bool) -> bool {
    match kind {
        Expansion::Parameter { .. } => !quoted || raw.contains('@'),
        Expansion::Process { .. } | Expansion::Arithmetic(_) => false,
        _ => !quoted,
    }
}
