//! The part of `hookcell trust` that is about locked-down agents: the project's hooks in their files, and their plugins.

use std::collections::BTreeSet;
use std::io::Write;

use clap::{Args, FromArgMatches};

use super::confine::Confine;
use super::scope::Scope;
use super::terminal::{self, BOLD};
use super::{Result, trust};
use crate::base::text;
use crate::runtime::Runtime;
use crate::store::Stores;
use crate::tools::inventory::{Approvable, Inventory};
use crate::trust::Policies;
use crate::trust::hosting::{FolderProposal, PluginProposal, unconfined};

/// An update may change thousands of files.
const CHANGES_NAMED: usize = 40;

impl Approvable {
    pub fn show(&self, out: &mut impl Write, stores: &Stores) -> Result<()> {
        for proposal in &self.projects {
            trust::show_all(out, proposal)?;
        }
        for plugin in &self.plugins {
            show_plugin(out, plugin, stores)?;
        }
        if let Some(folders) = &self.folders {
            writeln!(out, "{BOLD}Under lock-down, these variables will say where your own folders are:{BOLD:#}")?;
            for (name, folder) in folders.variables() {
                writeln!(out, "    {name}={folder:?}")?;
            }
            writeln!(out, "{}", if folders.variables().is_empty() { "    none\n" } else { "" })?;
        }
        Ok(())
    }

    pub fn approve(self, stores: &Stores) -> Result<()> {
        for proposal in self.projects {
            proposal.approve()?;
        }
        for plugin in self.plugins {
            plugin.approve(stores)?;
        }
        Ok(self.folders.map_or(Ok(()), FolderProposal::approve)?)
    }
}

fn show_plugin(out: &mut impl Write, proposal: &PluginProposal, stores: &Stores) -> Result<()> {
    let plugin = &proposal.hosted.plugin;
    let title = proposal.hosted.agent.agent.title;
    write!(out, "{BOLD}The {title} {} {}{BOLD:#}", plugin.noun(), text::visible(&plugin.id))?;
    if proposal.is_approved() {
        return Ok(writeln!(out, " is approved as it is.\n")?);
    }
    if proposal.hosted.hooks.is_empty() {
        return Ok(writeln!(out, " no longer has hooks, so those that were approved will stop.\n")?);
    }
    writeln!(out, "\nThe approval covers all of its files.")?;
    writeln!(out, "In every project, its hooks may also read {:?} and write {:?}.\n", plugin.root, plugin.data)?;
    write!(out, "{}", trust::described(&proposal.hosted.hooks, &proposal.now, stores))?;
    let Some(changed) = proposal.changes(stores) else { return Ok(()) };
    let mut changes: Vec<String> = changed.has_other_hooks.then(|| "its list of hooks".into()).into_iter().collect();
    match &changed.files {
        Some(files) => {
            let named = files.iter().take(CHANGES_NAMED);
            changes.extend(named.map(|file| format!("./{}", text::visible(&file.to_string_lossy()))));
            let more = files.len().saturating_sub(CHANGES_NAMED);
            changes.extend((more > 0).then(|| terminal::count(more, "more file")));
        }
        None => changes.push("maybe any file, as the approved copy cannot be read".into()),
    }
    Ok(writeln!(out, "{BOLD}Changed since the last approval:{BOLD:#} {}\n", changes.join(", "))?)
}

/// Goes on to `hookcell confine` for each of these packages that is confined. The approval stands whatever comes of it.
pub fn review(packages: &BTreeSet<String>, scope: &Scope) -> Result<()> {
    let runtime = scope.load()?;
    let unconfined = Inventory::of(&runtime).unconfined_packages();
    for package in packages.iter().filter(|package| !unconfined.contains(package.as_str())) {
        let words =
            Confine::augment_args(clap::Command::new("confine")).try_get_matches_from(["confine", "--", package])?;
        if let Err(error) = Confine::from_arg_matches(&words)?.run(scope) {
            return Err(format!("the hooks are approved, but {error}; to go on, run `hookcell confine`").into());
        }
    }
    Ok(())
}

/// Names the packages that run unconfined. If `may_ask`, a person can extend that to the code that is approved now.
pub fn settle_unconfined(out: &mut impl Write, runtime: &Runtime, policies: &Policies, may_ask: bool) -> Result<()> {
    for wish in unconfined::wishes(&runtime.settings().hooks, policies, runtime.stores()) {
        let name = text::visible(&wish.package.origin);
        if let Some(key) = policies.key_against_unconfined() {
            terminal::warn(&format!("{name} is set to run unconfined, which the policy refuses ({key})"));
            continue;
        }
        if wish.hooks.iter().any(|hook| hook.rules.sandbox.is_some()) {
            let question = format!("{name} is set to run unconfined. Let this code do anything that you can?");
            if !may_ask || !terminal::ask(&question)? {
                terminal::warn(&format!(
                    "the new code of {name} runs confined; to let it out, run `hookcell trust` on a terminal, with no flag"
                ));
                continue;
            }
            unconfined::choose(&wish, runtime.stores())?;
        }
        writeln!(out, "{name} runs UNSANDBOXED: it can do anything that you can.")?;
    }
    Ok(())
}
