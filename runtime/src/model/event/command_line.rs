//! A shell call's line. It is parsed once, and walked once for each site that it is judged at.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hookcell_shell::{Effects, Line, Site};

use super::action::Call;

pub struct CommandLine {
    pub(super) parsed: Line,
    /// Never locked during a walk: a guard's thread that has timed out must not hold up the dispatch.
    walks: Mutex<Vec<Arc<Effects>>>,
}

/// Its command, so that the parsed line can share the text.
impl AsRef<str> for Call {
    fn as_ref(&self) -> &str {
        self.action.command.as_deref().unwrap_or_default()
    }
}

impl CommandLine {
    pub(super) fn parse(tool_name: &str, call: &Arc<Call>) -> Self {
        Self { parsed: Line::of_shared(tool_name, Arc::<Call>::clone(call)), walks: Mutex::default() }
    }

    pub fn effects(&self, site: &Site) -> Arc<Effects> {
        let known = self.walks().iter().find(|effects| effects.site == *site).cloned();
        known.unwrap_or_else(|| self.keep(self.parsed.effects(site)))
    }

    pub(super) fn keep(&self, effects: Effects) -> Arc<Effects> {
        let effects = Arc::new(effects);
        self.walks().push(Arc::clone(&effects));
        effects
    }

    fn walks(&self) -> MutexGuard<'_, Vec<Arc<Effects>>> {
        self.walks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandLine").finish_non_exhaustive()
    }
}
