//! What the attributes' arguments record.
#![deny(warnings, clippy::pedantic)]

mod extra;
mod fields;
mod impl_blocks;
mod jobs;
mod keys;
mod message_ids;
mod namesakes;
mod operations;
mod outcomes;
mod scopes;
mod times;

use instr_core::captured::Trace;
use instr_core::{ProblemKind, SimClock, Tracer};

/// Records `work` on a clock that stands at 0 until it is moved.
fn simulated(work: impl FnOnce(&Tracer, &SimClock)) -> Trace {
    let clock = SimClock::new();
    Tracer::builder().clock(clock.clone()).capture(|tracer| work(tracer, &clock)).unwrap().1
}

/// Each state's name, container, start and end.
fn timeline(trace: &Trace) -> Vec<(&str, &str, f64, f64)> {
    let states = trace.states().iter();
    states.map(|state| (&*state.name, &*state.container, state.start, state.end)).collect()
}

fn problems(trace: &Trace) -> Vec<ProblemKind> {
    trace.report().problems().iter().map(instr_core::Problem::kind).collect()
}

#[instr_core::mpi_call(state = "MPI_RECV", src = from, tag = kind)]
fn receive(from: usize, kind: i64) {}

/// Runs `send` on rank 0. Then rank 1 receives a message from it with each of `tags`.
fn exchange<R>(send: impl FnOnce() -> R, tags: &[i64]) -> Trace {
    simulated(|tracer, _| {
        let (first, second) = (tracer.rank(0), tracer.rank(1));
        first.run(send);
        second.run(|| tags.iter().for_each(|&tag| receive(0, tag)));
    })
}

/// The size of each arrow, in a trace that has no problem.
#[track_caller]
fn sizes(trace: &Trace) -> Vec<Option<u64>> {
    assert_eq!(problems(trace), [], "{}", trace.report());
    trace.links().iter().map(|link| link.bytes).collect()
}
