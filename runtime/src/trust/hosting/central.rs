//! A plugin that a policy approves is kept like one that its user did, so an update loses no guard. That copy counts only
//! while the policy lists it.

use std::io;

use jiff::Timestamp;

use super::versions::{Record, Version};
use super::{HostedPlugin, PluginProposal, tree};
use crate::base::Digest;
use crate::model::Reviewed;
use crate::settings::central::{Central, Standing};
use crate::settings::{Settings, Withheld};
use crate::store::Stores;
use crate::store::fingerprint::Memo;
use crate::trust::approval;
use crate::trust::central::{ASK_ADMINISTRATOR, RUN_TRUST};

/// What a policy knows a version by. The hooks are part of it, as a marketplace can declare them outside the plugin.
fn digest_of(files: Digest, hooks: Digest) -> Digest {
    Digest::of_parts([files.as_bytes(), hooks.as_bytes()])
}

impl Version {
    pub(super) fn reviewed(&self) -> Reviewed {
        Reviewed { digest: digest_of(self.tree, self.approval.entries), by_policy: self.approval.by_policy }
    }
}

impl PluginProposal {
    pub fn digest(&self) -> Digest {
        digest_of(self.tree.digest(), self.now.entries)
    }
}

impl HostedPlugin {
    /// Its approvals, with only the versions that the policies uphold.
    pub(super) fn upheld_record(&self, central: &Central, stores: &Stores) -> io::Result<Record> {
        let mut record = self.shelf(stores).read()?;
        record.versions.retain(|version| central.upholds(version.reviewed()));
        if !record.approvals.is_empty() && matches!(self.standing(central, stores), Standing::Refused(_)) {
            record.approvals.clear();
        }
        Ok(record)
    }

    /// Why its files do not run as they are now, and what the user can do about that.
    pub(super) fn why_waiting(&self, central: &Central, stores: &Stores) -> (Withheld, &'static str) {
        match self.standing(central, stores) {
            Standing::Refused(why) => (why, ASK_ADMINISTRATOR),
            Standing::Approved | Standing::Open => (Withheld::Untrusted, RUN_TRUST),
        }
    }

    /// For files that are no stored version. Says whether a policy approves them, and their hooks were added.
    pub(super) fn adopt(&self, settings: &mut Settings, stores: &Stores) -> io::Result<bool> {
        if !settings.central.approves_any() || self.standing(&settings.central, stores) != Standing::Approved {
            return Ok(false);
        }
        // They are read anew, as a remembered digest is the user's to change.
        let mut proposal = self.clone().propose(stores)?;
        if !settings.central.approves(proposal.digest()) {
            return Ok(false);
        }
        proposal.now.by_policy = true;
        let version = Version { approval: proposal.now.clone(), tree: proposal.tree.digest(), outline: None };
        let mut root = self.plugin.root.clone();
        if !stores.reads_only {
            proposal.approve(stores)?;
            root = self.shelf(stores).copy_of(&version);
        }
        settings.hooks.extend(self.running(&self.hooks, &version.approval, Some(version.reviewed()), &root, stores)?);
        Ok(true)
    }

    /// Of the files as they seem to be now.
    fn standing(&self, central: &Central, stores: &Stores) -> Standing {
        if central.is_silent() {
            return Standing::Open;
        }
        let small = tree::look_over(&self.plugin.root, stores).map(|look| look.digest);
        let files = small.or_else(|| self.large_digest(stores));
        central.standing(files.map(|files| digest_of(files, approval::entries(&self.hooks))))
    }

    /// Reading a large plugin at each event would take too long, so one that looks the same is read once an hour.
    fn large_digest(&self, stores: &Stores) -> Option<Digest> {
        let name = format!("large-{}", tree::outline(&self.plugin.root));
        let memo = Memo { cache: stores.cache().ok(), name, stamp: (Timestamp::now().as_second() / 3600).to_string() };
        if let Some(known) = memo.read() {
            return known.parse().ok();
        }
        let digest = tree::Tree::read(&self.plugin.root).ok().map(|tree| tree.digest());
        memo.write(&digest.map(String::from).unwrap_or_default());
        digest
    }
}
