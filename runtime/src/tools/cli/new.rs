//! `hookcell new`.

use std::io::Write;
use std::path::PathBuf;

use super::scope::Scope;
use super::{Result, terminal};
use crate::tools::authoring::language::Language;
use crate::tools::authoring::scaffold;

/// Make a project for a sandboxed hook, laid out as a package
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell new my-guard\n  hookcell new my-guard --language python")]
pub struct New {
    /// The folder to make, whose name becomes the hook's
    name: PathBuf,
    /// What the hook is written in
    #[arg(long, short, alias = "lang", default_value = "rust")]
    language: Language,
}

impl New {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let source = scaffold::create(&scope.caller.absolute(&self.name)?, self.language)?;
        let mut out = terminal::stdout();
        writeln!(out, "Made {:?}. The hook is in {source}. In that folder:\n", self.name)?;
        if self.language == Language::Rust {
            writeln!(out, "  cargo test       # its unit tests")?;
        }
        if self.language != Language::Bash {
            writeln!(out, "  hookcell build   # the component")?;
        }
        writeln!(out, "  hookcell test    # cases.json, in the real sandbox")?;
        writeln!(out, "  hookcell add .   # run it in your own agents\n")?;
        writeln!(out, "To publish it, commit the folder and push. Anyone can then run `hookcell add URL`.")?;
        Ok(())
    }
}
