//! Signal handlers and exit handlers.

use std::ffi::c_int;
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::{mem, ptr, thread};

use instr_core::platform::Zone;
use instr_core::state;

use crate::{TRACER, step, steps, wait};

pub static CALLS: AtomicU64 = AtomicU64::new(0);

#[state]
pub fn intrude() {
    CALLS.fetch_add(1, Relaxed);
}

/// Has `handler` called every `micros` microseconds, or with 0 no longer.
fn every(micros: u64, handler: extern "C" fn(c_int)) {
    let time = libc::timeval { tv_sec: 0, tv_usec: micros as _ };
    let timer = libc::itimerval { it_interval: time, it_value: time };
    // SAFETY: `timer` is valid, and what the handlers do is what is tested.
    unsafe {
        libc::signal(libc::SIGALRM, handler as libc::sighandler_t);
        libc::syscall(libc::SYS_setitimer, libc::ITIMER_REAL, &raw const timer, 0usize);
    }
}

/// One round of a kind of work. Each spends its time under other locks.
pub fn work_once(work: &str) {
    match work {
        "calls" => steps(100),
        "containers" => TRACER.create::<Zone>("zone").destroy(),
        "allocations" => drop(black_box([2_000, 9_000, 4_000].map(Vec::<u8>::with_capacity))),
        "flushes" => drop(TRACER.flush().unwrap()),
        "sleep" => thread::park(),
        _ => panic!("there is no work `{work}`"),
    }
}

/// The C library locks its heap only in a process that has had a second thread.
fn become_threaded() {
    thread::spawn(|| ()).join().unwrap();
}

/// Works until a handler exits with status 5.
pub fn exit_in_handler(work: &str, micros: u64) {
    extern "C" fn handle(_: c_int) {
        intrude();
        // SAFETY: many programs do this, though POSIX doesn't allow it.
        unsafe { libc::exit(5) }
    }

    micros.is_multiple_of(2).then(become_threaded);
    step();
    every(micros, handle);
    loop {
        work_once(work);
    }
}

/// Works while a handler makes calls, and prints their number.
pub fn calls_in_handler(work: &str) {
    extern "C" fn handle(_: c_int) {
        intrude();
    }

    become_threaded();
    every(200, handle);
    while CALLS.load(Relaxed) < 300 {
        work_once(work);
    }
    every(0, handle);
    println!("{}", CALLS.load(Relaxed));
}

/// Handles SIGINT as the crate `signal-hook` does, which also calls the handler that it replaced.
pub fn chained_handler(flags: c_int) {
    static REPLACED: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

    extern "C" fn handle(signal: c_int) {
        let replaced = REPLACED.load(Relaxed);
        if ![libc::SIG_DFL, libc::SIG_IGN].contains(&replaced) {
            let address = ptr::with_exposed_provenance::<()>(replaced);
            // SAFETY: `signal` has returned it as a handler.
            unsafe { mem::transmute::<*const (), extern "C" fn(c_int)>(address)(signal) };
        }
    }

    step();
    let replaced = set_sigint_handler(handle, flags);
    assert_ne!(replaced, libc::SIG_DFL);
    REPLACED.store(replaced, Relaxed);
    wait();
}

/// Handles SIGINT as `ctrlc::try_set_handler` does, which refuses to replace a handler.
pub fn first_handler() {
    extern "C" fn handle(_: c_int) {}

    assert_eq!(set_sigint_handler(handle, 0), libc::SIG_DFL);
    wait();
}

/// Returns the handler that it has replaced.
fn set_sigint_handler(handler: extern "C" fn(c_int), flags: c_int) -> libc::sighandler_t {
    // SAFETY: zeros are a valid `sigaction`, and these handlers are async-signal-safe.
    unsafe {
        let [mut new, mut old]: [libc::sigaction; 2] = mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler as _, flags | libc::SA_RESTART);
        libc::sigaction(libc::SIGINT, &raw const new, &raw mut old);
        old.sa_sigaction
    }
}

/// Has the exit of the process make an annotated call.
pub fn call_at_exit() {
    extern "C" fn handle() {
        intrude();
    }

    // SAFETY: the handler is a safe function.
    unsafe { libc::atexit(handle) };
}

/// Makes standard error a pipe with no reader, and has SIGPIPE end the process, as it does in C.
pub fn break_standard_error() {
    let mut pipe = [0; 2];
    // SAFETY: `pipe` has room for both descriptors, which nothing else owns.
    unsafe {
        libc::pipe(pipe.as_mut_ptr());
        libc::close(pipe[0]);
        libc::dup2(pipe[1], libc::STDERR_FILENO);
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }
}
