//! Sets up the system's allocator for a command whose threads come and go.

/// Has all threads use one heap. With glibc's heap for each, what the threads of one step have freed
/// is of no use to the next, and the peak memory of a large summary is half as much again.
pub fn share_heap_among_threads() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: The call only changes a setting of the allocator, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
