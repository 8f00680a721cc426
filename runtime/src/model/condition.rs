//! A handler's `if`. It only saves work, so the hook runs whenever the call may match.

use std::path::PathBuf;
use std::sync::OnceLock;

use hookcell_protocol::ActionKind;
use hookcell_shell::{Command, Site};
use wildmatch::WildMatch;

use super::event::tools;
use super::{Event, PathGlobs, path_glob};
use crate::os::{Places, files};

#[derive(Debug, Clone)]
pub struct Condition {
    pub source: String,
    /// Any one of them is enough. `None` when the text is not understood.
    pub rules: Option<Vec<Rule>>,
}

/// `Tool` or `Tool(glob)`.
#[derive(Debug, Clone)]
pub struct Rule {
    pub tool: String,
    pub glob: Option<String>,
    on_paths: OnceLock<Option<PathGlobs>>,
}

impl Condition {
    pub fn new(text: &str) -> Self {
        Self { source: text.to_owned(), rules: parse_rules(text) }
    }

    /// `patched_file` narrows a patch to one of its files.
    pub fn holds(&self, event: &Event, patched_file: Option<usize>, places: &Places) -> bool {
        let (Some(rules), Some(action)) = (&self.rules, event.action()) else { return true };
        let names = event.matcher_names();
        if names.is_empty() {
            return true;
        }
        rules.iter().filter(|rule| rule.covers(&names)).any(|rule| match (&rule.glob, action.kind) {
            (None, _) => true,
            (Some(glob), ActionKind::Shell) => names.contains(&"PowerShell") || shell_may_match(glob, event),
            (Some(_), ActionKind::Read | ActionKind::Write | ActionKind::Delete) => {
                let paths = match patched_file.map(|file| &event.patched_files()[file]) {
                    Some(file) => vec![file.clone(), files::resolve(file)],
                    None => [event.spelled_paths(places), action.paths.clone()].concat(),
                };
                rule.paths_may_match(&paths, places)
            }
            (Some(_), _) => true,
        })
    }
}

impl Rule {
    /// Whether the rule is about the tool with these names. One for `Bash` is about every tool that runs commands.
    pub fn covers(&self, names: &[&str]) -> bool {
        let is_about_commands = tools::aliases("Bash").contains(&self.tool.as_str());
        (is_about_commands && names.contains(&tools::kind_name(ActionKind::Shell)))
            || names.iter().any(|name| self.names(name))
    }

    /// `mcp__server` stands for all of that server's tools.
    fn names(&self, tool: &str) -> bool {
        if tool.starts_with(tools::KIND_PREFIX) {
            return self.tool == tool;
        }
        WildMatch::new(&self.tool).matches(tool)
            || tool.strip_prefix(&self.tool).is_some_and(|rest| rest.starts_with("__"))
    }

    fn paths_may_match(&self, paths: &[PathBuf], places: &Places) -> bool {
        let globs = self.on_paths.get_or_init(|| PathGlobs::new(self.glob.as_deref(), places).ok());
        let Some(globs) = globs else { return true };
        let mut roots = std::iter::once(&places.root).chain(&places.other_roots);
        if paths.is_empty() || roots.any(|root| paths.iter().any(|path| globs.matches(path, root))) {
            return true;
        }
        // With `docs -> site/docs`, a call can reach `docs/**` without spelling it.
        path_glob::fixed_starts(self.glob.as_deref().unwrap_or_default(), places).into_iter().any(|start| {
            let target = files::resolve(&start);
            target != start && paths.iter().any(|path| path.starts_with(&target))
        })
    }
}

fn shell_may_match(glob: &str, event: &Event) -> bool {
    let pattern = CommandPattern::new(glob);
    let command = event.action().and_then(|action| action.command.as_deref());
    if command.is_some_and(|command| pattern.matches(command.trim())) {
        return true;
    }
    let Some(line) = event.command_line() else { return true };
    // A site that knows nothing leaves `~` and `$HOME` as the pattern spells them, and assumes no value.
    let effects = line.effects(&Site::default());
    let is_unsure = effects.is_repaired || effects.local_unknown().next().is_some();
    is_unsure || effects.local_commands().any(|command| pattern.may_match(command))
}

/// The glob of `Bash(glob)`.
struct CommandPattern {
    glob: String,
    compiled: WildMatch,
}

impl CommandPattern {
    /// `git push:*` is a prefix rule, and means `git push*`.
    fn new(glob: &str) -> Self {
        let glob = glob.strip_suffix(":*").map_or(glob.to_owned(), |prefix| format!("{prefix}*"));
        Self { compiled: WildMatch::new(&glob), glob }
    }

    /// `git push *` also covers a bare `git push`.
    fn matches(&self, text: &str) -> bool {
        self.compiled.matches(text) || self.glob.strip_suffix(" *") == Some(text)
    }

    fn may_match(&self, command: &Command) -> bool {
        let Some(name) = command.name() else { return true };
        let known_args: Vec<&str> = command.args.iter().map_while(|word| word.literal()).collect();
        let known_start = [&[name], known_args.as_slice()].concat().join(" ");
        if self.matches(&command.text()) || self.matches(&known_start) {
            return true;
        }
        // What follows an argument that is not literal could be anything.
        let is_open_ended = known_args.len() < command.args.len() || command.hidden_args;
        let fixed_start = self.glob.split(['*', '?']).next().unwrap_or_default();
        is_open_ended && (fixed_start.starts_with(&known_start) || known_start.starts_with(fixed_start))
    }
}

/// Rules separated by spaces, commas or bars.
fn parse_rules(text: &str) -> Option<Vec<Rule>> {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, '|' | ',');
    let mut rules = Vec::new();
    let mut rest = text.trim_start_matches(is_separator);
    while !rest.is_empty() {
        let is_name = |c: char| tools::is_name_character(c) || c == '*';
        let name = rest.strip_prefix(tools::KIND_PREFIX).unwrap_or(rest);
        let (tool, after) = rest.split_at(rest.len() - name.trim_start_matches(is_name).len());
        if tool.is_empty() {
            return None;
        }
        let (glob, after) = match after.strip_prefix('(') {
            Some(inner) => {
                let mut depth = 1;
                let end = inner.find(|c| {
                    depth += i32::from(c == '(') - i32::from(c == ')');
                    depth == 0
                })?;
                (Some(inner[..end].trim()), &inner[end + 1..])
            }
            None => (None, after),
        };
        rules.push(Rule {
            tool: tool.to_owned(),
            glob: glob.filter(|glob| !matches!(*glob, "" | "*")).map(str::to_owned),
            on_paths: OnceLock::new(),
        });
        rest = after.trim_start_matches(is_separator);
    }
    (!rules.is_empty()).then_some(rules)
}
