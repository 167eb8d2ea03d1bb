//! Root causes.

use instr_cli::__private::{FindingKind, Summary};

use crate::program::*;

/// Each as `rank-0 work 3 (2)`, with the direct part last.
fn delays(summary: &Summary) -> Vec<String> {
    let rows = summary.delays.iter().map(|row| {
        let state = row.state.as_ref().map_or("-", |state| &state.name);
        format!("{} {state} {} ({})", row.container, row.seconds, row.direct_seconds)
    });
    rows.collect()
}

#[test]
fn the_state_that_took_longer_is_the_cause_and_not_the_one_during_the_wait() {
    let summary = run(2, |rank, c| {
        let late = [3, 0][rank];
        work(c.at(0, 1 + late));
        tidy(c.at(1 + late, 6 + late));
        barrier(c.at(6 + late, 9), &Group::world(2));
    });
    assert_eq!(delays(&summary), ["rank-0 work 3 (3)"]);
}

#[test]
fn a_chain_of_waits_is_charged_to_where_it_began() {
    let summary = run(3, |rank, c| match rank {
        0 => _ = (work(c.at(0, 4)), send(c.at(4, 4), 1)),
        1 => _ = (recv(c.at(0, 4), 0), tidy(c.at(4, 5)), send(c.at(5, 5), 2)),
        _ => recv(c.at(0, 5), 1),
    });
    assert_eq!(delays(&summary), ["rank-0 work 8 (4)", "rank-1 tidy 1 (1)"]);
}

#[test]
fn what_came_before_the_last_collective_is_no_cause() {
    let summary = run(2, |rank, c| {
        let [first, second] = [[5, 0], [1, 2]][rank];
        work(c.at(0, first));
        barrier(c.at(first, 5), &Group::world(2));
        tidy(c.at(5, 5 + second));
        barrier(c.at(5 + second, 7), &Group::world(2));
    });
    assert_eq!(delays(&summary), ["rank-0 work 4 (4)", "rank-1 tidy 2 (2)"]);
}

#[test]
fn a_delay_on_one_of_a_thousand_ranks_is_the_first_root_cause() {
    const RANKS: usize = 1000;
    const STEPS: usize = 4;
    // Every rank's work is a little uneven, and one rank tidies for longer, once.
    let working =
        |rank: usize, step: usize| 1.0 + ((rank * 7919 + step * 104_729) % 64) as f64 / 1024.0;
    let tidying = |rank, step| if (rank, step) == (617, 1) { 3.0 } else { 0.5 };
    let left = |rank: usize| (rank + RANKS - 1) % RANKS;
    let mut starts = vec![vec![0.0_f64; RANKS]];
    for step in 0..STEPS {
        let sent = |rank: usize| starts[step][rank] + working(rank, step) + tidying(rank, step);
        starts.push((0..RANKS).map(|rank| sent(rank).max(sent(left(rank)))).collect());
    }
    let end = starts[STEPS].iter().copied().fold(0.0, f64::max);
    let summary = run(RANKS, |rank, c| {
        for step in 0..STEPS {
            let worked = starts[step][rank] + working(rank, step);
            let sent = worked + tidying(rank, step);
            work(c.at(starts[step][rank], worked));
            tidy(c.at(worked, sent));
            send(c.at(sent, sent), (rank + 1) % RANKS);
            recv(c.at(sent, starts[step + 1][rank]), left(rank));
        }
        barrier(c.at(starts[STEPS][rank], end), &Group::world(RANKS));
    });
    let waited: f64 = summary.waits.iter().map(|row| row.seconds).sum();
    assert!(delays(&summary)[0].starts_with("rank-617 tidy"), "{:?}", &delays(&summary)[..5]);
    assert!(summary.delays[0].seconds > 0.9 * waited, "{:?} of {waited}", &delays(&summary)[..5]);
    let finding = summary.findings.iter().find(|it| it.kind == FindingKind::Delay).unwrap();
    assert!(finding.sentence.contains("rank-617 spends in `tidy`"), "{}", finding.sentence);
}

#[test]
fn threads_of_a_rank_that_wait_at_once_have_the_same_cause() {
    #[instr_core::mpi_call(state = "MPI_Recv", src = 0_usize, tag = 1)]
    fn receive_around(inside: impl FnOnce()) {
        inside();
    }

    let summary = run(2, |rank, c| {
        if rank == 0 {
            work(c.at(0, 9));
            send(c.at(9, 9), 1);
            tidy(c.at(9, 10));
            return instr_tests::calls::send(1, 1, 8);
        }
        c.0.set(0.0);
        let (rank, clock) = (instr_core::current(), c.0.clone());
        receive_around(|| {
            let receive = move || rank.run(|| recv(Clock(&clock).at(0, 9), 0));
            std::thread::spawn(receive).join().unwrap();
            c.0.set(10.0);
        });
    });
    assert_eq!(delays(&summary), ["rank-0 work 18 (18)", "rank-0 tidy 1 (1)"]);
    assert!(summary.findings[0].sentence.contains("50% of the ranks' time"));
}

#[test]
fn the_main_root_cause_is_the_state_that_causes_most_on_all_ranks_together() {
    // Rank 0 is late by 3 s in one state. Each of the others is late by 2 s in another.
    let summary = run(4, |rank, c| {
        let mut now = 0;
        for late in 0..4 {
            let length = if late == 0 { 3 } else { 2 };
            if rank == late {
                [tidy, work][usize::from(late > 0)](c.at(now, now + length));
                now += length;
                barrier(c.at(now, now), &Group::world(4));
            } else {
                barrier(c.at(now, now + length), &Group::world(4));
                now += length;
            }
        }
    });
    let mut sentences = summary.findings.iter().map(|it| &it.sentence);
    let cause = sentences.find(|it| it.starts_with("The main root cause")).unwrap();
    assert!(cause.contains("3 ranks spend in `work`: it causes 18.0 s of waiting, 67%"), "{cause}");
}
