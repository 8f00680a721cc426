//! A person lets a package, a plugin or a project's file out of the sandbox: with `--unconfined`, or when a review offers that.

use std::io::Write;

use super::super::destination::SettingsFile;
use super::super::scope::Scope;
use super::super::{Result, terminal};
use super::choice::Accept;
use super::entry::{self, Key, Level};
use super::unit::Unit;
use crate::backend::confine;
use crate::base::text;
use crate::model::{Handler, Hook, Hosted, Source};
use crate::runtime::Runtime;
use crate::settings::hosted::grants::{UNCONFINED, place_of, place_of_package};
use crate::tools::grant_proposals::Members;
use crate::trust::hosting::unconfined::{self, Wish};

/// `name` is that of a hook, or of its plugin or file.
pub fn run(name: &str, scope: &Scope) -> Result<()> {
    require_person()?;
    let runtime = scope.load()?;
    if let Some(key) = runtime.policies().key_against_unconfined() {
        return Err(format!("the policy lets no hosted hook run unconfined ({key}); ask your administrator").into());
    }
    if let Some(hook) = of_package_named(name, &runtime) {
        return let_package_out(hook, &runtime);
    }
    let named: Vec<&Hosted> = commands(&runtime)
        .filter(|(hook, package)| hook.name == name || package.origin == name)
        .map(|(_, package)| package)
        .collect();
    let Some(&package) = named.first() else {
        let fix = "`hookcell list` shows the names, and `hookcell trust` approves";
        return Err(
            format!("no approved hook of a plugin or of an agent's project file is named {name:?}; {fix}").into()
        );
    };
    if let Some(other) = named.iter().find(|other| other.origin != package.origin) {
        let one = &package.origin;
        let other = &other.origin;
        return Err(format!("both {one:?} and {other:?} have a hook named {name:?}; name one of those instead").into());
    }
    terminal::confirm(&question(&package.origin), false, "")?;
    record(package, &runtime)
}

/// Says so if the sandbox cannot serve these hooks, and offers a person the way out. Returns whether it was taken.
pub fn offer(unit: &Unit<'_>, daemons: &Members, accept: Accept, runtime: &Runtime) -> Result<bool> {
    let mut out = terminal::stdout();
    let first = unit.package.hooks[0];
    if let Some(member) = daemons.first() {
        let name = &unit.package.hooks[*member].name;
        writeln!(out, "    {name} listens or leaves a process running, which no confined hook can")?;
    }
    let is_needed = !daemons.is_empty() || (confine::obstacle().is_some() && unit.package.commands().next().is_some());
    if is_needed && first.origin.pinned.is_some() && first.origin.source == Source::User {
        let name = shlex::try_quote(&unit.label)?;
        writeln!(
            out,
            "    once it is added, a person can run it with no sandbox, by `hookcell confine {name} --unconfined`"
        )?;
    }
    let is_others = unit.level == Level::Package && first.origin.source != Source::User && unit.package.is_approved;
    let Some(package) = first.origin.hosted.as_deref().filter(|_| is_needed && is_others) else { return Ok(false) };
    if let Some(key) = runtime.policies().key_against_unconfined() {
        writeln!(out, "    the policy lets no hosted hook run unconfined ({key})")?;
        return Ok(false);
    }
    if accept != Accept::Asking || !terminal::has_person() {
        let name = shlex::try_quote(&unit.label)?;
        writeln!(out, "    only a person can run it with no sandbox, by `hookcell confine {name} --unconfined`")?;
        return Ok(false);
    }
    let is_taken = terminal::ask(&question(&package.origin))?;
    if is_taken {
        record(package, runtime)?;
    }
    Ok(is_taken)
}

/// A hook of the package that has this name, or a hook of this name.
fn of_package_named<'a>(name: &str, runtime: &'a Runtime) -> Option<&'a Hook> {
    let hooks = || runtime.settings().hooks.iter().filter(|hook| !hook.origin.stands_in());
    let by_package = hooks().find(|hook| hook.origin.pinned.as_ref().is_some_and(|pinned| pinned.name == name));
    by_package.or_else(|| hooks().find(|hook| hook.name == name && hook.origin.pinned.is_some()))
}

/// Asks the person at the terminal, and lets all scripts of this hook's package run unconfined.
fn let_package_out(hook: &Hook, runtime: &Runtime) -> Result<()> {
    let name = text::visible(hook.origin.pinned.as_ref().map_or(&hook.name, |pinned| &pinned.name));
    if !matches!(hook.origin.source, Source::User | Source::Settings) {
        return Err(format!("{name} is not in your own settings, so you cannot let it out; add it there").into());
    }
    terminal::confirm(&question(&name), false, "")?;
    entry::write(&[Key { hook, level: Level::Package, name: UNCONFINED, value: true.into() }], runtime)?;
    Ok(writeln!(terminal::stdout(), "{name} runs UNSANDBOXED, as it is pinned now.")?)
}

pub fn question(name: &str) -> String {
    format!("Run all hooks of {} UNSANDBOXED, so that they can do anything that you can?", text::visible(name))
}

pub fn require_person() -> Result<()> {
    if terminal::has_person() {
        return Ok(());
    }
    Err("only a person can choose --unconfined, so run this on a terminal".into())
}

/// Notes that a person has chosen `unconfined` for all hooks of this package. Call it only after a yes on a terminal.
fn record(package: &Hosted, runtime: &Runtime) -> Result<()> {
    let is_same = |other: &Hosted| other.agent == package.agent && other.origin == package.origin;
    let hooks = commands(runtime).filter(|(_, other)| is_same(other)).map(|(hook, _)| hook).collect();
    let wish = Wish { package, hooks };
    let stores = runtime.stores();
    unconfined::choose(&wish, stores)?;

    SettingsFile::of_user(stores).change(|target| {
        let written = target.editor.value();
        // An entry for one command would win over that of the package.
        let own = wish.hooks.iter().filter_map(|hook| place_of(hook, stores));
        let own = own.filter(|(_, pointer)| written.pointer(pointer).is_some());
        for (_, pointer) in own.chain(wish.hooks.first().and_then(|hook| place_of_package(hook, stores))) {
            target.editor.set_at(&format!("{pointer}/{UNCONFINED}"), &true.into());
        }
        Ok(target.change())
    })?;
    let shown = text::visible(&package.origin);
    Ok(writeln!(terminal::stdout(), "{shown} runs UNSANDBOXED in {}, as it is approved now.", package.agent)?)
}

/// The hosted commands in force that are not the user's own.
fn commands(runtime: &Runtime) -> impl Iterator<Item = (&Hook, &Hosted)> {
    let is_others = |hook: &&Hook| matches!(hook.handler, Handler::Command(_)) && hook.origin.source != Source::User;
    runtime.settings().hooks.iter().filter(is_others).filter_map(|hook| Some((hook, hook.origin.hosted.as_deref()?)))
}
