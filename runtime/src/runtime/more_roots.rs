//! The folders beyond the project that a built-in guard treats as the project: the repository's other worktrees, and
//! those that the user has opened to the agent.
//!
//! They are looked for only once a guard has stopped a call, so a call that passes pays nothing.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use guard_common::{Look, NativeLook};
use hookcell_shell::{Location, Site};

use super::hook_roots::Worktrees;
use super::{Loaded, Purpose};
use crate::agents::Agent;
use crate::agents::file::{AgentFile, Tier};
use crate::model::{Event, Hook, Source};
use crate::os::{Places, ancestry, files, git};

/// Each is looked up on the disk. A stop for a later one stands.
const MOST_PATHS: usize = 256;
const GIT_TIME: Duration = Duration::from_secs(1);

/// Whether a stop by this rule depends on what counts as the project.
pub fn may_change(rule: &str) -> bool {
    matches!(rule, "paths.outside" | "deletes.outside")
}

/// Those that hold a path which the call changes.
pub fn reached(loaded: &Loaded, hook: &Hook, event: &Event, places: &Places) -> Vec<PathBuf> {
    let mut outside = changed_paths(event, places);
    outside.retain(|path| !places.project().is_some_and(|root| path.starts_with(root)));
    let Some(project) = places.project().filter(|_| !outside.is_empty()) else { return Vec::new() };
    let worktrees = Worktrees::holding(outside.iter().map(PathBuf::as_path), places);
    let mut roots = worktrees.and_then(|worktrees| worktrees.counterparts(project)).unwrap_or_default();
    // A user can open any folder, and so could widen what a policy allows.
    if let Some(agent) = loaded.options.calling_agent()
        && hook.origin.source != Source::Policy
    {
        roots.extend(opened(agent, loaded, event, places));
    }
    roots.retain(|root| outside.iter().any(|path| path.starts_with(root)) && !places.other_roots.contains(root));
    roots
}

fn changed_paths(event: &Event, places: &Places) -> Vec<PathBuf> {
    let Some(line) = event.command_line() else {
        return event.action().map(|action| action.paths.clone()).unwrap_or_default();
    };
    let effects = line.effects(&event.site(places, &places.home.to_string_lossy()));
    let changed = effects.local_files().filter(|file| file.access.changes()).filter_map(|file| file.target.location());
    let spelled = changed.map(|path| PathBuf::from(path.absolute())).filter(|path| !path.starts_with("/dev"));
    spelled.take(MOST_PATHS).map(|path| files::resolve(&path)).collect()
}

fn opened(agent: &Agent, loaded: &Loaded, event: &Event, places: &Places) -> Vec<PathBuf> {
    let opening = &agent.folders.opening;
    let mut spelled = from_arguments(agent, loaded);
    if let Some(list) = opening.event_field.and_then(|field| event.get(field)) {
        spelled.extend(list.raw().items().filter_map(|folder| Some(folder.text()?.into_owned())));
    }
    if let Some(pointer) = opening.setting {
        for file in agent.read_files(places).0 {
            let listed =
                file.json.pointer(pointer).and_then(|list| list.as_array()).filter(|_| is_users(&file, places));
            spelled.extend(listed.into_iter().flatten().filter_map(|folder| Some(folder.as_str()?.to_owned())));
        }
    }
    let start = &loaded.stores.places.start;
    spelled.iter().map(|folder| files::resolve(&files::absolute(folder, start, &places.home))).collect()
}

/// An agent tells its hooks nothing of its flags, but it is a near ancestor of the process that answers its event.
fn from_arguments(agent: &Agent, loaded: &Loaded) -> Vec<String> {
    /// This process, the shells and launchers between, and the agent.
    const NEAR: usize = 6;
    /// An interpreter and its option may come before the agent's own program.
    const LEADING_WORDS: usize = 3;
    if loaded.options.purpose != Purpose::OneEvent || agent.folders.opening.flags.is_empty() {
        return Vec::new();
    }
    let ancestors = ancestry::of_this_process();
    let lines = ancestors.iter().take(NEAR).skip(1).filter_map(|process| shlex::split(&process.line));
    let of_agent = lines.filter(|words| words.iter().take(LEADING_WORDS).any(|word| word.contains(agent.name)));
    let mut named = of_agent.map(|words| agent.folders.opening.named_in(&words));
    named.find(|folders| !folders.is_empty()).unwrap_or_default()
}

/// Whether a settings file is the user's or an administrator's word, and did not come with a repository or a plugin.
fn is_users(file: &AgentFile, places: &Places) -> bool {
    match file.tier {
        Tier::User | Tier::Defaults | Tier::Managed => true,
        Tier::Local if !places.around(&places.root).any(git::is_checkout) => true,
        Tier::Project | Tier::Local => is_untracked(&files::resolve(&file.path), places),
        Tier::Plugin | Tier::Skill | Tier::Policy => false,
    }
}

fn is_untracked(file: &Path, places: &Places) -> bool {
    let site = Site::new(places.project(), &places.root, places.home.to_str(), None);
    let look = NativeLook::new(places.caller.variables(), &site, Instant::now() + GIT_TIME);
    // A pattern that is wider than the name also finds it on a disk that ignores letter case.
    let name = format!(":(top,icase)*{}", file.file_name().unwrap_or_default().to_string_lossy());
    let folder = Location::new(&file.to_string_lossy()).join("..");
    let is_same = |listed: &str| folder.join(listed).absolute().eq_ignore_ascii_case(&file.to_string_lossy());
    look.git(&folder, &["ls-files", "-z", "--", &name]).is_some_and(|listed| !listed.split('\0').any(is_same))
}
