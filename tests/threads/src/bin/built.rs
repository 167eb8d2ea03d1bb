//! A builder's tracer with the one line that records waits, on the real or on a simulated clock.
#![forbid(unsafe_code)]

use std::thread;
use std::time::Duration;

use instr_core::{SimClock, Tracer, state};

instr_core::trace_waits!();
// A second use must not define the symbols twice.
instr_core::trace_waits!();

#[state]
fn work() {
    thread::sleep(Duration::from_millis(100));
}

#[state]
fn delegate() {
    thread::spawn(work).join().unwrap();
}

fn main() -> Result<(), instr_core::Error> {
    let builder = Tracer::builder().paje("run.trace").env();
    match std::env::args().nth(1).as_deref() {
        Some("simulated") => builder.clock(SimClock::new()).start()?.rank(0).run(delegate),
        Some("captured") => println!("{}", instr_core::capture(work).1.states().len()),
        _ => {
            let _tracer = builder.start()?;
            delegate();
        }
    }
    Ok(())
}
