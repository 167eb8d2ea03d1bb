//! A flush writes what is new, and gives the file that a snapshot of the whole journal would.

use std::fs::{self, File};
use std::io::Read;
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

use instr_core::{Report, SimClock, Tracer, scope, state};
use instr_tests::{PajeDump, Scratch, calls, for_random};

use crate::random_program::{Tick, Worker, run};

/// The bytes that this thread reads and writes during a flush.
fn cost_of_flush(tracer: &Tracer) -> u64 {
    let so_far = || -> u64 {
        let counts = fs::read_to_string("/proc/thread-self/io").unwrap();
        let bytes = |line: &str| line.split_once("char: ")?.1.parse::<u64>().ok();
        counts.lines().filter_map(bytes).sum()
    };
    let before = so_far();
    tracer.flush().unwrap();
    so_far() - before
}

/// Flushes, and compares the file and the report with a snapshot's. Real times differ a little
/// between the two, and are left out.
#[track_caller]
fn flush_and_compare(tracer: &Tracer, folder: &Scratch, has_real_times: bool) {
    let flushed = tracer.flush().unwrap();
    let whole = tracer.snapshot(folder.join("whole.trace")).unwrap();
    let [rows, expected] = ["run.trace", "whole.trace"].map(|name| {
        let dump = PajeDump::of(folder.join(name));
        let row = |line: &String| {
            let mut cells = Vec::from_iter(line.split(", "));
            // The key of an arrow has a serial number, which depends on the order of pairing.
            (cells[0] == "Link").then(|| cells.remove(9));
            let is_time = |cell: &&str| cell.contains('.') || cell.parse::<f64>().is_ok();
            cells.retain(|cell| !(has_real_times && is_time(cell)));
            cells.join(", ")
        };
        let mut rows = Vec::from_iter(dump.lines().iter().map(row));
        rows.sort();
        rows
    });
    assert_eq!(rows.iter().zip(&expected).find(|(row, expected)| row != expected), None);
    assert_eq!((rows.len(), flushed.counts()), (expected.len(), whole.counts()));
    let found = |report: &Report| {
        let all = report.problems().iter().chain(report.notes());
        Vec::from_iter(all.map(|it| (it.kind(), it.site().cloned(), it.count())))
    };
    assert_eq!(found(&flushed), found(&whole));
}

/// A flush may have to start from scratch now and then, so the median counts.
fn median(costs: &[u64]) -> u64 {
    let mut costs = costs.to_vec();
    costs.sort_unstable();
    costs[costs.len() / 2]
}

fn simulation(folder: &Scratch) -> (Tracer, SimClock) {
    let clock = SimClock::new();
    let builder = Tracer::builder().paje(folder.join("run.trace")).clock(clock.clone());
    (builder.start().unwrap(), clock)
}

#[state]
fn work() {}

#[test]
fn each_flush_of_a_random_run_equals_a_snapshot_and_the_finish_is_unchanged() {
    for_random(4, &(0..u64::MAX, 1..5_usize, 20..40_u32), |(seed, threads, period)| {
        let (mut turns, mut resumed) = (0, Vec::new());
        let (flushed, found) = run((seed, threads), None, |tracer, folder| {
            turns += 1;
            // The flushes in between give the others more to build on.
            match (turns % period, turns % 6) {
                (0, _) => flush_and_compare(tracer, folder, false),
                (_, 0) => _ = tracer.flush().unwrap(),
                _ => return,
            }
            // A flush that starts from scratch keeps no earlier version.
            resumed.push(folder.entries().iter().any(|name| name.ends_with(".part")));
        });
        assert!(resumed.iter().filter(|&&it| it).count() > resumed.len() / 2, "{resumed:?}");
        let (plain, found_without) = run((seed, threads), None, |_, _| {});
        assert!(flushed.read("run.trace") == plain.read("run.trace"));
        assert_eq!(found, found_without);
        assert_eq!(flushed.entries(), ["run.trace", "whole.trace"]);
        Ok(())
    });
}

#[test]
fn a_flush_costs_the_same_each_time_while_messages_are_in_flight() {
    let folder = Scratch::new();
    let (tracer, clock) = simulation(&folder);
    let [sender, receiver] = [0, 1].map(|rank| tracer.rank(rank));
    let _open = sender.run(|| scope!("all along"));
    sender.run(|| calls::send(1, 0, 8));
    let round = |_| {
        for _ in 0..1000 {
            clock.advance(1.0);
            sender.run(|| (work(), calls::send(1, 0, 8)));
            receiver.run(|| calls::recv(0, 0));
        }
        cost_of_flush(&tracer)
    };
    let costs = Vec::from_iter((0..45).map(round));
    assert!(median(&costs[36..]) < median(&costs[3..12]) * 3 / 2, "{costs:?}");
    receiver.run(|| calls::recv(0, 0));
    assert_eq!(tracer.flush().unwrap().counts().links, 45_001);
}

#[state]
async fn pause() {
    let mut has_paused = false;
    let once = |context: &mut Context<'_>| match std::mem::replace(&mut has_paused, true) {
        true => Poll::Ready(()),
        false => (context.waker().wake_by_ref(), Poll::Pending).1,
    };
    std::future::poll_fn(once).await;
}

#[test]
fn threads_tasks_and_waits_in_real_time_are_carried_from_flush_to_flush() {
    let folder = Scratch::new();
    let builder = Tracer::builder().paje(folder.join("run.trace"));
    let tracer = builder.option("tracing/waits", "yes").start().unwrap();
    let [shared, idle] = ["shared", "idle"].map(|name| tracer.create::<Worker>(name));
    let all_along = idle.wait("work", 0);
    let (mut tasks, mut waits) = (Vec::new(), Vec::new());
    let mut record = |round: u64| {
        let worker = tracer.create::<Worker>("new");
        thread::scope(|threads| {
            for container in [&worker, &shared, &shared] {
                let nap = || thread::sleep(Duration::from_millis(1));
                let busy = move || (0..100).for_each(|_| work());
                threads.spawn(move || container.run(|| (busy(), nap(), busy())));
            }
        });
        tasks.push(Box::pin(shared.run_async(pause())));
        tasks.retain_mut(|it| {
            it.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending()
        });
        worker.wake(round - 1 + 100);
        waits.clear();
        waits.push(shared.wait("turn", round + 100));
        worker.destroy();
    };
    for round in 1..=12 {
        record(round);
        flush_and_compare(&tracer, &folder, true);
    }
    shared.wake(0);
    all_along.end();
    flush_and_compare(&tracer, &folder, true);
    assert!(PajeDump::of(folder.join("run.trace")).links().iter().any(|it| it.to == "idle"));

    let _never_woken = idle.wait("work", 1);
    shared.run(|| (0..300_000).for_each(|_| work()));
    let costs = Vec::from_iter((13..40).map(|round| (record(round), cost_of_flush(&tracer)).1));
    let size = fs::metadata(folder.join("run.trace")).unwrap().len();
    assert!(median(&costs) < size / 3, "{costs:?} for {size} bytes");
}

#[test]
fn a_flush_takes_back_what_later_records_prove_wrong() {
    let folder = Scratch::new();
    let (tracer, clock) = simulation(&folder);
    let [early, late] = ["early", "late"].map(|name| tracer.create::<Worker>(name));
    let changes: [&dyn Fn(); 7] = [
        &|| early.clone().destroy(),
        &|| early.event(Tick),
        &|| tracer.create::<Worker>("1").event(Tick),
        &|| tracer.rank(0).run(|| calls::send(1, 0, 8)),
        &|| tracer.rank(1).run(|| calls::recv(0, 0)),
        &|| fs::remove_file(folder.join("run.trace")).unwrap(),
        &|| tracer.mark_at(0.5, "past", "long ago"),
    ];
    for change in changes {
        for _ in 0..3 {
            clock.advance(1.0);
            late.run(work);
            tracer.flush().unwrap();
        }
        change();
        flush_and_compare(&tracer, &folder, false);
    }
    assert_eq!(tracer.finish().unwrap().problems().len(), 1);
}

#[test]
fn a_flushed_file_never_changes_under_its_reader_or_its_other_name() {
    let folder = Scratch::new();
    let (tracer, clock) = simulation(&folder);
    let flush = |times| {
        for _ in 0..times {
            clock.advance(1.0);
            tracer.rank(0).run(work);
            tracer.flush().unwrap();
        }
        folder.read("run.trace")
    };
    let (opened, mut reader) = (flush(3), File::open(folder.join("run.trace")).unwrap());
    let linked = flush(3);
    fs::hard_link(folder.join("run.trace"), folder.join("kept")).unwrap();
    flush(3);
    let mut read = String::new();
    reader.read_to_string(&mut read).unwrap();
    assert_eq!([read, folder.read("kept")], [opened, linked]);
    flush_and_compare(&tracer, &folder, false);
}
