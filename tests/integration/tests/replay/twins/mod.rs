//! Rust twins of small C programs whose simulated time is known.
//!
//! SimGrid ran each C program itself, and `reference.tsv` holds the result. The twin makes the same
//! calls with the same sizes, so the replay of its trace must take the same time. Run with
//! `--nocapture` to see each error.

mod blocking;
mod collectives;
mod communicators;
mod non_blocking;
mod requests;
mod wildcards;

use instr_examples::Comm;

use crate::small_mpi::{run_correct, zeros};

/// Message sizes on either side of 64 KiB, from which a standard send waits for its receive.
const SMALL: usize = 1000;
const BIG: usize = 200_000;

/// How far a replay may be from the reference time, as a fraction of it.
const TOLERANCE: f64 = 0.001;

/// A row of `reference.tsv`.
struct Reference {
    ranks: usize,
    messages: usize,
    bytes: u64,
    seconds: f64,
}

impl Reference {
    fn of(case: &str) -> Self {
        let mut rows = include_str!("../reference.tsv").lines();
        let row = rows.find_map(|row| row.strip_prefix(case)?.strip_prefix('\t'));
        let cells: Vec<&str> = row.expect("no such case in reference.tsv").split('\t').collect();
        Self {
            ranks: cells[0].parse().unwrap(),
            messages: cells[1].parse().unwrap(),
            bytes: cells[2].parse().unwrap(),
            seconds: cells[3].parse().unwrap(),
        }
    }
}

/// Checks that `program` has the arrows and the replayed time of `case`.
fn twin(case: &str, program: impl Fn(&Comm) + Sync) {
    let reference = Reference::of(case);
    let (traced, _) = run_correct(reference.ranks, program);

    let arrows = traced.paje().messages();
    let bytes: u64 = arrows.iter().map(|arrow| arrow.bytes).sum();
    assert_eq!((arrows.len(), bytes), (reference.messages, reference.bytes), "{arrows:?}");

    let ti = traced.ti();
    assert_eq!(ti.ranks(), reference.ranks);
    ti.paired_messages();

    let (replayed, expected) = (traced.replay().seconds(), reference.seconds);
    let summary = format!("{case}: replayed in {replayed:.9} s, reference {expected:.9} s");
    assert!((replayed - expected).abs() <= TOLERANCE * expected, "{summary}");
    println!("{summary}");
}

/// Receives bytes, and checks how many.
fn expect_bytes(comm: &Comm, src: usize, tag: i32, bytes: usize) {
    assert_eq!(comm.recv::<u8>(src, tag).data.len(), bytes);
}

/// One blocking message, as a step of every rank's program.
fn transfer(comm: &Comm, from: usize, to: usize, tag: i32, bytes: usize) {
    if comm.rank() == from {
        comm.send(to, tag, &zeros(bytes));
    } else if comm.rank() == to {
        expect_bytes(comm, from, tag, bytes);
    }
}

/// Buffers of C's `int` and `double`.
fn ints(count: usize) -> Vec<i32> {
    vec![0; count]
}

fn doubles(count: usize) -> Vec<f64> {
    vec![0.0; count]
}

/// A buffer that only the root fills, as the other ranks of a C program may pass null.
fn at_root<T>(comm: &Comm, root: usize, buffer: Vec<T>) -> Vec<T> {
    if comm.rank() == root { buffer } else { Vec::new() }
}
