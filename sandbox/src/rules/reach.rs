//! Turns a hook's capabilities into the places that one call may reach.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hookcell_protocol::{Capabilities, Grant, NamePattern, PathGrant};

use super::base::BaseReach;
use super::moves::is_python;
use super::{Lazy, OffLimits, git, listed, path_glob};
use crate::Workspace;
use crate::os::files::{self, lies_in};

/// Where `@state` appears to the guest.
pub const STATE: &str = "/state";

/// The paths that one call is granted.
pub struct Reach {
    pub(crate) workspace: Workspace,
    pub(crate) off_limits: Lazy<OffLimits>,
    pub(crate) grants: Vec<GrantedPath>,
    /// Names on the way to a grant. They can be crossed, but not read or listed.
    pub(crate) crossings: HashSet<PathBuf>,
    pub(crate) hide_aliases: Vec<Alias>,
    /// `Some` with `@state`; true if it is writable.
    pub(crate) state: Option<bool>,
    /// `Some` for a confined program.
    pub(crate) base: Option<BaseReach>,
    /// The folders of a program's scripts and of its plugin.
    pub(crate) own_folders: Vec<PathBuf>,
    /// The file that `@transcript` would grant, as the event spells it.
    pub(crate) transcript: Option<PathBuf>,
    /// No grant unlocks a secret.
    pub(crate) learns: bool,
    /// A read that lacks its grant is noted, and then allowed.
    pub(crate) reads_freely: bool,
}

/// The files that the event names, as absolute paths. Their links are not resolved.
#[derive(Default)]
pub struct EventFiles {
    /// What `@transcript` stands for.
    pub transcript: Option<PathBuf>,
    /// What `@touched` stands for.
    pub touched: Vec<PathBuf>,
    /// Whether the tool call writes those. If not, neither can the hook.
    pub are_written: bool,
}

/// The files that a command runs as its own code.
#[derive(Default)]
pub struct Scripts<'a> {
    /// Each can be read, and so can its folder, unless that is as wide as the project or the home.
    pub files: Vec<PathBuf>,
    /// The project or plugin that chose them, and so may not name anything outside itself.
    pub chosen_by: Option<&'a Path>,
}

pub(crate) struct GrantedPath {
    /// With its links resolved.
    pub path: PathBuf,
    /// As the settings spell it, if they do. Nothing else unlocks a secret.
    pub spelled: Option<PathBuf>,
    pub single_file: bool,
    pub writable: bool,
    /// The last name of `path`, if that stands for all the names that fit it.
    pub pattern: Option<NamePattern>,
    fitting: OnceLock<Vec<PathBuf>>,
}

impl GrantedPath {
    pub fn new(path: PathBuf, spelled: Option<PathBuf>, single_file: bool, writable: bool) -> Self {
        Self { path, spelled, single_file, writable, pattern: None, fitting: OnceLock::new() }
    }

    pub fn covers(&self, path: &Path) -> bool {
        match self.pattern.as_ref().zip(self.path.parent()) {
            Some((pattern, folder)) => {
                pattern.covers(folder, path) && (!self.single_file || path.parent() == Some(folder))
            }
            None if self.single_file => path == self.path,
            None => lies_in(path, &self.path),
        }
    }

    /// The spelling that may unlock a secret. A pattern has none.
    pub fn exact_spelling(&self) -> Option<&Path> {
        self.spelled.as_deref().filter(|_| self.pattern.is_none())
    }

    /// Its path or, for a pattern, the names that fit when this is first asked. No link is among those.
    pub fn places(&self) -> &[PathBuf] {
        if self.pattern.is_none() {
            return std::slice::from_ref(&self.path);
        }
        self.fitting.get_or_init(|| {
            let entries = self.path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
            let plain = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
            plain.map(|entry| entry.path()).filter(|path| self.covers(path)).collect()
        })
    }
}

/// The start of a `hide` glob that passes through a link. Paths are judged resolved, so the glob alone would miss.
pub(crate) struct Alias {
    spelled: PathBuf,
    target: PathBuf,
    /// Folded: each link on the way.
    pub links: Vec<PathBuf>,
}

impl Alias {
    /// `path` as the glob would spell it.
    pub fn spell(&self, path: &Path) -> Option<PathBuf> {
        Some(self.spelled.iter().chain(path.strip_prefix(&self.target).ok()?).collect())
    }
}

impl Reach {
    /// Resolves the grants as the disk is now.
    pub fn of(granted: &Capabilities, event: &EventFiles, workspace: Workspace, off_limits: Lazy<OffLimits>) -> Self {
        let mut reach = Self {
            workspace,
            off_limits,
            grants: Vec::new(),
            crossings: HashSet::new(),
            hide_aliases: Vec::new(),
            state: None,
            base: None,
            own_folders: Vec::new(),
            transcript: event.transcript.clone(),
            learns: false,
            reads_freely: false,
        };
        for grant in granted.grants() {
            match grant {
                Grant::Read(place) => reach.add(place, false, event),
                Grant::Write(place) => reach.add(place, true, event),
                Grant::Hide(glob) => reach.add_aliases(glob),
                Grant::Env(_) | Grant::Net(_) | Grant::Exec(_) | Grant::Approve | Grant::Rewrite | Grant::Export(_) => {
                }
            }
        }
        if !reach.grants.is_empty() && reach.workspace.spelled_start != reach.workspace.root {
            reach.crossings.extend(steps_to(&reach.workspace.spelled_start).1);
        }
        reach
    }

    fn add(&mut self, place: &PathGrant, writable: bool, event: &EventFiles) {
        match place {
            PathGrant::Path(text) => self.add_path(text, writable),
            PathGrant::Touched => self.add_touched(event, writable),
            PathGrant::State => self.state = Some(writable),
            PathGrant::Transcript => {
                if let Some(file) = self.transcript.clone() {
                    self.add_file(&file, Path::new("/"), false);
                }
            }
            PathGrant::Git => {
                git::repository(&self.workspace).into_iter().for_each(|folder| self.add_unspelled(folder));
                git::user_settings(&self.workspace).iter().for_each(|file| self.add_file(file, Path::new("/"), false));
            }
        }
    }

    /// Adds what any confined program has. Its state is a real folder, among those that are `private`.
    pub fn add_base(&mut self, private: Vec<PathBuf>, scripts: &Scripts<'_>) {
        let mut base = BaseReach::new(private, &self.workspace);
        for script in &scripts.files {
            let workspace = &self.workspace;
            let (path, steps) = steps_to(script);
            let is_outside = scripts.chosen_by.is_some_and(|owner| !path.starts_with(owner));
            if is_outside || is_led_out_of_project(&path, &steps, workspace) || !path.is_file() {
                continue;
            }
            let is_too_wide = |folder: &Path| {
                let mut roots = [&workspace.home, &workspace.root].into_iter().chain(&workspace.other_roots);
                roots.any(|root| root.starts_with(folder))
            };
            if let Some(folder) = path.parent().filter(|folder| !is_too_wide(folder) && !BaseReach::is_system(folder)) {
                self.add_own_folder(folder.to_owned());
            }
            base.scripts.push(path);
        }
        self.state = None;
        self.base = Some(base);
    }

    /// Lets a plugin's hook read a folder of the plugin's, unless that holds the home or lies above the project.
    pub fn add_plugin_folder(&mut self, folder: &Path) {
        let folder = files::resolve(folder);
        let is_above_project = self.workspace.root.parent().is_some_and(|above| above.starts_with(&folder));
        if !self.workspace.home.starts_with(&folder) && !is_above_project {
            self.add_own_folder(folder);
        }
    }

    /// Lets a program read its package, although that is kept among hookcell's own files. It follows [`Self::add_base`].
    pub fn add_package(&mut self, folder: &Path) {
        if let Some(base) = &mut self.base {
            base.package = Some(files::resolve(folder));
        }
    }

    fn add_own_folder(&mut self, folder: PathBuf) {
        self.own_folders.push(folder.clone());
        self.add_unspelled(folder);
    }

    /// Whether the path lies in a confined program's own temp or state folder.
    pub(crate) fn is_private(&self, path: &Path) -> bool {
        self.base.iter().flat_map(|base| base.private_folders()).any(|folder| lies_in(path, folder))
    }

    /// For a run that finds out what a hook needs. Not even a spelled secret can be read in it.
    pub fn learn(&mut self) {
        self.learns = true;
    }

    /// Lets it read all but secrets, and notes each read that lacks its grant. Such a run must reach no host.
    pub fn read_freely(&mut self) {
        self.reads_freely = true;
    }

    /// Grants reading a resolved path, without unlocking any secret.
    fn add_unspelled(&mut self, path: PathBuf) {
        self.crossings.extend(path.ancestors().skip(1).map(PathBuf::from));
        let single_file = !path.is_dir();
        self.grants.push(GrantedPath::new(path, None, single_file, false));
    }

    /// Whether `@state` is granted.
    pub fn has_state(&self) -> bool {
        self.state.is_some()
    }

    /// Whether anything outside `@state` can be written.
    pub fn writes_files(&self) -> bool {
        self.grants.iter().any(|grant| grant.writable)
    }

    /// Whatever could be written can still be read.
    pub fn forbid_writing(&mut self) {
        self.grants.iter_mut().for_each(|grant| grant.writable = false);
        self.state = self.state.and(Some(false));
    }

    fn add_aliases(&mut self, glob: &str) {
        for spelled in path_glob::fixed_starts(glob, self.workspace.clone()) {
            let (target, links) = listed::follow(&spelled);
            self.hide_aliases.extend((target != spelled).then_some(Alias { spelled, target, links }));
        }
    }

    fn add_path(&mut self, text: &str, writable: bool) {
        let workspace = &self.workspace;
        let is_relative = Path::new(text).is_relative() && !Path::new(text).starts_with("~");
        if is_relative && workspace.project().is_none() {
            return;
        }
        // A link that is named as the pattern is must not be followed.
        let (text, pattern) = NamePattern::split(text).map_or((text, None), |(folder, name)| (folder, Some(name)));
        let given = files::absolute(text, &workspace.root, &workspace.home);
        let (mut path, mut steps) = steps_to(&given);
        let mut spelled = files::normalize(&given);
        if (is_relative && !workspace.is_in_project(&path)) || is_led_out_of_project(&path, &steps, workspace) {
            // The link stays crossable, so that a refusal names the target.
            return self.crossings.extend(steps.into_iter().filter(|step| workspace.is_in_project(step)));
        }
        if path != given && self.is_led_by_a_hook(&steps, writable || pattern.is_some() || !is_python(&given)) {
            return self.crossings.extend(spelled.ancestors().map(PathBuf::from));
        }
        if let Some(pattern) = &pattern {
            path.push(pattern.as_str());
            spelled.push(pattern.as_str());
        }
        steps.retain(|step| *step != path);
        self.crossings.extend(steps);
        // A log that is not there yet must not become a folder, with anything in it.
        let found = path.metadata().ok().filter(|_| pattern.is_none());
        let single_file = found.map_or(is_log_name(&path), |metadata| !metadata.is_dir());
        self.grants.push(GrantedPath { pattern, ..GrantedPath::new(path, Some(spelled), single_file, writable) });
    }

    /// Whether the way passes a link that a hook could have made, and so would choose what a grant opens. That of a
    /// Python environment leads to an installed program, which anyone may read, so it counts only if `is_more` than that.
    fn is_led_by_a_hook(&self, steps: &[PathBuf], is_more: bool) -> bool {
        steps.iter().filter(|step| step.is_symlink()).any(|link| {
            let mut holders = self.off_limits.data_folders.iter().chain([&self.workspace.state]);
            holders.any(|holder| lies_in(link, &files::resolve(holder)))
                || (is_more && is_python(link) && link.is_file())
        })
    }

    fn add_touched(&mut self, event: &EventFiles, writable: bool) {
        let Some(project) = self.workspace.project().map(PathBuf::from) else { return };
        for spelled in &event.touched {
            self.add_file(spelled, &project, writable && event.are_written);
        }
    }

    /// Grants a file that the event names, if it is a regular file under `within`, or may become one.
    fn add_file(&mut self, named: &Path, within: &Path, writable: bool) {
        let (path, mut steps) = steps_to(named);
        let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        let is_behind_secret = steps.iter().any(|step| self.off_limits.is_secret(step) && !within.starts_with(step));
        if path.starts_with(within) && !is_special && !is_behind_secret {
            steps.retain(|step| *step != path);
            self.crossings.extend(steps);
            self.grants.push(GrantedPath::new(path, None, true, writable));
        }
    }
}

/// Whether the path is named as a log file is.
pub fn is_log_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["log", "jsonl", "ndjson"].iter().any(|log| extension == *log))
}

/// The project's author chooses its links, so none of them may lead a grant out of it.
fn is_led_out_of_project(path: &Path, steps: &[PathBuf], workspace: &Workspace) -> bool {
    !workspace.is_in_project(path) && steps.iter().any(|step| workspace.is_in_project(step) && step.is_symlink())
}

/// Where a path leads, and every name on the way.
fn steps_to(path: &Path) -> (PathBuf, Vec<PathBuf>) {
    let mut steps = Vec::new();
    (files::resolve_noting(path, |step, _| steps.push(step.to_owned())), steps)
}
