//! Reads one handler. A mistake makes that hook invalid and touches no other.

use std::path::Path;
use std::sync::Arc;

use hookcell_protocol::{Capabilities, Capability};
use jsonc_parser::ast::{Object, ObjectProp, Value};

use super::file::{FileReader, Group};
use super::keys::{BuiltinKeys, CommandKeys, CommonKeys, WasmKeys, appears_twice};
use crate::base::{limits, text};
use crate::model::{
    CommandHandler, Condition, Diagnostic, Handler, Hook, InvalidHandler, Location, Module, ModuleCode, OnFailure,
    Origin, PathGlobs, Rules, Sandbox, Source, WasmHandler, Without, jsonc,
};
use crate::os::{Places, files};

/// Keys that promise protection. A mistake in one blocks tool gates, as it may hide a lost guard.
pub(super) const PROMISES: [&str; 3] = ["onFailure", "capabilities", "sha256"];

#[derive(Debug, Clone)]
pub(super) struct Mistake {
    pub problem: Diagnostic,
    pub blocks_tools: bool,
}

impl From<Diagnostic> for Mistake {
    fn from(problem: Diagnostic) -> Self {
        Self { problem, blocks_tools: false }
    }
}

/// The keys of one handler, as far as they could be read.
#[derive(Default)]
struct HandlerKeys {
    declared_type: Option<String>,
    common: CommonKeys,
    command: CommandKeys,
    wasm: WasmKeys,
    builtin: BuiltinKeys,
    mistakes: Vec<Mistake>,
}

impl FileReader<'_> {
    /// The hook that `value` declares, valid or not.
    pub(super) fn hook(&mut self, group: &Group<'_>, value: &Value<'_>) -> Hook {
        let location = self.locate(value);
        let mut keys = HandlerKeys::default();
        keys.mistakes.extend(group.mistake.clone());
        match value.as_object() {
            Some(object) => self.read_keys(object, &mut keys),
            None if keys.mistakes.is_empty() => {
                let fix = r#"write {"type": "command", "command": "..."}"#;
                keys.mistakes.push(self.wrong_kind("this handler is", value, "an object", fix).into());
            }
            None => {}
        }

        let name = (keys.common.name.take())
            .filter(|name| !name.trim().is_empty())
            .or_else(|| {
                default_name(keys.wasm.module.as_deref(), keys.command.command.as_deref(), keys.command.args.as_deref())
            })
            .unwrap_or_else(|| keys.declared_type.clone().unwrap_or_else(|| "invalid".into()));
        let common = std::mem::take(&mut keys.common);
        let without = keys.command.without.take().unwrap_or_default();
        let declared_type = text::excerpt(keys.declared_type.as_deref().unwrap_or("invalid"));
        let (handler, sandbox) = self.build(keys, &name, group.event, &location).unwrap_or_else(|mistakes| {
            let worst = mistakes.iter().find(|mistake| mistake.blocks_tools);
            let Mistake { problem, blocks_tools } = worst.unwrap_or(&mistakes[0]).clone();
            self.diagnostics.extend(mistakes.into_iter().map(|mistake| mistake.problem));
            (Handler::Invalid(InvalidHandler { declared_type, problem, blocks_tools }), None)
        });
        let rules = Rules { sandbox, denied: Vec::new(), without };
        Hook { rules, ..self.assemble(group, &name, location, common, handler) }
    }

    /// A hook with no rules yet, and with the default of each key that `common` lacks.
    pub(super) fn assemble(
        &self,
        group: &Group<'_>,
        name: &str,
        location: Location,
        common: CommonKeys,
        handler: Handler,
    ) -> Hook {
        let root = self.source.is_in_project().then(|| self.stores.places.root.clone());
        Hook {
            event: group.event.to_owned(),
            meant_event: group.meant_event,
            matcher: group.matcher.clone(),
            condition: common.condition.as_deref().map(Condition::new),
            name: text::excerpt(name),
            origin: Origin { source: self.source, location, root, hosted: None, pinned: None, reviewed: None },
            package: Default::default(),
            timeout: (common.timeout).map_or(self.stores.profile.default_timeout(), |limit| limit.0),
            on_failure: common.on_failure.unwrap_or(match self.source {
                Source::Policy => OnFailure::Block,
                _ => OnFailure::Continue,
            }),
            is_lenient: common.on_failure == Some(OnFailure::Continue),
            background: common.background.unwrap_or(group.background),
            parallel: common.parallel.unwrap_or(false),
            agent: common.agent.map(|agent| agent.0),
            mode: common.mode.unwrap_or_default(),
            rules: Rules { sandbox: None, denied: Vec::new(), without: Without::default() },
            handler,
        }
    }

    fn read_keys(&mut self, object: &Object<'_>, keys: &mut HandlerKeys) {
        keys.declared_type = object.get_string("type").map(|kind| kind.value.to_string());
        let is_wasm = keys.declared_type.as_deref() == Some("wasm");
        let is_builtin = keys.declared_type.as_deref() == Some("builtin");
        if let Some(key) = jsonc::repeated_key(object) {
            keys.mistakes.push(Mistake {
                problem: appears_twice(key.as_str(), &self.locate(key)),
                blocks_tools: is_wasm || is_builtin || PROMISES.contains(&key.as_str()),
            });
        }
        for property in &object.properties {
            let key = property.name.as_str();
            let value = &property.value;
            // As `null`, it would leave a command unsandboxed under a key that promises a sandbox.
            if key == "capabilities" && !is_wasm && value.as_null_keyword().is_some() {
                let problem = self.locate(value).error("\"capabilities\" is null", "write {}, or remove the key");
                keys.mistakes.push(Mistake { problem, blocks_tools: true });
            }
            let read = if CommonKeys::NAMES.contains(&key) {
                keys.common.set(key, value)
            } else if is_wasm && WasmKeys::NAMES.contains(&key) {
                keys.wasm.set(key, value)
            } else if is_builtin && BuiltinKeys::NAMES.contains(&key) {
                keys.builtin.set(key, value)
            } else if !is_wasm && !is_builtin && CommandKeys::NAMES.contains(&key) {
                keys.command.set(key, value)
            } else {
                self.unknown_key(property, keys);
                Ok(())
            };
            if let Err(bad) = read {
                // A slip in `without` must not switch the guard off either.
                let blocks_tools = PROMISES.contains(&key) || key == "without";
                keys.mistakes.push(Mistake { problem: bad.at(&self.locate(value), key), blocks_tools });
            }
        }
    }

    /// A key that this type of handler does not take.
    fn unknown_key(&mut self, property: &ObjectProp<'_>, keys: &mut HandlerKeys) {
        let key = property.name.as_str();
        if key == "type" {
            return;
        }
        let location = self.locate(&property.name);
        let shown = text::excerpt(key);
        let suggest = |own: &[&'static str]| {
            let known = CommonKeys::NAMES.iter().chain(own).copied();
            match text::near_miss(key, known) {
                Some(meant) => format!("write \"{meant}\""),
                None if key == "matcher" => "move it to the group, or use \"if\"".to_owned(),
                None => "remove it".to_owned(),
            }
        };
        let mut refuse = |blocks_tools, message: String, fix: &str| {
            let problem = location.error(message, fix);
            keys.mistakes.push(Mistake { problem, blocks_tools });
        };
        match (keys.declared_type.as_deref(), text::near_miss(key, PROMISES)) {
            (Some("wasm"), _) => {
                refuse(true, format!("unknown key \"{shown}\" on a wasm handler"), &suggest(WasmKeys::NAMES))
            }
            (Some("builtin"), _) => {
                refuse(true, format!("unknown key \"{shown}\" on a built-in guard"), &suggest(BuiltinKeys::NAMES))
            }
            (_, Some("onFailure")) => refuse(true, format!("unknown key \"{shown}\""), "write \"onFailure\""),
            (Some("command"), Some("capabilities")) => refuse(
                true,
                format!("unknown key \"{shown}\", which promises a sandbox that is not there"),
                "write \"capabilities\"",
            ),
            (Some("command"), _)
                if key == "shell" && property.value.as_string_lit().is_some_and(|shell| shell.value == "bash") => {}
            (Some("command"), _) if key == "shell" => {
                let fix = "remove \"shell\", and name the other shell in \"command\"";
                refuse(false, "commands run only under bash".into(), fix);
            }
            (Some("command"), _) if key == "asyncRewake" => {
                // Such hooks may wait for hours, which must not hold up the event.
                if property.value.as_boolean_lit().is_some_and(|flag| flag.value) {
                    keys.common.background.get_or_insert(true);
                }
                self.diagnostics.push(location.warning(
                    "\"asyncRewake\" runs the hook in the background but cannot wake the model",
                    "write \"async\"",
                ));
            }
            (Some("command"), _) => self
                .diagnostics
                .push(location.warning(format!("unknown key \"{shown}\" is ignored"), suggest(CommandKeys::NAMES))),
            // A type that does not run is reported once, not once for each of its keys.
            (_, Some("sha256")) => {
                refuse(true, format!("\"{shown}\" needs a wasm handler"), "write \"type\": \"wasm\"");
            }
            _ => {}
        }
    }

    /// The handler and its sandbox, or at least one mistake.
    fn build(
        &self,
        keys: HandlerKeys,
        name: &str,
        event: &str,
        location: &Location,
    ) -> Result<(Handler, Option<Sandbox>), Vec<Mistake>> {
        if !keys.mistakes.is_empty() {
            return Err(keys.mistakes);
        }
        let is_pinned = keys.wasm.sha256.is_some();
        let built = match keys.declared_type.as_deref() {
            Some("command") => self.command_handler(keys.command, location),
            Some("wasm") => self.wasm_handler(keys.wasm, location),
            Some("builtin") => {
                // The entry promises a guard, and there is no telling which.
                let unknown = |problem| vec![Mistake { problem, blocks_tools: true }];
                return super::builtin::handler(keys.builtin, name, event, location).map_err(unknown);
            }
            Some(other) => Err(location.error(
                format!("hookcell does not run hooks of type \"{}\"", text::excerpt(other)),
                r#"use "type": "command", "wasm" or "builtin""#,
            )),
            None => {
                Err(location.error("this handler has no \"type\"", r#"add "type": "command", "wasm" or "builtin""#))
            }
        };
        built.map_err(|problem| vec![Mistake { problem, blocks_tools: is_pinned }])
    }

    fn command_handler(
        &self,
        keys: CommandKeys,
        location: &Location,
    ) -> Result<(Handler, Option<Sandbox>), Diagnostic> {
        let handler = CommandHandler {
            command: required("command", keys.command, location)?,
            args: keys.args,
            env: keys.env.unwrap_or_default(),
        };
        let sandbox = keys.capabilities.map(|granted| sandbox(granted.0, location, &self.stores.places)).transpose()?;
        Ok((Handler::Command(handler), sandbox))
    }

    fn wasm_handler(&self, keys: WasmKeys, location: &Location) -> Result<(Handler, Option<Sandbox>), Diagnostic> {
        let spelled = required("module", keys.module, location)?;
        let path = files::absolute(&spelled, self.module_base(), &self.stores.places.home);
        let handler = WasmHandler {
            module: Module { path: path.components().collect(), spelled, pin: keys.sha256, code: ModuleCode::InPlace },
            config: keys.config.map_or("{}".into(), |config| config.0),
            memory_mb: keys.memory_mb.map_or(limits::GUEST_MEMORY_MB, u32::from),
        };
        let sandbox = sandbox(keys.capabilities.unwrap_or_default().0, location, &self.stores.places)?;
        Ok((Handler::Wasm(Arc::new(handler)), Some(sandbox)))
    }

    pub(super) fn module_base(&self) -> &Path {
        let folder = self.document.path.parent();
        folder.filter(|_| !self.source.is_in_project()).unwrap_or(&self.stores.places.root)
    }
}

pub(super) fn sandbox(capabilities: Capabilities, location: &Location, places: &Places) -> Result<Sandbox, Diagnostic> {
    let globs: Vec<String> = capabilities.entries(Capability::Hide).collect();
    if globs.is_empty() {
        return Ok(Sandbox { capabilities, hidden: None });
    }
    match PathGlobs::new(globs.iter().map(String::as_str), places) {
        Ok(hidden) => Ok(Sandbox { capabilities, hidden: Some(Arc::new(hidden)) }),
        Err(cause) => Err(location.error(format!("bad \"hide\": {cause}"), "use fewer or simpler globs")),
    }
}

fn required(key: &str, value: Option<String>, location: &Location) -> Result<String, Diagnostic> {
    match value {
        Some(text) if !text.trim().is_empty() => Ok(text),
        _ => Err(location.error(format!("\"{key}\" is missing or empty"), format!("add \"{key}\""))),
    }
}

/// The file name of the module or script, or else the first word of the command.
///
/// This runs for every hook at every start, so it does not parse the command.
pub fn default_name(module: Option<&str>, command: Option<&str>, args: Option<&[String]>) -> Option<String> {
    let file_name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    if let Some(module) = module {
        return Some(file_name(module));
    }
    let words = match args {
        Some(args) => [&[command?.to_owned()], args].concat(),
        None => shlex::split(command?).unwrap_or_default(),
    };
    let mut words = words.iter().map(|word| word.trim_end_matches(';'));
    let program = words.clone().find(|word| !word.contains('='));
    let script = words.find(|word| super::scripts::has_script_extension(word));
    Some(file_name(script.or(program).unwrap_or("command")))
}
