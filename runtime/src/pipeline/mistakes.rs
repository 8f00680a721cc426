//! Finds matchers and `if`s that can never fire on what they seem to be about, such as `bash` or `Bash(git *)`.
//!
//! The invariant: a guard does not stay silent for a slip in its matcher. Such a hook fails on each call that it may
//! have meant. This runs whenever a matcher says no, so sound ones take a few comparisons, and no regex is compiled.

use hookcell_protocol::{ActionKind, EventKind};

use super::glob_slips::{self, Slip};
use crate::agents;
use crate::base::text;
use crate::model::event::patch;
use crate::model::event::tools::{self, is_name_character};
use crate::model::{Hook, Match, Matcher, Rule};

/// What people and other agents call a tool, in lower case.
const OTHER_WORDS: [(&str, &[&str]); 8] = [
    (
        "Bash",
        &[
            "shell",
            "sh",
            "zsh",
            "terminal",
            "command",
            "cmd",
            "exec",
            "execute",
            "runcommand",
            "execcommand",
            "shellcommand",
            "executecommand",
        ],
    ),
    ("Read", &["view", "viewfile"]),
    ("Write", &["create", "writetofile"]),
    ("Edit", &["update", "patch", "strreplace"]),
    ("delete_file", &["delete", "remove"]),
    ("Grep", &["search"]),
    ("WebFetch", &["fetch"]),
    ("kind:mcp", &["mcp"]),
];

/// An agent or two do call a tool so. Such a matcher would leave a guard silent in all the others, so it is a slip,
/// unless the hook names that agent.
const RARELY_MEANT: [&str; 12] = [
    "bash",
    "Shell",
    "read",
    "view",
    "write",
    "create",
    "Delete",
    "glob",
    "grep",
    "webfetch",
    "websearch",
    "todowrite",
];

pub struct Mistake {
    pub message: String,
    pub fix: String,
    meant: Meant,
}

enum Meant {
    /// There is no telling.
    Anything,
    Name(&'static str),
    /// The tools of one MCP server, whose names start with this.
    Server(String),
}

impl Mistake {
    /// Whether its author may have meant the thing with these names.
    pub fn may_mean(&self, names: &[&str]) -> bool {
        match &self.meant {
            Meant::Anything => true,
            Meant::Name(name) => names.contains(name),
            Meant::Server(start) => names.iter().any(|name| name.starts_with(start)),
        }
    }

    /// Whether another part of the matcher selects what was meant, as in `Bash|Shell`.
    pub fn is_made_up_for_by(&self, matcher: &Matcher) -> bool {
        match &self.meant {
            Meant::Anything => false,
            Meant::Name(name) => matcher.test(&tools::matcher_names(name)) != Match::No,
            Meant::Server(start) => matcher.test(&tools::matcher_names(&format!("{start}tool"))) != Match::No,
        }
    }
}

/// The values that agents send, for the events whose matcher field has a fixed set of them.
pub fn fixed_values(event: EventKind) -> &'static [&'static str] {
    match event {
        EventKind::SessionStart => &["startup", "resume", "clear", "compact", "new", "fork"],
        EventKind::PreCompact => &["manual", "auto"],
        _ => &[],
    }
}

/// Every name for a tool or a kind that is known, and the name that hookcell has for it.
fn known_tools() -> impl Iterator<Item = (&'static str, &'static str)> {
    let ours = tools::all_names().chain(tools::KIND_NAMES.map(|(name, _)| name)).chain([patch::TOOL]);
    let agents_own = agents::ALL.iter().flat_map(|dialect| dialect.tool_names).copied();
    ours.map(|name| (name, name)).chain(agents_own.filter(|(name, _)| !RARELY_MEANT.contains(name)))
}

fn known_tool(word: &str) -> Option<&'static str> {
    known_tools().find(|&(name, _)| name == word).map(|(_, ours)| ours)
}

/// Agents have more tools than hookcell knows, so only what is very close to one is suspect.
fn is_slip(word: &str, known: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !matches!(byte, b'_' | b'-')).map(|byte| byte.to_ascii_lowercase())
    }
    if word.len().abs_diff(known.len()) > 2 {
        return false;
    }
    // One edit leaves the first two bytes or the last one alone, which is far quicker to see than the distance.
    let (word_bytes, known_bytes) = (word.as_bytes(), known.as_bytes());
    let shares_an_end = word_bytes.get(..2) == known_bytes.get(..2) || word_bytes.last() == known_bytes.last();
    letters(word).eq(letters(known)) || (word.len() > 3 && shares_an_end && strsim::osa_distance(known, word) == 1)
}

/// The tool that an unknown word probably stands for.
fn misspelled_tool(word: &str) -> Option<&'static str> {
    let slipped = known_tools().find(|&(known, _)| is_slip(word, known)).map(|(_, ours)| ours);
    slipped.or_else(|| {
        let letters = word.replace(['_', '-'], "").to_ascii_lowercase();
        OTHER_WORDS.iter().find(|(_, words)| words.contains(&letters.as_str())).map(|&(tool, _)| tool)
    })
}

/// What a name that can never match was meant to be, and the fix.
fn wrong_tool_name(name: &str) -> Option<(Meant, String)> {
    if name.starts_with("mcp__") || known_tool(name).is_some() {
        return None;
    }
    if let Some(tool) = misspelled_tool(name) {
        return Some((Meant::Name(tool), format!("write \"{tool}\"")));
    }
    let kinds = || tools::KIND_NAMES.map(|(name, _)| name).join(", ");
    name.starts_with(tools::KIND_PREFIX).then(|| (Meant::Anything, format!("use one of {}", kinds())))
}

pub fn in_matcher(hook: &Hook) -> Vec<Mistake> {
    let Some(event) = EventKind::from_name(&hook.event).or(hook.meant_event) else { return Vec::new() };
    match &hook.matcher {
        Matcher::Names(names) => {
            names.iter().filter(|name| !is_its_agents(name, hook)).filter_map(|name| in_name(name, event)).collect()
        }
        Matcher::Pattern(pattern) if event.is_tool_event() => {
            let source = pattern.source();
            let others = alternatives(source).into_iter().filter(|alternative| !is_its_agents(alternative, hook));
            others.flat_map(|alternative| in_alternative(alternative, source)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the hook was written for an agent that has a tool of this name.
fn is_its_agents(name: &str, hook: &Hook) -> bool {
    let its_agent = agents::ALL.iter().filter(|dialect| hook.agent == Some(dialect.name));
    its_agent.flat_map(|dialect| dialect.tool_names).any(|&(own, _)| own == name.trim_matches(['^', '$']))
}

fn in_name(name: &str, event: EventKind) -> Option<Mistake> {
    let (meant, fix) = if !event.is_tool_event() {
        let values = fixed_values(event);
        if values.contains(&name) {
            return None;
        }
        let value = values.iter().find(|value| is_slip(name, value))?;
        (Meant::Name(value), format!("write \"{value}\""))
    } else if name.starts_with("mcp__") && name.trim_end_matches('_').matches("__").count() == 1 {
        let server = format!("{}__", name.trim_end_matches('_'));
        let fix = format!("for all of that server's tools, write \"{server}.*\"");
        (Meant::Server(server), fix)
    } else {
        wrong_tool_name(name)?
    };
    Some(Mistake { message: format!("the matcher name \"{}\" can never match", text::excerpt(name)), fix, meant })
}

/// The stretches between a regex's outermost bars. Anchors and one group around them all do not count.
fn alternatives(source: &str) -> Vec<&str> {
    let unanchored = source.trim_start_matches('^').trim_end_matches('$');
    let inner = unanchored.strip_prefix("(?:").or(unanchored.strip_prefix('(')).and_then(|rest| rest.strip_suffix(')'));
    let source = inner.filter(|inner| !inner.contains(['(', ')']) && !inner.starts_with('?')).unwrap_or(source);
    let mut depth = 0_usize;
    let is_outer_bar = |c: char| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == '|' && depth == 0
    };
    source.split(is_outer_bar).collect()
}

/// What an input method or a pasted page leaves: full-width forms, curly quotes and invisible characters. Letters of
/// other scripts do occur in the names of MCP tools.
pub fn is_stray(c: char) -> bool {
    ('！'..='～').contains(&c) || !(c.is_ascii() || c.is_alphanumeric())
}

fn in_alternative(alternative: &str, source: &str) -> Vec<Mistake> {
    let alternative = alternative.trim_start_matches('^').trim_end_matches('$');
    let name = alternative.strip_prefix(tools::KIND_PREFIX).unwrap_or(alternative);
    let rest = name.trim_start_matches(is_name_character);
    let word = &alternative[..alternative.len() - rest.len()];

    // In a class, an escape or a look-around, such a character may well be meant.
    let is_literal = !rest.contains(['[', '\\', '{']) && !rest.contains("(?");
    let is_in_no_name = |c: char| is_stray(c) || c.is_whitespace() || ",;/=:&\"'".contains(c);
    let meant = if is_literal && rest.replace(tools::KIND_PREFIX, "").contains(is_in_no_name) {
        let named = tools_named_in(alternative);
        if named.is_empty() { vec![Meant::Anything] } else { named }
    } else {
        Vec::from_iter(missed_by(word, rest))
    };
    meant.into_iter().map(|meant| in_regex(source, rest, meant)).collect()
}

/// What a regex was meant for and cannot match, if it starts with `word` and goes on with `rest`.
fn missed_by(word: &str, rest: &str) -> Option<Meant> {
    if word.is_empty() || word.starts_with("mcp_") {
        return None;
    }
    if rest.is_empty() {
        return wrong_tool_name(word).map(|(meant, _)| meant);
    }
    if !continues_name(rest) {
        return tool_meant_by(word);
    }
    if known_tools().any(|(known, _)| known.starts_with(word)) {
        return None;
    }
    known_tools().find(|(known, _)| known.eq_ignore_ascii_case(word)).map(|(_, ours)| Meant::Name(ours))
}

fn tool_meant_by(word: &str) -> Option<Meant> {
    known_tool(word).or_else(|| misspelled_tool(word)).map(Meant::Name)
}

/// `rest` follows the name in the alternative that is wrong.
fn in_regex(source: &str, rest: &str, meant: Meant) -> Mistake {
    let shown = text::excerpt(source);
    if let Some(stray) = source.chars().find(|&c| is_stray(c)) {
        let message = format!("the matcher \"{shown}\" has the stray character U+{:04X}", u32::from(stray));
        return Mistake { message, fix: "retype it in ASCII, with \"|\" between names".into(), meant };
    }
    let fix = match meant {
        Meant::Name(tool) if rest.starts_with('(') => {
            format!("write \"matcher\": \"{tool}\", and \"if\": \"{tool}{}\" on the handler", text::excerpt(rest))
        }
        _ => "list names as in \"Write|Edit\", or write a regex such as \"mcp__.*\"".into(),
    };
    Mistake { message: format!("the matcher \"{shown}\" can never match a tool's name"), fix, meant }
}

/// Whether what follows a word can be the rest of a longer name, as in `Task.+` or `Task(Create|Update)`.
fn continues_name(rest: &str) -> bool {
    let starts_part = |text: &str| text.starts_with(|c: char| c.is_ascii_uppercase() || c == '_');
    if let Some(after) = rest.strip_prefix(".*").or(rest.strip_prefix(".+")) {
        return !after.starts_with(char::is_lowercase);
    }
    if let Some(group) = rest.strip_prefix('(') {
        let is_of_names = group.replace(".*", "").chars().all(|c| is_name_character(c) || "|()?".contains(c));
        return group.starts_with('?') || (starts_part(group) && is_of_names);
    }
    rest.starts_with(['[', '?', '{'])
        || rest.starts_with(r"\w")
        || rest.starts_with(r"\S")
        || starts_part(rest.trim_start_matches('.'))
}

/// The tools that the words of a text stand for. What is in brackets after a tool is its argument.
fn tools_named_in(text: &str) -> Vec<Meant> {
    const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET).unwrap_or(c),
        _ => c,
    };
    let text: String = text.chars().map(narrow).collect();
    let mut named = Vec::new();
    let mut depth = 0_usize;
    for piece in text.split_inclusive(|c| !is_name_character(c)) {
        let word = piece.trim_end_matches(|c| !is_name_character(c));
        if depth == 0 && word.starts_with("mcp__") {
            named.push(Meant::Server(word.to_owned()));
        } else if depth == 0 {
            named.extend(tool_meant_by(word));
        }
        let opens_argument = piece.ends_with('(') && (depth > 0 || !word.is_empty());
        depth = (depth + usize::from(opens_argument)).saturating_sub(usize::from(piece.ends_with(')')));
    }
    named
}

pub fn in_condition(hook: &Hook) -> Vec<Mistake> {
    let Some(condition) = &hook.condition else { return Vec::new() };
    let Some(rules) = &condition.rules else { return Vec::new() };
    let mut found: Vec<(Meant, String)> =
        rules.iter().filter(|rule| !is_its_agents(&rule.tool, hook)).filter_map(wrong_rule).collect();
    found.extend(rules.iter().filter_map(wrong_glob));
    if found.is_empty() && excludes_matcher(rules, &hook.matcher) {
        let matcher = text::excerpt(&hook.matcher.to_string());
        found.push((Meant::Anything, format!("name a tool that the matcher \"{matcher}\" selects")));
    }
    let message = || format!("\"if\": \"{}\" can never match", text::excerpt(&condition.source));
    found.into_iter().map(|(meant, fix)| Mistake { message: message(), fix, meant }).collect()
}

fn wrong_rule(rule: &Rule) -> Option<(Meant, String)> {
    let name = rule.tool.trim_end_matches('*');
    if name.starts_with("mcp_") || known_tool(name).is_some() || known_tools().any(|(known, _)| rule.covers(&[known])) {
        return None;
    }
    // Tools are named like `WebFetch` or `web_fetch`, so a word such as `git` is the start of a command.
    let is_command = !name.contains(|c: char| c.is_ascii_uppercase() || matches!(c, '_' | '*'));
    let command_fix = || (Meant::Anything, "write the tool around the pattern, as in \"Bash(git reset*)\"".to_owned());
    wrong_tool_name(name).or_else(|| is_command.then(command_fix))
}

fn wrong_glob(rule: &Rule) -> Option<(Meant, String)> {
    let glob = rule.glob.as_deref().filter(|glob| glob.contains(glob_slips::SIGNS))?;
    let tool = known_tool(&rule.tool)?;
    let named_kind = tools::KIND_NAMES.iter().find(|(name, _)| *name == tool).map(|&(_, kind)| kind);
    let (slip, meant, [first, second]) = match named_kind.unwrap_or_else(|| tools::kind(tool)) {
        // Its glob is never tested.
        _ if tool == "PowerShell" => return None,
        ActionKind::Shell => {
            (glob_slips::in_command(glob)?, tools::kind_name(ActionKind::Shell), ["git push*", "git reset*"])
        }
        ActionKind::Read | ActionKind::Write | ActionKind::Delete => {
            (glob_slips::in_path(glob)?, tool, ["*.ts", "*.js"])
        }
        _ => return None,
    };
    let fix = match slip {
        Slip::Alternatives => format!("give each alternative its own rule, as in \"{tool}({first}) {tool}({second})\""),
        Slip::ShellWord => format!("write the glob without quotes or variables, as in \"{tool}({first})\""),
        Slip::Regex => format!("write a glob and not a regex, as in \"{tool}({first})\""),
    };
    Some((Meant::Name(meant), fix))
}

/// Whether the matcher lists only known tools, and the rules are about none of them.
fn excludes_matcher(rules: &[Rule], matcher: &Matcher) -> bool {
    let Matcher::Names(listed) = matcher else { return false };
    let is_in_table = |name: &str| !tools::aliases(name).is_empty();
    listed.iter().all(|name| is_in_table(name))
        && rules.iter().all(|rule| is_in_table(&rule.tool))
        && !listed.iter().any(|name| rules.iter().any(|rule| rule.covers(&tools::matcher_names(name))))
}
