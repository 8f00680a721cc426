//! Runs `async` hooks: as tasks in a long-lived host, and in a detached process when this one is about to exit.

pub(super) mod going_async;

use std::fs::{File, TryLockError};
use std::io::{self, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use hookcell_protocol::Decision;

use self::going_async::Caller;
use super::runner::Runner;
use super::{Purpose, Runtime};
use crate::audit::record::Record;
use crate::base::Digest;
use crate::model::{Event, Hook};
use crate::os::executor;
use crate::pipeline::{self, Selected};
use crate::store::{Stores, late_answers};

pub const MOST_AT_ONCE: u32 = 64;
/// The hidden subcommand that reads a job from stdin and runs it.
pub const SUBCOMMAND: &str = "internal-background";

pub fn start(runtime: &Runtime, hook: &Hook, event: &Event) -> io::Result<()> {
    if let Some(binary) = binary_for_jobs(runtime) {
        let mut job = io::BufWriter::new(tempfile::tempfile_in(runtime.stores().places.caller.temp_folder())?);
        write_job(&mut job, runtime, hook, event, false)?;
        job.rewind()?;
        return spawn(binary, job.into_inner()?.into(), runtime.stores());
    }
    let permit = Arc::clone(&runtime.0.background).try_acquire_owned();
    let permit = permit.map_err(|_| too_many())?;
    let (runtime, identity, event) = (runtime.clone(), hook.identity(), event.clone());
    tokio::spawn(async move {
        run(&runtime, identity, event, None).await;
        drop(permit);
    });
    Ok(())
}

/// `None` in a host that lives on, and so needs no other process.
fn binary_for_jobs(runtime: &Runtime) -> Option<&Path> {
    let options = &runtime.0.options;
    options.binary.as_deref().filter(|_| options.purpose == Purpose::OneEvent)
}

/// `is_awaited` says that the job comes over a socket, at whose other end the dispatch waits.
fn write_job(mut job: impl Write, runtime: &Runtime, hook: &Hook, event: &Event, is_awaited: bool) -> io::Result<()> {
    let options = &runtime.0.options;
    // The child loads the settings for itself, so it can run nothing that they do not allow.
    if options.settings.iter().chain(&options.policies).any(|file| !file.is_file()) {
        return Err(io::Error::other("--settings and --policy must name regular files"));
    }
    let (fields, tool_names) = event.parts();
    serde_json::to_writer(&mut job, &(options, hook.identity(), tool_names, is_awaited))?;
    job.write_all(fields.as_bytes())
}

fn spawn(binary: &Path, job: Stdio, stores: &Stores) -> io::Result<()> {
    // It prints nothing, and must not hold our pipes: the agent waits until they close.
    let slot = take_slot(stores)?.map_or_else(Stdio::null, Stdio::from);
    let mut command = Command::new(binary);
    command.arg(SUBCOMMAND).stdin(job).stdout(slot).stderr(Stdio::null());
    command.process_group(0).spawn().map(drop)
}

fn too_many() -> io::Error {
    io::Error::other(format!("{MOST_AT_ONCE} async hooks are running already"))
}

/// One of the user's slots for a detached process: a locked file, which the system frees however its holder ends.
/// `None` where files cannot be locked, which must not cost the user their hook.
fn take_slot(stores: &Stores) -> io::Result<Option<File>> {
    const PATIENCE: Duration = Duration::from_millis(100);
    let Ok(state) = stores.state() else { return Ok(None) };
    let first = fastrand::u32(..MOST_AT_ONCE);
    for number in (first..MOST_AT_ONCE).chain(0..first) {
        let Ok(slot) = state.open_shared(&format!("async/{number}.lock")) else { return Ok(None) };
        match executor::within(PATIENCE, move || slot.try_lock().map(|()| slot)) {
            Some(Err(TryLockError::WouldBlock)) => {}
            attempt => return Ok(attempt.and_then(Result::ok)),
        }
    }
    Err(too_many())
}

/// Runs what [`write_job`] wrote to this process's stdin.
pub async fn run_job(mut job: impl io::Read) -> Result<(), Box<dyn std::error::Error>> {
    use serde::Deserialize;

    let (options, identity, tool_names, is_awaited): (_, _, _, bool) =
        Deserialize::deserialize(&mut serde_json::Deserializer::from_reader(&mut job))?;
    let event = Event::from_parts((io::read_to_string(job)?, tool_names))?;
    let caller = is_awaited.then(Caller::on_stdin).transpose()?;
    run(&Runtime::load(options)?, identity, event, caller.as_ref()).await;
    Ok(())
}

async fn run(runtime: &Runtime, identity: Digest, mut event: Event, caller: Option<&Caller>) {
    runtime.add_habits(&mut event);
    let hooks = runtime.0.settings.hooks.iter();
    let hook = hooks.filter(|hook| hook.background || caller.is_some()).find(|hook| hook.identity() == identity);
    let selected = pipeline::select(hook, &event).into_iter();
    let selected: Vec<_> = selected.map(Selected::in_foreground).collect();
    let runner = Runner::detached(runtime, &event, caller);
    let mut outcome = pipeline::run(&selected, &mut event, &runner).await;
    if caller.is_some_and(|caller| !caller.has_gone_ahead()) {
        return;
    }
    runtime.0.tell_doubts(&mut outcome, &event);
    let record = Record { decision: Decision::Pass, background: true, ..runtime.0.record_of(&event, &outcome) };
    // There is nobody left to tell.
    if selected.iter().any(|selected| selected.hook.agent.is_some()) {
        let _ = late_answers::save(&event, outcome.context, outcome.notices, false, runtime.stores());
    }
    let _ = runtime.0.write_log(record);
}
