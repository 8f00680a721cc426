//! The stacks of guests, in a process that answers one event. Mapping one for each call takes a fifth of the call.
//!
//! The invariant: a stack is handed out again only once no call is under way. A guest cannot read its native stack,
//! so what an earlier one left there shows it nothing.

#![expect(unsafe_code, reason = "wasmtime must trust the memory that it is given")]

use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use wasmtime::{StackCreator, StackMemory};

/// A multiple of every system's page size.
const GUARD_BYTES: usize = 64 * 1024;

/// Gives wasmtime the process's stacks. Whatever uses one must hold an [`InCall`].
pub struct Stacks;

struct Shelf {
    stacks: Vec<Stack>,
    handed_out: usize,
    calls: usize,
}

fn shelf() -> MutexGuard<'static, Shelf> {
    static SHELF: Mutex<Shelf> = Mutex::new(Shelf { stacks: Vec::new(), handed_out: 0, calls: 0 });
    SHELF.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Held from before a store is made until it has been dropped or forgotten.
pub struct InCall(());

impl InCall {
    pub fn begin() -> Self {
        shelf().calls += 1;
        Self(())
    }
}

impl Drop for InCall {
    fn drop(&mut self) {
        let mut shelf = shelf();
        shelf.calls -= 1;
        if shelf.calls == 0 {
            shelf.handed_out = 0;
        }
    }
}

// SAFETY: by the invariant, each stack has one user at a time. The engine asks for one size, and for no zeroing.
unsafe impl StackCreator for Stacks {
    fn new_stack(&self, size: usize, _zeroed: bool) -> wasmtime::Result<Box<dyn StackMemory>> {
        let mut shelf = shelf();
        if shelf.handed_out == shelf.stacks.len() {
            shelf.stacks.push(Stack::map(size)?);
        }
        let stack = shelf.stacks[shelf.handed_out].clone();
        shelf.handed_out += 1;
        Ok(Box::new(stack))
    }
}

/// Addresses that stay mapped until the process ends, above a guard that nothing may touch.
#[derive(Clone)]
struct Stack(Range<usize>);

impl Stack {
    fn map(size: usize) -> io::Result<Self> {
        let size = size.next_multiple_of(GUARD_BYTES);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: the system picks an unused place, and the second call changes only the start of it.
        let guard = unsafe {
            let guard = libc::mmap(std::ptr::null_mut(), GUARD_BYTES + size, access, kind, -1, 0);
            if guard == libc::MAP_FAILED || libc::mprotect(guard, GUARD_BYTES, libc::PROT_NONE) != 0 {
                return Err(io::Error::last_os_error());
            }
            guard
        };
        let bottom = guard.expose_provenance() + GUARD_BYTES;
        Ok(Self(bottom..bottom + size))
    }
}

// SAFETY: the range is whole pages that are never unmapped, with the guard right below them.
unsafe impl StackMemory for Stack {
    fn top(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.0.end)
    }

    fn range(&self) -> Range<usize> {
        self.0.clone()
    }

    fn guard_range(&self) -> Range<*mut u8> {
        let bottom = std::ptr::with_exposed_provenance_mut::<u8>(self.0.start);
        bottom.wrapping_sub(GUARD_BYTES)..bottom
    }
}
