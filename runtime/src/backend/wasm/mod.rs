//! Runs a component hook: a fresh instance for each call, holding only what it was granted.

mod cache;
mod clock;
pub mod compiler;
mod engine;
mod error;
mod guest;
mod http;
mod limiter;
mod link;
mod load;
mod log_stream;
mod programs;
pub mod shape;
mod stacks;
mod wasi_files;

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::FutureExt;
use tokio::sync::OnceCell;

pub use self::error::ComponentError;
pub use self::link::Ready;
pub use self::programs::Confiner;
use crate::base::Digest;
use crate::model::{Failure, Module, WasmHandler};
use crate::os::executor;
use crate::store::Stores;

/// Each mapped component holds a descriptor.
const MAPPED_AT_ONCE: usize = 64;

type Slot = Arc<OnceCell<Arc<Ready>>>;

/// The components of one runtime. Each is loaded when first needed, and then stays as it was.
pub struct Components {
    setup: Setup,
    slots: Mutex<HashMap<Module, Slot>>,
    /// The modules whose turns are coming, and that nobody has begun to load.
    coming: Mutex<VecDeque<Module>>,
}

/// How long the process lives, which decides what is worth preparing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    OneEvent,
    Long,
}

struct Setup {
    lifetime: Lifetime,
    /// The `hookcell` binary, which compiles in a child process.
    compiler: Option<PathBuf>,
}

impl Components {
    pub fn new(lifetime: Lifetime, compiler: Option<PathBuf>) -> Self {
        Self { setup: Setup { lifetime, compiler }, slots: Mutex::default(), coming: Mutex::default() }
    }

    /// Compiles a component that no settings name yet, and checks that it is a hook.
    pub async fn prepare(&self, bytes: Vec<u8>, stores: &Stores) -> Result<(), ComponentError> {
        let digest = Digest::of(&bytes);
        let (code, _) = cache::compile_once(bytes, digest, &self.setup, stores).await?;
        link::link(&code, digest, self.setup.lifetime).map(drop)
    }

    pub async fn get(&self, handler: &WasmHandler, stores: &Stores) -> Result<Arc<Ready>, Failure> {
        let slot = self.slot(&handler.module);
        // While another thread loads this one, there is time for the next.
        while !slot.initialized() && self.load_next(stores) {}
        let load =
            || async { executor::boxed(|| load::load(&handler.module, &self.setup, stores)).await.map(Arc::new) };
        slot.get_or_try_init(load).await.cloned()
    }

    /// Lines modules up for [`Self::load_next`], in the order of their turns.
    pub fn expect(&self, modules: &[&Module]) {
        let affordable = modules.iter().take(MAPPED_AT_ONCE / 2).map(|&module| module.clone());
        self.coming.lock().unwrap_or_else(PoisonError::into_inner).extend(affordable);
    }

    /// Gets one module ready ahead of its turn, or says that none is left. One that needs compiling, or fails, is
    /// left to its turn.
    pub fn load_next(&self, stores: &Stores) -> bool {
        let Some(module) = self.coming.lock().unwrap_or_else(PoisonError::into_inner).pop_front() else { return false };
        let load = || async { load::load_if_cached(&module, self.setup.lifetime, stores).map(Arc::new).ok_or(()) };
        self.slot(&module).get_or_try_init(load).now_or_never();
        true
    }

    fn slot(&self, module: &Module) -> Slot {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        if self.setup.lifetime == Lifetime::OneEvent && slots.len() >= MAPPED_AT_ONCE {
            slots.clear();
        }
        Arc::clone(slots.entry(module.clone()).or_default())
    }
}
