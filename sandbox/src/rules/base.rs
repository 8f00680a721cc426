//! What a confined program may reach without any grant: enough to run, and nothing of the user's.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hookcell_protocol::names::fold;

use super::{Lazy, OffLimits, Want};
use crate::Workspace;
use crate::os::files::{self, lies_in};

/// Starts the name of each confined program's temp folder and, after a dot, of a staged file. No hook sees another's.
pub const TEMP_PREFIX: &str = "hookcell-private-";

#[rustfmt::skip]
const PROGRAM_FOLDERS: &[&str] = &[
    "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib32", "/usr/lib64",
    "/usr/libexec", "/usr/share", "/usr/include", "/nix/store",
];
/// These also hold what is private, which root could read. So only what everyone may read counts.
const MIXED_FOLDERS: &[&str] = &[
    "/etc",
    "/usr/etc",
    "/opt",
    "/usr/local",
    "/snap",
    "/run/systemd/resolve",
    "/home/linuxbrew",
    "/var/lib/ca-certificates",
];

/// Under the home, or wherever `PATH` leads into one. Their settings are read without the credentials in them.
#[rustfmt::skip]
pub const TOOLCHAINS: &[&str] = &[
    ".pyenv", ".nvm", ".volta", ".fnm", ".nodenv", ".rbenv", ".asdf", ".rustup", ".cargo/bin", ".bun/bin", ".deno/bin",
    "go/bin", ".sdkman/candidates", ".npm-global", ".linuxbrew", "miniconda3", "miniforge3", "anaconda3",
    ".local/bin", ".local/lib", ".local/pipx/venvs", ".local/share/pipx/venvs", ".local/share/uv/python",
    ".local/share/uv/tools", ".local/share/mise", ".local/share/fnm", ".local/share/pnpm",
    ".config/go/env", ".tool-versions", ".python-version", ".nvmrc",
];

/// One of these, beside a `bin` on `PATH`, marks an installation of conda's, Python's, Node's, Ruby's or Java's.
const INSTALLATION_MARKS: &[&str] =
    &["conda-meta", "pyvenv.cfg", "bin/python3-config", "include/node", "lib/ruby", "lib/jvm.cfg"];
/// What is read of it. Anything else there may be the user's.
const INSTALLATION_PARTS: &[&str] = &["bin", "lib", "lib64", "libexec", "share", "ssl", "conf", "pyvenv.cfg"];

/// Every path here has its links resolved.
pub struct BaseReach {
    /// The temp folder, and the state folder if there is one. No rule applies inside them.
    private: Vec<PathBuf>,
    /// Looking for them can wait until the program is being started.
    toolchains: Lazy<Vec<PathBuf>>,
    pub(crate) scripts: Vec<PathBuf>,
    /// The folder of its package, which may lie where nothing else is visible.
    pub(crate) package: Option<PathBuf>,
    /// The project or the home, where it lies inside one of the system's folders, as `/opt/app` does.
    excluded: Vec<PathBuf>,
}

impl BaseReach {
    pub(crate) fn new(private: Vec<PathBuf>, workspace: &Workspace) -> Self {
        let owned = workspace.clone();
        let toolchains = Lazy::new(Box::new(move || toolchains(&owned)));
        let is_inside_system = |home: &&Path| MIXED_FOLDERS.iter().any(|folder| home.starts_with(folder));
        let home = Some(workspace.home.as_path()).filter(is_inside_system);
        let excluded = workspace.project().into_iter().chain(home).map(PathBuf::from).collect();
        Self { private, toolchains, scripts: Vec::new(), package: None, excluded }
    }

    /// Whether the folder is the system's, to which a script in it adds nothing.
    pub(crate) fn is_system(folder: &Path) -> bool {
        PROGRAM_FOLDERS.iter().any(|system| folder.starts_with(system))
            || MIXED_FOLDERS.iter().any(|system| Path::new(system).starts_with(folder))
    }

    pub(crate) fn private_folders(&self) -> &[PathBuf] {
        &self.private
    }

    /// Everything that [`Self::allows`] or a grant could let a program read lies in one of these.
    pub(crate) fn outer_bound<'a>(&'a self, granted: impl Iterator<Item = &'a Path>) -> Vec<&'a Path> {
        let own = self.private.iter().chain(&self.scripts).chain(&self.package).chain(&*self.toolchains);
        let mut bound: Vec<&Path> = own.map(PathBuf::as_path).chain(granted).collect();
        // Each costs the kernel a rule. The system's folders all stay, as one may be a link out of the folder above.
        bound.sort_unstable();
        bound.dedup_by(|inner, outer| lies_in(inner, outer));
        bound.extend(PROGRAM_FOLDERS.iter().chain(MIXED_FOLDERS).map(Path::new));
        bound
    }

    pub(crate) fn allows(&self, path: &Path, want: Want, is_secret: impl FnOnce() -> bool) -> bool {
        if let Some(folder) = self.private.iter().find(|folder| lies_in(path, folder)) {
            return path != folder || !matches!(want, Want::Remove | Want::Replace);
        }
        !want.changes() && self.holds(path) && !is_secret()
    }

    fn holds(&self, path: &Path) -> bool {
        if self.scripts.iter().any(|script| script == path) || self.package.iter().any(|own| lies_in(path, own)) {
            return true;
        }
        let excluded = self.excluded.iter().find(|folder| lies_in(path, folder));
        if let Some(toolchain) = self.toolchains.iter().find(|toolchain| lies_in(path, toolchain)) {
            return excluded.is_none_or(|excluded| toolchain.starts_with(excluded));
        }
        let is_in = |folders: &[&str]| folders.iter().any(|folder| lies_in(path, folder.as_ref()));
        excluded.is_none() && (is_in(PROGRAM_FOLDERS) || (is_in(MIXED_FOLDERS) && is_public(path)))
    }
}

fn toolchains(workspace: &Workspace) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = TOOLCHAINS.iter().map(|name| workspace.home.join(name)).collect();
    for folder in workspace.variables.program_folders().filter(|folder| !folder.starts_with(&workspace.home)) {
        let is_toolchain = |above: &&Path| TOOLCHAINS.iter().any(|name| above.ends_with(name));
        found.extend(folder.ancestors().find(is_toolchain).map(PathBuf::from));
    }
    // The project chooses its own links, so none of them makes a toolchain.
    found.retain(|path| !workspace.is_in_project(path) && path.exists());
    let mut toolchains: Vec<PathBuf> = found.iter().map(|path| files::resolve(path)).collect();
    toolchains.retain(|toolchain| !workspace.home.starts_with(toolchain));
    let prefixes = workspace.variables.program_folders().filter(|folder| folder.ends_with("bin"));
    for prefix in prefixes.filter_map(|folder| folder.parent().map(PathBuf::from)) {
        let is_listed = |folder: &Path| prefix.starts_with(folder);
        if !toolchains.iter().any(|known| is_listed(known)) && !MIXED_FOLDERS.iter().any(|top| is_listed(top.as_ref()))
        {
            toolchains.extend(installation(&prefix, workspace));
        }
    }
    toolchains
}

/// The parts of an installation that no list names. A part that is a link could lead anywhere.
fn installation(prefix: &Path, workspace: &Workspace) -> Vec<PathBuf> {
    if BaseReach::is_system(prefix) || !INSTALLATION_MARKS.iter().any(|mark| prefix.join(mark).exists()) {
        return Vec::new();
    }
    let mut is_projects = false;
    let prefix = files::resolve_noting(prefix, |step, _| is_projects |= workspace.is_in_project(step));
    // `~/.local/share` is where programs keep the user's data.
    let is_local = prefix.ends_with(".local") || prefix == files::resolve(&workspace.home.join(".local"));
    if is_projects || is_local || workspace.home.starts_with(&prefix) {
        return Vec::new();
    }
    let parts = INSTALLATION_PARTS.iter().map(|part| prefix.join(part));
    parts.filter(|part| part.symlink_metadata().is_ok_and(|found| !found.is_symlink())).collect()
}

/// Whether any user of the machine could read it.
fn is_public(path: &Path) -> bool {
    let has = |path: &Path, bit: u32| path.symlink_metadata().ok().is_none_or(|metadata| metadata.mode() & bit != 0);
    let mut above =
        path.ancestors().skip(1).take_while(|folder| !MIXED_FOLDERS.iter().any(|top| *folder == Path::new(top)));
    has(path, 0o004) && above.all(|folder| has(folder, 0o001))
}

/// Certificates are called `*.pem` as keys are, and every program that uses TLS reads them. Go's defaults are in
/// `go.env`, beside its `VERSION`, and are read without any credentials.
pub(super) fn has_secret_name(path: &Path, off_limits: &OffLimits) -> bool {
    let is_certificate = |part: &Path| {
        let text = fold(part).to_string_lossy().into_owned();
        let name = text.rsplit('/').next().unwrap_or_default();
        let is_among_certificates = ["ssl", "cert", "pki"].iter().any(|word| text.contains(word));
        name.ends_with(".pem") && is_among_certificates && !name.contains("key") && !text.contains("priv")
    };
    let is_of_go = |part: &Path| part == path && part.ends_with("go.env") && part.with_file_name("VERSION").exists();
    path.ancestors().any(|part| off_limits.is_secret(part) && !is_certificate(part) && !is_of_go(part))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_publishes_the_folders() {
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/confinement.md")).unwrap();
        for entry in [
            super::PROGRAM_FOLDERS,
            super::MIXED_FOLDERS,
            super::TOOLCHAINS,
            super::INSTALLATION_MARKS,
            super::INSTALLATION_PARTS,
        ]
        .concat()
        {
            assert!(manual.contains(&format!("`{entry}`")), "the manual lacks {entry}");
        }
    }
}
