//! Makes the program that [`replay`](crate::replay) runs, and asks it the summary's questions.
//!
//! `points` keeps what the intake sees besides states, `survey`, `locks` and `queues` look at the
//! whole trace, and `builder` writes the steps.

mod builder;
mod locks;
mod points;
mod questions;
mod queues;
mod survey;

use std::io;
use std::num::NonZero;

use instr_trace::model::Overhead;
use instr_trace::spill::Tape;

use super::intake::{Actors, Record, StateId, States};
use super::summary::Contention;
use super::threads::Usage;
use crate::replay::{Program, Scenario};
use builder::Builder;
pub use points::Points;
use points::SortedPoints;
pub use questions::answer;
use survey::Survey;

/// How far an unchanged replay with inferred locks may be from the measured time.
const LOCK_TOLERANCE: f64 = 0.1;
/// The same with the queues of a simulation, where only ties can change the order.
const QUEUE_TOLERANCE: f64 = 0.01;

/// The states of a trace in time order, each on the row that runs it.
pub struct Source<'a> {
    pub states: &'a States,
    pub actors: &'a Actors<'a>,
    pub records: &'a Tape<Record>,
    pub usage: &'a Usage,
    pub overheads: &'a [Overhead],
    pub start: f64,
}

/// What the replays of a program must be able to do.
pub struct Request<'a> {
    /// For each factor of a scenario, the states that it makes faster.
    pub faster: &'a [Vec<StateId>],
    pub contention: &'a [Contention],
    /// Whether locks that held threads up, and servers, go to whoever now comes first.
    pub reorders: bool,
    pub keeps_timeline: bool,
}

/// The work towards a program that needs no result of the other analyses.
pub struct Groundwork {
    points: SortedPoints,
    survey: Survey,
}

impl Groundwork {
    /// `records` are as in a [`Source`].
    pub fn of(
        records: &Tape<Record>,
        points: Points,
        (states, actors): (&States, &Actors<'_>),
    ) -> io::Result<Self> {
        let points = points.sort()?;
        Ok(Self { survey: Survey::of(records, &points, (states, actors))?, points })
    }
}

pub fn program(
    source: &Source<'_>,
    groundwork: Groundwork,
    request: &Request<'_>,
) -> io::Result<Program> {
    let mut program = Builder::build(source, &groundwork, request)?;
    if !program.has_locks && program.servers.is_empty() {
        return Ok(program);
    }
    // Both are inferred. They stay if they explain the run, as it was or on the cores that it used.
    let measured = program.end - program.start;
    let running: f64 = source.usage.actors.iter().map(|it| it.1.running_in_states).sum();
    let (tolerance, cores) = match program.has_locks && program.resources.is_empty() {
        true => (LOCK_TOLERANCE, NonZero::new((running / measured).ceil() as u32)),
        false => (QUEUE_TOLERANCE, None),
    };
    for cores in std::iter::once(None).chain(cores.map(Some)) {
        let unchanged = program.replay(&Scenario { cores, ..Scenario::default() })?.seconds;
        if (unchanged / measured - 1.0).abs() <= tolerance {
            program.correction =
                if cores.is_none() && program.has_locks { measured / unchanged } else { 1.0 };
            return Ok(program);
        }
    }
    Builder::build(source, &groundwork, &Request { reorders: false, ..*request })
}
