//! Which readable files may hold credentials among their settings. `docs/reference/names.md` repeats the names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use hookcell_protocol::names::NameList;

use super::credentials::Format;
use super::{GrantedPath, PathRules, git};
use crate::os::files::lies_in;

/// These count outside the project, whose own files a hook is there to check.
#[rustfmt::skip]
const OF_TOOLS: &[(Format, &[&str])] = &[
    (Format::Pairs, &[
        "npmrc", "*yarnrc", ".yarnrc*", "pnpm/rc", "pnpm/config.yaml", "pnpm/auth.ini", "*bunfig.toml",
        "pip.conf", "pip.ini", "*distutils.cfg", "uv.toml", "uv-receipt.toml", "pypoetry/auth.toml", "pypoetry/config.toml",
        "*condarc", "*mambarc", "condarc.d/*", "conda-meta/state", "activate.d/*",
        "sbtopts", "jvmopts", ".nodenv/vars", ".pyenv/vars", ".rbenv/vars",
        "gradle.properties", "init.gradle*", "init.d/*.gradle", "init.d/*.gradle.kts",
        "*gemrc", "composer/auth.json", ".composer/auth.json", "go.env", "go/env",
        "*mise.toml", "mise/config*", "mise/settings.toml", ".cargo/config*", "cargo/config*", "cargo/credentials*",
        "apt/auth.conf", "auth.conf.d/*", "apt.conf", "apt.conf.d/*", "yum.conf", "dnf.conf", "yum.repos.d/*.repo", "nix.conf",
        "netrc", "*wgetrc", "*curlrc", "*hgrc", "etc/environment",
    ]),
    (Format::Xml, &["conf/settings.xml", "maven/settings.xml", ".m2/settings*.xml", "settings-security.xml", "nuget.config", "tomcat-users.xml"]),
    (Format::Urls, &[
        "sources.list", "sources.list.d/*", "apk/repositories", "conda-meta/*", "pkgs/urls*", "repodata_record.json",
        "direct_url.json", "pipx_metadata.json",
    ]),
];
/// A tool writes a login into these, and projects do not commit them. They count anywhere.
const UNTRACKED: &[&str] = &[".bundle/config", ".hg/hgrc", ".venv/pip.conf", "venv/pip.conf", "bin/postactivate"];
/// These count anywhere too.
const OF_GIT: &[&str] = &["*gitconfig", ".gitconfig*", "gitconfig.d/*", "git/config", ".gitmodules", ".lfsconfig"];
/// How the name of a repository's folder ends.
const GIT_FOLDER: &[u8] = b".git/";

impl PathRules {
    pub(super) fn git_files(&self) -> &git::Files {
        self.listed(&self.git_files, || git::Files::of(self.workspace()))
    }

    /// How to find the credentials in the file at `path`, unless it has none by its name, or a grant spells it.
    pub(crate) fn format_with_credentials(&self, path: &Path) -> Option<Format> {
        let format = self.format_by_name(path).or_else(|| self.format_by_use(path))?;
        let is_own = self.is_state(path) || self.reach.is_private(path);
        let is_spelled = !self.reach.learns && self.reach.grants.iter().any(|grant| self.spells(grant, path));
        (!is_own && !is_spelled).then_some(format)
    }

    /// Whether it is the project's, and none of git's own files.
    pub(crate) fn is_in_work_tree(&self, path: &Path) -> bool {
        let is_gits = || {
            path.iter().any(|name| name == ".git") || self.git_files().folder.iter().any(|folder| lies_in(path, folder))
        };
        self.workspace().is_in_project(path) && !is_gits()
    }

    /// `~/.gitconfig` may be a link of the user's. A link in the project unlocks nothing.
    fn spells(&self, grant: &GrantedPath, path: &Path) -> bool {
        let Some(spelled) = grant.exact_spelling().filter(|_| grant.path == path) else { return false };
        spelled == path || (!self.workspace().is_in_project(spelled) && self.format_by_name(spelled).is_some())
    }

    fn format_by_name(&self, path: &Path) -> Option<Format> {
        static GIT: LazyLock<NameList<'static>> = LazyLock::new(|| NameList::new(OF_GIT));
        static TOOLS: LazyLock<Vec<(Format, NameList<'static>)>> =
            LazyLock::new(|| OF_TOOLS.iter().map(|(format, names)| (*format, NameList::new(names))).collect());
        static OF_CHECKOUTS: LazyLock<NameList<'static>> = LazyLock::new(|| NameList::new(UNTRACKED));
        if GIT.holds(path) {
            return Some(Format::Git);
        }
        if OF_CHECKOUTS.holds(path) {
            return Some(Format::Pairs);
        }
        let bytes = path.as_os_str().as_encoded_bytes();
        let top = bytes.windows(GIT_FOLDER.len()).rposition(|piece| piece == GIT_FOLDER);
        let top = top.map(|at| Path::new(OsStr::from_bytes(&bytes[..at + GIT_FOLDER.len()])));
        if let Some(format) = top.and_then(|top| in_git_folder(path, top)) {
            return Some(format);
        }
        if self.workspace().is_in_project(path) {
            return None;
        }
        TOOLS.iter().find(|(_, names)| names.holds(path)).map(|(format, _)| *format)
    }

    /// Git's settings may include a file of any name. Only a hook that uses a grant pays for finding those.
    fn format_by_use(&self, path: &Path) -> Option<Format> {
        if !self.reach.reads_freely && !self.reach.grants.iter().any(|grant| grant.covers(path)) {
            return None;
        }
        let used = self.git_files();
        if used.settings.iter().any(|file| file == path) {
            return Some(Format::Git);
        }
        in_git_folder(path, used.folder.as_deref().filter(|folder| lies_in(path, folder))?)
    }
}

/// A reflog keeps the command line of a pull, with its URL.
fn in_git_folder(path: &Path, folder: &Path) -> Option<Format> {
    let inside = path.strip_prefix(folder).ok()?;
    let name = inside.file_name()?.to_string_lossy().to_ascii_lowercase();
    if name.starts_with("config") {
        return Some(Format::Git);
    }
    let is_log = inside.iter().any(|part| part.eq_ignore_ascii_case("logs"));
    let is_remote = inside.starts_with("remotes") || inside.starts_with("branches");
    (is_log || is_remote || name == "fetch_head" || name.contains("credentials")).then_some(Format::Urls)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_publishes_the_names() {
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/names.md")).unwrap();
        for entry in super::OF_TOOLS.iter().flat_map(|(_, names)| *names).chain(super::UNTRACKED).chain(super::OF_GIT) {
            assert!(manual.contains(&format!("`{entry}`")), "the manual lacks {entry}");
        }
    }
}
