//! What `confine` does for a package alone: the review before any settings name it, and the way out of the sandbox.

use super::super::{Result, block_on};
use super::choice::Accept;
use super::review;
use super::unit::Unit;
use crate::model::Hook;
use crate::runtime::Runtime;
use crate::tools::grant_proposals::{History, Review};
use crate::tools::packages::terms::{Term, Terms};

/// What a package was found to need beyond its entry.
pub struct Needs {
    pub accepted: Terms,
    pub declined: Terms,
}

/// `None` if the person does not want it.
pub fn review_package(hooks: &[Hook], is_new: bool, accept: Accept, runtime: &Runtime) -> Result<Option<Needs>> {
    let unit = Unit::of_package(hooks, is_new);
    let Some((choice, _)) = review::decide(&unit, accept, &History::read(runtime.stores())?, runtime)? else {
        return Ok(None);
    };
    let shared = choice.without.into_iter().map(|entry| Term::Without { hook: None, entry });
    let own = choice.own_without.into_iter();
    let own = own.map(|(member, entry)| Term::Without { hook: Some(unit.package.hooks[member].name.clone()), entry });
    let accepted = choice.grants.into_iter().map(Term::Grant).chain(shared).chain(own).collect();
    Ok(Some(Needs { accepted, declined: choice.declined.into_iter().map(Term::Grant).collect() }))
}

/// What a review would propose for these hooks. It shows nothing.
pub fn proposed_for(hooks: &[Hook], runtime: &Runtime) -> Result<Terms> {
    let (unit, history) = (Unit::of_package(hooks, false), History::read(runtime.stores())?);
    if unit.package.hooks.is_empty() {
        return Ok(Terms::default());
    }
    let mut review = Review::new(&unit.package, &history, runtime);
    block_on(review.play(&|_, _| {}))??;
    if review.wants_hosts() {
        block_on(review.play_online(&[], &|_, _| {}))??;
    }
    Ok(review.findings().proposals.into_iter().map(|proposal| Term::Grant(proposal.grant)).collect())
}
