//! The certificate authorities that the user's variables name.
//!
//! A project can set any variable, so none opens a file. A hook gets only the certificates in it, which are public:
//! never a key beside them, or any other text.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, OpenOptions};
use tempfile::TempDir;

use crate::os::files;
use crate::os::spawn::Program;
use crate::{Denial, Variables, View, Want};

/// Each names a bundle or a folder of them. `SSL_CERT_DIR` may list several.
#[rustfmt::skip]
pub const VARIABLES: [&str; 15] = [
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH", "NIX_SSL_CERT_FILE", "AWS_CA_BUNDLE", "PIP_CERT", "DENO_CERT", "CARGO_HTTP_CAINFO",
    "HTTPLIB2_CA_CERTS", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
];
/// The system's whole bundle has about 200 KiB, in 150 certificates.
const BUNDLE_BYTES: usize = 4 << 20;
const FOLDER_ENTRIES: usize = 2000;

/// All their certificates, as PEM.
pub fn all(variables: &Variables) -> String {
    let mut places: Vec<PathBuf> =
        VARIABLES.iter().filter_map(|name| variables.path(name)).flat_map(std::env::split_paths).collect();
    places.sort();
    places.dedup();
    let bundles = places.iter().flat_map(|place| hashed_files(place).chain([place.clone()]));
    bundles.filter_map(|bundle| certificates_in(&bundle)).collect()
}

/// Sets the variables for a command. What it may not read is copied to `temp`, for as long as the result is held.
pub fn pass_on(program: &mut Program, view: &View, temp: &Path) -> io::Result<Vec<TempDir>> {
    let mut copies: Vec<(PathBuf, PathBuf)> = Vec::new();
    let mut held = Vec::new();
    for name in VARIABLES {
        let Some(value) = view.workspace().variables.path(name) else { continue };
        let mut places: Vec<PathBuf> = std::env::split_paths(value).collect();
        for place in &mut places {
            let real = files::resolve(&view.root().join(&place));
            if let Some((_, copy)) = copies.iter().find(|(original, _)| *original == real) {
                place.clone_from(copy);
            } else if needs_copy(&real, view) {
                let folder = tempfile::Builder::new().prefix(".certificates-").tempdir_in(temp)?;
                // Without a copy the path stays, so that the program's refusal is heard.
                if let Some(copy) = copy(&real, folder.path())? {
                    place.clone_from(&copy);
                    copies.push((real, copy));
                    held.push(folder);
                }
            }
        }
        program.set(name, std::env::join_paths(places).unwrap_or_default());
    }
    Ok(held)
}

fn needs_copy(place: &Path, view: &View) -> bool {
    let is_closed = |path: &Path| matches!(view.check(path, Want::Read), Err(Denial::NotReadable | Denial::Secret));
    // The files of a readable folder may still be named as secrets are.
    is_closed(place) || hashed_files(place).take(1).any(|file| is_closed(&files::resolve(&file)))
}

/// `None` if there is no certificate at `place`.
fn copy(place: &Path, folder: &Path) -> io::Result<Option<PathBuf>> {
    // Another run of the hook may share the temp folder, and swap a name for a link.
    let temp = Dir::open_ambient_dir(folder.parent().unwrap_or(folder), cap_std::ambient_authority())?;
    let into = temp.open_dir_nofollow(folder.file_name().unwrap_or_default())?;
    let write = |name: &Path, text: String| {
        into.open_with(name, OpenOptions::new().write(true).create_new(true))?.write_all(text.as_bytes())
    };
    if let Some(text) = certificates_in(place) {
        write(Path::new("bundle.crt"), text)?;
        return Ok(Some(folder.join("bundle.crt")));
    }
    let mut copy = None;
    for file in hashed_files(place) {
        if let (Some(name), Some(text)) = (file.file_name(), certificates_in(&file)) {
            write(Path::new(name), text)?;
            copy = Some(folder.to_owned());
        }
    }
    Ok(copy)
}

/// The files that OpenSSL looks for in a folder, such as `5ed36f99.0`.
fn hashed_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_hashed = |path: &PathBuf| {
        let parts = path.file_name().and_then(|name| name.to_str()?.split_once('.'));
        parts.is_some_and(|(hash, count)| u32::from_str_radix(hash, 16).is_ok() && count.parse::<u8>().is_ok())
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.take(FOLDER_ENTRIES).map(|entry| entry.path()).filter(is_hashed)
}

fn certificates_in(file: &Path) -> Option<String> {
    let bytes = files::read_regular(file, BUNDLE_BYTES).ok()?;
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/= \r\n".contains(&byte);
    let mut found = String::new();
    for block in String::from_utf8_lossy(&bytes).split("-----BEGIN ").skip(1) {
        let Some((label @ ("CERTIFICATE" | "TRUSTED CERTIFICATE"), rest)) = block.split_once("-----") else { continue };
        let end = format!("-----END {label}-----");
        if let Some((body, _)) = rest.split_once(&end).filter(|(body, _)| body.bytes().all(is_base64)) {
            found.extend(["-----BEGIN ", label, "-----", body, &end, "\n"]);
        }
    }
    Some(found).filter(|found| !found.is_empty())
}
