//! `hookcell log`.

use std::collections::VecDeque;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::Duration;

use anstyle::Style;

use super::scope::Scope;
use super::selection::{Input, Selection};
use super::terminal::{self, BOLD, RED, YELLOW};
use super::{Result, time};
use crate::audit::reader::{self, LogReader};
use crate::audit::record::{HookRecord, Record};
use crate::base::{json, text};
use crate::model::{Mode, Status};
use crate::tools::history::summary::{Counts, Summary};
use hookcell_protocol::Decision;

const HEADINGS: [&str; 6] = ["TIME", "DECISION", "PROJECT", "EVENT", "TOOL", "HOOKS"];
/// Fixed, as rows are printed while they are read.
const WIDTHS: [usize; 6] = [19, 8, 14, 18, 10, 0];
/// The columns that come first for records that were collected elsewhere.
const SENDER_HEADINGS: [&str; 2] = ["HOST", "USER"];
const SENDER_WIDTHS: [usize; 2] = [20, 12];

/// Show what the hooks decided
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell log --since 1d --decision block")]
pub struct Log {
    /// Show every record, not only the latest
    #[arg(long)]
    all: bool,
    /// How many of the latest records to show
    #[arg(long, short = 'n', default_value_t = 50, conflicts_with = "all")]
    limit: usize,
    /// Go on showing records as they are written
    #[arg(long, short, conflicts_with_all = ["summary", "file"])]
    follow: bool,
    /// Count calls, blocks, failures and time for each hook
    #[arg(long)]
    summary: bool,
    /// Print the records as they are stored, one a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

impl Log {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let mut input = self.selection.open(scope)?;
        if self.summary {
            return self.summarise(&mut input);
        }
        if io::stdout().is_terminal() && self.all {
            // The rows are the progress.
            input.progress.finish_and_clear();
        }
        let heading = (!self.json).then(|| self.line(SENDER_HEADINGS, HEADINGS.map(String::from)));
        let mut out = Rows { out: BufWriter::new(terminal::stdout()), heading };
        let newest =
            if self.all { self.show_all(&mut input, &mut out)? } else { self.show_latest(&mut input, &mut out)? };
        input.finish();
        out.out.flush()?;
        if self.follow {
            self.follow(newest, &mut input, &mut out)?;
        } else if out.heading.is_some() {
            writeln!(out.out, "No records.")?;
        }
        Ok(())
    }

    fn render(&self, record: &Record, line: &str) -> String {
        if self.json { format!("{}\n", json::terminal_safe(line)) } else { self.row(record) }
    }

    fn line(&self, sender: [&str; 2], cells: [String; 6]) -> String {
        if self.selection.file.is_empty() {
            return terminal::line(&cells, &WIDTHS);
        }
        let cells: Vec<String> = sender.map(text::excerpt).into_iter().chain(cells).collect();
        terminal::line(&cells, &[&SENDER_WIDTHS[..], &WIDTHS].concat())
    }

    /// One line, and under it whatever was refused or recorded as the reason.
    fn row(&self, record: &Record) -> String {
        let style = match record.decision {
            Decision::Block => RED,
            Decision::Ask => YELLOW,
            _ => Style::new(),
        };
        let sender = [&record.host, &record.user].map(|name| name.as_deref().unwrap_or("-"));
        format!("{style}{}{style:#}\n{}", self.line(sender, cells(record)), details(record))
    }

    /// Both of these return the reader of the newest file.
    fn show_all(&self, input: &mut Input<'_>, out: &mut Rows<impl Write>) -> Result<Option<LogReader>> {
        let mut newest = None;
        for file in std::mem::take(&mut input.files) {
            let reader = newest.insert(LogReader::new(file));
            input.drain(reader, |record, line| out.print(&self.render(&record, line)))?;
        }
        Ok(newest)
    }

    fn show_latest(&self, input: &mut Input<'_>, out: &mut Rows<impl Write>) -> Result<Option<LogReader>> {
        let mut latest = VecDeque::new();
        let mut newest = None;
        while let Some(file) = input.files.pop().filter(|_| latest.len() < self.limit || newest.is_none()) {
            let mut reader = LogReader::new(file);
            let mut older = VecDeque::new();
            input.drain(&mut reader, |record, line| {
                older.push_back(self.render(&record, line));
                older.drain(..older.len().saturating_sub(self.limit - latest.len()));
                Ok(())
            })?;
            older.append(&mut latest);
            latest = older;
            newest.get_or_insert(reader);
        }
        input.progress.finish_and_clear();
        latest.iter().try_for_each(|text| out.print(text))?;
        Ok(newest)
    }

    fn follow(&self, mut reading: Option<LogReader>, input: &mut Input<'_>, out: &mut Rows<impl Write>) -> Result<()> {
        loop {
            // Listed first: once a file has a successor, nothing more is added to it.
            let mut later = reader::open_all(input.stores.state().map_err(Clone::clone)?)?;
            let own = reading
                .as_ref()
                .and_then(|reading| later.iter().position(|file| reader::is_same(file, reading.file())));
            later.drain(..own.map_or(0, |at| at + 1));
            for mut reader in reading.take().into_iter().chain(later.into_iter().map(LogReader::new)) {
                input.drain(&mut reader, |record, line| out.print(&self.render(&record, line)))?;
                reading = Some(reader);
            }
            out.out.flush()?;
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    fn summarise(&self, input: &mut Input<'_>) -> Result<()> {
        let mut summary = Summary::default();
        input.drain_all(|record, _| {
            record.hooks.iter().filter(|hook| self.selection.has_hook(hook)).for_each(|hook| summary.add(hook));
            Ok(())
        })?;
        if self.json {
            terminal::print_json(&serde_json::json!({"hooks": summary.rows().collect::<Vec<_>>()}))?;
            return Ok(());
        }
        let headings = [
            "HOOK",
            "SOURCE",
            "CALLS",
            "BLOCKS",
            "WOULD BLOCK",
            "ASKS",
            "FAILURES",
            "REFUSALS",
            "MEDIAN",
            "P95",
            "MAX",
        ];
        let mut rows = vec![headings.map(String::from).to_vec()];
        for row in summary.rows() {
            let Counts { calls, blocks, would_block, asks, failures, refusals } = row.counts;
            let mut cells = vec![text::clip(row.name.chars(), 30), row.source.to_string()];
            cells.extend([calls, blocks, would_block, asks, failures, refusals].map(|count| count.to_string()));
            cells.extend([row.median_ms, row.p95_ms, row.max_ms].map(|ms| format!("{ms:.1} ms")));
            rows.push(cells);
        }
        terminal::table(&mut terminal::stdout(), &rows)?;
        Ok(())
    }
}

struct Rows<W> {
    out: W,
    /// Until it has been printed.
    heading: Option<String>,
}

impl<W: Write> Rows<W> {
    fn print(&mut self, text: &str) -> Result<()> {
        if let Some(heading) = self.heading.take() {
            writeln!(self.out, "{BOLD}{heading}{BOLD:#}")?;
        }
        Ok(self.out.write_all(text.as_bytes())?)
    }
}

fn cells(record: &Record) -> [String; 6] {
    let fit = |text: &str, column: usize| text::clip(text::visible(text).chars(), WIDTHS[column]);
    let mut notable: Vec<String> =
        record.hooks.iter().filter_map(|hook| Some(format!("{} {}", hook.name, deed(hook, record)?))).collect();
    notable.extend(record.removed.iter().map(|hook| format!("{} did not run", hook.name)));
    if let Some(is_protected) = record.protected {
        notable.push(if is_protected { "protected" } else { "not protected" }.into());
    }
    let mut hooks = match &record.hooks[..] {
        _ if !notable.is_empty() => notable.join(", "),
        [only] => only.name.clone(),
        all => terminal::count(all.len(), "hook"),
    };
    let rules: Vec<&str> = record.hooks.iter().filter_map(|hook| hook.rule.as_deref()).collect();
    if !rules.is_empty() {
        hooks += &format!(" [{}]", rules.join(", "));
    }
    if record.call.is_some() && !notable.is_empty() {
        hooks += &format!(" (id {})", Record::short_id(&record.id));
    }
    if let Some(id) = &record.exception {
        hooks += &format!(" (excepted: {})", Record::short_id(id));
    }
    let project = record.project.rsplit('/').next().unwrap_or_default();
    let tool = record.tool.as_deref().unwrap_or("-");
    [time::local(record.time), record.decision.to_string(), fit(project, 2), fit(&record.event, 3), fit(tool, 4), hooks]
}

fn details(record: &Record) -> String {
    let mut text = String::new();
    for hook in &record.hooks {
        let refusals =
            hook.refused.iter().take(3).map(|refusal| format!("was refused {}: {}", refusal.path, refusal.reason));
        let more = (hook.refused.len() > 3).then(|| format!("was refused {} more", hook.refused.len() - 3));
        for detail in hook.reason.iter().map(|reason| format!("said: {reason}")).chain(refusals).chain(more) {
            text += &format!("    {}\n", text::excerpt(&format!("{} {detail}", hook.name)));
        }
    }
    text
}

/// What a hook did, unless it just let the event pass.
fn deed(hook: &HookRecord, record: &Record) -> Option<String> {
    let counts = hook.mode == Mode::Enforce && !record.background;
    Some(match (hook.status, hook.decision, record.paused_until) {
        (.., Some(until)) => format!("paused until {}", time::local(until)),
        (Status::Ok | Status::Skipped, Decision::Pass, _) => return None,
        (Status::Blocked, ..) if !counts => "would block".into(),
        (Status::Ok, decision, _) if !counts => format!("would {decision}"),
        (Status::Ok, decision, _) => format!("{decision}ed"),
        (Status::Timeout, ..) => "timed out".into(),
        (status, ..) => status.to_string(),
    })
}
