//! What a guest may do at a path. Every path here is absolute, with its links and `..` resolved.
//!
//! A verdict never depends on whether the path exists, so a refusal reveals nothing.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::lists::{self, ListedName};
use super::reach::{GrantedPath, STATE};
use super::{Denial, Reach, TEMP_PREFIX, agent_data, git};
use crate::agents;
use crate::model::PathGlobs;
use crate::os::{Places, files};
use crate::store::Stores;

const NEVER_VISIBLE: [&str; 3] = ["/proc", "/sys", "/dev"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Want {
    /// To pass through the name, or to learn what kind of thing it is.
    Cross,
    Read,
    Write,
    /// To delete the name, or to move it away.
    Remove,
    /// To move a file to the name.
    Replace,
    MakeFolder,
}

impl Want {
    pub fn changes(self) -> bool {
        !matches!(self, Self::Cross | Self::Read)
    }
}

pub struct PathRules {
    pub(super) reach: Reach,
    hidden: Option<Arc<PathGlobs>>,
    /// hookcell's settings, cache and binary, and the configured scripts and modules.
    own_files: Arc<[PathBuf]>,
    stores: Arc<Stores>,
    /// Reading a huge folder for its links ends here.
    deadline: Instant,
    // These cost system calls, and most calls touch no file.
    own_state: OnceLock<PathBuf>,
    secrets: OnceLock<Vec<ListedName>>,
    protected: OnceLock<Vec<ListedName>>,
    gits: OnceLock<Vec<PathBuf>>,
}

impl PathRules {
    pub fn new(
        reach: Reach,
        hidden: Option<Arc<PathGlobs>>,
        own_files: Arc<[PathBuf]>,
        stores: Arc<Stores>,
        deadline: Instant,
    ) -> Self {
        let (own_state, secrets, protected, gits) = Default::default();
        Self { reach, hidden, own_files, stores, deadline, own_state, secrets, protected, gits }
    }

    pub(super) fn places(&self) -> &Places {
        &self.stores.places
    }

    pub(super) fn is_state(&self, path: &Path) -> bool {
        self.reach.state.is_some() && path.starts_with(STATE)
    }

    pub(super) fn grants_nothing(&self) -> bool {
        self.reach.grants.is_empty()
    }

    pub(super) fn check(&self, path: &Path, want: Want) -> Result<(), Denial> {
        let verdict = self.judge(path, want);
        // The lists may have been cut short.
        if Instant::now() < self.deadline { verdict } else { Err(Denial::OutOfTime) }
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
        if want == Want::Cross && self.places().root.starts_with(path) {
            return Ok(());
        }
        let is_above = |folder: &PathBuf| want == Want::Cross && folder.starts_with(path);
        let base = self.reach.base.as_ref();
        if base.is_some_and(|base| base.private_folders().iter().any(is_above) || base.allows(path, want)) {
            return Ok(());
        }
        let folded = lists::fold(path);
        if self.is_never_visible(&folded) {
            return Err(Denial::NeverVisible);
        }
        if want == Want::Cross && self.reach.crossings.contains(path) {
            return Ok(());
        }
        // A program can look any name up for itself, so only hidden ones bar its way.
        let is_plain_name = || !self.names_that_count(path).any(lists::is_secret) && !self.is_hidden(path);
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
        let covering = || self.reach.grants.iter().filter(|grant| grant.covers(path) && (grant.writable || !changes));
        let opening = || covering().filter(|grant| !self.is_secret(path, &folded, Some(grant)));
        let folder_opens = || opening().any(|grant| !grant.single_file);
        match want {
            // Or the file could come back as a folder, with anything in it.
            Want::Remove | Want::MakeFolder if opening().next().is_some() && !folder_opens() => Err(Denial::SingleFile),
            _ if opening().next().is_some() => Ok(()),
            Want::MakeFolder if self.reach.grants.iter().any(|grant| grant.needs_folder(path)) => Ok(()),
            _ if self.is_secret(path, &folded, None) => Err(Denial::Secret),
            _ if changes => Err(Denial::NotWritable),
            _ => Err(Denial::NotReadable),
        }
    }

    /// The path whose grant would lift a refusal, if any would.
    pub(super) fn remedy<'a>(&self, path: &'a Path, want: Want, denial: Denial) -> Option<&'a Path> {
        if !matches!(denial, Denial::NotReadable | Denial::NotWritable | Denial::Secret | Denial::SingleFile) {
            return None;
        }
        let needs_folder = want == Want::Remove || denial == Denial::SingleFile;
        let remedy = if needs_folder { path.parent()? } else { path };
        let grant = GrantedPath::spelling(remedy);
        (!self.is_secret(path, &lists::fold(path), Some(&grant))).then_some(remedy)
    }

    /// Whether `@git` would grant it.
    pub(super) fn is_gits(&self, path: &Path) -> bool {
        let gits = self.gits.get_or_init(|| {
            let settings = git::user_settings(self.places()).into_iter().map(|file| files::resolve(&file));
            settings.chain(git::repository(self.places())).collect()
        });
        gits.iter().any(|granted| path.starts_with(granted)) && !self.is_secret(path, &lists::fold(path), None)
    }

    fn is_hidden(&self, path: &Path) -> bool {
        let Some(globs) = &self.hidden else { return false };
        let matches = |path: &Path| globs.matches(path, &self.places().root);
        matches(path) || self.reach.hide_aliases.iter().filter_map(|alias| alias.spell(path)).any(|path| matches(&path))
    }

    fn is_never_visible(&self, folded: &Path) -> bool {
        let is_private = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(TEMP_PREFIX.as_bytes());
        NEVER_VISIBLE.iter().any(|folder| folded.starts_with(folder))
            || folded.iter().any(is_private)
            || folded.starts_with(self.own_state.get_or_init(|| lists::fold(&files::resolve(&self.places().state))))
    }

    /// Whether the path is, or lies in, a secret that `grant` does not spell.
    ///
    /// A grant that reaches a secret through a link has not spelled it: `notes -> ~/.ssh` must unlock nothing.
    fn is_secret(&self, path: &Path, folded: &Path, grant: Option<&GrantedPath>) -> bool {
        let spelled = grant.and_then(|grant| grant.spelled.as_deref()).filter(|_| !self.reach.learns);
        let spelled_without_links = match grant {
            Some(grant) if spelled == Some(&grant.path) => spelled,
            _ => None,
        };
        for name in self.names_that_count(path) {
            let is_spelled = spelled_without_links.is_some_and(|spelled| spelled.starts_with(name));
            if lists::is_secret(name) && !is_spelled {
                return true;
            }
        }
        for secret in self.secrets() {
            let spells_name = spelled.is_some_and(|spelled| spelled.starts_with(&secret.name));
            let spells_target =
                || spelled_without_links.is_some_and(|spelled| lists::fold(spelled).starts_with(&secret.target));
            if self.lies_in(secret, path, folded) && !spells_name && !spells_target() {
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
            agent_data::is_data(folder, &grant.path, if is_on_the_way { &grant.path } else { path })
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
        let named = self.names_that_count(spelled).skip(1).find(|above| agent_data::is_agent_folder(above))?;
        let inside = spelled.strip_prefix(named).ok()?;
        let folder = grant.path.ancestors().nth(inside.iter().count())?;
        (grant.path.ends_with(inside) && folder == files::resolve(named)).then_some(folder)
    }

    /// `opened` is an agent's folder that does not count.
    fn is_protected(&self, path: &Path, folded: &Path, want: Want, opened: Option<&Path>) -> bool {
        let opened_target = opened.map(lists::fold);
        let counts = |listed: &&ListedName| {
            Some(&listed.target) != opened_target.as_ref() || !agent_data::is_agent_folder(&listed.name)
        };
        // Without such a link, the next call would no longer know what it led to.
        let mut links = (self.protected().iter().chain(self.secrets()).flat_map(|listed| &listed.links))
            .chain(self.reach.hide_aliases.iter().flat_map(|alias| &alias.links));
        self.names_that_count(path).any(|name| Some(name) != opened && lists::is_protected(name))
            || self.protected().iter().filter(counts).any(|listed| self.lies_in(listed, path, folded))
            || (matches!(want, Want::Remove | Want::Replace) && links.any(|link| link == folded))
            // Another guest could swap the file for a folder, with anything in it, just before it moves.
            || (want == Want::Replace && self.protected().iter().any(|listed| listed.target.starts_with(folded)))
    }

    fn secrets(&self) -> &[ListedName] {
        self.secrets.get_or_init(|| {
            // The user's own settings of an agent hold its API keys.
            let settings = self.agents_user_folders().map(|folder| ListedName::of(folder.join("settings.json")));
            let listed = self.listed_folders().flat_map(|folder| lists::secrets_in(folder, self.deadline));
            listed.chain(settings).collect()
        })
    }

    fn protected(&self) -> &[ListedName] {
        self.protected.get_or_init(|| {
            let mut found: Vec<ListedName> = self.own_files.iter().cloned().map(ListedName::of).collect();
            found.extend(self.listed_folders().flat_map(|folder| lists::protected_in(folder, self.deadline)));
            found.extend(self.agents_user_folders().map(ListedName::of));
            for path in git::obeyed(self.places()) {
                found.extend(lists::with_links_inside(path, 1, self.deadline));
            }
            found
        })
    }

    /// A variable may have moved them to any name.
    fn agents_user_folders(&self) -> impl Iterator<Item = PathBuf> {
        agents::ALL.iter().map(|dialect| dialect.user_folder(self.places()))
    }

    /// Names above the project do not count inside it: a project may live in `.claude/worktrees`.
    fn names_that_count<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        path.ancestors().take_while(|&part| Some(part) != self.places().project())
    }

    /// The folders in which the links of listed names are followed.
    fn listed_folders(&self) -> impl Iterator<Item = &Path> {
        self.places().project().into_iter().chain([self.places().home.as_path()])
    }

    /// As with names, a target above the project does not count inside it. The project's own `.claude -> ..` does.
    fn lies_in(&self, listed: &ListedName, path: &Path, folded: &Path) -> bool {
        let is_around = |project: &Path| {
            path.starts_with(project)
                && !listed.name.starts_with(project)
                && project.parent().is_some_and(|above| lists::fold(above).starts_with(&listed.target))
        };
        folded.starts_with(&listed.target) && !self.places().project().is_some_and(is_around)
    }
}

impl GrantedPath {
    /// The grant that a user would write to open this very path.
    fn spelling(path: &Path) -> Self {
        Self { path: path.into(), spelled: Some(path.into()), single_file: false, writable: true }
    }

    /// A write grant that does not exist yet needs the folders above it.
    fn needs_folder(&self, path: &Path) -> bool {
        self.writable && self.spelled.is_some() && self.path != path && self.path.starts_with(path)
    }
}
