//! The production lines on NeXosim.

use std::collections::BTreeSet;

use crate::run::{FACTORY, Run, number, same_time, variable};

/// A run in which a call went on from an `await` on another thread. That is up to the threads, so
/// it may take several tries.
fn run_that_changes_threads() -> Run {
    let mut runs = (0..100).map(|_| Run::of(FACTORY, &["7", "4"]));
    let changed = runs
        .find(|run| run.output.stderr.split_once("changes of thread: ").unwrap().1.trim() != "0");
    changed.expect("no task ever changed its thread")
}

#[test]
fn each_piece_of_work_is_on_its_station_whichever_thread_ran_it() {
    let run = run_that_changes_threads();
    let (paje, work) = (run.paje(), run.table());
    let states = paje.states();
    let stations: BTreeSet<_> = work.iter().map(|row| row[0]).collect();
    assert_eq!([stations.len(), paje.containers().len()], [12; 2]);

    for &[station, verdict, start, end] in &work {
        let ending: Vec<_> = (states.iter())
            .filter(|state| state.container == station && same_time(state.end, number(end)))
            .collect();
        let find = |value: &str| ending.iter().find(|state| state.value == value);
        assert!(same_time(find("Working").unwrap().start, number(start)));
        assert_eq!(find("finish").unwrap().depth, 0);
        // This call comes after an `await`, and has to find its container and its caller again.
        assert_eq!(find("pass").map(|state| state.depth), (verdict == "pass").then_some(1));
    }
    let passed = work.iter().filter(|row| row[1] == "pass").count();
    assert!(0 < passed && passed < work.len());
    assert_eq!(states.len(), 2 * work.len() + passed);

    for station in stations {
        let buffered = variable(&paje, station, "Buffered");
        let most = buffered.iter().map(|row| row.value).fold(0.0, f64::max);
        assert_eq!(most, if station.ends_with("cut") { 20.0 } else { 1.0 });
        assert_eq!(buffered.last().unwrap().value, 0.0);
    }
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let alone = Run::of(FACTORY, &["7", "1"]).text();
    assert!(run_that_changes_threads().text() == alone);
    for threads in ["2", "3", "8", "16"].repeat(2) {
        assert!(Run::of(FACTORY, &["7", threads]).text() == alone, "with {threads} threads");
    }
}
