//! The end of the process, its forks, and the CPU time of its threads. Only Unix tells of them.
#![allow(unsafe_code)]

use std::time::Duration;

/// Has `handler` called when the process exits, also through `process::exit`.
pub fn at_exit(handler: extern "C" fn()) {
    #[cfg(unix)]
    // SAFETY: `handler` is a safe function, and lives as long as the code that registers it.
    unsafe {
        libc::atexit(handler)
    };
    #[cfg(not(unix))]
    let _ = handler;
}

/// Has `handler` called in the child of every later `fork`.
pub fn on_fork_in_child(handler: extern "C" fn()) {
    #[cfg(all(unix, not(target_family = "wasm")))]
    // SAFETY: as in `at_exit`.
    unsafe {
        libc::pthread_atfork(None, None, Some(handler))
    };
    #[cfg(any(not(unix), target_family = "wasm"))]
    let _ = handler;
}

/// The CPU time that the calling thread has used, or for want of that, wall time.
pub fn thread_cpu_time() -> Duration {
    #[cfg(unix)]
    return read_clock(libc::CLOCK_THREAD_CPUTIME_ID);
    #[cfg(not(unix))]
    Duration::from_nanos(super::system::monotonic_nanos())
}

#[cfg(unix)]
#[inline]
pub(super) fn read_clock(clock: libc::clockid_t) -> Duration {
    // SAFETY: the struct holds only integers, and is a valid place for the call to write to.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(clock, &raw mut time);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The id of the performance counter that `descriptor` stands for, if it stands for one.
#[cfg(target_os = "linux")]
pub fn perf_event_id(descriptor: std::os::fd::RawFd) -> Option<u64> {
    const PERF_EVENT_IOC_ID: libc::Ioctl = libc::_IOR::<*mut u64>(b'$' as u32, 7);
    let mut id = 0u64;
    // SAFETY: a counter writes its id there, and every other file refuses the request.
    (unsafe { libc::ioctl(descriptor, PERF_EVENT_IOC_ID, &raw mut id) } == 0).then_some(id)
}
