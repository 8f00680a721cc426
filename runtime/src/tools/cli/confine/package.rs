//! What `confine` does for a package alone: the review before any settings name it, and the way out of the sandbox.

use std::io::Write;

use super::super::{Result, block_on, terminal};
use super::choice::Accept;
use super::entry::{self, Key, Level};
use super::review;
use super::unit::Unit;
use crate::base::text;
use crate::model::{Hook, Source};
use crate::runtime::Runtime;
use crate::settings::hosted::grants::UNCONFINED;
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

/// A hook of the package that has this name, or a hook of this name.
pub fn named<'a>(name: &str, runtime: &'a Runtime) -> Option<&'a Hook> {
    let hooks = || runtime.settings().hooks.iter().filter(|hook| !hook.origin.stands_in());
    let by_package = hooks().find(|hook| hook.origin.pinned.as_ref().is_some_and(|pinned| pinned.name == name));
    by_package.or_else(|| hooks().find(|hook| hook.name == name && hook.origin.pinned.is_some()))
}

/// Asks the person at the terminal, and lets all scripts of this hook's package run unconfined.
pub fn let_out(hook: &Hook, runtime: &Runtime) -> Result<()> {
    let name = text::visible(hook.origin.pinned.as_ref().map_or(&hook.name, |pinned| &pinned.name));
    if !matches!(hook.origin.source, Source::User | Source::Settings) {
        return Err(format!("{name} is not in your own settings, so you cannot let it out; add it there").into());
    }
    terminal::confirm(&unconfined_question(&name), false, "")?;
    entry::write(&[Key { hook, level: Level::Package, name: UNCONFINED, value: true.into() }], runtime)?;
    Ok(writeln!(terminal::stdout(), "{name} runs UNSANDBOXED, as it is pinned now.")?)
}

pub fn unconfined_question(name: &str) -> String {
    format!("Run all hooks of {name} UNSANDBOXED, so that they can do anything that you can?")
}
