//! One memory budget for a whole guest. wasmtime's own limits apply to each memory and table alone.

use wasmtime::ResourceLimiter;

/// Each instance, memory and table also costs the host mappings that the budget does not see.
pub const INSTANCES: usize = 64;
const MEMORIES: usize = 8;
const TABLES: usize = 16;

/// The heap of exceptions and other collected objects grows like a memory, and is charged like one.
pub struct Limiter {
    budget: usize,
    room: usize,
    /// What the latest growth was charged.
    latest: usize,
    /// A guest that runs out of memory just traps, so this is the only sign of why.
    pub exhausted: bool,
}

impl Limiter {
    pub fn new(bytes: usize) -> Self {
        Self { budget: bytes, room: bytes, latest: 0, exhausted: false }
    }

    pub fn used(&self) -> usize {
        self.budget - self.room
    }

    /// `unit` is the size in bytes of what the three numbers count.
    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: usize) -> bool {
        let bytes = desired.saturating_sub(current).saturating_mul(unit);
        self.exhausted |= bytes > self.room;
        let fits = bytes <= self.room && maximum.is_none_or(|maximum| desired <= maximum);
        self.latest = if fits { bytes } else { 0 };
        self.room -= self.latest;
        fits
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        Ok(self.grow(current, desired, maximum, 1))
    }

    /// wasmtime also calls this for growth that it never asked about. Only the system's refusal follows a charge.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        if error.chain().any(|cause| cause.is::<std::io::Error>() || cause.is::<rustix::io::Errno>()) {
            self.room += std::mem::take(&mut self.latest);
        }
        Ok(())
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        Ok(self.grow(current, desired, maximum, size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        INSTANCES
    }

    fn memories(&self) -> usize {
        MEMORIES
    }

    fn tables(&self) -> usize {
        TABLES
    }
}
