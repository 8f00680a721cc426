//! PowerShell and cmd.exe, rewritten as the bash line that does the same to files.
//!
//! Their grammars are not parsed. Statements are told apart, the commands that delete or change folder are translated,
//! and any other keeps its words. Redirections stay. What comes out is always valid bash, and is only ever analysed.

use super::launch::{joined, quoted};
use super::windows_words::{Dialect, Statement, Text, statements};
use super::{Action, Launch, Process};
use crate::Command;

const REMOVE_ITEM: &[&str] = &["remove-item", "ri", "rm", "rmdir", "rd", "del", "erase"];
const GET_CHILD_ITEM: &[&str] = &["get-childitem", "gci", "ls", "dir"];
const SET_LOCATION: &[&str] = &["set-location", "push-location", "sl", "cd", "chdir", "pushd"];
const FILTERS: &[&str] = &["select-string", "sls", "select-object", "select", "findstr", "sort-object"];

/// The parameters of those commands whose value is not a path.
#[rustfmt::skip]
const OTHER_VALUES: &[&str] = &[
    "-erroraction", "-ea", "-errorvariable", "-warningaction", "-exclude", "-depth", "-attributes", "-credential",
    "-stream",
];

/// The options of `pwsh` itself that take a value.
const STARTUP_VALUES: &[&str] =
    &["-executionpolicy", "-ep", "-ex", "-windowstyle", "-w", "-inputformat", "-outputformat", "-version"];

/// Stands for code that cannot be read.
const UNKNOWN_CODE: &str = "eval \"$powershell_code\"";

/// A path that is not known.
const UNKNOWN_PATH: &str = "\"$powershell_item\"";

/// A line of PowerShell as the bash line that runs the same programs and changes the same paths, for [`effects`].
///
/// [`effects`]: crate::effects()
pub fn powershell_as_bash(code: &str) -> String {
    let mut lines = Vec::new();
    // What the pipeline so far lists, as words of bash.
    let mut listed: Option<Vec<String>> = None;
    let (statements, is_whole) = statements(code, Dialect::PowerShell);
    for (at, statement) in statements.iter().enumerate() {
        if statement.starts_pipeline {
            listed = None;
        }
        let printing = if statements.get(at + 1).is_none_or(shows_input) { printing(statement) } else { None };
        let command = printing.unwrap_or_else(|| powershell_command(&statement.words, &mut listed));
        lines.push(command + &statement.redirections);
    }
    script_of(lines, is_whole)
}

/// Whether what the statement before this one prints is shown.
fn shows_input(next: &Statement) -> bool {
    next.starts_pipeline
        || next.words.first().is_some_and(|name| FILTERS.contains(&&*name.plain().to_ascii_lowercase()))
}

/// The `cat` or `echo` for a statement that prints files or variables of the environment.
fn printing(statement: &Statement) -> Option<String> {
    let (program, args) = statement.words.split_first()?;
    let printed = match program.plain().to_ascii_lowercase().as_str() {
        "get-content" | "gc" | "type" => return Some(format!("cat -- {}", Items::of(args).paths.join(" "))),
        "echo" | "write-output" | "write-host" => args,
        _ if args.is_empty() && statement.starts_pipeline && unchanged(&statement.words).is_empty() => &statement.words,
        _ => return None,
    };
    let variables: Vec<String> = printed.iter().flat_map(Text::environment_variables).collect();
    (!variables.is_empty()).then(|| format!("echo {}", variables.join(" ")))
}

fn script_of(mut lines: Vec<String>, is_whole: bool) -> String {
    lines.retain(|line| !line.is_empty());
    if !is_whole {
        lines.push(UNKNOWN_CODE.to_owned());
    }
    lines.join("\n")
}

/// Empty for a statement that runs nothing, or only changes what is `listed`.
fn powershell_command(words: &[Text], listed: &mut Option<Vec<String>>) -> String {
    let Some((program, args)) = words.split_first() else {
        return String::new();
    };
    if args.iter().any(|arg| matches!(arg.plain().to_ascii_lowercase().as_str(), "-whatif" | "-whatif:$true" | "-?")) {
        return String::new();
    }
    if let (Some(variable), [equals, value @ ..]) = (program.variable(), args)
        && equals.plain() == "="
    {
        return match value {
            [path] if path.is_quoted || path.variable().is_some() => format!("{variable}={}", path.as_path()),
            _ => format!("{variable}={UNKNOWN_PATH}\n{}", unchanged(value)),
        };
    }
    match program.plain().to_ascii_lowercase().as_str() {
        name if GET_CHILD_ITEM.contains(&name) => *listed = Some(Items::of(args).children()),
        "get-item" | "gi" => *listed = Some(Items::of(args).paths),
        "where-object" | "where" | "?" | "select-object" => {
            for path in listed.iter_mut().flatten().filter(|path| path.ends_with("/*")) {
                *path = format!("{}…", path.trim_end_matches('*'));
            }
        }
        name if REMOVE_ITEM.contains(&name) => return remove_item(&Items::of(args), listed.as_deref()),
        name if SET_LOCATION.contains(&name) => return format!("cd {}", Items::of(args).paths.join(" ")),
        name if name.ends_with("io.directory]::delete") => {
            return format!("rm -r -- {}", args.first().map_or(UNKNOWN_PATH.to_owned(), Text::as_path));
        }
        "invoke-expression" | "iex" => return UNKNOWN_CODE.to_owned(),
        "clear-content" => return Items::of(args).paths.first().map(|path| format!(": > {path}")).unwrap_or_default(),
        _ => return unchanged(words),
    }
    String::new()
}

/// The same program with the same words. An expression runs nothing.
fn unchanged(words: &[Text]) -> String {
    let is_program =
        words.first().is_some_and(|first| !first.is_quoted && !first.plain().starts_with(['$', '[', '@', '-']));
    if !is_program {
        return String::new();
    }
    let words: Vec<String> = words.iter().map(|word| quoted(&word.plain())).collect();
    words.join(" ")
}

/// The arguments of `Remove-Item` or `Get-ChildItem`, as words of bash.
#[derive(Default)]
struct Items {
    paths: Vec<String>,
    names: Vec<String>,
    is_recursive: bool,
    /// Windows PowerShell ignores `-Include` beside `-LiteralPath`.
    is_literal: bool,
}

impl Items {
    fn of(args: &[Text]) -> Self {
        let mut items = Self::default();
        let mut is_filter = false;
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let text = arg.plain().to_ascii_lowercase();
            if text == "$_" || text.starts_with("$_.") {
                continue;
            }
            if arg.is_quoted || !text.starts_with('-') {
                if is_filter { &mut items.names } else { &mut items.paths }.push(arg.as_path());
                is_filter &= arg.has_comma;
                continue;
            }
            // A parameter may be cut short.
            items.is_recursive |=
                (text.len() > 1 && "-recurse".starts_with(&text)) || matches!(&*text, "-rf" | "-recurse:$true");
            items.is_literal |= text == "-lp" || (text.len() > 2 && "-literalpath".starts_with(&text));
            is_filter = matches!(&*text, "-filter" | "-include");
            if OTHER_VALUES.contains(&&*text) {
                args.find(|value| !value.has_comma);
            }
        }
        items
    }

    fn children(&self) -> Vec<String> {
        let (here, all) = ([".".to_owned()], ["*".to_owned()]);
        let folders = if self.paths.is_empty() { &here } else { self.paths.as_slice() };
        // Each name goes with each folder, so a long list of them stands for all.
        let is_narrowed = (1..=8).contains(&self.names.len()) && !self.is_literal;
        let mut names = if is_narrowed { self.names.clone() } else { all.to_vec() };
        if self.is_recursive {
            let deeper: Vec<String> = names.iter().map(|name| format!("**/{name}")).collect();
            names.extend(deeper);
        }
        let child = |folder: &String, name: &String| match folder.strip_suffix("*''") {
            // With `-Recurse`, a last name that is a glob is looked for at any depth.
            _ if folder.contains('*') && self.names.is_empty() => match folder.rsplit_once('/') {
                _ if !name.starts_with("**/") => folder.clone(),
                Some((parent, glob)) => format!("{parent}/**/{glob}"),
                None => format!("**/{folder}"),
            },
            Some(parent) => format!("{parent}{name}"),
            None => format!("{folder}/{name}"),
        };
        folders.iter().flat_map(|folder| names.iter().map(move |name| child(folder, name))).collect()
    }
}

fn remove_item(items: &Items, listed: Option<&[String]>) -> String {
    let paths = match listed {
        _ if !items.paths.is_empty() && items.names.is_empty() => items.paths.join(" "),
        _ if !items.paths.is_empty() => items.children().join(" "),
        Some(listed) if listed.iter().map(String::len).sum::<usize>() < 1024 => listed.join(" "),
        _ => UNKNOWN_PATH.to_owned(),
    };
    format!("rm {} -- {paths}", if items.is_recursive { "-r" } else { "-f" })
}

fn cmd_as_bash(code: &str) -> String {
    let mut lines = Vec::new();
    let (statements, is_whole) = statements(code, Dialect::Cmd);
    for statement in statements {
        let mut words = statement.words.as_slice();
        if let [first, second, _, rest @ ..] = words
            && first.plain().eq_ignore_ascii_case("if")
            && second.plain().eq_ignore_ascii_case("exist")
        {
            words = rest;
        }
        let Some((program, args)) = words.split_first() else {
            lines.push(statement.redirections);
            continue;
        };
        let switches = |word: &Text| {
            let text = word.plain().to_ascii_lowercase();
            let is_switch = |part: &str| part.len() <= 1 || part.starts_with("a:");
            (text.len() > 1 && text.starts_with('/') && text.split('/').all(is_switch)).then_some(text)
        };
        let has = |switch: &str| args.iter().filter_map(switches).any(|text| text.contains(switch));
        let operands = args.iter().filter(|arg| switches(arg).is_none());
        let paths = operands.map(Text::as_path).collect::<Vec<_>>().join(" ");
        let command = match program.plain().to_ascii_lowercase().as_str() {
            _ if has("/?") => String::new(),
            "rd" | "rmdir" | "del" | "erase" if has("/s") => format!("rm -r -- {paths}"),
            "del" | "erase" => format!("rm -- {paths}"),
            "cd" | "chdir" | "pushd" if !paths.is_empty() => format!("cd {paths}"),
            _ => unchanged(words),
        };
        lines.push(command + &statement.redirections);
    }
    script_of(lines, is_whole)
}

/// What `pwsh -Command` runs.
pub(super) fn powershell(command: &Command) -> Option<Launch> {
    let mut args = command.args.as_slice();
    let code = loop {
        let Some((first, rest)) = args.split_first() else {
            break powershell_as_bash(command.input.as_ref()?.text());
        };
        let option = first.text().to_ascii_lowercase();
        let abbreviates = |whole: &str| option.len() > 1 && whole.starts_with(&option);
        if abbreviates("-file") {
            return None;
        } else if abbreviates("-encodedcommand") || option == "-ec" {
            break UNKNOWN_CODE.to_owned();
        } else if !option.starts_with('-') {
            break powershell_as_bash(&joined(args));
        }
        args = if STARTUP_VALUES.contains(&&*option) { rest.get(1..)? } else { rest };
    };
    Some(Launch::of(Process::Child, [Action::likely(code)]))
}

/// What `cmd /c` runs.
pub(super) fn cmd(command: &Command) -> Option<Launch> {
    let is_switch = |text: &str| matches!(text, "/c" | "/C" | "//c" | "//C" | "/k" | "/K");
    let words = &command.args[command.args.iter().position(|arg| is_switch(arg.text()))? + 1..];
    let code = match words {
        [only] => only.text().to_owned(),
        _ => {
            let spell = |text: &str| if text.contains(' ') { format!("\"{text}\"") } else { text.to_owned() };
            words.iter().map(|word| spell(word.text())).collect::<Vec<_>>().join(" ")
        }
    };
    Some(Launch::of(Process::Child, [Action::likely(cmd_as_bash(&code))]))
}
