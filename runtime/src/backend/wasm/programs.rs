//! The `process` import of `hook.wit`. The sandbox says which file a name stands for, and `confine` runs it.

use std::path::Path;
use std::time::Duration;

use hookcell_protocol::Capabilities;
use hookcell_sandbox::View;
use hookcell_sandbox::programs::{self, ProgramError};
use wasmtime::component::{ComponentType, Linker, Lower};

use super::guest::Guest;
use crate::backend::confine::{self, Confinement};
use crate::base::limits::{self, Size};
use crate::base::text;
use crate::model::{Failure, Hook};
use crate::os::process::Capture;
use crate::os::spawn::Program;

pub const INTERFACE: &str = "hookcell:hook/process";

/// Makes the confinement for one run of the program in this file.
pub type Confiner = Box<dyn Fn(&Path) -> Result<Confinement, Failure> + Send + Sync>;

/// One call's programs. The call's own deadline ends them, by dropping their runs.
pub struct Programs {
    granted: Capabilities,
    /// `None` if no program is granted.
    confiner: Option<Confiner>,
    timeout: Duration,
    started: usize,
}

/// The arguments of `run`: the program, its arguments, its input and its folder.
type Request = (String, Vec<String>, Vec<u8>, Option<String>);

#[derive(ComponentType, Lower)]
#[component(record)]
struct Output {
    status: Option<i32>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

#[derive(ComponentType, Lower)]
#[component(variant)]
enum RunError {
    #[component(name = "denied")]
    Denied(String),
    #[component(name = "not-found")]
    NotFound(String),
    #[component(name = "failed")]
    Failed(String),
}

pub fn add_to_linker(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    linker.instance(&format!("{INTERFACE}@0.1.0"))?.func_wrap_async("run", |mut store, request: Request| {
        Box::new(async move {
            let (programs, view) = store.data_mut().programs();
            Ok((programs.run(request, view).await,))
        })
    })
}

impl Programs {
    pub fn new(hook: &Hook, confiner: Option<Confiner>) -> Self {
        let granted = confiner.as_ref().and(hook.capabilities()).cloned().unwrap_or_default();
        Self { granted, confiner, timeout: hook.timeout, started: 0 }
    }

    async fn run(&mut self, (name, args, input, folder): Request, view: &View) -> Result<Output, RunError> {
        let about = |cause: &dyn std::fmt::Display| format!("{}: {cause}", text::excerpt(&name));
        let file = programs::find(&name, &self.granted, view).map_err(|error| match error {
            ProgramError::NotFound => RunError::NotFound(about(&error)),
            ProgramError::NotGranted => RunError::Denied(about(&error)),
        })?;
        let confiner = self.confiner.as_ref().ok_or_else(|| RunError::Denied(about(&ProgramError::NotGranted)))?;
        self.started += 1;
        if self.started > limits::PROGRAMS {
            return Err(RunError::Failed(format!("the hook reached the limit of {} programs", limits::PROGRAMS)));
        }
        let confinement = confiner(&file).map_err(|failure| RunError::Failed(about(&failure)))?;
        let folder = view.root().join(folder.unwrap_or_default());
        let mut program = Program::new(file, args, &folder);
        program.set("PWD", &folder);
        let mut stdout = Capture::new(limits::MESSAGE_BYTES);
        let mut stderr = Capture::new(limits::LOG_BYTES);
        let refusals = confinement.view.refusals().clone();
        let ended = confine::run(program, confinement, &input, self.timeout, &mut stdout, &mut stderr).await;
        let status = ended.map_err(|error| RunError::Failed(about(&error)))?;
        for refusal in refusals.take().refused {
            view.refusals().note(refusal);
        }
        if stdout.overflowed {
            return Err(RunError::Failed(about(&format!(
                "its output passed the limit of {}",
                Size(limits::MESSAGE_BYTES)
            ))));
        }
        Ok(Output { status: status.and_then(|status| status.code()), stdout: stdout.kept, stderr: stderr.kept })
    }
}
