//! A person lets a plugin or a project's file out of the sandbox: with `--unconfined`, or when a review offers that.

use std::io::{self, IsTerminal, Write};

use serde_json::Value;

use super::super::scope::Scope;
use super::super::{Result, terminal};
use super::choice::Accept;
use super::entry::Level;
use super::package;
use super::unit::Unit;
use crate::backend::confine;
use crate::base::text;
use crate::model::{Handler, Hook, Hosted, Source};
use crate::runtime::Runtime;
use crate::settings::Settings;
use crate::settings::hosted::grants::{UNCONFINED, place_of, place_of_package};
use crate::tools::change::{Change, Lock};
use crate::tools::edit::Editor;
use crate::tools::grant_proposals::Members;
use crate::trust::Policies;
use crate::trust::hosting::unconfined::{self, Wish};

/// `name` is that of a hook, or of its plugin or file.
pub fn run(name: &str, scope: &Scope) -> Result<()> {
    if !io::stdin().is_terminal() {
        return Err("only a person can choose --unconfined, so run this on a terminal".into());
    }
    let runtime = scope.load()?;
    let policies = Policies::read(&scope.policy, runtime.stores(), &mut Settings::default());
    if let Some(key) = policies.key_against_unconfined() {
        return Err(format!("the policy lets no hosted hook run unconfined ({key}); ask your administrator").into());
    }
    if let Some(hook) = package::named(name, &runtime) {
        return package::let_out(hook, &runtime);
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
        let (one, other) = (&package.origin, &other.origin);
        return Err(format!("both {one:?} and {other:?} have a hook named {name:?}; name one of those instead").into());
    }
    terminal::confirm(&question(package), false, "")?;
    record(package, &runtime)
}

/// Says so if the sandbox cannot serve these hooks, and offers a person the way out. Returns whether it was taken.
pub fn offer(unit: &Unit<'_>, daemons: &Members, accept: Accept, runtime: &Runtime) -> Result<bool> {
    let (mut out, first) = (terminal::stdout(), unit.package.hooks[0]);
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
    if let Some(key) = Policies::read(&[], runtime.stores(), &mut Settings::default()).key_against_unconfined() {
        writeln!(out, "    the policy lets no hosted hook run unconfined ({key})")?;
        return Ok(false);
    }
    if accept != Accept::Asking || !io::stdin().is_terminal() {
        let name = shlex::try_quote(&unit.label)?;
        writeln!(out, "    only a person can run it with no sandbox, by `hookcell confine {name} --unconfined`")?;
        return Ok(false);
    }
    let is_taken = terminal::ask(&question(package))?;
    if is_taken {
        record(package, runtime)?;
    }
    Ok(is_taken)
}

fn question(package: &Hosted) -> String {
    package::unconfined_question(&text::visible(&package.origin))
}

/// Notes that a person has chosen `unconfined` for all hooks of this package. Call it only after a yes on a terminal.
fn record(package: &Hosted, runtime: &Runtime) -> Result<()> {
    let is_same = |other: &Hosted| other.agent == package.agent && other.origin == package.origin;
    let hooks = commands(runtime).filter(|(_, other)| is_same(other)).map(|(hook, _)| hook).collect();
    let (wish, stores) = (Wish { package, hooks }, runtime.stores());
    unconfined::choose(&wish, stores)?;

    let file = stores.user_file();
    let lock = Lock::take(&[&file], stores)?;
    let editor = Editor::open(&file)?;
    let written = editor.value();
    // An entry for one command would win over that of the package.
    let own = wish.hooks.iter().filter_map(|hook| place_of(hook, stores));
    let own = own.filter(|(_, pointer)| written.pointer(pointer).is_some());
    for (_, pointer) in own.chain(wish.hooks.first().and_then(|hook| place_of_package(hook, stores))) {
        editor.set_at(&format!("{pointer}/{UNCONFINED}"), &Value::Bool(true));
    }
    let mut change = Change::default();
    change.push(editor.step());
    change.apply(&lock, |_| Ok(()))?;
    let shown = text::visible(&package.origin);
    Ok(writeln!(terminal::stdout(), "{shown} runs UNSANDBOXED in {}, as it is approved now.", package.agent)?)
}

/// The hosted commands in force that are not the user's own.
fn commands(runtime: &Runtime) -> impl Iterator<Item = (&Hook, &Hosted)> {
    let is_others = |hook: &&Hook| matches!(hook.handler, Handler::Command(_)) && hook.origin.source != Source::User;
    runtime.settings().hooks.iter().filter(is_others).filter_map(|hook| Some((hook, hook.origin.hosted.as_deref()?)))
}
