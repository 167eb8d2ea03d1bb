//! Simulated runs for the writers to convert.

use instr_core::{Builder, Tracer};
use instr_tests::Scratch;

use crate::program::*;

/// Three ranks with every kind of wait in MPI, inside states of their own.
pub fn mixed(rank: usize, clock: &Clock<'_>) {
    let (world, pair, own) = (Group::world(3), Group(7, vec![0, 2]), rank as f64);
    step(clock.at(0, 20), || {
        match rank {
            0 => {
                work(clock.at(0, 2));
                send(clock.at(2, 3), 1);
                isend(clock.at(3, 3), 2, 1);
                isend(clock.at(3, 3), 1, 2);
                wait(clock.at(4, 4.5), 2);
                wait(clock.at(5, 8), 1);
                sendrecv(clock.at(8, 11), 1, 1);
            }
            1 => {
                take(clock.at(0.5, 3), 0);
                irecv(clock.at(3.5, 3.5), 0, 1);
                wait_all(clock.at(6, 6.5), &[1]);
                sendrecv(clock.at(10, 11), 0, 0);
            }
            _ => recv(clock.at(7, 8), 0),
        }
        bcast(clock.at(11.0 + own, 14), &world, 2);
        if rank != 1 {
            reduce(clock.at(14.0 + own / 2.0, 15.5), &pair, 0);
        }
        iallreduce(clock.at(16.0 + own / 2.0, 17), &world, 9);
        wait(clock.at(17, 18), 9);
        agree(clock.at(18.0 + own / 2.0, 19.5), &world);
    });
    alltoall(clock.at(20.0 + own, 23), &world);
    scatter(clock.at(25.0 - own, 26), &world, 0);
    scan(clock.at(28.0 - own, 29), &world);
    barrier(clock.at(29.0 + own, 32), &world);
    finalize(clock.at(32, 33));
}

/// A folder with `run.trace`, and with the outputs that `add` asks for there.
pub fn traced(
    ranks: usize,
    add: impl FnOnce(Builder, &Scratch) -> Builder,
    program: impl Fn(usize, &Clock<'_>),
) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("run.trace", &trace_with(add(Tracer::builder(), &scratch), ranks, program));
    scratch
}
