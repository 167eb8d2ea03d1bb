//! The smallest traced program: one message between two threads.
//!
//! `cargo run --example ping` writes `ping.trace`, with two states and one arrow, and `ping.ti`,
//! which SimGrid replays.

use instr_core::{Tracer, mpi_call};
use std::sync::mpsc::{Receiver, Sender, channel};

#[mpi_call(state = "MPI_SEND")]
fn send(wire: &Sender<Vec<f64>>, dst: usize, tag: i32, buf: &[f64]) {
    wire.send(buf.to_vec()).unwrap();
}

#[mpi_call(state = "MPI_RECV", src = from)]
fn recv(wire: &Receiver<Vec<f64>>, from: usize, tag: i32) -> Vec<f64> {
    wire.recv().unwrap()
}

fn main() -> Result<(), instr_core::Error> {
    let tracer = Tracer::builder().paje("ping.trace").ti("ping.ti").start()?;
    let (first, second) = (tracer.rank(0), tracer.rank(1));
    let (tx, rx) = channel();
    std::thread::scope(|s| {
        s.spawn(move || first.run(|| send(&tx, 1, 7, &[0.0; 128])));
        s.spawn(move || second.run(|| recv(&rx, 0, 7)));
    });
    println!("{}", tracer.finish()?); // files written, events, and anything that was wrong
    Ok(())
}
