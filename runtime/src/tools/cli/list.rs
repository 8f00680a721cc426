//! `hookcell list`.

use std::io::Write;
use std::process::ExitCode;

use hookcell_protocol::EventKind;
use serde_json::{Value, json};

use super::scope::Scope;
use super::{Result, terminal, time};
use crate::base::text;
use crate::model::{Handler, Hook, Mode, OnFailure};
use crate::tools::inventory::{Inventory, State};

/// Show each hook with its source, in run order
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell list --profile qoder-cn")]
pub struct List {
    /// Print {"hooks": [...], "diagnostics": [...]}
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn run(self, scope: &Scope) -> Result {
        let runtime = scope.load()?;
        let settings = runtime.settings();
        let places = &runtime.stores().places;
        let inventory = Inventory::of(&runtime);
        let diagnostics = inventory.mistakes();
        for diagnostic in &diagnostics {
            terminal::diagnostic(&mut anstream::stderr(), diagnostic)?;
        }
        settings.notices.iter().chain(&inventory.void_lockdowns).for_each(|notice| terminal::warn(notice));

        let mut hooks: Vec<Listed<'_>> =
            inventory.hooks.iter().map(|loaded| (loaded.hook, why_off(loaded.state))).collect();
        if self.json {
            let hooks: Vec<Value> = hooks.into_iter().map(as_json).collect();
            terminal::print_json(&json!({"hooks": hooks, "diagnostics": diagnostics}))?;
        } else if hooks.is_empty() {
            writeln!(terminal::stdout(), "No hooks are in force for {:?}.", places.root)?;
        } else {
            let lifecycle = |hook: &Hook| EventKind::ALL.iter().position(|kind| kind.name() == hook.event);
            hooks.sort_by_key(|&(hook, _)| (lifecycle(hook).unwrap_or(usize::MAX), &hook.event));
            let heading = ["EVENT", "MATCHER", "NAME", "TYPE", "SOURCE", "NOTES"].map(String::from).to_vec();
            let rows: Vec<_> = std::iter::once(heading).chain(hooks.into_iter().map(as_row)).collect();
            terminal::table(&mut terminal::stdout(), &rows)?;
            if !settings.rules_off.is_empty() {
                let rules = settings.rules_off.join(", ");
                writeln!(terminal::stdout(), "\nSwitched off in this project: {}", text::visible(&rules))?;
            }
        }
        Ok(ExitCode::from(u8::from(!settings.faults.is_empty())))
    }
}

/// A hook, and why it does not run, if it does not.
type Listed<'a> = (&'a Hook, Option<String>);

fn why_off(state: State<'_>) -> Option<String> {
    match state {
        State::Paused(until) => Some(format!("paused until {}", time::local(until))),
        other => other.why_off(),
    }
}

fn as_row((hook, withheld): Listed<'_>) -> Vec<String> {
    let short = |cell: &str| text::clip(cell.chars(), 40);
    let is_built_in = matches!(hook.handler, Handler::Builtin(_));
    let flags = [
        (matches!(hook.handler, Handler::Invalid(_)) && !hook.origin.stands_in(), "invalid"),
        (hook.origin.stands_in() && withheld.is_none(), "MISSING: blocks tool calls"),
        (is_built_in, "built in"),
        (hook.rules.sandbox.is_some() && !is_built_in && withheld.is_none(), "sandboxed"),
        (hook.rules.sandbox.is_none() && matches!(hook.handler, Handler::Command(_)), "UNSANDBOXED"),
        (hook.mode == Mode::Monitor, "monitor"),
        (hook.background, "async"),
        (hook.on_failure == OnFailure::Block, "blocks on failure"),
    ];
    let mut notes: Vec<String> = flags.iter().filter(|flag| flag.0).map(|flag| flag.1.to_owned()).collect();
    notes.splice(..0, hook.origin.pinned.iter().map(|pinned| format!("package {}", short(&pinned.name))));
    notes.extend(hook.condition.iter().map(|condition| format!("if {}", short(&condition.source))));
    notes.extend(hook.rules.denied.iter().map(|capability| format!("policy denies {capability}")));
    notes.splice(..0, withheld.map(|why| format!("OFF: {why}")));
    vec![
        short(&hook.event),
        short(&hook.matcher.to_string()),
        short(&hook.name),
        short(hook.kind()),
        format!("{}:{}", hook.origin.source, hook.origin.entry().line_and_column().0),
        notes.join(", "),
    ]
}

fn as_json((hook, withheld): Listed<'_>) -> Value {
    let mut entry = json!({
        "event": hook.event,
        "matcher": hook.matcher.to_string(),
        "if": hook.condition.as_ref().map(|condition| &condition.source),
        "name": hook.name,
        "type": hook.kind(),
        "source": hook.origin.source,
        "file": hook.origin.location.file().to_string_lossy(),
        "line": hook.origin.location.line_and_column().0,
        "timeout": hook.timeout.as_secs_f64(),
        "onFailure": hook.on_failure,
        "async": hook.background,
        "mode": hook.mode,
        "sandboxed": hook.rules.sandbox.is_some() && withheld.is_none(),
        "withheld": withheld, "denied": hook.rules.denied,
    });
    if let Some(pinned) = &hook.origin.pinned {
        entry["package"] = json!(pinned.name);
    }
    match &hook.handler {
        Handler::Command(handler) => {
            entry["command"] = json!(handler.command);
            entry["args"] = json!(handler.args);
            entry["capabilities"] = json!(hook.capabilities());
        }
        Handler::Wasm(handler) => {
            entry["module"] = json!(handler.module.path.to_string_lossy());
            entry["sha256"] = json!(handler.module.pin);
            entry["capabilities"] = json!(hook.capabilities());
        }
        Handler::Builtin(handler) => entry["config"] = handler.config.parse().unwrap_or_default(),
        Handler::Invalid(_) if hook.origin.stands_in() && !entry["withheld"].is_null() => {}
        Handler::Invalid(invalid) => entry["error"] = json!(invalid.problem.to_string()),
    }
    entry
}
