//! Each kind of problem, with its call site and its cure. The replay tests have those of ranks that
//! disagree with each other.

use std::thread;

use instr_core::ProblemKind::{self, *};
use instr_core::{Problem, Tracer, mpi_call, state};
use instr_tests::{Traced, calls};

use crate::simulate;
use crate::types::*;
use instr_tests::in_own_process;

/// Evaluates `$call`, and gives the line that it is on.
macro_rules! line_of {
    ($call:expr) => {{
        $call;
        line!()
    }};
}

/// Checks that `kind` is all that the report holds, and that it prints `what` and `cure`.
#[track_caller]
fn only<'a>(traced: &'a Traced, kind: ProblemKind, what: &str, cure: &str) -> &'a Problem {
    let printed = traced.report.to_string();
    let mut kinds = traced.kinds();
    kinds.retain(|&other| other != EmptyTrace || kind == EmptyTrace);
    assert_eq!(kinds, [kind], "{printed}");
    let found = traced.finding(kind);
    let text = found.to_string();
    let (description, its_cure) = text.split_once("\n  cure: ").unwrap();
    assert!(printed.contains(&text), "{printed}");
    assert!(description.contains(what) && its_cure.contains(cure), "{printed}");
    traced.paje();
    found
}

#[track_caller]
fn assert_at_line(problem: &Problem, line: u32) {
    let site = problem.site().unwrap();
    assert_eq!((site.file(), site.line(), site.function()), (file!(), line, None));
    assert!(problem.to_string().contains(&format!("\n  at: {}:{line}\n", file!())));
}

#[track_caller]
fn assert_in(problem: &Problem, function: &str) {
    let path = problem.site().unwrap().function().unwrap();
    assert_eq!(path.rsplit("::").next(), Some(function));
}

/// Rank 0 of two runs `program`.
fn on_first(program: impl Fn()) -> Traced {
    Traced::in_turn(Tracer::builder(), 2, |rank, _| _ = (rank == 0).then(&program))
}

#[test]
fn a_clean_report_names_the_files_and_counts() {
    let traced = simulate(|tracer, clock| {
        let worker = worker(tracer, "a");
        worker.run(|| solve(clock));
        worker.set(Queue, 1.0);
        worker.event(Timeout);
        worker.start_link(Steal, 1);
        worker.end_link(Steal, 1);
    });
    let counts = "2 containers, 1 state, 1 link, 1 variable change, 1 event";
    let expected = format!("instr wrote {}: {counts}", traced.paje_file().display());
    assert_eq!(traced.report.to_string().lines().next(), Some(&*expected));
    assert_eq!((traced.kinds(), traced.report.replays()), (vec![], false));
}

#[test]
fn a_pop_of_an_empty_stack_is_counted_by_line() {
    let mut line = 0;
    let traced = simulate(|tracer, _| {
        let worker = worker(tracer, "a");
        line = line_of!((0..3).for_each(|_| worker.pop_state::<Phase>()));
    });
    let problem = only(&traced, EmptyStack, "`a` had no `Phase` to pop (3 in all)", "push_state");
    assert_at_line(problem, line);
    assert_eq!(problem.count(), 3);
}

#[test]
fn misuse_of_a_handle() {
    type Misuse = fn(&instr_core::Container<Worker>) -> u32;
    let cases: [(ProblemKind, &str, &str, Misuse); 8] = [
        (HalfLink, "key 7 on `a` never ended", "end_link", |a| line_of!(a.start_link(Steal, 7))),
        (HalfLink, "key 7 on `a` never started", "start_link", |a| line_of!(a.end_link(Steal, 7))),
        (NonFiniteValue, "`Queue` was given NaN", "expression", |a| {
            line_of!(a.add(Queue, f64::NAN))
        }),
        (BackwardTime, "held at 0", "finite times", |a| line_of!(a.at(f64::NAN).event(Timeout))),
        (BackwardTime, "held at 2", "never decrease", |a| {
            a.at(2.0).event(Timeout);
            line_of!(a.at(1.0).event(Timeout))
        }),
        (BackwardLink, "ends at 1, and starts at 2", "the times", |a| {
            let line = line_of!(a.at(1.0).end_link(Steal, 7));
            a.at(2.0).start_link(Steal, 7);
            line
        }),
        (DestroyedContainer, "`a` was used after `destroy`", "after its last use", |a| {
            a.destroy();
            line_of!(a.at(1.0).event(Timeout))
        }),
        (OverlappingStates, "`Assemble` outlasts `Solve`", "end the inner state first", |a| {
            #[state(Phase::Solve)]
            fn leaves_a_state_open(worker: &instr_core::Container<Worker>) -> u32 {
                line_of!(worker.push_state(Phase::Assemble))
            }
            a.run(|| leaves_a_state_open(a))
        }),
    ];
    for (kind, what, cure, misuse) in cases {
        let mut line = 0;
        let traced = simulate(|tracer, _| line = misuse(&worker(tracer, "a")));
        assert_at_line(only(&traced, kind, what, cure), line);
        assert_eq!(traced.report.problems().len(), 1);
    }
}

#[test]
fn a_call_without_a_container_of_its_type() {
    let traced = simulate(|tracer, clock| {
        solve(clock);
        tracer.create::<Site>("site").run(|| solve(clock));
    });
    let problem = only(&traced, NoContainer, "found no container", "inside `run`");
    assert_in(problem, "solve");
    assert_eq!((problem.count(), traced.paje().states()), (2, vec![]));
}

#[test]
fn an_operation_outside_any_rank() {
    #[mpi_call("MPI_Barrier")]
    fn barrier() {}

    let traced = simulate(|_, _| barrier());
    assert_in(only(&traced, NoContainer, "outside any rank", "inside `run`"), "barrier");
}

#[test]
fn a_name_like_mpis_that_is_no_operation() {
    #[mpi_call("MPI_Put", when = *ret)]
    fn put(is_done: bool) -> bool {
        is_done
    }
    #[mpi_call("exchange", when = false)]
    fn exchange() {}

    let traced =
        simulate(|tracer, _| _ = tracer.rank(0).run(|| (put(true), put(false), exchange())));
    let note = only(&traced, UnknownOperation, "`MPI_Put` is no operation", "`op = …`");
    assert_in(note, "put");
    assert_eq!((note.count(), traced.paje().states().len()), (2, 3), "`when` removes no state");
}

#[test]
fn a_missing_field_names_the_key_to_add() {
    #[mpi_call(state = "MPI_SEND")]
    fn without_peer(buf: &[u8]) {}

    #[mpi_call(state = "MPI_SEND")]
    fn without_size(dst: usize, buf: &[String]) {}

    let traced = on_first(|| without_peer(&[]));
    assert_in(only(&traced, MissingField, "`dst = …`", "to the attribute"), "without_peer");
    assert_eq!((traced.paje().states().len(), traced.report.replays()), (1, false));

    let traced = on_first(|| {
        without_size(0, &[]);
        calls::recv(0, 0);
    });
    assert_in(only(&traced, MissingField, "`bytes = …`", "to the attribute"), "without_size");
    assert_eq!(traced.paje().links()[0].extra, [""; 0]);
}

#[test]
fn a_parameter_of_another_type_is_ignored() {
    #[mpi_call(state = "MPI_Bcast")]
    fn bcast(root: &str, bytes: u64) {}

    let traced = Traced::in_turn(Tracer::builder(), 2, |_, _| bcast("first", 8));
    assert_in(only(&traced, IgnoredParameter, "`root` is no `ToPeer`", "trait"), "bcast");
    assert!(traced.report.replays());
}

#[test]
fn an_amount_that_makes_no_sense() {
    for flops in [-1.0, f64::NAN, f64::INFINITY] {
        let traced = on_first(|| calls::compute(flops));
        assert_in(only(&traced, InvalidValue, "negative or not finite", "expression"), "compute");
        assert_eq!(traced.replay().with_compute().seconds(), 0.0);
    }
}

#[test]
fn requests_that_are_unclear() {
    let traced = on_first(|| calls::wait(9));
    assert_in(only(&traced, UnknownRequest, "no pending request 9", "same `request`"), "wait");

    let traced = on_first(|| {
        calls::isend(0, 0, 8, 1);
        calls::irecv(0, 0, 2);
        (0..2).for_each(|_| calls::wait_oldest());
    });
    assert_in(only(&traced, AmbiguousWait, "oldest of rank 0's 2", "`request = …`"), "wait_oldest");
    assert_eq!((traced.count(AmbiguousWait), traced.report.replays()), (1, true));
}

#[test]
fn a_call_that_has_not_returned() {
    use std::sync::Barrier;

    #[mpi_call(state = "MPI_Recv")]
    fn hanging_recv(src: usize, turns: &Barrier) {
        turns.wait();
        turns.wait();
    }

    let turns = Barrier::new(2);
    let traced = thread::scope(|threads| {
        let traced = Traced::ranks(Tracer::builder(), |tracer| {
            let (rank, turns) = (tracer.rank(0), &turns);
            threads.spawn(move || rank.run(|| hanging_recv(0, turns)));
            turns.wait();
        });
        turns.wait();
        traced
    });
    assert_in(only(&traced, UnfinishedCall, "`rank-0` was still in", "hung"), "hanging_recv");
    assert_eq!((traced.paje().states().len(), traced.report.replays()), (1, false));
}

#[test]
fn findings_about_the_whole_trace_have_no_site() {
    let no_rank = Traced::ranks(Tracer::builder(), |tracer| worker(tracer, "a").run(step));
    let mixed = Traced::any(Tracer::builder(), |tracer| worker(tracer, "a").at(1.0).event(Timeout));
    let altered = simulate(|tracer, _| worker(tracer, "a\"b").run(step));
    let empty = simulate(|_, _| {});
    for problem in [
        only(&no_rank, NoRank, "the TI trace is empty", "`Tracer::rank`"),
        only(&mixed, MixedClocks, "the real clock", "SimClock"),
        only(&altered, AlteredOutput, r#""a\"b""#, "double quotes"),
        only(&empty, EmptyTrace, "shows nothing", "keep the tracer alive"),
    ] {
        assert_eq!(problem.site(), None);
    }
    assert!(!no_rank.report.replays());
}

#[test]
fn tracing_that_is_off_writes_nothing_and_says_so() {
    let builder = Tracer::builder().option("tracing", "no");
    let traced = Traced::ranks(builder, |tracer| tracer.rank(0).run(step));
    assert_eq!((traced.kinds(), traced.scratch.entries()), (vec![TracingOff], vec![]));
    assert!(traced.report.to_string().contains("cure: set the option `tracing:yes`"));
}

#[test]
fn a_thread_without_a_container_is_noted_by_the_only_tracer() {
    in_own_process("", || {
        let traced = simulate(|_, _| thread::spawn(step).join().unwrap());
        let note = traced.finding(UntracedThread);
        assert_in(note, "step");
        assert!(note.to_string().contains("cure: if it belongs in the trace"));
        assert!(traced.report.problems().is_empty());
    });
}

#[test]
fn a_journal_that_cannot_grow_counts_its_losses() {
    // In KiB. Calls that show nothing fill the journal, and leave the output small.
    in_own_process("ulimit -f 1024", || {
        let traced = simulate(|tracer, _| {
            let worker = worker(tracer, "a");
            worker.run(step);
            (0..200_000).for_each(|_| worker.reset_state::<Phase>());
        });
        only(&traced, LostRecords, "records were lost", "tracing/journal-dir");
        assert_eq!(traced.paje().states().len(), 1);
    });
}
