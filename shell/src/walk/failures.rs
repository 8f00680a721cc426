//! Commands that fail for want of a folder.
//!
//! A walk takes each folder to exist and lists it, unless its site says that it is missing. The command then certainly
//! fails, and the walk leaves out what `&&`, `if`, `exit` or `set -e` keeps from running.

use super::Walker;
use crate::{Location, Options, Word};

impl Walker<'_> {
    /// Whether the command that needs `folder` is taken to succeed.
    pub(super) fn assume(&mut self, folder: Location) -> bool {
        let Some(site) = self.site else {
            return true;
        };
        if site.missing().contains(&folder) {
            return false;
        }
        let is_known =
            site.cwd().is_some_and(|cwd| cwd.below(&folder).is_some()) || self.made_folders.contains(&folder);
        if !is_known && self.budget.spend(self.assumed_folders.len() * 8) && !self.assumed_folders.contains(&folder) {
            self.assumed_folders.push(folder);
        }
        true
    }

    /// Where `path` leads from the current directory, if the walk has a site and both are known.
    pub(super) fn locate(&self, path: &str) -> Option<Location> {
        self.site?;
        let start = if path.starts_with('/') { "/" } else { self.state.directory.as_deref()? };
        start.starts_with('/').then(|| Location::new(start).join(path))
    }

    pub(super) fn fail(&mut self) {
        self.state.has_failed = true;
        self.state.exited |= self.state.exits_on_failure && !self.is_tested;
    }

    /// Fails on `-d folder`, given as the operands of a test, if the folder is missing.
    pub(super) fn test_folder(&mut self, operands: &[Word]) {
        if self.follows_failures()
            && let [option, path] = operands
            && matches!(option.literal(), Some("-d" | "-e"))
            && let Some(folder) = path.literal().and_then(|path| self.locate(path))
            && self.site.is_some_and(|site| site.missing().contains(&folder))
        {
            self.fail();
        }
    }

    /// Follows the `-e` and `+e` of `set`.
    pub(super) fn set_options(&mut self, args: &[Word]) {
        if args.iter().any(|arg| arg.literal().is_none_or(|text| text.starts_with('+'))) {
            let may_be_e = |arg: &Word| arg.literal().is_none_or(|text| text == "errexit" || is_plus_e(text));
            self.state.exits_on_failure &= !args.iter().any(may_be_e);
        } else {
            let options = Options::parse_leading(args, "o=");
            self.state.exits_on_failure |= options.has("e") || options.values("o").any(|name| name.text() == "errexit");
        }
    }

    /// Whether some folder is missing, so that commands which cannot run are left out.
    pub(super) fn follows_failures(&self) -> bool {
        self.site.is_some_and(|site| !site.missing().is_empty())
    }

    /// Runs `walk`, whose status is tested if `is_tested`.
    pub(super) fn tested(&mut self, is_tested: bool, walk: impl FnOnce(&mut Self)) {
        let before = self.is_tested;
        self.is_tested |= is_tested;
        walk(self);
        self.is_tested = before;
    }
}

fn is_plus_e(option: &str) -> bool {
    option.starts_with('+') && option.contains('e')
}
