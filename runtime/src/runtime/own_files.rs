//! The files through which a hook or a tool call could change what hookcell runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Loaded, packages};
use crate::store::Stores;
use crate::trust::policy;
use crate::{agents, os};

impl Loaded {
    /// The settings, policies, cache and state, the binary, and all configured modules and scripts.
    pub(super) fn own_files(&self) -> &Arc<[PathBuf]> {
        self.own_files.get_or_init(|| {
            let places = &self.stores.places;
            let mut files = vec![places.cache.clone(), places.state.clone(), self.stores.user_file()];
            files.push(places.home.join(agents::entry::FALLBACK_FOLDER));
            for stores in std::iter::once(&self.stores).chain(&self.project_stores) {
                files.extend(stores.project_files().into_iter().map(|(_, file)| file));
            }
            files.extend(Path::new(policy::SYSTEM_FILE).parent().map(PathBuf::from));
            for named in self.options.settings.iter().chain(&self.options.policies) {
                files.extend(places.caller.absolute(named));
            }
            // The lists of never-writable names know an agent's folder only by its usual name.
            let renamed = agents::ALL.iter().filter(|agent| agent.project_folder_name(places) != agent.folders.project);
            files.extend(renamed.map(|agent| places.root.join(agent.project_folder_name(places))));
            files.extend(self.options.binary.clone());
            files.extend(os::own_program());
            for hook in &self.settings.hooks {
                files.extend(packages::scripts_of(hook, &self.stores_of(hook).places));
                files.extend(hook.handler.as_wasm().map(|handler| handler.module.path.clone()));
            }
            files.sort();
            files.dedup();
            files.into()
        })
    }

    /// Where an entry would look for hookcell once this binary is gone: on `PATH`, and among the versions beside it.
    fn successors(&self) -> Vec<PathBuf> {
        let places = &self.stores.places;
        let on_path = places.caller.program_folders().map(|folder| folder.join("hookcell"));
        let mut files: Vec<PathBuf> = on_path.collect();
        // The folder of `1.0` or `v1.0` is a version manager's. That of `hookcell-1.0` may hold anything.
        let is_version = |folder: &&Path| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            matches!(agents::entry::before_version(&name), Some("" | "v"))
        };
        if let Ok(binary) = os::own_program() {
            files.extend(binary.ancestors().filter(is_version).filter_map(Path::parent).map(PathBuf::from));
        }
        // An entry takes nothing from the project, and a hook must be able to do its work.
        let workplaces = [&places.home, &places.root, places.caller.temp_folder()];
        files.retain(|file| {
            !places.project().is_some_and(|project| file.starts_with(project))
                && !workplaces.iter().any(|place| place.starts_with(file))
        });
        files
    }

    /// For a sandbox: with what could become hookcell, and their counterparts in the worktree that `stores` is rooted in.
    pub(super) fn own_files_from(&self, stores: &Stores) -> Arc<[PathBuf]> {
        let places = &stores.places;
        let mut counterparts = Vec::new();
        for other in &places.other_roots {
            let inside = self.own_files().iter().filter_map(|file| file.strip_prefix(other).ok());
            counterparts.extend(inside.map(|file| places.root.join(file)));
        }
        [self.own_files(), &counterparts[..], &self.successors()].concat().into()
    }
}
