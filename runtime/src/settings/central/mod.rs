//! What policies decide for everyone, by digest: `approved`, `requireApproval` and `revokedDigests`.
//!
//! A revocation in any policy wins. Else the highest policy that lists a digest decides, unless a higher one requires
//! its own approval. An entry is parsed only when it is looked up.

mod entry;
mod skim;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jsonc_parser::CollectOptions;

pub use self::entry::{Entry, Leeway, key_of};
use self::skim::Member;
use super::Withheld;
use super::keys::{BadValue, PolicyKeys, appears_twice};
use crate::base::Digest;
use crate::model::{Diagnostic, Document, Hook, Location, Reviewed, jsonc};

pub const KEY: &str = "approved";

/// In order of rank.
#[derive(Debug, Clone, Default)]
pub struct Central(Vec<Arc<Rulings>>);

/// Those of one policy.
#[derive(Debug)]
pub struct Rulings {
    document: Arc<Document>,
    unparsed: Vec<Member>,
    /// All entries, where skimming gave up.
    parsed: BTreeMap<Digest, Entry>,
    is_required: bool,
    revoked: BTreeSet<Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    Approved,
    Refused(Withheld),
    /// It is the user's to approve.
    Open,
}

impl Rulings {
    /// Also returns the rest of the policy, with all else on its own line and `approved` empty.
    pub fn take_from(document: Arc<Document>) -> (Self, Arc<Document>) {
        let text = &document.text;
        let (unparsed, rest) = match skim::approved(text) {
            None => (Vec::new(), Arc::clone(&document)),
            Some(skim::Skimmed { span, entries }) => {
                let breaks = "\n".repeat(memchr::memchr_iter(b'\n', text[span.clone()].as_bytes()).count());
                let rest = [&text[..=span.start], &breaks, &text[span.end - 1..]].concat();
                (entries, Document::new(&document.path, rest))
            }
        };
        (Self { unparsed, ..Self::none(document) }, rest)
    }

    fn none(document: Arc<Document>) -> Self {
        Self { document, unparsed: Vec::new(), parsed: BTreeMap::new(), is_required: false, revoked: BTreeSet::new() }
    }

    fn members(&self, digest: Digest) -> impl Iterator<Item = &Member> {
        let wanted = digest.to_string();
        self.unparsed.iter().filter(move |member| self.document.text[member.key.clone()].eq_ignore_ascii_case(&wanted))
    }

    fn lists(&self, digest: Digest) -> bool {
        self.members(digest).next().is_some() || self.parsed.contains_key(&digest)
    }

    fn entry(&self, digest: Digest) -> Option<Result<(Entry, Location), Diagnostic>> {
        let mut members = self.members(digest);
        match (members.next(), members.next()) {
            (_, Some(second)) => {
                Some(Err(self.document.at(second.key.clone()).error("this digest is approved twice", "keep one")))
            }
            (Some(member), None) => Some(self.parse(member)),
            (None, None) => Some(Ok((self.parsed.get(&digest)?.clone(), self.document.at(0..0)))),
        }
    }

    fn parse(&self, member: &Member) -> Result<(Entry, Location), Diagnostic> {
        let text = &self.document.text[member.value.clone()];
        let location = self.document.at(member.value.clone());
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &jsonc::SYNTAX);
        let not_json = |cause| location.error(format!("this entry is not valid JSON: {cause}"), "correct the syntax");
        let value = parsed.map_err(|error| not_json(error.kind().to_string()))?.value;
        let value = value.ok_or_else(|| not_json("it is empty".into()))?;
        if let Some(key) = value.as_object().and_then(jsonc::repeated_key) {
            return Err(appears_twice(key.as_str(), &location));
        }
        let example = r#"{"<digest>": {"name": "tally@market", "capabilities": {"read": ["."]}}}"#;
        let entry =
            serde_json::from_value(value.into()).map_err(|cause| BadValue { cause, example }.at(&location, KEY));
        Ok((entry?, location))
    }

    /// Those whose text holds `part`. One that does not parse is left out.
    fn entries_with(&self, part: &str) -> Vec<(Digest, Entry)> {
        let text = &self.document.text;
        let likely = self.unparsed.iter().filter(|member| text[member.value.clone()].contains(part));
        let read = |member: &Member| Some((text[member.key.clone()].parse().ok()?, self.parse(member).ok()?.0));
        likely.filter_map(read).chain(self.parsed.clone()).collect()
    }
}

fn digests_of(hook: &Hook) -> impl Iterator<Item = Digest> {
    let of_package = hook.origin.pinned.as_ref().map(|pinned| pinned.pin.sha256);
    hook.origin.reviewed.map(|reviewed| reviewed.digest).into_iter().chain(of_package)
}

impl Central {
    /// Adds the next policy. `keys` are what the rest of it holds.
    pub fn push(&mut self, rulings: Rulings, keys: &mut PolicyKeys) {
        self.0.push(Arc::new(Rulings {
            parsed: keys.approved.take().unwrap_or_default(),
            is_required: keys.require_approval == Some(true),
            revoked: keys.revoked.clone().unwrap_or_default(),
            ..rulings
        }));
    }

    /// The policies that rank above the one at this place.
    pub fn above(&self, rank: usize) -> Self {
        Self(self.0.iter().take(rank).cloned().collect())
    }

    /// Only their revocations, for one who tries hooks that they have yet to approve.
    pub fn for_review(&self) -> Self {
        let revocations = |policy: &Arc<Rulings>| {
            Arc::new(Rulings { revoked: policy.revoked.clone(), ..Rulings::none(Arc::clone(&policy.document)) })
        };
        Self(self.0.iter().map(revocations).collect())
    }

    pub fn approves_any(&self) -> bool {
        self.0.iter().any(|policy| !policy.unparsed.is_empty() || !policy.parsed.is_empty())
    }

    pub fn is_required(&self) -> bool {
        self.0.iter().any(|policy| policy.is_required)
    }

    pub fn is_silent(&self) -> bool {
        !self.approves_any() && !self.is_required() && self.0.iter().all(|policy| policy.revoked.is_empty())
    }

    /// The policies whose approval counts.
    fn approvers(&self) -> &[Arc<Rulings>] {
        let last = self.0.iter().position(|policy| policy.is_required);
        last.map_or(&self.0[..], |last| &self.0[..=last])
    }

    /// `None` is a hook that no digest names.
    pub fn standing(&self, digest: Option<Digest>) -> Standing {
        match digest {
            Some(digest) if self.0.iter().any(|policy| policy.revoked.contains(&digest)) => {
                Standing::Refused(Withheld::Revoked)
            }
            Some(digest) if self.approvers().iter().any(|policy| policy.lists(digest)) => Standing::Approved,
            _ if self.is_required() => Standing::Refused(Withheld::Unapproved),
            _ => Standing::Open,
        }
    }

    pub fn approves(&self, digest: Digest) -> bool {
        self.standing(Some(digest)) == Standing::Approved
    }

    /// The digest by which it is approved, if it is: that of its plugin or its project's file, or else of its package.
    pub fn approving(&self, hook: &Hook) -> Option<Digest> {
        digests_of(hook).find(|digest| self.approves(*digest))
    }

    pub fn revokes(&self, hook: &Hook) -> bool {
        digests_of(hook).any(|digest| self.standing(Some(digest)) == Standing::Refused(Withheld::Revoked))
    }

    /// Whether a stored approval still counts. One that a policy gave ends with its entry.
    pub fn upholds(&self, reviewed: Reviewed) -> bool {
        match self.standing(Some(reviewed.digest)) {
            Standing::Approved => true,
            Standing::Open => !reviewed.by_policy,
            Standing::Refused(_) => false,
        }
    }

    pub fn entry(&self, digest: Digest) -> Option<Result<(Entry, Location), Diagnostic>> {
        self.approvers().iter().find_map(|policy| policy.entry(digest))
    }

    /// The entries that are in force, but for some whose text lacks `part`.
    pub fn entries_with(&self, part: &str) -> Vec<(Digest, Entry)> {
        let all = self.approvers().iter().flat_map(|policy| policy.entries_with(part));
        all.filter(|(digest, _)| self.approves(*digest)).collect()
    }

    /// Whether some version of it is approved.
    pub fn knows(&self, name: &str) -> bool {
        self.entries_with(name).iter().any(|(_, entry)| entry.name == name)
    }

    /// Parses every entry, which a single event has no time for.
    pub fn mistakes(&self) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for policy in &self.0 {
            let mut seen = BTreeSet::new();
            for member in &policy.unparsed {
                let key = policy.document.at(member.key.clone());
                found.extend(match policy.document.text[member.key.clone()].parse::<Digest>() {
                    Err(cause) => {
                        Some(key.error(format!("bad digest: {cause}"), "write it with `hookcell trust --into`"))
                    }
                    Ok(digest) if !seen.insert(digest) => Some(key.error("this digest is approved twice", "keep one")),
                    Ok(_) => policy.parse(member).err(),
                });
            }
        }
        found
    }
}
