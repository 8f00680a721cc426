//! Which variables a script's text reads.
//!
//! A use of the environment with a literal key reads that key. After any other use, each name in the text may be the
//! key. A search through all variables reads all, unless it keeps those that start with some text.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::libraries::is_ambient;
use super::texts::{Kind, Text};
use super::words::{self, Word, is_in_word, leading_word, trailing_word};
use crate::model::is_credential;

/// What languages call the environment, or the reading of one variable. A bare `env` is also many other things.
#[rustfmt::skip]
const ENVIRONMENT: [&str; 12] = [
    "env", "environ", "environb", "getenv", "printenv", "Environ", "Getenv", "LookupEnv", "ENV", "ENVIRON", "_ENV", "BaseSettings",
];
const OWNERS_OF_ENV: [&str; 4] = ["process", "Bun", "Deno", "meta"];
/// With these a shell reads a variable by its name, or lists them all. The sandbox sees it start `env`.
const SHELL_BY_NAME: [&str; 8] = ["${!", "${(P)", "eval ", "declare -n", "[ -v $", "[ -v \"$", "! -v $", "! -v \"$"];
const SHELL_LISTINGS: [&str; 8] =
    ["compgen -e", "compgen -v", "export -p", "export |", "declare -x |", "declare -p |", "set | ", ")parameters"];
const BEFORE_A_SHELL_READ: [&str; 7] = ["$", "${", "${#", "${!", "${+", "$(", "-v "];
/// Each of their operands is a variable that is read.
const TAKING_NAMES: [&str; 5] = ["printenv", "declare -p", "typeset -p", "ifdef", "ifndef"];
/// These expand the variables in a text, as a shell does.
const EXPANDING: [&str; 2] = ["expandvars(", "ExpandEnv("];
#[rustfmt::skip]
const BEFORE_A_SEARCH: [&str; 12] = [
    "keys(", "values(", "entries(", "stringify(", "dumps(", "sorted(", "list(", "substitute(", "format_map(", "Parser(",
    "range", "/proc/self/",
];
/// These only make another table of them, in which the code then looks names up.
const COPYING: [&str; 2] = ["Map(Object.entries(", "fromEntries(Object.entries("];
const AFTER_A_SEARCH: [&str; 7] = [".items(", ".keys", ".values", ".each", ".any?", ".select", ".toObject("];
/// With these, `app_env` in the text may stand for `APP_ENV`.
const UPPER_CASING: [&str; 6] = ["upper(", "UpperCase(", "ToUpper(", "upcase", "^^}", "BaseSettings"];
/// Each costs a pass over the text.
const MOST_ALIASES: usize = 8;

/// What some files read. Those of one script add up.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reads {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub names: BTreeSet<String>,
    /// They are read if a key is computed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    possible_keys: BTreeSet<String>,
    /// Likewise, if the code also has [`Trait::UpperCases`].
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    lower_case_keys: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    traits: BTreeSet<Trait>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Trait {
    /// It goes through all variables, and its text does not say for which.
    ListsAll,
    /// It pipes `env` into a filter for some names, or into anything else.
    FiltersEnv,
    PipesEnv,
    ComputesKey,
    UpperCases,
}

impl Reads {
    pub fn named(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn of_all() -> Self {
        Self { traits: [Trait::ListsAll].into(), ..Self::default() }
    }

    /// Those of `set` that one of a script's own files reads.
    pub fn of(Text { text, kind }: &Text, set: &HashSet<&str>) -> Self {
        let mut reads = Self::default();
        if *kind != Kind::Settings {
            reads.add_uses(text, set);
        }
        // Bun has a shell of its own, which the sandbox does not see start.
        if *kind == Kind::Shell || (*kind == Kind::OtherCode && text.contains("$`")) {
            reads.add_shell(text, set);
        }
        reads.add_possible_keys(text, set);
        reads
    }

    pub fn add(&mut self, other: Self) {
        self.names.extend(other.names);
        self.possible_keys.extend(other.possible_keys);
        self.lower_case_keys.extend(other.lower_case_keys);
        self.traits.extend(other.traits);
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub fn all_names(&self) -> BTreeSet<&str> {
        let mut names: Vec<&String> = self.names.iter().collect();
        if self.has(Trait::ComputesKey) {
            names.extend(&self.possible_keys);
            if self.has(Trait::UpperCases) {
                names.extend(&self.lower_case_keys);
            }
        }
        names.into_iter().map(String::as_str).collect()
    }

    fn add_name(&mut self, name: &str, set: &HashSet<&str>) {
        if set.contains(name) {
            self.names.insert(name.to_owned());
        }
    }

    fn add_search(&mut self, search: &Word<'_>, set: &HashSet<&str>) {
        if !self.add_filtered(search, set) {
            self.traits.insert(Trait::ListsAll);
        }
    }

    /// Adds the secrets that a search seems to be for, as `grep -i token` is. No flag lets a guard do without those.
    fn add_secrets_sought(&mut self, line: &str, set: &HashSet<&str>) {
        let pattern = line.split_once("grep ").map_or(line.into(), |(_, pattern)| pattern.to_uppercase());
        let sought: HashSet<&str> = pattern.split(|letter: char| !letter.is_ascii_alphanumeric()).collect();
        let is_sought = |name: &&&str| is_credential(name) && name.split('_').any(|part| sought.contains(part));
        self.names.extend(set.iter().filter(is_sought).map(|name| (*name).to_owned()));
    }

    fn add_uses(&mut self, code: &str, set: &HashSet<&str>) {
        let environment = HashSet::from(ENVIRONMENT);
        let mut aliases = HashSet::new();
        let mut callees = HashSet::new();
        for used in words::among(&environment, code) {
            if let Some(key) = literal_key(&used) {
                self.add_name(key, set);
            } else if is_the_environment(&used) && !is_in_pattern(&used) {
                self.traits.insert(Trait::ComputesKey);
                if is_search(&used) {
                    self.add_search(&used, set);
                }
                aliases.insert("env");
                aliases.extend(alias_of(&used).filter(|_| aliases.len() < MOST_ALIASES));
                callees.extend(callee_of(&used).filter(|_| callees.len() < MOST_ALIASES));
            }
        }
        aliases
            .extend(words::among(&callees, code).filter_map(|function| first_parameter(&function)).take(MOST_ALIASES));
        for call in EXPANDING.iter().flat_map(|way| words::places_of(way, code)) {
            if call.after.starts_with(['"', '\'']) {
                words::among(set, call.after).for_each(|name| self.add_name(name.word, set));
            } else {
                self.traits.insert(Trait::ComputesKey);
            }
        }
        for alias in words::among(&aliases, code).filter(|alias| !alias.before.ends_with('.') && is_search(alias)) {
            self.add_search(&alias, set);
        }
    }

    fn add_shell(&mut self, code: &str, set: &HashSet<&str>) {
        let mut is_own = HashMap::new();
        for name in words::among(set, code) {
            if is_assignment(&name) {
                is_own.entry(name.word).or_insert_with(|| is_outside_blocks(name.earlier));
            } else if is_shell_read(&name) && is_own.get(name.word) != Some(&true) {
                self.add_name(name.word, set);
            }
        }
        if SHELL_BY_NAME.iter().any(|way| words::places_of(way, code).next().is_some()) {
            self.traits.insert(Trait::ComputesKey);
        }
        for listing in SHELL_LISTINGS.iter().flat_map(|listing| words::places_of(listing, code)) {
            let is_command =
                !listing.is_quoted() && !listing.before.ends_with(|letter| letter == '|' || is_in_word(letter));
            if is_command || listing.word.starts_with(')') {
                self.add_search(&listing, set);
            }
        }
        for pipe in words::places_of("env |", code).filter(|pipe| !pipe.before.ends_with('.')) {
            if pipe.before.contains("jq ") && pipe.before.ends_with(['\'', '(', '[']) {
                self.add_search(&pipe, set);
            }
            let is_filtered = self.add_filtered(&pipe, set);
            self.traits.insert(if is_filtered { Trait::FiltersEnv } else { Trait::PipesEnv });
        }
    }

    /// Adds the names that a search through all variables keeps. Says whether its line shows which those are.
    fn add_filtered(&mut self, search: &Word<'_>, set: &HashSet<&str>) -> bool {
        let line = [search.before, search.after].concat();
        self.add_secrets_sought(&line, set);
        let mut starts = Vec::new();
        for (at, filter) in ["^", "startswith(", "startsWith("].iter().flat_map(|filter| line.match_indices(filter)) {
            let rest = line[at + filter.len()..].trim_start_matches(['"', '\'']);
            let pattern = [line[..at].rsplit(' ').next(), rest.split(' ').next()];
            if leading_word(rest).is_empty() || pattern.iter().flatten().any(|part| part.contains('|')) {
                return false;
            }
            starts.push(leading_word(rest));
        }
        let alternatives = line.matches(" or ").count() + line.matches(") || ").count();
        let has_other_test = starts.len() <= alternatives || starts.len() < line.matches(" -e ").count();
        let is_negated = [" -v", " -qv", " -i", " -qi", "not ", "!"].iter().any(|change| line.contains(change));
        if has_other_test || is_negated {
            return false;
        }
        let kept = set.iter().filter(|name| starts.iter().any(|start| name.starts_with(start)));
        self.names.extend(kept.map(|name| (*name).to_owned()));
        true
    }

    /// Adds each name that the text holds, or puts together from a part.
    fn add_possible_keys(&mut self, text: &str, set: &HashSet<&str>) {
        let (starts, ends) = parts_of_names(text);
        let has_part = |name: &&str| {
            name.match_indices('_').any(|(at, _)| starts.contains(&name[..at]) || ends.contains(&name[at + 1..]))
        };
        let built = set.iter().copied().filter(has_part);
        self.possible_keys = names_in(text, set).into_iter().chain(built).map(String::from).collect();
        let unlike_words = set.iter().copied().filter(|name| name.contains('_')).collect();
        self.lower_case_keys =
            names_in(&text.to_ascii_uppercase(), &unlike_words).into_iter().map(String::from).collect();
        if UPPER_CASING.iter().any(|way| text.contains(way)) {
            self.traits.insert(Trait::UpperCases);
        }
    }
}

/// Those of `set` that stand in the text. Such a word as `USER` must be a text of its own, or be bound as in `{ USER }`.
fn names_in<'a>(text: &str, set: &HashSet<&'a str>) -> BTreeSet<&'a str> {
    let (mut quoted, mut others) = (HashSet::new(), HashSet::new());
    for name in words::among(set, text) {
        let is_bound = (name.before.is_empty() || name.before.trim_end().ends_with(['{', ',']))
            && name.after.trim_start().starts_with([',', '}']);
        if name.is_quoted() || is_bound { &mut quoted } else { &mut others }.insert(name.word);
    }
    set.iter().copied().filter(|name| quoted.contains(name) || (others.contains(name) && !is_ambient(name))).collect()
}

/// Those of `set` that a library's module reads, or holds as a text for another module to read.
pub fn names_in_library<'a>(code: &str, set: &HashSet<&'a str>) -> BTreeSet<&'a str> {
    let follows_environment =
        |name: &Word<'_>| ENVIRONMENT.contains(&trailing_word(name.before.trim_end_matches(['.', '{'])));
    let is_read = |name: &Word<'_>| {
        name.is_quoted() || is_shell_read(name) || follows_environment(name) || name.after.contains("} = process.env")
    };
    words::among(set, code).filter(is_read).filter_map(|name| set.get(name.word).copied()).collect()
}

/// The `A` of `env.A`, `environ["A"]`, `getenv("A")`, `ENV.fetch("A")`, `$ENV{A}`, `printenv A` and `"A" in environ`.
fn literal_key<'a>(used: &Word<'a>) -> Option<&'a str> {
    if let Some(tested) = without_owner(used.before).strip_suffix(" in ")
        && !used.after.starts_with(".values")
        && let Some(quoted) = tested.trim_end_matches(" not").strip_suffix(['"', '\''])
    {
        return Some(trailing_word(quoted));
    }
    let after = used.after.trim_start_matches('?');
    let field = leading_word(after.strip_prefix('.').or(after.strip_prefix("::")).unwrap_or_default());
    let after_field = after.trim_start_matches(['.', ':']).strip_prefix(field)?;
    match after_field.strip_prefix(['(', '[']).map(str::trim_start) {
        Some(argument) if field.is_empty() || after_field.starts_with('(') => {
            let quoted = argument.strip_prefix(['"', '\''])?;
            let key = leading_word(quoted);
            let rest = quoted[key.len()..].strip_prefix(['"', '\''])?;
            rest.trim_start().starts_with([')', ']', ',']).then_some(key)
        }
        _ if !field.is_empty() => Some(field).filter(|_| !AFTER_A_SEARCH.iter().any(|way| after.starts_with(way))),
        _ if used.word == "printenv" => Some(leading_word(after.trim_start())).filter(|key| !key.is_empty()),
        _ => Some(leading_word(after.strip_prefix('{')?.trim_start_matches(['"', '\'']))).filter(|key| !key.is_empty()),
    }
}

fn is_the_environment(used: &Word<'_>) -> bool {
    if used.word != "env" {
        return true;
    }
    let owner = used.before.strip_suffix('.').unwrap_or_default();
    let owner = trailing_word(owner.trim_end_matches(['?', ')', '"', '\'']));
    let is_imported = used.before.contains('{') && used.after.contains('}') && used.after.contains("process");
    OWNERS_OF_ENV.contains(&owner) || is_imported
}

/// Whether it stands in a short text on its line, as in a guard's list of what to look for.
fn is_in_pattern(used: &Word<'_>) -> bool {
    let Some((_, inside)) = used.before.rsplit_once(['"', '\'']) else { return false };
    let rest = used.after.trim_start_matches(|letter| is_in_word(letter) || "().".contains(letter));
    !inside.contains([' ', ',', ';', '{', '+']) && !inside.starts_with(')') && rest.starts_with(['"', '\''])
}

/// The text before `os.environ` or `process.env`, from that before its last word.
fn without_owner(before: &str) -> &str {
    let is_owner = |letter| is_in_word(letter) || letter == '.';
    if before.ends_with('.') { before.trim_end_matches(is_owner) } else { before }
}

fn is_search(used: &Word<'_>) -> bool {
    let after_copy = used.after.trim_start_matches(".copy()").trim_start_matches(')');
    if AFTER_A_SEARCH.iter().any(|way| after_copy.starts_with(way)) {
        return true;
    }
    if used.after.starts_with(['.', '[', '?', '{']) {
        return false;
    }
    let before = without_owner(used.before);
    // A formatter may have given it a line of its own.
    let opening = without_owner(used.earlier).trim_end();
    let loop_head = before.strip_suffix(" in ").and_then(|head| head.rsplit_once("for"));
    let is_loop = loop_head.is_some_and(|(_, names)| names.starts_with([' ', '(']) && !names.contains(" in "));
    let is_copy = COPYING.iter().any(|way| opening.ends_with(way));
    let is_perls_table = used.word == "ENV" && opening.ends_with('%');
    is_loop || is_perls_table || (BEFORE_A_SEARCH.iter().any(|way| opening.ends_with(way)) && !is_copy)
}

/// The `check` of `check(os.environ)`.
fn callee_of<'a>(used: &Word<'a>) -> Option<&'a str> {
    let callee = trailing_word(without_owner(used.before).strip_suffix('(')?);
    (used.after.starts_with([')', ',']) && callee.len() > 1).then_some(callee)
}

/// The `all` of `def check(all):` and `function check(all) {`.
fn first_parameter<'a>(function: &Word<'a>) -> Option<&'a str> {
    let is_defined = function.before.ends_with("def ") || function.before.ends_with("function ");
    let parameter = leading_word(function.after.strip_prefix('(')?);
    (is_defined && parameter.len() > 1).then_some(parameter)
}

/// The `all` of `all = os.environ.copy()`, `all = {...process.env}` and `environ as all`.
fn alias_of<'a>(used: &Word<'a>) -> Option<&'a str> {
    if let Some(rest) = used.after.strip_prefix(" as ") {
        return Some(leading_word(rest));
    }
    let value_start = without_owner(used.before).trim_end_matches("dict(").trim_end_matches([' ', '{', '*', '.']);
    let name = trailing_word(value_start.strip_suffix('=')?.trim_end());
    // A bundle has such a name in every function.
    let is_whole =
        !used.after.starts_with(['[', '(']) && (!used.after.starts_with('.') || used.after.starts_with(".copy"));
    (is_whole && name.len() > 1).then_some(name)
}

/// Whether a line starts by giving it a value that does not come from itself.
fn is_assignment(name: &Word<'_>) -> bool {
    let statement = name.after.split(';').next().unwrap_or_default();
    let starts_line = name.earlier.is_empty() || name.earlier.ends_with('\n');
    starts_line && statement.starts_with('=') && !statement.contains(name.word)
}

/// Whether a shell always runs the line that follows this code: it is in no branch, loop, function or here-document.
fn is_outside_blocks(earlier: &str) -> bool {
    let mut open_blocks = 0_usize;
    let mut end_of_document = None;
    for line in earlier.lines().map(str::trim) {
        if end_of_document.is_some() {
            end_of_document = end_of_document.filter(|end| line != *end);
            continue;
        }
        if line.starts_with('#') {
            continue;
        }
        let document =
            line.split_once("<<").map(|(_, end)| leading_word(end.trim_start_matches(['-', ' ', '"', '\''])));
        end_of_document = document.filter(|end| !end.is_empty());
        if ["fi", "done", "esac", "elif"].contains(&leading_word(line)) || line.starts_with('}') {
            open_blocks = open_blocks.saturating_sub(1);
        }
        if ["then", "do", "in"].contains(&trailing_word(line)) || line.ends_with('{') {
            open_blocks += 1;
        }
    }
    open_blocks == 0 && end_of_document.is_none()
}

fn is_shell_read(name: &Word<'_>) -> bool {
    let is_escaped = name.before.trim_end_matches(['(', '{']).ends_with("\\$");
    let command = name.before.trim_end_matches(|letter: char| letter.is_ascii_uppercase() || "_ ".contains(letter));
    let is_operand = TAKING_NAMES.iter().any(|way| command.ends_with(way)) && name.before.ends_with(' ');
    let is_in_arithmetic = name.after.contains("))")
        && name.before.rsplit_once("((").is_some_and(|(start, inside)| {
            (start.is_empty() || start.ends_with([' ', '$'])) && !inside.contains([')', '"', '\''])
        });
    is_operand || is_in_arithmetic || (BEFORE_A_SHELL_READ.iter().any(|way| name.before.ends_with(way)) && !is_escaped)
}

/// The starts, such as the `AWS` of `"AWS_" + key`, and the ends, such as the `TOKEN` of `${service}_TOKEN`.
fn parts_of_names(code: &str) -> (HashSet<&str>, HashSet<&str>) {
    const LONGEST: usize = 40;
    let is_around = |letter| matches!(letter, '"' | '\'' | ' ');
    let (mut starts, mut ends) = (HashSet::new(), HashSet::new());
    for at in memchr::memchr_iter(b'_', code.as_bytes()) {
        let before = &code[code.ceil_char_boundary(at.saturating_sub(LONGEST))..at];
        let after = &code[at + 1..code.floor_char_boundary(at + LONGEST)];
        if after.trim_start_matches(is_around).starts_with(['+', '{', '$', '%', '*', '@']) {
            starts.insert(trailing_word(before));
        }
        if before.trim_end_matches(is_around).ends_with(['+', '}']) || before.ends_with("%s") {
            ends.insert(leading_word(after));
        }
    }
    (starts, ends)
}

#[cfg(test)]
mod tests;
