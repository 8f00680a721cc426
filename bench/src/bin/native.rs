//! The yardstick: the least that any hook must do.

use std::process::ExitCode;

fn main() -> std::io::Result<ExitCode> {
    let event = std::io::read_to_string(std::io::stdin())?;
    Ok(ExitCode::from(if event.contains("rm -rf") { 2 } else { 0 }))
}
