//! Lists, pipelines and simple commands.

use super::tree::{Chain, Join, Kind, List, Node, Pipeline};
use super::words::Position;
use super::{Parser, Result, assigned_name};
use crate::limits::ITEM_COST;

const CLOSERS: [&str; 8] = ["}", "then", "elif", "else", "fi", "do", "done", "esac"];

impl<'a> Parser<'a> {
    /// Parses commands up to whatever closes the enclosing construct, which is left unread.
    pub(super) fn list(&mut self) -> Result<List<'a>> {
        let mut list = Vec::new();
        self.list_into(&mut list)?;
        Ok(list)
    }

    pub(super) fn list_into(&mut self, list: &mut List<'a>) -> Result<()> {
        loop {
            self.skip_lines();
            if self.sees_end_of_list() {
                return Ok(());
            }
            list.push(self.chain()?);
            if self.sees_end_of_list() {
                return Ok(());
            }
            let background = list.last().is_some_and(|chain| chain.background);
            if !(background || self.eat(";") || self.sees("\n")) {
                return self.expected("the end of the command");
            }
        }
    }

    fn sees_end_of_list(&self) -> bool {
        matches!(self.peek(), None | Some(b')'))
            || self.sees(";;")
            || self.sees(";&")
            || CLOSERS.iter().any(|closer| self.sees_keyword(closer))
    }

    fn chain(&mut self) -> Result<Chain<'a>> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        loop {
            let join = if self.eat("&&") {
                Join::And
            } else if self.eat("||") {
                Join::Or
            } else {
                return Ok(Chain { first, rest, background: self.eat("&") });
            };
            self.skip_lines();
            rest.push((join, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Result<Pipeline<'a>> {
        let mut negated = false;
        loop {
            self.skip_blanks();
            if self.eat_keyword("!") {
                negated = !negated;
            } else if !self.eat_time() {
                break;
            }
        }
        let mut stages = vec![self.command()?];
        while !self.sees("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines();
            stages.push(self.command()?);
        }
        Ok(Pipeline { negated, stages })
    }

    /// Takes the keyword `time`, except before a simple command, where it is listed as a wrapper.
    fn eat_time(&mut self) -> bool {
        let start = self.at;
        while self.eat_keyword("time") {
            for option in ["-p", "--"] {
                self.skip_blanks();
                self.eat_keyword(option);
            }
            self.skip_blanks();
        }
        let is_keyword = self.at > start
            && (self.sees_compound() || ["!", "coproc", "function"].iter().any(|word| self.sees_keyword(word)));
        if !is_keyword {
            self.at = start;
        }
        is_keyword
    }

    /// Parses one command with its redirections and the blanks after it.
    pub(super) fn command(&mut self) -> Result<Node<'a>> {
        self.spend(ITEM_COST)?;
        let kind = if self.sees_compound() {
            self.nested(Self::compound)?
        } else if self.eat_keyword("function") {
            self.nested(Self::keyword_function)?
        } else if self.eat_keyword("coproc") {
            self.nested(Self::coprocess)?
        } else if self.sees_end_of_list() || self.sees_keyword("!") {
            return self.expected("a command");
        } else {
            return self.simple();
        };
        let mut redirects = Vec::new();
        self.skip_blanks();
        while self.redirect(&mut redirects)? {
            self.skip_blanks();
        }
        Ok(Node { kind, redirects })
    }

    fn simple(&mut self) -> Result<Node<'a>> {
        let (mut words, mut redirects, mut assignments) = (Vec::new(), Vec::new(), 0);
        loop {
            self.skip_blanks();
            if self.redirect(&mut redirects)? {
                continue;
            }
            if !self.sees_word() {
                break;
            }
            let leading = words.len() == assignments;
            let word = self.word(if leading { Position::Leading } else { Position::Argument })?;
            if leading && assigned_name(&word.raw.replace("\\\n", "")).is_some() {
                assignments += 1;
            }
            words.push(word);
        }
        let kind = match words.as_slice() {
            [] if redirects.is_empty() => return self.expected("a command"),
            [name] if assignments == 0 && redirects.is_empty() && self.eat("(") => {
                self.skip_blanks();
                self.expect(")")?;
                self.function_body(name.raw)?
            }
            _ => Kind::Simple { words, assignments },
        };
        Ok(Node { kind, redirects })
    }

    fn keyword_function(&mut self) -> Result<Kind<'a>> {
        self.skip_blanks();
        let name = self.word(Position::Argument)?.raw;
        self.skip_blanks();
        let start = self.at;
        if self.eat("(") {
            self.skip_blanks();
            if !self.eat(")") {
                self.at = start;
            }
        }
        self.function_body(name)
    }

    fn function_body(&mut self, name: &'a str) -> Result<Kind<'a>> {
        self.skip_lines();
        if !self.sees_compound() {
            return self.expected("the body of the function");
        }
        Ok(Kind::Function(name, Box::new(self.command()?)))
    }

    fn coprocess(&mut self) -> Result<Kind<'a>> {
        self.skip_blanks();
        if !self.sees_compound() {
            // The first word is a name only if a compound command follows it.
            let start = self.at;
            self.at += super::name_length(self.rest());
            let name_ends = self.peek().is_some_and(super::ends_word);
            if name_ends {
                self.skip_blanks();
            }
            if !(name_ends && self.sees_compound()) {
                self.at = start;
            }
        }
        Ok(Kind::Coprocess(Box::new(self.command()?)))
    }
}
