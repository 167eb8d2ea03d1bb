//! A TI trace holds all that took time, and nothing else: its prediction is the program's true time,
//! however busy the machine was that ran it.

use std::ops::Range;

use instr_tests::{Scratch, Tool, ToolOutput};
use serde_json::Value;

use crate::harness::{Mpi, Run, in_package, instr, library};

const SOURCE: &str = "tests/programs/known_times.c";

fn trace(program: &str, ranks: usize) -> Run {
    let (mpi, folder) = (Mpi::OpenMpi, Scratch::new());
    let executable = mpi.compile_with(SOURCE, &["-fopenmp"], &folder);
    let run = Run::of(mpi.preloading(ranks, &folder).arg(executable).arg(program), folder);
    assert!(run.reported("problem").is_empty(), "{}", run.output.stderr);
    run
}

fn predict(folder: &Scratch, arguments: &[&str]) -> ToolOutput {
    let predict = Tool::new(instr()).args(["predict", "run.ti", "--json"]);
    predict.args(arguments).in_folder(folder.path()).run()
}

fn seconds(run: &Run, arguments: &[&str]) -> f64 {
    let output = predict(&run.folder, arguments);
    let json: Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
    json["predictions"][0]["seconds"].as_f64().unwrap()
}

#[track_caller]
fn assert_within(range: Range<f64>, seconds: f64, what: &str) {
    assert!(range.contains(&seconds), "{what}: {seconds} is not in {range:?}");
}

/// Checks the work that a faster core would shorten, and the rest.
#[track_caller]
fn assert_takes(program: &str, work: f64, sleep: f64) -> Run {
    let run = trace(program, 2);
    let (as_it_is, without_work) = (seconds(&run, &[]), seconds(&run, &["--speed=1Tf"]));
    let around = |truth: f64| truth * 0.85 - 0.01..truth * 1.15 + 0.015;
    assert_within(around(work), as_it_is - without_work, program);
    assert_within(around(sleep), without_work, program);
    run
}

/// The seconds that a row spends in the states of this name.
fn time_in(run: &Run, row: &str, name: &str) -> f64 {
    let states = run.paje().states_and_waits().into_iter();
    states.filter(|it| it.container == row && it.value == name).map(|it| it.end - it.start).sum()
}

#[test]
fn blocked_time_is_a_sleep_and_a_state() {
    for (program, work) in [("sleeps", 0.04), ("sleeps_between_polls", 0.0)] {
        let run = assert_takes(program, work, 0.2);
        assert_within(0.19..0.23, time_in(&run, "rank-0", "blocked"), program);
    }
    // For how long the command lacked a core is not the rank's to know.
    assert!(seconds(&trace("runs_a_command", 2), &["--speed=1Tf"]) >= 0.2);
}

#[test]
fn the_work_of_threads_that_make_no_call_counts_in_parallel() {
    for (program, work) in [("one_worker", 0.2), ("three_workers", 0.1), ("pool", 0.1)] {
        let run = assert_takes(program, work, 0.0);
        assert_within(0.0..0.015, time_in(&run, "rank-0", "blocked"), program);
    }
}

#[test]
fn a_team_takes_as_long_as_its_slowest_thread_between_barriers() {
    assert_takes("uneven_team", 0.1, 0.0);
}

#[test]
fn the_work_of_threads_that_make_calls_counts_in_parallel() {
    assert_takes("team_that_exchanges", 0.1, 0.0);
    assert_takes("threads_that_exchange", 0.15, 0.0);
}

#[test]
fn a_loop_of_polls_that_succeeds_is_only_a_wait() {
    assert_takes("waits_by_polling", 0.1, 0.0);
}

#[test]
fn a_programs_reduction_operator_is_work_and_a_state() {
    let run = assert_takes("own_operator", 0.1, 0.0);
    assert!(time_in(&run, "rank-1", "reduction operator") >= 0.1);
}

/// The CPU time that the program prints when it isn't traced.
fn untraced(program: &str) -> f64 {
    let (mpi, folder) = (Mpi::OpenMpi, Scratch::new());
    let executable = mpi.compile_with(SOURCE, &["-fopenmp"], &folder);
    mpi.mpirun(1, &folder).arg(executable).arg(program).succeed().stdout.trim().parse().unwrap()
}

#[test]
fn work_between_polls_and_inside_local_calls_counts() {
    // CPU time itself varies where cores share their units.
    for program in ["work_between_polls", "packs_for_itself"] {
        assert_within(0.5..2.0, seconds(&trace(program, 1), &[]) / untraced(program), program);
    }
}

#[test]
fn the_tracers_own_cost_is_no_work() {
    let run = trace("only_calls", 1);
    let (untraced, traced) =
        (untraced("only_calls"), run.output.stdout.trim().parse::<f64>().unwrap());
    let cost = traced - untraced;
    assert_within(0.0..untraced + cost / 3.0, seconds(&run, &[]), "the prediction");

    let text = run.folder.read("run.trace");
    assert!(text.contains("INSTR_Overhead"), "the Paje file has no note of the cost");
}

#[test]
fn one_sided_and_neighbourhood_calls_wait_and_depend_on_the_bandwidth() {
    for program in ["fences", "neighbours"] {
        let run = trace(program, 2);
        let [slow, fast] =
            ["--bandwidth=100MBps", "--bandwidth=1TBps"].map(|it| seconds(&run, &[it]));
        assert_within(0.1..0.12, fast, program);
        assert_within(0.04..0.055, slow - fast, program);
    }
}

#[test]
fn the_measured_trace_gives_simgrid_all_waits_and_sleeps() {
    for program in ["sleeps", "fences", "neighbours"] {
        let run = trace(program, 2);
        let predict = Tool::new(instr()).args(["predict", "run.trace", "--json", "--platform"]);
        let predict =
            predict.arg(in_package("../examples/platform.xml")).in_folder(run.folder.path());
        let json: Value = serde_json::from_str(&predict.succeed().stdout).unwrap();
        let measured = json["predictions"][0]["seconds"].as_f64().unwrap();
        // A neighbour that was early in the run is no dependency in its trace.
        let least = if program == "neighbours" { 0.5 } else { 0.85 };
        assert_within(least..1.3, measured / seconds(&run, &[]), program);
    }
}

#[test]
fn a_dead_runs_trace_does_not_pretend_to_be_whole() {
    let (mpi, folder) = (Mpi::OpenMpi, Scratch::new());
    let executable = mpi.compile_with(SOURCE, &["-fopenmp"], &folder);
    let record = Tool::new(instr()).args(["record", "--ti", "run.ti", "--library"]).arg(library());
    let record = record.arg("--").args(mpi.mpirun_words(2));
    record.arg(executable).arg("dies").in_folder(folder.path()).run();
    assert!(!folder.read("run.ti_files/rank-1.txt").contains("finalize"));
    let refused = predict(&folder, &[]);
    assert_eq!((refused.status.code(), &*refused.stdout), (Some(1), ""));
    assert!(refused.stderr.contains("cut short"), "{}", refused.stderr);
    assert!(predict(&folder, &["--partial"]).stdout.contains("\"cut_short\""));
}
