//! `hookcell check`.

use std::io::Write;
use std::process::ExitCode;

use super::scope::Scope;
use super::terminal::{self, count};
use super::{Result, block_on};
use crate::backend::confine;
use crate::model::{Diagnostic, Failure, Handler};
use crate::runtime::Runtime;
use crate::tools::lint;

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
        let diagnostics = block_on(examine(&runtime))?;
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count();
        if self.json {
            terminal::print_json(&serde_json::json!({"diagnostics": diagnostics}))?;
        } else {
            let mut out = terminal::stdout();
            for diagnostic in &diagnostics {
                terminal::diagnostic(&mut out, diagnostic)?;
            }
            runtime.settings().notices.iter().for_each(|notice| terminal::warn(notice));
            writeln!(
                out,
                "{}: {}, {}",
                count(runtime.settings().declared().count(), "hook"),
                count(errors, "error"),
                count(diagnostics.len() - errors, "warning"),
            )?;
        }
        Ok(ExitCode::from(u8::from(errors > 0)))
    }
}

pub async fn examine(runtime: &Runtime) -> Vec<Diagnostic> {
    let mut found = runtime.settings().diagnostics.clone();
    let hooks: Vec<_> = runtime.settings().declared().collect();
    for &hook in &hooks {
        found.extend(lint::narrowness(hook, &hooks));
        if matches!(hook.handler, Handler::Command(_))
            && hook.rules.sandbox.is_some()
            && let Some(failure) = confine::obstacle().map(Failure::from)
        {
            let message = format!("hook \"{}\" fails: {}", hook.name, failure.cause);
            found.push(hook.origin.location.error(message, failure.fix.as_deref().unwrap_or("try again")));
        }
        let places = runtime.places_of(hook);
        found.extend(lint::entry(hook, places));
        found.extend(lint::scripts(hook, places));
        if let Handler::Wasm(handler) = &hook.handler
            && let Err(failure) = runtime.component(handler).await
        {
            found.push(
                hook.origin.location.error(failure.cause, failure.fix.as_deref().unwrap_or("replace the module")),
            );
        }
    }
    found
}
