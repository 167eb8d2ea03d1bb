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
fn the_thread_that_writes_a_long_trace_is_not_in_it() {
    // With a second output, a flush writes the whole trace as `finish` does.
    let run = Run::with(&[PROGRAMS, "flush_and_exit"], "tracing/ti:run.ti");
    let states = run.dump().states();
    assert_eq!(states.iter().filter(|state| state.value == "step").count(), 30_001);
    assert_eq!(run.rows("containers").len(), 1);
    assert!(run.dump().links().is_empty());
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
fn nor_is_time_that_is_blocked_outside_all_states() {
    let run = Run::of("blocked_outside_states");
    assert_eq!(run.rows("containers").len(), 4);
    for row in run.rows("containers") {
        let least = if row["container"] == "main" { 0.5 } else { 0.25 };
        assert!(row["seconds"].as_f64().unwrap() > least, "{row}");
        assert!(row["running_seconds"].as_f64().unwrap() < 0.05, "{row}");
    }
}

#[test]
fn a_thread_that_blocks_in_another_container_does_not_run_on_its_own_row() {
    let run = Run::of("backpressure");
    let main = run.rows("containers").iter().find(|row| row["container"] == "main").unwrap();
    assert!(main["running_seconds"].as_f64().unwrap() < 0.1, "{main}");
}

#[test]
fn a_thread_that_yields_is_idle_and_not_short_of_a_core() {
    let run = Run::with(&[env!("CARGO_BIN_EXE_yielding")], "");
    let worker = run.rows("containers").iter().find(|row| row["container"] != "main").unwrap();
    let [idle, ready] = ["idle_seconds", "ready_seconds"].map(|it| worker[it].as_f64().unwrap());
    assert!(idle > 0.1 && idle > ready, "{worker}");
}

/// This function only puts the wrappers into the tests' executable, as the `main` of a binary does
/// into that of its unit tests.
#[instr_core::main]
#[expect(dead_code)]
fn never_called() {}

#[test]
fn the_main_function_of_a_binary_does_not_change_the_traces_of_its_tests() {
    let folder = instr_tests::Scratch::new();
    let tracer = instr_core::Tracer::builder().paje(folder.join("run.trace")).start().unwrap();
    tracer.rank(0).run(|| std::thread::sleep(std::time::Duration::from_millis(1)));
    tracer.finish().unwrap();
    assert!(!folder.read("run.trace").contains("WAIT"));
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
    for program in ["unruly", "libraries", "backpressure"] {
        let valgrind = ["valgrind", "--quiet", "--error-exitcode=9", "--fair-sched=yes"];
        assert!(has_waits(&Run::with(&[&valgrind[..], &[PROGRAMS, program]].concat(), "")));
    }
}
