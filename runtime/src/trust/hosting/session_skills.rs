//! A skill's hooks run from its first use in a session to that session's end.
//!
//! The skills that have hooks are noted as they start, in `skills/SESSION.json`, so no other event searches for any. A note
//! only says where to look: the hooks still run only as they were approved.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use hookcell_protocol::EventKind;
use serde::{Deserialize, Serialize};

use super::{AgentSettings, HostedPlugin, folders_up_to_top};
use crate::agents::hosting::skills::Skill;
use crate::agents::hosting::{Hosting, Plugin};
use crate::base::Digest;
use crate::model::{Event, Hook};
use crate::os::files;
use crate::store::{Stores, versioned};

const SUBFOLDER: &str = "skills";
const LOCK: &str = "skills.lock";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct UsedSkills {
    /// By the name that each has in `hosted`.
    skills: BTreeMap<String, Used>,
}

#[derive(Serialize, Deserialize)]
struct Used {
    skill: Skill,
    /// Its `once` hooks that have run, by [`spelling`].
    spent: BTreeSet<Digest>,
}

impl UsedSkills {
    /// A note that cannot be read is replaced when the next skill starts.
    pub fn read(session: &str, stores: &Stores) -> Self {
        let file = file_of(session);
        if files::is_missing(&stores.places.state.join(&file)).unwrap_or(false) {
            return Self::default();
        }
        versioned::read_or_default(stores, &file, VERSION)
    }

    pub fn skills(&self) -> Vec<Skill> {
        self.skills.values().map(|used| used.skill.clone()).collect()
    }

    pub fn drop_spent(&self, hooks: &mut Vec<Hook>) {
        let used_by = |hook: &Hook| self.skills.get(&hook.origin.hosted.as_ref().filter(|hosted| hosted.once)?.origin);
        hooks.retain(|hook| !used_by(hook).is_some_and(|used| used.spent.contains(&spelling(hook))));
    }

    fn change(session: &str, stores: &Stores, change: impl FnOnce(&mut Self)) -> io::Result<()> {
        let state = stores.state()?;
        let _lock = state.lock(LOCK)?;
        let mut used = Self::read(session, stores);
        change(&mut used);
        state.prune(SUBFOLDER);
        versioned::write(state, &file_of(session), VERSION, &used)
    }
}

fn file_of(session: &str) -> String {
    format!("{SUBFOLDER}/{}.json", Digest::of(session))
}

fn spelling(hook: &Hook) -> Digest {
    let command = hook.origin.hosted.as_ref().map_or("", |hosted| &hosted.command);
    Digest::of_parts([hook.event.as_bytes(), hook.matcher.to_string().as_bytes(), command.as_bytes()])
}

/// Notes what the event changes: a skill starts, one of these hooks that `succeeded` is spent, or the session ends.
pub fn follow<'a>(
    hosting: &'static Hosting,
    event: &Event,
    succeeded: impl Iterator<Item = &'a Hook>,
    stores: &Stores,
) -> io::Result<()> {
    let Some((skills, session)) = hosting.skills.as_ref().zip(event.text("session_id")) else { return Ok(()) };
    if event.kind() == Some(EventKind::SessionEnd) {
        return stores.state().map_or(Ok(()), |state| state.remove(&file_of(session)));
    }
    for hook in succeeded {
        let Some(hosted) = hook.origin.hosted.as_ref().filter(|hosted| hosted.is_skills && hosted.once) else {
            continue;
        };
        UsedSkills::change(session, stores, |used| {
            used.skills.entry(hosted.origin.clone()).and_modify(|used| used.spent.extend([spelling(hook)]));
        })?;
    }
    let Some(called) = (skills.started_by)(event) else { return Ok(()) };
    let started = AgentSettings::of_session(hosting, None, stores).skills_called(&called);
    if started.is_empty() {
        return Ok(());
    }
    UsedSkills::change(session, stores, |used| used.skills.extend(started))
}

impl AgentSettings<'_> {
    /// With hooks or without. An agent finds skills in the folders above its start too.
    pub(super) fn all_skills(&self, plugins: &[Plugin]) -> Vec<Skill> {
        let agent = self.hosting.agent;
        let places = &self.stores.places;
        let mut holders: Vec<PathBuf> = vec![agent.user_folder(places)];
        holders.extend(folders_up_to_top(places).iter().map(|root| root.join(agent.folders.project)));
        holders.dedup();
        self.hosting.skills.as_ref().map(|skills| skills.find(&holders, plugins)).unwrap_or_default()
    }

    pub(super) fn as_plugin(&self, skill: &Skill, plugins: &[Plugin]) -> Option<Plugin> {
        skill.as_plugin(plugins, &self.hosting.agent.user_folder(&self.stores.places).join("plugins/data"))
    }

    /// One whose hooks cannot be read counts too, so that later events say so.
    fn skills_called(&self, called: &str) -> Vec<(String, Used)> {
        let (plugins, _) = self.plugins_switched_on();
        let used = |skill: Skill| {
            let plugin = self.as_plugin(&skill, &plugins)?;
            let mut problems = Vec::new();
            let id = plugin.id.clone();
            if !skill.is_called(called, plugin.skill_file()?, &plugins) {
                return None;
            }
            let hosted = HostedPlugin::read(self.hosting, plugin, self.stores, &mut problems);
            let origin = hosted.map(|hosted| hosted.origin).or((!problems.is_empty()).then_some(id))?;
            Some((origin, Used { skill, spent: BTreeSet::new() }))
        };
        self.all_skills(&plugins).into_iter().filter_map(used).collect()
    }
}
