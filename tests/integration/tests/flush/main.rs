//! `flush`: a valid trace of all so far, while recording goes on.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel};

use instr_core::{Error, Extra, ProblemKind, SimClock, Tracer, mpi_call, state};
use instr_tests::{PajeDump, Replay, Scratch, draw_with_vite};

#[derive(Extra)]
struct Turn {
    number: u64,
}

#[state(extra = Turn { number })]
fn turn(number: u64) {}

#[mpi_call(state = "MPI_SEND")]
fn send(wire: &Sender<()>, dst: usize, bytes: usize) {
    wire.send(()).unwrap();
}

#[mpi_call(state = "MPI_RECV")]
fn receive(wire: &Receiver<()>, src: usize, entered: &Sender<()>) {
    entered.send(()).unwrap();
    wire.recv().unwrap();
}

#[test]
fn a_flush_shows_where_a_run_is_stuck_and_the_finish_is_whole() {
    let (scratch, clock) = (Scratch::new(), SimClock::new());
    let (trace, index) = (scratch.join("a.trace"), scratch.join("a.ti"));
    let tracer = Tracer::builder().clock(clock.clone()).paje(&trace).ti(&index).start().unwrap();
    let ((wire, inbox), (entered, has_entered)) = (channel(), channel());
    let (sender, receiver) = (tracer.rank(0), tracer.rank(1));
    std::thread::scope(|scope| {
        scope.spawn(move || receiver.run(|| receive(&inbox, 0, &entered)));
        has_entered.recv().unwrap();
        clock.set(2.0);

        let report = tracer.flush().unwrap();
        let stuck = &report.problems()[0];
        assert_eq!(stuck.kind(), ProblemKind::UnfinishedCall, "{report}");
        assert_eq!(stuck.site().unwrap().function(), Some("flush::receive"));
        draw_with_vite(&trace);
        let states = PajeDump::of(&trace).states();
        assert_eq!((states.len(), states[0].start, states[0].end), (1, 0.0, 2.0));

        clock.set(3.0);
        sender.run(|| send(&wire, 1, 100));
    });
    let report = tracer.finish().unwrap();
    assert!(report.problems().is_empty() && report.replays(), "{report}");
    let dump = PajeDump::of(&trace);
    assert_eq!((dump.states_on("rank-1")[0].end, dump.messages().len()), (3.0, 1));
    assert!(Replay::of(&index).seconds() > 0.0);
    assert_eq!(scratch.entries(), ["a.ti", "a.ti_files", "a.trace"]);
}

/// The numbers of each rank's turns count up from 0 with no gap. Returns how many each has.
fn count_turns(scratch: &Scratch) -> [u64; 2] {
    let dump = PajeDump::of(scratch.join("a.trace"));
    ["rank-0", "rank-1"].map(|rank| {
        let states = dump.states_on(rank);
        assert!(
            states.iter().zip(0u64..).all(|(state, number)| state.extra == [number.to_string()])
        );
        states.len() as u64
    })
}

#[test]
fn flushes_beside_busy_threads_lose_and_repeat_nothing() {
    /// Several windows' worth for each thread.
    const TURNS: u64 = 30_000;
    let scratch = Scratch::new();
    let tracer = Tracer::builder().paje(scratch.join("a.trace")).start().unwrap();
    let done = [AtomicU64::new(0), AtomicU64::new(0)];
    let has_flushed = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for (rank, done) in [tracer.rank(0), tracer.rank(1)].into_iter().zip(&done) {
            let has_flushed = &has_flushed;
            scope.spawn(move || {
                rank.run(|| {
                    for number in 0..TURNS {
                        // The second half waits, so that at least one flush is in mid-run.
                        while number == TURNS / 2 && !has_flushed.load(SeqCst) {
                            std::thread::yield_now();
                        }
                        turn(number);
                        done.store(number + 1, SeqCst);
                    }
                });
            });
        }
        for _ in 0..3 {
            let before = done.each_ref().map(|done| done.load(SeqCst));
            let flushed = tracer.flush();
            if !has_flushed.swap(true, SeqCst) {
                // The next flush comes while the threads fill their windows.
                continue;
            }
            flushed.unwrap();
            let written = count_turns(&scratch);
            assert!(written[0] >= before[0] && written[1] >= before[1], "{written:?} < {before:?}");
        }
    });
    tracer.finish().unwrap();
    assert_eq!(count_turns(&scratch), [TURNS; 2]);
}

#[test]
fn recording_goes_on_after_a_flush_that_failed() {
    let (scratch, journals) = (Scratch::new(), Scratch::new());
    let folder = scratch.join("out");
    std::fs::create_dir(&folder).unwrap();
    let builder = Tracer::builder().paje(folder.join("a.trace"));
    let tracer =
        builder.option("tracing/journal-dir", journals.path().to_str().unwrap()).start().unwrap();
    tracer.rank(0).run(|| turn(0));
    std::fs::remove_dir(&folder).unwrap();
    assert!(
        matches!(tracer.flush(), Err(Error::Finish { path, .. }) if path.ends_with("out/a.trace"))
    );

    std::fs::create_dir(&folder).unwrap();
    tracer.rank(0).run(|| turn(1));
    tracer.finish().unwrap();
    assert_eq!(PajeDump::of(folder.join("a.trace")).states().len(), 2);
}
