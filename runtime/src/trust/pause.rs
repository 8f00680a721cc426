//! Hooks that the user has switched off for a while. A policy's hooks never are.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{Hook, Source};
use crate::store::{Stores, versioned};

const FILE: &str = "pauses.json";
const VERSION: u32 = 1;
/// A pause that nobody remembers is a lost guard.
pub const LONGEST: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Default, Serialize, Deserialize)]
pub struct Pauses {
    pauses: Vec<Pause>,
}

#[derive(Serialize, Deserialize)]
struct Pause {
    name: String,
    /// The settings file, so that another project's hook of the same name keeps running.
    file: String,
    until: Timestamp,
}

impl Pause {
    fn covers(&self, hook: &Hook) -> bool {
        hook.origin.source != Source::Policy
            && self.name == hook.name
            && self.file == hook.origin.location.file().to_string_lossy()
    }
}

impl Pauses {
    /// Those that have not expired. If they cannot be read, nothing is paused.
    pub fn read(stores: &Stores) -> Self {
        let mut all: Self = versioned::read_or_default(stores, FILE, VERSION);
        let left = |pause: &Pause| pause.until.duration_since(Timestamp::now());
        all.pauses.retain(|pause| (SignedDuration::ZERO..=LONGEST).contains(&left(pause)));
        all
    }

    pub fn until(&self, hook: &Hook) -> Option<Timestamp> {
        self.pauses.iter().find(|pause| pause.covers(hook)).map(|pause| pause.until)
    }

    /// `None` ends the pause.
    pub fn set(hooks: &[&Hook], until: Option<Timestamp>, stores: &Stores) -> std::io::Result<()> {
        let state = stores.state()?;
        let _lock = state.lock("pauses.lock")?;
        let mut pauses = Self::read(stores);
        for hook in hooks {
            pauses.pauses.retain(|pause| !pause.covers(hook));
            let file = hook.origin.location.file().to_string_lossy().into();
            pauses.pauses.extend(until.map(|until| Pause { name: hook.name.clone(), file, until }));
        }
        if pauses.pauses.is_empty() { state.remove(FILE) } else { versioned::write(state, FILE, VERSION, &pauses) }
    }
}
