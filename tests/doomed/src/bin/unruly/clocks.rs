//! A machine that is suspended, and a counter that jumps.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use instr_core::scope;

const SECOND: i64 = 1_000_000_000;

/// The nanoseconds that the monotonic clock has not counted.
static SUSPENDED: AtomicI64 = AtomicI64::new(0);

/// Takes the place of the C library's. It asks the kernel, so that only instr reads the counter.
#[unsafe(no_mangle)]
extern "C" fn clock_gettime(clock: libc::clockid_t, time: &mut libc::timespec) -> c_int {
    // SAFETY: `time` is a valid place for the call to write to.
    let code = unsafe { libc::syscall(libc::SYS_clock_gettime, clock, &raw mut *time) };
    if clock == libc::CLOCK_MONOTONIC {
        let nanos = time.tv_sec * SECOND + time.tv_nsec - SUSPENDED.load(Relaxed);
        (time.tv_sec, time.tv_nsec) = (nanos / SECOND, nanos % SECOND);
    }
    code as c_int
}

/// Sleeps before, across and after `fault`. Prints the least and the most that each state can last.
pub fn sleep_around(fault: &str) {
    let nap = || thread::sleep(Duration::from_millis(50));
    for has_fault in [false, true, false] {
        let outside = Instant::now();
        let sleeping = scope!("sleep");
        let inside = Instant::now();
        nap();
        match fault {
            _ if !has_fault => {}
            "none" => {}
            "suspend" => {
                // A suspended process records nothing, so this goes past the wrapper of `nanosleep`.
                let (time, left) = (libc::timespec { tv_sec: 0, tv_nsec: SECOND / 2 }, 0_usize);
                // SAFETY: `time` outlives the call, and the other argument is a null pointer.
                unsafe { libc::syscall(libc::SYS_nanosleep, &raw const time, left) };
                SUSPENDED.store(SECOND / 2, Relaxed);
            }
            #[cfg(target_arch = "x86_64")]
            "jump" => counter::shift(|_| 1 << 40),
            #[cfg(target_arch = "x86_64")]
            "restart" => counter::shift(u64::wrapping_neg),
            _ => panic!("there is no fault `{fault}`"),
        }
        nap();
        let least = inside.elapsed();
        drop(sleeping);
        println!("{} {}", least.as_secs_f64(), outside.elapsed().as_secs_f64());
    }
}

/// The kernel can make the instruction `rdtsc` fault, and a handler then gives its result.
#[cfg(target_arch = "x86_64")]
mod counter {
    use std::arch::x86_64::_rdtsc;
    use std::ffi::c_int;
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    use std::{mem, ptr};

    static SHIFT: AtomicU64 = AtomicU64::new(0);

    fn true_ticks() -> u64 {
        // SAFETY: the calls take no pointer.
        unsafe {
            libc::prctl(libc::PR_SET_TSC, libc::PR_TSC_ENABLE);
            let ticks = _rdtsc();
            assert_eq!(libc::prctl(libc::PR_SET_TSC, libc::PR_TSC_SIGSEGV), 0);
            ticks
        }
    }

    extern "C" fn emulate(_: c_int, _: *mut libc::siginfo_t, context: &mut libc::ucontext_t) {
        let ticks = true_ticks().wrapping_add(SHIFT.load(Relaxed));
        let registers = &mut context.uc_mcontext.gregs;
        registers[libc::REG_RAX as usize] = (ticks as u32).into();
        registers[libc::REG_RDX as usize] = (ticks >> 32) as i64;
        registers[libc::REG_RIP as usize] += 2;
    }

    /// From now on, adds to the counter what `by` makes of its present value.
    pub fn shift(by: fn(u64) -> u64) {
        // SAFETY: zeros are a valid `sigaction`, and the handler has the form that the flag asks for.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = emulate as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO;
            libc::sigaction(libc::SIGSEGV, &raw const action, ptr::null_mut());
        }
        SHIFT.store(by(true_ticks()), Relaxed);
    }
}
