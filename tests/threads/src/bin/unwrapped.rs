//! A builder's tracer in a program that has no wrappers, so that no wait is seen as it happens.

use std::time::Duration;

use instr_core::{Tracer, state};

#[state]
fn nap(length: Duration) {
    std::thread::sleep(length);
}

#[state]
fn spin() {
    let began = std::time::Instant::now();
    while began.elapsed() < Duration::from_micros(200) {}
}

fn main() -> Result<(), instr_core::Error> {
    let _tracer = Tracer::builder().paje("run.trace").env().start()?;
    nap(Duration::from_millis(100));
    for _ in 0..200 {
        spin();
        nap(Duration::from_micros(200));
    }
    Ok(())
}
