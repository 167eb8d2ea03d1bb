//! Whole programs under `#[instr_core::main]`.

use instr_tests::{PajeDump, Scratch, StateRow, Tool};

const TASKS: &str = env!("CARGO_BIN_EXE_tasks");

fn states(scratch: &Scratch, trace: &str) -> Vec<StateRow> {
    let mut states = PajeDump::of(scratch.join(trace)).states();
    states.retain(|state| state.type_name == "STATE");
    states.sort_by(|a, b| a.start.total_cmp(&b.start));
    states
}

fn names(states: &[StateRow]) -> Vec<(&str, usize)> {
    states.iter().map(|state| (&*state.value, state.depth)).collect()
}

#[test]
fn each_thread_gets_a_row() {
    let scratch = Scratch::new();
    Tool::new(env!("CARGO_BIN_EXE_index")).in_folder(scratch.path()).succeed();
    let states = states(&scratch, "index.trace");
    assert_eq!(names(&states), [("load", 0), ("sort", 1), ("scan", 0)]);
    assert_ne!(states[0].container, states[2].container);
    assert_eq!(scratch.entries(), ["index.trace"]);
}

#[test]
fn with_no_argument_nothing_is_written() {
    let scratch = Scratch::new();
    let output = Tool::new(TASKS).in_folder(scratch.path()).run();
    assert_eq!((output.status.code(), &*output.stderr), (Some(3), ""));
    assert!(scratch.entries().is_empty());
}

#[test]
fn above_or_below_tokio_the_tracer_outlives_the_runtime() {
    let scratch = Scratch::new();
    let above = Tool::new(TASKS).env("INSTR_CFG", "tracing:yes tracing/filename:above.trace");
    for (program, trace) in [(above, "above.trace"), (Tool::new(TASKS).arg("below"), "below.trace")]
    {
        assert_eq!(program.in_folder(scratch.path()).run().status.code(), Some(3));
        assert_eq!(names(&states(&scratch, trace)), [("serve", 0), ("background", 0), ("drop", 1)]);
    }
    assert!(scratch.join("below.ti").exists());
}

#[test]
fn a_bad_option_stops_the_program_before_its_work() {
    let output = Tool::new(TASKS).env("INSTR_CFG", "tracing/precison:6").run();
    assert_eq!(output.status.code(), Some(2));
    assert!(output.stderr.contains("tracing/precision"), "{}", output.stderr);
}
