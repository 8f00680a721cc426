//! The names that are each agent's own. They stand in its descriptor's folder, and are compiled in from there, as a
//! guard that is a component has nobody to ask.

/// One agent's.
pub struct Names {
    /// Its part of [`SECRETS`](crate::secret_files::SECRETS).
    pub secrets: &'static [&'static str],
    /// Those of its secrets that are mostly settings, and only sometimes hold a secret.
    pub settings: &'static [&'static str],
    /// Where it keeps plans, memory and scratch files, below the home. `*` is any one name. None of these holds
    /// settings, instructions that the user wrote, or programs.
    pub scratch_folders: &'static [&'static str],
    /// The names that its processes run under.
    pub programs: &'static [&'static str],
}

macro_rules! agents {
    ($($folder:ident)*) => {
        static ALL: &[Names] = &[$(include!(concat!(env!("CARGO_MANIFEST_DIR"), "/agents/", stringify!($folder), "/names.rs"))),*];
    };
}

include!("../agents/list.rs");

/// One of the lists, for all agents.
pub fn listed(list: fn(&Names) -> &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    ALL.iter().flat_map(list).copied()
}
