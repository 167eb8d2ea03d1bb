use instr_core::mpi::Plain;
use instr_core::{Action, ContainerType, EventType, Extra, StateType, VariableType};

#[derive(ContainerType)]
enum Place { Here }

#[derive(StateType)]
struct Busy { since: f64 }

#[derive(EventType)]
enum Fault { Timeout(f64) }

#[derive(VariableType)]
enum Level { Low }

#[derive(StateType)]
enum Phase<const N: usize> { Solve }

#[derive(Action)]
enum Step { Save }

#[derive(Extra)]
union Bits { float: f32 }

#[derive(Extra)]
struct Mesh { cells: Vec<u32> }

#[derive(Plain)]
struct Particle { name: String }

fn main() {}
