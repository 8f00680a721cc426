//! A hindered script may have lacked what it meant to write. What a file held before it was cut short is not lost.

use std::io;
use std::path::PathBuf;

use hookcell_sandbox::Shortened;

use crate::base::text;
use crate::store::Stores;

const SUBFOLDER: &str = "cut-short";

/// Gives a remark that says where the old contents are, unless the file has grown again.
pub fn rescue(file: &mut Shortened, stores: &Stores) -> Option<String> {
    if !file.has_lost_most() {
        return None;
    }
    let path = text::visible(&stores.places.spelling(file.path())).into_owned();
    if file.refill().is_ok_and(|is_refilled| is_refilled) {
        return Some(format!("was hindered and emptied {path}, so the file has its old contents back"));
    }
    Some(match save(file, stores) {
        Ok(copy) => format!("was hindered and may have cut {path} short; its old contents are in {}", copy.display()),
        Err(cause) => format!("was hindered and may have cut {path} short; its old contents cannot be saved: {cause}"),
    })
}

fn save(file: &mut Shortened, stores: &Stores) -> io::Result<PathBuf> {
    let state = stores.state()?;
    let name = format!("{SUBFOLDER}/{:016x}", fastrand::u64(..));
    state.prune(SUBFOLDER);
    file.copy_to(&mut state.open_shared(&name)?)?;
    Ok(state.path.join(name))
}
