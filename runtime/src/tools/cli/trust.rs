//! `hookcell trust`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::packages::trusting::Fetched;
use super::scope::Scope;
use super::terminal::{self, BOLD};
use super::trust_pins::{self, PinFlags};
use super::{Result, describe, prepare, trust_central, trust_hosted};
use crate::agents::hosting::Hosting;
use crate::base::{Digest, text};
use crate::model::{Hook, Source};
use crate::runtime::{Options, Runtime};
use crate::settings::Settings;
use crate::settings::hosted::grants;
use crate::store::Stores;
use crate::tools::inventory::Approvable;
use crate::trust::hosting::{self, unconfined};
use crate::trust::{Approval, Approvals, FileProposal, Policies, ProjectFolder, Projects, Proposal};

/// Review the project's hooks, and approve them to run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell trust")]
pub struct Trust {
    /// Approve whatever is there, without asking
    #[arg(long, short)]
    yes: bool,
    /// Approve without asking, but only this exact state
    #[arg(long, value_name = "SHA256")]
    digest: Option<Digest>,
    /// Forget every approval of this repository, and of plugins
    #[arg(long, conflicts_with = "digest")]
    revoke: bool,
    /// Also record all that is approved here in this policy file, so that it runs for everyone
    #[arg(long, value_name = "POLICY", conflicts_with = "revoke")]
    into: Option<PathBuf>,
    #[command(flatten)]
    pins: PinFlags,
}

impl Trust {
    pub fn run(self, scope: &Scope) -> Result {
        if !scope.settings.is_empty() {
            return Err("a file given with --settings needs no approval; leave the flag out".into());
        }
        if self.revoke {
            return revoke(&project_stores(&scope.options())?, &scope.hosted_agents());
        }
        let scope = &Scope { is_review: self.into.is_some(), ..scope.clone() };
        let states = self.approve(scope)?;
        if let Some(policy) = &self.into {
            trust_central::record(policy, &states, self.yes, scope)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Returns the states of the project's files that it approved.
    fn approve(&self, scope: &Scope) -> Result<Vec<Approval>> {
        let stores = project_stores(&scope.options())?;
        let agents = scope.hosted_agents();
        let mut out = terminal::stdout();
        let mut read = Settings::default();
        let policies = Policies::read(&scope.policy, &stores, &mut read);
        let central = if scope.is_review { read.central.for_review() } else { read.central };
        if central.approves_any() {
            // Loading adopts what they approve.
            scope.load()?;
        }
        let mut hosted = Approvable::gather(&agents, &stores);
        hosted.problems.iter().for_each(|problem| terminal::warn(problem));
        let mut own = match Proposal::gather(&ProjectFolder::own(&stores)) {
            Err(_) if stores.places.project().is_none() && (!hosted.is_empty() || scope.is_review) => None,
            proposal => Some(proposal?),
        };
        if let Some(own) = own.as_ref().filter(|own| own.is_empty() && hosted.is_empty() && self.digest.is_none()) {
            if !scope.is_review {
                writeln!(out, "There is nothing to approve: {:?} does not exist.", own.files[0].path)?;
            }
            return Ok(Vec::new());
        }
        self.pins.apply(&mut proposals(&mut own, &mut hosted))?;
        let digests = Digests::of(own.as_ref(), &hosted);
        if self.digest.is_some_and(|named| named == digests.of_commit && named != digests.of_all) {
            leave_out_personal(&mut own, &mut hosted);
        }
        let refused = trust_central::leave_to_policy(&mut out, &mut own, &mut hosted, &central)?;
        if let Some(proposal) = &own {
            show_all(&mut out, proposal)?;
        }
        hosted.show(&mut out, &stores)?;
        digests.show(&mut out)?;
        let digest = digests.of_commit;
        if let Some(expected) = self.digest.filter(|expected| ![digest, digests.of_all].contains(expected)) {
            return Err(format!(
                "the project's hooks have the digest {digest}, not {expected}, so nothing was approved; review them"
            )
            .into());
        }
        let has_flag = self.yes || self.digest.is_some();
        let fetched = own.as_ref().map(|own| Fetched::of(&mut out, own, has_flag)).transpose()?;
        let is_unchanged = own.iter().flat_map(|own| &own.files).all(FileProposal::is_unchanged);
        if !(has_flag || (is_unchanged && hosted.is_unchanged())) {
            ask(&mut out, &mut own, &mut hosted)?;
        }
        fetched.map(Fetched::keep).transpose()?;
        if !agents.is_empty() {
            // Loading ties each `unconfined` that is new to the code that was approved before this.
            scope.load()?;
        }
        let files = own.iter().chain(&hosted.projects).flat_map(|proposal| &proposal.files);
        let states: Vec<Approval> = files.filter_map(|file| Some(file.now.as_ref()?.0.clone())).collect();
        if let Some(own) = own.filter(|own| !own.is_empty() || hosted.is_empty()) {
            own.approve()?;
        }
        let approved = hosted.changed_packages();
        hosted.approve(&stores)?;
        if !refused.is_empty() {
            return Err(format!("{}; ask your administrator", refused.join("; ")).into());
        }
        writeln!(out, "Approved.")?;
        let runtime = Runtime::load(scope.options().project(&stores.places.root))?;
        prepare::components(&runtime, |hook| hook.origin.source.is_in_project())?;
        if agents.is_empty() {
            return Ok(states);
        }
        let has_person = !self.yes && self.digest.is_none() && std::io::stdin().is_terminal();
        trust_hosted::settle_unconfined(&mut out, &scope.load()?, &policies, has_person)?;
        if has_person {
            trust_hosted::review(&approved, scope)?;
        }
        Ok(states)
    }
}

fn proposals<'a>(own: &'a mut Option<Proposal>, hosted: &'a mut Approvable) -> Vec<&'a mut Proposal> {
    own.iter_mut().chain(&mut hosted.projects).collect()
}

struct Digests {
    of_commit: Digest,
    of_all: Digest,
}

impl Digests {
    fn of(own: Option<&Proposal>, hosted: &Approvable) -> Self {
        Self { of_commit: hosted.digest_of_commit(own), of_all: hosted.digest_of_all(own) }
    }

    fn show(&self, out: &mut impl Write) -> std::io::Result<()> {
        writeln!(out, "Digest: {}", self.of_commit)?;
        if self.of_all != self.of_commit {
            writeln!(out, "With your plugins and local settings: {}", self.of_all)?;
        }
        Ok(())
    }
}

/// A digest approves no more than it names.
fn leave_out_personal(own: &mut Option<Proposal>, hosted: &mut Approvable) {
    hosted.plugins.clear();
    for proposal in proposals(own, hosted) {
        proposal.files.retain(|file| file.source == Source::Project);
    }
}

/// Anything but a yes is an error.
fn ask(out: &mut impl Write, own: &mut Option<Proposal>, hosted: &mut Approvable) -> Result<()> {
    const QUESTION: &str = "Run these hooks?";
    if std::io::stdin().is_terminal() && trust_pins::has_any(&proposals(own, hosted)) {
        match terminal::read_answer(QUESTION, "y/N, or u to unpin a file")?.as_str() {
            "y" | "yes" => return Ok(()),
            "u" | "unpin" => trust_pins::choose(&mut proposals(own, hosted))?,
            _ => return Err(terminal::DECLINED.into()),
        }
        Digests::of(own.as_ref(), hosted).show(out)?;
    }
    terminal::confirm(QUESTION, false, "--yes or --digest")
}

fn revoke(stores: &Stores, agents: &[&'static Hosting]) -> Result {
    let mut out = terminal::stdout();
    let mut revoked = Approvals::revoke(&ProjectFolder::own(stores))?;
    for project in agents.iter().flat_map(|agent| Projects::of_agent(agent, stores).found) {
        revoked |= Approvals::revoke(&project.folder)?;
    }
    let said = if revoked { "Revoked every approval of" } else { "Nothing was approved for" };
    writeln!(out, "{said} {:?}.", stores.places.root)?;
    if hosting::revoke_plugins(stores)? {
        writeln!(out, "Revoked every approval of a plugin.")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The nearest folder that has settings, or approvals in force.
fn project_stores(options: &Options) -> Result<Stores> {
    let stores = options.stores()?;
    if options.project.is_some() {
        return Ok(stores);
    }
    match Projects::around_start(&stores).found.first() {
        Some(nearest) => Ok(stores.moved_to(Some(nearest.root()))),
        None => Ok(stores),
    }
}

pub(super) fn show_all(out: &mut impl Write, proposal: &Proposal) -> Result<()> {
    proposal.files.iter().try_for_each(|file| show(out, file, proposal))?;
    trust_pins::show(out, proposal)
}

/// With the grants that the user's settings give to those that are hosted.
pub(super) fn described(hooks: &[Hook], approval: &Approval, stores: &Stores) -> String {
    let mut hooks = hooks.to_vec();
    grants::apply(&mut hooks, stores);
    let policies = Policies::read(&[], stores, &mut Settings::default());
    for hook in hooks.iter_mut().filter(|_| policies.key_against_unconfined().is_none()) {
        if !unconfined::wishes([&*hook], &policies, stores).is_empty() {
            hook.rules.sandbox = None;
        }
    }
    let mut text = String::new();
    for (at, (hook, files)) in hooks.iter().zip(&approval.files).enumerate() {
        // A project's hooks are compared line by line with the last approval, so each lists its own grants.
        text += &match hooks[..at].last().filter(|_| approval.source == Source::Plugin) {
            Some(above) => describe::in_plugin(hook, files, above),
            None => describe::hook(hook, files),
        };
        text.push('\n');
    }
    text
}

fn show(out: &mut impl Write, file: &FileProposal, proposal: &Proposal) -> Result<()> {
    if file.now.is_none() && file.before.is_none() {
        return Ok(());
    }
    for diagnostic in &file.diagnostics {
        terminal::diagnostic(out, diagnostic)?;
    }
    let described = |state: &Option<(Approval, Vec<Hook>)>| -> String {
        state.iter().map(|(approval, hooks)| described(hooks, approval, proposal.stores())).collect()
    };
    let now = described(&file.now);
    writeln!(out, "{BOLD}{}{BOLD:#}\n", text::visible(&file.path.to_string_lossy()))?;
    write!(out, "{}", if now.is_empty() { "No hooks.\n\n" } else { &now })?;
    let Some((before, _)) = &file.before else { return Ok(()) };
    if file.is_unchanged() {
        return Ok(writeln!(out, "Nothing has changed since the last approval.\n")?);
    }
    writeln!(out, "{BOLD}Changed since the last approval:{BOLD:#}")?;
    terminal::diff(out, &described(&file.before), &now)?;

    let by_name = |approval: &Approval| -> std::collections::BTreeMap<_, _> {
        approval.files.iter().flatten().filter_map(|(name, seal)| Some((name.clone(), (*seal)?.sha256))).collect()
    };
    let old_files = by_name(before);
    let content = |digest| String::from_utf8(proposal.content(digest)?).ok();
    for (name, digest) in file.now.iter().flat_map(|(approval, _)| by_name(approval)) {
        if let Some(&old) = old_files.get(&name).filter(|&&old| old != digest)
            && let (Some(old), Some(new)) = (content(old), content(digest))
        {
            writeln!(out, "{BOLD}Changed in {}:{BOLD:#}", text::visible(&name))?;
            terminal::diff(out, &old, &new)?;
        }
    }
    Ok(())
}
