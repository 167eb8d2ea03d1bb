//! Where records are missing, the report gives the cause, and what follows from it has no cure. A
//! mistake that the cause doesn't explain stays a problem of its own.

use std::env;
use std::sync::Barrier;

use instr_core::__private::mpi::RankPlan;
use instr_core::ProblemKind::{self, *};
use instr_core::{Report, Tracer, mpi_call};
use instr_tests::calls::*;
use instr_tests::{Scratch, Traced, in_own_process};
use instr_trace::journal::{Alignment, ClockId, Member, RunId};
use instr_trace::model::WorldRank;
use instr_trace::os::counter::TickSource;
use instr_trace::recovery::Run;

/// Each problem's kind and cause. Also checks how they print.
#[track_caller]
fn causes(report: &Report) -> Vec<(ProblemKind, Option<ProblemKind>)> {
    let printed = report.to_string();
    for problem in report.problems() {
        let heading = if problem.cause().is_some() { "consequence" } else { "problem" };
        assert!(printed.contains(&format!("\n{heading}: {problem}")), "{printed}");
        assert_eq!(problem.to_string().contains("cure:"), problem.cause().is_none(), "{printed}");
    }
    report.problems().iter().map(|problem| (problem.kind(), problem.cause())).collect()
}

/// Leaves a message, a request and a collective under way.
fn begin_much(peer: usize, world: usize) {
    send(peer, 0, 8);
    irecv(peer, 1, 5);
    barrier(&Group::world(world));
}

fn all_from(cause: ProblemKind) -> Vec<(ProblemKind, Option<ProblemKind>)> {
    let kinds = [UnreceivedSend, UnsentReceive, IncompleteRequest, IncompleteCollective];
    kinds.map(|kind| (kind, Some(cause))).into()
}

#[test]
fn a_flush_and_a_death_explain_all_that_is_under_way() {
    let (scratch, copy) = (Scratch::new(), Scratch::new());
    let tracer = Tracer::builder().paje(scratch.join("a.trace")).start().unwrap();
    let [first, _] = [0, 1].map(|rank| tracer.rank(rank));
    first.run(|| begin_much(1, 2));

    // A copy is what a death would leave.
    std::fs::copy(scratch.join(&scratch.entries()[0]), copy.join("a.journal")).unwrap();
    let recovered = instr_core::recover(copy.join("a.journal")).unwrap();
    assert_eq!(causes(&recovered), all_from(UnfinishedProcess));
    assert_eq!(causes(&tracer.flush().unwrap()), all_from(FlushedTrace));

    let finished = causes(&tracer.finish().unwrap());
    assert!(finished.len() == 4 && finished.iter().all(|(_, cause)| cause.is_none()));
}

#[test]
fn a_rank_that_is_stuck_explains_only_what_waits_for_it() {
    #[mpi_call(state = "MPI_Recv")]
    fn hang(src: usize, turns: &Barrier) {
        turns.wait();
        turns.wait();
    }
    let turns = &Barrier::new(2);
    let traced = std::thread::scope(|threads| {
        let traced = Traced::ranks(Tracer::builder(), |tracer| {
            let [first, stuck, _] = [0, 1, 2].map(|rank| tracer.rank(rank));
            first.run(|| [1, 2].map(|peer| send(peer, 0, 8)));
            threads.spawn(move || stuck.run(|| hang(2, turns)));
            turns.wait();
        });
        turns.wait();
        traced
    });
    let expected =
        [(UnfinishedCall, None), (UnreceivedSend, None), (UnreceivedSend, Some(UnfinishedCall))];
    assert_eq!(causes(&traced.report), expected);
    assert!(traced.report.problems()[1].description().contains("rank 2 with tag 0 was never"));
    assert!(traced.report.problems()[2].description().contains("rank 1 with tag 0 has no receive"));
}

#[test]
fn a_missing_rank_explains_only_what_waits_for_it() {
    in_own_process("", || {
        let (scratch, run) = (Scratch::new(), RunId::random());
        env::set_current_dir(scratch.path()).unwrap();
        let programs: [fn(); 2] = [|| begin_much(2, 3), || recv(0, 9)];
        for (rank, program) in (0..).map(WorldRank).zip(programs) {
            let member = Member { run, rank, size: 3, host: "host".into(), clock: ClockId(0) };
            let now = TickSource::best().reading();
            let alignment = Alignment::from_words([now.ticks, now.nanos, now.nanos, 0]);
            let tracer = RankPlan::new().unwrap().unwrap().start(&member, alignment).unwrap();
            tracer.container().run(program);
            tracer.stop(None);
        }
        let runs = Run::find(&[scratch.entries().remove(0).into()]).unwrap();
        let report = runs[0]
            .write(&Vec::from_iter(runs[0].outputs().iter().map(|it| it.as_pair())))
            .unwrap();
        let own = [MissingRank, UnsentReceive, IncompleteRequest].map(|kind| (kind, None));
        let following = [UnreceivedSend, UnsentReceive, IncompleteCollective];
        assert_eq!(causes(&report), [own, following.map(|it| (it, Some(MissingRank)))].concat());
    });
}
