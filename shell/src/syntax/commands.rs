//! One command: a simple one, a function definition or a coprocess. Each ends after its blanks.
//!
//! A word must end exactly where bash ends it. `x[1<<2]=y` is one word before the program, and
//! starts a heredoc after it.

use super::lists::CLOSERS;
use super::tree::{Expansion, Kind, Node, Part, Word};
use super::{DECLARATIONS, Error, Parser, Result};
use crate::limits::{ITEM_COST, size};

/// With [`CLOSERS`], the keywords that cannot be the name of a program.
const MISPLACED: [&str; 5] = ["!", "in", "]]", "function", "coproc"];

impl<'a> Parser<'a, '_> {
    pub(super) fn command(&mut self) -> Result<Node<'a>> {
        self.add(ITEM_COST, size::NODE)?;
        if self.sees_compound() {
            self.compound_command()
        } else if self.eat_keyword("function") {
            self.function_after_keyword()
        } else if self.eat_keyword("coproc") {
            self.coprocess()
        } else {
            self.simple_command(false)
        }
    }

    /// Takes a simple command, or what its first word turns out to name: a function or a coprocess.
    fn simple_command(&mut self, after_coproc: bool) -> Result<Node<'a>> {
        if self.sees_any_keyword(&CLOSERS) || self.sees_any_keyword(&MISPLACED) {
            return self.expected("a command");
        }
        let (mut words, mut redirects) = (Vec::with_capacity(1), Vec::new());
        let mut assignments = 0;
        // Whether `name[` opens a subscript: after nothing but redirections, then assignments.
        let mut is_leading = true;
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
                is_leading = words.is_empty();
                continue;
            }
            if !self.sees_word() {
                break;
            }
            let before_program = assignments == words.len();
            let (word, is_assignment) = if is_leading {
                self.leading_word()?
            } else if before_program {
                self.word_after_redirect()?
            } else {
                (self.word()?, false)
            };
            if matches!(self.peek(), Some(b'<' | b'>')) && names_element(&word) {
                return self.expected("a variable without a subscript before the redirection");
            }
            self.skip_blanks();
            is_leading &= is_assignment;
            if before_program && is_assignment {
                assignments += 1;
            }
            let may_be_name = words.is_empty() && redirects.is_empty() && !is_assignment;
            if may_be_name && after_coproc {
                if self.sees_compound() {
                    return self.named_coprocess(&word);
                }
                // Bash reads the next word like the start of a command, in case this is a name.
                is_leading = true;
                if self.sees_any_keyword(&CLOSERS) {
                    words.push(word);
                    break;
                }
            } else if may_be_name && self.eat("(") {
                self.skip_blanks();
                self.expect(")")?;
                return self.function_body(&word);
            }
            words.push(word);
        }
        if words.is_empty() && redirects.is_empty() {
            return self.expected("a command");
        }
        words.shrink_to_fit();
        redirects.shrink_to_fit();
        Ok(Node { kind: Kind::Simple { words, assignments }, redirects })
    }

    /// Takes the last word of `a=1 >b c[2]=3`, and tells whether it is an assignment. Bash ends it
    /// like an argument, and only then looks for a subscript in it.
    fn word_after_redirect(&mut self) -> Result<(Word<'a>, bool)> {
        if self.subscript_start().is_none() {
            return self.leading_word();
        }
        let word = self.word()?;
        self.spend(word.raw.len())?;
        let mut again = Parser::new(word.raw, self.depth, self.budget);
        match again.leading_word() {
            Ok((assignment, true)) if again.peek().is_none() => Ok((assignment, true)),
            Err(Error::Limit) => Err(Error::Limit),
            _ => Ok((word, false)),
        }
    }

    fn function_after_keyword(&mut self) -> Result<Node<'a>> {
        self.skip_blanks();
        let name = self.word()?;
        self.skip_blanks();
        // A parenthesis with something in it is the body.
        let after_name = self.at;
        if self.eat("(") {
            self.skip_blanks();
            if !self.eat(")") {
                self.at = after_name;
            }
        }
        self.function_body(&name)
    }

    fn function_body(&mut self, name: &Word<'a>) -> Result<Node<'a>> {
        // In `function f@(a)`, the parentheses are a glob or the body, depending on `extglob`.
        let is_opaque =
            |part: &Part<'_>| matches!(part, Part::Expansion { kind, .. } if matches!(**kind, Expansion::Opaque(_)));
        if name.parts.iter().any(is_opaque) {
            return self.expected("a plain function name");
        }
        self.skip_lines();
        if !self.sees_compound() {
            return self.expected("the body of the function");
        }
        let body = Box::new(self.compound_command()?);
        Ok(Node { kind: Kind::Function(name.raw, body), redirects: Vec::new() })
    }

    fn coprocess(&mut self) -> Result<Node<'a>> {
        self.skip_blanks();
        let body = if self.sees_compound() { self.compound_command()? } else { self.simple_command(true)? };
        // The first word turned out to be its name.
        if matches!(body.kind, Kind::Coprocess(..)) {
            return Ok(body);
        }
        Ok(Node { kind: Kind::Coprocess(None, Box::new(body)), redirects: Vec::new() })
    }

    fn named_coprocess(&mut self, name: &Word<'a>) -> Result<Node<'a>> {
        let [Part::Bare(name)] = name.parts[..] else {
            return self.expected("a plain name for the coprocess");
        };
        let body = Box::new(self.compound_command()?);
        Ok(Node { kind: Kind::Coprocess(Some(name), body), redirects: Vec::new() })
    }
}

/// Whether it is like the `{name[1]}` of `{name[1]}>file`, whose subscript bash evaluates.
fn names_element(word: &Word<'_>) -> bool {
    word.raw.starts_with('{') && word.raw.replace("\\\n", "").ends_with("]}")
}

impl<'a> Node<'a> {
    /// Puts the words of `time` before the program, to be listed as its wrapper: other shells run
    /// it as one. Where there is no program to wrap, they are left out.
    pub(super) fn list_time(&mut self, time: Vec<Word<'a>>) {
        let Kind::Simple { words, assignments } = &mut self.kind else {
            return;
        };
        // Behind a wrapper, the assignments of a declaration would be split like arguments.
        if !time.is_empty() && words.get(*assignments).is_some_and(|program| !DECLARATIONS.contains(&program.raw)) {
            words.splice(*assignments..*assignments, time);
        }
    }
}
