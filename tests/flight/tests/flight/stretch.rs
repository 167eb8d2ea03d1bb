//! The kept stretch of a random simulation equals the same stretch of its whole trace.

use instr_core::{ProblemKind, SimClock, Tracer};
use instr_tests::{PajeDump, Scratch, for_random};

use crate::kills::kept_since;
use crate::random_program::{Tick, Worker, run};

/// The rows that last beyond `since`, without what numbers them. A state that began earlier may be
/// on another lane.
fn rows_after(folder: &Scratch, since: f64) -> Vec<String> {
    let dump = PajeDump::of(folder.join("run.trace"));
    let states = dump.states().into_iter().filter(|it| it.end > since).map(|it| {
        let (row, extra) = (it.container.split(" lane").next().unwrap(), it.extra.first());
        // The size of a receive is that of its send, which may be gone.
        let extra = extra.filter(|_| it.value.contains("end"));
        format!("{row} {} {} {} {extra:?}", it.value, it.start, it.end)
    });
    let is_kept =
        |it: &instr_tests::LinkRow| it.start > since || it.type_name == "Steal" && it.end > since;
    let links = dump.links().into_iter().filter(is_kept);
    let links =
        links.map(|it| format!("{} {} {} {} {:?}", it.from, it.to, it.start, it.end, it.extra));
    let variables = dump.variables().into_iter().filter(|it| it.end > since);
    let variables = variables
        .map(|it| format!("{} {} {} {}", it.container, it.value, it.start.max(since), it.end));
    let events = dump.events().into_iter().filter(|it| it.time > since).map(|it| format!("{it:?}"));
    let containers =
        dump.containers().into_iter().filter(|it| it.end > since && !it.name.contains("lane"));
    let mut rows = Vec::from_iter(
        states
            .chain(links)
            .chain(variables)
            .chain(events)
            .chain(containers.map(|it| format!("{it:?}"))),
    );
    rows.sort();
    rows
}

#[test]
fn the_kept_stretch_equals_the_same_stretch_of_the_whole_trace() {
    for_random(12, &(0..u64::MAX, 1..5_usize, 200_000..500_000_u64), |(seed, threads, limit)| {
        let ((whole, mut found), (kept, found_in_kept)) =
            [None, Some(limit)].map(|limit| run((seed, threads), limit, |_, _| {})).into();
        found.push(ProblemKind::KeptStretch);
        assert!(found_in_kept.iter().all(|kind| found.contains(kind)), "{found_in_kept:?}");
        let since = kept_since(&kept.read("run.trace"));
        let (expected, rows) = (rows_after(&whole, since), rows_after(&kept, since));
        assert!(expected.len() > 250, "{since}");
        let difference = |one: &[String], other: &[String]| {
            Vec::from_iter(one.iter().filter(|it| other.binary_search(it).is_err()).cloned())
        };
        assert!(
            rows == expected,
            "from {since}: lacks {:#?}, adds {:#?}",
            difference(&expected, &rows),
            difference(&rows, &expected)
        );
        // An arrow from before the stretch is either right or absent.
        let arrows = |folder: &Scratch| {
            PajeDump::of(folder.join("run.trace"))
                .links()
                .into_iter()
                .map(|it| (it.from, it.to, it.start, it.end))
        };
        let all = Vec::from_iter(arrows(&whole));
        assert!(arrows(&kept).all(|arrow| all.contains(&arrow)));
        Ok(())
    });
}

#[test]
fn a_wait_that_was_woken_before_the_stretch_keeps_its_cause() {
    let (folder, clock) = (Scratch::new(), SimClock::new());
    let builder = Tracer::builder().paje(folder.join("run.trace")).clock(clock.clone());
    let tracer = builder.option("tracing/keep-last", "128kB").start().unwrap();
    let [first, second, early, late] =
        ["first", "second", "early", "late"].map(|name| tracer.create::<Worker>(name));
    let later = || clock.advance(1.0);
    let first_wait = (later(), first.wait("part", 7)).1;
    let second_wait = (later(), second.wait("part", 7)).1;
    later();
    early.wake(7);
    later();
    early.destroy();
    (0..30_000).for_each(|_| (later(), late.event(Tick)).1);
    late.wake(7);
    later();
    first_wait.end();
    second_wait.end();
    tracer.finish().unwrap();
    assert!(kept_since(&folder.read("run.trace")) > 10.0);
    let mut links = PajeDump::of(folder.join("run.trace")).links();
    links.sort_by(|a, b| a.start.total_cmp(&b.start));
    let arrows = Vec::from_iter(links.iter().map(|it| (&*it.from, &*it.to, it.start)));
    assert_eq!(arrows, [("early", "first", 3.0), ("late", "second", 30_004.0)]);
}
