//! Shows a change to an agent's files, and asks before it is made.

use std::io::Write;
use std::path::Path;

use super::terminal::{self, BOLD, GREEN, RED};
use super::{Result, destination};
use crate::agents::entry::MISSING_BINARY;
use crate::base::text;
use crate::store::Stores;
use crate::tools::change::Lock;
use crate::tools::install::plan::Plan;

#[derive(Clone, Copy)]
pub struct Consent {
    pub dry_run: bool,
    /// There is no need to ask.
    pub settled: bool,
    pub needs_root: bool,
}

impl Consent {
    /// If the plan is to be carried out, returns it as worked out again under the lock on `files`.
    pub fn obtain<'a>(
        self,
        files: &[&Path],
        stores: &'a Stores,
        make_plan: impl Fn() -> Result<Plan>,
    ) -> Result<Option<(Plan, Lock<'a>)>> {
        if !self.dry_run {
            Lock::recover(stores)?;
        }
        let plan = make_plan()?;
        let shown = describe(&plan, self.dry_run)?;
        terminal::stdout().write_all(&shown)?;
        if plan.change.is_empty() || self.dry_run {
            return Ok(None);
        }
        if self.needs_root && !rustix::process::geteuid().is_root() {
            return Err("only root can change an agent's managed settings; run this with sudo".into());
        }
        terminal::confirm("Make this change?", self.settled, "--yes")?;
        let lock = Lock::take(files, stores)?;
        let plan = make_plan()?;
        destination::check_still_as_shown(&shown, &describe(&plan, false)?, !self.settled)?;
        Ok(if plan.change.is_empty() { None } else { Some((plan, lock)) })
    }
}

/// hookcell's own entries are long and alike, so they are spelled out only `in_full`.
pub fn describe(plan: &Plan, in_full: bool) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let edits = plan.edits.iter().map(|editor| (&editor.path, editor.summary()));
    for (path, summary) in edits.chain(plan.others.iter().map(|(path, lines)| (path, lines.clone()))) {
        writeln!(out, "{BOLD}{path:?}{BOLD:#}")?;
        for mut line in summary {
            if !in_full && line.contains(MISSING_BINARY) {
                let event = line.split(':').next().unwrap_or_default();
                line = format!("{event}: a call to hookcell");
            }
            let style = if line.starts_with('+') { GREEN } else { RED };
            writeln!(out, "{style}{}{style:#}", text::visible(&line))?;
        }
        writeln!(out)?;
    }
    for pinned in &plan.pinned {
        writeln!(out, "So that no project can switch hookcell off, {pinned}.")?;
    }
    for left in &plan.left {
        writeln!(out, "Not moved: {}", text::visible(left))?;
    }
    Ok(out)
}
