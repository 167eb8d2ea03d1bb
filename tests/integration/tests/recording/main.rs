//! What a tracer records, writes and reports, as its user meets it.

mod containers;
mod definitions;
mod determinism;
mod fast_path;
mod hiding;
mod large;
mod outputs;
mod report;
mod resources;
mod skewed;
mod tracers;
mod traps;
mod types;
mod unusual;
mod whole_program;

use instr_core::{SimClock, Tracer};
use instr_tests::{PajeDump, Traced};

/// Traces a program on a simulated clock, with the default options.
fn simulate(program: impl FnOnce(&Tracer, &SimClock)) -> Traced {
    Traced::simulation(Tracer::builder(), program)
}

/// Each state as `container: value start-end`.
fn spans(paje: &PajeDump) -> Vec<String> {
    let states = paje.states().into_iter();
    states.map(|it| format!("{}: {} {}-{}", it.container, it.value, it.start, it.end)).collect()
}
