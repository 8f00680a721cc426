//! `hookcell scan`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use serde_json::json;

use super::Result;
use super::scope::Scope;
use super::terminal::{self, count};
use crate::agents::Agent;
use crate::agents::file::Tier;
use crate::agents::hosting::Hosting;
use crate::base::text;
use crate::os::Places;
use crate::runtime::{Options, Runtime};
use crate::tools::inventory::{self, Inventory, Other, RunBy, ScannedHook};

/// List every hook of every agent, and whether it is sandboxed
///
/// Runs nothing and writes nothing. Exits 1 if a hook runs unsandboxed, a file that may hold one cannot be read, or a
/// lock-down is void. MCP servers, status lines and the like are listed apart, and do not change that.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell scan --json")]
pub struct Scan {
    /// Print {"hooks": [...], "others": [...], "warnings": [...], "problems": [...]}
    #[arg(long)]
    json: bool,
}

impl Scan {
    pub fn run(self, scope: &Scope) -> Result {
        let (found, places) = scan(scope)?;
        if self.json {
            terminal::print_json(&found)?;
        } else {
            found.problems.iter().for_each(|problem| terminal::warn(&problem.to_string()));
            found.warnings.iter().for_each(|warning| terminal::warn(warning));
            show(&mut terminal::stdout(), &found, &places)?;
        }
        let is_clean = found.problems.is_empty()
            && found.warnings.is_empty()
            && !found.hooks.iter().any(ScannedHook::runs_unsandboxed);
        Ok(ExitCode::from(u8::from(!is_clean)))
    }
}

pub fn scan(scope: &Scope) -> Result<(inventory::Scan, Places)> {
    let runtime = Runtime::load(Options { reads_only: true, ..scope.options_with_hosted() })?;
    Ok((Inventory::of(&runtime).scan(), runtime.stores().places.clone()))
}

fn show(out: &mut impl Write, found: &inventory::Scan, places: &Places) -> Result<()> {
    let mut hooks: Vec<&ScannedHook> = found.hooks.iter().collect();
    hooks.sort_by_key(|hook| hook.agent);
    if !hooks.is_empty() {
        let heading = ["AGENT", "SOURCE", "EVENT", "RUN BY", "SANDBOXED", "COMMAND", "FILE"].map(String::from).to_vec();
        let rows: Vec<_> = std::iter::once(heading).chain(hooks.iter().map(|hook| row(hook, places))).collect();
        terminal::table(out, &rows)?;
        writeln!(out)?;
    }
    for hook in &hooks {
        if let Some(note) = &hook.note {
            let line = format!("Not running: {} on {}: {note}", short(&hook.command), short(&hook.event));
            writeln!(out, "{}", text::visible(&line))?;
        }
    }
    if !found.others.is_empty() {
        writeln!(out, "These are no hooks, and hookcell does not govern them:")?;
        let heading = ["AGENT", "SOURCE", "KIND", "NAME", "COMMAND", "FILE"].map(String::from).to_vec();
        let rows = found.others.iter().map(|other| other_row(other, places));
        terminal::table(out, &std::iter::once(heading).chain(rows).collect::<Vec<_>>())?;
        writeln!(out)?;
    }
    Ok(writeln!(out, "{}", summary(found))?)
}

/// What was found, and the next step.
pub fn summary(found: &inventory::Scan) -> String {
    let open: Vec<&ScannedHook> = found.hooks.iter().filter(|hook| hook.runs_unsandboxed()).collect();
    let verb = if open.len() == 1 { "runs" } else { "run" };
    let mut lines = vec![match found.hooks.len() {
        0 => "No hooks were found.".to_owned(),
        all => format!("{}, of which {} {verb} unsandboxed.", count(all, "hook"), open.len()),
    }];
    if !found.problems.is_empty() {
        lines.push(format!("{} could not be read, and may hold more.", count(found.problems.len(), "file")));
    }
    if !found.others.is_empty() {
        let others = count(found.others.len(), "other setting");
        lines.push(format!("hookcell does not govern {others} in the agents' files."));
    }
    let run_by_agents = || open.iter().filter(|hook| hook.run_by == RunBy::Agent);
    let can_import = |name| Agent::named(name).is_some_and(|agent| agent.layout.can_import());
    if let Some(hook) = run_by_agents().find(|hook| hook.source == Tier::User && can_import(hook.agent)) {
        let install = format!("hookcell install {} --import", hook.agent);
        lines.push(format!("To sandbox your own, run `{install}`, then `hookcell confine`."));
    }
    let can_lock_down = |name| Hosting::of(name).is_some_and(|hosting| !hosting.lockdown.is_in_force());
    if let Some(hook) = run_by_agents().find(|hook| hook.source != Tier::Managed && can_lock_down(hook.agent)) {
        let install = format!("sudo hookcell install {} --lockdown", hook.agent);
        lines.push(format!("To put all of an agent's hooks under hookcell, run `{install}`."));
    }
    if open.iter().any(|hook| hook.run_by == RunBy::Hookcell) {
        lines.push("To sandbox those that hookcell runs, run `hookcell confine`.".into());
    }
    lines.join("\n")
}

fn short(cell: &str) -> String {
    text::clip(cell.chars(), 48)
}

fn short_path(file: &str, places: &Places) -> String {
    let file = Path::new(file);
    let in_project = places.project().and_then(|project| file.strip_prefix(project).ok()).map(Path::to_owned);
    let shown = in_project.or_else(|| Some(Path::new("~").join(file.strip_prefix(&places.home).ok()?)));
    shown.as_deref().unwrap_or(file).to_string_lossy().into()
}

fn other_row(other: &Other, places: &Places) -> Vec<String> {
    let [source, kind] = [json!(other.source), json!(other.kind)].map(|word| word.as_str().unwrap_or_default().into());
    vec![other.agent.into(), source, kind, short(&other.name), short(&other.command), short_path(&other.file, places)]
}

fn row(hook: &ScannedHook, places: &Places) -> Vec<String> {
    let sandboxed = match (hook.run_by, hook.sandboxed) {
        (RunBy::Nobody, _) => "-",
        _ if hook.is_built_in => "built in",
        (_, true) => "yes",
        (_, false) => "NO",
    };
    vec![
        hook.agent.into(),
        format!("{:?}", hook.source).to_lowercase(),
        short(&hook.event),
        format!("{:?}", hook.run_by).to_lowercase(),
        sandboxed.into(),
        short(&hook.command),
        short_path(&hook.file, places)
            + &hook.package.as_ref().map(|name| format!(", package {name}")).unwrap_or_default(),
    ]
}
