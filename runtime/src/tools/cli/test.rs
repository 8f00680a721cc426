//! `hookcell test`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::scope::Scope;
use super::terminal::{self, GREEN, RED};
use super::{Result, block_on, interrupted};
use crate::base::text;
use crate::tools::authoring::cases::Suite;

/// Run a file of cases through the real matcher, grants and sandbox; exits 1 if any fails
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell test guards/shell-guard/cases.json")]
pub struct Test {
    /// The cases, or the folder that holds cases.json; in a package's folder, that package is tested
    #[arg(default_value = "cases.json")]
    file: PathBuf,
}

impl Test {
    pub fn run(self, scope: &Scope) -> Result {
        let file = if self.file.is_dir() { self.file.join("cases.json") } else { self.file };
        let suite = Suite::read(&file, scope.options(), &scope.caller)?;
        block_on(async {
            tokio::select! {
                status = report(&suite) => status,
                () = interrupted() => Err("a signal ended the run".into()),
            }
        })?
    }
}

async fn report(suite: &Suite) -> Result {
    let mut out = terminal::stdout();
    let mut failed = 0;
    for (location, case) in &suite.cases {
        let (outcome, differences) = suite.run(location, case).await?;
        let name = text::excerpt(case.name());
        if differences.is_empty() {
            writeln!(out, "{GREEN}ok{GREEN:#}    {name}")?;
            continue;
        }
        failed += 1;
        writeln!(out, "{RED}FAIL{RED:#}  {name} ({location})")?;
        let said = outcome.reason.iter().map(|reason| format!("reason: {reason}"));
        let refused = outcome.hooks.iter().flat_map(|hook| &hook.refused).map(|refusal| format!("refused {refusal}"));
        let printed =
            outcome.hooks.iter().filter_map(|hook| Some(format!("{} printed: {}", hook.name, hook.output.as_ref()?)));
        for detail in differences.into_iter().chain(said).chain(refused).chain(printed) {
            detail.lines().try_for_each(|line| writeln!(out, "      {}", text::visible(line)))?;
        }
    }
    writeln!(out, "\n{} passed, {failed} failed", suite.cases.len() - failed)?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}
