//! Compound commands: groups, tests, `if`, loops and `case`. Each is one level of nesting.

use super::tree::{Kind, List, Node, Part, Word};
use super::{Parser, Result};

/// With `(`, what starts a compound command.
const OPENERS: [&str; 8] = ["{", "[[", "if", "while", "until", "for", "select", "case"];

const TEST_OPERATORS: [&str; 6] = ["&&", "||", "(", ")", "<", ">"];

impl<'a> Parser<'a, '_> {
    pub(super) fn sees_compound(&self) -> bool {
        self.sees("(") || self.sees_any_keyword(&OPENERS)
    }

    /// Takes a compound command with its redirections.
    pub(super) fn compound_command(&mut self) -> Result<Node<'a>> {
        let kind = self.nested(Self::compound)?;
        self.skip_blanks();
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        // A keyword may follow the command itself, as in `if (a) then`, but not a redirection.
        if !redirects.is_empty() && self.sees_word() {
            return self.expected("the end of the command");
        }
        Ok(Node { kind, redirects })
    }

    fn compound(&mut self) -> Result<Kind<'a>> {
        if let Some(word) = self.arithmetic_word()? {
            Ok(Kind::Test(vec![word]))
        } else if self.eat("(") {
            self.subshell()
        } else if self.eat_keyword("{") {
            self.list_until("}").map(Kind::Group)
        } else if self.eat_keyword("[[") {
            self.test()
        } else if self.eat_keyword("if") {
            self.conditional()
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            self.while_loop()
        } else if self.eat_keyword("for") || self.eat_keyword("select") {
            self.for_loop()
        } else {
            self.case()
        }
    }

    fn list_until(&mut self, keyword: &'static str) -> Result<List<'a>> {
        let list = self.list()?;
        self.expect_keyword(keyword)?;
        Ok(list)
    }

    fn subshell(&mut self) -> Result<Kind<'a>> {
        let list = self.list()?;
        self.expect(")")?;
        Ok(Kind::Subshell(list))
    }

    /// Collects the words of `[[ ]]`. Its operators run nothing, so their order is not checked.
    fn test(&mut self) -> Result<Kind<'a>> {
        let mut words = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("]]") {
                return Ok(Kind::Test(words));
            }
            if !words.is_empty() && self.sees_keyword("=~") {
                words.push(self.word()?);
                self.skip_blanks();
                words.push(self.regex_word()?);
            } else if self.sees_word() {
                words.push(self.word()?);
            } else if !TEST_OPERATORS.iter().any(|operator| self.eat(operator)) {
                return self.expected("]]");
            }
        }
    }

    fn conditional(&mut self) -> Result<Kind<'a>> {
        let mut branches = Vec::new();
        loop {
            let condition = self.list_until("then")?;
            branches.push((condition, self.list()?));
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let otherwise = if self.eat_keyword("else") { self.list()? } else { Vec::new() };
        self.expect_keyword("fi")?;
        Ok(Kind::If(branches, otherwise))
    }

    fn while_loop(&mut self) -> Result<Kind<'a>> {
        let condition = self.list_until("do")?;
        let body = self.list_until("done")?;
        Ok(Kind::While(condition, body))
    }

    fn for_loop(&mut self) -> Result<Kind<'a>> {
        self.skip_blanks();
        let (variable, words) = match self.arithmetic_word()? {
            Some(header) => (None, vec![header]),
            None => (Some(self.loop_variable()?), self.loop_words()?),
        };
        self.skip_blanks();
        self.eat_semicolon();
        self.skip_lines();
        let body = if self.eat_keyword("{") {
            self.list_until("}")?
        } else {
            self.expect_keyword("do")?;
            self.list_until("done")?
        };
        Ok(Kind::For { variable, words, body })
    }

    fn loop_variable(&mut self) -> Result<&'a str> {
        match self.word()?.parts[..] {
            [Part::Bare(name)] => Ok(name),
            _ => self.expected("a variable name"),
        }
    }

    /// Takes `in` and the words after it, if it is there.
    fn loop_words(&mut self) -> Result<Vec<Word<'a>>> {
        let mut words = Vec::new();
        self.skip_lines();
        if self.eat_keyword("in") {
            self.skip_blanks();
            while self.sees_word() {
                words.push(self.word()?);
                self.skip_blanks();
            }
        }
        Ok(words)
    }

    fn case(&mut self) -> Result<Kind<'a>> {
        self.expect_keyword("case")?;
        self.skip_blanks();
        let subject = self.word()?;
        self.skip_lines();
        self.expect_keyword("in")?;
        self.skip_lines();
        let mut arms = Vec::new();
        while !self.sees_keyword("esac") {
            let patterns = self.patterns()?;
            arms.push((patterns, self.optional_list()?));
            // Only the last arm may go without one of these.
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&")) {
                break;
            }
            self.skip_lines();
        }
        self.expect_keyword("esac")?;
        Ok(Kind::Case(subject, arms))
    }

    /// Takes `a | b)`, with or without an opening parenthesis.
    fn patterns(&mut self) -> Result<Vec<Word<'a>>> {
        self.eat("(");
        self.skip_blanks();
        // Bash prints a substitution without that parenthesis and parses it again, so that `(esac)`
        // ends it early.
        if self.in_substitution && self.sees_keyword("esac") {
            return self.expected("a pattern other than `esac`");
        }
        let mut patterns = Vec::new();
        loop {
            patterns.push(self.word()?);
            self.skip_blanks();
            if !self.eat("|") {
                self.expect(")")?;
                return Ok(patterns);
            }
            self.skip_blanks();
        }
    }
}
