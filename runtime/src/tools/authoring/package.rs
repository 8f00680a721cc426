//! A hook's project as a package: what its author tests and publishes is what a stranger's `add` gets.

use std::fs;
use std::path::{Path, PathBuf};

use hookcell_protocol::Manifest;

use super::addition::Target;
use super::{AuthoringError, cannot};
use crate::agents::hosting::PluginHooks;
use crate::model::{Address, OnFailure, Source};
use crate::os::files;
use crate::settings::pinned::contents::{Contents, OWN_FILE};
use crate::store::Stores;
use crate::tools::edit::Editor;
use crate::tools::packages::{Fetcher, entry, terms};
use crate::trust::packages::SUBFOLDER;

pub fn is_package(folder: &Path) -> bool {
    [PluginHooks::USUAL_FILE, OWN_FILE].iter().any(|file| folder.join(file).is_file())
}

/// Makes the package's entries for this `build` say what its manifest does. Returns their file, if that changed.
pub fn follow_manifest(
    folder: &Path,
    build: &Path,
    manifest: &Manifest,
    stores: &Stores,
) -> Result<Option<PathBuf>, AuthoringError> {
    let mut target = Target::open(Source::Settings, &folder.join(OWN_FILE), stores)?;
    let mut hooks = target.hooks()?;
    hooks.retain(|hook| {
        let module = hook.handler.as_wasm().map(|handler| files::resolve(&handler.module.path));
        hook.name == manifest.name && module == Some(files::resolve(build))
    });
    let Some(first) = hooks.first() else { return Ok(None) };
    let written = Manifest {
        events: hooks.iter().map(|hook| hook.event.clone()).collect(),
        matcher: target.entries_named(&manifest.name).iter().find_map(crate::tools::edit::Entry::matcher),
        guard: first.on_failure == OnFailure::Block,
        capabilities: first.capabilities().cloned().unwrap_or_default(),
        ..Manifest::default()
    };
    target.revise(manifest, &written, &[])?;
    if written.guard && !manifest.guard {
        let entries = target.entries_named(&manifest.name);
        entries.iter().filter_map(|entry| entry.handler.get("onFailure")).for_each(|key| key.remove());
    }
    let editor = target.editor;
    if !editor.is_changed() {
        return Ok(None);
    }
    files::replace(&editor.path, editor.text().as_bytes(), files::SHARED).map_err(cannot("write", &editor.path))?;
    Ok(Some(editor.path))
}

/// Stores the package in a scratch `state` folder, and returns settings that give it all that it asks for.
pub fn settings_for_test(folder: &Path, state: &Path, stores: &Stores) -> Result<PathBuf, AuthoringError> {
    let terms = terms::requested_by(&Contents::read(folder, Source::Settings, stores)?.hooks)?;
    let terms = terms.unwrap_or_else(terms::usual);
    let address = Address { source: folder.to_string_lossy().into(), path: None, reference: None };
    let fetcher = Fetcher { store: &state.join(SUBFOLDER), base: folder, places: &stores.places, progress: &|_| {} };
    let (pin, staged) = fetcher.newest(&address, None)?;
    staged.keep()?;
    let editor = Editor::open(&state.with_file_name("settings.json"))?;
    entry::write(&editor, "tested", &pin, &terms, false);
    fs::write(&editor.path, editor.text()).map_err(cannot("write", &editor.path))?;
    Ok(editor.path)
}
