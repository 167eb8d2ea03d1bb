//! What is timed: a tiny function of three numbers, called in a loop, with and without instr.

use std::hint::black_box;
use std::time::Instant;

use instr_core::{Report, SimClock, Tracer, mpi_call, state};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    /// No annotation.
    Bare,
    /// Two reads of the CPU's counter, which any tracer of real time needs.
    Floor,
    /// An annotated function while no tracer runs.
    Idle,
    State,
    SimulatedState,
    /// Sends with a destination, a tag and a size. Their receives are not timed.
    Send,
}

impl Workload {
    pub const ALL: [Self; 6] =
        [Self::Bare, Self::Floor, Self::Idle, Self::State, Self::SimulatedState, Self::Send];
}

/// In seconds.
pub struct Timing {
    /// The calls, with the start of the tracer and every write to its journal.
    pub recording: f64,
    /// From the last call until the Paje file is complete.
    pub finishing: f64,
}

#[inline(never)]
fn bare(dst: u32, tag: u32, bytes: u32) -> u32 {
    dst ^ tag ^ bytes
}

#[inline(never)]
fn floor(dst: u32, tag: u32, bytes: u32) -> u32 {
    black_box(counter());
    let result = dst ^ tag ^ bytes;
    black_box(counter());
    result
}

#[inline(never)]
#[state]
fn work(dst: u32, tag: u32, bytes: u32) -> u32 {
    dst ^ tag ^ bytes
}

#[inline(never)]
#[mpi_call(state = "MPI_SEND")]
fn send(dst: u32, tag: u32, bytes: u32) -> u32 {
    dst ^ tag ^ bytes
}

#[mpi_call(state = "MPI_RECV")]
fn receive(src: u32, tag: u32) {}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
fn counter() -> u64 {
    // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() }
}

/// Elsewhere instr reads the OS clock.
#[cfg(not(target_arch = "x86_64"))]
fn counter() -> Instant {
    Instant::now()
}

fn repeat(calls: u64, function: impl Fn(u32, u32, u32) -> u32) {
    for _ in 0..calls {
        black_box(function(black_box(1), black_box(7), black_box(1024)));
    }
}

/// Makes `calls` calls, and checks that the trace has them all.
pub fn run(workload: Workload, calls: u64) -> Timing {
    let folder = tempfile::tempdir().expect("a folder for the trace");
    let builder = Tracer::builder().paje(folder.path().join("cost.trace"));
    let clock = SimClock::new();
    let start = Instant::now();
    let tracer = match workload {
        Workload::Bare | Workload::Floor | Workload::Idle => None,
        Workload::State | Workload::Send => Some(builder),
        Workload::SimulatedState => Some(builder.clock(clock.clone())),
    };
    let tracer = tracer.map(|builder| builder.start().expect("the tracer starts"));
    let calling = || match workload {
        Workload::Bare => repeat(calls, bare),
        Workload::Floor => repeat(calls, floor),
        Workload::Idle | Workload::State => repeat(calls, work),
        Workload::Send => repeat(calls, send),
        Workload::SimulatedState => repeat(calls, |dst, tag, bytes| {
            clock.set(clock.now() + 1e-6);
            work(dst, tag, bytes)
        }),
    };
    tracer.as_ref().map_or_else(calling, |tracer| tracer.rank(0).run(calling));
    let recording = start.elapsed().as_secs_f64();

    let Some(tracer) = tracer else { return Timing { recording, finishing: 0.0 } };
    let messages = if workload == Workload::Send { calls } else { 0 };
    tracer.rank(1).run(|| (0..messages).for_each(|_| receive(0, 7)));
    let start = Instant::now();
    let report = tracer.finish().expect("the trace is written");
    let finishing = start.elapsed().as_secs_f64();
    assert_complete(&report, calls + messages, messages);
    Timing { recording, finishing }
}

fn assert_complete(report: &Report, states: u64, links: u64) {
    assert_eq!((report.counts().states, report.counts().links), (states, links), "{report}");
    assert!(report.problems().is_empty(), "{report}");
}
