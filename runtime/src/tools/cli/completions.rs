//! `hookcell completions`.

use std::io::Write;

use clap::CommandFactory;

use super::{Cli, Result};

/// Print a script that completes hookcell's commands in your shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(hookcell completions bash)")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // It would panic on a closed pipe, and would offer the hidden commands.
        let all = Cli::command();
        let mut script = Vec::new();
        let visible = all.get_subcommands().filter(|command| !command.is_hide_set());
        let mut command = clap::Command::new("hookcell")
            .version(env!("CARGO_PKG_VERSION"))
            .args(all.get_arguments())
            .subcommands(visible);
        clap_complete::generate(self.shell, &mut command, "hookcell", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(())
    }
}
