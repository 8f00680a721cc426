//! Splits PowerShell and cmd.exe code into statements and words, in one pass that accepts any text.

use super::launch::quoted;

/// The most code that is read, and the most words and variables in it. Each takes a few hundred bytes.
const MAX_BYTES: usize = 3 << 20;
const MAX_PIECES: usize = 12_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    PowerShell,
    Cmd,
}

#[derive(Default)]
pub(super) struct Statement {
    pub words: Vec<Text>,
    /// Its redirections to and from files, in bash. Each follows a space.
    pub redirections: String,
    /// Whether it is neither a later stage of a pipeline nor in a block of one.
    pub starts_pipeline: bool,
}

/// One word, without its quotes.
#[derive(Default)]
pub(super) struct Text {
    parts: Vec<Part>,
    pub is_quoted: bool,
    /// Whether a comma follows, so that the next word is in the same list.
    pub has_comma: bool,
}

enum Part {
    Literal(String),
    /// The name, in lower case.
    Variable(String),
}

impl Text {
    fn push(&mut self, letter: char) {
        match self.parts.last_mut() {
            Some(Part::Literal(text)) => text.push(letter),
            _ => self.parts.push(Part::Literal(letter.into())),
        }
    }

    fn last_literal(&self) -> &str {
        match self.parts.last() {
            Some(Part::Literal(text)) => text,
            _ => "",
        }
    }

    /// The word with its variables as `$name`.
    pub(super) fn plain(&self) -> String {
        let mut plain = String::new();
        for part in &self.parts {
            match part {
                Part::Literal(text) => plain.push_str(text),
                Part::Variable(name) => plain.extend(["$", name]),
            }
        }
        plain
    }

    /// The name in bash of the variable that is the whole word.
    pub(super) fn variable(&self) -> Option<String> {
        match self.parts.as_slice() {
            [Part::Variable(name)] => Some(name_in_bash(name)),
            _ => None,
        }
    }

    /// Its `$env:NAME`s, as words of bash. A property of one, such as `.Length`, is not its value.
    pub(super) fn environment_variables(&self) -> Vec<String> {
        if !self.is_quoted && self.parts.len() > 1 {
            return Vec::new();
        }
        let names = self.parts.iter().filter_map(|part| match part {
            Part::Variable(name) => name.strip_prefix("env:"),
            Part::Literal(_) => None,
        });
        names.map(|name| format!("\"${}\"", name.to_ascii_uppercase().replace(':', "_"))).collect()
    }

    /// The word of bash that names the same path. A drive is where WSL mounts it.
    pub(super) fn as_path(&self) -> String {
        let mut word = String::new();
        for part in &self.parts {
            match part {
                Part::Variable(name) => word.push_str(&format!("\"${{{}}}\"", name_in_bash(name))),
                Part::Literal(text) => {
                    let mut text = text.replace('\\', "/");
                    match *text.as_bytes() {
                        _ if !word.is_empty() => {}
                        [b'~'] | [b'~', b'/', ..] => {
                            word.push_str("\"$HOME\"");
                            text.remove(0);
                        }
                        [drive, b':', ..] if drive.is_ascii_alphabetic() => {
                            text = format!("/mnt/{}/{}", char::from(drive.to_ascii_lowercase()), &text[2..]);
                        }
                        _ => {}
                    }
                    word.push_str(&text.split('*').map(quoted).collect::<Vec<_>>().join("*"));
                }
            }
        }
        word
    }
}

fn name_in_bash(name: &str) -> String {
    match name.strip_prefix("env:").unwrap_or(name) {
        "home" | "userprofile" => "HOME".to_owned(),
        "temp" | "tmp" | "tmpdir" if name.starts_with("env:") => "TMPDIR".to_owned(),
        "pwd" | "cd" => "PWD".to_owned(),
        _ => format!("windows_{}", name.replace(':', "_")),
    }
}

struct Splitter<'a> {
    rest: &'a str,
    dialect: Dialect,
    statements: Vec<Statement>,
    statement: Statement,
    word: Text,
    /// The operator, in bash, whose file the next word names.
    operator: Option<String>,
    pieces: usize,
}

/// The statements, and whether they are all of the code.
pub(super) fn statements(code: &str, dialect: Dialect) -> (Vec<Statement>, bool) {
    let rest = &code[..code.floor_char_boundary(MAX_BYTES)];
    let statement = Statement { starts_pipeline: true, ..Statement::default() };
    let mut splitter =
        Splitter { rest, dialect, statements: Vec::new(), statement, word: Text::default(), operator: None, pieces: 0 };
    while let Some(letter) = splitter.next() {
        splitter.read(letter);
    }
    let is_whole = code.len() <= MAX_BYTES && splitter.rest.is_empty();
    // Half a path would name another file.
    if is_whole {
        splitter.end_statement(true);
    }
    (splitter.statements, is_whole)
}

impl Splitter<'_> {
    fn next(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next().filter(|_| self.pieces < MAX_PIECES)?;
        self.rest = letters.as_str();
        Some(letter)
    }

    fn skip_past(&mut self, end: &str) {
        self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
    }

    fn read(&mut self, letter: char) {
        let is_powershell = self.dialect == Dialect::PowerShell;
        match letter {
            ' ' | '\t' | '\r' => self.end_word(),
            '>' => self.read_redirection(letter),
            '<' if !is_powershell => self.read_redirection(letter),
            '\n' | '&' => self.end_statement(true),
            '|' => self.end_statement(false),
            '"' => self.read_quoted('"'),
            _ if !is_powershell => self.read_in_word(letter),
            ';' => self.end_statement(true),
            '{' | '}' | ')' => self.end_statement(false),
            '(' => self.read_bracket(),
            '\'' => self.read_quoted('\''),
            ',' => {
                self.end_word();
                if let Some(last) = self.statement.words.last_mut() {
                    last.has_comma = true;
                }
            }
            '=' if self.statement.words.is_empty() && matches!(self.word.parts.as_slice(), [Part::Variable(_)]) => {
                self.end_word();
                self.word.push('=');
                self.end_word();
            }
            '#' if self.word.parts.is_empty() => {
                self.skip_past("\n");
                self.end_statement(true);
            }
            '<' if self.rest.starts_with('#') => self.skip_past("#>"),
            // A here-string is data.
            '@' if self.rest.starts_with(['\'', '"']) => {
                self.skip_past(if self.rest.starts_with('"') { "\n\"@" } else { "\n'@" });
                self.word.parts.push(Part::Variable("text".to_owned()));
            }
            _ => self.read_in_word(letter),
        }
    }

    fn read_redirection(&mut self, arrow: char) {
        let is_bare = !self.word.is_quoted && self.word.parts.len() == 1 && self.operator.is_none();
        let stream = match self.word.last_literal() {
            "1" | "*" if is_bare => Some(""),
            // Warnings and the like are no part of the output either.
            "2" | "3" | "4" | "5" | "6" if is_bare => Some("2"),
            _ => None,
        };
        if stream.is_some() {
            self.word = Text::default();
        }
        self.end_word();
        let mut operator = format!("{}{arrow}", stream.unwrap_or_default());
        if arrow == '>' && self.rest.starts_with('>') {
            operator.extend(self.next());
        }
        match self.rest.strip_prefix('&') {
            // `2>&1` names no file.
            Some(rest) => self.rest = rest.trim_start_matches(|c: char| c.is_ascii_digit()),
            None => self.operator = Some(operator),
        }
    }

    /// The brackets of a method hold its arguments. Any others hold a statement, whose value is not known.
    fn read_bracket(&mut self) {
        if self.word.last_literal().contains("::") {
            return self.end_word();
        }
        if !self.statement.words.is_empty() || self.operator.is_some() {
            self.word.parts.push(Part::Variable("value".to_owned()));
            // What follows the brackets is lost to this statement, and may hold `-Recurse`.
            let line = self.rest[..self.rest.floor_char_boundary(200)].lines().next().unwrap_or_default();
            if line.to_ascii_lowercase().contains(" -rec") {
                self.end_word();
                self.word.parts.push(Part::Literal("-Recurse".to_owned()));
            }
        }
        self.end_statement(false);
    }

    fn read_quoted(&mut self, quote: char) {
        self.word.is_quoted = true;
        while let Some(letter) = self.next().filter(|&letter| letter != quote) {
            if quote == '"' { self.read_in_word(letter) } else { self.word.push(letter) }
        }
    }

    fn read_in_word(&mut self, letter: char) {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | ':');
        let text = self.rest.strip_prefix('{').unwrap_or(self.rest);
        let name = || &text[..text.find(|c| !is_in_name(c)).unwrap_or(text.len())];
        self.pieces += usize::from(matches!(letter, '$' | '%' | '*'));
        match (self.dialect, letter) {
            (Dialect::PowerShell, '`') | (Dialect::Cmd, '^') => match self.next() {
                Some('\n') | None => {}
                Some('\r') => self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest),
                Some(escaped) => self.word.push(escaped),
            },
            (Dialect::PowerShell, '$') => {
                self.word.parts.push(Part::Variable(name().to_ascii_lowercase()));
                let after = &text[name().len()..];
                self.rest = if self.rest.starts_with('{') { after.strip_prefix('}').unwrap_or(after) } else { after };
            }
            (Dialect::Cmd, '%') if text[name().len()..].starts_with('%') => {
                self.word.parts.push(Part::Variable(format!("env:{}", name().to_ascii_lowercase())));
                self.rest = &text[name().len() + 1..];
            }
            _ => self.word.push(letter),
        }
    }

    fn end_word(&mut self) {
        let word = std::mem::take(&mut self.word);
        if word.parts.is_empty() {
            return;
        }
        self.pieces += word.parts.len();
        let Some(operator) = self.operator.take() else {
            return self.statement.words.push(word);
        };
        let nowhere = if self.dialect == Dialect::PowerShell { "$null" } else { "nul" };
        let path = if word.plain().eq_ignore_ascii_case(nowhere) { "/dev/null".to_owned() } else { word.as_path() };
        self.statement.redirections.extend([" ", &operator, " ", &path]);
    }

    fn end_statement(&mut self, ends_pipeline: bool) {
        self.end_word();
        self.operator = None;
        if !self.statement.words.is_empty() || !self.statement.redirections.is_empty() {
            self.statements.push(std::mem::take(&mut self.statement));
        }
        self.statement.starts_pipeline |= ends_pipeline;
    }
}
