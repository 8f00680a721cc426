//! The files that the self-guard watches: hookcell's own, and the settings in which an agent can switch hooks off.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hookcell_shell::{Effects, FileEffect, Location, Target, Word};
use wildmatch::WildMatch;

use crate::agents::hosting::Hosting;
use crate::agents::{self, Agent, Managed};
use crate::os::files::{self, Resolver};
use crate::runtime::Loaded;
use crate::trust::hosting::{COPIES, copies_of};

/// What agents call the files in their folders that register hooks, switch them off or set variables.
pub static CONTROL_FILES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut names: Vec<&str> = agents::ALL.iter().flat_map(|agent| agent.control_files()).collect();
    names.sort_unstable();
    names.dedup();
    names
});
/// Text that points at hookcell's own files, or at a switch for all hooks.
const TELLTALES: [&str; 4] = [".hookcell", "state/hookcell", "bin/hookcell", "disableAllHooks"];
/// The ends of `$(which hookcell)` and its like, which stand for the binary.
const LOOK_UPS: [&str; 2] = [" hookcell)", " hookcell`"];

pub struct OwnFiles<'a> {
    loaded: &'a Loaded,
    /// As spelled, and with their links resolved. Most calls change no file, and never need them.
    watched: OnceCell<Vec<(PathBuf, Location)>>,
    resolver: RefCell<Resolver>,
}

impl<'a> OwnFiles<'a> {
    pub fn of(loaded: &'a Loaded) -> Self {
        Self { loaded, watched: OnceCell::new(), resolver: RefCell::default() }
    }

    pub fn changed_by(&self, file: &FileEffect, effects: &Effects) -> Option<PathBuf> {
        let removes = file.access.removes();
        if let Some(path) = self.reached_by(&file.target, file.word.as_ref(), removes) {
            return Some(path);
        }
        // A target has `..` resolved as text, but after a link it leads somewhere else.
        let spelled = file.word.as_ref()?.pattern().filter(|path| path.contains(".."))?;
        let directory = effects.script.commands[file.command].directory.as_deref().unwrap_or_default();
        let path = self.loaded.stores.places.root.join(directory).join(spelled);
        let names_whole_target = file.target.location() == Some(&location_of(&path));
        self.include(&path, removes && names_whole_target).then_some(path)
    }

    /// The path that is hookcell's. A word that is not fully known counts if it names one of hookcell's folders.
    pub fn reached_by(&self, target: &Target, word: Option<&Word>, removes: bool) -> Option<PathBuf> {
        let path = target.location().map(|location| PathBuf::from(location.to_string()));
        if let Some(path) = path.filter(|path| self.include(path, removes)) {
            return Some(path);
        }
        let word = word?;
        let is_known = matches!(target, Target::Certain(_)) && word.literal().is_some();
        (!is_known && (names_own_file(word.raw()) || LOOK_UPS.iter().any(|end| word.raw().contains(end))))
            .then(|| PathBuf::from(word.text()))
    }

    /// Whether a change to `path`, which may be a glob, changes them. Removing a folder removes what lies under it.
    pub fn include(&self, path: &Path, removes: bool) -> bool {
        let resolved = self.resolver.borrow_mut().resolve(path);
        if self.has_watched_name(&resolved) || (resolved != path && self.has_watched_name(&files::normalize(path))) {
            return true;
        }
        let location = location_of(&resolved);
        let is_changed = |(own_path, own): &(PathBuf, Location)| {
            location.may_be_in(own) || (removes && location.may_hold(own) && own_path.exists())
        };
        self.watched().iter().any(is_changed)
    }

    /// Whether `path` is in a `.hookcell` or an approved plugin's copy, or is an agent's settings file, in this project
    /// or any other.
    fn has_watched_name(&self, path: &Path) -> bool {
        let mut names = path.strip_prefix(&self.loaded.stores.places.root).unwrap_or(path).iter();
        let aims_at_own_folder = names.any(|name| {
            let starts_alike = name.as_encoded_bytes().get(..2).is_some_and(|start| start.eq_ignore_ascii_case(b".h"));
            starts_alike && WildMatch::new(&name.to_string_lossy().to_lowercase()).matches(".hookcell")
        });
        let is_agent_settings = CONTROL_FILES
            .iter()
            .filter(|name| path.ends_with(name))
            .any(|name| path.parent().is_some_and(|folder| folders_with(name).any(|holder| folder.ends_with(holder))));
        let is_in_hook_path = hook_paths().any(|hooks| path.ancestors().any(|part| part.ends_with(hooks)));
        let is_in_copy = path.iter().any(|name| name == COPIES);
        aims_at_own_folder || is_in_copy || is_agent_settings || is_in_hook_path || is_plugins_hooks(path)
    }

    fn watched(&self) -> &[(PathBuf, Location)] {
        self.watched.get_or_init(|| {
            let places = &self.loaded.stores.places;
            let mut paths = self.loaded.own_files().to_vec();
            // The calling agent's folder may have been moved by a variable, and its files may be links.
            if let Some(agent) = self.loaded.options.calling_agent() {
                for folder in [agent.user_folder(places)].into_iter().chain(agent.project_folder(places)) {
                    paths.extend(agent.control_files().map(|name| folder.join(name)));
                }
                paths.extend(Hosting::of(agent.name).map(|hosting| copies_of(hosting, &self.loaded.stores)));
                for path in agent.folders.hook_paths.iter().map(Path::new) {
                    paths.push(match path.strip_prefix(agent.folders.user) {
                        Ok(inside) => agent.user_folder(places).join(inside),
                        Err(_) => places.root.join(path),
                    });
                }
            }
            for managed in managed() {
                paths.push(managed.folder.into());
                if managed.moved_by.is_some() {
                    paths.extend([managed.default_paths(places), managed.overriding_paths(places)].concat());
                }
            }
            let mut resolver = self.resolver.borrow_mut();
            let mut watched = Vec::new();
            for path in paths {
                let resolved = resolver.resolve(&path);
                // A link goes with the folder that holds it, wherever it leads.
                if let (Some(folder), Some(name), true) = (path.parent(), path.file_name(), resolved != path) {
                    watched.push(resolver.resolve(folder).join(name));
                }
                watched.push(resolved);
            }
            watched.into_iter().map(|path| (path.clone(), location_of(&path))).collect()
        })
    }
}

fn location_of(path: &Path) -> Location {
    Location::new(&path.to_string_lossy())
}

/// The folders of the agents that obey a file of this name.
fn folders_with(name: &str) -> impl Iterator<Item = &'static str> {
    let obeying = agents::ALL.iter().filter(move |agent| agent.control_files().any(|file| file == name));
    obeying.flat_map(|agent| [agent.folders.user, agent.folders.project])
}

/// Whether the file declares the hooks of a plugin that is installed. Those can overrule hookcell's.
fn is_plugins_hooks(path: &Path) -> bool {
    let holds_plugins = |folder: &Path, agent: &Agent| {
        let mut names = ["plugins", "skills"].iter().chain(agent.layout.plugin_folders);
        let is_agents = |above: &Path| above.ends_with(agent.folders.user) || above.ends_with(agent.folders.project);
        names.any(|name| folder.ends_with(name)) && folder.parent().is_some_and(is_agents)
    };
    path.ends_with("hooks.json")
        && path.ancestors().any(|folder| agents::ALL.iter().any(|agent| holds_plugins(folder, agent)))
}

fn hook_paths() -> impl Iterator<Item = &'static str> {
    agents::ALL.iter().flat_map(|agent| agent.folders.hook_paths).copied()
}

fn managed() -> impl Iterator<Item = &'static Managed> {
    agents::ALL.iter().filter_map(|agent| agent.folders.managed.as_ref())
}

/// For text whose meaning cannot be worked out: whether it mentions one of the watched files.
pub fn names_own_file(text: &str) -> bool {
    let names_agent_settings = || {
        let mut named = CONTROL_FILES.iter().filter(|name| text.contains(*name));
        named.any(|name| folders_with(name).any(|folder| text.contains(folder)))
    };
    let mut telltales = TELLTALES.into_iter().chain(hook_paths()).chain(managed().map(|managed| managed.folder));
    telltales.any(|telltale| text.contains(telltale)) || names_agent_settings()
}
