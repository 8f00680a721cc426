//! Follows a syntax tree in the order that a shell would run it, listing commands on the way.
//!
//! Every branch is followed, and nothing is skipped without an [`Unknown`] saying so.

mod braces;
mod builtins;
mod expand;
mod failures;
mod fields;
mod flow;
mod likely;
mod run;
mod state;

use std::collections::BTreeSet;

use crate::command::Surroundings;
use crate::limits::{Budget, ITEM_COST, MAX_DEPTH, size};
use crate::syntax::tree::List;
use crate::syntax::{self, Error, Parsed};
use crate::{Location, Redirect, Script, Site, Stdin, Unknown, UnknownKind, VariableUse, Word};
pub(crate) use likely::{Assigned, Assignments};
use state::State;

/// Enough of a command to recognise it in a message.
const MAX_DETAIL_CHARS: usize = 80;

/// With a `site`, it also follows what is [very likely](likely), and notes the values that variables are given and
/// the folders that it [takes to exist](failures).
pub(crate) fn walk(
    source: &str,
    parsed: &Parsed<'_>,
    environment: &dyn Fn(&str) -> Option<String>,
    site: Option<&Site>,
    budget: &Budget,
) -> (Script, Assignments, Vec<Location>) {
    budget.spend(parsed.cost);
    let mut walker = Walker {
        script: Script::default(),
        state: State::start(),
        jumps: None,
        environment,
        budget,
        depth: 0,
        too_deep: false,
        functions: BTreeSet::new(),
        readonly: BTreeSet::new(),
        assigned: BTreeSet::new(),
        used: BTreeSet::new(),
        site,
        assignments: Vec::new(),
        has_changed_directory: false,
        assumed_folders: Vec::new(),
        made_folders: Vec::new(),
        is_tested: false,
    };
    if let Some(site) = site {
        walker.state.change_directory(site.cwd().map(|cwd| cwd.absolute()).as_deref());
    }
    walker.tree(source, &parsed.list, parsed.error, &Context::default());
    if walker.too_deep || budget.is_spent() {
        walker.report(UnknownKind::Limit, "", None);
    }
    let Walker { mut script, assigned, assignments, assumed_folders, .. } = walker;
    script.variables.retain(|variable| !assigned.contains(&variable.name));
    let mut by_name = Assignments::new();
    for (name, value) in assignments {
        by_name.entry(name).or_insert_with(|| Vec::with_capacity(1)).push(value);
    }
    (script, by_name, assumed_folders)
}

/// What a command takes over from the constructs around it.
#[derive(Clone, Default)]
struct Context {
    redirects: Vec<Redirect>,
    stdin: Stdin,
    /// The text on stdin, as long as no other command can have read part of it.
    input: Option<Word>,
    parent: Option<usize>,
    surroundings: Surroundings,
}

struct Walker<'a> {
    script: Script,
    state: State,
    /// The merged states at each `break` and `continue` in the current loops.
    jumps: Option<State>,
    environment: &'a dyn Fn(&str) -> Option<String>,
    budget: &'a Budget,
    depth: usize,
    too_deep: bool,
    functions: BTreeSet<String>,
    readonly: BTreeSet<String>,
    assigned: BTreeSet<String>,
    used: BTreeSet<VariableUse>,
    /// Where the line runs, if the walk also follows what is very likely.
    site: Option<&'a Site>,
    /// Each value that a variable has been given, in order.
    assignments: Vec<(String, Assigned)>,
    has_changed_directory: bool,
    assumed_folders: Vec<Location>,
    /// What `mktemp` has printed.
    made_folders: Vec<Location>,
    /// Whether the status of what runs now is tested, so that `set -e` does not apply.
    is_tested: bool,
}

impl Walker<'_> {
    /// Follows `source` in the current shell.
    fn code(&mut self, source: &str, context: &Context) {
        let (list, error) = syntax::script(source, self.depth, self.budget);
        self.tree(source, &list, error, context);
    }

    fn tree(&mut self, source: &str, list: &List<'_>, error: Option<Error>, context: &Context) {
        if source.contains('\0') {
            // Shells drop it, stop at it or refuse the script, depending on how it reaches them.
            self.report(UnknownKind::Syntax, "the text holds a NUL character", context.parent);
        }
        self.list(list, context);
        self.report_error(error, source, context);
    }

    fn report_error(&mut self, error: Option<Error>, source: &str, context: &Context) {
        match error {
            None => return,
            Some(Error::Limit) => self.too_deep = true,
            Some(Error::Expected(what, at)) => {
                let line = source.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1;
                let mark = if what.starts_with("a ") || what.starts_with("the ") { "" } else { "`" };
                self.report(
                    UnknownKind::Syntax,
                    &format!("expected {mark}{what}{mark} on line {line}"),
                    context.parent,
                );
            }
        }
        self.state.forget_all();
    }

    fn report(&mut self, kind: UnknownKind, text: &str, command: Option<usize>) {
        self.budget.spend(ITEM_COST);
        let mut chars = text.chars();
        let mut detail: String = chars.by_ref().take(MAX_DETAIL_CHARS).collect();
        if chars.next().is_some() {
            detail.push_str("...");
        }
        self.budget.keep(size::WORD + detail.len());
        self.script.unknown.push(Unknown { kind, detail, command });
    }

    /// Runs `walk` one level deeper. Every cycle of calls in the walker passes through here.
    fn nested(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.depth >= MAX_DEPTH {
            self.too_deep = true;
            return self.state.forget_all();
        }
        self.depth += 1;
        walk(self);
        self.depth -= 1;
    }

    /// Runs `walk` without letting it change this shell, and returns the state that it reached.
    fn isolated(&mut self, walk: impl FnOnce(&mut Self)) -> State {
        let before = self.state.clone();
        walk(self);
        std::mem::replace(&mut self.state, before)
    }

    /// Follows code that runs at some later time, when nothing known now need hold.
    fn deferred(&mut self, context: &Context, walk: impl FnOnce(&mut Self, &Context)) {
        let context = Context { stdin: Stdin::Unknown, ..self.share(context) };
        let before = std::mem::take(&mut self.state);
        walk(self, &context);
        self.state = before;
    }

    /// A copy of `context` for several commands, any of which may consume the input.
    fn share(&self, context: &Context) -> Context {
        self.budget.spend(
            context
                .redirects
                .iter()
                .map(|redirect| ITEM_COST + redirect.directory.as_ref().map_or(0, String::len))
                .sum(),
        );
        Context { input: None, ..context.clone() }
    }

    fn merge(&mut self, other: &State) {
        self.budget.spend((self.state.len() + other.len()) * 8);
        self.state.merge(other);
    }
}
