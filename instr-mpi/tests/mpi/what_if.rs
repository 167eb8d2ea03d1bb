//! The built-in replay of real runs, and `instr calibrate`. Each prediction has a core for each
//! thread and a model of the network, so the load of the machine doesn't matter.

use std::ops::Range;
use std::path::Path;

use instr_tests::{Scratch, Tool};
use serde_json::Value;

use crate::harness::{Mpi, Run, instr};

const FAST_NETWORK: &str = "--latency 1us --bandwidth 1TBps";

fn trace(program: &str) -> Run {
    let (mpi, folder) = (Mpi::OpenMpi, Scratch::new());
    let executable = mpi.compile_with("tests/programs/known_times.c", &["-fopenmp"], &folder);
    Run::of(mpi.preloading(2, &folder).arg(executable).arg(program), folder)
}

/// What `instr predict --json` prints, with `arguments` separated by blanks.
fn prediction(folder: &Path, arguments: &str) -> Value {
    let predict = Tool::new(instr()).args(["predict", "--json"]).args(arguments.split_whitespace());
    serde_json::from_str(&predict.in_folder(folder).succeed().stdout).unwrap()
}

pub fn seconds(folder: &Path, arguments: &str) -> f64 {
    prediction(folder, arguments)["predictions"][0]["seconds"].as_f64().unwrap()
}

fn with_cores(run: &Run, options: &str) -> f64 {
    seconds(run.folder.path(), &format!("run.trace --cores 8 {options}"))
}

#[track_caller]
fn assert_within(range: Range<f64>, seconds: f64, what: &str) {
    assert!(range.contains(&seconds), "{what}: {seconds} is not in {range:?}");
}

#[test]
fn a_faster_core_shortens_the_work_of_all_threads_and_no_sleep() {
    for (program, work, sleep) in [
        ("sleeps", 0.04, 0.2),
        ("one_worker", 0.2, 0.0),
        ("uneven_team", 0.1, 0.0),
        ("team_that_exchanges", 0.1, 0.0),
        ("waits_by_polling", 0.1, 0.0),
    ] {
        let run = trace(program);
        let unchanged = prediction(run.folder.path(), "run.trace");
        let [measured, replayed] =
            [&unchanged["measured_seconds"], &unchanged["predictions"][0]["seconds"]];
        assert_within(
            -1e-6..1e-6,
            replayed.as_f64().unwrap() - measured.as_f64().unwrap(),
            program,
        );
        let [all, rest] =
            ["", "--speed 1Tf"].map(|it| with_cores(&run, &format!("{FAST_NETWORK} {it}")));
        let around = |truth: f64| truth * 0.85 - 0.01..truth * 1.3 + 0.03;
        assert_within(around(work), all - rest, program);
        assert_within(around(sleep), rest, program);
    }
}

#[test]
fn a_rank_that_is_blocked_until_its_threads_end_has_joined_them() {
    let run = trace("threads_that_exchange");
    let [all, rest] =
        ["", "--speed 1Tf"].map(|it| with_cores(&run, &format!("{FAST_NETWORK} {it}")));
    // A thread's work before its first call is not in the trace.
    assert_within(0.12..0.2, all - rest, "the work");
}

#[test]
fn writing_the_predicted_run_does_not_change_the_prediction() {
    let run = trace("own_operator");
    let [plain, written] =
        ["", "-o predicted.trace"].map(|it| with_cores(&run, &format!("{FAST_NETWORK} {it}")));
    assert!((plain - written).abs() < 1e-6, "{plain} and {written}");
}

#[test]
fn a_programs_reduction_operator_stays_on_another_network() {
    assert!(with_cores(&trace("own_operator"), FAST_NETWORK) >= 0.1);
}

#[test]
fn one_sided_and_neighbourhood_calls_wait_and_depend_on_the_bandwidth() {
    for program in ["fences", "neighbours"] {
        let run = trace(program);
        let [slow, fast] = ["100MBps", "1TBps"]
            .map(|it| with_cores(&run, &format!("--latency 1us --bandwidth {it}")));
        // A neighbour that was early in the run is no dependency in its trace.
        assert_within(if program == "fences" { 0.1 } else { 0.05 }..0.16, fast, program);
        assert_within(0.035..0.06, slow - fast, program);
    }
}

#[test]
fn a_calibration_finds_the_eager_limit_and_gives_a_machine_to_predict_on() {
    let folder = Scratch::new();
    let calibrate = |ranks: usize, options: &[&str]| {
        let calibrate = Tool::new(instr()).args(["calibrate", "-o", "shared memory.toml", "--"]);
        // With more ranks than cores, they would otherwise wait out each other's time slices.
        let words = Mpi::OpenMpi.mpirun_words(ranks);
        let calibrate =
            calibrate.args(words).args(["--mca", "mpi_yield_when_idle", "1"]).args(options);
        calibrate.in_folder(folder.path()).run()
    };
    let alone = calibrate(1, &[]);
    assert!(alone.stderr.contains("started a single rank"), "{}", alone.stderr);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);

    let output = calibrate(2, &["--mca", "btl_vader_eager_limit", "2048"]);
    assert!(output.status.success(), "{}", output.stderr);
    let machine = folder.read("shared memory.toml");
    let limit = machine.lines().find_map(|line| line.strip_prefix("eager_limit = "));
    // The limit counts the message's header.
    assert_within(1900.0..2049.0, limit.unwrap().parse().unwrap(), &machine);

    let run = trace("neighbours");
    run.folder.write("machine.toml", &machine);
    assert!(
        with_cores(&run, "--machine machine.toml")
            > with_cores(&run, "--latency 0s --bandwidth 1TBps")
    );
}
