//! The process's wasmtime engines.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock};

use rustix::process::{Resource, getrlimit};
use tokio::sync::Semaphore;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig};

use super::Lifetime;
use super::clock::Clock;
use super::limiter;
use super::link::SharedLinker;
use super::stacks::Stacks;
use crate::base::limits::MIB;

/// Room for all that `serve` runs at once, `async` hooks included. A slot is only address space until it is used.
const POOL_SLOTS: u32 = 128;
pub const STACK_KIB: usize = 512;

#[derive(Debug, thiserror::Error)]
#[error("the sandbox does not start: {0:#}")]
pub struct EngineError(&'static wasmtime::Error);

/// What one instance leaves to the next.
#[derive(Clone, Copy)]
enum Reuse {
    Nothing,
    Stacks,
    Everything,
}

pub struct Vm {
    pub engine: Engine,
    pub linker: Mutex<SharedLinker>,
    /// Covers all that compiled code depends on: the exact wasmtime, its settings and the CPU.
    pub compatibility: u64,
    /// A call holds one, so that a full pool makes it wait instead of fail.
    pub slots: Semaphore,
    pub clock: Clock,
}

impl Vm {
    /// Maps each instance afresh, so it takes any component. Started on first use, like the pooled one: an event that
    /// runs no component pays nothing.
    pub fn general() -> Result<&'static Self, EngineError> {
        static GENERAL: OnceLock<wasmtime::Result<Vm>> = OnceLock::new();
        GENERAL.get_or_init(|| Self::start(Reuse::Nothing)).as_ref().map_err(EngineError)
    }

    /// A pool repays itself only over many calls, and the system may refuse its address space.
    pub fn preferred(lifetime: Lifetime) -> Result<&'static Self, EngineError> {
        static FOR_ONE_EVENT: OnceLock<Option<Vm>> = OnceLock::new();
        static POOLED: OnceLock<Option<Vm>> = OnceLock::new();
        let preferred = match lifetime {
            Lifetime::OneEvent => FOR_ONE_EVENT.get_or_init(|| Self::start(Reuse::Stacks).ok()),
            Lifetime::Long if is_address_space_limited() => &None,
            Lifetime::Long => POOLED.get_or_init(|| Self::start(Reuse::Everything).ok()),
        };
        preferred.as_ref().map_or_else(Self::general, Ok)
    }

    fn start(reuse: Reuse) -> wasmtime::Result<Self> {
        let mut config = Config::new();
        config
            .epoch_interruption(true)
            .max_wasm_stack(STACK_KIB * 1024)
            // Nothing shows a guest's stack frames, so nothing is spent on describing them.
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            .debug_symbols(false)
            .native_unwind_info(false);
        if is_address_space_limited() {
            // By default each memory reserves over 4 GiB. This one checks its bounds in code, and moves as it grows.
            config.memory_reservation(0).memory_guard_size(64 * 1024).memory_reservation_for_growth(16 * MIB as u64);
        }
        let mut slots = Semaphore::MAX_PERMITS;
        match reuse {
            Reuse::Nothing => {}
            Reuse::Stacks => {
                config.with_host_stack(Arc::new(Stacks));
            }
            Reuse::Everything => {
                config.allocation_strategy(pool(POOL_SLOTS));
                slots = POOL_SLOTS as usize;
            }
        }
        let engine = Engine::new(&config)?;
        let mut hasher = std::hash::DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Ok(Self {
            linker: Mutex::new(SharedLinker::new(&engine)),
            compatibility: hasher.finish(),
            slots: Semaphore::new(slots),
            clock: Clock::new(&engine),
            engine,
        })
    }
}

/// As by `ulimit -v`. The compiler's process inherits the limit, and so makes the same choice.
pub fn is_address_space_limited() -> bool {
    getrlimit(Resource::As).current.is_some()
}

/// Slots that wasmtime wipes and reuses, which is several times faster than mapping new ones. A component with more
/// than one memory, or with unusual tables, does not load into it.
fn pool(slots: u32) -> PoolingAllocationConfig {
    const TABLES: u32 = 4;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .total_core_instances(slots * limiter::INSTANCES as u32)
        // The heap of exceptions takes a memory's slot too.
        .total_memories(2 * slots)
        .total_gc_heaps(slots)
        .total_tables(slots * TABLES)
        .total_stacks(slots)
        .max_memories_per_component(1)
        .max_tables_per_component(TABLES)
        .max_tables_per_module(TABLES)
        .table_elements(1 << 17)
        // A memory's slot remembers its component, which makes that one's next call cheap.
        .max_unused_warm_slots(slots / 2)
        .table_keep_resident(64 * 1024);
    // Wiping by hand pays only where the kernel can tell which pages were written.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(MIB / 2);
    }
    pool
}
