//! Groups, conditionals and loops.

use super::tree::{Expansion, Kind, List, Part, Word};
use super::words::Position;
use super::{Parser, Result, name_length};

const OPENERS: [&str; 8] = ["{", "[[", "if", "while", "until", "for", "select", "case"];

impl<'a> Parser<'a> {
    pub(super) fn sees_compound(&self) -> bool {
        self.sees("(") || OPENERS.iter().any(|opener| self.sees_keyword(opener))
    }

    pub(super) fn compound(&mut self) -> Result<Kind<'a>> {
        if let Some(word) = self.arithmetic_word()? {
            Ok(Kind::Test(vec![word]))
        } else if self.eat("(") {
            let body = self.list()?;
            self.expect(")").map(|()| Kind::Subshell(body))
        } else if self.eat_keyword("{") {
            self.list_until("}").map(Kind::Group)
        } else if self.eat_keyword("[[") {
            self.test()
        } else if self.eat_keyword("if") {
            self.conditional()
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            Ok(Kind::While(self.list_until("do")?, self.list_until("done")?))
        } else if self.eat_keyword("for") || self.eat_keyword("select") {
            self.for_loop()
        } else {
            self.expect_keyword("case")?;
            self.case()
        }
    }

    fn list_until(&mut self, closer: &'static str) -> Result<List<'a>> {
        let list = self.list()?;
        self.expect_keyword(closer).map(|()| list)
    }

    fn arithmetic_word(&mut self) -> Result<Option<Word<'a>>> {
        let start = self.at;
        Ok(self.double_parentheses()?.map(|parts| {
            let raw = self.since(start);
            let kind = Expansion::Arithmetic(parts);
            Word { raw, parts: vec![Part::Expansion { raw, quoted: true, kind }] }
        }))
    }

    fn conditional(&mut self) -> Result<Kind<'a>> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.list_until("then")?, self.list()?));
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let otherwise = if self.eat_keyword("else") { self.list()? } else { Vec::new() };
        self.expect_keyword("fi").map(|()| Kind::If(branches, otherwise))
    }

    fn for_loop(&mut self) -> Result<Kind<'a>> {
        self.skip_blanks();
        let mut words = Vec::from_iter(self.arithmetic_word()?);
        let mut variable = None;
        if words.is_empty() {
            let name = self.word(Position::Argument)?.raw;
            if name_length(name) != name.len() {
                return self.expected("a variable name");
            }
            variable = Some(name);
            self.skip_lines();
            if self.eat_keyword("in") {
                self.skip_blanks();
                while self.sees_word() {
                    words.push(self.word(Position::Argument)?);
                    self.skip_blanks();
                }
            }
        }
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        let closer = if self.eat_keyword("{") { "}" } else { self.expect_keyword("do").map(|()| "done")? };
        Ok(Kind::For { variable, words, body: self.list_until(closer)? })
    }

    fn case(&mut self) -> Result<Kind<'a>> {
        self.skip_blanks();
        let subject = self.word(Position::Argument)?;
        self.skip_lines();
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_lines();
            if self.sees_keyword("esac") {
                break;
            }
            arms.push((self.patterns()?, self.list()?));
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&")) {
                break;
            }
        }
        self.expect_keyword("esac").map(|()| Kind::Case(subject, arms))
    }

    fn patterns(&mut self) -> Result<Vec<Word<'a>>> {
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            self.skip_blanks();
            patterns.push(self.word(Position::Argument)?);
            self.skip_blanks();
            if !self.eat("|") {
                return self.expect(")").map(|()| patterns);
            }
        }
    }

    /// Collects the words of `[[ ]]`. Its operators run nothing, so their structure is not kept.
    fn test(&mut self) -> Result<Kind<'a>> {
        let mut words: Vec<Word<'a>> = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("]]") {
                return Ok(Kind::Test(words));
            }
            if words.last().is_some_and(|word| word.raw == "=~") {
                words.push(self.word(Position::Regex)?);
            } else if self.sees_word() {
                words.push(self.word(Position::Argument)?);
            } else if !["&&", "||", "(", ")", "<", ">"].iter().any(|operator| self.eat(operator)) {
                return self.expected("]]");
            }
        }
    }
}
