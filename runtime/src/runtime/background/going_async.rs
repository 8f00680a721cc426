//! A hook whose first line is `{"async": true}` lets its event go ahead.
//!
//! A dispatch that has answered must exit, and can hand no running hook on. So a hook that is likely to do this starts in
//! a detached process. That sends back its whole run, or else word that it has gone async, and then finishes as for any
//! `async` hook. A wrong guess costs time, and changes no answer.

use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::join;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::oneshot;

use super::{binary_for_jobs, spawn, write_job};
use crate::backend::command::Listener;
use crate::base::Digest;
use crate::base::limits::MIB;
use crate::model::{Event, Exit, Failure, FailureKind, Handler, Hook, Run};
use crate::os::files;
use crate::pipeline::late;
use crate::runtime::{Runtime, packages};

/// It holds an empty file for each command that has gone async. The digit is the version of this layout.
const SUBFOLDER: &str = "goes-async/1";
/// A larger script is a bundle, which would cost more to search than a detached process does.
const SEARCHED_BYTES: usize = MIB / 4;

/// Whether its line or a script that it names spells the first line, or it has been seen to print that.
pub fn is_likely(runtime: &Runtime, hook: &Hook, event: &Event) -> bool {
    let Handler::Command(handler) = &hook.handler else { return false };
    if !late::is_heard(hook, event) || binary_for_jobs(runtime).is_none() {
        return false;
    }
    let is_remembered = || runtime.stores().state().is_ok_and(|state| state.dir.exists(note_of(hook)));
    let is_in_a_script = || {
        let scripts = packages::scripts_of(hook, runtime.places_of(hook));
        let mut texts = scripts.iter().filter_map(|script| files::read_regular(script, SEARCHED_BYTES).ok());
        texts.any(|text| str::from_utf8(&text).is_ok_and(spells_marker))
    };
    spells_marker(&handler.line()) || is_remembered() || is_in_a_script()
}

/// For a hook that has gone async while its event had to wait.
pub fn remember(runtime: &Runtime, hook: &Hook) {
    if let Some(state) = binary_for_jobs(runtime).and_then(|_| runtime.stores().state().ok()) {
        // Without the note, its next event waits too.
        let _ = state.write(&note_of(hook), b"");
    }
}

/// A plugin's command keeps its spelling through an update.
fn note_of(hook: &Hook) -> String {
    let digest = match &hook.origin.hosted {
        Some(hosted) => Digest::of_parts([hosted.origin.as_bytes(), hosted.command.as_bytes()]),
        None => hook.identity(),
    };
    format!("{SUBFOLDER}/{digest}")
}

/// A bare `async: true` is an option of many libraries, so it counts only where it is about to be printed.
fn spells_marker(text: &str) -> bool {
    text.match_indices("async").any(|(at, word)| {
        let (before, after) = (text[..at].trim_end(), &text[at + word.len()..]);
        let unquoted = after.trim_start_matches(['\\', '"', '\'']);
        let value = unquoted.trim_start().strip_prefix(':').map(str::trim_start);
        let is_printed = unquoted.len() < after.len() || before.ends_with("stringify({") || before.ends_with("'{");
        is_printed && value.is_some_and(|value| ["true", "True", "!0"].iter().any(|yes| value.starts_with(yes)))
    })
}

/// `None` if no process could be started, so that the hook has not run.
pub async fn run_apart(runtime: &Runtime, hook: &Hook, event: &Event) -> Option<Run> {
    let mut job = Vec::new();
    write_job(&mut job, runtime, hook, event, true).ok()?;
    let (mut ours, theirs) = tokio::net::UnixStream::pair().ok()?;
    let theirs = theirs.into_std().ok()?;
    theirs.set_nonblocking(false).ok()?;
    spawn(binary_for_jobs(runtime)?, OwnedFd::from(theirs).into(), runtime.stores()).ok()?;
    let exchange = async {
        ours.write_all(&job).await?;
        ours.shutdown().await?;
        let mut answer = Vec::new();
        BufReader::new(ours).read_until(b'\n', &mut answer).await?;
        io::Result::Ok(serde_json::from_slice(&answer)?)
    };
    // The trouble is hookcell's, and must not pass for a guard's silence.
    let lost = |cause| {
        Run::failed(Failure::new(FailureKind::UnknownCode, format!("the process that ran it gave no answer: {cause}")))
    };
    Some(exchange.await.unwrap_or_else(lost))
}

/// The dispatch that waits for this process.
pub struct Caller {
    socket: UnixStream,
    has_gone_ahead: AtomicBool,
}

impl Caller {
    pub fn on_stdin() -> io::Result<Self> {
        Ok(Self { socket: io::stdin().as_fd().try_clone_to_owned()?.into(), has_gone_ahead: false.into() })
    }

    /// If not, the hook's turn is the caller's to settle and to log.
    pub fn has_gone_ahead(&self) -> bool {
        self.has_gone_ahead.load(Ordering::Relaxed)
    }

    /// Runs the hook, and answers the caller once. Returns what is left for this process to settle.
    pub async fn answer_with<F: Future<Output = Result<Run, Failure>>>(&self, run: impl FnOnce(Listener) -> F) -> Run {
        let nothing = || Run::from(Exit::Proceed(String::new()));
        let (listener, start) = oneshot::channel::<Vec<u8>>();
        let listen = async {
            if start.await.is_ok_and(|start| late::after_marker(&String::from_utf8_lossy(&start)).is_some()) {
                self.has_gone_ahead.store(true, Ordering::Relaxed);
                self.send(&Run { is_async: true, ..nothing() });
            }
        };
        let run = join(run(Some(listener)), listen).await.0.unwrap_or_else(Run::failed);
        if self.has_gone_ahead() {
            return run;
        }
        self.send(&run);
        nothing()
    }

    /// A caller that gets no answer says so.
    fn send(&self, run: &Run) {
        let _ = (&self.socket).write_all((serde_json::to_string(run).unwrap_or_default() + "\n").as_bytes());
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_first_line_is_told_from_a_librarys_option() {
        let python = "print(json.dumps({'async': True}))";
        for text in
            [r#"echo '{"async":true}'"#, r#"echo "{\"async\": true}""#, python, "JSON.stringify({ async: true })"]
        {
            assert!(super::spells_marker(text), "{text}");
        }
        for text in ["parse(a, { async: true })", "async function a() {}", r#"{"async": false}"#] {
            assert!(!super::spells_marker(text), "{text}");
        }
    }
}
