//! Signals on Linux: whether a handler is running, and what can be done inside one.
//!
//! A handler may have interrupted the allocator, so all that is here works without allocating.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{mem, ptr, thread};

use memmap2::MmapOptions;

pub use super::termination::{note_record, unwatch_termination, watch_termination};

/// Whether the caller runs inside a signal handler. It walks the stack, which takes microseconds.
#[cfg(not(target_arch = "arm"))]
#[cold]
pub fn in_handler() -> bool {
    /// A handler's own calls are not deeper than this.
    const MAX_FRAMES: u32 = 128;
    const CONTINUE: c_int = 0;
    const STOP: c_int = 4;

    #[repr(C)]
    struct Search {
        frames: u32,
        was_interrupted: c_int,
    }

    // These belong to the unwinder that the standard library links.
    unsafe extern "C" {
        fn _Unwind_Backtrace(
            visit: extern "C" fn(*mut c_void, &mut Search) -> c_int,
            search: &mut Search,
        ) -> c_int;
        fn _Unwind_GetIPInfo(frame: *mut c_void, was_interrupted: &mut c_int) -> usize;
    }

    extern "C" fn visit(frame: *mut c_void, search: &mut Search) -> c_int {
        // SAFETY: the unwinder has just passed this frame.
        unsafe { _Unwind_GetIPInfo(frame, &mut search.was_interrupted) };
        search.frames += 1;
        if search.was_interrupted != 0 || search.frames == MAX_FRAMES { STOP } else { CONTINUE }
    }

    let mut search = Search { frames: 0, was_interrupted: 0 };
    // SAFETY: the unwinder only passes `search` on to `visit`.
    unsafe { _Unwind_Backtrace(visit, &mut search) };
    search.was_interrupted != 0
}

/// The unwinder of 32-bit ARM doesn't tell signal frames from others.
#[cfg(target_arch = "arm")]
pub fn in_handler() -> bool {
    false
}

/// Runs `write`, which returns whether it succeeded. A pipe with no reader doesn't end the program.
pub(super) fn without_sigpipe(write: impl FnOnce() -> bool) {
    // SAFETY: zeros are valid for these types, and the pointers are to locals.
    unsafe {
        let [mut pipe, mut blocked]: [libc::sigset_t; 2] = mem::zeroed();
        libc::sigaddset(&raw mut pipe, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const pipe, &raw mut blocked);
        if !write() {
            let at_once: libc::timespec = mem::zeroed();
            libc::sigtimedwait(&raw const pipe, ptr::null_mut(), &raw const at_once);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const blocked, ptr::null_mut());
    }
}

/// Runs `work` in a copy of this process, and returns whether it got to its end.
///
/// In a signal handler the heap may be locked or half changed, so that `work` hangs or crashes.
/// That then ends only the copy, which is also stopped after `cpu_limit` in case a lock spins.
pub fn run_isolated(cpu_limit: Duration, work: &dyn Fn()) -> bool {
    const STACK_BYTES: usize = 8 << 20;

    extern "C" fn start(argument: *mut c_void) -> c_int {
        // SAFETY: this is the copy of the `work` below. The calls change only the copy's own
        // signals, so that it runs none of the program's handlers and leaves no core file.
        let work = unsafe {
            let mut all = mem::zeroed();
            libc::sigfillset(&raw mut all);
            libc::sigprocmask(libc::SIG_SETMASK, &raw const all, ptr::null_mut());
            libc::signal(libc::SIGABRT, libc::SIG_DFL);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            *argument.cast::<&dyn Fn()>()
        };
        catch_unwind(AssertUnwindSafe(work)).is_err().into()
    }

    // The handler's own stack may be a small one.
    let Ok(mut stack) = MmapOptions::new().len(STACK_BYTES).map_anon() else { return false };
    let (top, argument) = (stack.as_mut_ptr_range().end, (&raw const work).cast_mut());
    // SAFETY: with no flag, the child shares no memory and sends no SIGCHLD. Unlike `fork`, this
    // runs no fork handler and takes none of the allocator's locks.
    let child = unsafe { libc::clone(start, top.cast(), 0, argument.cast()) };
    child > 0 && succeeds(child, cpu_limit)
}

/// Waits for `child`. Kills it if it uses no CPU time for a second, or more than `cpu_limit`.
fn succeeds(child: libc::pid_t, cpu_limit: Duration) -> bool {
    const PAUSE: Duration = Duration::from_millis(2);
    let (mut clock, mut status) = (0, 0);
    let (mut used, mut idle) = (Duration::ZERO, Duration::ZERO);
    // SAFETY: the pointers are to locals, and the child keeps its id until it is waited for.
    unsafe {
        libc::clock_getcpuclockid(child, &raw mut clock);
        loop {
            match libc::waitpid(child, &raw mut status, libc::WNOHANG | libc::__WALL) {
                0 => thread::sleep(PAUSE),
                ended => return ended == child && status == 0,
            }
            let before = mem::replace(&mut used, super::process::read_clock(clock));
            idle = if used == before { idle + PAUSE } else { Duration::ZERO };
            if idle > Duration::from_secs(1) || used > cpu_limit {
                libc::kill(child, libc::SIGKILL);
            }
        }
    }
}
