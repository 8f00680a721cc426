//! The private folder that `@state` grants: one for each project, settings file and module path.

use std::io;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::Stores;
use crate::base::Digest;
use crate::os::files;

/// The digit is the version of this layout.
const SUBFOLDER: &str = "hook-state/1";

/// A component's folder.
pub fn open(stores: &Stores, settings_file: &Path, module: &Path) -> io::Result<Dir> {
    stores.state()?.dir.open_dir(make(stores, settings_file, Some(module))?)
}

/// The path of a component's folder or, without a module, of the one that a settings file's commands share.
pub fn path(stores: &Stores, settings_file: &Path, module: Option<&Path>) -> io::Result<PathBuf> {
    Ok(stores.state()?.path.join(make(stores, settings_file, module)?))
}

fn make(stores: &Stores, settings_file: &Path, module: Option<&Path>) -> io::Result<String> {
    let owner: Vec<PathBuf> =
        [&stores.places.root, settings_file].into_iter().chain(module).map(files::normalize).collect();
    let name =
        format!("{SUBFOLDER}/{}", Digest::of_parts(owner.iter().map(|path| path.as_os_str().as_encoded_bytes())));
    let state = stores.state()?;
    if !state.dir.is_dir(&name) {
        state.create_subfolder(name.as_ref())?;
    }
    Ok(name)
}
