//! Settles each of a hook's needs: it is granted, or the hook does without, or it stays open.
//!
//! Doing without can blind a guard, so only a person decides that, and no flag that accepts proposals.

use std::io;

use hookcell_protocol::Grant;

use super::super::{describe, terminal};
use crate::base::text;
use crate::model::Hindrance;
use crate::os::Places;
use crate::tools::grant_proposals::Findings;

/// More questions about single paths than this would not be read.
const MOST_ASKED: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Accept {
    Asking,
    Harmless,
    All,
}

#[derive(Default)]
pub struct Choice {
    pub grants: Vec<Grant>,
    /// Entries for `without`.
    pub without: Vec<String>,
    /// The entries that would settle the rest.
    pub open: Vec<String>,
    pub marked_left_out: usize,
}

impl Choice {
    pub fn make(findings: &Findings, accept: Accept, places: &Places) -> io::Result<Self> {
        let (mut choice, asks) = (Self::default(), accept == Accept::Asking);
        let mut lacks = Vec::new();
        for proposal in &findings.proposals {
            if proposal.is_harmless || accept == Accept::All || (asks && is_granted(&proposal.grant, "")?) {
                choice.grants.push(proposal.grant.clone());
            } else {
                choice.marked_left_out += 1;
                lacks.extend(Hindrance::lack_of(&proposal.grant, places));
            }
        }
        for (index, closed) in findings.closed.iter().enumerate() {
            match &closed.grant {
                Some(grant) if asks && index < MOST_ASKED && is_granted(grant, ", a SECRET")? => {
                    choice.grants.push(grant.clone())
                }
                _ => lacks.push(closed.clone()),
            }
        }
        for entry in lacks.iter().map(|lack| lack.without().to_owned()) {
            if choice.without.contains(&entry) || choice.open.contains(&entry) {
                continue;
            }
            let question = format!(
                "Does it do its job without {}? Until you say so, it cannot be relied on.",
                text::visible(&entry)
            );
            if asks && terminal::ask(&question)? {
                choice.without.push(entry);
            } else {
                choice.open.push(entry);
            }
        }
        Ok(choice)
    }
}

fn is_granted(grant: &Grant, remark: &str) -> io::Result<bool> {
    terminal::ask(&format!("Also: it {}{remark}?", text::visible(&describe::grant(grant))))
}
