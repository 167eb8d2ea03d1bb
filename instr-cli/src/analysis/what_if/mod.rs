//! Makes the program that [`replay`](crate::replay) runs, and asks it the summary's questions.
//!
//! `points` keeps what the intake sees besides states, `survey` looks at the whole trace, and
//! `builder` writes the steps.

mod builder;
mod points;
mod questions;
mod survey;

use std::io;

use instr_trace::spill::Tape;

use super::intake::{Actors, Record, StateId, States};
use super::summary::Contention;
use crate::replay::Program;
pub use points::Points;
pub use questions::answer;

/// The states of a trace in time order, each on the row that runs it.
pub struct Source<'a> {
    pub states: &'a States,
    pub actors: &'a Actors<'a>,
    pub records: &'a Tape<Record>,
    pub start: f64,
}

/// What the replays of a program must be able to do.
pub struct Request<'a> {
    /// For each factor of a scenario, the states that it makes faster.
    pub faster: Vec<Vec<StateId>>,
    pub contention: &'a [Contention],
    /// Whether threads take the locks that held them up in whatever order they now come.
    pub reorders_locks: bool,
    pub keeps_timeline: bool,
}

pub fn program(source: &Source<'_>, points: Points, request: &Request<'_>) -> io::Result<Program> {
    builder::Builder::build(source, points, request)
}
