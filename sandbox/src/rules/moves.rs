//! When a link or a rename leads nowhere. Each gives files names under which nobody opened them.

use std::path::Path;

use hookcell_protocol::names::fold;

use super::{PathRules, Want};
use crate::os::files;

const LIB64: &str = "lib64";

/// Whether the last name is one that Python's program goes by.
pub(super) fn is_python(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let version = name.strip_prefix("python").or(name.strip_prefix("𝜋thon"));
    version.is_some_and(|version| version.chars().all(|letter| matches!(letter, '0'..='9' | '.' | 't')))
}

impl PathRules {
    /// Whether the path lies in an agent's folder, where a grant opens only data.
    pub(crate) fn takes_only_data(&self, path: &Path) -> bool {
        !self.reach.is_private(path) && self.is_protected(path, &fold(path), Want::Write, None)
    }

    /// Whether the name is why some hook would not see the file, or not whole. A second name would outlast its grant.
    pub(crate) fn is_guarded_by_name(&self, path: &Path) -> bool {
        self.is_secret(path, &fold(path), None)
            || self.format_with_credentials(path).is_some()
            || self.require_whole_lists().is_err()
    }

    /// Whether a folder may go from one name to the other, given that each name in it may.
    ///
    /// Another hook can add a name as it moves. So whatever could be added at `from` must be as harmless at `to`.
    pub(crate) fn may_move_folder(&self, from: &Path, to: &Path) -> bool {
        let is_plain = |folder: &Path| {
            [Want::Remove, Want::Replace, Want::MakeFolder].into_iter().all(|want| self.check(folder, want).is_ok())
                && !self.is_guarded_by_name(folder)
                && !self.decides_names_below(folder)
        };
        is_plain(from) && is_plain(to) && (self.takes_only_data(from) || !self.takes_only_data(to))
    }

    /// Whether a file may be renamed, instead of copied from its handle. A rename takes whatever has the name by then,
    /// and another hook can swap in a folder, a link, or a file with a second name elsewhere.
    pub(crate) fn may_move_by_name(&self, from: &Path, to: &Path) -> bool {
        if self.is_state(from) || self.is_state(to) {
            return self.is_state(from) && self.is_state(to);
        }
        // Of a command's private folders, only the one that it shares with nobody gets here.
        if self.reach.is_private(from) {
            return true;
        }
        let may_be_link = from.ends_with(LIB64) || is_python(from);
        !self.reach.is_private(to) && !may_be_link && self.may_move_folder(from, to)
    }

    /// Whether a symbolic link is one of those that a Python environment needs: `bin/python` to an installed Python or
    /// to the next such link, and `lib64` to `lib`. Any other could lead a tool that comes later out of the grants. No
    /// tool writes through the first kind, and the second stays in its folder, as a link can never be moved.
    pub(crate) fn is_link_of_venv(&self, link: &Path, target: &Path) -> bool {
        let is_installed = |path: &Path| self.is_installed(path) && self.check(path, Want::Write).is_err();
        let (Some(folder), is_neighbour) = (link.parent(), target.file_name() == Some(target.as_os_str())) else {
            return false;
        };
        if self.takes_only_data(link) {
            return false;
        }
        let next = folder.join(target);
        if link.ends_with(LIB64) && target.as_os_str() == "lib" {
            return !next.is_symlink() && self.may_move_folder(&next, link);
        }
        let end = files::resolve(&next);
        // Through any folder of the hook's, the link could be led elsewhere later.
        let is_fixed = || files::is_normal(target) && is_installed(target);
        folder.ends_with("bin")
            && [link, target, &end].into_iter().all(is_python)
            && (is_neighbour || is_fixed())
            && is_installed(&end)
            && end.is_file()
    }

    /// As `.config` does for `.config/git`, and any folder above the project.
    fn decides_names_below(&self, folder: &Path) -> bool {
        let (off_limits, workspace, folded) = (self.off_limits(), self.workspace(), fold(folder));
        let mut paired = off_limits.secrets.in_folders().chain(off_limits.never_writable.in_folders());
        paired.any(|(first, _)| folded.ends_with(first))
            || self.secrets().iter().any(|secret| secret.target.starts_with(&folded))
            || [&workspace.root, &workspace.home, &workspace.state].iter().any(|own| fold(own).starts_with(&folded))
    }
}
