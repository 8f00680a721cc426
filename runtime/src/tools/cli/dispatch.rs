//! `hookcell dispatch`: one event in, one answer out. Every way in which it can fail ends in a message.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use hookcell_protocol::Decision;

use super::agent_parser;
use super::scope::Scope;
use crate::agents::Agent;
use crate::agents::answer::Answer;
use crate::model::Rewrites;
use crate::os::{executor, threads};
use crate::runtime::one_event::{Answered, Exchange};
use crate::runtime::{self, Options};
use crate::settings::keys::Seconds;

/// Run the hooks for the event on stdin, and answer like a hook
///
/// Exits 2 with the reason on stderr for a block. Otherwise exits 0, with JSON or nothing on stdout.
#[derive(Default, clap::Args)]
#[command(after_help = r#"Example:
  echo '{"hook_event_name": "PreToolUse", "tool_name": "Bash",
         "tool_input": {"command": "ls"}}' | hookcell dispatch --json"#)]
pub struct Dispatch {
    /// Read this agent's event, and answer in the form that it obeys
    #[arg(long, value_parser = agent_parser())]
    pub agent: Option<&'static Agent>,
    /// Also run the agent's other hooks; for the entry that `install --lockdown` writes
    #[arg(long, requires = "agent")]
    pub lockdown: bool,
    /// Print the whole outcome, with what each hook did
    #[arg(long)]
    pub json: bool,
    /// Block a tool call whose hooks have not all answered by then
    #[arg(long, value_name = "SECONDS")]
    pub deadline: Option<Seconds>,
    /// The status for a notice on stderr, so that an entry can tell it from a crash
    #[arg(long, hide = true)]
    pub notice_status: Option<u8>,
}

/// Set by the thread that gives the process's one answer.
static IS_ANSWERED: AtomicBool = AtomicBool::new(false);

impl Dispatch {
    pub fn run(self, scope: &Scope) -> ExitCode {
        let started = Instant::now();
        let as_json = self.json;
        crate::os::memory::share_one_heap();
        let deadline = self.deadline.map(|limit| limit.0);
        // An entry that was installed without this flag takes exit 1 for a crash, and would block the call.
        let notice_status = self.notice_status.unwrap_or(u8::from(deadline.is_none()));
        let exchange = Arc::new(Exchange::new(self.agent, scope.profile, started));
        if let Some(limit) = deadline.filter(|&limit| executor::last_moment(started, limit).is_some()) {
            let moment = started + limit;
            let exchange = Arc::clone(&exchange);
            // Without this thread, the hooks are still held to the deadline.
            let _ = threads::at(moment, move || {
                for _ in 0..executor::GRACE_STEPS {
                    std::thread::sleep(executor::GRACE_STEP);
                }
                std::process::exit(conclude(exchange.give_up(&runtime::overdue(limit)), as_json, notice_status).into());
            });
        }
        let hosted_agents = self.agent.iter().filter(|_| self.lockdown).map(|agent| agent.name.into()).collect();
        let options = Options { deadline, hosted_agents, ..scope.options_for(self.agent) };
        ExitCode::from(conclude(exchange.answer(io::stdin().lock(), options), as_json, notice_status))
    }
}

/// Gives the answer and returns the exit status. If another thread was first, this waits for it to end the process.
fn conclude(answered: Answered, as_json: bool, notice_status: u8) -> u8 {
    while IS_ANSWERED.swap(true, Ordering::SeqCst) {
        std::thread::park();
    }
    let must_be_heard = answered.must_be_heard();
    let Answered { outcome, mut answer } = answered;
    if answer.status == 1 {
        answer.status = if as_json { 0 } else { notice_status };
    }
    if as_json {
        answer.stdout = Some(outcome.to_marked_json());
        if outcome.decision == Decision::Block {
            answer.status = 2;
            answer.stderr = answer.stderr.or(outcome.reason);
        }
    }
    deliver(answer, &outcome.rewrites, must_be_heard)
}

/// Prints the answer and returns the exit status.
fn deliver(mut answer: Answer, rewrites: &Rewrites, must_be_heard: bool) -> u8 {
    if let Some(json) = answer.stdout.as_ref().map(|json| rewrites.render(json)) {
        let written = if must_be_heard && is_null_device(io::stdout()) {
            Err(io::Error::other("it is closed"))
        } else {
            write_line(&json)
        };
        if let (Err(error), 0) = (written, answer.status) {
            answer.stderr =
                Some(format!("hookcell cannot write its answer to stdout: {error}. The answer was: {json}"));
            answer.status = if must_be_heard { 2 } else { 1 };
        }
    }
    if let Some(message) = answer.stderr {
        let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
    }
    answer.status
}

/// A long line goes out in two writes rather than being copied.
fn write_line(line: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(line.as_bytes())?;
    stdout.write_all(b"\n")?;
    stdout.flush()
}

/// A closed stdout is replaced by `/dev/null` at the start, so writing there would seem to work.
fn is_null_device(stream: impl AsFd) -> bool {
    match (rustix::fs::fstat(stream), rustix::fs::stat("/dev/null")) {
        (Ok(stream), Ok(null)) => (stream.st_dev, stream.st_ino) == (null.st_dev, null.st_ino),
        _ => false,
    }
}
