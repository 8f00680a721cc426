//! Moves an agent's hooks into hookcell's settings, each only if it would run there as it does now.
//!
//! Beside what a hook's keys say, this reads the text of its scripts. That can only find what they spell out.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use hookcell_protocol::EventKind;
use serde_json::Value;

use super::plan::{Plan, Wiring, key_of};
use super::receipt::{Imported, Receipt};
use super::{WiringError, other_files};
use crate::agents::Agent;
use crate::agents::entry::DispatchCommand;
use crate::agents::layout::Form;
use crate::agents::registered::{self, Registered};
use crate::base::{limits, text};
use crate::model::{Diagnostic, Handler, Hook, HookKey, Match, Matcher, Source};
use crate::os::files::{self, Access};
use crate::settings::agent_handler::{self, Obstacle, Placed};
use crate::settings::{self, Settings, Withheld};
use crate::store::Stores;
use crate::tools::edit::{self, Editor, Entry};
use crate::trust::Policies;

/// How shells, Python, JavaScript, Ruby and Go ask for the parent process.
const PARENT_PROCESS: [&str; 7] = ["$PPID", "${PPID", "getppid", "Getppid", "process.ppid", "Process.ppid", "-o ppid"];

/// Why a hook stays with its agent.
#[derive(Debug, thiserror::Error)]
enum Stays {
    #[error(transparent)]
    Obstacle(#[from] Obstacle),
    #[error("it is switched off")]
    SwitchedOff,
    #[error("it calls hookcell too, which would then call it again")]
    CallsHookcell,
    #[error("its matcher is not a valid regex")]
    MatcherRegex,
    #[error("{}", .0.message)]
    Invalid(#[from] Diagnostic),
    #[error("it mentions {0}, which it would no longer get")]
    Mentions(&'static str),
    #[error("it mentions {0}, and its parent process would be a new one at each call")]
    ParentProcess(&'static str),
}

impl Wiring<'_> {
    /// The agent's hooks that do more than call hookcell.
    pub(super) fn candidates(&self, theirs: &Editor) -> Result<Vec<(Entry, Registered)>, WiringError> {
        let mut registered = registered::handlers(&theirs.document(), &Form::Groups)?;
        registered.retain(Registered::has_own_work);
        let mut by_place: HashMap<_, _> =
            registered.into_iter().map(|found| ((found.event.clone(), found.place), found)).collect();
        let with_registered =
            |entry: Entry| by_place.remove(&(entry.event.clone(), entry.place)).map(|found| (entry, found));
        Ok(theirs.entries().into_iter().filter(|entry| !self.is_own(entry)).filter_map(with_registered).collect())
    }

    pub(super) fn import(
        &self,
        candidates: Vec<(Entry, Registered)>,
        file: &Value,
        plan: &mut Plan,
        receipt: &mut Receipt,
    ) -> Result<(), WiringError> {
        let mut ours = Editor::open(&self.own_file)?;
        ours.access = access_for_move(&self.file, &self.own_file);
        let would_not_run = why_policy_withholds(self.stores);
        // A hook is in both files if the agent's has been restored from a backup or by git.
        let present = settings::file::read(&ours.document(), Source::User, self.stores)
            .map_or(Vec::new(), |declared| declared.hooks);
        let (mut moving, mut moves) = (Vec::new(), Vec::new());
        for (entry, found) in candidates {
            let why = match (translate(&found, file, self.agent, self.stores), &would_not_run) {
                (Ok(to), None) => {
                    moves.push((entry.placed(), to));
                    moving.push(entry);
                    continue;
                }
                (Ok(_), Some(withheld)) => withheld.to_string(),
                (Err(stays), _) => stays.to_string(),
            };
            plan.left.push(format!("{} on {}: {why}", entry.name(), entry.event));
        }
        plan.moved = moves.len();

        let known: HashSet<_> = receipt.imported.iter().map(|earlier| key_of(&earlier.to)).collect();
        let identities: HashSet<_> = present.iter().map(identity).collect();
        let has_namesake = |placed: &Placed| {
            placed
                .to_hook("".as_ref(), Source::User, self.stores)
                .is_ok_and(|hook| identities.contains(&identity(&hook)))
        };
        let still_there = receipt.imported.iter().filter(|earlier| has_namesake(&earlier.to));
        let (present_from, present_to): (HashSet<_>, HashSet<_>) =
            still_there.map(|earlier| (key_of(&earlier.from), key_of(&earlier.to))).unzip();
        let mut added = Vec::new();
        for ((from, to), comments) in moves.into_iter().zip(edit::take_all(moving)) {
            if !present_from.contains(&key_of(&from)) && !present_to.contains(&key_of(&to)) {
                added.push(Imported { from, to, comments });
            }
        }
        ours.append_commented(added.iter().map(|hook| (&hook.to, hook.comments.as_slice())))?;
        if present.len() + added.len() > limits::HOOKS_PER_FILE || ours.text().len() > limits::SETTINGS_BYTES {
            let message = "with the imported hooks it would be too large to load";
            let fix = "remove some, or install without --import";
            return Err(Diagnostic::about_file(&self.own_file, message, fix).into());
        }
        added.retain(|hook| !known.contains(&key_of(&hook.to)));
        receipt.imported.extend(added);
        plan.left.extend(other_files::hooks_in(self));
        if plan.moved > 0 && ours.is_changed() {
            plan.edits.push(ours);
        }
        Ok(())
    }
}

/// Why an imported hook would not run under the policy.
fn why_policy_withholds(stores: &Stores) -> Option<Withheld> {
    let mut read = Settings::default();
    if Policies::read(&[], stores, &mut read).require_sandbox() {
        return Some(Withheld::Unsandboxed);
    }
    read.central.is_required().then_some(Withheld::Unapproved)
}

/// Text that moves from `source` must not get more readers in `target`.
fn access_for_move(source: &Path, target: &Path) -> Access {
    let source = files::resolve(source);
    let Ok(metadata) = source.metadata() else { return Access::PRIVATE };
    let mut own_folders = source.ancestors().skip(1).take_while(|folder| !target.starts_with(folder));
    if own_folders.any(|folder| folder.metadata().is_ok_and(|folder| folder.mode() & 0o001 == 0)) {
        return Access::PRIVATE;
    }
    let has_same_group = target.metadata().is_ok_and(|target| target.gid() == metadata.gid());
    let for_others = metadata.mode() & 0o007;
    let for_group = if has_same_group { metadata.mode() & 0o070 } else { for_others << 3 };
    Access { kept_bits: 0o700 | for_group | for_others, ..Access::PRIVATE }
}

/// The hook as hookcell's settings would hold it. `file` is the whole of the agent's settings file.
fn translate(found: &Registered, file: &Value, agent: &Agent, stores: &Stores) -> Result<Placed, Stays> {
    if DispatchCommand::parse(&found.line()).is_some() {
        return Err(Stays::CallsHookcell);
    }
    let placed = agent_handler::translate(agent, found)?;
    if agent_handler::is_switched_off(&found.handler, file) {
        return Err(Stays::SwitchedOff);
    }
    let hook = placed.to_hook(found.location.file(), Source::User, stores)?;
    let handler = match (&hook.handler, hook.matcher.test(&[""])) {
        (Handler::Invalid(invalid), _) => return Err(invalid.problem.clone().into()),
        (Handler::Command(handler), Match::Yes | Match::No | Match::Alias(_)) => handler,
        _ => return Err(Stays::MatcherRegex),
    };
    let mut source = handler.line();
    for script in settings::executed_files(handler, &stores.places) {
        source += &text::decode(&files::read_regular(&script, limits::MIB).unwrap_or_default());
    }
    if let Some(word) = PARENT_PROCESS.into_iter().find(|word| source.contains(word)) {
        return Err(Stays::ParentProcess(word));
    }
    match translated_name(&hook, &source, agent) {
        Some(name) => Err(Stays::Mentions(name)),
        None => Ok(placed),
    }
}

/// A name of the agent's that the hook seems to look for, and that hookcell replaces with its own.
fn translated_name(hook: &Hook, source: &str, agent: &Agent) -> Option<&'static str> {
    let event = EventKind::from_name(&hook.event)?;
    let mut names = Vec::new();
    if event.is_tool_event() && source.contains("tool_name") {
        names.extend(agent.tool_names.iter().map(|(theirs, _)| *theirs));
        names.extend(agent.own_hooks.adapted_tools);
        // Under a plain matcher, the hook sees the tool's name as that matcher spells it.
        if let Matcher::Names(spelled) = &hook.matcher {
            names.retain(|tool| !spelled.iter().any(|name| name == tool));
        }
    }
    if agent.event_name(event) != event.name() && source.contains("hook_event_name") {
        names.push(agent.event_name(event));
    }
    names.into_iter().find(|name| source.contains(name))
}

/// It stays the same when the user renames, confines or retimes the hook.
fn identity(hook: &Hook) -> (HookKey<'_>, Option<&'static str>, &str, String) {
    (hook.key(), hook.agent, &hook.event, hook.matcher.to_string())
}
