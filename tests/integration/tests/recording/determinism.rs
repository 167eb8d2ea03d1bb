//! A simulation gives the same bytes whichever threads ran it.

use std::thread;

use instr_core::Tracer;
use instr_tests::Traced;
use instr_tests::calls::{self, Group};

use crate::types::*;

const RANKS: usize = 6;

/// One rank's turn, and that of a worker. The clock stands still for two turns at a time.
fn turn(tracer: &Tracer, worker: &instr_core::Container<Worker>, rank: usize, round: u64) {
    let half = Group(1 + rank as u64 % 2, (rank % 2..RANKS).step_by(2).collect());
    tracer.rank(rank).run(|| {
        calls::send((rank + 1) % RANKS, 0, 70_000 * round);
        calls::recv_any(None, None);
        calls::allreduce(&half, 8, 0.0);
        step();
    });
    worker.set_state(if round.is_multiple_of(2) { Phase::Assemble } else { Phase::Solve });
    worker.add(Queue, rank as f64);
    worker.start_link(Steal, round);
    worker.end_link(Steal, round);
    worker.pop_state::<Phase>();
    worker.pop_state::<Phase>();
}

/// The files and the findings, when containers are created in `order` and `run` gives out turns.
fn outputs(order: [usize; RANKS], run: impl Fn(Vec<&(dyn Fn() + Sync)>)) -> Vec<String> {
    let traced = Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        let site = tracer.create::<Site>("site");
        let workers = order.map(|rank| (rank, site.create::<Worker>(format!("worker-{rank}"))));
        for round in 0..6 {
            clock.set((round / 2) as f64);
            let turns =
                workers.each_ref().map(|(rank, worker)| move || turn(tracer, worker, *rank, round));
            run(turns.iter().map(|turn| turn as _).collect());
        }
    });
    assert_eq!(traced.paje().links().len(), 2 * 6 * RANKS);
    let of_ranks =
        (0..RANKS).map(|rank| traced.scratch.read(format!("run.ti_files/rank-{rank}.txt")));
    let findings = traced.kinds().into_iter().map(|kind| traced.finding(kind).to_string());
    [traced.paje_text(), traced.scratch.read("run.ti")]
        .into_iter()
        .chain(of_ranks)
        .chain(findings)
        .collect()
}

#[test]
fn one_thread_or_many_in_any_order_give_the_same_bytes() {
    let in_turn = |turns: Vec<&(dyn Fn() + Sync)>| turns.into_iter().for_each(|turn| turn());
    let at_once = |turns: Vec<&(dyn Fn() + Sync)>| {
        thread::scope(|threads| turns.into_iter().for_each(|turn| _ = threads.spawn(turn)));
    };
    let expected = outputs([0, 1, 2, 3, 4, 5], in_turn);
    assert_eq!(outputs([5, 4, 3, 2, 1, 0], in_turn), expected);
    for order in [[0, 1, 2, 3, 4, 5], [3, 0, 5, 1, 4, 2]] {
        assert_eq!(outputs(order, at_once), expected);
    }
}
