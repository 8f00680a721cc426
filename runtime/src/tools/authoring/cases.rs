//! Reads a file of test cases, and runs each through a real runtime.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::expectation::{self, Expectation};
use super::{AuthoringError, cannot, package, scratch_folder};
use crate::model::{Diagnostic, Event, Location, Outcome, jsonc};
use crate::os::Caller;
use crate::runtime::{Options, Purpose, Runtime};
use crate::settings::pinned;

pub struct Suite {
    pub cases: Vec<(Location, Case)>,
    folder: PathBuf,
    options: Options,
    runtime: Runtime,
    /// Takes the place of the state folder.
    _scratch: tempfile::TempDir,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    name: Option<String>,
    event: Option<Value>,
    command: Option<Value>,
    files: Option<BTreeMap<PathBuf, Value>>,
    #[serde(deserialize_with = "expectation::with_shorthand")]
    expect: Expectation,
}

impl Case {
    pub fn name(&self) -> &str {
        let event_name = || self.event.as_ref()?["hook_event_name"].as_str();
        (self.name.as_deref()).or_else(|| self.command.as_ref()?.as_str()).or_else(event_name).unwrap_or("a case")
    }
}

impl Suite {
    pub fn read(path: &Path, mut options: Options, caller: &Caller) -> Result<Self, AuthoringError> {
        let path = caller.absolute(path).map_err(cannot("read", path))?;
        let document = jsonc::read_named(&path, caller)?;
        let root = jsonc::parse(&document)?;
        let list = root.get_array("cases").filter(|list| !list.elements.is_empty());
        let fix = r#"write "cases": [{"command": "ls", "expect": "pass"}]"#;
        let list = list.ok_or_else(|| Diagnostic::about_file(&path, "the file has no cases", fix))?;
        let cases = list.elements.iter().map(|node| {
            let location = jsonc::locate(&document, node);
            match serde_json::from_value::<Case>(node.clone().into()) {
                Ok(case) if case.event.is_some() != case.command.is_some() => Ok((location, case)),
                Ok(_) => Err(location.error("a case needs either \"event\" or \"command\"", fix)),
                Err(cause) => Err(location.error(format!("bad case: {cause}"), fix)),
            }
        });
        let cases = cases.collect::<Result<_, _>>()?;

        let folder = path.parent().unwrap_or(&path).to_owned();
        let scratch = scratch_folder(caller)?;
        let state = scratch.path().join("state");
        let has_hooks = root.get("hooks").or(root.get(pinned::KEY)).is_some();
        // A project that is a plugin too has its own hooks tested.
        let is_package = || package::is_package(&folder) && !folder.join(options.profile.project_folder()).exists();
        if options.settings.is_empty() && (has_hooks || is_package()) {
            options.project.get_or_insert_with(|| folder.clone());
            let file =
                if has_hooks { path.clone() } else { package::settings_for_test(&folder, &state, &options.stores()?)? };
            options.settings.push(file);
        }
        options.purpose = Purpose::Test { scratch: state };
        let runtime = Runtime::load(options.clone())?;
        let settings = runtime.settings();
        if let Some(fault) = settings.faults.first() {
            return Err(fault.clone().into());
        }
        if settings.hooks.is_empty() {
            return Err(AuthoringError::NothingToTest(path));
        }
        Ok(Self { cases, folder, options, runtime, _scratch: scratch })
    }

    /// The outcome, and how it differs from what the case expects.
    pub async fn run(&self, location: &Location, case: &Case) -> Result<(Outcome, Vec<String>), AuthoringError> {
        let scratch = scratch_folder(&self.runtime.stores().places.caller)?;
        let runtime = match &case.files {
            None => self.runtime.clone(),
            Some(_) if self.options.settings.is_empty() => {
                let fix = "put \"hooks\" in this file, or use --settings";
                return Err(location.error("a scratch project would not have the project's hooks", fix).into());
            }
            Some(files) => {
                files.iter().try_for_each(|(name, content)| self.plant(scratch.path(), name, content, location))?;
                Runtime::load(self.options.clone().project(scratch.path()))?
            }
        };
        let project = &runtime.stores().places.root;
        let shell_call =
            || json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": case.command}});
        let event =
            Event::from_value(filled_in(&case.event.clone().unwrap_or_else(shell_call), &project.to_string_lossy()));
        let outcome =
            runtime.dispatch(event.map_err(|cause| location.error("bad \"event\"", cause.to_string()))?).await;
        runtime.finish().await;
        let differences = case.expect.differences(&outcome, project);
        Ok((outcome, differences))
    }

    fn plant(&self, project: &Path, name: &Path, content: &Value, location: &Location) -> Result<(), AuthoringError> {
        if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            let fix = "use a plain relative path";
            return Err(location.error(format!("the file {name:?} is not inside the project"), fix).into());
        }
        let path = project.join(name);
        fs::create_dir_all(path.parent().unwrap_or(project)).map_err(cannot("write", &path))?;
        if let Some(from) = content["copy"].as_str().map(|from| self.folder.join(from)) {
            return fs::copy(&from, &path).map(drop).map_err(cannot("copy", &from));
        }
        let Value::String(text) = filled_in(content, &project.to_string_lossy()) else {
            let fix = r#"give its text, or {"copy": "path"}"#;
            return Err(location.error(format!("the file {name:?} has no content"), fix).into());
        };
        fs::write(&path, text).map_err(cannot("write", &path))
    }
}

/// Replaces `$PROJECT` and `$join`.
fn filled_in(value: &Value, project: &str) -> Value {
    match (value, value["$join"].as_array()) {
        (_, Some(parts)) => filled_in(&parts.iter().filter_map(Value::as_str).collect::<String>().into(), project),
        (Value::String(text), _) => {
            let mut pieces = text.split("$PROJECT");
            let start = pieces.next().unwrap_or_default().to_owned();
            let is_longer_name = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
            pieces
                .fold(start, |text, rest| text + if is_longer_name(rest) { "$PROJECT" } else { project } + rest)
                .into()
        }
        (Value::Array(items), _) => items.iter().map(|item| filled_in(item, project)).collect(),
        (Value::Object(fields), _) => {
            fields.iter().map(|(key, value)| (key.clone(), filled_in(value, project))).collect()
        }
        _ => value.clone(),
    }
}
