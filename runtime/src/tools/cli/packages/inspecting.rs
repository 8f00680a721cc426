//! `hookcell inspect`, for a package. Nothing of it is run or kept.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use super::super::scope::Scope;
use super::super::{Result, terminal};
use super::adding::Within;
use super::show;
use crate::model::{Handler, Hook, Pin, Pinned, Source};
use crate::settings::pinned::contents::Contents;
use crate::store::Stores;
use crate::tools::packages::overview::Overview;
use crate::tools::packages::terms::{self, Terms};
use crate::trust::packages;

pub fn at_source(given: &Path, within: &Within, as_json: bool, scope: &Scope) -> Result<()> {
    let stores = scope.options().stores()?;
    let scratch = tempfile::tempdir_in(scope.caller.temp_folder())?;
    let (pin, staged) = within.fetch(given, Some(scratch.path()), &stores)?;
    let name = &within.name_of(&pin, &staged);
    let shown = describe(name, &pin, &staged.root, None, as_json, &stores);
    shown.map_err(|error| error.to_string().replace(&*staged.root.to_string_lossy(), name))?;
    Ok(())
}

/// Says whether the settings have a package of this name.
pub fn by_name(name: &str, as_json: bool, scope: &Scope) -> Result<bool> {
    let Ok(runtime) = scope.load() else { return Ok(false) };
    let mut entries = runtime.settings().declared().filter_map(|hook| Some((hook, hook.origin.pinned.as_deref()?)));
    let Some((hook, pinned)) = entries.find(|(_, pinned)| pinned.name == name) else { return Ok(false) };
    let root = &packages::find(pinned, hook.origin.source, runtime.stores())?;
    describe(name, &pinned.pin, root, Some(pinned), as_json, runtime.stores())?;
    Ok(true)
}

/// One that has not been added has no `entry`.
fn describe(name: &str, pin: &Pin, root: &Path, entry: Option<&Pinned>, as_json: bool, stores: &Stores) -> Result<()> {
    let contents = Contents::read(root, Source::User, stores)?;
    let about = Overview::of(root);
    let granted = entry.map(terms::of_entry);
    let is_unconfined = entry.is_some_and(|entry| entry.is_unconfined);
    let request = terms::requested_by(&contents.hooks)?;
    if as_json {
        let address = &pin.address;
        return Ok(terminal::print_json(&json!({
            "name": name, "version": about.version, "description": about.description,
            "source": address.source, "path": address.path, "ref": address.reference,
            "commit": pin.commit, "sha256": pin.sha256,
            "hooks": contents.hooks.iter().map(hook_json).collect::<Value>(),
            "request": request.as_ref().map(terms_json), "granted": granted.as_ref().map(terms_json),
            "unconfined": is_unconfined, "leftOut": about.left_out,
        }))?);
    }
    let mut out = terminal::stdout();
    show::heading(&mut out, name, pin, &about)?;
    show::hooks(&mut out, &contents.hooks)?;
    match &request {
        Some(request) => show::terms(&mut out, "It asks for this:", request, &stores.places)?,
        None => writeln!(out, "It asks for nothing, so `hookcell add` tries its hooks to find out what they need.\n")?,
    }
    if is_unconfined {
        writeln!(out, "Its scripts are set to run UNSANDBOXED.")?;
    } else if let Some(granted) = &granted {
        show::terms(&mut out, "Its entry grants this:", granted, &stores.places)?;
    }
    Ok(contents.diagnostics.iter().try_for_each(|problem| terminal::diagnostic(&mut out, problem))?)
}

fn hook_json(hook: &Hook) -> Value {
    let mut keys = json!({
        "event": hook.event, "matcher": hook.matcher.to_string(), "name": hook.name, "type": hook.kind(),
        "onFailure": hook.on_failure,
    });
    match &hook.handler {
        Handler::Command(handler) => keys["command"] = handler.line().into(),
        Handler::Wasm(handler) => keys["module"] = handler.module.spelled.clone().into(),
        Handler::Builtin(_) => {}
        Handler::Invalid(invalid) => keys["error"] = invalid.problem.message.clone().into(),
    }
    keys
}

fn terms_json(terms: &Terms) -> Value {
    json!({
        "capabilities": terms::capabilities(terms).short_json(),
        "without": terms::without(terms, None),
        "hooks": terms::of_single_hooks(terms),
    })
}
