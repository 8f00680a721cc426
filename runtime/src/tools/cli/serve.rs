//! `hookcell serve`.

use std::io::{self, BufReader};

use super::Result;
use super::scope::Scope;
use crate::runtime::{Options, Runtime};
use crate::settings::keys::Seconds;
use crate::tools::serve;

/// Answer events from stdin, one JSON object a line, for an agent that keeps hookcell running
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"id": 1, "event": {"hook_event_name": "Stop"}}' | hookcell serve"#)]
pub struct Serve {
    /// Block a tool call whose hooks have not all answered by then
    #[arg(long, value_name = "SECONDS")]
    deadline: Option<Seconds>,
}

impl Serve {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let runtime = Runtime::load(Options { deadline: self.deadline.map(|limit| limit.0), ..scope.options() })?;
        serve::run(runtime, BufReader::with_capacity(64 * 1024, io::stdin()), io::stdout())?;
        Ok(())
    }
}
