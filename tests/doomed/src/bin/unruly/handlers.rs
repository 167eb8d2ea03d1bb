//! Signal handlers and an allocator that call instr.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_int;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::{mem, ptr, thread};

use instr_core::platform::Zone;
use instr_core::state;

use crate::{TRACER, step, steps, wait};

static CALLS: AtomicU64 = AtomicU64::new(0);
static TRACES_ALLOCATIONS: AtomicBool = AtomicBool::new(false);

#[state]
fn intrude() {
    CALLS.fetch_add(1, Relaxed);
}

struct Annotated;

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Annotated {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        TRACES_ALLOCATIONS.load(Relaxed).then(intrude);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Annotated = Annotated;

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
fn work_once(work: &str) {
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

/// Works while the allocator makes calls, and prints their number.
pub fn calls_in_allocator() {
    TRACES_ALLOCATIONS.store(true, Relaxed);
    let work = || ["calls", "containers", "allocations", "flushes"].map(work_once);
    work();
    TRACER.state_type::<Zone>("declared under a lock");
    TRACES_ALLOCATIONS.store(false, Relaxed);
    println!("{}", CALLS.load(Relaxed));
}

/// Handles SIGINT as the crate `signal-hook` does, which also calls the handler that it replaced.
pub fn chained_handler() {
    static REPLACED: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

    extern "C" fn handle(signal: c_int) {
        let replaced = REPLACED.load(Relaxed);
        if ![libc::SIG_DFL, libc::SIG_IGN].contains(&replaced) {
            let address = ptr::with_exposed_provenance::<()>(replaced);
            // SAFETY: `signal` has returned it as a handler.
            unsafe { mem::transmute::<*const (), extern "C" fn(c_int)>(address)(signal) };
        }
    }

    let handler: extern "C" fn(c_int) = handle;
    // SAFETY: the handler only calls another.
    REPLACED.store(unsafe { libc::signal(libc::SIGINT, handler as libc::sighandler_t) }, Relaxed);
    wait();
}
