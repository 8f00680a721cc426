//! `hookcell build`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::scope::Scope;
use super::{Result, terminal};
use crate::os::files;
use crate::tools::authoring::AuthoringError;
use crate::tools::authoring::build::{Project, TARGET};
use crate::tools::authoring::component::Component;
use crate::tools::authoring::language::Language;
use crate::tools::authoring::package;
use crate::tools::authoring::script_build::ScriptProject;

/// Build a Rust, JavaScript or Python hook into a component
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell build my-guard --output guard.wasm")]
pub struct Build {
    /// The hook's project
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Where to put the component [default: DIR/NAME.wasm]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Build {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let is_under_sudo = scope.caller.variable("SUDO_UID").is_some();
        if is_under_sudo && files::owner_behind_root(&self.dir).is_some() {
            return Err(format!("the build would leave root's files in {:?}; run this without sudo", self.dir).into());
        }
        let (output, component) = match Language::of_project(&self.dir) {
            Language::Rust => self.build_rust(scope)?,
            Language::JavaScript => self.build_script(scope, ScriptProject::build_javascript)?,
            Language::Python => self.build_script(scope, ScriptProject::build_python)?,
            Language::Bash => {
                writeln!(terminal::stdout(), "{:?} is a package of scripts, which needs no build.", self.dir)?;
                return Ok(());
            }
        };
        let shown = output.strip_prefix(".").unwrap_or(&output);
        let kib = component.bytes.len().div_ceil(1024);
        writeln!(terminal::stdout(), "Built {shown:?} ({kib} KiB, sha256 {})", component.digest)?;
        if let Some(manifest) = component.manifest.filter(|_| package::is_package(&self.dir)) {
            let folder = scope.caller.absolute(&self.dir)?;
            let build = scope.caller.absolute(&output)?;
            if let Some(file) = package::follow_manifest(&folder, &build, &manifest, &scope.options().stores()?)? {
                writeln!(terminal::stdout(), "Changed {file:?} to what its manifest asks for.")?;
            }
        }
        Ok(())
    }

    fn build_rust(&self, scope: &Scope) -> Result<(PathBuf, Component)> {
        let project = Project::open(&self.dir)?;
        if !project.has_target()? {
            terminal::warn(&format!("Rust's {TARGET} target is missing; adding it with rustup"));
            project.add_target()?;
        }
        let output = self.output.clone().unwrap_or_else(|| project.default_output());
        let component = project.build(&scope.caller.absolute(&output)?)?;
        Ok((output, component))
    }

    fn build_script(
        &self,
        scope: &Scope,
        build: fn(&ScriptProject, &Path) -> std::result::Result<Component, AuthoringError>,
    ) -> Result<(PathBuf, Component)> {
        let project = ScriptProject::open(&self.dir)?;
        let output = self.output.clone().unwrap_or_else(|| self.dir.join(project.output_name()));
        let component = build(&project, &scope.caller.absolute(&output)?)?;
        Ok((output, component))
    }
}
