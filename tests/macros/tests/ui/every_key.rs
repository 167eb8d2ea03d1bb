//! The errors list the keys of each macro. A release may add to them, but not remove one.

use instr_core::{
    Action, ContainerType, EventType, Extra, LinkType, StateType, VariableType, mpi_call,
};

// Those of `#[state]` and `scope!` are listed in `unknown_key.stderr`, and are also the first of
// those of `#[mpi_call]`.

#[mpi_call(state = "MPI_SEND", list_the_keys)]
fn operation() {}

#[instr_core::main(list_the_keys)]
fn run() {}

#[derive(ContainerType)]
#[instr(list_the_keys)]
struct Row;

#[derive(StateType)]
#[instr(list_the_keys)]
enum Phase {
    #[instr(list_the_keys)]
    Busy,
}

#[derive(EventType)]
#[instr(list_the_keys)]
struct Fault;

#[derive(VariableType)]
#[instr(list_the_keys)]
struct Length;

#[derive(LinkType)]
#[instr(list_the_keys)]
struct Steal;

#[derive(Extra)]
#[instr(list_the_keys)]
struct Step {
    #[instr(list_the_keys)]
    number: u32,
}

#[derive(Action)]
#[instr(list_the_keys)]
struct Checkpoint {
    bytes: u64,
}

fn main() {}
