//! Whether an agent runs a hook of its own, or a setting has switched it off.
//!
//! The agent may be started in any folder up to the top of the repository, and reads other settings in each. A hook is
//! off only if it is off wherever it is read.

use crate::agents::Agent;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::registered::Registered;

/// An agent's settings as it reads them from one folder, in rising order of precedence.
pub type View = Vec<AgentFile>;

/// Which file switches the hook off, and how.
pub fn why_off(agent: &Agent, views: &[View], tier: Tier, hook: &Registered) -> Option<String> {
    let is_read = |view: &&View| !tier.is_in_project() || view.iter().any(|file| file.path == hook.location.file());
    let mut why = None;
    for view in views.iter().filter(is_read) {
        why = Some(why_off_in(agent, view, tier, hook)?);
    }
    why
}

fn why_off_in(agent: &Agent, view: &View, tier: Tier, hook: &Registered) -> Option<String> {
    let controls = &agent.controls;
    let mut switches = controls.switches.iter().filter(|switch| switch.always_acts);
    switches.find_map(|switch| {
        let file = switch.thrown_by(view.iter(), tier, hook)?;
        let may_be_dropped = controls.drops_loose_files && file.has_loose_syntax;
        let may_be_untrusted = controls.skips_untrusted_projects && file.tier.is_in_project() && !tier.is_in_project();
        // A copy of what a server sent may be stale, or planted.
        let may_be_stale = file.tier == Tier::Managed
            && controls.files.iter().any(|name| file.path.ends_with(name))
            && !agent.is_managed_file(file);
        (!may_be_dropped && !may_be_untrusted && !may_be_stale)
            .then(|| format!("{:?} {}", file.path, switch.described(&file.path)))
    })
}
