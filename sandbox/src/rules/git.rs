//! Where git keeps a repository and its settings, and what those settings make it run. Git itself is not asked: it
//! would run what the project chooses.

use std::path::{Path, PathBuf};

use crate::Workspace;
use crate::os::git::{self, Checkout, pointer};
use crate::os::{files, shortage};
use crate::{limits, text};

const USER_FILES: [&str; 2] = [".gitconfig", ".config/git/config"];
/// Included files that are read in all, however they include each other.
const MOST_FILES: usize = 32;

/// Where the checkout that holds the project says that its repository is. Its own files could name any folder.
struct Claim {
    top: PathBuf,
    /// `.git`, or where that file points.
    own: PathBuf,
    /// What all worktrees share.
    common: PathBuf,
}

impl Claim {
    fn of(workspace: &Workspace) -> Option<Self> {
        let top = workspace.project()?.ancestors().find(|folder| git::is_checkout(folder))?;
        let link = top.join(".git");
        let own = pointer(&link, "gitdir:").unwrap_or_else(|| files::resolve(&link));
        let common = pointer(&own.join("commondir"), "").unwrap_or_else(|| own.clone());
        Some(Self { top: top.to_owned(), own, common })
    }

    /// The git folder, if it is in the checkout or points back to it, as a worktree's and a submodule's do.
    fn confirmed(&self, workspace: &Workspace) -> Option<PathBuf> {
        let points_back = |setting: &Setting| {
            setting.key == "core.worktree" && files::resolve(&self.own.join(&setting.value)) == self.top
        };
        let folder = match Checkout::at(&self.top) {
            Some(checkout) => checkout.shared_folder,
            None if read_all(vec![self.own.join("config")], workspace).1.iter().any(points_back) => self.own.clone(),
            None => return None,
        };
        let is_repository = folder.join("HEAD").is_file() && folder.join("objects").is_dir();
        (is_repository || folder == self.top.join(".git")).then_some(folder)
    }
}

/// The folders of `@git`: the repository, and the `.git` that leads to it.
pub fn repository(workspace: &Workspace) -> Vec<PathBuf> {
    let Some(claim) = Claim::of(workspace) else { return Vec::new() };
    claim.confirmed(workspace).map_or(Vec::new(), |folder| vec![folder, claim.top.join(".git")])
}

/// The files of `@git`: the user's settings, and those that they name. No variable moves them.
pub fn user_settings(workspace: &Workspace) -> Vec<PathBuf> {
    let (mut found, settings) = read_all(USER_FILES.map(|name| workspace.home.join(name)).into(), workspace);
    found.extend([".config/git/ignore", ".config/git/attributes"].map(|name| workspace.home.join(name)));
    for Setting { key, value } in settings {
        if key == "core.excludesfile" || key == "core.attributesfile" {
            found.push(files::absolute(&value, &workspace.home, &workspace.home));
        }
    }
    found
}

/// The repository's folders, every settings file, and the hooks and the monitor that those name.
pub fn obeyed(workspace: &Workspace) -> Vec<PathBuf> {
    let checkout = Claim::of(workspace);
    let mut found = Vec::from_iter(checkout.iter().flat_map(|claim| [claim.own.clone(), claim.common.clone()]));
    let (settings_files, settings) = read_all(first_files(workspace, checkout.as_ref()), workspace);
    found.extend(settings_files);

    let top = checkout.as_ref().map_or(&workspace.root, |checkout| &checkout.top);
    for Setting { key, value } in settings {
        let is_program = key == "core.fsmonitor" && value.contains('/');
        if !value.is_empty() && (is_program || key == "core.hookspath" || key == "init.templatedir") {
            found.push(files::absolute(&value, top, &workspace.home));
        }
    }
    // `hooksPath = /dev/null` is the usual way to turn hooks off.
    found.retain(|path| !path.starts_with("/dev"));
    found
}

/// The settings files that git reads without being told of them.
fn first_files(workspace: &Workspace, checkout: Option<&Claim>) -> Vec<PathBuf> {
    let mut files = Vec::from(USER_FILES.map(|name| workspace.home.join(name)));
    files.extend(workspace.variables.path("XDG_CONFIG_HOME").map(|folder| folder.join("git/config")));
    files.extend(workspace.variables.path("GIT_CONFIG_GLOBAL").map(PathBuf::from));
    files.retain(|file| file.is_absolute());
    files.push("/etc/gitconfig".into());
    if let Some(Claim { own, common, .. }) = checkout {
        files.extend([common.join("config"), own.join("config.worktree")]);
    }
    files
}

/// Where git's credentials may be, whatever the names. The paths have no links.
#[derive(Default)]
pub struct Files {
    /// The repository's folder.
    pub folder: Option<PathBuf>,
    /// Every settings file, also those of the other worktrees and of the submodules.
    pub settings: Vec<PathBuf>,
}

impl Files {
    pub fn of(workspace: &Workspace) -> Self {
        let checkout = Claim::of(workspace);
        let mut first = first_files(workspace, checkout.as_ref());
        let folder = checkout.map(|claim| claim.common);
        first.extend(folder.iter().flat_map(|folder| inner_settings(folder)));
        let (mut settings, _) = read_all(first, workspace);
        settings.retain(|file| file.is_file());
        Self { folder, settings: settings.iter().map(|file| files::resolve(file)).collect() }
    }
}

/// The settings of a repository's worktrees and submodules. A submodule's name may have slashes.
fn inner_settings(repository: &Path) -> Vec<PathBuf> {
    const MOST_FOLDERS: usize = 512;
    let holders = |folder: &Path| ["modules", "worktrees"].map(|name| folder.join(name));
    let (mut found, mut pending) = (vec![repository.join("config.worktree")], Vec::from(holders(repository)));
    for _ in 0..MOST_FOLDERS {
        let Some(folder) = pending.pop() else { break };
        let entries = shortage::entries(&folder).take(MOST_FOLDERS);
        for inner in entries.map(|entry| entry.path()) {
            if inner.join("HEAD").is_file() {
                found.extend([inner.join("config"), inner.join("config.worktree")]);
                pending.extend(holders(&inner));
            } else {
                pending.push(inner);
            }
        }
    }
    found.truncate(2 * MOST_FOLDERS);
    found
}

struct Setting {
    /// `section.name` in lower case, without the subsection.
    key: String,
    value: String,
}

/// These files and all that they include, under any condition, and what they say.
fn read_all(mut paths: Vec<PathBuf>, workspace: &Workspace) -> (Vec<PathBuf>, Vec<Setting>) {
    let mut settings = Vec::new();
    let most = paths.len() + MOST_FILES;
    for index in 0..most {
        let Some(path) = paths.get(index).cloned() else { break };
        let bytes = files::read_regular(&path, limits::MIB).unwrap_or_default();
        for setting in parse(&text::decode(&bytes)) {
            if setting.key == "include.path" || setting.key == "includeif.path" {
                paths.push(files::absolute(&setting.value, path.parent().unwrap_or(&path), &workspace.home));
            }
            settings.push(setting);
        }
    }
    paths.truncate(most);
    (paths, settings)
}

fn parse(text: &str) -> Vec<Setting> {
    let (mut settings, mut section) = (Vec::new(), String::new());
    for mut line in text.replace("\\\n", "").lines().map(str::trim) {
        if let Some(header) = line.strip_prefix('[') {
            section = header.split([' ', '\t', '.', ']']).next().unwrap_or_default().to_ascii_lowercase();
            let end = if header.contains('"') { header.split_once("\"]") } else { None };
            line = end.or(header.split_once(']')).map_or("", |(_, rest)| rest);
        }
        if let Some((name, value)) = line.split_once('=') {
            let key = format!("{section}.{}", name.trim().to_ascii_lowercase());
            settings.push(Setting { key, value: unquoted(value) });
        }
    }
    settings
}

/// A value without its quotes, its escapes and the comment after it.
fn unquoted(value: &str) -> String {
    let (mut plain, mut is_quoted) = (String::new(), false);
    let mut letters = value.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '"' => is_quoted = !is_quoted,
            '\\' => plain.extend(letters.next()),
            '#' | ';' if !is_quoted => break,
            _ => plain.push(letter),
        }
    }
    plain.trim().to_owned()
}
