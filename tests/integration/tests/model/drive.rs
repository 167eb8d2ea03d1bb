//! Runs a program through the public API, each container on threads of its own.

use std::thread;

use instr_core::{
    Builder, Container, ContainerType, EventType, Extra, LinkType, StateType, Tracer, VariableType,
    mpi_call, state,
};
use instr_tests::Traced;

use crate::program::{Call, Change, Program, Script};

/// The names that the types below are declared with, by choice.
pub const STATE_TYPES: [&str; 2] = ["Phase", "2"];
pub const STATES: [[&str; 2]; 2] = [["Solve", "say \"hi\" # now"], ["1", "é 漢"]];
pub const EVENTS: [&str; 2] = ["Timeout", "it's 3"];
pub const VARIABLES: [&str; 2] = ["Load", "free memory"];
pub const LINKS: [&str; 2] = ["Steal", "4"];

#[derive(ContainerType)]
struct Site;

#[derive(ContainerType)]
#[instr(parent = Site)]
struct Worker;

#[derive(Clone, Copy, StateType)]
enum Phase {
    Solve,
    #[instr(name = "say \"hi\" # now")]
    Greet,
}

#[derive(Clone, Copy, StateType)]
#[instr(name = "2")]
enum Mode {
    #[instr(name = "1")]
    Numbered,
    #[instr(name = "é 漢")]
    Accented,
}

#[derive(Clone, Copy, EventType)]
enum Fault {
    Timeout,
    #[instr(name = "it's 3")]
    Quoted,
}

#[derive(VariableType)]
struct Load;

#[derive(VariableType)]
#[instr(name = "free memory")]
struct Memory;

#[derive(LinkType)]
struct Steal;

#[derive(LinkType)]
#[instr(name = "4")]
struct Gift;

#[derive(Extra)]
struct Note<'a> {
    text: &'a str,
    length: usize,
}

#[state(Phase::Solve, extra = Note { text, length: text.len() }, time = times.0, end_time = times.1)]
fn noted_at_entry(times: (f64, f64), text: &str, body: impl FnOnce()) {
    body();
}

#[state(Mode::Numbered, extra = Note { text, length: *ret }, time = times.0, end_time = times.1)]
fn noted_at_exit(times: (f64, f64), text: &str, body: impl FnOnce()) -> usize {
    body();
    text.len()
}

#[mpi_call(state = "MPI_Send", time = times.0, end_time = times.1)]
fn send(times: (f64, f64), dst: usize, tag: i32, bytes: u64) {}

#[mpi_call(state = "MPI_Recv", time = times.0, end_time = times.1)]
fn recv(times: (f64, f64), src: usize, tag: i32) {}

pub fn trace(program: &Program) -> Traced {
    trace_with(Tracer::builder(), program)
}

pub fn trace_with(builder: Builder, program: &Program) -> Traced {
    Traced::simulated_ranks(builder, |tracer, clock| {
        let ranks: Vec<_> = (0..program.ranks.len()).map(|rank| tracer.rank(rank)).collect();
        thread::scope(|threads| {
            for (rank, scripts) in ranks.iter().zip(&program.ranks) {
                threads.spawn(move || run_on_two_threads(rank, scripts));
            }
            for node in &program.sites {
                clock.set(node.created);
                let site = tracer.create::<Site>(&node.name);
                threads.spawn(move || {
                    for child in &node.children {
                        let worker = site.at(child.created).create::<Worker>(&child.name);
                        threads.spawn(move || run_on_two_threads(&worker, &child.scripts));
                    }
                    run_on_two_threads(&site, &node.scripts);
                });
            }
        });
        clock.set(program.end);
    })
}

fn run_on_two_threads<C: ContainerType>(container: &Container<C>, [first, second]: &[Script; 2]) {
    container.run(|| run(container, first));
    thread::scope(|threads| _ = threads.spawn(|| container.run(|| run(container, second))));
}

fn run<C: ContainerType>(container: &Container<C>, script: &Script) {
    let (phases, modes) = ([Phase::Solve, Phase::Greet], [Mode::Numbered, Mode::Accented]);
    for &(time, ref call) in script {
        let handle = container.at(time);
        match *call {
            Call::Push { kind: 0, value } => handle.push_state(phases[value]),
            Call::Push { value, .. } => handle.push_state(modes[value]),
            Call::Set { kind: 0, value } => handle.set_state(phases[value]),
            Call::Set { value, .. } => handle.set_state(modes[value]),
            Call::Pop { kind: 0 } => handle.pop_state::<Phase>(),
            Call::Pop { .. } => handle.pop_state::<Mode>(),
            Call::Reset { kind: 0 } => handle.reset_state::<Phase>(),
            Call::Reset { .. } => handle.reset_state::<Mode>(),
            Call::Annotated { kind: 0, ref text, ref body, end } => {
                noted_at_entry((time, end), text, || run(container, body));
            }
            Call::Annotated { ref text, ref body, end, .. } => {
                noted_at_exit((time, end), text, || run(container, body));
            }
            Call::Event { value } => handle.event([Fault::Timeout, Fault::Quoted][value]),
            Call::Variable { kind, change, amount } => match (kind, change) {
                (0, Change::Set) => handle.set(Load, amount),
                (0, Change::Add) => handle.add(Load, amount),
                (0, Change::Sub) => handle.sub(Load, amount),
                (_, Change::Set) => handle.set(Memory, amount),
                (_, Change::Add) => handle.add(Memory, amount),
                (_, Change::Sub) => handle.sub(Memory, amount),
            },
            Call::Link { kind: 0, starts: true, key } => handle.start_link(Steal, key),
            Call::Link { kind: 0, key, .. } => handle.end_link(Steal, key),
            Call::Link { starts: true, key, .. } => handle.start_link(Gift, key),
            Call::Link { key, .. } => handle.end_link(Gift, key),
            Call::Send { to, tag, bytes, end } => send((time, end), to, tag, bytes),
            Call::Recv { from, tag, end } => recv((time, end), from, tag),
            Call::Destroy => handle.destroy(),
        }
    }
}
