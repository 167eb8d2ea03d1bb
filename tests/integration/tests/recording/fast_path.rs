//! The fast path records a call in one word and writes it in batches. The trace must be the same
//! whichever path a call takes.

use instr_core::{Builder, Container, Extra, SimClock, Tracer, mpi::Rank, mpi_call, state};
use instr_tests::{Traced, calls, for_random};
use proptest::prelude::*;

#[derive(Clone, Debug)]
enum Call {
    Plain(Vec<Call>),
    /// Its fields take from one word to more than a short record holds.
    Noted(usize, Vec<Call>),
    /// An operation, which hides those inside it.
    Barrier {
        fails: bool,
        inside: Vec<Call>,
    },
    /// Enough calls to fill runs, and in all a window.
    Many(usize),
    Message(u64),
    Elsewhere(Vec<Call>),
    Paused(Vec<Call>),
    Panic,
    /// Sets the simulated clock, which may go back.
    Time(f64),
}

#[derive(Extra)]
struct Note<'a> {
    text: &'a str,
}

#[state]
fn plain(inside: impl FnOnce()) {
    inside();
}

#[state(extra = Note { text })]
fn noted(text: &str, inside: impl FnOnce()) {
    inside();
}

#[mpi_call(state = "MPI_Barrier")]
fn barrier(fails: bool, inside: impl FnOnce()) -> Result<(), ()> {
    inside();
    if fails { Err(()) } else { Ok(()) }
}

#[mpi_call(state = "MPI_Send")]
fn panicking_send(dst: usize, bytes: u64) {
    std::panic::resume_unwind(Box::new(()));
}

fn programs() -> impl Strategy<Value = Vec<Call>> {
    let leaf = prop_oneof![
        (0..3000usize).prop_map(Call::Many),
        (0..40u32).prop_map(|bits| Call::Message(1 << bits)),
        Just(Call::Panic),
        (-1..50_i32).prop_map(|seconds| Call::Time(seconds.into())),
    ];
    let call = leaf.prop_recursive(4, 40, 4, |call| {
        let inside = || prop::collection::vec(call.clone(), 0..4);
        prop_oneof![
            inside().prop_map(Call::Plain),
            (1..30usize, inside()).prop_map(|(length, inside)| Call::Noted(length, inside)),
            (any::<bool>(), inside()).prop_map(|(fails, inside)| Call::Barrier { fails, inside }),
            inside().prop_map(Call::Elsewhere),
            inside().prop_map(Call::Paused),
        ]
    });
    prop::collection::vec(call, 1..12)
}

fn run(program: &[Call], tracer: &Tracer, other: &Container<Rank>, clock: &SimClock) {
    let all = |inside: &[Call]| run(inside, tracer, other, clock);
    for call in program {
        match call {
            Call::Plain(inside) => plain(|| all(inside)),
            Call::Noted(length, inside) => noted(&"n".repeat(*length), || all(inside)),
            Call::Barrier { fails, inside } => _ = barrier(*fails, || all(inside)),
            Call::Many(count) => (0..*count).for_each(|_| plain(|| plain(|| ()))),
            Call::Message(bytes) => {
                calls::send(0, 1, *bytes);
                calls::recv(0, 1);
            }
            Call::Elsewhere(inside) => other.run(|| all(inside)),
            Call::Paused(inside) => {
                tracer.pause();
                all(inside);
                tracer.resume();
            }
            Call::Time(seconds) => clock.set(*seconds),
            Call::Panic => _ = std::panic::catch_unwind(|| plain(|| panicking_send(0, 8))),
        }
    }
}

fn traced(builder: Builder, program: &[Call], clock: &SimClock) -> Traced {
    Traced::any(builder, |tracer| {
        let (first, other) = (tracer.rank(0), tracer.rank(1));
        first.run(|| run(program, tracer, &other, clock));
    })
}

/// The records of states and arrows without their times, by container, and what was wrong.
fn shape(builder: Builder, program: &[Call]) -> impl PartialEq + use<> {
    let traced = traced(builder, program, &SimClock::new());
    let text = traced.paje_text();
    let is_timeless = |word: &&str| !word.contains('.');
    let mut lines: Vec<Vec<String>> = (text.lines().filter(|line| !line.starts_with(['%', '#'])))
        .map(|line| line.split(' ').filter(is_timeless).map(String::from).collect())
        .filter(|words: &Vec<String>| words[0].parse::<u32>().is_ok_and(|id| id > 7))
        .collect();
    // Two containers' records of one tick may come in either order.
    lines.sort_by(|one, other| one[2].cmp(&other[2]));
    let counts = traced.report.counts();
    (lines, counts.states, counts.links, traced.kinds())
}

#[test]
fn a_filter_that_hides_nothing_changes_nothing() {
    for_random(24, &programs(), |program| {
        // With any filter, every call takes the slow path.
        let long = shape(Tracer::builder().filter("nothing=off"), &program);
        prop_assert!(shape(Tracer::builder(), &program) == long);
        Ok(())
    });
}

#[test]
fn nor_does_it_change_a_simulated_time() {
    let lines = |builder: Builder, program: &[Call]| {
        let clock = SimClock::new();
        let traced = traced(builder.clock(clock.clone()), program, &clock);
        let text = traced.paje_text();
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        (Vec::from_iter(lines.map(String::from)), traced.kinds())
    };
    for_random(24, &programs(), |program| {
        let long = lines(Tracer::builder().filter("nothing=off"), &program);
        prop_assert!(lines(Tracer::builder(), &program) == long);
        Ok(())
    });
}
