//! The part of `hookcell trust` that is about a project's packages. Their sources have been shown by then.

use std::io::Write;

use super::super::{Result, terminal};
use super::show;
use crate::model::Hook;
use crate::settings::pinned::contents::Contents;
use crate::tools::packages::Staged;
use crate::tools::packages::overview::Overview;
use crate::trust::{FileProposal, Proposal, packages};

/// Packages that enter the store once they are approved.
#[derive(Default)]
pub struct Fetched(Vec<Staged>);

impl Fetched {
    /// Fetches those that are missing, and shows the hooks of each that is new. A source that is new is contacted only if
    /// a person agrees, or `is_settled` by a flag.
    pub fn of(out: &mut impl Write, proposal: &Proposal, is_settled: bool) -> Result<Self> {
        let mut fetched = Self::default();
        for file in &proposal.files {
            for hook in file.now.iter().flat_map(|(_, hooks)| hooks) {
                fetched.add(out, hook, file, proposal, is_settled)?;
            }
        }
        Ok(fetched)
    }

    fn add(
        &mut self,
        out: &mut impl Write,
        hook: &Hook,
        file: &FileProposal,
        proposal: &Proposal,
        is_settled: bool,
    ) -> Result<()> {
        let (Some(pinned), stores) = (&hook.origin.pinned, proposal.stores()) else { return Ok(()) };
        let mut approved = file.before.iter().flat_map(|(_, hooks)| hooks).filter_map(|old| old.origin.pinned.as_ref());
        let old = approved.find(|old| old.name == pinned.name);
        let stored = packages::find(pinned, file.source, stores).ok();
        let root = if let Some(root) = stored.filter(|root| packages::is_intact(root, pinned, stores)) {
            root
        } else {
            let is_known = old.is_some_and(|old| old.pin.address.source == pinned.pin.address.source);
            let question = format!("Fetch {} from {}?", pinned.name, pinned.pin.address);
            terminal::confirm(&question, is_settled || is_known, "--yes or --digest")?;
            let staged = super::fetching(None, &pinned.base, stores, |from| from.pinned(&pinned.pin))?;
            let root = staged.root.clone();
            self.0.push(staged);
            root
        };
        if old.is_some_and(|old| old.pin.sha256 == pinned.pin.sha256) {
            return Ok(());
        }
        let about = Overview::of(&root);
        show::heading(out, &pinned.name, &pinned.pin, &about)?;
        show::hooks(out, &Contents::read(&root, file.source, stores)?.hooks)?;
        if let Some(old_root) = old.and_then(|old| packages::find(old, file.source, stores).ok()) {
            show::changed_code(out, Some(&old_root), &root)?;
        }
        about.own_copies(&pinned.name, stores).iter().for_each(|copy| terminal::warn(copy));
        Ok(())
    }

    /// Comes before the approval, as a package that is approved and missing blocks tool calls.
    pub fn keep(self) -> Result<()> {
        Ok(self.0.into_iter().try_for_each(Staged::keep)?)
    }
}
