//! The subcommands that hookcell runs in child processes of its own.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getppid, getrlimit, setrlimit};

use super::Result;
use crate::backend::wasm::{ComponentError, compiler};
use crate::base::limits;
use crate::os::{files, memory};
use crate::runtime::background;

/// Compiles the component on stdin to stdout.
pub fn compile() -> Result {
    let inherited = getrlimit(Resource::Data);
    let bytes = (limits::COMPILE_BYTES as u64).min(inherited.current.unwrap_or(u64::MAX));
    // macOS refuses this, as it counts the shared libraries' address space. The thread below watches there.
    let _ = setrlimit(Resource::Data, Rlimit { current: Some(bytes), ..inherited });
    // The parent kills a slow compile, but may be killed first.
    let parent = getppid();
    let started = Instant::now();
    std::thread::spawn(move || {
        let is_in_time = || started.elapsed() < limits::COMPILE_TIME + Duration::from_secs(1);
        while getppid() == parent && is_in_time() && memory::peak_bytes() <= bytes {
            std::thread::sleep(Duration::from_millis(100));
        }
        std::process::exit(3);
    });

    let bytes = files::read_limited(io::stdin(), 0, limits::COMPONENT_BYTES)?;
    match compiler::compile_here(&bytes) {
        Ok(code) => {
            io::stdout().write_all(&code)?;
            io::stdout().flush()?;
            Ok(ExitCode::SUCCESS)
        }
        Err(ComponentError::Invalid(cause)) => {
            writeln!(io::stderr(), "{cause}")?;
            Ok(ExitCode::FAILURE)
        }
        Err(other) => Err(other.into()),
    }
}

/// Runs one `async` hook for a `dispatch` that has already answered.
pub fn background() -> Result {
    super::block_on(background::run_job(io::BufReader::new(io::stdin())))??;
    Ok(ExitCode::SUCCESS)
}
