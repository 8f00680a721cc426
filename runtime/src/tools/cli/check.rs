//! `hookcell check`.

use std::io::Write;
use std::process::ExitCode;

use super::scope::Scope;
use super::terminal::{self, count};
use super::{Result, block_on};
use crate::tools::inventory::Inventory;

/// Find mistakes in the settings, without running any hook; exits 1 on errors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell check --settings candidate.json")]
pub struct Check {
    /// Print {"diagnostics": [...]}
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self, scope: &Scope) -> Result {
        let runtime = scope.load()?;
        let inventory = Inventory::of(&runtime);
        let diagnostics = block_on(inventory.all_mistakes())?;
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count();
        if self.json {
            terminal::print_json(&serde_json::json!({"diagnostics": diagnostics}))?;
        } else {
            let mut out = terminal::stdout();
            for diagnostic in &diagnostics {
                terminal::diagnostic(&mut out, diagnostic)?;
            }
            for notice in runtime.settings().notices.iter().chain(&inventory.void_lockdowns) {
                terminal::warn(notice);
            }
            let hooks = count(inventory.hooks.len(), "hook");
            writeln!(out, "{hooks}: {}, {}", count(errors, "error"), count(diagnostics.len() - errors, "warning"))?;
        }
        Ok(ExitCode::from(u8::from(errors > 0)))
    }
}
