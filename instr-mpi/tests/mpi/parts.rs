//! The calls whose waits and TI lines come from their parts: one-sided calls, neighbourhood
//! collectives, collectives between two groups, and file access.

use serde_json::Value;

use crate::harness::{Mpi, Run};

const BYTES: u64 = 1 << 20;

/// Traces a part of `late_peer.c` under each MPI. Checks that rank 1 waits for rank 0 in
/// `waiting_call`, and that the summary has exactly this `traffic`.
fn check(part: &str, waiting_call: &str, traffic: &[String]) -> Vec<Run> {
    let check = |mpi: Mpi| {
        let run = mpi.trace("tests/programs/late_peer.c", 2, &[part]);
        run.assert_sound();
        assert_eq!((run.reported("note"), run.paje().messages().len()), (vec![], 0));
        let summary = run.summary();
        let rows = |key: &str| summary[key].as_array().unwrap().iter();
        let text = |value: &Value| value.as_str().unwrap_or("all").to_owned();

        let state = rows("states").find(|row| row["state"] == waiting_call).unwrap();
        assert!(state["wait_seconds"].as_f64().unwrap() > 0.2, "{summary:#}");
        let longest = rows("waits").next().unwrap();
        assert_eq!([&longest["container"], &longest["cause"]], ["rank-1", "rank-0"]);
        assert_eq!(rows("omissions").count(), 0);

        let describe = |row: &Value| {
            format!(
                "{} {} > {}: {}",
                text(&row["kind"]),
                text(&row["from"]),
                text(&row["to"]),
                row["bytes"]
            )
        };
        let mut found: Vec<_> = rows("traffic").map(describe).collect();
        found.sort();
        assert_eq!(found, traffic);
        run
    };
    Mpi::all().into_iter().map(check).collect()
}

/// The bytes that the TI trace sends from rank 0 to rank 1.
fn replayed_bytes(run: &Run) -> u64 {
    let messages = run.ti().paired_messages();
    messages.iter().filter(|it| (it.from, it.to) == (0, 1)).map(|it| it.bytes).sum()
}

#[test]
fn a_fence_waits_and_moves_the_bytes_of_its_epoch() {
    let traffic = [format!("one_sided rank-0 > rank-1: {}", BYTES + 16)];
    for run in check("fence", "MPI_Win_fence", &traffic) {
        let exchange = format!("alltoallv {BYTES} 0 {BYTES} 16 0 16");
        assert!(run.ti().lines_without_compute(0).iter().any(|line| line.contains(&exchange)));
    }
}

#[test]
fn a_target_waits_until_its_origin_completes() {
    let traffic = [format!("one_sided rank-0 > rank-1: {BYTES}")];
    check("post-and-start", "MPI_Win_wait", &traffic)
        .iter()
        .for_each(|run| assert_eq!(replayed_bytes(run), BYTES));
}

#[test]
fn a_neighbourhood_collective_waits_for_the_neighbours() {
    let traffic = [0, 1].map(|rank| format!("collective rank-{rank} > all: {BYTES}"));
    for (part, call) in [("neighbors", "MPI_Neighbor_alltoall"), ("started-neighbors", "MPI_Wait")]
    {
        // Making the communicator takes a few bytes too.
        let runs = check(part, call, &traffic);
        runs.iter().for_each(|run| assert!((BYTES..BYTES + 100).contains(&replayed_bytes(run))));
    }
}

#[test]
fn a_broadcast_to_another_group_waits_for_its_root() {
    let traffic = [format!("collective rank-0 > all: {BYTES}")];
    check("two-groups", "MPI_Bcast", &traffic)
        .iter()
        .for_each(|run| assert_eq!(replayed_bytes(run), BYTES));
}

#[test]
fn file_access_has_its_bytes_and_takes_its_time_in_a_replay() {
    let traffic =
        [format!("file rank-0 > all: {BYTES}"), format!("file rank-1 > all: {}", BYTES + 10)];
    for run in check("file", "MPI_File_open", &traffic) {
        assert!(run.ti().actions(1).iter().any(|action| action.name == "sleep"));
    }
}
