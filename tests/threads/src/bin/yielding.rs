//! On one core, a worker that has nothing to do yields for as long as the main thread computes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

#[path = "programs/cores.rs"]
mod cores;

#[instr_core::main(paje = "run.trace")]
fn main() {
    cores::keep_to_one();
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                thread::yield_now();
            }
        });
        cores::compute(300);
        is_done.store(true, Relaxed);
    });
}
