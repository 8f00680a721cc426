//! Commands that print the environment, a variable whose name tells of a secret, or an entry of a credential store.

use guard_common::{Concern, says};
use hookcell_sdk::shell::{Code, Command, Script, Stdin, Word};

use super::output::Source;
use super::{Use, stores};
use crate::PRINTED;
use crate::names::{self, Hint};
use crate::scan::holds_any;

/// A search of the environment for one of these is about tools, and not about accounts.
#[rustfmt::skip]
const HARMLESS_TOPICS: &[&str] = &[
    "path", "proxy", "lang", "lc_", "term", "shell", "home", "display", "xdg", "node", "python", "java", "cuda", "rust",
    "cargo", "conda", "virtual", "color", "editor", "tmp", "flags", "debug", "port", "tmux", "wayland",
];

/// How one-liners spell the environment, and how they print.
const ENVIRONMENT_IN_CODE: &[&str] = &["os.environ", "os.getenv", "process.env", "$ENV", "%ENV", "ENV["];
const PRINTING_IN_CODE: &[&str] = &["print", "console.log", "puts"];

/// How many words or commands of a line are searched for one command.
const MOST_SEARCHED: usize = 1024;

/// A part of a secret that is no longer than this only tells which one it is.
const LONGEST_GLIMPSE: usize = 10;

/// What the command at `index` would show. `fate` tells what becomes of a secret that it has.
pub fn printed_by(line: &str, script: &Script, index: usize, fate: impl Fn(Source) -> Option<Use>) -> Option<Concern> {
    const TEST_IT: &str = "Test that a variable is set with `${NAME:+set}`, or list only names, as `cut -d= -f1` does.";
    const PIPE_IT: &str = "Pipe it into the program that needs it, or assign it, as in `TOKEN=$(…)`.";
    let command = &script.commands[index];
    let name = command.likely_name()?;
    let whole = |next| (!is_narrowed(script, next)).then(|| "the whole environment".to_owned());
    let named = |variables| first_telling(line, variables);
    if let Some(what) = traced(line, script, index) {
        let explanation =
            format!("After `set -x` this would print {what}, which may hold a secret. Leave out the `-x`.");
        return Some(Concern::certain(PRINTED, explanation));
    }
    let (what, source, advice) = if stores::prints_secret(command, name) {
        (format!("what `{name}` keeps"), Source::Itself, PIPE_IT)
    } else if let Some(variables) = listed_by(command, name) {
        let what = if variables.is_empty() { whole(index)? } else { named(variables)? };
        (what, Source::Itself, TEST_IT)
    } else if reads_environment_file(command) {
        // `tr` first makes lines of it.
        let has_lines_made = script.commands.get(index + 1).is_some_and(|next| next.likely_name() == Some("tr"));
        (whole(index + usize::from(has_lines_made))?, Source::Input, TEST_IT)
    } else {
        let echoed = if matches!(name, "echo" | "printf") { command.args.as_slice() } else { &[] };
        let typed = if let Stdin::Text(text) = &command.stdin { Some(text) } else { None };
        (named(echoed.iter().chain(typed).flat_map(shown_variables).collect())?, Source::Input, TEST_IT)
    };
    fate(source)?;
    Some(Concern::certain(PRINTED, format!("This would print {what}, which may hold a secret. {advice}")))
}

/// A name that the line works out, as in `${!name}` or `printenv $name`, may be any word of the line.
fn first_telling<'a>(line: &'a str, mut variables: Vec<&'a str>) -> Option<String> {
    if variables.iter().any(|name| name.starts_with(['!', '$'])) {
        variables.extend(line.split(|letter| !is_in_name(letter)).take(MOST_SEARCHED));
    }
    Some(format!("${}", variables.into_iter().find(|name| is_telling(name))?))
}

/// The variable that the shell prints with the command, if it traces what it runs.
fn traced(line: &str, script: &Script, index: usize) -> Option<String> {
    if index == 0 || !script.commands[index].args.iter().any(|arg| arg.literal().is_none()) {
        return None;
    }
    let sets =
        script.commands[..index].iter().rev().take(MOST_SEARCHED).filter(|command| command.name() == Some("set"));
    let mut options = sets.flat_map(|set| &set.args).map(Word::text);
    let latest = options.find(|option| option.starts_with(['-', '+']) && option.contains('x'))?;
    let variables = script.commands[index].args.iter().flat_map(shown_variables);
    if latest.starts_with('-') { first_telling(line, variables.collect()) } else { None }
}

/// The variables that a command is made to print. None stands for all.
fn listed_by<'a>(command: &'a Command, name: &str) -> Option<Vec<&'a str>> {
    let texts = || command.args.iter().map(Word::text);
    let operands = || texts().filter(|text| !text.starts_with('-')).collect::<Vec<_>>();
    let has_only =
        |letters: &str| texts().all(|text| text.starts_with('-') && text.chars().all(|c| letters.contains(c)));
    let lists_all = match name {
        "printenv" => return Some(operands()),
        "declare" | "typeset" | "export" if says(&command.args, &["-p"]) => return Some(operands()),
        "declare" | "typeset" | "export" => has_only("-xp"),
        "env" => has_only("-0") || texts().eq(["--null"]),
        "set" => command.args.is_empty(),
        "ps" => texts().next().is_some_and(|first| first == "-E" || (!first.starts_with('-') && first.contains('e'))),
        "jq" => says(&command.args, &["env", "$ENV"]),
        "Get-ChildItem" | "gci" | "dir" | "ls" => texts().any(|text| text.eq_ignore_ascii_case("env:")),
        _ => return printed_by_code(command),
    };
    lists_all.then(Vec::new)
}

/// What a one-liner such as `print(os.environ["NAME"])` prints.
fn printed_by_code(command: &Command) -> Option<Vec<&str>> {
    let Some(Code::Text(words)) = command.code().filter(|_| command.is_interpreter()) else { return None };
    let code = words.first()?.text();
    let after_print = PRINTING_IN_CODE.iter().find_map(|call| Some(code.split_once(call)?.1));
    let printed = after_print.or(says(&command.args, &["-p"]).then_some(code))?;
    let printed = printed.trim_start_matches([' ', '(']).trim_start_matches("dict(");
    let rest = ENVIRONMENT_IN_CODE.iter().find_map(|spelling| printed.strip_prefix(spelling))?;
    let rest = rest.trim_start_matches(".get(").trim_start_matches(['.', '[', '(', '{', '"', '\'']);
    let (variable, after) = rest.split_at(name_len(rest));
    let ends_there =
        after.trim_start_matches(['"', '\'', ']', '}', ')']).chars().next().is_none_or(|c| ",;\n".contains(c));
    ends_there.then(|| Vec::from_iter(Some(variable).filter(|name| !name.is_empty())))
}

fn reads_environment_file(command: &Command) -> bool {
    let mut words = command.args.iter().chain(command.redirects.iter().map(|redirect| &redirect.target));
    words.any(|word| word.text().starts_with("/proc/") && word.text().ends_with("/environ"))
}

/// Whether its output goes straight to a search for something harmless.
fn is_narrowed(script: &Script, index: usize) -> bool {
    let is_harmless_search = |next: &Command| {
        let mut topics =
            next.args.iter().map(Word::text).filter(|text| !text.starts_with('-')).flat_map(|text| text.split('|'));
        matches!(next.stdin, Stdin::Pipe(_))
            && matches!(next.likely_name(), Some("grep" | "egrep" | "rg"))
            && !next.args.iter().any(|word| word.text().starts_with('-') && word.text().contains('v'))
            && topics.all(|topic| holds_any(topic.as_bytes(), HARMLESS_TOPICS))
    };
    script.commands.get(index + 1).is_some_and(is_harmless_search)
}

/// The variables whose values a word holds. Each form of expansion counts, less those that hide the value.
fn shown_variables(word: &Word) -> impl Iterator<Item = &str> {
    let text = if word.literal().is_none() { word.raw() } else { "" };
    text.split('$').skip(1).filter_map(|after_sign| {
        let braced = after_sign.strip_prefix('{');
        let inside = braced.unwrap_or(after_sign);
        if let Some(pointer) = braced.and_then(|inside| inside.strip_prefix('!')) {
            let form = &pointer[name_len(pointer)..];
            // `${!list[@]}` and `${!start*}` give names.
            return (!hides_value(form) && !form.starts_with(['[', '*', '@'])).then_some("!");
        }
        let (name, form) = inside.split_at(name_len(inside));
        let is_expanded = word.variables().iter().take(64).any(|variable| variable == name);
        (is_expanded && !(braced.is_some() && hides_value(form))).then_some(name)
    })
}

/// `${NAME:+set}`, and a glimpse such as `${NAME:0:4}` or `${NAME: -4}`.
fn hides_value(form: &str) -> bool {
    let form = form.split('}').next().unwrap_or_default();
    let slice = form.strip_prefix(':').unwrap_or_default();
    let length = slice.strip_prefix(" -").or_else(|| Some(slice.split_once(':')?.1));
    let is_glimpse =
        length.and_then(|length| length.parse::<usize>().ok()).is_some_and(|length| length <= LONGEST_GLIMPSE);
    form.starts_with('+') || form.starts_with(":+") || (is_glimpse && !slice.starts_with(['-', '=', '?']))
}

fn name_len(text: &str) -> usize {
    text.find(|letter| !is_in_name(letter)).unwrap_or(text.len())
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn is_telling(name: &str) -> bool {
    let is_of_environment = name.len() <= 64 && !name.contains(char::is_lowercase);
    is_of_environment && names::hint(name.as_bytes()).is_some_and(|hint| hint != Hint::Vague)
}
