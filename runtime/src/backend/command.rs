//! Runs a command hook.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use hookcell_sandbox::{Heard, Refusals};

use super::confine::{self, ConfineError, Confinement};
use super::exports::Exports;
use super::plain_line;
use super::rescue::rescue;
use super::room::Room;
use super::variables::Code;
use crate::agents;
use crate::base::limits::Size;
use crate::base::{Digest, limits, text};
use crate::model::{CommandHandler, Exit, Failure, Hindrance, Hook, Refusal, Run};
use crate::os::process::{self, Capture};
use crate::os::spawn::Program;
use crate::os::{Caller, Places, files, shortage};
use crate::settings::{StartingPoint, scripts};
use crate::store::Stores;

/// A confined command's run, with all that it lacked a grant for.
pub struct Confined {
    pub run: Run,
    pub heard: Heard,
}

/// What a trial may do. It never both reads what is not granted and reaches a host.
#[derive(Clone, Copy, PartialEq)]
pub enum Liberty {
    ReadsFreely,
    ReachesHosts,
}

/// Gets the start of a command's stdout while it runs.
pub type Listener = Option<tokio::sync::oneshot::Sender<Vec<u8>>>;

/// Runs it with all of the user's power.
pub async fn run(hook: &Hook, handler: &CommandHandler, places: &Places, payload: &str, listener: Listener) -> Run {
    let (mut stdout, mut stderr) = captures(listener);
    let around = StartingPoint::of(hook, handler, places);
    let room = Room::for_command(hook).await;
    let mut exit = Ok(None);
    for argv in ways_to_start(handler, places, &around) {
        let program = prepare(argv, handler, places, &around, places.caller.variables());
        exit = loop {
            match process::converse(&program, payload.as_bytes(), hook.timeout, &mut stdout, &mut stderr).await {
                Err(lack) if shortage::caused(&lack) => {
                    if let Err(failure) = room.wait(&lack).await {
                        return Run::failed(failure);
                    }
                }
                exit => break exit,
            }
        };
        if exit.is_ok() {
            break;
        }
    }
    conclude(hook, handler, places, exit, &stdout, &stderr)
}

/// `agent` is the one that called, if that is known.
pub async fn run_confined(
    hook: &Hook,
    agent: Option<&str>,
    handler: &CommandHandler,
    stores: &Stores,
    payload: &str,
    confinement: impl Fn() -> io::Result<Confinement>,
    listener: Listener,
) -> Confined {
    let places = &stores.places;
    let unrun = |run| Confined { run, heard: Heard::default() };
    let (mut stdout, mut stderr) = captures(listener);
    let around = StartingPoint::of(hook, handler, places);
    let room = Room::for_command(hook).await;
    let code = match room.read_whole(|| Code::of(hook, handler, around.scripts(hook, handler, places))).await {
        Ok(code) => code,
        Err(failure) => return unrun(Run::failed(failure)),
    };
    let mut exit = Ok(None);
    let mut refusals = Refusals::default();
    let mut exports = None;
    for argv in ways_to_start(handler, places, &around) {
        let program = prepare(argv, handler, places, &around, std::iter::empty());
        exit = loop {
            let ran = async {
                let confinement = confinement()?;
                refusals = confinement.view.refusals().clone();
                code.prepare(&refusals, places);
                let mut program = program.clone();
                exports = Exports::offer(hook, agent, &mut program, &confinement, places)?;
                confine::run(program, confinement, payload.as_bytes(), hook.timeout, &mut stdout, &mut stderr).await
            };
            match ran.await {
                Ok(status) => break Ok(status),
                Err(ConfineError::Setup(lack)) if shortage::caused(&lack) => {
                    if let Err(failure) = room.wait(&lack).await {
                        return unrun(Run::failed(failure));
                    }
                }
                Err(ConfineError::Start(error)) => break Err(error),
                Err(error) => {
                    let failure = Failure::from(&error);
                    return unrun(Run {
                        hindrances: vec![Hindrance::unconfinable(&failure.cause)],
                        ..Run::failed(failure)
                    });
                }
            }
        };
        if exit.is_ok() {
            break;
        }
    }

    let mut run = conclude(hook, handler, places, exit, &stdout, &stderr);
    let mut heard = refusals.take();
    let mut all: Vec<Hindrance> = heard.hindering.iter().map(|refusal| Hindrance::of(refusal, places)).collect();
    all.extend(code.lacked(payload, &heard, stores));
    all.extend(exports.map(|exports| exports.pass_on(hook)).unwrap_or_default());
    if all.iter().any(|hindrance| !hook.rules.without.covers(hindrance, places)) {
        run.remarks.extend(heard.shortened.iter_mut().filter_map(|file| rescue(file, stores)));
    }
    heard.shortened.clear();
    run.hindrances = all;
    run.refused = heard.refused.iter().filter(|refusal| !heard.hindering.contains(refusal)).map(Refusal::of).collect();
    Confined { run, heard }
}

/// For stdout and stderr.
fn captures(listener: Listener) -> (Capture, Capture) {
    let mut stdout = Capture::new(limits::MESSAGE_BYTES);
    stdout.listener = listener;
    (stdout, Capture::new(limits::LOG_BYTES))
}

/// The words to try in turn. `None` is the line under bash, which has its own way to run a plain path that does not
/// start, or to say why not.
fn ways_to_start(handler: &CommandHandler, places: &Places, around: &StartingPoint) -> Vec<Option<Vec<String>>> {
    match plain_line::words(handler, places, around) {
        Some(words) => vec![Some(words), None],
        None => vec![scripts::argv(handler, &around.project.to_string_lossy())],
    }
}

/// `Ok(None)` is a timeout.
fn conclude(
    hook: &Hook,
    handler: &CommandHandler,
    places: &Places,
    exit: io::Result<Option<ExitStatus>>,
    stdout: &Capture,
    stderr: &Capture,
) -> Run {
    let log = text::decode(&stderr.kept).into_owned();
    let failed = |message: String| Exit::Failed(Failure::error(message));
    let is_other_exit = matches!(&exit, Ok(Some(status)) if status.code().is_some_and(|code| code != 0));
    let other_stdout = if is_other_exit { text::decode(&stdout.kept).into_owned() } else { String::new() };
    let answer = match exit {
        Ok(None) => Exit::Failed(Failure::timeout(hook.timeout)),
        Ok(Some(status)) => match (status.code(), status.signal()) {
            (Some(0), _) if stdout.overflowed => {
                failed(format!("its output passed the limit of {}", Size(limits::MESSAGE_BYTES)))
            }
            (Some(0), _) => Exit::Proceed(text::decode(&stdout.kept).into_owned()),
            (Some(2), _) => Exit::Block(log.clone()),
            (Some(code), _) => failed(format!("exit status {code}")),
            (None, signal) => failed(format!("killed by signal {}", signal.unwrap_or_default())),
        },
        Err(error) => failed(format!("cannot start {}: {error}", text::excerpt(&handler.command))),
    };

    // Python exits 2 for a missing script, and bash for a CRLF one, which reads as a deliberate block.
    let mut remarks = Vec::new();
    if !matches!(answer, Exit::Proceed(_))
        && let Some(fault) = scripts::faults(handler, places).first()
    {
        let command = text::excerpt(&handler.line());
        remarks.push(format!("({}) runs `{command}`, but {}; {}", hook.origin.location, fault.cause, fault.fix));
    }
    Run { log, other_stdout, remarks, digest: Some(Digest::of(handler.line())), ..answer.into() }
}

/// Without `argv`, the handler's line runs under a shell.
fn prepare<'a>(
    argv: Option<Vec<String>>,
    handler: &CommandHandler,
    places: &Places,
    around: &StartingPoint,
    inherited: impl Iterator<Item = (&'a OsStr, &'a OsStr)>,
) -> Program {
    let mut program = match argv {
        Some(argv) if argv[0].starts_with("~/") => {
            Program::new(files::absolute(&argv[0], &around.folder, &places.home), &argv[1..], &around.folder)
        }
        Some(argv) => Program::new(&argv[0], &argv[1..], &around.folder),
        None if let Some(shell) = around.shell => Program::new(shell, ["-c", "--", &handler.command], &around.folder),
        // Under sshd, bash reads ~/.bashrc even for -c, and what that prints would spoil the answer.
        None => Program::new(bash(&places.caller), ["--norc", "-c", "--", &handler.command], &around.folder),
    };
    program.set_all(inherited);
    program.set("PWD", &around.folder);
    program.set_all(agents::exported_variables().map(|name| (name, &around.project)));
    program.set_all(&handler.env);
    program
}

/// A handler's `env` may not supply the shell.
fn bash(caller: &Caller) -> PathBuf {
    let mut candidates = caller.program_folders().map(|folder| folder.join("bash"));
    candidates.find(|bash| bash.is_file()).unwrap_or_else(|| "/bin/bash".into())
}
