//! Runs a command hook.

use std::env;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use tokio::process::Command;

use super::process::{self, Capture};
use super::{Answer, Failure, Run};
use crate::digest::Digest;
use crate::settings::{CommandHandler, Hook, PROJECT_VARIABLES, Places, scripts};
use crate::{files, limits, text};

pub async fn run(hook: &Hook, handler: &CommandHandler, places: &Places, payload: &str) -> Run {
    let mut stdout = Capture::new(limits::MESSAGE_BYTES);
    let mut stderr = Capture::new(limits::LOG_BYTES);
    let command = prepare(handler, places);
    let exit = process::converse(command, payload.as_bytes(), hook.timeout, &mut stdout, &mut stderr).await;

    let log = text::decode(&stderr.kept).into_owned();
    let failed = |message| Answer::Failed(Failure::error(message));
    let answer = match exit {
        Ok(None) => Answer::Failed(Failure::timeout(hook.timeout)),
        Ok(Some(status)) => match (status.code(), status.signal()) {
            (Some(0), _) if stdout.overflowed => failed("its output passed the limit of 32 MiB".into()),
            (Some(0), _) => Answer::Proceed(text::decode(&stdout.kept).into_owned()),
            (Some(2), _) => Answer::Block(log.clone()),
            (Some(code), _) => failed(format!("exit status {code}")),
            (None, signal) => failed(format!("killed by signal {}", signal.unwrap_or_default())),
        },
        Err(error) => failed(format!("cannot start {}: {error}", text::excerpt(&handler.command))),
    };

    // Python exits 2 for a missing script, and bash for a CRLF one, which reads as a deliberate block.
    let mut remarks = Vec::new();
    if !matches!(answer, Answer::Proceed(_))
        && let Some(fault) = scripts::faults(handler, places).first()
    {
        let command = text::excerpt(&handler.line());
        remarks.push(format!("({}) runs `{command}`, but {}; {}", hook.location, fault.cause, fault.fix));
    }
    Run { log, remarks, digest: Some(Digest::of(handler.line())), ..answer.into() }
}

fn prepare(handler: &CommandHandler, places: &Places) -> Command {
    let mut command = match handler.argv(&places.root.to_string_lossy()) {
        Some(argv) => {
            let mut command = if argv[0].contains('/') {
                Command::new(files::absolute(&argv[0], &places.root, &places.home))
            } else {
                Command::new(&argv[0])
            };
            command.args(&argv[1..]);
            command
        }
        None => {
            // Under sshd, bash reads ~/.bashrc even for -c, and what that prints would spoil the answer.
            let mut command = Command::new(bash());
            command.args(["--norc", "-c", "--", &handler.command]);
            command
        }
    };
    command
        .current_dir(&places.root)
        .env("PWD", &places.root)
        .envs(PROJECT_VARIABLES.map(|name| (name, &places.root)))
        .envs(&handler.env);
    command
}

/// Found on our own PATH: neither a handler's `env` nor a relative entry may supply the shell.
fn bash() -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&path).map(|folder| folder.join("bash"));
    let found = candidates.find(|bash| bash.is_absolute() && bash.is_file());
    found.unwrap_or_else(|| "/bin/bash".into())
}
