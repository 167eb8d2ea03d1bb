//! Forks while the tracer runs.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::{fs, process, thread};

use instr_core::{Tracer, scope};

use crate::turn;

#[instr_core::main(paje = "child.trace")]
fn traced_child() {
    (0..5).for_each(|number| turn(number, ""));
}

/// Forks in a state while another thread records. The child makes calls under the parent's tracer,
/// then writes `child-<number>.trace` with one of its own, and exits as a program does.
pub fn fork(tracer: &Tracer, number: u64) {
    let (captures, has_forked) = (AtomicU32::new(0), AtomicBool::new(false));
    let child = thread::scope(|threads| {
        // Starting and stopping tracers takes the locks that all of them share.
        threads.spawn(|| {
            while !has_forked.load(Relaxed) {
                instr_core::capture(|| turn(0, ""));
                captures.fetch_add(1, Relaxed);
            }
        });
        while captures.load(Relaxed) == 0 {
            thread::yield_now();
        }
        let child = tracer.rank(0).run(|| {
            let _forking = scope!("fork");
            // SAFETY: the child needs only the allocator, which the C library keeps usable, and
            // instr, whose safety here is what is tested.
            let child = unsafe { libc::fork() };
            if child == 0 {
                (0..10).for_each(|_| turn(u64::MAX, "child"));
            }
            child
        });
        if child == 0 {
            assert!(tracer.flush().unwrap().files().is_empty());
            traced_child();
            fs::rename("child.trace", format!("child-{number}.trace")).unwrap();
            process::exit(0);
        }
        has_forked.store(true, Relaxed);
        child
    });
    let mut status = -1;
    // SAFETY: `status` is a valid place for the call to write to.
    unsafe { libc::waitpid(child, &raw mut status, 0) };
    assert_eq!(status, 0);
}
