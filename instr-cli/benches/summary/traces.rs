//! The traces to summarise, as instr writes them for a simulation.

use std::path::Path;

use instr_core::{SimClock, Tracer, mpi_call, state};

const RANKS: usize = 16;
const LATENCY: f64 = 2.3e-6;

/// What a trace holds.
pub struct Contents {
    pub states: u64,
    pub links: u64,
}

/// Durations that vary, the same on every run.
struct Durations(u64);

impl Durations {
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        1e-5 + (self.0 >> 50) as f64 * 1e-9
    }
}

#[state]
fn step(clock: &SimClock, durations: &mut Durations) {
    clock.advance(durations.next());
    assemble(clock, durations.next());
    solve(clock, durations);
}

#[state]
fn assemble(clock: &SimClock, seconds: f64) {
    clock.advance(seconds);
}

#[state]
fn solve(clock: &SimClock, durations: &mut Durations) {
    clock.advance(durations.next());
    assemble(clock, durations.next());
}

#[mpi_call(state = "MPI_Send", bytes = 4096)]
fn send(clock: &SimClock, dst: usize) {
    clock.advance(LATENCY / 2.0);
}

#[mpi_call(state = "MPI_Recv")]
fn recv(clock: &SimClock, src: usize, until: f64) {
    clock.set(until);
}

#[mpi_call(state = "MPI_Allreduce", bytes = 8)]
fn allreduce(clock: &SimClock, until: f64) {
    clock.set(until);
}

/// Calls `each` for every rank, at the time that the rank has reached.
type Turn<'a> = dyn FnMut(&mut dyn FnMut(usize, &SimClock)) -> [f64; RANKS] + 'a;

fn record(path: &Path, program: impl FnOnce(&mut Turn<'_>)) {
    let clock = SimClock::new();
    let tracer = Tracer::builder().clock(clock.clone()).paje(path).start().expect("cannot start");
    let ranks: Vec<_> = (0..RANKS).map(|rank| tracer.rank(rank)).collect();
    let mut reached = [0.0; RANKS];
    program(&mut |each| {
        for (rank, container) in ranks.iter().enumerate() {
            clock.set(reached[rank]);
            container.run(|| each(rank, &clock));
            reached[rank] = clock.now();
        }
        reached
    });
    tracer.finish().expect("cannot write the trace");
}

/// Nested calls.
pub fn states(path: &Path, lines: u64) -> Contents {
    let (rounds, mut durations) = (lines / (8 * RANKS as u64), Durations(1));
    record(path, |turn| {
        (0..rounds).for_each(|_| _ = turn(&mut |_, clock| step(clock, &mut durations)))
    });
    Contents { states: 4 * RANKS as u64 * rounds, links: 0 }
}

/// A ring in which half the receives wait, with a collective after every tenth message.
pub fn messages(path: &Path, lines: u64) -> Contents {
    let (rounds, mut durations) = (lines / (62 * RANKS as u64), Durations(1));
    record(path, |turn| {
        for message in 1..=10 * rounds {
            let sent = turn(&mut |rank, clock| {
                clock.advance(durations.next());
                send(clock, (rank + 1) % RANKS);
            });
            let received = turn(&mut |rank, clock| {
                let left = (rank + RANKS - 1) % RANKS;
                recv(clock, left, sent[left].max(sent[rank]) + LATENCY);
            });
            if message % 10 == 0 {
                let last = received.into_iter().fold(0.0, f64::max);
                turn(&mut |_, clock| allreduce(clock, last + LATENCY));
            }
        }
    });
    Contents { states: 21 * RANKS as u64 * rounds, links: 10 * RANKS as u64 * rounds }
}
