//! Adds a component to a settings file as its manifest asks, or removes a hook.
//!
//! The file gets a copy of the component to pin, so that building the hook again changes nothing until it is added again.

use std::path::{Path, PathBuf};

use hookcell_protocol::{Capabilities, Capability, EventKind, Grant, Manifest};
use serde_json::{Value, json};

use super::component::Component;
use super::{AuthoringError, check_name};
use crate::base::Digest;
use crate::model::{Hook, Module, Source};
use crate::os::files::{self, Access};
use crate::settings::file;
use crate::store::Stores;
use crate::tools::change::{Change, Step};
use crate::tools::edit::{self, Editor, Entry};
use crate::tools::packages;

/// A settings file that is being changed.
pub struct Target<'a> {
    pub editor: Editor,
    pub source: Source,
    pub stores: &'a Stores,
}

impl<'a> Target<'a> {
    pub fn open(source: Source, path: &Path, stores: &'a Stores) -> Result<Self, AuthoringError> {
        Ok(Self { editor: Editor::open(path)?, source, stores })
    }

    /// Where the copy of a hook's component goes: `settings.modules/NAME.wasm`. `@state` follows this path, so
    /// it stays the same from one build to the next.
    fn copy_path(&self, name: &str) -> PathBuf {
        self.editor.path.with_extension("modules").join(format!("{name}.wasm"))
    }

    fn spelled(&self, module: &Path) -> String {
        let base = if self.source.is_in_project() {
            Some(self.stores.places.root.as_path())
        } else {
            self.editor.path.parent()
        };
        base.and_then(|base| module.strip_prefix(base).ok()).unwrap_or(module).to_string_lossy().into()
    }

    pub fn entries_named(&self, name: &str) -> Vec<Entry> {
        self.editor.entries().into_iter().filter(|entry| entry.name() == name).collect()
    }

    /// Whether a hook or a package has this name.
    pub fn has(&self, name: &str) -> bool {
        !self.entries_named(name).is_empty() || packages::entry::value_in(&self.editor, name).is_some()
    }

    /// The hooks as they would load now.
    pub fn hooks(&self) -> Result<Vec<Hook>, AuthoringError> {
        Ok(file::read(&self.editor.document(), self.source, self.stores)?.hooks)
    }

    pub fn hooks_named(&self, name: &str) -> Result<Vec<Hook>, AuthoringError> {
        Ok(self.hooks()?.into_iter().filter(|hook| hook.name == name).collect())
    }

    /// The request that the hook of this name was added with, if there is such a hook.
    pub fn previous_request(&self, name: &str) -> Result<Option<Manifest>, AuthoringError> {
        let hooks = self.hooks_named(name)?;
        if hooks.iter().any(|hook| hook.handler.as_wasm().is_none()) {
            return Err(AuthoringError::NameTaken(self.editor.path.clone(), name.to_owned()));
        }
        Ok(hooks.first().map(|hook| pinned_build(hook).and_then(|build| build.manifest).unwrap_or_default()))
    }

    /// The component that the hook of this name runs now.
    pub fn previous_build(&self, name: &str) -> Result<Option<Component>, AuthoringError> {
        Ok(self.hooks_named(name)?.first().and_then(pinned_build))
    }

    /// Adds an entry, with the matcher only if its event has something to match.
    pub fn append(&self, event: &str, matcher: Option<&str>, handler: &Value) -> Result<(), AuthoringError> {
        let has_subject = EventKind::from_name(event).is_some_and(|kind| kind.matcher_field().is_some());
        Ok(self.editor.append(event, matcher.filter(|_| has_subject), handler)?)
    }

    /// Edits the entries. For a newer build, only what it asks for differently changes: the user's own edits stay.
    pub fn add(
        &mut self,
        request: &Manifest,
        previous: Option<&Manifest>,
        digest: Digest,
        config: Option<&Value>,
    ) -> Result<(), AuthoringError> {
        let module = self.spelled(&self.copy_path(check_name(&request.name)?));
        let mut keys = vec![("module", json!(module)), ("sha256", json!(digest))];
        keys.extend(config.map(|config| ("config", config.clone())));
        self.revise(request, previous.unwrap_or(&Manifest::default()), &keys)
    }

    /// Applies the difference between two requests to the entries of that name, and gives each of them these `keys`.
    pub fn revise(&mut self, request: &Manifest, old: &Manifest, keys: &[(&str, Value)]) -> Result<(), AuthoringError> {
        let name = &request.name;
        let entries = self.entries_named(name);
        let model = entries.first().map_or_else(|| json!({"type": "wasm", "name": name}), Entry::value);
        let comments = self.editor.comments();
        let mut covered = Vec::new();
        for entry in entries {
            let moves = old.matcher != request.matcher && entry.matcher() == old.matcher;
            let event = entry.event.clone();
            let handler = entry.value();
            if old.events.contains(&event) && !request.events.contains(&event) {
                entry.remove();
            } else if moves {
                entry.remove();
                self.editor.append(&event, request.matcher.as_deref(), &handler)?;
            }
            covered.push(event);
        }
        for event in request.events.iter().filter(|event| !old.events.contains(event)) {
            if !covered.contains(event) {
                self.append(event, request.matcher.as_deref(), &model)?;
                covered.push(event.clone());
            }
        }
        for entry in self.entries_named(name) {
            keys.iter().for_each(|(key, value)| edit::set(&entry.handler, key, value));
            if request.guard && !old.guard {
                edit::set(&entry.handler, "onFailure", &json!("block"));
            }
            let granted: Capabilities =
                serde_json::from_value(entry.value()["capabilities"].clone()).unwrap_or_default();
            let revised = revise(&granted, &old.capabilities, &request.capabilities);
            if revised != granted {
                edit::set(&entry.handler, "capabilities", &revised.short_json());
            }
        }
        // A comment inside something that was rewritten stays with the hook.
        let displaced = edit::without(comments, &self.editor.comments());
        let first = self.entries_named(name).into_iter().next();
        Ok(self.editor.add_comments(first.as_ref(), &displaced)?)
    }

    /// Writes the settings as they are edited.
    pub fn change(&self) -> Change {
        let mut change = Change::default();
        change.push(self.editor.step());
        change
    }

    /// Writes the copy, then the settings. In between, the old pin finds the old build beside the copy.
    pub fn saving(&self, name: &str, component: &Component) -> Result<Change, AuthoringError> {
        let copy = self.copy_path(name);
        // A project's author chooses its links, and must not choose which of the user's files is overwritten.
        let leaves_project =
            self.source.is_in_project() && !files::resolve(&copy).starts_with(&self.stores.places.root);
        let previous = Module::previous_build(&copy);
        if leaves_project || previous.is_symlink() || copy.ancestors().take(2).any(Path::is_symlink) {
            return Err(AuthoringError::Linked(copy));
        }
        let runs_other_build = |module: &Module| module.path == copy && module.pin != Some(component.digest);
        let shares_copy = |hook: &&Hook| hook.name != name && module_of(hook).is_some_and(runs_other_build);
        if let Some(other) = self.hooks()?.iter().find(shares_copy) {
            return Err(AuthoringError::SharedModule(copy, other.name.clone()));
        }
        let mut change = Change::default();
        let replacement = Step::overwrite(&copy, Some(component.bytes.clone()), Access::USUAL)?;
        // A project's hook runs its approved copy meanwhile.
        if replacement.before.is_some() && replacement.before != replacement.after && !self.source.is_in_project() {
            change.push(Step::overwrite(&previous, replacement.before.clone(), Access::USUAL)?);
        }
        change.push(replacement);
        change.push(self.editor.step());
        Ok(change)
    }

    /// Removes every entry of this name, and then the copies that [`Self::saving`] made for it.
    pub fn removing(&self, name: &str) -> Result<Change, AuthoringError> {
        let copy = self.copy_path(name);
        let is_used = |hooks: Vec<Hook>| hooks.iter().filter_map(module_of).any(|module| module.path == copy);
        let was_used = check_name(name).is_ok() && is_used(self.hooks()?);
        self.entries_named(name).into_iter().for_each(Entry::remove);
        packages::entry::remove(&self.editor, name);
        let mut change = self.change();
        let is_linked = copy.parent().is_some_and(Path::is_symlink);
        if was_used && !is_linked && !is_used(self.hooks()?) {
            for path in [Module::previous_build(&copy), copy] {
                // The hook goes even if its copy cannot.
                if files::check_writable(&path).is_ok()
                    && let Ok(step) = Step::overwrite(&path, None, Access::USUAL)
                {
                    change.push(step);
                }
            }
        }
        Ok(change)
    }
}

fn module_of(hook: &Hook) -> Option<&Module> {
    Some(&hook.handler.as_wasm()?.module)
}

/// The component that the entry runs, if it is still there.
fn pinned_build(hook: &Hook) -> Option<Component> {
    let module = module_of(hook)?;
    let paths = [module.path.clone(), Module::previous_build(&module.path)];
    let mut builds = paths.iter().filter_map(|path| Component::read(path).ok());
    builds.find(|build| module.pin.is_none_or(|pin| pin == build.digest))
}

/// Applies the difference between two requests to what is granted.
fn revise(granted: &Capabilities, old: &Capabilities, new: &Capabilities) -> Capabilities {
    // A newer build cannot reveal what the user has hidden.
    let is_withdrawn = |grant: &Grant| old.has(grant) && !new.has(grant) && grant.capability() != Capability::Hide;
    let kept = granted.grants().iter().filter(|grant| !is_withdrawn(grant));
    let added = new.grants().iter().filter(|grant| !old.has(grant) && !granted.has(grant));
    kept.chain(added).cloned().collect()
}
