//! Code given inline to an interpreter. Its language is not parsed: this finds the calls that run a command or
//! delete a tree, where the argument is spelled out.

use super::launch::quoted;
use super::listings::SOME_NAMES;
use super::{Action, Launch, PathUse, Process};
use crate::{Access, Code, Command, Options, Site, Word};

/// How an interpreter is given code on its command line.
#[derive(Clone, Copy)]
pub(super) struct Interpreter {
    /// The grammar. The option `code` holds code, and with `other` the interpreter runs none from its input.
    options: &'static str,
    /// Whether the words after `--` are for the script on its input, as in `php -- --quiet`.
    dashes_mean_input: bool,
}

impl Interpreter {
    const fn new(options: &'static str) -> Self {
        Self { options, dashes_mean_input: false }
    }
}

pub(super) const PYTHON: Interpreter = Interpreter::new("code|c= other|m= W= X=");
pub(super) const NODE: Interpreter =
    Interpreter::new("code|e|eval|p|print= other|check r|require= import= input-type=");
pub(super) const PERL: Interpreter = Interpreter::new("code|e|E= other|c I= M= m= i=? F=?");
pub(super) const RUBY: Interpreter = Interpreter::new("code|e= other|c I= r=");
pub(super) const PHP: Interpreter = Interpreter { options: "code|r= other|l f= d= c=", dashes_mean_input: true };
pub(super) const LUA: Interpreter = Interpreter::new("code|e=");
pub(super) const NO_OPTIONS: Interpreter = Interpreter::new("");

#[rustfmt::skip]
const RUNS_COMMAND: &[&str] = &[
    "system", "popen", "Popen", "execSync", "shell_exec", "passthru", "getoutput", "check_call", "check_output",
    "subprocess.run", "subprocess.call",
];

const DELETES_TREE: &[&str] = &["rmtree", "remove_tree", "rm_rf", "rm_r", "rmSync", "rmdirSync"];

/// A name in inline code, outside its strings and comments, which may be that of a function that is called.
#[derive(Debug, Clone, Copy)]
pub struct InlineCall<'a> {
    /// The name with its dots, such as `shutil.rmtree`.
    pub name: &'a str,
    /// All the code that follows the name.
    pub rest: &'a str,
}

impl InlineCall<'_> {
    /// Whether the name, or its part after the last dot, is among `names`.
    pub fn is_one_of(&self, names: &[&str]) -> bool {
        let last_part = self.name.rsplit('.').next().unwrap_or_default();
        names.contains(&self.name) || names.contains(&last_part)
    }
}

pub(super) fn code(interpreter: &Interpreter, command: &Command) -> Option<Code> {
    let args = match command.args.split_first() {
        Some((first, rest)) if first.text() == "run" => rest,
        _ => &command.args,
    };
    let options = Options::parse_leading(args, interpreter.options);
    if options.has("code") {
        // In `node -pe code`, the `e` is taken for the value, and the code for an operand.
        let words = options.values("code").map(|word| match options.operands.first() {
            Some(operand) if word.text() == "e" => operand.clone(),
            _ => word.clone(),
        });
        return Some(Code::Text(words.collect()));
    }
    if options.has_one_of(&["other", "help", "version"]) {
        return None;
    }
    let has_dashes = args.iter().take_while(|arg| arg.text().starts_with('-')).any(|arg| arg.text() == "--");
    match options.operands.first() {
        None => Some(Code::Input),
        Some(file) if file.is_process_substitution() => Some(Code::Output(file.clone())),
        Some(file) if matches!(file.text(), "-" | "/dev/stdin") => Some(Code::Input),
        Some(_) if interpreter.dashes_mean_input && has_dashes => Some(Code::Input),
        Some(_) => None,
    }
}

impl Command {
    /// The names in the code that an interpreter is given as text or on its input.
    pub fn inline_calls(&self) -> impl Iterator<Item = InlineCall<'_>> {
        let texts = match self.code() {
            _ if !self.is_interpreter() => &[],
            Some(Code::Text(words)) => words.as_slice(),
            Some(Code::Input) => self.input.as_slice(),
            Some(Code::Output(_)) | None => &[],
        };
        texts.iter().flat_map(|text| Names { rest: text.text() })
    }
}

pub(super) fn launch(command: &Command) -> Launch {
    let lines =
        command.inline_calls().filter(|call| call.is_one_of(RUNS_COMMAND)).filter_map(|call| command_line(call.rest));
    Launch::of(Process::Child, lines.map(Action::likely))
}

pub(super) fn deleted_trees(command: &Command, site: &Site) -> Vec<PathUse> {
    let deletes = command.inline_calls().filter(|call| call.is_one_of(DELETES_TREE));
    let paths = deletes.filter_map(|call| path_argument(call.rest, site));
    paths.map(|path| PathUse::named(Access::Delete, &Word::new(&path)).recursive(true)).collect()
}

struct Names<'a> {
    rest: &'a str,
}

impl<'a> Iterator for Names<'a> {
    type Item = InlineCall<'a>;

    fn next(&mut self) -> Option<InlineCall<'a>> {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
        loop {
            let text = self.rest;
            let first = text.chars().next()?;
            if is_in_name(first) {
                let (name, rest) = text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()));
                self.rest = rest;
                return Some(InlineCall { name, rest });
            }
            self.rest = match string(text) {
                Some((_, after)) => after,
                None if first == '#' => text.split_once('\n').map_or("", |(_, after)| after),
                None => &text[first.len_utf8()..],
            };
        }
    }
}

/// The path in `("a")` or `(os.path.expanduser("~/a"))`.
fn path_argument(arguments: &str, site: &Site) -> Option<String> {
    let argument = first_argument(arguments);
    let (path, home_mark) = match argument.strip_prefix("os.path.expanduser") {
        Some(inner) => (whole_string(first_argument(inner))?, "~"),
        None => (whole_string(argument)?, "$HOME"),
    };
    match path.strip_prefix(home_mark) {
        Some(rest) => Some(site.variable("HOME")? + rest),
        None => Some(path.to_owned()),
    }
}

/// The command in `("a b")`, `("a", "b")` or `(["a", "b"])`.
fn command_line(arguments: &str) -> Option<String> {
    const SEPARATORS: [char; 3] = [' ', '\n', ','];
    let argument = first_argument(arguments);
    let list = argument.strip_prefix('[');
    let mut rest = list.unwrap_or(argument).trim_start_matches(SEPARATORS);
    let mut words = Vec::new();
    while let Some((word, after)) = string(rest) {
        words.push(word);
        rest = after.trim_start_matches(SEPARATORS);
    }
    if words.len() < 2 {
        return whole_string(argument).map(str::to_owned);
    }
    // Without a word for the rest, `["cp", "/etc/hosts", copy]` would seem to write `/etc/hosts`.
    if list.is_some() && !rest.starts_with(']') {
        words.push(SOME_NAMES);
    }
    Some(words.into_iter().map(quoted).collect::<Vec<_>>().join(" "))
}

/// The first argument and what follows, without the prefix of a Python string.
fn first_argument(arguments: &str) -> &str {
    let arguments = arguments.trim_start();
    let argument = arguments.strip_prefix('(').unwrap_or(arguments).trim_start();
    match argument.strip_prefix(['f', 'r']) {
        Some(string) if string.starts_with(['"', '\'']) => string,
        _ => argument,
    }
}

/// The string that `text` starts with, unless more is added to it.
fn whole_string(text: &str) -> Option<&str> {
    let (value, rest) = string(text)?;
    let is_extended = rest.trim_start().starts_with(['+', '%', '.']);
    (!is_extended).then_some(value)
}

/// The string that `text` starts with, and what follows it.
fn string(text: &str) -> Option<(&str, &str)> {
    let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|quote| text.starts_with(quote))?;
    let body = &text[quote.len()..];
    match body.match_indices(quote).find(|(at, _)| !body[..*at].ends_with('\\')) {
        Some((end, _)) => Some((&body[..end], &body[end + quote.len()..])),
        None => Some((body, "")),
    }
}
