//! The hooks in a package's folder.
//!
//! What its files say of `capabilities` and `without` is only a request. Its hooks get what its entry grants, and
//! nothing outside its folder can declare one or be its component.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::agents::file as agents_file;
use crate::agents::hosting::{PackageFormat, PluginHooks};
use crate::base::limits;
use crate::model::{
    Diagnostic, Handler, Hook, Origin, Package, Pinned, PluginFolders, Sandbox, Source, WasmHandler, jsonc,
};
use crate::os::files;
use crate::settings::capabilities::with_state;
use crate::settings::{file, hosted};
use crate::store::Stores;

/// In hookcell's own format. It replaces the plugin's files.
pub const OWN_FILE: &str = "hooks/hookcell.json";
/// A review tries each, and a person reads each.
const MOST_HOOKS: usize = 500;

/// As its author wrote them.
#[derive(Default)]
pub struct Contents {
    /// At least one.
    pub hooks: Vec<Hook>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Contents {
    /// `source` is that of the file which names the package.
    pub fn read(root: &Path, source: Source, stores: &Stores) -> Result<Self, Diagnostic> {
        let own_file = root.join(OWN_FILE);
        let contents = if own_file.symlink_metadata().is_err_and(|error| files::is_absent(&error)) {
            Self::of_plugin(root, source, stores)?
        } else {
            let document = jsonc::decode(&own_file, files::read_regular(&own_file, limits::SETTINGS_BYTES))?;
            let declared = file::read_only_hooks(&document, source, stores)?;
            Self { hooks: declared.hooks, diagnostics: declared.diagnostics }
        };
        check_count(contents.hooks.len(), root)?;
        if contents.hooks.is_empty() {
            let fix = format!("a package has its hooks in {} or {OWN_FILE}", PluginHooks::USUAL_FILE);
            return Err(Diagnostic::about_file(root, "it has no hooks", fix));
        }
        contents.with_modules_in(root)
    }

    fn of_plugin(root: &Path, source: Source, stores: &Stores) -> Result<Self, Diagnostic> {
        let manifest = root.join(PackageFormat::get().manifest);
        let mut declarations = vec![PluginHooks::File(root.join(PluginHooks::USUAL_FILE))];
        if let Some(keys) = agents_file::read_value(&manifest)? {
            check_count(count_declared(&keys["hooks"]), root)?;
            PluginHooks::add_declared(&mut declarations, &keys["hooks"], &manifest, root);
        }
        let mut contents = Self::default();
        for (at, declaration) in declarations.into_iter().enumerate() {
            if matches!(&declaration, PluginHooks::File(path) if !path.starts_with(root)) {
                return Err(Diagnostic::about_file(&manifest, "its \"hooks\" lie outside the package", "move them in"));
            }
            // Only the first, the usual file, is optional.
            if let PluginHooks::File(path) = &declaration
                && at > 0
                && !path.exists()
            {
                let message = format!("its \"hooks\" name {path:?}, which does not exist");
                contents.diagnostics.push(Diagnostic::about_file(&manifest, message, "ask the package's author"));
            }
            let Some(document) = declaration.open()? else { continue };
            contents.hooks.extend(hosted::read(&document, source, PackageFormat::get().hosting, stores)?.hooks);
            check_count(contents.hooks.len(), root)?;
        }
        for hook in &mut contents.hooks {
            (hook.agent, hook.origin.hosted) = (None, None);
            if let Handler::Invalid(invalid) = &mut hook.handler {
                invalid.problem.message = invalid.problem.message.replacen("under lock-down", "from a package", 1);
                contents.diagnostics.push(Diagnostic { is_error: false, ..invalid.problem.clone() });
            }
        }
        Ok(contents)
    }

    fn with_modules_in(mut self, root: &Path) -> Result<Self, Diagnostic> {
        for hook in &mut self.hooks {
            let Handler::Wasm(handler) = &mut hook.handler else { continue };
            let path = module_path(handler, root);
            if !path.starts_with(root) {
                let fix = "give its path from this file's folder";
                return Err(hook.origin.location.error("its \"module\" lies outside the package", fix));
            }
            Arc::make_mut(handler).module.path = path;
        }
        Ok(self)
    }

    /// The hooks as they run from these folders, under the entry that `of` stands in for or belongs to.
    pub fn bound(self, of: &Origin, pinned: &Pinned, folders: &PluginFolders) -> Vec<Hook> {
        let shared = Arc::new(Pinned { folders: Some(folders.clone()), ..pinned.clone() });
        let of_commands = Sandbox { capabilities: with_state(&pinned.sandbox.capabilities), ..pinned.sandbox.clone() };
        let mut hooks = self.hooks;
        for hook in &mut hooks {
            hook.origin.root.clone_from(&of.root);
            hook.origin.reviewed = of.reviewed;
            hook.origin.pinned = Some(Arc::clone(&shared));
            hook.package = Package { version: Some(pinned.pin.sha256), ..Package::default() };
            hook.rules.without = pinned.without.clone();
            for entry in pinned.own_without.get(&hook.name).iter().flat_map(|own| own.entries()) {
                hook.rules.without.add(entry);
            }
            match &mut hook.handler {
                Handler::Command(handler) => {
                    PackageFormat::get().hosting.plugins.fill_in(handler, folders, &[]);
                    hook.rules.sandbox = (!pinned.is_unconfined).then(|| of_commands.clone());
                }
                Handler::Wasm(_) => hook.rules.sandbox = Some(pinned.sandbox.clone()),
                Handler::Builtin(_) | Handler::Invalid(_) => {}
            }
        }
        hooks
    }
}

fn check_count(hooks: usize, root: &Path) -> Result<(), Diagnostic> {
    if hooks > MOST_HOOKS {
        return Err(Diagnostic::about_file(root, format!("it declares more than {MOST_HOOKS} hooks"), "split it"));
    }
    Ok(())
}

/// The files and tables that a manifest lists.
fn count_declared(declared: &Value) -> usize {
    declared.as_array().map_or(1, |items| items.iter().map(count_declared).sum())
}

/// From the folder of [`OWN_FILE`] or, if it is not there, from the package's.
fn module_path(handler: &WasmHandler, root: &Path) -> PathBuf {
    let spelled = handler.module.spelled.as_str();
    let mut variables = PackageFormat::get().hosting.plugins.root_variables.iter();
    if let Some(inside) = variables.find_map(|name| spelled.strip_prefix(&format!("${{{name}}}/"))) {
        return files::normalize(&root.join(inside));
    }
    let beside = files::normalize(&root.join(OWN_FILE).with_file_name(spelled));
    let from_top = files::normalize(&root.join(spelled));
    if !beside.exists() && from_top.exists() { from_top } else { beside }
}
