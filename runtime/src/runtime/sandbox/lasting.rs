//! Which commands share a lasting temp folder, and which share cached code.

use std::io;
use std::path::Path;

use hookcell_sandbox::confine::PrivateFolders;

use crate::base::Digest;
use crate::model::Hook;
use crate::runtime::packages;
use crate::store::Stores;

/// The digit is the version of this layout.
const SUBFOLDER: &str = "hook-temp/1";
/// Of a digest in a folder's name. A socket's whole path may have 107 bytes.
const DIGITS: usize = 16;

/// The temp folder goes with the `state`. Cached code runs with the grants of whoever loads it, so it is also kept
/// apart for each set of grants, and for each version of the package.
pub(super) fn keep_temp(folders: &mut PrivateFolders, state: &Path, hook: &Hook, stores: &Stores) -> io::Result<()> {
    let files = match (&hook.package.version, &hook.package.approved) {
        (Some(version), _) => serde_json::to_vec(version)?,
        (None, Some(seals)) => serde_json::to_vec(seals)?,
        (None, None) => serde_json::to_vec(&packages::script_digests(hook, stores))?,
    };
    let grants = serde_json::to_vec(&hook.capabilities())?;
    let version = Digest::of_parts([&files[..], &grants[..]]).to_string();
    let owner = state.file_name().unwrap_or_default().to_string_lossy();
    folders.keep_temp_in(&stores.state()?.path.join(SUBFOLDER), &owner[..DIGITS], &version[..DIGITS])
}
