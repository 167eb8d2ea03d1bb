//! Work that needs a core.
#![allow(unsafe_code)]

use std::mem;
use std::time::Duration;

use instr_core::state;

/// Uses that much CPU time.
#[state]
pub fn compute(milliseconds: u64) {
    let cpu_time = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is a valid place to write to.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    let end = cpu_time() + Duration::from_millis(milliseconds);
    while cpu_time() < end {}
}

/// Keeps this thread, and those that it starts, to one core.
pub fn keep_to_one() {
    // SAFETY: zeros are an empty set, which the calls only use while it lives.
    unsafe {
        let mut cores: libc::cpu_set_t = mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&cores), &raw const cores), 0);
    }
}
