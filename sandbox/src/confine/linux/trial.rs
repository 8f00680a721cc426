//! Finds out whether this machine can confine, by confining a shell that does nothing.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hookcell_protocol::Capabilities;
use hookcell_protocol::names::NameList;

use super::{diagnosis, launch};
use crate::confine::{ConfineError, Confinement, Effects, Network, PrivateFolders};
use crate::os::process::Capture;
use crate::os::spawn::Program;
use crate::{EventFiles, Lazy, OffLimits, PathRules, Reach, Scripts, Variables, View, Workspace};

const SHELL: &str = "/bin/sh";
const PATIENCE: Duration = Duration::from_secs(10);

pub fn probe() -> Result<(), ConfineError> {
    launch::try_restricting().map_err(diagnosis::name_machine)?;
    // A run has a temp folder and a program of its own, so the lack of these two says nothing of it.
    let (Ok(folders), true) = (PrivateFolders::create("/tmp".as_ref()), Path::new(SHELL).is_file()) else {
        return Ok(());
    };
    // The caller may be inside a runtime.
    let trial = std::thread::Builder::new()
        .spawn(|| tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(run_shell(folders)))?;
    trial.join().unwrap_or_else(|_| Err(io::Error::other("the trial crashed").into()))
}

async fn run_shell(folders: PrivateFolders) -> Result<(), ConfineError> {
    let root = folders.temp().to_owned();
    let workspace = Workspace {
        home: root.clone(),
        root: root.clone(),
        has_project: false,
        other_roots: Vec::new(),
        spelled_start: root.clone(),
        state: root.join("state"),
        variables: Variables::new([("PATH", "/usr/bin:/bin")]),
    };
    let granted = Capabilities::default();
    let mut reach = Reach::of(&granted, &EventFiles::default(), workspace, Lazy::new(Box::new(nothing_off_limits)));
    reach.add_base(folders.all(), &Scripts::default());
    let view = View::new(PathRules::new(reach, None, Arc::new([]), Instant::now() + PATIENCE), None);
    let confinement = Confinement { view, folders, granted, effects: Effects::Lasting };
    let program = Program::new(SHELL, ["-c", ": >file && : <file"], &root);
    let (mut stdout, mut stderr) = (Capture::new(0), Capture::new(200));
    let failed = |cause: String| Err(io::Error::other(format!("a trial of {SHELL} failed: {cause}")).into());
    match super::run(program, confinement, Network::default(), b"", PATIENCE, &mut stdout, &mut stderr).await {
        Ok(Some(status)) if status.success() => Ok(()),
        Ok(Some(status)) => failed(format!("{status}: {}", String::from_utf8_lossy(&stderr.kept).trim())),
        Ok(None) => failed("it timed out".into()),
        Err(ConfineError::Start(error) | ConfineError::Setup(error)) => failed(error.to_string()),
        Err(error) => Err(error),
    }
}

fn nothing_off_limits() -> OffLimits {
    let none = || NameList::new(&[]);
    OffLimits {
        secrets: none(),
        not_secrets: none(),
        secret_paths: Vec::new(),
        partly_shown: Vec::new(),
        never_writable: none(),
        never_writable_paths: Vec::new(),
        data_folders: Vec::new(),
        agent_folders: none(),
        obeyed: none(),
        partly_obeyed: none(),
        code: none(),
    }
}
