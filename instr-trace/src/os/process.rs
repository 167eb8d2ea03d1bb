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

/// The CPU time that all threads of the process have used, also those that have ended.
#[cfg(unix)]
pub fn process_cpu_time() -> Duration {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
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

/// Runs `work` while the calling thread takes no signal. A thread that it starts never takes one.
pub fn with_signals_blocked<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(unix, not(target_family = "wasm")))]
    // SAFETY: a set of signals is plain data, and each call gets valid places for those it names.
    unsafe {
        let (mut all, mut earlier) = std::mem::zeroed::<(libc::sigset_t, libc::sigset_t)>();
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut earlier);
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const earlier, std::ptr::null_mut());
        result
    }
    #[cfg(any(not(unix), target_family = "wasm"))]
    work()
}

/// The number by which other threads join the calling one.
#[inline]
pub fn thread_id() -> u64 {
    #[cfg(target_os = "linux")]
    // SAFETY: the call has no argument, and can't fail.
    return unsafe { libc::pthread_self() } as usize as u64;
    #[cfg(not(target_os = "linux"))]
    0
}
