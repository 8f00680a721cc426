//! Builds a JavaScript or Python hook into a component, with tools that are installed inside its project.
//!
//! Those tools write no manifest, so the project's `manifest.json` is appended as the section that `add` reads.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hookcell_protocol::{EventKind, Manifest};
use serde_json::Value;
use wasm_encoder::{CustomSection, Section};

use super::component::Component;
use super::{AuthoringError, cannot, check_name};
use crate::base::{limits, text};
use crate::os::files;

/// Gives `Math.random` new numbers in each call, before any of the hook's modules can keep the old function.
const JAVASCRIPT_ENTRY: [(&str, &str); 2] =
    [("entry.js", r#"import "./random.js"; export * from "../hook.js";"#), ("random.js", include_str!("random.js"))];

pub struct ScriptProject {
    /// Absolute.
    folder: PathBuf,
    manifest: Manifest,
}

#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    #[error("{0:?} does not exist; copy it from a project that `hookcell new NAME --language LANGUAGE` makes")]
    Missing(PathBuf),
    #[error("{0:?} is not a valid manifest: {1}")]
    Syntax(PathBuf, serde_json::Error),
    #[error("{0:?} has the unknown {1} \"{2}\"; correct its spelling")]
    Unknown(PathBuf, &'static str, String),
    #[error("cannot run {0:?}: {1}; this build needs {2}")]
    NoTool(PathBuf, io::Error, &'static str),
    #[error("{0:?} failed; see its errors above. This build needs {1}")]
    Failed(PathBuf, &'static str),
}

impl ScriptProject {
    pub fn open(folder: &Path) -> Result<Self, AuthoringError> {
        let folder = folder.canonicalize().map_err(cannot("open", folder))?;
        required(&folder, "hook.wit")?;
        let manifest = read_manifest(&required(&folder, "manifest.json")?)?;
        Ok(Self { folder, manifest })
    }

    pub fn output_name(&self) -> String {
        format!("{}.wasm", self.manifest.name)
    }

    pub fn build_javascript(&self, output: &Path) -> Result<Component, AuthoringError> {
        const NEEDS: &str = "Node 22 or later with npm, and componentize-qjs in package.json";
        // Without this file, npm would install into a project further up.
        required(&self.folder, "package.json")?;
        let install = ["install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
        self.run(Command::new("npm").args(install), NEEDS)?;
        let mut tool = Command::new(self.folder.join("node_modules/.bin/componentize-qjs"));
        let entry = tempfile::tempdir_in(&self.folder).map_err(cannot("write in", &self.folder))?;
        for (name, code) in JAVASCRIPT_ENTRY {
            std::fs::write(entry.path().join(name), code).map_err(cannot("write in", entry.path()))?;
        }
        tool.args(["--sync", "--wit", "hook.wit", "--world", "hook", "--js"]);
        tool.arg(entry.path().join("entry.js")).arg("--output");
        self.componentize(tool, NEEDS, output)
    }

    pub fn build_python(&self, output: &Path) -> Result<Component, AuthoringError> {
        const NEEDS: &str = "Python 3 with venv, and componentize-py in requirements.txt";
        let requirements = required(&self.folder, "requirements.txt")?;
        let venv = self.folder.join(".venv");
        if !venv.join("bin/pip").exists() {
            self.run(Command::new("python3").args(["-m", "venv"]).arg(&venv), NEEDS)?;
        }
        let install = ["install", "--quiet", "--disable-pip-version-check", "--requirement"];
        self.run(Command::new(venv.join("bin/pip")).args(install).arg(requirements), NEEDS)?;
        let mut tool = Command::new(venv.join("bin/componentize-py"));
        // The variable tells it where the hook's own dependencies are.
        tool.env("VIRTUAL_ENV", &venv).args(["-d", "hook.wit", "-w", "hook", "componentize", "hook", "-o"]);
        self.componentize(tool, NEEDS, output)
    }

    /// The tool's last argument is to be the file that it writes. A failed build leaves `output` as it was.
    fn componentize(&self, mut tool: Command, needs: &'static str, output: &Path) -> Result<Component, AuthoringError> {
        let scratch = tempfile::tempdir_in(&self.folder).map_err(cannot("write in", &self.folder))?;
        let bare = scratch.path().join(self.output_name());
        self.run(tool.arg(&bare), needs)?;
        let mut bytes = Component::read(&bare)?.bytes;
        let manifest = serde_json::to_value(&self.manifest).unwrap_or_default().to_string();
        CustomSection { name: Manifest::SECTION.into(), data: manifest.as_bytes().into() }.append_to(&mut bytes);
        std::fs::write(&bare, bytes).map_err(cannot("write", &bare))?;
        let component = Component::read(&bare)?;
        files::replace(output, &component.bytes, files::SHARED).map_err(cannot("write", output))?;
        Ok(component)
    }

    /// All that the tool prints goes to stderr.
    fn run(&self, tool: &mut Command, needs: &'static str) -> Result<(), ScriptError> {
        let program = PathBuf::from(tool.get_program());
        match tool.current_dir(&self.folder).stdin(Stdio::null()).stdout(io::stderr()).status() {
            Ok(status) if status.success() => Ok(()),
            Ok(_) => Err(ScriptError::Failed(program, needs)),
            Err(cause) => Err(ScriptError::NoTool(program, cause, needs)),
        }
    }
}

fn required(folder: &Path, name: &str) -> Result<PathBuf, ScriptError> {
    let path = folder.join(name);
    if path.is_file() { Ok(path) } else { Err(ScriptError::Missing(path)) }
}

/// A slip is refused: a misspelt `guard` or event would quietly let calls through.
fn read_manifest(path: &Path) -> Result<Manifest, AuthoringError> {
    let bytes = files::read_regular(path, limits::SETTINGS_BYTES).map_err(cannot("read", path))?;
    let source = text::decode(&bytes);
    let invalid = |cause| ScriptError::Syntax(path.to_owned(), cause);
    let unknown = |what, name: &str| ScriptError::Unknown(path.to_owned(), what, text::excerpt(name));
    let manifest: Manifest = serde_json::from_str(&source).map_err(invalid)?;
    let written: serde_json::Map<String, Value> = serde_json::from_str(&source).map_err(invalid)?;
    let known = serde_json::to_value(&manifest).map_err(invalid)?;
    if let Some(key) = written.keys().find(|key| known.get(key.as_str()).is_none()) {
        return Err(unknown("key", key).into());
    }
    if let Some(event) = manifest.events.iter().find(|event| EventKind::from_name(event).is_none()) {
        return Err(unknown("event", event).into());
    }
    check_name(&manifest.name)?;
    Ok(Manifest { format: Manifest::FORMAT, ..manifest })
}
