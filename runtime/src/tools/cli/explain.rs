//! `hookcell explain`.

use std::io::Write;

use guard_common::{Allowance, WayPast};
use hookcell_protocol::{Decision, NO_PROJECT};
use hookcell_shell::{Access, Effects, FileEffect, Machine, Target};
use serde_json::{Value, json};

use super::scope::Scope;
use super::terminal::{self, BOLD};
use super::{Result, block_on};
use crate::backend::builtin;
use crate::base::text;
use crate::model::event::{Form, Viewpoint};
use crate::model::{Event, HookReport, Mode};
use crate::pipeline;
use crate::runtime::{Options, Purpose, Runtime};

/// Each list of the explanation: its key in the JSON, and its heading.
const LISTS: [(&str, &str); 5] =
    [("runs", "Runs"), ("reads", "Reads"), ("writes", "Writes"), ("deletes", "Deletes"), ("unknown", "Cannot tell")];

/// Show what a command line would do, and what each hook says of it, without running it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell explain 'cd web && rm -rf dist ../docs'")]
pub struct Explain {
    /// The line, as one argument
    command: String,
    /// Print {"runs", "reads", "writes", "deletes", "unknown", "hooks", "decision"}
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let scratch = tempfile::tempdir_in(scope.caller.temp_folder())?;
        let purpose = Purpose::Replay { scratch: scratch.path().join("state") };
        let runtime = Runtime::load(Options { purpose, ..scope.options() })?;
        let settings = runtime.settings();
        let places = &runtime.stores().places;
        if let Some(fault) = settings.faults.first() {
            return Err(fault.clone().into());
        }
        settings.notices.iter().for_each(|notice| terminal::warn(notice));
        let cwd = if scope.project.is_some() { places.root.as_path() } else { scope.caller.folder()? };
        let mut event = Event::from_value(json!({
            "hook_event_name": "PreToolUse",
            "cwd": cwd.to_string_lossy(),
            "tool_name": "Bash",
            "tool_input": {"command": self.command},
        }))?;
        event.describe(places);
        let project = places.project().map_or(NO_PROJECT.into(), Into::into);
        let payload = event.payload(&Viewpoint { project: Some(project), ..Viewpoint::default() }, Form::Whole, places);
        let mut explanation = lists_of(&builtin::read(payload, &places.caller)?.effects);

        let reports = block_on(runtime.poll_hooks(event.clone()))?.hooks;
        let mut hooks: Vec<Value> = reports.iter().map(verdict_of).collect();
        let withheld = settings.withheld.iter().filter(|(hook, _)| pipeline::is_selected(hook, &event));
        hooks.extend(withheld.map(|(hook, _)| json!({"name": hook.name, "type": hook.kind(), "status": "not run"})));
        let counted = reports.iter().filter(|report| report.mode == Mode::Enforce).map(|report| report.decision);
        explanation["decision"] = json!(counted.max().unwrap_or(Decision::Pass));
        explanation["hooks"] = hooks.into();
        if self.json {
            terminal::print_json(&explanation)?;
        } else {
            print(&explanation)?;
        }
        Ok(())
    }
}

fn lists_of(effects: &Effects) -> Value {
    let elsewhere = |machine| match machine {
        Machine::Local => "",
        Machine::Remote => " (on another machine)",
        Machine::Container => " (in a container)",
    };
    let path = |file: &FileEffect| {
        let path = match &file.target {
            Target::Certain(location) => location.to_string(),
            Target::Possible(location) => format!("{location} (possibly)"),
            Target::Unknown => format!("{} (not known in advance)", file.word.as_ref().map_or("…", |word| word.raw())),
        };
        path + elsewhere(effects.script.commands[file.command].machine())
    };
    let paths = |is_wanted: fn(Access) -> bool| -> Vec<String> {
        effects.files.iter().filter(|file| is_wanted(file.access)).map(path).collect()
    };
    let commands = effects.script.commands.iter().filter(|command| !command.text().is_empty());
    json!({
        "runs": commands.map(|command| command.text() + elsewhere(command.machine())).collect::<Vec<_>>(),
        "reads": paths(|access| !access.changes()),
        "writes": paths(|access| access.changes() && !access.removes()),
        "deletes": paths(Access::removes),
        "unknown": effects.script.unknown.iter().map(ToString::to_string).collect::<Vec<_>>(),
    })
}

fn verdict_of(report: &HookReport) -> Value {
    json!({
        "name": report.name,
        "type": report.kind,
        "status": report.status,
        "mode": report.mode,
        "decision": report.decision,
        "rule": report.rule,
        "reason": report.reason.clone().map(without_exception),
    })
}

/// Nothing was logged, so there is no id to allow.
fn without_exception(mut reason: String) -> String {
    if let Some(way_past) = WayPast::split_off(&mut reason) {
        reason += &way_past.sentence(Allowance { command: None, ..Allowance::default() });
    }
    reason
}

fn print(explanation: &Value) -> std::io::Result<()> {
    let mut out = terminal::stdout();
    let items = |key: &str| explanation[key].as_array().map(Vec::as_slice).unwrap_or_default();
    let shown = |value: &Value| text::visible(value.as_str().unwrap_or_default()).to_string();
    for (key, heading) in LISTS.into_iter().filter(|(key, _)| !items(key).is_empty()) {
        writeln!(out, "{BOLD}{heading}{BOLD:#}")?;
        items(key).iter().try_for_each(|item| writeln!(out, "    {}", shown(item)))?;
    }
    writeln!(out, "{BOLD}Hooks{BOLD:#}")?;
    if items("hooks").is_empty() {
        writeln!(out, "    None matches. `hookcell add shell-guard` adds a guard.")?;
    }
    for hook in items("hooks") {
        let verdict = if hook["decision"].is_null() { &hook["status"] } else { &hook["decision"] };
        let manner = if hook["mode"] == "monitor" { " (only monitors)" } else { "" };
        writeln!(out, "    {}: {}{manner}", shown(&hook["name"]), shown(verdict))?;
        if hook["reason"].is_string() {
            writeln!(out, "        {}", shown(&hook["reason"]))?;
        }
    }
    Ok(())
}
