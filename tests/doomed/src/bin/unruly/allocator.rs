//! A global allocator that makes annotated calls.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use instr_core::platform::Zone;

use crate::TRACER;
use crate::handlers::{CALLS, intrude, work_once};

static MAKES_CALLS: AtomicBool = AtomicBool::new(false);
static HOLDS_LOCK: AtomicBool = AtomicBool::new(false);

struct Annotated(Mutex<()>);

impl Annotated {
    fn make_call(&self) {
        let _locked = HOLDS_LOCK.load(Relaxed).then(|| self.0.lock());
        MAKES_CALLS.load(Relaxed).then(intrude);
    }
}

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Annotated {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.make_call();
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.make_call();
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Annotated = Annotated(Mutex::new(()));

/// From now on the allocator makes calls, while it holds its lock if `holds_lock`.
pub fn annotate(holds_lock: bool) {
    HOLDS_LOCK.store(holds_lock, Relaxed);
    MAKES_CALLS.store(true, Relaxed);
}

/// Works while the allocator makes calls, and prints their number.
pub fn count_calls() {
    annotate(false);
    _ = ["calls", "containers", "allocations", "flushes"].map(work_once);
    TRACER.state_type::<Zone>("declared under a lock");
    MAKES_CALLS.store(false, Relaxed);
    println!("{}", CALLS.load(Relaxed));
}

/// Has the thread `idle` only allocate, and three others also make 100 calls each, during a flush.
pub fn allocate_on_threads() {
    thread::scope(|threads| {
        let idle = thread::Builder::new().name("idle".into());
        idle.spawn_scoped(threads, || work_once("allocations")).unwrap();
        for _ in 0..3 {
            threads.spawn(|| {
                _ = ["allocations", "calls", "containers"].map(work_once);
                (0..100).for_each(|_| work_once("allocations"));
            });
        }
        work_once("flushes");
    });
    MAKES_CALLS.store(false, Relaxed);
}
