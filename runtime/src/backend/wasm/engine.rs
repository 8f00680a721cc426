//! The process's wasmtime engine, and the clock that interrupts its guests.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::{Config, Engine};

use super::link::SharedLinker;

/// How long a guest runs before it gives way to other tasks and its deadline is checked.
const TICK: Duration = Duration::from_millis(2);
pub const STACK_KIB: usize = 512;

pub struct Vm {
    pub engine: Engine,
    pub linker: Mutex<SharedLinker>,
    /// Covers all that compiled code depends on: the exact wasmtime, its settings and the CPU.
    pub compatibility: u64,
    running: AtomicUsize,
    ticker: OnceLock<Result<Thread, String>>,
}

/// Held while a guest runs. With none held, the clock's thread sleeps.
pub struct Ticking(&'static Vm);

impl Vm {
    /// Started on first use: an event that runs no component pays nothing.
    pub fn shared() -> Result<&'static Self, &'static str> {
        static SHARED: OnceLock<Result<Vm, String>> = OnceLock::new();
        let started = SHARED.get_or_init(|| Self::start().map_err(|error| format!("{error:#}")));
        started.as_ref().map_err(String::as_str)
    }

    fn start() -> wasmtime::Result<Self> {
        let mut config = Config::new();
        config
            .epoch_interruption(true)
            .max_wasm_stack(STACK_KIB * 1024)
            // Nothing shows a guest's stack frames, so nothing is spent on describing them.
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            .native_unwind_info(false);
        let engine = Engine::new(&config)?;
        let mut hasher = std::hash::DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Ok(Self {
            linker: Mutex::new(SharedLinker::new(&engine)),
            compatibility: hasher.finish(),
            engine,
            running: AtomicUsize::new(0),
            ticker: OnceLock::new(),
        })
    }

    /// A spinning guest never awaits, so only another thread can interrupt it.
    pub fn keep_ticking(&'static self) -> Result<Ticking, &'static str> {
        let was_idle = self.running.fetch_add(1, Ordering::SeqCst) == 0;
        let ticking = Ticking(self);
        let ticker = self.ticker.get_or_init(|| {
            let builder = thread::Builder::new().name("hookcell-clock".into()).stack_size(64 * 1024);
            let spawned = builder.spawn(|| self.tick());
            spawned.map(|handle| handle.thread().clone()).map_err(|error| error.to_string())
        });
        let ticker = ticker.as_ref().map_err(String::as_str)?;
        if was_idle {
            ticker.unpark();
        }
        Ok(ticking)
    }

    fn tick(&self) {
        loop {
            thread::sleep(TICK);
            self.engine.increment_epoch();
            if self.running.load(Ordering::SeqCst) == 0 {
                thread::park();
            }
        }
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, Ordering::SeqCst);
    }
}
