//! Writes a new hook project. The SDK is on no registry, so the binary carries its source.

use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};

use super::language::Language;
use super::{AuthoringError, cannot, check_name};
use crate::os::files::{self, SHARED};

static PROJECT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/template/project");
static JAVASCRIPT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/template/javascript");
static PYTHON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/template/python");
static BASH: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/template/bash");
/// What makes a component's project a package.
static PACKAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/template/package");
/// Links to the real crates. Their manifests end in `.in`, or `cargo package` would leave them out.
static VENDOR: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/template/vendor");

/// `folder` is absolute, and its name becomes the hook's. It may exist already, if it holds none of the same files.
///
/// Returns the file that holds the hook, from that folder.
pub fn create(folder: &Path, language: Language) -> Result<String, AuthoringError> {
    let absolute = files::normalize(folder);
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    check_name(&name)?;
    let mut files = Vec::new();
    match language {
        Language::Rust => {
            collect(&PROJECT, folder, &mut files);
            collect(&VENDOR, &folder.join("vendor"), &mut files);
        }
        Language::JavaScript => collect(&JAVASCRIPT, folder, &mut files),
        Language::Python => collect(&PYTHON, folder, &mut files),
        Language::Bash => collect(&BASH, folder, &mut files),
    }
    if language != Language::Bash {
        collect(&PACKAGE, folder, &mut files);
    }
    let filled = |text: &str| text.replace("{{name}}", &name).replace("{{version}}", env!("CARGO_PKG_VERSION"));
    for (path, _) in &mut files {
        *path = path.with_file_name(filled(&path.file_name().unwrap_or_default().to_string_lossy()));
    }
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(AuthoringError::Exists(taken.clone()));
    }
    for (path, text) in files {
        files::replace(&path, filled(&text).as_bytes(), SHARED).map_err(cannot("write", &path))?;
    }
    Ok(filled(language.source()))
}

fn collect(template: &Dir<'static>, into: &Path, files: &mut Vec<(std::path::PathBuf, String)>) {
    for entry in template.entries() {
        match entry {
            DirEntry::Dir(inner) => collect(inner, into, files),
            DirEntry::File(file) => {
                let name = file.path().to_string_lossy();
                let path = into.join(name.strip_suffix(".in").unwrap_or(&name));
                files.push((path, String::from_utf8_lossy(file.contents()).into()));
            }
        }
    }
}
