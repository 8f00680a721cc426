//! Builds a Rust hook into a component with Cargo.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::Message;

use super::component::Component;
use super::{AuthoringError, cannot};
use crate::base::text;
use crate::os::files;

pub const TARGET: &str = "wasm32-wasip2";
/// Passed to Cargo line by line, so that no project needs to declare the profile.
const GUEST_PROFILE: &str = include_str!("../../../guest-profile.toml");

pub struct Project {
    folder: PathBuf,
    manifest: PathBuf,
    package: String,
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("{0:?} does not exist; make a project with `hookcell new NAME`")]
    NoProject(PathBuf),
    #[error("{path:?} is not valid TOML: {cause}", path = .0, cause = .1.message())]
    Syntax(PathBuf, toml::de::Error),
    #[error("{0:?} names no package; give the folder of the hook's own crate")]
    NoPackage(PathBuf),
    #[error("cannot run Rust's tools: {0}; install Rust from https://rustup.rs")]
    NoRust(io::Error),
    #[error(
        "Rust's {TARGET} target is missing, and rustup could not add it; \
         run `rustup target add {TARGET}`, or install that target from wherever your Rust came from"
    )]
    NoTarget,
    #[error("{0:?} did not build; see Cargo's errors above")]
    Failed(PathBuf),
    #[error("{0:?} builds no component; add crate-type = [\"cdylib\"] under [lib]")]
    NoComponent(PathBuf),
    #[error("{0:?} builds a component that is no hook; add `hook!(your_function);`")]
    NoHook(PathBuf),
}

impl Project {
    pub fn open(folder: &Path) -> Result<Self, AuthoringError> {
        let given = folder.join("Cargo.toml");
        let manifest = given.canonicalize().map_err(|_| BuildError::NoProject(given.clone()))?;
        let bytes = std::fs::read(&manifest).map_err(cannot("read", &given))?;
        let table: toml::Table =
            text::decode(&bytes).parse().map_err(|cause| BuildError::Syntax(given.clone(), cause))?;
        let package = table.get("package").and_then(|package| package.get("name")?.as_str());
        let package = package.ok_or(BuildError::NoPackage(given))?;
        Ok(Self { folder: folder.to_owned(), manifest, package: package.to_owned() })
    }

    pub fn default_output(&self) -> PathBuf {
        self.folder.join(format!("{}.wasm", self.package))
    }

    /// Run in the project, whose `rust-toolchain.toml` may pick the toolchain.
    fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(&self.folder).stdin(Stdio::null()).stderr(Stdio::inherit());
        command
    }

    pub fn has_target(&self) -> Result<bool, AuthoringError> {
        let asked = self.tool("rustc").args(["--print", "target-libdir", "--target", TARGET]).output();
        Ok(Path::new(text::decode(&asked.map_err(BuildError::NoRust)?.stdout).trim()).is_dir())
    }

    pub fn add_target(&self) -> Result<(), AuthoringError> {
        if self.tool("rustup").args(["target", "add", TARGET]).status().is_ok_and(|status| status.success()) {
            return Ok(());
        }
        Err(BuildError::NoTarget.into())
    }

    /// Cargo's own progress and errors go to stderr.
    pub fn build(&self, output: &Path) -> Result<Component, AuthoringError> {
        let mut cargo = self.tool("cargo");
        cargo.args(["build", "--lib", "--target", TARGET, "--message-format=json-render-diagnostics"]);
        cargo.args(["--profile", "guest"]);
        for setting in GUEST_PROFILE.lines().filter(|line| line.starts_with("profile.")) {
            cargo.args(["--config", setting]);
        }
        let built = cargo.arg("--manifest-path").arg(&self.manifest).output().map_err(BuildError::NoRust)?;
        if !built.status.success() {
            return Err(BuildError::Failed(self.manifest.clone()).into());
        }
        let artifact = self.artifact(&built.stdout).ok_or_else(|| BuildError::NoComponent(self.manifest.clone()))?;
        let component = Component::read(&artifact)?;
        if !component.exports_handle {
            return Err(BuildError::NoHook(self.manifest.clone()).into());
        }
        files::replace(output, &component.bytes, files::SHARED).map_err(cannot("write", output))?;
        Ok(component)
    }

    /// The component that Cargo's messages name for this package.
    fn artifact(&self, messages: &[u8]) -> Option<PathBuf> {
        for message in Message::parse_stream(messages).flatten() {
            if let Message::CompilerArtifact(artifact) = message
                && artifact.manifest_path == self.manifest
                && let Some(file) = artifact.filenames.into_iter().find(|file| file.extension() == Some("wasm"))
            {
                return Some(file.into());
            }
        }
        None
    }
}
