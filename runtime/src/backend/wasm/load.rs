//! Gets a module's code ready. Only bytes with the digest that its pin or its approval names are ever compiled.

use std::io;
use std::path::Path;

use super::link::{Ready, link};
use super::{ComponentError, Lifetime, Setup, cache, shape};
use crate::base::{Digest, limits};
use crate::model::{Failure, FailureKind, Module, ModuleCode};
use crate::os::files;
use crate::store::{Stores, fingerprint};

pub(super) async fn load(module: &Module, setup: &Setup, stores: &Stores) -> Result<Ready, Failure> {
    match load_file(module, setup, stores).await {
        // `add` replaces the file before the pin. In between, the pinned bytes are beside it.
        Err(failure) if module.pin.is_some() && module.code == ModuleCode::InPlace => {
            let previous = Module { path: Module::previous_build(&module.path), ..module.clone() };
            Box::pin(load_file(&previous, setup, stores)).await.or(Err(failure))
        }
        loaded => loaded,
    }
}

/// Like [`load`], but `None` wherever that would compile or fail.
pub(super) fn load_if_cached(module: &Module, lifetime: Lifetime, stores: &Stores) -> Option<Ready> {
    let (_, digest) = identify(module, stores).ok()?;
    link(&cache::find(digest, lifetime, stores)?, digest, lifetime).ok()
}

async fn load_file(module: &Module, setup: &Setup, stores: &Stores) -> Result<Ready, Failure> {
    let unusable = |error: ComponentError| error.about(&module.path);
    let (file, mut digest) = identify(module, stores)?;
    let (code, uncached) = match cache::find(digest, setup.lifetime, stores) {
        Some(code) => (code, None),
        None => {
            // The file may have changed since it was hashed. These bytes are the ones that will run.
            let bytes =
                files::read_regular(file, limits::COMPONENT_BYTES).map_err(|error| unreadable(module, &error))?;
            digest = Digest::of(&bytes);
            check_digest(module, digest)?;
            shape::check_bytes(&bytes).map_err(unusable)?;
            cache::compile_once(bytes, digest, setup, stores).await.map_err(unusable)?
        }
    };
    Ok(Ready { uncached, ..link(&code, digest, setup.lifetime).map_err(unusable)? })
}

/// The module's file, and its digest, which is one that may run.
fn identify<'a>(module: &'a Module, stores: &Stores) -> Result<(&'a Path, Digest), Failure> {
    let Some(file) = module.file() else {
        let cause = format!("the module {} was missing when it was approved", module.path.display());
        return Err(Failure::new(kind_when_missing(module), cause).with_fix("build it, and run `hookcell trust`"));
    };
    let digest = match module.code {
        // An approval names the bytes, so their copy is read only to compile them.
        ModuleCode::Approved { digest, .. } => digest,
        _ => fingerprint::of_module(file, stores).map_err(|error| unreadable(module, &error))?,
    };
    check_digest(module, digest)?;
    Ok((file, digest))
}

fn check_digest(module: &Module, digest: Digest) -> Result<(), Failure> {
    if matches!(module.code, ModuleCode::Approved { digest: approved, .. } if approved != digest) {
        return Err(damaged_copy(module));
    }
    match module.pin {
        Some(pin) if pin != digest => {
            let cause =
                format!("the module {} has the digest {digest}, but \"sha256\" pins {pin}", module.path.display());
            Err(Failure::new(FailureKind::UnknownCode, cause)
                .with_fix("restore the file, or review it and update the pin"))
        }
        _ => Ok(()),
    }
}

/// A pin shows that the user counts on this very code.
fn kind_when_missing(module: &Module) -> FailureKind {
    if module.pin.is_some() { FailureKind::UnknownCode } else { FailureKind::Error }
}

fn unreadable(module: &Module, error: &io::Error) -> Failure {
    if module.code != ModuleCode::InPlace {
        return damaged_copy(module);
    }
    let cause = format!("cannot read the module {}: {error}", module.path.display());
    Failure::new(kind_when_missing(module), cause).with_fix("restore it, or correct \"module\"")
}

fn damaged_copy(module: &Module) -> Failure {
    let cause = format!("the approved copy of {} is missing or damaged", module.path.display());
    Failure::new(FailureKind::UnknownCode, cause).with_fix("run `hookcell trust`")
}
