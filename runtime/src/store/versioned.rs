//! JSON files that carry the version of their format.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Folder, Stores};

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

/// `None` if there is no such file. Damage is `InvalidData`, and a later format `Unsupported`.
pub fn read<T: DeserializeOwned>(folder: &Folder, name: &str, version: u32) -> io::Result<Option<T>> {
    let Some(bytes) = folder.read(name)? else { return Ok(None) };
    let damaged = |cause| damage(folder, name, &cause);
    if serde_json::from_slice::<Header>(&bytes).map_err(damaged)?.version > version {
        let message = format!("{:?} was written by a later hookcell; upgrade this one", folder.path.join(name));
        return Err(io::Error::new(io::ErrorKind::Unsupported, message));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

/// For a file of the state folder whose loss costs no guard: whatever cannot be read is empty.
pub fn read_or_default<T: DeserializeOwned + Default>(stores: &Stores, name: &str, version: u32) -> T {
    stores.state().ok().and_then(|state| read(state, name, version).ok()?).unwrap_or_default()
}

pub fn damage(folder: &Folder, name: &str, cause: &serde_json::Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{:?} is damaged ({cause})", folder.path.join(name)))
}

pub fn is_damage(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::InvalidData
}

/// For changing what was read. What is damaged starts afresh, as nothing else could mend it.
pub fn unless_damaged<T: Default>(read: io::Result<T>) -> io::Result<T> {
    read.or_else(|error| if is_damage(&error) { Ok(T::default()) } else { Err(error) })
}

pub fn write<T: Serialize>(folder: &Folder, name: &str, version: u32, content: &T) -> io::Result<()> {
    folder.write_durably(name, &to_bytes(version, content)?)
}

pub fn to_bytes<T: Serialize>(version: u32, content: &T) -> io::Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Versioned { version, content })?)
}
