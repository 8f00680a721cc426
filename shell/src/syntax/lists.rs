//! Lists, `&&` and `||` chains, and pipelines. All are read in loops, so any length fits the stack.

use super::tree::{Chain, Join, Kind, List, Node, Pipeline, Word};
use super::{Error, Parser, Result};

/// The keywords that end a list.
pub(super) const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl<'a> Parser<'a, '_> {
    /// Reads to the end of the text. After an error, `list` holds the chains before it.
    pub(super) fn script(&mut self, list: &mut List<'a>) -> Result<()> {
        self.chains(list)?;
        if self.peek().is_some() {
            return self.expected("a command");
        }
        Ok(())
    }

    /// Reads at least one command, and stops before whatever closes the list.
    pub(super) fn list(&mut self) -> Result<List<'a>> {
        let list = self.optional_list()?;
        if list.is_empty() {
            return self.expected("a command");
        }
        Ok(list)
    }

    pub(super) fn optional_list(&mut self) -> Result<List<'a>> {
        let mut list = Vec::with_capacity(1);
        match self.chains(&mut list) {
            Ok(()) => Ok(list),
            Err(error) => self.break_off(error, list),
        }
    }

    /// Passes an error on. At a limit, what was `read` of an unfinished group or chain is kept, as a shell would run it.
    fn break_off<T>(&mut self, error: Error, read: List<'a>) -> Result<T> {
        if error == Error::Limit {
            self.unfinished.push(read);
        }
        Err(error)
    }

    fn chains(&mut self, list: &mut List<'a>) -> Result<()> {
        self.skip_lines();
        while !self.sees_end_of_list() {
            let mut chain = self.chain()?;
            if self.eat("&") {
                chain.background = true;
            } else if self.eat_semicolon() {
                self.check_semicolon()?;
            } else if !self.sees("\n") && !self.sees_end_of_list() {
                return self.expected("the end of the command");
            }
            list.push(chain);
            self.skip_lines();
        }
        Ok(())
    }

    /// Bash 5.2 prints a substitution and parses it again. After a heredoc it may leave out a `;`,
    /// which makes the next command into arguments.
    fn check_semicolon(&mut self) -> Result<()> {
        self.skip_lines();
        if self.in_substitution && self.after_heredoc && !self.sees_end_of_list() {
            return self.expected("a new line in place of `;` after the heredoc");
        }
        Ok(())
    }

    /// Bash 5.2 takes `time` for a program if it starts a substitution, and other versions for a
    /// keyword. So the substitution's end is certain only if plain words follow.
    pub(super) fn check_leading_time(&mut self) -> Result<()> {
        self.skip_blanks();
        let start = self.at;
        if self.sees_keyword("time") {
            while ["time", "-p", "--", "!"].iter().any(|word| self.eat_keyword(word)) {
                self.skip_blanks();
            }
            if self.sees_compound()
                || self.sees_any_keyword(&["function", "coproc"])
                || self.subscript_start().is_some()
            {
                return self.expected("a program after `time`");
            }
            self.at = start;
        }
        Ok(())
    }

    fn sees_end_of_list(&self) -> bool {
        self.peek().is_none() || self.sees(")") || self.sees_end_of_arm() || self.sees_any_keyword(&CLOSERS)
    }

    fn sees_end_of_arm(&self) -> bool {
        self.sees(";;") || self.sees(";&")
    }

    fn sees_semicolon(&self) -> bool {
        self.sees(";") && !self.sees_end_of_arm()
    }

    pub(super) fn eat_semicolon(&mut self) -> bool {
        self.sees_semicolon() && self.eat(";")
    }

    fn chain(&mut self) -> Result<Chain<'a>> {
        let mut chain = Chain { first: self.pipeline()?, rest: Vec::new(), background: false };
        loop {
            let join = if self.eat("&&") {
                Join::And
            } else if self.eat("||") {
                Join::Or
            } else {
                return Ok(chain);
            };
            self.skip_lines();
            match self.pipeline() {
                Ok(pipeline) => chain.rest.push((join, pipeline)),
                Err(error) => return self.break_off(error, vec![chain]),
            }
        }
    }

    fn pipeline(&mut self) -> Result<Pipeline<'a>> {
        let start = self.at;
        let mut negated = false;
        let mut time = Vec::new();
        loop {
            if self.eat_keyword("!") {
                negated = !negated;
                self.skip_blanks();
            } else if self.sees_keyword("time") {
                time = self.time()?;
            } else {
                break;
            }
        }
        // `!` and `time` may stand alone.
        if self.at > start && (self.peek().is_none() || self.sees("\n") || self.sees_semicolon()) {
            let node = Node { kind: Kind::Simple { words: time, assignments: 0 }, redirects: Vec::new() };
            return Ok(Pipeline { negated, stages: vec![node] });
        }
        let mut stages = vec![self.command()?];
        stages[0].list_time(time);
        while !self.sees("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines();
            match self.command() {
                Ok(stage) => stages.push(stage),
                Err(error) => {
                    let read = Chain { first: Pipeline { negated, stages }, rest: Vec::new(), background: false };
                    return self.break_off(error, vec![read]);
                }
            }
        }
        Ok(Pipeline { negated, stages })
    }

    /// Takes the keyword `time` with its options.
    fn time(&mut self) -> Result<Vec<Word<'a>>> {
        let mut words = Vec::new();
        for text in ["time", "-p", "--"] {
            if self.sees_keyword(text) {
                words.push(self.word()?);
                self.skip_blanks();
            }
        }
        Ok(words)
    }
}
