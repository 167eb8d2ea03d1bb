//! Faster states and other cores, on the measured network.

use instr_core::{Tracer, mpi_call};
use instr_tests::for_random;
use proptest::collection::vec;
use proptest::prelude::*;

use super::{predicted, predicted_run, replayed};
use crate::program::*;
use crate::{summary_of, waits};

/// Rank 0 works for 8 s and rank 1 tidies for 6 s. A barrier and 1 s of tidying follow.
pub fn uneven() -> String {
    let world = Group(0, vec![0, 1]);
    trace(2, |rank, clock| {
        let ready = [8, 6][rank];
        [work, tidy][rank](clock.at(0, ready));
        barrier(clock.at(ready, 8), &world);
        tidy(clock.at(8, 9));
    })
}

#[test]
fn a_faster_state_helps_until_the_bottleneck_moves() {
    assert_eq!(predicted(&uneven(), ""), [9.0]);
    assert_eq!(predicted(&uneven(), "--faster work=0.5,1.25,2,100"), [17.0, 7.4, 7.0, 7.0]);
    assert_eq!(predicted(&uneven(), "--faster work=4 --faster tidy=1,2"), [7.0, 3.5]);
    assert_eq!(predicted(&uneven(), "--speed 2Gf --faster work=2"), [3.5]);
}

#[test]
fn ranks_share_the_cores() {
    assert_eq!(predicted(&uneven(), "--cores 1,2,3"), [16.0, 9.0, 9.0]);
}

#[test]
fn a_faster_state_has_faster_states_within_and_the_same_waits_and_sleeps() {
    let trace = trace(2, |rank, clock| match rank {
        0 => step(clock.at(0, 12), || {
            work(clock.at(0, 2));
            recv(clock.at(2, 8), 1);
            work(clock.at(8, 12));
        }),
        _ => (nap(clock.at(0, 7)), send(clock.at(7, 7), 0)).1,
    });
    assert_eq!(predicted(&trace, "--faster step=2"), [10.0]);
    assert_eq!(predicted(&trace, "--speed 4Gf"), [9.0]);
    assert_eq!(predicted(&trace, "--faster sleeping=7"), [6.0]);
}

#[test]
fn a_call_that_completes_several_requests_waits_for_each() {
    let trace = trace(3, |rank, clock| match rank {
        0 => {
            irecv(clock.at(0, 0), 1, 1);
            irecv(clock.at(0, 0), 2, 2);
            wait_all(clock.at(0, 8), &[1, 2]);
            tidy(clock.at(8, 9));
        }
        1 => (work(clock.at(0, 8)), send(clock.at(8, 8), 0)).1,
        _ => (tidy(clock.at(0, 5)), send(clock.at(5, 5), 0)).1,
    });
    assert_eq!(predicted(&trace, "--faster work=8"), [6.0]);
}

#[test]
fn a_large_or_synchronous_send_that_comes_early_waits_for_its_receive() {
    #[mpi_call("MPI_Send", dst = 1, bytes = 1 << 20)]
    fn large(until: Until<'_>) {
        until.pass();
    }
    #[mpi_call("MPI_Ssend", dst = 1, bytes = 1)]
    fn synchronous(until: Until<'_>) {
        until.pass();
    }
    let with = |send: fn(Until<'_>)| {
        let trace = trace(2, |rank, clock| match rank {
            0 => (work(clock.at(0, 8)), send(clock.at(8, 8)), tidy(clock.at(8, 11))).2,
            _ => (tidy(clock.at(0, 5)), recv(clock.at(5, 8), 0)).1,
        });
        predicted(&trace, "--faster work=8")[0]
    };
    assert_eq!([with(large), with(synchronous), with(|until| send(until, 1))], [8.0, 8.0, 5.0]);
}

#[test]
fn the_predicted_run_has_the_programs_states_and_its_own_waits() {
    let (text, dump) = predicted_run(&uneven(), "--faster work=4");
    let states = dump
        .states()
        .into_iter()
        .map(|it| format!("{} {} {}..{}", it.container, it.value, it.start, it.end));
    let mut states = Vec::from_iter(states);
    states.sort();
    let expected = [
        "rank-0 MPI_Barrier 2..6",
        "rank-0 tidy 6..7",
        "rank-0 work 0..2",
        "rank-1 MPI_Barrier 6..6",
        "rank-1 tidy 0..6",
        "rank-1 tidy 6..7",
    ];
    assert_eq!(states, expected);
    assert_eq!(waits(&summary_of(&text)), ["wait at barrier: rank-0 <- rank-1 4"]);
}

const RANKS: usize = 4;

#[derive(Clone, Copy, Debug)]
enum Action {
    Work(usize, u32),
    Tidy(usize, u32),
    Message { from: usize, hop: usize, by_request: bool },
    Allreduce { absent: usize },
    Iallreduce,
    Bcast(usize),
    Reduce(usize),
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        3 => (0..RANKS, 1..6_u32).prop_map(|(rank, seconds)| Action::Work(rank, seconds)),
        3 => (0..RANKS, 1..6_u32).prop_map(|(rank, seconds)| Action::Tidy(rank, seconds)),
        4 => (0..RANKS, 1..RANKS, any::<bool>())
            .prop_map(|(from, hop, by_request)| Action::Message { from, hop, by_request }),
        1 => (0..=RANKS).prop_map(|absent| Action::Allreduce { absent }),
        1 => Just(Action::Iallreduce),
        1 => (0..RANKS).prop_map(Action::Bcast),
        1 => (0..RANKS).prop_map(Action::Reduce),
    ]
}

/// Runs the actions with `work` that many times as fast, and returns the trace and its length.
fn simulate(actions: &[Action], factor: f64) -> (String, f64) {
    type Call = (f64, f64, Box<dyn Fn(Until<'_>)>);
    let (mut now, mut calls) = ([0.0_f64; RANKS], [(); RANKS].map(|()| Vec::<Call>::new()));
    let group =
        |absent| Group((RANKS - absent) as u64, (0..RANKS).filter(|&it| it != absent).collect());
    for &action in actions {
        let entries = now;
        let last_of = |group: &Group| group.1.iter().map(|&rank| entries[rank]).fold(0.0, f64::max);
        let mut call = |rank: usize, ready: f64, make: Box<dyn Fn(Until<'_>)>| {
            calls[rank].push((now[rank], ready.max(now[rank]), make));
            now[rank] = ready.max(now[rank]);
        };
        let (world, last) = (group(RANKS), last_of(&group(RANKS)));
        match action {
            Action::Work(rank, time) => {
                call(rank, entries[rank] + f64::from(time) / factor, Box::new(work))
            }
            Action::Tidy(rank, time) => call(rank, entries[rank] + f64::from(time), Box::new(tidy)),
            Action::Message { from, hop, by_request } => {
                let to = (from + hop) % RANKS;
                call(from, 0.0, Box::new(move |it| send(it, to)));
                if by_request {
                    call(to, 0.0, Box::new(move |it| irecv(it, from, 1)));
                    call(to, entries[from], Box::new(|it| wait(it, 1)));
                } else {
                    call(to, entries[from], Box::new(move |it| recv(it, from)));
                }
            }
            Action::Allreduce { absent } => group(absent).1.into_iter().for_each(|rank| {
                call(
                    rank,
                    last_of(&group(absent)),
                    Box::new(move |it| allreduce(it, &group(absent))),
                );
            }),
            Action::Iallreduce => world.1.into_iter().for_each(|rank| {
                call(rank, 0.0, Box::new(move |it| iallreduce(it, &group(RANKS), 2)));
                call(rank, entries[rank] + 1.0, Box::new(tidy));
                call(rank, last, Box::new(|it| wait(it, 2)));
            }),
            Action::Bcast(root) => world.1.into_iter().for_each(|rank| {
                call(rank, entries[root], Box::new(move |it| bcast(it, &group(RANKS), root)));
            }),
            Action::Reduce(root) => world.1.into_iter().for_each(|rank| {
                let ready = if rank == root { last } else { 0.0 };
                call(rank, ready, Box::new(move |it| reduce(it, &group(RANKS), root)));
            }),
        }
    }
    let trace = trace_with(Tracer::builder(), RANKS, |rank, clock| {
        calls[rank].iter().for_each(|(entry, exit, make)| make(clock.at(*entry, *exit)));
    });
    (trace, now.into_iter().fold(0.0, f64::max))
}

#[test]
fn a_random_program_takes_what_it_does_when_its_work_is_really_faster_or_slower() {
    for_random(60, &vec(action(), 1..30), |actions| {
        let (trace, _) = simulate(&actions, 1.0);
        for factor in [1.0, 0.25, 4.0] {
            prop_assert_eq!(replayed(&trace, factor), simulate(&actions, factor).1, "{}", factor);
        }
        Ok(())
    });
}
