//! One agent's settings files, and what is wrong with hookcell's place in them.

use std::path::PathBuf;
use std::rc::Rc;

use serde::Serialize;

use super::Agent;
use super::file::{AgentFile, Tier, read_text};
use crate::os::Places;

pub struct Finding {
    pub severity: Severity,
    pub message: String,
    /// It only says that the layout's next step has not been taken.
    pub awaits_next_step: bool,
}

impl Finding {
    pub fn new(severity: Severity, message: String) -> Self {
        Self { severity, message, awaits_next_step: false }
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
}

impl<'a> Inspection<'a> {
    pub fn read(agent: &'a Agent, places: &'a Places) -> Self {
        let (files, unreadable) = agent.read_files(places);
        let files = files.into_iter().map(Rc::new).collect();
        let mut inspection = Self { agent, places, files, wired: Vec::new(), findings: Vec::new() };
        for problem in unreadable {
            inspection.problem(problem.to_string());
        }
        let is_wired =
            |file: &&Rc<AgentFile>| agent.events().any(|event| file.own_entries(agent, event).next().is_some());
        inspection.wired = inspection.files.iter().filter(is_wired).cloned().collect();
        inspection
    }

    /// Finds the settings that keep hookcell's entries from running, or leave a way round them.
    pub fn examine(&mut self) {
        (self.agent.layout.examine)(self);
        let name = self.agent.name;
        if let Some(open) = self.open_gap() {
            self.warning(open);
        }
        for (pointer, value) in self.agent.layout.pins {
            if self.is_managed() && self.setting(pointer, |tier| tier == Tier::Managed).is_none() {
                self.warning(format!(
                    "no managed file sets {} to {value}, so a project can switch hookcell off; \
                     run `hookcell install {name} --file FILE` again",
                    pointer[1..].replace('/', ".")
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
    pub fn is_managed(&self) -> bool {
        self.wired.iter().any(|file| file.tier == Tier::Managed)
    }

    /// The value that takes precedence among the tiers that count, and its file.
    pub fn setting(&self, pointer: &str, counts: impl Fn(Tier) -> bool) -> Option<(PathBuf, bool)> {
        let mut files = self.files.iter().rev().filter(|file| file.tier != Tier::Plugin && counts(file.tier));
        files.find_map(|file| Some((file.path.clone(), file.json.pointer(pointer)?.as_bool()?)))
    }

    pub fn forbid_setting(&mut self, pointer: &str, off: bool, counts: impl Fn(Tier) -> bool) {
        if let Some((path, _)) = self.setting(pointer, counts).filter(|(_, value)| *value == off) {
            let key = pointer[1..].replace('/', ".");
            self.problem(format!("{path:?} sets {key} to {off}, which switches hookcell off; remove that"));
        }
    }

    /// Looks for variables that switch hooks off: here, under `env` in the settings, and in these `.env` files.
    pub fn forbid_variables(&mut self, names: &[&str], env_files: &[PathBuf]) {
        let env_files: Vec<(&PathBuf, String)> =
            env_files.iter().filter_map(|path| Some((path, read_text(path).ok()??))).collect();
        for name in names {
            let mut setters = Vec::new();
            if self.places.caller.variable(name).is_some_and(|value| is_on(&value.to_string_lossy())) {
                setters.push("the environment".to_owned());
            }
            let settings = self.files.iter().filter(|file| is_on(&file.json["env"][name].to_string()));
            setters.extend(settings.map(|file| format!("{:?}", file.path)));
            let env_files = env_files.iter().filter(|(_, text)| text.lines().any(|line| switches_on(line, name)));
            setters.extend(env_files.map(|(path, _)| format!("{path:?}")));
            for setter in setters {
                self.problem(format!("{setter} sets {name}, which can switch hookcell off; remove that"));
            }
        }
    }

    /// For an agent that drops a whole file over a comment, or over a type of hook that it does not know.
    pub fn require_plain_files(&mut self) {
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

fn is_on(value: &str) -> bool {
    let value = value.trim_matches(|c: char| c.is_whitespace() || "\"'`".contains(c));
    ["1", "true", "yes", "on"].into_iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// Reads one line of a `.env` file, such as `export NAME = "1" # why`.
fn switches_on(line: &str, name: &str) -> bool {
    let Some((key, value)) = line.split('#').next().and_then(|line| line.split_once(['=', ':'])) else { return false };
    key.split_whitespace().last() == Some(name) && is_on(value)
}
