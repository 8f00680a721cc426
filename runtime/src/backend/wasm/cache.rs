//! The cache of compiled code, and the only place that loads native code.
//!
//! wasmtime runs whatever it is told to load. So an entry is named after the bytes that it was
//! compiled from, lives in a private folder, and is loaded only if its checksum still holds.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use wasmtime::Engine;
use wasmtime::component::Component;

use super::engine::Vm;
use super::{ComponentError, Lifetime, Setup, compiler};
use crate::base::Digest;
use crate::os::system;
use crate::store::{Folder, Stores, fingerprint};

const SUBFOLDER: &str = "compiled";

/// A component, and the engine that it is loaded into.
pub struct Code {
    pub vm: &'static Vm,
    pub component: Component,
}

impl Code {
    /// What does not fit the pool goes to the general engine.
    fn load(vm: &'static Vm, load: impl Fn(&Engine) -> wasmtime::Result<Component>) -> Result<Self, ComponentError> {
        let into = |vm: &'static Vm| load(&vm.engine).map(|component| Self { vm, component });
        into(vm).or_else(|_| into(Vm::general()?).map_err(ComponentError::Unloadable))
    }
}

struct CacheEntry<'a> {
    folder: &'a Folder,
    vm: &'static Vm,
    name: String,
}

impl<'a> CacheEntry<'a> {
    fn new(folder: &'a Folder, vm: &'static Vm, source: Digest) -> Self {
        let name = format!("{SUBFOLDER}/{source}-{:016x}", vm.compatibility);
        Self { folder, vm, name }
    }

    /// Covers the name too, so that one entry's files are no good under another's name.
    fn checksum(&self, code: Digest) -> String {
        Digest::of_parts([self.name.as_bytes(), code.as_bytes()]).to_string()
    }

    /// `None` if the entry is missing or damaged.
    fn load(&self, lifetime: Lifetime) -> Option<Code> {
        let expected = self.folder.read(&format!("{}.sum", self.name)).ok()??;
        let code_file = format!("{}.cwasm", self.name);
        // A mapping is the faster start, but a long-lived host would crash if the file were cut short.
        if lifetime == Lifetime::OneEvent {
            let file = self.folder.dir.open(&code_file).ok()?.into_std();
            let digest = fingerprint::digest(&file, &file.metadata().ok()?, Some(self.folder)).ok()?;
            if self.checksum(digest).as_bytes() != expected {
                return None;
            }
            let path = system::path_of(&file, self.folder.path.join(&code_file));
            // SAFETY: the checksum shows that this is what the compiler wrote, and entries are
            // replaced by renaming, never changed in place.
            #[expect(unsafe_code)]
            let mapped = Code::load(self.vm, |engine| unsafe { Component::deserialize_file(engine, &path) });
            // Mapping fails on a `noexec` mount.
            if let Ok(component) = mapped {
                return Some(component);
            }
        }
        let code = self.folder.read(&code_file).ok()??;
        (self.checksum(Digest::of(&code)).as_bytes() == expected).then(|| from_code(self.vm, &code).ok())?
    }

    fn store(&self, code: &[u8]) -> io::Result<()> {
        self.folder.prune(SUBFOLDER);
        self.folder.prune(fingerprint::SUBFOLDER);
        self.folder.write(&format!("{}.cwasm", self.name), code)?;
        self.folder.write(&format!("{}.sum", self.name), self.checksum(Digest::of(code)).as_bytes())
    }

    /// Waits for whoever else is compiling this entry. The system frees the lock if they are killed.
    ///
    /// The lock only saves work, so when it is held for too long, or the call itself hangs, we go on without it.
    async fn lock(&self) -> Option<File> {
        const ONE_TRY: Duration = Duration::from_secs(1);
        const PATIENCE: Duration = Duration::from_secs(20);
        let mut file = self.folder.open_shared(&format!("{}.lock", self.name)).ok()?;
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            let attempt = tokio::task::spawn_blocking(move || (file.try_lock(), file));
            match tokio::time::timeout(ONE_TRY, attempt).await.ok()?.ok()? {
                (Err(TryLockError::WouldBlock), unlocked) => file = unlocked,
                (_, locked) => return Some(locked),
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        None
    }
}

/// `code` must come straight from the compiler, or match the checksum of code that did.
fn from_code(vm: &'static Vm, code: &[u8]) -> Result<Code, ComponentError> {
    // SAFETY: both callers meet the condition above.
    #[expect(unsafe_code)]
    Code::load(vm, |engine| unsafe { Component::deserialize(engine, code) })
}

/// The code of the bytes with this digest, if it is cached and sound.
pub fn find(digest: Digest, lifetime: Lifetime, stores: &Stores) -> Option<Code> {
    CacheEntry::new(stores.cache().ok()?, Vm::preferred(lifetime).ok()?, digest).load(lifetime)
}

/// Compiles `bytes`, unless another process does so first. Also says why the result is not cached, if so.
pub async fn compile_once(
    bytes: Vec<u8>,
    digest: Digest,
    setup: &Setup,
    stores: &Stores,
) -> Result<(Code, Option<io::Error>), ComponentError> {
    let vm = Vm::preferred(setup.lifetime)?;
    let entry = stores.cache().map(|folder| CacheEntry::new(folder, vm, digest));
    let mut _lock = None;
    if let Ok(entry) = &entry {
        _lock = entry.lock().await;
        if let Some(component) = entry.load(setup.lifetime) {
            return Ok((component, None));
        }
    }
    log::debug!("compiling {digest}");
    let code = compiler::compile(bytes, setup.compiler.as_deref()).await?;
    let component = from_code(vm, &code)?;
    let stored = entry.map_err(io::Error::from).and_then(|entry| {
        entry
            .store(&code)
            .map_err(|error| io::Error::other(format!("cannot write to {:?}: {error}", entry.folder.path)))
    });
    Ok((component, stored.err()))
}
