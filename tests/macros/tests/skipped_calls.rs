//! A call is recorded where it is clear by which tracer. Otherwise standard error tells of it.

use instr_core::{Problem, ProblemKind, Report};
use instr_tests::{PajeDump, Scratch, Tool};

/// Runs a case of the program `strays`, and returns its folder and its standard error.
fn run(case: &str) -> (Scratch, String) {
    let scratch = Scratch::new();
    let program = Tool::new(env!("CARGO_BIN_EXE_strays")).arg(case);
    let printed = program.in_folder(scratch.path()).succeed().stderr;
    (scratch, printed)
}

/// Each state of `run.trace` as `container: state`, sorted.
fn states(scratch: &Scratch) -> Vec<String> {
    let states = PajeDump::of(scratch.join("run.trace")).states();
    let mut states: Vec<_> =
        states.iter().map(|state| format!("{}: {}", state.container, state.value)).collect();
    states.sort();
    states
}

fn recover(scratch: &Scratch) -> Report {
    let journal = scratch.entries().into_iter().find(|name| name.ends_with(".journal"));
    instr_core::recover(scratch.join(journal.expect("a journal"))).unwrap()
}

fn items_on_threads(threads: [u32; 3]) -> impl Iterator<Item = String> {
    threads.into_iter().flat_map(|thread| vec![format!("thread-{thread}: item"); 5])
}

#[test]
fn the_only_tracer_gives_rows_to_threads_without_a_container() {
    let (scratch, printed) = run("pool");
    let named = ["main: item", "rank-0: spread"].map(String::from);
    assert_eq!(
        states(&scratch),
        Vec::from_iter(named.into_iter().chain(items_on_threads([1, 2, 3])))
    );
    assert_eq!(printed, "");
}

#[test]
fn so_does_the_next_one() {
    let (scratch, printed) = run("one after another");
    let expected = ["main: spread".to_owned()].into_iter().chain(items_on_threads([1, 2, 3]));
    assert_eq!(states(&scratch), Vec::from_iter(expected));
    assert_eq!(printed, "");
}

#[test]
fn with_two_tracers_the_skipped_calls_are_printed_once() {
    let (scratch, printed) = run("two tracers");
    assert_eq!(states(&scratch), ["rank-0: spread"]);
    assert_eq!(printed.matches("several tracers were running").count(), 1, "{printed}");
    assert!(printed.contains("30 at ") && printed.contains("`strays::item`"), "{printed}");
}

#[test]
fn a_capture_takes_no_call_of_other_threads() {
    assert_eq!(run("capture").1, "");
}

#[test]
fn a_simulation_tells_of_other_threads_however_it_ends() {
    for case in ["simulation dropped", "simulation finished", "simulation exits"] {
        let (scratch, printed) = run(case);
        assert_eq!(states(&scratch), ["rank-0: spread"]);
        for part in ["a thread that has no container", "`strays::item`", "15", "inside `run`"] {
            assert!(printed.contains(part), "{case}: {printed}");
        }
    }
}

#[test]
fn a_skipped_call_is_shown_once_whether_or_not_the_program_prints_the_report() {
    for case in
        ["simulation finished", "report printed", "notes printed", "report kept until the exit"]
    {
        let printed = run(case).1;
        assert_eq!(printed.matches("`strays::item`").count(), 1, "{case}: {printed}");
    }
}

#[test]
fn the_journal_of_a_dead_process_names_the_skipped_calls() {
    let scratch = Scratch::new();
    let program = Tool::new(env!("CARGO_BIN_EXE_strays")).arg("simulation aborts");
    assert!(!program.in_folder(scratch.path()).run().status.success());
    let report = recover(&scratch);
    let kinds = Vec::from_iter(report.problems().iter().chain(report.notes()).map(Problem::kind));
    for kind in [ProblemKind::NoContainer, ProblemKind::InvalidColor, ProblemKind::UntracedThread] {
        assert!(kinds.contains(&kind), "{report}");
    }
}

#[test]
fn a_finished_journal_counts_each_skipped_call_once() {
    let report = recover(&run("simulation keeps its journal").0);
    let note = report.notes().iter().find(|note| note.kind() == ProblemKind::UntracedThread);
    assert_eq!(note.map(Problem::count), Some(15));
}

#[test]
fn a_guard_that_another_thread_drops_leaves_its_container_where_it_was_made() {
    let (scratch, printed) = run("guard moves");
    let expected =
        ["rank-0: item", "rank-1: clean_up", "rank-1: item", "rank-1: item", "rank-1: job"];
    assert_eq!(states(&scratch), expected);
    assert_eq!(printed, "");
}

#[test]
fn the_destructors_of_thread_locals_record_on_their_threads_row() {
    let (scratch, printed) = run("thread ends");
    let expected = [
        "idle: clean_up",
        "idle: item",
        "in a rank: clean_up",
        "in a rank: item",
        "rank-0: item",
        "with a row: clean_up",
        "with a row: item",
        "with a row: item",
    ];
    assert_eq!(states(&scratch), expected);
    let containers = PajeDump::of(scratch.join("run.trace")).containers();
    // The main thread has a row if its waits are recorded.
    let others = containers.iter().filter(|it| it.type_name == "THREAD" && it.name != "main");
    assert_eq!(others.count(), 3);
    assert_eq!(printed, "");
}

#[test]
#[cfg(unix)]
fn a_daemon_is_told_once_that_it_is_not_traced() {
    let (scratch, printed) = run("daemon");
    assert_eq!(printed.matches("is a fork of the traced process").count(), 1, "{printed}");
    assert!(printed.contains("strays.rs:10:") && printed.contains("instr recover"), "{printed}");
    recover(&scratch);
    assert_eq!(states(&scratch), ["main: item"]);
}

#[test]
fn an_mpi_call_that_only_looks_like_an_operation_is_named() {
    let (_, printed) = run("no operations");
    let lacks = "is no operation of instr, so it has no arrow and no TI line";
    for name in ["send", "MPI_SNED"] {
        let expected = format!("`{name}` {lacks}; it looks like `op = \"MPI_Send\"`");
        assert!(printed.contains(&expected), "{printed}");
    }
    assert!(printed.contains(&format!("`fetch` {lacks}")), "{printed}");
    assert!(!printed.contains("exchange_halos"), "{printed}");
}
