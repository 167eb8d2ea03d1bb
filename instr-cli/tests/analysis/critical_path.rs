//! The critical path.

use instr_cli::__private::{STRETCHES_KEPT, Summary};

use crate::program::*;
use crate::stretches;

/// Each state's name, time on the path, and imbalance.
fn states(summary: &Summary) -> Vec<(&str, f64, f64)> {
    let rows = summary.critical_path.as_ref().unwrap().states.iter();
    rows.map(|row| {
        (row.state.as_ref().map_or("", |it| &it.name), row.seconds, row.imbalance_seconds)
    })
    .collect()
}

#[test]
fn it_crosses_at_each_wait_to_its_cause() {
    let summary = run(2, |rank, c| {
        match rank {
            0 => _ = (work(c.at(0, 6)), send(c.at(6, 7), 1), tidy(c.at(7, 8))),
            _ => _ = (work(c.at(0, 2)), recv(c.at(2, 7), 0), tidy(c.at(7, 12))),
        }
        barrier(c.at([8, 12][rank], 13), &Group::world(2));
        // The first to finalize is the last to end.
        finalize(c.at([15, 13][rank], [16, 20][rank]));
    });
    assert_eq!(stretches(&summary), ["rank-0 0..6", "rank-1 6..12", "rank-0 12..15"]);
    let expected = [
        ("work", 6.0, 2.0),
        ("tidy", 5.0, 2.0),
        ("", 2.0, 1.0),
        ("MPI_Barrier", 1.0, 0.0),
        ("MPI_RECV", 1.0, 0.0),
    ];
    assert_eq!(states(&summary), expected);
    let path = summary.critical_path.unwrap();
    let containers: Vec<_> =
        path.containers.iter().map(|it| (&*it.container.name, it.seconds)).collect();
    assert_eq!((path.seconds, containers), (15.0, vec![("rank-0", 9.0), ("rank-1", 6.0)]));
}

#[test]
fn it_shows_an_imbalance_that_moves_from_rank_to_rank() {
    let summary = run(2, |rank, c| {
        for round in 0..2 {
            let (start, length) = (4 * round as i32, if round == rank { 4 } else { 2 });
            work(c.at(start, start + length));
            barrier(c.at(start + length, start + 4), &Group::world(2));
        }
    });
    assert!(summary.imbalance.iter().all(|row| row.excess() == 0.0));
    assert_eq!(states(&summary), [("work", 8.0, 2.0)]);
    let advice = "Try spreading the time in `work` evenly, which could save up to 2.00 s.";
    assert!(summary.findings.iter().any(|finding| finding.sentence.ends_with(advice)));
}

#[test]
fn it_follows_waits_that_end_at_one_instant() {
    for [first, second, third] in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let summary = run(3, |rank, c| match rank {
            _ if rank == first => _ = (work(c.at(0, 5)), send(c.at(5, 5), second)),
            _ if rank == second => _ = (recv(c.at(0, 5), first), send(c.at(5, 5), third)),
            _ => _ = (recv(c.at(0, 5), second), tidy(c.at(5, 6))),
        });
        assert_eq!(
            stretches(&summary),
            [format!("rank-{first} 0..5"), format!("rank-{third} 5..6")]
        );
    }
}

#[test]
fn it_crosses_to_a_late_receiver() {
    let summary = run(2, |rank, c| match rank {
        0 => _ = (send(c.at(0, 5), 1), tidy(c.at(5, 9))),
        _ => _ = (work(c.at(0, 4)), recv(c.at(4, 5), 0)),
    });
    assert_eq!(stretches(&summary), ["rank-1 0..4", "rank-0 4..9"]);
}

#[test]
fn it_stays_exact_past_the_stretches_that_are_listed() {
    let rounds = 2 * STRETCHES_KEPT as i32 + 1000;
    let length = |round: i32| if round == 77 { 3 } else { 1 };
    let summary = run(2, |rank, c| {
        let mut time = 0;
        for round in 0..rounds {
            let end = time + length(round);
            match round as usize % 2 == rank {
                true => send(c.at(end, end), 1 - rank),
                false => recv(c.at(time, end), 1 - rank),
            }
            time = end;
        }
        tidy(c.at(time, time + 2 * rank as i32));
    });
    assert_eq!(states(&summary)[0], ("", f64::from(rounds + 2), f64::from(rounds + 2) / 2.0));
    assert!(stretches(&summary).contains(&"rank-1 77..80".to_owned()));
    let path = summary.critical_path.unwrap();
    assert_eq!((path.stretch_count, path.stretches.len()), (rounds as u64, STRETCHES_KEPT));
    assert!(path.stretches.is_sorted_by(|a, b| a.end <= b.start));
}

#[test]
fn there_is_none_where_nothing_depends_on_another() {
    assert!(run(2, |_, c| _ = (work(c.at(0, 1)), finalize(c.at(1, 2)))).critical_path.is_none());
}
