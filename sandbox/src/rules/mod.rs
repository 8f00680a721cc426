//! What a guest may do at a path. Every path here is absolute, with its links and `..` resolved.
//!
//! A verdict never depends on whether the path exists, so a refusal reveals nothing.

mod base;
mod credentials;
mod git;
mod listed;
mod moves;
mod off_limits;
pub mod path_glob;
mod reach;
mod system_network;
mod tool_settings;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use hookcell_protocol::names::fold;
use hookcell_protocol::{Grant, PathGrant};

pub(crate) use self::base::TEMP_PREFIX;
pub(crate) use self::credentials::Format;
use self::listed::ListedName;
pub use self::off_limits::{Lazy, OffLimits, PartlyShown};
use self::path_glob::PathGlobs;
use self::reach::GrantedPath;
pub(crate) use self::reach::STATE;
pub use self::reach::{EventFiles, Reach, Scripts, is_log_name};
use crate::os::files::{self, lies_in};
use crate::os::shortage;
use crate::{Denial, Workspace};

const NEVER_VISIBLE: [&str; 3] = ["/proc", "/sys", "/dev"];

/// What a hook asks to do at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Want {
    /// To pass through the name, or to learn what kind of thing it is.
    Cross,
    /// To read a file, or to list a folder.
    Read,
    /// To create or change a file.
    Write,
    /// To delete the name, or to move it away.
    Remove,
    /// To move a file to the name.
    Replace,
    /// To create a folder.
    MakeFolder,
}

impl Want {
    pub(crate) fn changes(self) -> bool {
        !matches!(self, Self::Cross | Self::Read)
    }
}

/// The widest kind of grant that opens a path.
enum Coverage {
    None,
    FileOnly,
    Folder,
}

/// The verdicts of one call.
pub struct PathRules {
    pub(crate) reach: Reach,
    hidden: Option<Arc<PathGlobs>>,
    /// hookcell's settings, cache and binary, and the configured scripts and modules.
    own_files: Arc<[PathBuf]>,
    /// Reading a huge folder for its links ends here.
    pub(crate) deadline: Instant,
    /// A list of names that are off limits could not be made whole.
    lacks_a_list: AtomicBool,
    // These cost system calls, and most calls touch no file.
    own_state: OnceLock<PathBuf>,
    secrets: OnceLock<Vec<ListedName>>,
    protected: OnceLock<Vec<ListedName>>,
    gits: OnceLock<Vec<PathBuf>>,
    git_files: OnceLock<git::Files>,
    /// A folder with no secret's name in its path. The next file is most often in it or near it.
    plain_folder: Mutex<PathBuf>,
}

impl PathRules {
    /// `hidden` is the `hide` grant. No grant makes `own_files` writable. From the deadline on, all is refused.
    pub fn new(reach: Reach, hidden: Option<Arc<PathGlobs>>, own_files: Arc<[PathBuf]>, deadline: Instant) -> Self {
        let (lacks_a_list, own_state, secrets, protected, gits, git_files, plain_folder) = Default::default();
        Self {
            reach,
            hidden,
            own_files,
            deadline,
            lacks_a_list,
            own_state,
            secrets,
            protected,
            gits,
            git_files,
            plain_folder,
        }
    }

    /// Does now what the first read and the first write in a grant would have to.
    pub(crate) fn prepare(&self) {
        self.secrets();
        self.git_files();
        if self.reach.writes_files() {
            self.protected();
        }
    }

    /// Whether a command may read the path without any grant, as a part of the system or of a toolchain.
    pub(crate) fn is_installed(&self, path: &Path) -> bool {
        let Some(base) = &self.reach.base else { return false };
        let mut own = base.private_folders().iter().chain(&base.package).chain(&self.reach.own_folders);
        !own.any(|folder| lies_in(path, folder)) && self.base_allows(base, path, Want::Read)
    }

    fn base_allows(&self, base: &base::BaseReach, path: &Path, want: Want) -> bool {
        base.allows(path, want, || !self.has_plain_names(path) && base::has_secret_name(path, self.off_limits()))
    }

    /// Whether no name in the path is a secret's.
    fn has_plain_names(&self, path: &Path) -> bool {
        let mut known = self.plain_folder.lock().unwrap_or_else(PoisonError::into_inner);
        let mut unknown = path.ancestors().take_while(|name| !lies_in(&known, name));
        let is_plain = !unknown.any(|name| self.off_limits().is_secret(name));
        if is_plain && let Some(folder) = path.parent() {
            folder.clone_into(&mut known);
        }
        is_plain
    }

    /// The secrets' names in the path, as far as they count.
    fn secret_names<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let names = (!self.has_plain_names(path)).then(|| self.names_that_count(path));
        names.into_iter().flatten().filter(|name| self.off_limits().is_secret(name))
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        &self.reach.workspace
    }

    pub(crate) fn off_limits(&self) -> &OffLimits {
        &self.reach.off_limits
    }

    pub(crate) fn is_state(&self, path: &Path) -> bool {
        self.reach.state.is_some() && path.starts_with(STATE)
    }

    pub(crate) fn grants_nothing(&self) -> bool {
        self.reach.grants.is_empty()
    }

    pub(crate) fn check(&self, path: &Path, want: Want) -> Result<(), Denial> {
        let verdict = self.judge(path, want);
        self.require_whole_lists().and(verdict)
    }

    /// Whatever was concluded from the lists counts only if this succeeds afterwards.
    pub(crate) fn require_whole_lists(&self) -> Result<(), Denial> {
        if self.lacks_a_list.load(Ordering::Relaxed) {
            return Err(Denial::Unchecked);
        }
        if Instant::now() < self.deadline { Ok(()) } else { Err(Denial::OutOfTime) }
    }

    /// Makes a list at its first use.
    fn listed<'a, T: Default>(&self, kept: &'a OnceLock<T>, list: impl Fn() -> T) -> &'a T {
        kept.get_or_init(|| {
            let whole = self.require_whole_lists().ok().and_then(|()| shortage::complete(list));
            self.lacks_a_list.fetch_or(whole.is_none() && Instant::now() < self.deadline, Ordering::Relaxed);
            whole.unwrap_or_default()
        })
    }

    fn judge(&self, path: &Path, want: Want) -> Result<(), Denial> {
        if self.is_state(path) {
            return match want {
                Want::Cross | Want::Read => Ok(()),
                Want::Remove if path == Path::new(STATE) => Err(Denial::NeverWritable),
                _ if self.reach.state == Some(true) => Ok(()),
                _ => Err(Denial::NotWritable),
            };
        }
        if want == Want::Cross && lies_in(&self.workspace().root, path) {
            return Ok(());
        }
        if let Some(base) = &self.reach.base {
            let mut own_folders = base.private_folders().iter().chain(&base.package);
            let leads_to_own = want == Want::Cross && own_folders.any(|own| lies_in(own, path));
            if leads_to_own || self.base_allows(base, path, want) {
                return Ok(());
            }
        }
        let folded = fold(path);
        if self.is_never_visible(&folded) {
            return Err(Denial::NeverVisible);
        }
        if want == Want::Cross && self.reach.crossings.contains(path) {
            return Ok(());
        }
        // A program can look any name up for itself, so only hidden ones bar its way.
        let is_plain_name = || self.secret_names(path).next().is_none() && !self.is_hidden(path);
        if want == Want::Cross && self.reach.base.is_some() && is_plain_name() {
            return Ok(());
        }
        let changes = want.changes();
        if changes {
            self.require_unprotected(path, &folded, want)?;
        }
        if self.is_hidden(path) {
            return Err(Denial::Hidden);
        }
        match (want, self.coverage(path, &folded, want)) {
            // A file that is granted alone cannot be removed: the hook could recreate it as a folder.
            (Want::Remove | Want::MakeFolder, Coverage::FileOnly) => Err(Denial::SingleFile),
            (_, Coverage::FileOnly | Coverage::Folder) => Ok(()),
            (Want::MakeFolder, _) if self.reach.grants.iter().any(|grant| grant.needs_folder(path)) => Ok(()),
            _ if self.is_secret(path, &folded, None) => Err(Denial::Secret),
            _ if changes => Err(Denial::NotWritable),
            _ => Err(Denial::NotReadable),
        }
    }

    fn coverage(&self, path: &Path, folded: &Path, want: Want) -> Coverage {
        let mut coverage = Coverage::None;
        for grant in self.reach.grants.iter().filter(|grant| grant.writable || !want.changes()) {
            if grant.covers(path) && !self.is_secret(path, folded, Some(grant)) {
                if !grant.single_file {
                    return Coverage::Folder;
                }
                coverage = Coverage::FileOnly;
            }
        }
        coverage
    }

    /// The grant that would lift a refusal, if any would.
    pub(crate) fn remedy(&self, path: &Path, want: Want, denial: Denial) -> Option<Grant> {
        if !matches!(denial, Denial::NotReadable | Denial::NotWritable | Denial::Secret | Denial::SingleFile) {
            return None;
        }
        let needs_folder = want == Want::Remove || denial == Denial::SingleFile;
        let granted = if needs_folder { path.parent()? } else { path };
        let stays_secret = self.is_secret(path, &fold(path), Some(&GrantedPath::spelling(granted)));
        // The hook chooses the name, and as a grant it would stand for others too.
        let is_pattern = self.workspace().spelling(granted).contains('*');
        (!stays_secret && !is_pattern).then(|| self.grant_of(granted, want))
    }

    /// The grant of `path`, as the settings would best spell it.
    pub(crate) fn grant_of(&self, path: &Path, want: Want) -> Grant {
        let workspace = self.workspace();
        let is_transcript = || self.reach.transcript.as_ref().is_some_and(|spelled| files::resolve(spelled) == path);
        if !want.changes() && is_transcript() {
            Grant::Read(PathGrant::Transcript)
        } else if !want.changes() && self.is_gits(path) {
            Grant::Read(PathGrant::Git)
        } else if path.starts_with(STATE) && !path.starts_with(&workspace.root) && !path.starts_with(&workspace.home) {
            Grant::Write(PathGrant::State)
        } else if want.changes() {
            Grant::Write(PathGrant::Path(workspace.spelling(path)))
        } else {
            Grant::Read(PathGrant::Path(workspace.spelling(path)))
        }
    }

    /// Whether `@git` would grant it.
    fn is_gits(&self, path: &Path) -> bool {
        let gits = self.gits.get_or_init(|| {
            let settings = git::user_settings(self.workspace()).into_iter().map(|file| files::resolve(&file));
            settings.chain(git::repository(self.workspace())).collect()
        });
        gits.iter().any(|granted| path.starts_with(granted)) && !self.is_secret(path, &fold(path), None)
    }

    fn is_hidden(&self, path: &Path) -> bool {
        let Some(globs) = &self.hidden else { return false };
        let matches = |path: &Path| globs.matches(path, &self.workspace().root);
        matches(path) || self.reach.hide_aliases.iter().filter_map(|alias| alias.spell(path)).any(|path| matches(&path))
    }

    fn is_never_visible(&self, folded: &Path) -> bool {
        let is_private = |name: &[u8]| name.strip_prefix(b".").unwrap_or(name).starts_with(TEMP_PREFIX.as_bytes());
        NEVER_VISIBLE.iter().any(|folder| lies_in(folded, folder.as_ref()))
            || folded.as_os_str().as_encoded_bytes().split(|byte| *byte == b'/').any(is_private)
            || lies_in(folded, self.own_state.get_or_init(|| fold(&files::resolve(&self.workspace().state))))
    }

    /// Whether the path is, or lies in, a secret that `grant` does not spell.
    ///
    /// A grant that reaches a secret through a link has not spelled it: `notes -> ~/.ssh` must unlock nothing.
    fn is_secret(&self, path: &Path, folded: &Path, grant: Option<&GrantedPath>) -> bool {
        let spelled = grant.and_then(GrantedPath::exact_spelling).filter(|_| !self.reach.learns);
        let spelled_without_links = match grant {
            Some(grant) if spelled == Some(&grant.path) => spelled,
            _ => None,
        };
        if self.secret_names(path).any(|name| !spelled_without_links.is_some_and(|spelled| spelled.starts_with(name))) {
            return true;
        }
        for secret in self.secrets().iter().filter(|secret| self.lies_in(secret, path, folded)) {
            let spells_name = spelled.is_some_and(|spelled| spelled.starts_with(&secret.name));
            let spells_target =
                || spelled_without_links.is_some_and(|spelled| fold(spelled).starts_with(&secret.target));
            if !spells_name && !spells_target() {
                return true;
            }
        }
        false
    }

    /// An agent's folder is never writable, but for the data that a grant spells inside it.
    fn require_unprotected(&self, path: &Path, folded: &Path, want: Want) -> Result<(), Denial> {
        if !self.is_protected(path, folded, want, None) {
            return Ok(());
        }
        let is_opened_by = |grant: &GrantedPath| {
            let is_on_the_way = want == Want::MakeFolder && grant.needs_folder(path);
            let Some(folder) = self.agent_folder_around(grant).filter(|_| grant.covers(path) || is_on_the_way) else {
                return false;
            };
            let opened = if is_on_the_way { &grant.path } else { path };
            self.off_limits().is_data(folder, grant.widest_around(opened), opened)
                && !self.is_protected(path, folded, want, Some(folder))
        };
        if self.reach.grants.iter().filter(|grant| grant.writable).any(is_opened_by) {
            return Ok(());
        }
        let remedy = if want == Want::Remove { path.parent().unwrap_or(path) } else { path };
        if !is_opened_by(&GrantedPath::spelling(remedy)) {
            return Err(Denial::NeverWritable);
        }
        Err(if self.is_secret(path, folded, None) { Denial::Secret } else { Denial::NotWritable })
    }

    /// The agent's folder that a grant spells its way into. It may be a link, as in a dotfiles setup.
    fn agent_folder_around<'a>(&self, grant: &'a GrantedPath) -> Option<&'a Path> {
        let spelled = grant.spelled.as_deref()?;
        let named =
            self.names_that_count(spelled).skip(1).find(|above| self.off_limits().agent_folders.holds(above))?;
        let inside = spelled.strip_prefix(named).ok()?;
        let folder = grant.path.ancestors().nth(inside.iter().count())?;
        (grant.path.ends_with(inside) && folder == files::resolve(named)).then_some(folder)
    }

    /// `opened` is an agent's folder that does not count.
    fn is_protected(&self, path: &Path, folded: &Path, want: Want, opened: Option<&Path>) -> bool {
        let off_limits = self.off_limits();
        if self.names_that_count(path).any(|name| Some(name) != opened && off_limits.never_writable.holds(name)) {
            return true;
        }
        let opened_target = opened.map(fold);
        for listed in self.protected() {
            let is_opened =
                Some(&listed.target) == opened_target.as_ref() && off_limits.agent_folders.holds(&listed.name);
            // Nothing moves to a name above a listed one: another hook could swap the file for a folder as it moves.
            let would_hold_it = want == Want::Replace && lies_in(&listed.target, folded);
            if would_hold_it || (!is_opened && self.lies_in(listed, path, folded)) {
                return true;
            }
        }
        matches!(want, Want::Remove | Want::Replace) && self.is_guiding_link(folded)
    }

    /// A link on the way to a hidden or never-writable name must stay, or the next call would not find that name.
    fn is_guiding_link(&self, folded: &Path) -> bool {
        let to_listed = self.protected().iter().chain(self.secrets()).flat_map(|listed| &listed.links);
        let to_hidden = self.reach.hide_aliases.iter().flat_map(|alias| &alias.links);
        to_listed.chain(to_hidden).any(|link| link == folded)
    }

    fn secrets(&self) -> &[ListedName] {
        self.listed::<Vec<_>>(&self.secrets, || {
            let off_limits = self.off_limits();
            let named = self.listed_folders().flat_map(|folder| listed::secrets_in(folder, off_limits, self.deadline));
            named.chain(off_limits.secret_paths.iter().cloned().map(ListedName::of)).collect()
        })
    }

    fn protected(&self) -> &[ListedName] {
        self.listed::<Vec<_>>(&self.protected, || {
            let OffLimits { never_writable, never_writable_paths, .. } = self.off_limits();
            let mut found: Vec<_> =
                self.own_files.iter().chain(never_writable_paths).cloned().map(ListedName::of).collect();
            for folder in self.listed_folders() {
                found.extend(listed::protected_in(folder, never_writable, self.deadline));
            }
            for path in git::obeyed(self.workspace()) {
                found.extend(listed::with_links_inside(path, 1, self.deadline));
            }
            found
        })
    }

    /// Names above the project do not count inside it: a project may live in `.claude/worktrees`.
    fn names_that_count<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        path.ancestors().take_while(|&part| Some(part) != self.workspace().project())
    }

    /// The folders in which the links of listed names are followed.
    fn listed_folders(&self) -> impl Iterator<Item = &Path> {
        self.workspace().project().into_iter().chain([self.workspace().home.as_path()])
    }

    /// As with names, a target above the project does not count inside it. The project's own `.claude -> ..` does.
    fn lies_in(&self, listed: &ListedName, path: &Path, folded: &Path) -> bool {
        let is_around = |project: &Path| {
            path.starts_with(project)
                && !listed.name.starts_with(project)
                && project.parent().is_some_and(|above| fold(above).starts_with(&listed.target))
        };
        lies_in(folded, &listed.target) && !self.workspace().project().is_some_and(is_around)
    }
}

impl GrantedPath {
    /// The grant that a user would write to open this very path.
    fn spelling(path: &Path) -> Self {
        Self::new(path.into(), Some(path.into()), false, true)
    }

    /// What the grant comes to for a path that it covers. A pattern without a prefix is as wide as its folder.
    fn widest_around<'a>(&'a self, path: &'a Path) -> &'a Path {
        let Some((pattern, folder)) = self.pattern.as_ref().zip(self.path.parent()) else { return &self.path };
        let fitting = path.ancestors().find(|name| name.parent() == Some(folder));
        fitting.filter(|_| !pattern.as_str().starts_with('*')).unwrap_or(folder)
    }

    /// A write grant that does not exist yet needs the folders above it.
    fn needs_folder(&self, path: &Path) -> bool {
        self.writable && self.spelled.is_some() && self.path != path && self.path.starts_with(path)
    }
}
