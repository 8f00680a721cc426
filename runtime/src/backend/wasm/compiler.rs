//! Turns a component into native code.
//!
//! Cranelift bounds neither its time nor its memory, so it runs in a child process where possible.

use std::path::Path;

use super::ComponentError;
use super::engine::Vm;
use crate::base::limits::{self, MIB};
use crate::base::text;
use crate::os::Caller;
use crate::os::process::{self, Capture};
use crate::os::spawn::Program;

/// The hidden subcommand that runs [`compile_here`] from stdin to stdout.
pub const SUBCOMMAND: &str = "internal-compile";
/// A 64 MiB component compiles to about a fifth of this.
const CODE_BYTES: usize = 1024 * MIB;

pub async fn compile(bytes: Vec<u8>, binary: Option<&Path>) -> Result<Vec<u8>, ComponentError> {
    if let Some(binary) = binary {
        return compile_in_child(&bytes, binary).await;
    }
    let compiling = tokio::task::spawn_blocking(move || compile_here(&bytes));
    compiling.await.map_err(ComponentError::CompilerCrashed)?
}

pub fn compile_here(bytes: &[u8]) -> Result<Vec<u8>, ComponentError> {
    let compiled = Vm::general()?.engine.precompile_component(bytes);
    compiled.map_err(|error| ComponentError::Invalid(text::excerpt(&error.root_cause().to_string())))
}

/// The child exits 1, with the cause on stderr, if the component is not valid.
async fn compile_in_child(bytes: &[u8], binary: &Path) -> Result<Vec<u8>, ComponentError> {
    let caller = Caller::current();
    let mut program = Program::new(binary, [SUBCOMMAND], caller.folder().unwrap_or(Path::new("/")));
    program.set_all(caller.variables());
    let mut code = Capture::new(CODE_BYTES);
    let mut errors = Capture::new(4096);
    match process::converse(&program, bytes, limits::COMPILE_TIME, &mut code, &mut errors).await {
        Ok(Some(status)) if status.success() && code.is_whole() => Ok(code.kept),
        Ok(Some(status)) if status.code() == Some(1) => {
            Err(ComponentError::Invalid(text::decode(&errors.kept).trim().to_owned()))
        }
        Ok(Some(status)) => Err(ComponentError::CompilerEnded(status)),
        Ok(None) => Err(ComponentError::CompileTime),
        Err(source) => Err(ComponentError::NoCompiler { binary: binary.to_owned(), source }),
    }
}
