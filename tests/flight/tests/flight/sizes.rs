//! How much room a journal takes.

use std::{fs, thread};

use instr_core::platform::Actor;
use instr_core::{ContainerType, LinkType, ProblemKind, StateType, Tracer, scope};
use instr_tests::{PajeDump, Scratch, calls};

use crate::Running;

#[derive(ContainerType)]
struct Session;

#[derive(StateType)]
struct Pending;

#[derive(LinkType)]
struct Promise;

fn bounded(folder: &Scratch, size: &str) -> Tracer {
    let builder =
        Tracer::builder().paje(folder.join("run.trace")).option("tracing/keep-last", size);
    builder.option("tracing/keep-journal", "yes").start().unwrap()
}

#[test]
fn a_thread_that_records_little_takes_little_journal() {
    let mut running = Running::start(&["many_threads", "300"], "").ready();
    let bytes = running.journal_bytes();
    running.finish();
    assert!(bytes < 300_000 + 300 * 2_500, "{bytes}");
    assert_eq!(PajeDump::of(running.folder.join("run.trace")).states().len(), 300 * 20);
}

#[test]
fn containers_and_threads_that_come_and_go_leave_nothing_behind() {
    let folder = Scratch::new();
    let tracer = bounded(&folder, "200kB");
    for round in 0..500 {
        let sessions = || {
            for number in 0..40 {
                let session = tracer.create::<Session>(format!("session-{round}-{number}"));
                session.run(|| drop(scope!("serve")));
                session.destroy();
            }
        };
        thread::scope(|threads| _ = threads.spawn(sessions));
    }
    let report = tracer.finish().unwrap();
    assert!(report.problems().is_empty(), "{report}");
    assert!(fs::metadata(&report.files()[1]).unwrap().len() <= 200_000);
    let states = PajeDump::of(folder.join("run.trace")).states();
    assert!((200..2000).contains(&states.len()), "{}", states.len());
    assert!(states.iter().any(|state| state.container == "session-499-39"));
}

#[test]
fn links_that_never_end_are_forgotten_and_reported() {
    let folder = Scratch::new();
    let tracer = bounded(&folder, "400kB");
    let session = tracer.create::<Session>("session");
    let open = session.run(|| scope!("open all along"));
    (0..50_000).for_each(|key| session.start_link(Promise, key));
    drop(open);
    let report = tracer.finish().unwrap();
    assert!(
        report.notes().iter().any(|note| note.kind() == ProblemKind::ForgottenItems),
        "{report}"
    );
    assert!(fs::metadata(&report.files()[1]).unwrap().len() <= 400_000);
    assert_eq!(PajeDump::of(folder.join("run.trace")).states()[0].value, "open all along");
}

#[test]
fn the_smallest_size_holds_although_all_that_can_be_forgotten_piles_up() {
    let folder = Scratch::new();
    let tracer = bounded(&folder, "128kB");
    let [sender, receiver] = [0, 1].map(|rank| tracer.rank(rank));
    let session = tracer.create::<Session>("session");
    for number in 0..20_000 {
        session.start_link(Promise, number);
        session.start_state(Pending, number);
        sender.run(|| calls::send(1, number as i32, 8));
        receiver.run(|| calls::recv(0, number as i32));
        tracer.mark("request", &format!("number {number}"));
    }
    let report = tracer.finish().unwrap();
    assert!(fs::metadata(&report.files()[1]).unwrap().len() <= 128_000);
}

#[test]
fn marks_with_ever_new_names_keep_them_and_take_no_lasting_room() {
    // The first journal has not wrapped.
    for count in [500, 50_000] {
        let folder = Scratch::new();
        let tracer = bounded(&folder, "200kB");
        let name = |number| format!("number {}", if number % 7 == 0 { 499 } else { number });
        (0..count).for_each(|number| tracer.mark("request", &name(number)));
        tracer.declare_mark("request", &name(0), "#f00");
        let declared = tracer.declarations().into_iter().find(|it| it.name == "request").unwrap();
        assert!(declared.values.len() < 50, "{declared:?}");
        let report = tracer.finish().unwrap();
        assert!(report.problems().is_empty(), "{report}");
        assert!(fs::metadata(&report.files()[1]).unwrap().len() <= 200_000);
        let events = PajeDump::of(folder.join("run.trace")).events();
        assert!(events.len() >= 500, "{}", events.len());
        let expected = (count - events.len()..count).map(name);
        assert!(events.iter().map(|it| it.value.clone()).eq(expected), "{events:?}");
    }
}

#[test]
fn a_journal_that_cannot_hold_what_is_alive_grows_and_loses_none_of_it() {
    let folder = Scratch::new();
    let tracer = bounded(&folder, "128kB");
    let host = tracer.zone("site").host("host", 1e9, 1);
    let actors =
        Vec::from_iter((0..2000).map(|number| host.create::<Actor>(format!("actor-{number}"))));
    (0..200_000).for_each(|_| actors[0].run(|| drop(scope!("work"))));
    let report = tracer.finish().unwrap();
    assert!(report.problems().is_empty(), "{report}");
    assert_eq!(report.counts().containers, 2002);
}

#[test]
fn bad_options_are_refused_with_the_reason() {
    let folder = Scratch::new();
    let error = |name: &str, value: &str| {
        let builder = Tracer::builder().ti(folder.join("run.ti")).option(name, value);
        builder.start().unwrap_err().to_string()
    };
    for size in ["64", "12kB", "-1GB", "many", "nanMB", "64 parsecs"] {
        assert!(error("tracing/keep-last", size).contains("a size from 128kB up"), "{size}");
    }
    for rule in ["request", "request>50", ">5ms", "request<5ms", "request>-1s"] {
        assert!(error("tracing/snapshot-if", rule).contains("such as request>50ms"), "{rule}");
    }
    assert!(error("tracing/keep-last", "64 MiB").contains("which a replay of"));
    assert!(folder.entries().is_empty());
}

#[test]
fn an_open_state_with_a_long_field_is_kept() {
    let (folder, text) = (Scratch::new(), "x".repeat(20_000));
    let tracer = bounded(&folder, "256kB");
    tracer.rank(0).run(|| {
        let _open = scope!("long", fields(text = text.as_str()));
        (0..100_000).for_each(|_| drop(scope!("short")));
    });
    let report = tracer.finish().unwrap();
    assert!(report.notes().iter().all(|it| it.kind() != ProblemKind::ForgottenItems), "{report}");
    assert!(PajeDump::of(folder.join("run.trace")).states().iter().any(|it| it.value == "long"));
}
