//! `hookcell inspect`.

use std::io::Write;
use std::path::PathBuf;

use super::packages::adding::Within;
use super::packages::inspecting;
use super::scope::Scope;
use super::{Result, describe, terminal};
use crate::base::text;
use crate::tools::authoring::component::Component;

/// Show a package's digest, hooks and request, or a component's digest, manifest and imports, without running it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hookcell inspect my-guard.wasm\n  hookcell inspect https://example.com/acme/hooks.git --path tally"
)]
pub struct Inspect {
    /// The file of a component; or a package's URL[#REF], folder or name
    #[arg(value_name = "SOURCE")]
    file: PathBuf,
    #[command(flatten)]
    within: Within,
    /// Print {"sha256", "bytes", "hook", "manifest", "imports"}, or for a package {"name", "sha256", "hooks", "request", ...}
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self, scope: &Scope) -> Result<()> {
        if self.within.means_package(&self.file) {
            return inspecting::at_source(&self.file, &self.within, self.json, scope);
        }
        if !self.file.exists() && inspecting::by_name(&self.file.to_string_lossy(), self.json, scope)? {
            return Ok(());
        }
        let Component { bytes, digest, manifest, imports, exports_handle } = Component::read(&self.file)?;
        if self.json {
            terminal::print_json(&serde_json::json!({
                "sha256": digest, "bytes": bytes.len(), "hook": exports_handle, "manifest": manifest, "imports": imports,
            }))?;
            return Ok(());
        }
        let mut out = terminal::stdout();
        writeln!(out, "sha256 {digest}, {} bytes\n", bytes.len())?;
        writeln!(out, "{}", manifest.as_ref().map_or("It has no manifest.\n".into(), describe::request))?;
        writeln!(out, "Imports, which grant nothing:")?;
        imports.iter().try_for_each(|import| writeln!(out, "    {}", text::excerpt(import)))?;
        if !exports_handle {
            terminal::warn("it does not export `handle`, so it is not a hook");
        }
        Ok(())
    }
}
