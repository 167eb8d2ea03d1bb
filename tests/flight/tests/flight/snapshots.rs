//! Snapshots from code, and those that slow states cause.

use instr_core::{Tracer, scope};
use instr_tests::{PajeDump, Scratch};

use crate::{Running, column, eventually, json};

fn snapshots(folder: &Scratch) -> Vec<String> {
    folder
        .entries()
        .into_iter()
        .filter(|name| name.contains("snapshot") && name.ends_with(".trace"))
        .collect()
}

#[test]
fn a_snapshot_from_code_has_all_so_far_and_leaves_the_trace_alone() {
    let folder = Scratch::new();
    let tracer = Tracer::builder().paje(folder.join("run.trace")).start().unwrap();
    tracer.rank(0).run(|| {
        let _open = scope!("open");
        (0..50_000).for_each(|_| drop(scope!("closed")));
        assert_eq!(tracer.snapshot(folder.join("now.trace")).unwrap().counts().states, 50_001);
    });
    assert!(
        tracer.snapshot(folder.join("run.trace")).is_err() && !folder.join("run.trace").exists()
    );
    let summary = json(&folder, &["summary", "now.trace"]);
    assert_eq!(
        (&summary["complete"], column(&summary["omissions"], "kind")),
        (&true.into(), vec!["snapshot"])
    );
    assert_eq!(tracer.finish().unwrap().counts().states, 50_001);
}

#[test]
fn each_slow_state_causes_a_snapshot_with_its_cause_and_the_oldest_make_way() {
    let options =
        "tracing/keep-last:256kB tracing/snapshot-if:slow request>50ms tracing/max-snapshots:2";
    let mut running = Running::start(&["slow_requests", "3"], options);
    for number in 1..=3 {
        running = running.ready();
        let name = format!("run.snapshot-{number}.trace");
        eventually(|| running.folder.join(&name).exists().then_some(()));
        let states = PajeDump::of(running.folder.join(&name)).states();
        let cause = states.iter().rfind(|state| state.value == "disk").unwrap();
        assert!(cause.depth == 1 && cause.end - cause.start >= 0.1, "{cause:?}");
        assert!(running.folder.read(&name).contains("because `slow request` took"));
        running.go_on();
    }
    running.finish();
    assert_eq!(snapshots(&running.folder), ["run.snapshot-2.trace", "run.snapshot-3.trace"]);
    let rows = PajeDump::of(running.folder.join("run.trace")).containers();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &*row.name)), ["main"]);
}

#[test]
fn states_within_their_limit_cause_none() {
    let mut running =
        Running::start(&["slow_requests", "2"], "tracing/snapshot-if:disk>100s,quick>100s");
    running.finish();
    assert_eq!(running.folder.entries(), ["run.trace"]);
}

#[test]
fn a_state_that_never_ends_causes_one_and_its_thread_hides_no_deadlock() {
    let running = Running::start(&["join_under_lock"], "tracing/snapshot-if:audit>100ms").ready();
    let name = eventually(|| snapshots(&running.folder).pop());
    assert!(running.folder.read(&name).contains("`audit` has been going on for"));
    assert!(
        column(&json(&running.folder, &["summary", &name])["findings"], "kind")
            .contains(&"deadlock")
    );
}

#[test]
fn the_summary_of_a_kept_stretch_starts_where_that_does() {
    let mut running =
        Running::start(&["flushes", "1"], "tracing/keep-last:256kB tracing/keep-journal:yes");
    running.finish();
    let since = crate::kills::kept_since(&running.folder.read("run.trace"));
    for input in ["run.trace", running.journal().to_str().unwrap()] {
        let summary = json(&running.folder, &["summary", input]);
        assert!(
            (summary["start"].as_f64().unwrap() - since).abs() < 1e-5,
            "{since} {}",
            summary["start"]
        );
        assert_eq!(
            (&summary["complete"], column(&summary["omissions"], "kind")),
            (&true.into(), vec!["kept_stretch"])
        );
    }
    assert!(
        json(&running.folder, &["summary", "run.trace", "--from", "0"])["start"].as_f64().unwrap()
            < since / 2.0
    );
}
