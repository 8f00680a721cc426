//! One memory budget for a whole guest. wasmtime's own limits apply to each memory and table alone.

use wasmtime::ResourceLimiter;

/// Each instance, memory and table also costs the host mappings that the budget does not see.
pub const INSTANCES: usize = 64;
const MEMORIES: usize = 8;
const TABLES: usize = 16;

pub struct Limiter {
    room: usize,
    /// A guest that runs out of memory just traps, so this is the only sign of why.
    pub exhausted: bool,
}

impl Limiter {
    pub fn new(bytes: usize) -> Self {
        Self { room: bytes, exhausted: false }
    }

    fn grow(&mut self, bytes: usize) -> bool {
        let left = self.room.checked_sub(bytes);
        self.room = left.unwrap_or(self.room);
        self.exhausted |= left.is_none();
        left.is_some()
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(self.grow(desired.saturating_sub(current)))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(self.grow(desired.saturating_sub(current).saturating_mul(size_of::<usize>())))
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
