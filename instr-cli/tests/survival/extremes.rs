//! Ranks and times at the ends of their ranges.

use instr_core::{ProblemKind, SimClock, Tracer, mpi_call, recover_into, scope};
use instr_tests::{Message, PajeDump, Scratch, Tool};

#[mpi_call(state = "MPI_Send")]
fn send(dst: usize, bytes: u64) {}

#[mpi_call(state = "MPI_Recv")]
fn recv(src: usize) {}

fn assert_valid(trace: &std::path::Path) {
    Tool::new(env!("CARGO_BIN_EXE_instr")).arg("check").arg(trace).succeed();
}

#[test]
fn a_high_rank_in_a_small_journal_keeps_its_message() {
    const RANK: usize = 1_000_000;
    let (scratch, copies) = (Scratch::new(), Scratch::new());
    let builder = Tracer::builder().paje(scratch.join("run.trace")).clock(SimClock::new());
    let tracer = builder.option("tracing/keep-journal", "yes").start().unwrap();
    tracer.rank(0).run(|| send(RANK, 8));
    tracer.rank(RANK).run(|| recv(0));
    let finished = tracer.finish().unwrap();
    std::fs::copy(&finished.files()[1], copies.join("a.journal")).unwrap();

    for report in [finished, recover_into(copies.join("a.journal"), copies.path()).unwrap()] {
        assert!(report.problems().is_empty(), "{report}");
        let messages = PajeDump::of(&report.files()[0]).messages();
        assert_eq!(messages, [Message { from: 0, to: RANK as _, bytes: 8 }]);
    }
    assert_valid(&scratch.join("run.trace"));
}

#[test]
fn any_time_gives_a_valid_file_and_an_absurd_one_is_reported() {
    for seconds in [1e18, 1e29, 1e30, 1e300, f64::MAX, f64::INFINITY] {
        let (scratch, clock) = (Scratch::new(), SimClock::new());
        let builder = Tracer::builder().paje(scratch.join("run.trace")).clock(clock.clone());
        let tracer = builder.start().unwrap();
        tracer.rank(0).run(|| {
            drop(scope!("before"));
            clock.set(seconds);
            (0..2).for_each(|_| drop(scope!("after")));
        });
        let report = tracer.finish().unwrap();
        let is_reported = report.problems().iter().any(|it| it.kind() == ProblemKind::BackwardTime);
        assert_eq!(is_reported, seconds > 1e29, "{report}");
        assert_eq!(PajeDump::of(scratch.join("run.trace")).states().len(), 3);
        assert_valid(&scratch.join("run.trace"));
    }
}
