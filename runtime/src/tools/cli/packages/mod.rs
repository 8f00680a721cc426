//! What `add`, `update`, `trust` and `inspect` do with packages.

pub mod adding;
pub mod inspecting;
mod offer;
mod show;
pub mod trusting;
pub mod update;

use std::cell::OnceCell;
use std::io::Write;
use std::path::Path;

use super::{Result, terminal};
use crate::base::text;
use crate::store::Stores;
use crate::tools::packages::{self, Fetcher, PackageError, Progress};

/// Runs a fetch into `store`, or else the user's. It names each source before that is contacted.
pub fn fetching<T>(
    store: Option<&Path>,
    base: &Path,
    stores: &Stores,
    fetch: impl FnOnce(&Fetcher<'_>) -> std::result::Result<T, PackageError>,
) -> Result<T> {
    let bar = OnceCell::new();
    let progress = |progress: Progress<'_>| match progress {
        Progress::Starting(address) => {
            let _ = writeln!(anstream::stderr(), "Fetching {}", text::visible(&address.to_string()));
        }
        // Until something comes, git may be asking for a password.
        Progress::Received(0) => {}
        Progress::Received(bytes) => {
            bar.get_or_init(|| terminal::progress("{spinner} Received {bytes} ({elapsed})", 0)).set_position(bytes);
        }
    };
    let store = store.map_or_else(|| packages::store_of(stores), |store| Ok(store.to_owned()))?;
    let fetched = fetch(&Fetcher { store: &store, base, places: &stores.places, progress: &progress });
    bar.get().inspect(|bar| bar.finish_and_clear());
    Ok(fetched?)
}
