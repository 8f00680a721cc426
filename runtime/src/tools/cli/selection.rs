//! The flags that pick records for `log` and `replay`, and the reading of those records.

use std::fs::File;
use std::path::PathBuf;

use indicatif::ProgressBar;
use jiff::Timestamp;

use super::scope::Scope;
use super::{Result, terminal, time};
use crate::audit::reader::{self, LogReader};
use crate::audit::record::{HookRecord, Record};
use crate::model::Status;
use crate::os::files;
use crate::runtime::Options;
use crate::store::Stores;
use hookcell_protocol::Decision;

#[derive(clap::Args)]
#[command(next_help_heading = "Records (--project picks one project's)")]
pub struct Selection {
    /// From this time on: 2h, 7d, 2026-01-31, 2026-01-31T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = time::moment)]
    since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = time::moment)]
    until: Option<Timestamp>,
    /// Events that this hook matched, or a hook of this package
    #[arg(long, value_name = "NAME")]
    hook: Option<String>,
    /// Events that ended so: pass, allow, ask or block
    #[arg(long, value_parser = word::<Decision>)]
    decision: Option<Decision>,
    /// Events where a hook ended so, in monitor mode too: ok, blocked, failed, timeout, skipped or started
    #[arg(long, value_parser = word::<Status>)]
    status: Option<Status>,
    /// One session of an agent
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Read this file of records instead of your own log; repeat to add more
    #[arg(long, value_name = "FILE")]
    pub file: Vec<PathBuf>,
}

fn word<T: serde::de::DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_value(text.to_lowercase().into())
}

/// The files to read, and how far that has come.
pub struct Input<'a> {
    selection: &'a Selection,
    project: Option<String>,
    pub stores: Stores,
    pub files: Vec<File>,
    pub progress: ProgressBar,
    skipped: u64,
}

impl Selection {
    pub fn open(&self, scope: &Scope) -> Result<Input<'_>> {
        // The project may be gone, or on another machine.
        let project = scope.project.as_ref().map(|project| scope.caller.absolute(project)).transpose()?;
        let project = project.map(|project| files::resolve(&project).to_string_lossy().into());
        let stores = Options { project: None, ..scope.options() }.stores()?;
        let open = |path: &PathBuf| File::open(path).map_err(|cause| format!("cannot read {path:?}: {cause}"));
        let files = match &self.file[..] {
            [] => reader::open_all(stores.state().map_err(Clone::clone)?)?,
            named => named.iter().map(open).collect::<std::result::Result<_, _>>()?,
        };
        let size = files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum();
        let progress = terminal::progress("{wide_bar} {bytes} of {total_bytes}, {eta} left", size);
        Ok(Input { selection: self, project, stores, files, progress, skipped: 0 })
    }

    pub fn has_hook(&self, hook: &HookRecord) -> bool {
        self.hook.as_ref().is_none_or(|name| *name == hook.name || Some(name) == hook.package.as_ref())
            && self.status.is_none_or(|status| status == hook.status)
    }

    fn has(&self, record: &Record) -> bool {
        self.since.is_none_or(|since| record.time >= since)
            && self.until.is_none_or(|until| record.time < until)
            && self.decision.is_none_or(|decision| decision == record.decision)
            && (self.session.is_none() || self.session == record.session)
            && ((self.hook.is_none() && self.status.is_none()) || record.hooks.iter().any(|hook| self.has_hook(hook)))
    }
}

impl Input<'_> {
    /// Passes on each picked record that the reader has left, with its line.
    pub fn drain(&mut self, reader: &mut LogReader, mut found: impl FnMut(Record, &str) -> Result<()>) -> Result<()> {
        while let Some((record, line)) = reader.next()? {
            if self.selection.has(&record) && self.project.as_ref().is_none_or(|project| *project == record.project) {
                found(record, line)?;
            }
            self.progress.inc(std::mem::take(&mut reader.bytes_read));
        }
        self.skipped += std::mem::take(&mut reader.skipped);
        Ok(())
    }

    pub fn drain_all(&mut self, mut found: impl FnMut(Record, &str) -> Result<()>) -> Result<()> {
        for file in std::mem::take(&mut self.files) {
            self.drain(&mut LogReader::new(file), &mut found)?;
        }
        self.finish();
        Ok(())
    }

    pub fn finish(&mut self) {
        self.progress.finish_and_clear();
        if let skipped @ 1.. = std::mem::take(&mut self.skipped) {
            let lines = terminal::count(skipped as usize, "line");
            terminal::warn(&format!("skipped {lines} that a killed process or a later hookcell wrote"));
        }
    }
}
