//! Systems that cannot confine. There is no weaker fallback.

use std::process::ExitStatus;
use std::time::Duration;

use super::{ConfineError, Confinement, Network, Unavailable};
use crate::os::process::Capture;
use crate::os::spawn::Program;

pub fn probe() -> Result<(), ConfineError> {
    Err(Unavailable::OtherSystem.into())
}

pub async fn run(
    _: Program,
    _: Confinement,
    _: Network,
    _: &[u8],
    _: Duration,
    _: &mut Capture,
    _: &mut Capture,
) -> Result<Option<ExitStatus>, ConfineError> {
    Err(Unavailable::OtherSystem.into())
}
