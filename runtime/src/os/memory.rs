//! Keeps the process's memory close to what it is using.

/// A block of this size is mapped by itself.
const LARGE_BYTES: usize = 2 << 20;

/// Has large blocks go back to the system when they are freed. glibc otherwise learns to keep those of up to 32 MiB,
/// so each passing copy of a large event would stay on top of the next.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "the allocator has only a C interface"))]
pub fn return_large_blocks() {
    #[cfg(target_env = "gnu")]
    {
        const LARGE: libc::c_int = LARGE_BYTES as libc::c_int;
        // SAFETY: these only set numbers in the allocator, under its own lock.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE);
        }
    }
}

/// Has all threads share one heap. In a process that answers one event, mapping one for each takes longer than waiting.
pub fn share_one_heap() {
    limit_heaps(1);
}

/// For two threads that both allocate all the time. It counts only before a second thread has allocated.
pub fn allow_second_heap() {
    limit_heaps(2);
}

#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "the allocator has only a C interface")]
fn limit_heaps(most: libc::c_int) {
    // SAFETY: as above.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, most) };
}

#[cfg(not(target_env = "gnu"))]
fn limit_heaps(_: libc::c_int) {}

/// Has a thread's heap grow in one step. glibc takes a system call for each page of it otherwise.
pub fn grow_own_heap() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(LARGE_BYTES - LARGE_BYTES / 8)));
}

/// The most memory that this process has held.
#[expect(unsafe_code, reason = "only the C library asks for it")]
pub fn peak_bytes() -> u64 {
    const UNIT: u64 = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    // SAFETY: all of its fields are numbers, which the call only fills in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        usage
    };
    u64::try_from(usage.ru_maxrss).unwrap_or(0) * UNIT
}
