//! What the walk adds for `effects`: values and code that are very likely rather than certain.
//!
//! Without a site none of this applies, so that `parse` never guesses.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Context, Walker};
use crate::limits::{ITEM_COST, size};
use crate::programs::{self, Launch};
use crate::{Command, Stdin, Word};

/// One value that a line gives a variable.
#[derive(Debug, Clone)]
pub(crate) enum Assigned {
    /// By `name=word` or `for name in word`.
    Value(Word),
    /// By the `read` at this index of the script's commands.
    InputOf(usize),
    /// Nothing, which a substitution gives when its command fails.
    Empty,
    Unknown,
}

/// Every value that a line gives each variable, wherever it does so.
pub(crate) type Assignments = BTreeMap<String, Vec<Assigned>>;

/// What looking back over one earlier command costs, as each run of git does for its settings.
const LOOK_BACK_COST: usize = 8;

impl Walker<'_> {
    /// What the command at `index` runs in turn.
    pub(super) fn launch(&self, command: &Command, index: usize) -> Option<Launch> {
        let Some(site) = self.site else {
            return programs::launch(command);
        };
        if command.likely_name().is_some_and(|name| name.starts_with("git")) {
            self.budget.spend(index * LOOK_BACK_COST);
        }
        if command.is_interpreter() {
            self.budget.spend(command.input.as_ref().map_or(0, |input| input.text().len()));
        }
        programs::likely_launch(command, self.script.commands.get(..index).unwrap_or_default(), site)
    }

    pub(super) fn note_assignment(&mut self, name: &str, value: Assigned) {
        if self.site.is_some() && self.budget.spend(ITEM_COST + name.len()) {
            self.budget.keep(2 * size::WORD);
            self.assignments.push((name.to_owned(), value));
        }
    }

    /// Whether `name` very likely has the value that the line started with. Code that cannot be seen, such as a
    /// sourced file, makes the walk forget all variables, but seldom changes `HOME` or `IFS`.
    pub(super) fn is_likely_untouched(&self, name: &str) -> bool {
        self.site.is_some() && !self.assigned.contains(name)
    }

    /// What a substitution very likely prints, given the index of its first command: `$(pwd)`, `$(mktemp -d)`.
    ///
    /// `mktemp` prints nothing if its folder is missing.
    pub(super) fn likely_output(&mut self, first: usize) -> Option<Rc<str>> {
        let site = self.site?;
        let commands = self.script.commands.get(first..)?;
        let command = match commands {
            [command] => command,
            [cd, pwd] if cd.name() == Some("cd") && pwd.name() == Some("pwd") && pwd.stdin == cd.stdin => pwd,
            _ => return None,
        };
        if commands.iter().any(|command| self.functions.contains(command.program.text())) {
            return None;
        }
        let path = programs::printed_path(command, site, self.has_changed_directory)?;
        if command.name() == Some("mktemp") {
            let (needed, made) = (programs::mktemp_folder(command, site), self.locate(&path));
            if needed.is_some_and(|folder| !self.assume(folder)) {
                return Some("".into());
            }
            self.budget.spend(self.made_folders.len() * 8);
            self.made_folders.extend(made);
        }
        Some(path.into())
    }

    /// Follows shell code whose unknown parts stand as written, so that what is visible of it is listed.
    pub(super) fn follow_partly_known(&mut self, code: &Word, context: &Context) {
        if self.site.is_none() || code.is_only_placeholder() {
            return;
        }
        // What `find` and `xargs` put in place of `{}` is what they would pass as an argument.
        let text = if code.has_placeholder() { code.text().replace("{}", "${1}") } else { code.text().to_owned() };
        self.follow_likely(&text, context);
    }

    /// Follows the input of a shell, when it is only partly known.
    pub(super) fn follow_partly_known_input(&mut self, context: &Context) {
        if let (Some(_), Some(input)) = (self.site, &context.input) {
            // The `echo` of some shells turns `\n` into a line break.
            let text = input.text().replace(r"\n", "\n");
            self.follow_likely(&text, &Context { stdin: Stdin::Inherited, ..self.share(context) });
        }
    }

    /// Follows `code` without letting it change this shell.
    pub(super) fn follow_likely(&mut self, code: &str, context: &Context) {
        if self.site.is_some() && self.budget.spend(code.len()) {
            self.isolated(|walker| walker.code(code, context));
        }
    }
}
