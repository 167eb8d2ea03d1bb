//! Trace types of your own, under a simulated clock.
//!
//! `cargo run --example site` writes `site.trace`, which is the same on every run.

use instr_core::{
    ContainerType, EventType, Extra, LinkType, SimClock, StateType, Tracer, VariableType, state,
};

#[derive(ContainerType)]
struct Site;

#[derive(ContainerType)]
#[instr(parent = Site)]
struct Worker;

#[derive(StateType)]
#[instr(on = Worker)]
enum Phase {
    #[instr(color = "#d62728")]
    Assemble,
    Solve,
}

#[derive(VariableType)]
#[instr(on = Worker)]
struct QueueLength;

#[derive(EventType)]
#[instr(on = Worker)]
enum Fault {
    Timeout,
    Retry,
}

#[derive(LinkType)]
#[instr(from = Worker, to = Worker)]
struct Steal;

#[derive(Extra)]
struct Step {
    iteration: u32,
    residual: f64,
}

#[state(Phase::Solve, extra = Step { iteration, residual: *ret })]
fn solve(clock: &SimClock, iteration: u32) -> f64 {
    clock.advance(0.5);
    1.0 / f64::from(iteration)
}

fn main() -> Result<(), instr_core::Error> {
    let clock = SimClock::new();
    let tracer = Tracer::builder().clock(clock.clone()).paje("site.trace").start()?;
    let site = tracer.create::<Site>("lyon");
    let (a, b) = (site.create::<Worker>("a"), site.create::<Worker>("b"));
    a.set(QueueLength, 3.0);
    a.run(|| solve(&clock, 4));
    a.start_link(Steal, 1);
    clock.advance(0.25);
    b.end_link(Steal, 1);
    b.event(Fault::Retry);
    b.set_state(Phase::Assemble);
    tracer.finish()?;
    Ok(())
}
