//! JSON files that carry the version of their format.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Folder;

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
    let damaged = |cause| {
        io::Error::new(io::ErrorKind::InvalidData, format!("{:?} is damaged ({cause})", folder.path.join(name)))
    };
    if serde_json::from_slice::<Header>(&bytes).map_err(damaged)?.version > version {
        let message = format!("{:?} was written by a later hookcell; upgrade this one", folder.path.join(name));
        return Err(io::Error::new(io::ErrorKind::Unsupported, message));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

pub fn write<T: Serialize>(folder: &Folder, name: &str, version: u32, content: &T) -> io::Result<()> {
    folder.write_durably(name, &to_bytes(version, content)?)
}

pub fn to_bytes<T: Serialize>(version: u32, content: &T) -> io::Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Versioned { version, content })?)
}
