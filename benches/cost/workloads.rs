//! What is timed: a tiny function of three numbers, called in a loop, with and without instr.

use std::hint::black_box;
use std::path::Path;

use instr_benches::{Run, Stopwatch, repeat};
use instr_core::{SimClock, Tracer, mpi_call, state};

use crate::completeness::{Contents, PAJE_FILE, TI_FILE};

/// The ranks of `Unordered`.
const RANKS: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    /// No annotation.
    Bare,
    /// Two reads of the CPU's counter, which any tracer of real time needs.
    Floor,
    /// The floor on two threads at once: what the machine itself makes of a second thread.
    TwoFloors,
    /// An annotated function while no tracer runs.
    Idle,
    State,
    /// The same with `tracing/keep-last`, in a journal that they fill four times over.
    Bounded,
    /// Two threads at once, each of which makes all the calls.
    TwoThreads,
    SimulatedState,
    /// Ranks that run one after the other, each from simulated time 0.
    Unordered,
    /// Sends with a destination, a tag and a size. Their receives are timed with the finish.
    Send,
    /// Two ranks on one thread. Half of the calls are sends, and half receives.
    PingPong,
    PingPongWithTi,
}

impl Workload {
    pub const ALL: [Self; 12] = [
        Self::Bare,
        Self::Floor,
        Self::TwoFloors,
        Self::Idle,
        Self::State,
        Self::Bounded,
        Self::TwoThreads,
        Self::SimulatedState,
        Self::Unordered,
        Self::Send,
        Self::PingPong,
        Self::PingPongWithTi,
    ];

    /// What its trace must hold, if it writes one of all its calls.
    pub fn contents(self, calls: u64) -> Option<Contents> {
        let (states, links) = match self {
            Self::Bare | Self::Floor | Self::TwoFloors | Self::Idle | Self::Bounded => return None,
            Self::State | Self::SimulatedState | Self::Unordered => (calls, 0),
            Self::TwoThreads => (2 * calls, 0),
            Self::Send => (2 * calls, calls),
            Self::PingPong | Self::PingPongWithTi => (calls / 2 * 2, calls / 2),
        };
        Some(Contents { states, links, has_ti: self == Self::PingPongWithTi })
    }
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
fn counter() -> std::time::Instant {
    std::time::Instant::now()
}

/// Makes the calls, with the traces going to `folder`, and checks that the report counts them all.
pub fn run(workload: Workload, calls: u64, folder: &Path) -> Run {
    let stopwatch = Stopwatch::start(calls);
    if workload == Workload::Bounded {
        return run_bounded(calls, folder, stopwatch);
    }
    let Some(contents) = workload.contents(calls) else {
        match workload {
            Workload::Bare => repeat(calls, bare),
            Workload::Floor => repeat(calls, floor),
            Workload::TwoFloors => std::thread::scope(|threads| {
                threads.spawn(|| repeat(calls, floor));
                repeat(calls, floor);
            }),
            _ => repeat(calls, work),
        }
        return stopwatch.stop().finish(|| ());
    };
    let (builder, clock) = (Tracer::builder().paje(folder.join(PAJE_FILE)), SimClock::new());
    let builder = match workload {
        Workload::SimulatedState | Workload::Unordered => builder.clock(clock.clone()),
        Workload::PingPongWithTi => builder.ti(folder.join(TI_FILE)),
        _ => builder,
    };
    let tracer = builder.start().expect("the tracer starts");
    record(workload, calls, &tracer, &clock);
    let recorded = stopwatch.stop();

    recorded.finish(|| {
        if workload == Workload::Send {
            tracer.rank(1).run(|| (0..calls).for_each(|_| receive(0, 7)));
        }
        let report = tracer.finish().expect("the trace is written");
        let counted = (report.counts().states, report.counts().links);
        assert_eq!(counted, (contents.states, contents.links), "{report}");
        assert!(report.problems().is_empty(), "{report}");
    })
}

fn run_bounded(calls: u64, folder: &Path, stopwatch: Stopwatch) -> Run {
    let builder = Tracer::builder().paje(folder.join(PAJE_FILE));
    let tracer = builder.option("tracing/keep-last", "4MB").start().expect("the tracer starts");
    record(Workload::Bounded, calls, &tracer, &SimClock::new());
    stopwatch.stop().finish(|| {
        let report = tracer.finish().expect("the trace is written");
        assert!(report.counts().states >= calls.min(100_000), "{report}");
    })
}

fn record(workload: Workload, calls: u64, tracer: &Tracer, clock: &SimClock) {
    let first = tracer.rank(0);
    let simulated = |dst, tag, bytes| {
        clock.set(clock.now() + 1e-6);
        work(dst, tag, bytes)
    };
    match workload {
        Workload::Bare | Workload::Floor | Workload::TwoFloors | Workload::Idle => {
            unreachable!("these have no tracer")
        }
        Workload::State | Workload::Bounded => first.run(|| repeat(calls, work)),
        Workload::SimulatedState => first.run(|| repeat(calls, simulated)),
        Workload::Send => first.run(|| repeat(calls, send)),
        Workload::TwoThreads => std::thread::scope(|threads| {
            threads.spawn(|| tracer.rank(1).run(|| repeat(calls, work)));
            first.run(|| repeat(calls, work));
        }),
        Workload::Unordered => {
            for rank in 0..RANKS {
                clock.set(0.0);
                tracer.rank(rank as usize).run(|| repeat((calls + rank) / RANKS, simulated));
            }
        }
        Workload::PingPong | Workload::PingPongWithTi => {
            // In each turn a rank receives the other's message, and answers it.
            let (ranks, messages) = ([first, tracer.rank(1)], calls / 2);
            for turn in 0..=messages {
                let peer = 1 - turn as u32 % 2;
                ranks[turn as usize % 2].run(|| {
                    (turn > 0).then(|| receive(black_box(peer), 7));
                    black_box((turn < messages).then(|| send(black_box(peer), 7, 8)));
                });
            }
        }
    }
}
