//! What is recorded, by which tracers, and that it does the program no harm.

use crate::{PROGRAMS, Run, summary_of};

const BUILT: &str = env!("CARGO_BIN_EXE_built");

fn has_waits(run: &Run) -> bool {
    run.folder.read("run.trace").contains("WAIT")
}

#[test]
fn each_library_has_its_wait_ended_by_the_right_thread() {
    let run = Run::of("libraries");
    let links = run.dump().links();
    for name in ["std channel", "crossbeam", "barrier", "condvar", "parking_lot", "tokio", "join"] {
        assert!(run.waited("main", name) > 0.0, "{name}");
        assert!(run.state(name, "wait_seconds") > 0.0, "{name}");
        assert!(run.state(name, "running_seconds") < 0.05, "{name}");
        let is_wake = |it: &instr_tests::LinkRow| it.type_name == "WAIT_LINK" && it.from == name;
        assert!(links.iter().any(is_wake), "{name}");
    }
    assert!(run.rows("states").iter().all(|row| row["type"] == "STATE"));
    assert!(run.rows("traffic").is_empty());
}

#[test]
fn a_journal_and_its_paje_file_have_the_same_summary() {
    let run = Run::with(&[PROGRAMS, "convoy"], "tracing/keep-journal:yes");
    let journal = run.folder.entries().into_iter().find(|it| it.ends_with(".journal")).unwrap();
    assert_eq!(summary_of(&run.folder.join(journal)), run.summary);
}

#[test]
fn a_threads_times_add_up() {
    for row in Run::of("uneven_barrier").rows("containers") {
        let parts = ["running_seconds", "blocked_seconds", "ready_seconds"];
        let sum: f64 = parts.iter().map(|key| row[key].as_f64().unwrap()).sum();
        assert!((sum - row["seconds"].as_f64().unwrap()).abs() < 1e-6, "{row}");
        assert!(row["running_seconds"].as_f64().unwrap() < 0.1, "{row}");
    }
}

#[test]
fn one_line_gives_a_builders_tracer_the_waits() {
    let run = Run::with(&[BUILT], "");
    assert!(run.state("delegate", "wait_seconds") > 0.05);
    assert_eq!(run.summary["critical_path"]["states"][0]["state"], "work");
}

#[test]
fn the_option_switches_them_off() {
    let run = Run::with(&[BUILT], "tracing/waits:no");
    assert!(!has_waits(&run));
    assert!(run.summary["states"][0]["running_seconds"].is_null());
}

#[test]
fn a_simulated_clock_and_a_capture_have_none() {
    assert!(!has_waits(&Run::with(&[BUILT, "simulated"], "")));
    let both = format!("{BUILT} captured && {BUILT}");
    assert_eq!(Run::with(&["sh", "-c", &both], "").stdout, "1\n");
}

#[test]
fn time_that_is_blocked_in_io_is_not_running_time() {
    let run = Run::of("pipe");
    assert!(run.state("read_pipe", "self_seconds") > 0.1);
    assert!(run.state("read_pipe", "running_seconds") < 0.01);
    assert!((0.025..0.04).contains(&run.state("compute", "running_seconds")));
    assert!(run.summary["containers"][0]["blocked_seconds"].as_f64().unwrap() > 0.1);
}

#[test]
fn without_the_wrappers_even_short_sleeps_are_not_running_time() {
    let run = Run::with(&[env!("CARGO_BIN_EXE_unwrapped")], "");
    assert!(run.state("nap", "self_seconds") > 0.14);
    assert!(run.state("nap", "running_seconds") < 0.025, "{}", run.summary["states"]);
    assert!(run.state("spin", "running_seconds") > 0.02, "{}", run.summary["states"]);
}

#[test]
fn a_wait_that_never_ends_is_in_the_trace() {
    let run = Run::of("deadlock");
    assert_eq!(run.state("stuck", "calls"), 2.0);
    assert!(run.state("stuck", "running_seconds") < 0.1 * run.state("stuck", "self_seconds"));
    // Only a later record would have shown that the thread was blocked.
    let reading = run.rows("states").iter().find(|row| row["state"] == "read_pipe").unwrap();
    assert!(reading["running_seconds"].is_null(), "{reading}");
}

#[test]
fn errno_signals_forks_and_early_exits_work_as_without_instr() {
    assert_eq!(Run::of("unruly").state("compute", "calls"), 1.0);
}

#[test]
fn valgrind_finds_no_fault_in_the_wrappers() {
    for program in ["unruly", "libraries"] {
        let valgrind = ["valgrind", "--quiet", "--error-exitcode=9", "--fair-sched=yes"];
        assert!(has_waits(&Run::with(&[&valgrind[..], &[PROGRAMS, program]].concat(), "")));
    }
}
