//! `hookcell replay`.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::json;

use super::scope::Scope;
use super::selection::Selection;
use super::terminal::{self, BOLD, count};
use super::{Result, executor, time};
use crate::audit::record::Record;
use crate::base::{json, text};
use crate::model::Status;
use crate::runtime::Options;
use crate::tools::history::replay::{self, Change, Replayed};

/// Run recorded events through the settings of --settings, on today's disk, and report what would change
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell replay --settings candidate.json --since 7d")]
pub struct Replay {
    /// Print each changed call as a line of JSON, then the totals as the last line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Default, serde::Serialize)]
struct Totals {
    replayed: usize,
    changes: BTreeMap<Change, usize>,
    /// Calls at which a candidate hook failed.
    failures: usize,
    /// Records that hold no event.
    unrecorded: usize,
}

impl Replay {
    pub fn run(self, scope: &Scope) -> Result<()> {
        if scope.settings.is_empty() {
            return Err("there is nothing to try; name the candidate with --settings FILE".into());
        }
        let scratch = tempfile::tempdir_in(scope.caller.temp_folder())?;
        let mut replay = replay::Replay::new(Options { project: None, ..scope.options() }, scratch)?;
        let mut input = self.selection.open(scope)?;
        let executor = executor::single_threaded()?;
        let progress = input.progress.clone();
        let mut out = terminal::stdout();
        let mut totals = Totals::default();
        let mut first_failure = None;
        input.drain_all(|record, _| {
            let Some(replayed) = executor.block_on(replay.run(&record))? else {
                totals.unrecorded +=
                    usize::from(!record.background && !record.event.starts_with("Pause") && record.protected.is_none());
                return Ok(());
            };
            totals.replayed += 1;
            *totals.changes.entry(replayed.change).or_default() += 1;
            let mut hooks = replayed.outcome.hooks.iter();
            if let Some(hook) = hooks.find(|hook| matches!(hook.status, Status::Failed | Status::Timeout)) {
                totals.failures += 1;
                let reason = hook.reason.as_deref().unwrap_or_default();
                first_failure.get_or_insert_with(|| format!("{} {reason}", hook.name));
            }
            if replayed.change < Change::Unchanged {
                progress.suspend(|| writeln!(out, "{}", self.describe(&record, &replayed)))?;
            }
            Ok(())
        })?;

        if self.json {
            let last_line = json!({"totals": totals, "leftOut": replay.left_out});
            writeln!(out, "{}", json::terminal_safe(&last_line.to_string()))?;
            return Ok(());
        }
        writeln!(out, "{BOLD}Replayed {}.{BOLD:#}", count(totals.replayed, "call"))?;
        totals.changes.entry(Change::NewlyBlocked).or_default();
        totals.changes.iter().try_for_each(|(change, calls)| writeln!(out, "{} {change}", count(*calls, "call")))?;
        if let Some(failure) = first_failure {
            let calls = count(totals.failures, "call");
            writeln!(out, "A hook failed at {calls}. The first: {}", text::excerpt(&failure))?;
        }
        replay.left_out.iter().try_for_each(|name| writeln!(out, "Left out, as it is a command: {name}"))?;
        if totals.replayed > 0 {
            writeln!(out, "The hooks saw this machine's disk as it is now, not as it was at each call.")?;
        }
        if totals.unrecorded > 0 || totals.replayed == 0 {
            let hint = r#"Events are kept only under "audit": {"record": true}"#;
            writeln!(out, "{} had no event to replay. {hint}.", count(totals.unrecorded, "record"))?;
        }
        Ok(())
    }

    fn describe(&self, record: &Record, Replayed { change, event, outcome }: &Replayed) -> String {
        if self.json {
            let call = json!({
                "id": record.id, "time": record.time, "project": record.project, "change": change,
                "before": record.decision, "event": event.parts().0.parse::<serde_json::Value>().ok(), "outcome": outcome,
            });
            return json::terminal_safe(&call.to_string()).into();
        }
        let input = event.input();
        let subject = input.get("file_path").text().or(input.get("command").text());
        let whole = if input.is_object() { input.as_str() } else { "" };
        let subject = subject.as_deref().or(event.text("prompt")).unwrap_or(whole);
        let what = text::excerpt(&format!("{}: {subject}", record.tool.as_ref().unwrap_or(&record.event)));
        let speaker = outcome.hooks.iter().find(|hook| hook.decision == outcome.decision);
        let why = speaker
            .zip(outcome.reason.as_ref())
            .map(|(hook, reason)| format!("    {}: {}\n", hook.name, text::excerpt(reason)));
        format!(
            "{BOLD}{change}{BOLD:#}  {}  {}\n    {what}\n{}",
            time::local(record.time),
            text::excerpt(&record.project),
            why.unwrap_or_default()
        )
    }
}
