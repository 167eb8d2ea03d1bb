//! Traces that outgrow a window of the journal (256 KiB), the merge in memory (32 overlapping
//! blocks), or the part of the table of operations that is kept in memory (80,000 rows).

use std::sync::Barrier;
use std::thread;

use instr_core::{Extra, ProblemKind, Tracer, mpi_call, state};
use instr_tests::{Traced, calls};

use crate::simulate;
use crate::types::step;

#[derive(Extra)]
struct Ballast<'a> {
    text: &'a str,
}

#[state("heavy", extra = Ballast { text }, time = start, end_time = start + 0.5)]
fn heavy(start: f64, text: &str) {}

#[test]
fn unordered_blocks_are_merged_on_disk() {
    const RANKS: usize = 40;
    const CALLS: usize = 300;
    let text = |rank: usize, call: usize| format!("{:01000}", rank * CALLS + call);

    // Each thread fills more than a window, over the same span of time as all the others.
    let traced = simulate(|tracer, _| {
        let all_done = Barrier::new(RANKS);
        let work = |rank| {
            tracer
                .rank(rank)
                .run(|| (0..CALLS).for_each(|call| heavy(call as f64, &text(rank, call))));
            all_done.wait();
        };
        thread::scope(|threads| (0..RANKS).for_each(|rank| _ = threads.spawn(move || work(rank))));
    });

    let states = traced.paje().states();
    assert_eq!((states.len(), traced.kinds()), (RANKS * CALLS, vec![]));
    for state in states {
        let rank = state.container["rank-".len()..].parse().unwrap();
        assert_eq!(state.extra, [text(rank, state.start as usize)]);
        assert_eq!(state.end, state.start + 0.5);
    }
    let file = traced.paje_text();
    // Of the records after the header, only definitions have no time as their second word.
    let times =
        file.lines().filter_map(|line| line.split(' ').nth(1).filter(|it| it.contains('.')));
    let times: Vec<f64> = times.map(|time| time.parse().unwrap()).collect();
    assert!(times.len() > 2 * RANKS * CALLS && times.is_sorted());
    assert_eq!(traced.scratch.entries(), ["run.trace"]);
}

#[test]
fn the_plain_states_of_threads_that_take_turns_keep_their_times() {
    const RANKS: usize = 5;
    const ROUNDS: usize = 30;

    #[state(time = start, end_time = start + 2.0 * inner as f64 + 1.0)]
    fn nest(start: f64, inner: usize) {
        (inner > 0).then(|| nest(start + 1.0, inner - 1));
    }

    // Many times are equal, and some calls nest deeper than a batch follows them.
    let depth = |rank: usize, round: usize| (rank * 7 + round * 11) % 45;
    let traced = simulate(|tracer, _| {
        let all_done = Barrier::new(RANKS);
        let work = |rank| {
            let rounds = || (0..ROUNDS).for_each(|it| nest(100.0 * it as f64, depth(rank, it)));
            tracer.rank(rank).run(rounds);
            all_done.wait();
        };
        thread::scope(|threads| (0..RANKS).for_each(|rank| _ = threads.spawn(move || work(rank))));
    });

    let paje = traced.paje();
    for rank in 0..RANKS {
        let states = paje.states_on(&format!("rank-{rank}"));
        let expected = (0..ROUNDS).flat_map(|round| {
            let (start, depth) = (100 * round, depth(rank, round));
            (0..=depth).map(move |level| [start + level, start + 2 * depth + 1 - level])
        });
        let found = states.iter().map(|state| [state.start as usize, state.end as usize]);
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
    }
    assert_eq!(traced.report.counts().states, paje.states().len() as u64);
    assert_eq!(traced.kinds(), []);
}

/// Under real time, a second thread writes the lines between the states that have extra data.
#[test]
fn a_long_trace_is_whole_whichever_thread_writes_its_lines() {
    const ROUNDS: u64 = 3;
    const MESSAGES: u64 = 6000;

    #[state(extra = Ballast { text })]
    fn round(text: &str) {}

    #[state]
    fn plain() {}

    let traced = Traced::any(Tracer::builder(), |tracer| {
        tracer.rank(0).run(|| {
            for number in 0..ROUNDS {
                round(&format!("round{number}"));
                for message in 0..MESSAGES {
                    calls::send(0, 1, number * MESSAGES + message);
                    (0..2).for_each(|_| plain());
                    calls::recv(0, 1);
                }
            }
        });
    });

    let paje = traced.paje();
    assert!(paje.messages().iter().map(|message| message.bytes).eq(0..ROUNDS * MESSAGES));
    let states = paje.states();
    let named = |name| states.iter().filter(move |state| state.value == name);
    assert_eq!(named("plain").count() as u64, 2 * ROUNDS * MESSAGES);
    assert!(named("round").map(|it| it.extra.concat()).eq(["round0", "round1", "round2"]));
    assert_eq!(traced.kinds(), []);
}

#[test]
fn requests_that_stay_open_through_a_spilled_table_complete_in_one_huge_record() {
    const MESSAGES: u64 = 45_000;

    #[mpi_call(state = "MPI_Waitall")]
    fn wait_for(requests: &[u64]) {}

    // Ids of eight bytes make the list larger than a window.
    let requests: Vec<u64> = (0..MESSAGES).map(|index| (1 << 62) + index).collect();
    let traced = Traced::in_turn(Tracer::builder(), 2, |rank, clock| {
        if rank == 0 {
            requests.iter().for_each(|&request| calls::irecv(1, 0, request));
            clock.set(2.0);
            wait_for(&requests);
        } else {
            clock.set(1.0);
            (0..MESSAGES).for_each(|bytes| calls::send(0, 0, bytes));
        }
    });

    assert_eq!((traced.kinds(), traced.report.replays()), (vec![], true));
    assert!(traced.paje().messages().iter().map(|message| message.bytes).eq(0..MESSAGES));
    let ti = traced.ti();
    let posted = ti.actions(0).iter().filter(|action| action.name == "irecv");
    assert!(posted.map(|action| action.number(2)).eq(0..MESSAGES));
    assert_eq!(ti.actions(0).iter().filter(|it| it.name == "wait").count() as u64, MESSAGES);
    assert_eq!(traced.scratch.entries(), ["run.ti", "run.ti_files", "run.trace"]);
}

#[test]
fn a_text_larger_than_a_window_is_cut_and_costs_no_other_record() {
    let long = "é".repeat(300_000);
    let traced = simulate(|tracer, _| {
        tracer
            .create::<crate::types::Site>(&long)
            .run(|| (step(), heavy(1.0, &long), heavy(2.0, "end")));
    });
    let cut = format!("{}...", "é".repeat(1500));
    let states = traced.paje().states_on(&cut);
    let extras: Vec<_> = states.iter().map(|state| state.extra.concat()).collect();
    assert_eq!(extras, ["", &cut, "end"]);
    assert_eq!(traced.kinds(), [ProblemKind::AlteredOutput]);
}
