//! Cuts text into outlines: one for each statement, conditional and loop, innermost first.
//!
//! It knows only where a keyword or an assignment may stand, and which keyword closes which.
//! Whether the tokens make sense, and how they group, is for rable to say.

use super::outline::{Outline, Piece};
use super::tree::{Kind, List, Part, Word};
use super::words::Position;
use super::{Error, Reader, Result, ends_word, is_assignment, name_length};
use crate::limits::ITEM_COST;

const OPENERS: [(&str, &str); 6] =
    [("if", "fi"), ("while", "done"), ("until", "done"), ("for", "done"), ("select", "done"), ("case", "esac")];
const KEYWORDS: [&str; 9] = ["!", "then", "elif", "else", "fi", "do", "done", "esac", "}"];

// Longer operators come before those that they start with.
const REDIRECTIONS: [&str; 12] = ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];
const OPERATORS: [&str; 12] = [";;&", ";;", ";&", ";", "&&", "&", "||", "|&", "|", "\n", "(", ")"];

/// What the next word may be, going by the token before it.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    /// The start of a new statement.
    Statement,
    Pipeline,
    /// A command before which `time` is not a keyword.
    Stage,
    AfterRedirection,
    AfterAssignment,
    Argument,
    /// The first pattern of an arm, or `esac`.
    Arm,
    Pattern,
}

impl Next {
    fn starts_command(self) -> bool {
        matches!(self, Self::Statement | Self::Pipeline | Self::Stage)
    }
}

impl<'a> Reader<'a> {
    /// Reads statements up to and with `closer`, or to the end if that is empty.
    pub(super) fn statements(&mut self, list: &mut List<'a>, closer: &'static str) -> Result<()> {
        loop {
            self.skip_lines();
            let (start, mut outline, mut next) = (self.at, Outline::default(), Next::Pipeline);
            let mut closed = false;
            while next != Next::Statement && !closed {
                closed = self.closes(closer, next)?;
                if !closed {
                    next = self.token(&mut outline, next)?;
                }
            }
            list.extend(outline.into_list().ok_or(malformed(start))?);
            if closed {
                return Ok(());
            }
        }
    }

    pub(super) fn list(&mut self, closer: &'static str) -> Result<List<'a>> {
        let mut list = Vec::new();
        self.statements(&mut list, closer).map(|()| list)
    }

    fn closes(&mut self, closer: &'static str, next: Next) -> Result<bool> {
        self.skip_blanks();
        match closer {
            "" => Ok(self.peek().is_none()),
            _ if self.peek().is_none() => self.expected(closer),
            ")" => Ok(self.eat(")")),
            _ => Ok((next.starts_command() || next == Next::Arm) && self.eat_keyword(closer)),
        }
    }

    fn token(&mut self, outline: &mut Outline<'a>, next: Next) -> Result<Next> {
        self.spend(ITEM_COST)?;
        let next = if next.starts_command() && self.sees_compound() {
            outline.piece(Piece::Compound(self.nested(Self::compound)?));
            Next::Stage
        } else if next.starts_command()
            && let Some(next) = self.keyword(outline, next)?
        {
            next
        } else if self.sees_word() {
            self.plain_word(outline, next)?
        } else {
            self.operator(outline, next)?
        };
        if outline.is_too_long(self.depth) { Err(Error::Limit) } else { Ok(next) }
    }

    fn plain_word(&mut self, outline: &mut Outline<'a>, next: Next) -> Result<Next> {
        let leading = next.starts_command() || matches!(next, Next::AfterRedirection | Next::AfterAssignment);
        let word = self.word(if leading { Position::Leading } else { Position::Argument })?;
        if matches!(self.peek(), Some(b'<' | b'>'))
            && let Some(descriptor) = word.descriptor()
        {
            outline.descriptor(&descriptor);
            return Ok(next);
        }
        // After `time` or `coproc name`, bash reads on to the `]`, over blanks and `<<`.
        if word.opens_subscript() {
            return self.expected("]");
        }
        let next = match next {
            Next::Arm | Next::Pattern => Next::Pattern,
            _ if leading && is_assignment(&word) => Next::AfterAssignment,
            _ => Next::Argument,
        };
        outline.piece(Piece::Word(word));
        Ok(next)
    }

    fn operator(&mut self, outline: &mut Outline<'a>, next: Next) -> Result<Next> {
        if let Some(operator) = REDIRECTIONS.into_iter().find(|operator| self.eat(operator)) {
            self.redirection(outline, operator)?;
            let leading = next.starts_command() || next == Next::AfterRedirection;
            return Ok(if leading { Next::AfterRedirection } else { Next::Argument });
        }
        let Some(operator) = OPERATORS.into_iter().find(|operator| self.eat(operator)) else {
            return self.expected("a command");
        };
        // For `|&`, rable makes up a redirection that has no piece.
        outline.token(if operator == "|&" { "|" } else { operator });
        let next = match (operator, next) {
            ("(" | "|", Next::Arm | Next::Pattern) => return Ok(Next::Pattern),
            ("(", _) => {
                self.skip_blanks();
                self.expect(")")?;
                outline.token(")");
                return self.before_function_body();
            }
            (";;&" | ";;" | ";&", _) => Next::Arm,
            (";" | "&" | "\n", _) => Next::Statement,
            ("|" | "|&", _) => Next::Stage,
            _ => Next::Pipeline,
        };
        if operator == "\n" {
            self.read_heredocs();
        }
        self.skip_lines();
        Ok(next)
    }

    fn redirection(&mut self, outline: &mut Outline<'a>, operator: &str) -> Result<()> {
        self.skip_blanks();
        let word = if operator.ends_with('&') && self.eat("-") {
            // The dash is a token of its own: `>&-rm` runs `rm`.
            Word { raw: "-", parts: vec![Part::Bare("-")] }
        } else {
            self.word(Position::Argument)?
        };
        if matches!(operator, "<<" | "<<-") {
            // As a here-string, so that rable does not look for the body.
            outline.token("<<<");
            outline.piece(Piece::Heredoc(self.heredoc(&word, operator == "<<-")?));
        } else {
            outline.token(operator);
            outline.piece(Piece::Word(word));
        }
        Ok(())
    }

    /// Takes a keyword that opens no compound command, if one comes next.
    fn keyword(&mut self, outline: &mut Outline<'a>, next: Next) -> Result<Option<Next>> {
        if let Some(keyword) = KEYWORDS.into_iter().find(|keyword| self.eat_keyword(keyword)) {
            outline.token(keyword);
            Ok(Some(Next::Pipeline))
        } else if self.eat_keyword("function") {
            outline.token("function");
            self.skip_blanks();
            outline.piece(Piece::Word(self.word(Position::Argument)?));
            self.attempt(|reader| {
                ["(", ")"].into_iter().all(|parenthesis| {
                    reader.skip_blanks();
                    reader.eat(parenthesis)
                })
            });
            self.before_function_body().map(Some)
        } else if self.eat_keyword("coproc") {
            outline.token("coproc");
            self.skip_blanks();
            _ = self.sees_compound() || self.attempt(Self::coprocess_name);
            Ok(Some(Next::Stage))
        } else {
            Ok((next != Next::Stage && self.attempt(Self::time)).then_some(Next::Pipeline))
        }
    }

    /// The first word after `coproc` is a name only if a compound command follows it.
    fn coprocess_name(&mut self) -> bool {
        self.at += name_length(self.rest());
        let ends = self.peek().is_some_and(ends_word);
        self.skip_blanks();
        ends && self.sees_compound()
    }

    /// Before a simple command, `time` is left to be listed as a wrapper.
    fn time(&mut self) -> bool {
        let start = self.at;
        while self.eat_keyword("time") {
            for option in ["-p", "--"] {
                self.skip_blanks();
                self.eat_keyword(option);
            }
            self.skip_blanks();
        }
        self.at > start
            && (self.sees_compound() || ["!", "coproc", "function"].iter().any(|word| self.sees_keyword(word)))
    }

    /// Rable takes any command as a body, and so would recurse on `f() f() f() ...`.
    fn before_function_body(&mut self) -> Result<Next> {
        self.skip_lines();
        if self.sees_compound() { Ok(Next::Stage) } else { self.expected("the body of the function") }
    }

    fn sees_compound(&self) -> bool {
        self.sees("(")
            || self.sees_keyword("{")
            || self.sees_keyword("[[")
            || OPENERS.iter().any(|(opener, _)| self.sees_keyword(opener))
    }

    fn compound(&mut self) -> Result<Kind<'a>> {
        if let Some(word) = self.arithmetic_word()? {
            Ok(Kind::Test(vec![word]))
        } else if self.eat_keyword("[[") {
            self.test_words().map(Kind::Test)
        } else if self.eat("(") {
            self.list(")").map(Kind::Subshell)
        } else if self.eat_keyword("{") {
            self.list("}").map(Kind::Group)
        } else {
            self.control_flow()
        }
    }

    fn control_flow(&mut self) -> Result<Kind<'a>> {
        let (start, mut outline) = (self.at, Outline::default());
        let (opener, closer) =
            OPENERS.into_iter().find(|(opener, _)| self.eat_keyword(opener)).ok_or(malformed(start))?;
        outline.token(opener);
        let mut next = self.header(&mut outline, opener)?;
        while !self.closes(closer, next)? {
            next = self.token(&mut outline, next)?;
        }
        outline.token(closer);
        outline.into_compound().ok_or(malformed(start))
    }

    /// Takes the `word in` after `for`, `select` or `case`.
    fn header(&mut self, outline: &mut Outline<'a>, opener: &str) -> Result<Next> {
        if !matches!(opener, "for" | "select" | "case") {
            return Ok(Next::Pipeline);
        }
        self.skip_blanks();
        let arithmetic = if opener == "for" { self.arithmetic_word()? } else { None };
        outline.piece(Piece::Word(arithmetic.map_or_else(|| self.word(Position::Argument), Ok)?));
        self.skip_lines();
        if !self.eat_keyword("in") {
            return Ok(Next::Pipeline);
        }
        outline.token("in");
        if opener != "case" {
            return Ok(Next::Argument);
        }
        // Rable knows an `esac` here only at the start of a line.
        outline.token("\n");
        self.skip_lines();
        Ok(Next::Arm)
    }
}

fn malformed(at: usize) -> Error {
    Error::Expected("a well-formed command", at)
}
