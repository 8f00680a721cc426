//! One review: plays the session, shows what was found, and plays again for as long as an accepted host leads further.

use std::io::{self, Write};

use hookcell_protocol::Grant;
use indexmap::{IndexMap, IndexSet};

use super::super::terminal::{self, BOLD, YELLOW, count};
use super::super::{Result, block_on, describe, interrupted};
use super::choice::{Accept, Choice};
use super::entry::Level;
use super::unconfined;
use super::unit::Unit;
use crate::base::text;
use crate::model::Hook;
use crate::runtime::Runtime;
use crate::tools::grant_proposals::{Closed, History, Played, Proposal, Review};
use crate::tools::packages::terms::{Term, Terms};

/// One to learn of the first host, and then a package index, the host of its files, and two more.
const MOST_REPLAYS: usize = 5;
const LINES_SHOWN: usize = 10;

/// The review of a package that no settings name yet. `None` if the person does not want it.
pub fn of_package(hooks: &[Hook], is_new: bool, accept: Accept, runtime: &Runtime) -> Result<Option<Choice>> {
    decide(&Unit::of_package(hooks, is_new), accept, &History::read(runtime.stores())?, runtime)
}

/// What a review would propose for these hooks. It shows nothing.
pub fn proposed_for(hooks: &[Hook], runtime: &Runtime) -> Result<Terms> {
    let unit = Unit::of_package(hooks, false);
    let history = History::read(runtime.stores())?;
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

/// `None` if the person wants it left as it is.
pub fn decide(unit: &Unit<'_>, accept: Accept, history: &History, runtime: &Runtime) -> Result<Option<Choice>> {
    let mut review = Review::new(&unit.package, history, runtime);
    let played = play(&mut review, unit, None)?;
    let mut findings = review.findings();
    let mut choice = Choice::default();
    choice.was_tried = played.trials > 0;
    show_heading(unit, &played)?;
    show(unit, &findings.proposals, &findings.closed, &played)?;
    if unconfined::offer(unit, &findings.daemons, accept, runtime)? {
        return Ok(None);
    }
    let has_news = choice.was_tried && (unit.is_new() || !findings.proposals.is_empty());
    let has_marked = findings.proposals.iter().any(|proposal| !proposal.is_harmless);
    let question =
        format!("Confine {}{}?", unit.label, if has_marked { ", with the grants that are not marked" } else { "" });
    if accept == Accept::Asking && has_news && !terminal::ask(&question)? {
        return Ok(None);
    }
    choice.decide_grants(&findings.proposals, accept)?;
    choice.decide_folders(&findings.folders, accept, runtime.places_of(unit.package.hooks[0]))?;

    let mut played_with = 0;
    for round in 0..MOST_REPLAYS {
        let grants = choice.grants();
        let has_host = grants.iter().any(|grant| matches!(grant, Grant::Net(_)));
        let leads_further = grants[played_with..].iter().any(|grant| matches!(grant, Grant::Net(_) | Grant::Read(_)));
        let is_due = if round == 0 { review.wants_hosts() } else { has_host && leads_further };
        if !is_due {
            break;
        }
        played_with = grants.len();
        let played = play(&mut review, unit, Some(&grants))?;
        let known = std::mem::replace(&mut findings, review.findings()).closed;
        findings.proposals.retain(|proposal| !choice.has_seen(&proposal.grant));
        let mut closed = findings.closed.clone();
        closed.retain(|new| known.iter().all(|old| old.hindrance.refusal != new.hindrance.refusal));
        let granted = if has_host { "hosts" } else { "grants" };
        writeln!(terminal::stdout(), "  With its {granted}, in {}:", count(played.trials, "trial"))?;
        show(unit, &findings.proposals, &closed, &played)?;
        choice.decide_grants(&findings.proposals, accept)?;
    }
    choice.decide_lacks(&findings.closed, &unit.package, accept, runtime.places_of(unit.package.hooks[0]))?;
    warn_of_open(unit, &choice, accept)?;
    Ok(Some(choice))
}

/// Online, if anything has been `accepted`.
fn play(review: &mut Review<'_>, unit: &Unit<'_>, accepted: Option<&[Grant]>) -> Result<Played> {
    let bar = terminal::progress("{spinner} Trying {msg}: {pos}/{len} ({elapsed})", 0).with_message(unit.label.clone());
    let progress = |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let playing = async {
        match accepted {
            Some(accepted) => review.play_online(accepted, &progress).await,
            None => review.play(&progress).await,
        }
    };
    let until_interrupted = async {
        tokio::select! {
            played = playing => Some(played),
            () = interrupted() => None,
        }
    };
    let played = crate::os::signals::with_interrupts_heard(|| block_on(until_interrupted))?;
    bar.finish_and_clear();
    let played = played.ok_or("a signal ended the run")?;
    played.map_err(|failure| format!("cannot try hook \"{}\", so it was left as it is: {failure}", unit.label).into())
}

fn show_heading(unit: &Unit<'_>, played: &Played) -> io::Result<()> {
    let label = &unit.label;
    let hooks = &unit.package.hooks;
    let trials = count(played.trials, "trial");
    let about = match unit.level {
        Level::Package => format!("({})", count(hooks.len(), "hook")),
        Level::Own => format!("on {} ({})", text::excerpt(&hooks[0].event), hooks[0].origin.location),
    };
    writeln!(terminal::stdout(), "{BOLD}{label}{BOLD:#} {about}, in {trials}")
}

fn show(unit: &Unit<'_>, proposals: &[Proposal], closed: &[Closed], played: &Played) -> io::Result<()> {
    let mut out = terminal::stdout();
    let hooks = &unit.package.hooks;
    if proposals.is_empty() && closed.is_empty() {
        writeln!(out, "    needs nothing more")?;
    }
    let mut variables = Vec::new();
    for proposal in proposals {
        let mark = if proposal.is_harmless { " " } else { "!" };
        match &proposal.grant {
            Grant::Env(name) => variables.push(name.as_str()),
            grant => writeln!(out, "  {YELLOW}{mark}{YELLOW:#} {}", text::visible(&describe::grant(grant)))?,
        }
    }
    if !variables.is_empty() {
        let plural = if variables.len() == 1 { "" } else { "s" };
        writeln!(out, "  {YELLOW}!{YELLOW:#} may read the variable{plural} {}", text::visible(&variables.join(", ")))?;
    }
    for (index, Closed { hindrance, members }) in closed.iter().enumerate() {
        let path = text::excerpt(&hindrance.refusal.path);
        let reason = text::visible(&hindrance.refusal.reason);
        match members.first() {
            Some(member) if hindrance.kept_it_from_running() => {
                writeln!(out, "    does not run: {}: {reason}", hooks[*member].name)?
            }
            _ if index < LINES_SHOWN => writeln!(out, "    stays refused: {path}: {reason}")?,
            _ => {}
        }
    }
    if closed.len() > LINES_SHOWN {
        writeln!(out, "    stays refused: {} in all", count(closed.len(), "thing"))?;
    }
    for (member, failure) in played.failures.iter().take(LINES_SHOWN) {
        writeln!(out, "    may need more, as a trial of {} ended early: {failure}", hooks[*member].name)?;
    }
    if played.left_out > 0 {
        writeln!(out, "    may need more, as there was no time for {}", count(played.left_out, "further trial"))?;
    }
    Ok(())
}

fn warn_of_open(unit: &Unit<'_>, choice: &Choice, accept: Accept) -> Result<()> {
    if !choice.declined.is_empty() && accept != Accept::Asking {
        terminal::warn(&format!(
            "{} was not given {}, and may not work without; read it, then run `hookcell confine {} --accept-all`",
            unit.label,
            count(choice.declined.len(), "marked grant"),
            shlex::try_quote(&unit.label)?,
        ));
    }
    // What all of its hooks lack is settled for the package, and the rest for one hook at a time.
    let mut by_name: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for (entry, members) in &choice.open {
        let mut names: Vec<&str> = members.iter().map(|member| unit.package.hooks[*member].name.as_str()).collect();
        if members.len() >= unit.package.commands().count().max(2) {
            names = vec![&unit.label];
        }
        for name in names {
            by_name.entry(name).or_default().insert(entry);
        }
    }
    for (name, entries) in by_name {
        let flags = shlex::try_join(entries.into_iter().flat_map(|entry| ["--without", entry]))?;
        terminal::warn(&format!(
            "{name} cannot be relied on while it is refused something, so before a tool call you are asked; if it does \
             its job all the same, run `hookcell confine {} {flags}`",
            shlex::try_quote(name)?
        ));
    }
    Ok(())
}
