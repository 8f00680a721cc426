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

    /// With their counterparts in the worktree that `stores` is rooted in.
    pub(super) fn own_files_from(&self, stores: &Stores) -> Arc<[PathBuf]> {
        let (places, mut counterparts) = (&stores.places, Vec::new());
        for other in &places.other_roots {
            let inside = self.own_files().iter().filter_map(|file| file.strip_prefix(other).ok());
            counterparts.extend(inside.map(|file| places.root.join(file)));
        }
        if counterparts.is_empty() {
            Arc::clone(self.own_files())
        } else {
            [self.own_files(), &counterparts[..]].concat().into()
        }
    }
}
