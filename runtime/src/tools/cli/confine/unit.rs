//! What is reviewed together: all hooks of a plugin or of one of an agent's files, or else one hook by itself.

use std::io::Write;
use std::sync::Arc;

use hookcell_protocol::{Capabilities, Grant};
use serde_json::{Value, json};

use super::super::{Result, terminal};
use super::choice::{Choice, own_key};
use super::entry::{self, Key, Level};
use crate::base::text;
use crate::model::{Handler, Hook, Source, Without};
use crate::pipeline::doubt;
use crate::runtime::Runtime;
use crate::settings::Withheld;
use crate::settings::capabilities::default_grants;
use crate::tools::grant_proposals::Package;
use crate::tools::packages::terms;

pub struct Unit<'a> {
    /// What people call it.
    pub label: String,
    pub package: Package<'a>,
    /// Where its `capabilities` are written.
    pub level: Level,
    /// What that entry says. A policy may have added to that, or taken from it.
    written: Option<Capabilities>,
    /// The `without` of the package's entry.
    shared_without: Without,
    /// That of each hook's own entry, which takes its place.
    own_without: Vec<Option<Without>>,
}

impl<'a> Unit<'a> {
    /// A project's hook need not be approved: it is only ever tried in the sandbox.
    pub fn all(runtime: &'a Runtime) -> Result<Vec<Self>> {
        let settings = runtime.settings();
        let waiting = settings.withheld.iter().filter(|(_, why)| *why == Withheld::Untrusted);
        let hooks = settings.hooks.iter().map(|hook| (hook, true)).chain(waiting.map(|(hook, _)| (hook, false)));
        let mut units: Vec<Self> = Vec::new();
        for (hook, is_approved) in hooks.filter(|(hook, _)| hook.origin.source != Source::Policy) {
            if !is_reviewed(hook) {
                continue;
            }
            let Some(own) = entry::read(hook, Level::Own, runtime)? else { continue };
            let is_member = hook.origin.hosted.is_some() || hook.origin.pinned.is_some();
            let shared =
                if is_member { entry::read(hook, Level::Package, runtime)?.unwrap_or_default() } else { Value::Null };
            let is_in_package = is_member && own["capabilities"].is_null();
            let is_let_out = own["unconfined"] == true || shared["unconfined"] == true;
            if is_let_out && hook.rules.sandbox.is_none() {
                continue;
            }
            let known = units.iter().position(|unit| is_in_package && unit.takes(hook));
            if known.is_none() {
                let level = if is_in_package { Level::Package } else { Level::Own };
                units.push(Self::new(hook, level, &own, &shared)?);
            }
            let index = known.unwrap_or(units.len() - 1);
            let unit = &mut units[index];
            unit.package.hooks.push(hook);
            unit.package.is_approved &= is_approved;
            unit.own_without.push(serde_json::from_value(own["without"].clone())?);
        }
        Ok(units)
    }

    /// The hooks of a package, with what their entry would grant. It has no entry to save to.
    pub fn of_package(hooks: &'a [Hook], is_new: bool) -> Self {
        let hooks: Vec<&Hook> = hooks.iter().filter(|hook| is_reviewed(hook)).collect();
        let pinned = hooks.iter().find_map(|hook| hook.origin.pinned.as_deref());
        let (name, granted) =
            pinned.map(|pinned| (pinned.name.clone(), pinned.sandbox.capabilities.clone())).unwrap_or_default();
        Self {
            label: text::visible(&name).into(),
            written: (!is_new).then(|| granted.clone()),
            package: Package { name, hooks, granted, is_approved: true },
            level: Level::Package,
            shared_without: Without::default(),
            own_without: Vec::new(),
        }
    }

    /// Without its hooks.
    fn new(first: &Hook, level: Level, own: &Value, shared: &Value) -> Result<Self> {
        let entry = if level == Level::Package { shared } else { own };
        let written: Option<Capabilities> = serde_json::from_value(entry["capabilities"].clone())?;
        let hosted = first.origin.hosted.as_deref();
        // It keeps the default grants that it has run with.
        let defaults = match hosted {
            Some(_) if first.origin.source != Source::User => default_grants(),
            _ => first.capabilities().cloned().unwrap_or_default(),
        };
        let of_package = first.origin.pinned.as_ref().map(|pinned| &pinned.name);
        let of_hosted = hosted.filter(|_| level == Level::Package).map(|hosted| &hosted.origin);
        let label = of_package.or(of_hosted).unwrap_or(&first.name);
        let name = match hosted {
            Some(hosted) if hosted.plugin.is_some() => {
                hosted.origin.rsplit('/').next().and_then(|id| id.split('@').next())
            }
            _ => of_package.map(String::as_str),
        };
        let granted = written.clone().unwrap_or(defaults);
        Ok(Self {
            label: text::visible(label).into(),
            package: Package { name: name.unwrap_or_default().into(), hooks: Vec::new(), granted, is_approved: true },
            level,
            written,
            shared_without: serde_json::from_value::<Option<Without>>(shared["without"].clone())?.unwrap_or_default(),
            own_without: Vec::new(),
        })
    }

    fn takes(&self, hook: &Hook) -> bool {
        let origin = |hook: &Hook| {
            let hosted = hook.origin.hosted.as_ref().map(|hosted| (hosted.agent, hosted.origin.clone()));
            (hosted, hook.origin.pinned.as_ref().map(Arc::as_ptr))
        };
        self.level == Level::Package && origin(self.package.hooks[0]) == origin(hook)
    }

    /// Whether it has commands that no review has given grants yet.
    pub fn is_new(&self) -> bool {
        self.written.is_none() && self.package.commands().next().is_some()
    }

    /// A plugin also goes by its name without its marketplace.
    pub fn is_named(&self, name: &str) -> bool {
        self.level == Level::Package && (self.label == name || self.package.name == name)
    }

    /// Writes the choice. `capabilities` are written only if a hook was tried.
    pub fn save(&self, choice: &Choice, runtime: &Runtime) -> Result<()> {
        let hooks = &self.package.hooks;
        let mut keys = Vec::new();
        let mut out = Vec::new();
        if choice.was_tried {
            let grants = choice.grants();
            let is_needless = |grant: &Grant| grants.iter().any(|other| other != grant && is_log_in(grant, other));
            let added = grants.iter().filter(|grant| !is_needless(grant));
            let granted: Capabilities = self.package.granted.grants().iter().chain(added).cloned().collect();
            let value = granted.short_json();
            writeln!(out, "{} is confined, with \"capabilities\": {}", self.label, text::visible(&value.to_string()))?;
            if Some(&granted) != self.written.as_ref() {
                keys.push(Key { hook: hooks[0], level: self.level, name: "capabilities", value });
            }
        }
        let mut shared = self.shared_without.clone();
        let for_all = terms::without(&choice.accepted, None);
        for_all.iter().for_each(|entry| shared.add(entry));
        if self.level == Level::Package && shared != self.shared_without {
            keys.push(Key { hook: hooks[0], level: Level::Package, name: "without", value: json!(shared) });
            writeln!(out, "{} does without {}", self.label, text::visible(&shared.entries().join(", ")))?;
        }
        for (hook, own) in hooks.iter().zip(&self.own_without) {
            let mut added = terms::without(&choice.accepted, Some(own_key(hook)));
            if own.is_some() || self.level == Level::Own || !added.is_empty() {
                added.extend(&for_all);
            }
            let before = own.as_ref().unwrap_or(&self.shared_without);
            let mut without = before.clone();
            added.into_iter().for_each(|entry| without.add(entry));
            if without != *before {
                keys.push(Key { hook, level: Level::Own, name: "without", value: json!(without) });
                writeln!(out, "{} does without {}", hook.name, text::visible(&without.entries().join(", ")))?;
            }
        }
        entry::write(&keys, runtime)?;
        Ok(writeln!(terminal::stdout(), "{}", String::from_utf8_lossy(&out))?)
    }
}

fn is_reviewed(hook: &Hook) -> bool {
    matches!(hook.handler, Handler::Command(_)) || doubt::unhosted(hook).is_some()
}

/// A log is proposed beside its folder. Any other grant may unlock what the wider one does not.
fn is_log_in(grant: &Grant, wider: &Grant) -> bool {
    matches!(grant, Grant::Write(_))
        && grant.entry().is_some_and(|path| hookcell_sandbox::is_log_name(path.as_ref()))
        && wider.includes(grant)
}
