//! One agent's settings files, and what is wrong with hookcell's place in them.

use std::path::PathBuf;
use std::rc::Rc;

use serde::Serialize;

use super::Agent;
use super::controls::{Assignment, Harm, Switch, Variable};
use super::file::{AgentFile, Tier, dotted};
use crate::base::text;
use crate::os::Places;

pub struct Finding {
    pub severity: Severity,
    pub message: String,
    /// It only says that the layout's next step has not been taken.
    pub awaits_next_step: bool,
}

impl Finding {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, message: message.into(), awaits_next_step: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Ok,
    Warning,
    /// The user is unprotected, or cannot work.
    Problem,
}

pub struct Inspection<'a> {
    agent: &'a Agent,
    pub places: &'a Places,
    pub files: Vec<Rc<AgentFile>>,
    /// Those that call hookcell.
    pub wired: Vec<Rc<AgentFile>>,
    pub findings: Vec<Finding>,
    is_locked_down: bool,
}

impl<'a> Inspection<'a> {
    pub fn read(agent: &'a Agent, places: &'a Places) -> Self {
        let (files, unreadable) = agent.read_files(places);
        let files = files.into_iter().map(Rc::new).collect();
        let findings = unreadable.iter().map(|cause| Finding::new(Severity::Problem, cause.to_string())).collect();
        let mut inspection = Self { agent, places, files, wired: Vec::new(), findings, is_locked_down: false };
        let is_wired =
            |file: &&Rc<AgentFile>| agent.events().any(|event| file.own_entries(agent, event).next().is_some());
        inspection.wired = inspection.files.iter().filter(is_wired).cloned().collect();
        if let Some(why) = agent.why_managed_files_are_void(places) {
            if inspection.wired.iter().any(|file| agent.is_managed_file(file)) {
                inspection.problem(format!("hookcell's managed entries and lock-down are void: {why}"));
            }
            inspection.files.retain(|file| !agent.is_managed_file(file));
            inspection.wired.retain(|file| !agent.is_managed_file(file));
        } else if agent.hosting.is_some_and(|hosting| hosting.lockdown.is_in_force()) {
            inspection.is_locked_down = true;
            inspection.wired.retain(|file| file.tier.is_administrators());
        }
        inspection
    }

    /// Finds all that keeps hookcell's entries from running.
    pub fn find_obstacles(&mut self) {
        self.check_variables();
        if self.is_locked_down {
            // The agent takes no hook from the other files, and none of their switches reaches hookcell.
            self.files.retain(|file| file.tier.is_administrators());
        }
        let mut named = Vec::new();
        for switch in self.agent.controls.switches {
            if let Some(path) = self.thrown_for_every_entry(switch).filter(|_| !named.contains(&switch.pointer)) {
                named.push(switch.pointer);
                let when = if switch.always_acts { "" } else { " in some sessions" };
                let does = switch.described(&path);
                self.problem(format!("{path:?} {does}, which switches hookcell off{when}; remove that"));
            }
        }
        if self.agent.controls.drops_loose_files {
            self.require_plain_files();
        }
        (self.agent.layout.examine)(self);
    }

    /// The same, and the settings that leave a way round the entries.
    pub fn examine(&mut self) {
        self.find_obstacles();
        let name = self.agent.name;
        if let Some(open) = self.open_gap() {
            self.warning(open);
        }
        for (pointer, value) in self.agent.layout.pins {
            if self.is_managed() && self.setting(pointer, |tier| tier == Tier::Managed).is_none() {
                self.warning(format!(
                    "no managed file sets {} to {value}, so a project can switch hookcell off; \
                     run `hookcell install {name} --file FILE` again",
                    dotted(pointer)
                ));
            }
        }
    }

    /// What the agent's gap is and how to close it, unless it is closed.
    pub fn open_gap(&self) -> Option<String> {
        let (gap, agent) = (self.agent.layout.gap.as_ref()?, self.agent);
        let (table, key) = gap.feature;
        let is_closed = matches!(self.setting(&format!("/{table}/{key}"), |_| true), Some((_, false)));
        (!is_closed).then(|| {
            format!(
                "in {}, {}; `hookcell install {} --harden` closes that with `{key} = false` under [{table}]",
                agent.title, gap.what, agent.name
            )
        })
    }

    pub fn note(&mut self, severity: Severity, message: String) {
        self.findings.push(Finding::new(severity, message));
    }

    pub fn problem(&mut self, message: String) {
        self.note(Severity::Problem, message);
    }

    pub fn awaits_next_step(&mut self, problem: &str) {
        let message = format!("{problem}. {}", self.agent.layout.next_step);
        self.findings.push(Finding { severity: Severity::Problem, message, awaits_next_step: true });
    }

    pub fn warning(&mut self, message: String) {
        self.note(Severity::Warning, message);
    }

    /// Whether an administrator's file, which no other overrides, calls hookcell.
    fn is_managed(&self) -> bool {
        self.wired.iter().any(|file| file.tier == Tier::Managed)
    }

    /// The value that takes precedence among the tiers that count, and its file.
    pub fn setting(&self, pointer: &str, counts: impl Fn(Tier) -> bool) -> Option<(PathBuf, bool)> {
        let mut files = self.files.iter().rev().filter(|file| file.tier != Tier::Plugin && counts(file.tier));
        files.find_map(|file| Some((file.path.clone(), file.json.pointer(pointer)?.as_bool()?)))
    }

    /// The file that leaves a gate without an entry that runs.
    fn thrown_for_every_entry(&self, switch: &Switch) -> Option<PathBuf> {
        self.agent.events().filter(|event| event.is_gate()).find_map(|event| {
            let mut thrown = None;
            for file in &self.wired {
                for entry in file.own_entries(self.agent, event) {
                    thrown = Some(switch.thrown_by(self.files.iter().map(Rc::as_ref), file.tier, entry)?);
                }
            }
            thrown.map(|file| file.path.clone())
        })
    }

    fn check_variables(&mut self) {
        let files: Vec<&AgentFile> = self.files.iter().map(Rc::as_ref).collect();
        let assignments = self.agent.assignments(&files, self.places);
        let is_pinned = |name: &str| assignments.iter().any(|set| set.tier == Tier::Managed && set.name == name);
        for variable in self.agent.dangerous_variables() {
            let is_outlasted = self.is_locked_down && variable.harm == Harm::Moves;
            if is_outlasted || !self.wired.iter().all(|file| variable.stops(file.tier)) {
                continue;
            }
            let Variable { name, harm, .. } = variable;
            let in_shell = self.places.caller.variable(name).filter(|_| !matches!(harm, Harm::SetByFile | Harm::Moves));
            if in_shell.is_some_and(|value| variable.is_harmful(name, &value.to_string_lossy())) && !is_pinned(name) {
                self.problem(format!("the environment sets {name}, which can switch hookcell off; remove that"));
            }
            for set in assignments.iter().filter(|set| variable.is_harmful(&set.name, &set.value)) {
                let is_kept_away = self.is_locked_down && set.tier.is_in_project();
                if !is_kept_away && (set.tier == Tier::Managed || !is_pinned(&set.name)) {
                    self.report_variable(set, harm);
                }
            }
        }
        let pins = self.agent.hosting.filter(|_| self.is_locked_down).map(|hosting| hosting.lockdown.pinned_variables);
        if let Some(name) = pins.unwrap_or_default().iter().find(|name| !is_pinned(name)) {
            let install = format!("sudo hookcell install {} --lockdown", self.agent.name);
            self.warning(format!("the lock-down does not pin {name}, so a user can skip hookcell; run `{install}`"));
        }
    }

    /// An administrator means the prefix or path that they set, and many users extend their own `PATH`.
    fn report_variable(&mut self, Assignment { file, tier, name, .. }: &Assignment, harm: Harm) {
        let name = text::excerpt(name);
        if (tier.is_administrators() && harm != Harm::On) || (*tier == Tier::User && name == "PATH") {
            self.warning(format!("{file:?} sets {name} for hookcell too; make sure that hooks still run with it"));
        } else {
            self.problem(format!("{file:?} sets {name}, which can switch hookcell off; remove that"));
        }
    }

    fn require_plain_files(&mut self) {
        for file in self.wired.clone() {
            let cause = if file.hooks.iter().any(|hook| hook.handler["type"] == "wasm") {
                "has a \"wasm\" hook; move that to hookcell's settings"
            } else if file.has_loose_syntax {
                "has comments or trailing commas; remove them"
            } else {
                continue;
            };
            self.problem(format!("{} drops all of {:?}, as it {cause}", self.agent.title, file.path));
        }
    }
}
