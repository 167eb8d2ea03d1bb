//! The trace types and annotated functions that the tests share.

use instr_core::{ContainerType, EventType, LinkType, SimClock, StateType, VariableType, state};

#[derive(ContainerType)]
pub struct Site;

#[derive(ContainerType)]
#[instr(parent = Site)]
pub struct Worker;

#[derive(StateType)]
#[instr(on = Worker)]
pub enum Phase {
    #[instr(color = "#ff3300")]
    Assemble,
    Solve,
}

#[derive(StateType)]
#[instr(on = Site)]
pub struct Maintenance;

#[derive(VariableType)]
#[instr(on = Worker, color = "#0000ff")]
pub struct Queue;

#[derive(EventType)]
#[instr(on = Worker)]
pub struct Timeout;

#[derive(LinkType)]
#[instr(from = Worker, to = Worker)]
pub struct Steal;

/// Takes a second.
#[state(Phase::Solve)]
pub fn solve(clock: &SimClock) {
    clock.advance(1.0);
}

/// Fits any container.
#[state("step")]
pub fn step() {}

/// A worker on a site of its own.
pub fn worker(tracer: &instr_core::Tracer, name: &str) -> instr_core::Container<Worker> {
    tracer.create::<Site>("site").create(name)
}
