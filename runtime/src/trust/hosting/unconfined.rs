//! Lets a project's or a plugin's hooks out of the sandbox, but only the code for which that was chosen.
//!
//! The user's settings or a policy say `unconfined` of a name, and other code can come to bear that name. So the
//! choice is tied to the approved code that is there when hookcell first sees it, in `trust/unconfined/KEY.json`.
//! Only [`choose`] adds to that.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::plugins;
use crate::agents::hosting::Hosting;
use crate::base::{Digest, text};
use crate::model::{Handler, Hook, Hosted, Source, jsonc};
use crate::os::files;
use crate::settings::Settings;
use crate::settings::hosted::grants;
use crate::store::{Stores, versioned};
use crate::trust::identity::Present;
use crate::trust::record::{LOCK, read_record};
use crate::trust::{Policies, ProjectFolder};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Chosen {
    /// See [`codes`].
    code: BTreeSet<Digest>,
}

/// Those hooks of one plugin or file that are to run unconfined.
pub struct Wish<'a> {
    pub package: &'a Hosted,
    pub hooks: Vec<&'a Hook>,
}

/// The user's own hooks are left out, as they need no approval.
pub fn wishes<'a>(hooks: impl IntoIterator<Item = &'a Hook>, policies: &Policies, stores: &Stores) -> Vec<Wish<'a>> {
    let is_others = |hook: &&Hook| hook.origin.hosted.is_some() && hook.origin.source != Source::User;
    let hooks: Vec<&Hook> = hooks.into_iter().filter(is_others).collect();
    let mut wishes = BTreeMap::new();
    for (hook, of_user) in hooks.iter().zip(grants::unconfined(&hooks, stores)) {
        if let (Some(package), Handler::Command(_)) = (hook.origin.hosted.as_deref(), &hook.handler)
            && of_user.unwrap_or_else(|| policies.says_unconfined(package))
        {
            let wish = wishes.entry((package.agent, &package.origin)).or_insert(Wish { package, hooks: Vec::new() });
            wish.hooks.push(*hook);
        }
    }
    wishes.into_values().collect()
}

/// Takes the sandbox from each hook for which that was chosen, and tells of those that keep theirs against a wish.
pub fn apply(settings: &mut Settings, policies: &Policies, stores: &Stores) {
    let mut freed = Vec::new();
    let mut notices = Vec::new();
    for wish in wishes(settings.declared(), policies, stores) {
        let name = text::visible(&wish.package.origin);
        let mut stay_confined = |why: &str| notices.push(format!("The hooks of {name} do not run unconfined: {why}"));
        let codes = codes(&wish, stores);
        match (chosen_for(wish.package, &codes, stores), policies.key_against_unconfined()) {
            (_, Some(key)) => stay_confined(&format!("the policy refuses that ({key}); ask your administrator")),
            (Err(error), None) => stay_confined(&format!("{error}; run `hookcell trust` on a terminal")),
            (Ok(chosen), None) => {
                let is_chosen = |code: &Option<Digest>| code.is_some_and(|code| chosen.code.contains(&code));
                let (out, kept): (Vec<_>, Vec<_>) = wish.hooks.iter().zip(codes).partition(|(_, code)| is_chosen(code));
                freed.extend(out.into_iter().map(|(hook, _)| std::ptr::from_ref::<Hook>(hook)));
                if kept.iter().any(|(hook, _)| hook.package.approved.is_some()) {
                    stay_confined("nobody chose that for this code; run `hookcell trust` on a terminal");
                }
            }
        }
    }
    settings.notices.extend(notices);
    for hook in &mut settings.hooks {
        if freed.contains(&std::ptr::from_ref(hook)) {
            hook.rules.sandbox = None;
        }
    }
}

/// Notes that a person chose it for these hooks as they are approved now. No flag may stand for that person.
pub fn choose(wish: &Wish<'_>, stores: &Stores) -> io::Result<()> {
    let Some(codes) = codes(wish, stores).into_iter().collect::<Option<Vec<_>>>() else {
        let name = &wish.package.origin;
        return Err(io::Error::other(format!("{name:?} is not approved as a whole; run `hookcell trust` first")));
    };
    let state = stores.state()?;
    let file = file_of(wish.package);
    let _lock = state.lock(LOCK)?;
    let mut chosen: Chosen = versioned::unless_damaged(versioned::read(state, &file, VERSION))?.unwrap_or_default();
    chosen.code.extend(codes);
    versioned::write(state, &file, VERSION, &chosen)
}

/// At first sight it is `present`, which is nothing while the hooks wait for their approval.
fn chosen_for(package: &Hosted, present: &[Option<Digest>], stores: &Stores) -> io::Result<Chosen> {
    let file = file_of(package);
    let is_missing = files::is_missing(&stores.places.state.join(&file))?;
    if !is_missing && let Some(chosen) = read_record(&file, VERSION, stores)? {
        return Ok(chosen);
    }
    let chosen = Chosen { code: present.iter().flatten().copied().collect() };
    if stores.reads_only {
        return Ok(chosen);
    }
    let state = stores.state()?;
    let _lock = state.lock(LOCK)?;
    match versioned::read(state, &file, VERSION)? {
        Some(noted_meanwhile) => Ok(noted_meanwhile),
        None => versioned::write(state, &file, VERSION, &chosen).map(|()| chosen),
    }
}

fn file_of(package: &Hosted) -> String {
    format!("trust/unconfined/{}.json", Digest::of_parts([package.agent.as_bytes(), package.origin.as_bytes()]))
}

/// Names what each hook runs: its command, its scripts, and its repository or all files of its plugin. `None` for one
/// that is not approved.
fn codes(wish: &Wish<'_>, stores: &Stores) -> Vec<Option<Digest>> {
    let source_of = |hook: &Hook| {
        let agent = Hosting::of(wish.package.agent)?;
        let root = hook.origin.root.as_deref()?;
        if hook.origin.source == Source::Plugin {
            return plugins::files_at(root, agent, &wish.package.origin, stores);
        }
        Some(Present::of(&ProjectFolder { stores: stores.at(root), agent: Some(agent) }).key())
    };
    let source = wish.hooks.iter().find(|hook| hook.package.approved.is_some()).and_then(|hook| source_of(hook));
    let code_of = |hook: &&Hook| {
        let scripts: Vec<_> = hook.package.approved.as_ref()?.values().collect();
        // As it is spelled, since a plugin's folder is filled in for the run.
        let entry = jsonc::compact(&hook.origin.location);
        Some(Digest::of(json!([source?, hook.origin.hosted.as_ref()?.command, entry, scripts]).to_string()))
    };
    wish.hooks.iter().map(code_of).collect()
}
