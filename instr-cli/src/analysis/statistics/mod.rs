//! The figures of single calls and links: their percentiles, and the slowest calls. Also how much
//! of its life each container is busy.
//!
//! `calls` and `links` take the events as they are read. `breakdown` and `utilisation` then share
//! one pass over the states in time order.

mod breakdown;
mod calls;
mod distribution;
mod links;
mod stack;
mod utilisation;

use std::io;

use instr_trace::model::{ContainerId, IdVec, TypeId};
use instr_trace::spill::Tape;

use super::intake::{Actors, Life, Record, States, Step};
use super::summary::{SlowCall, Utilisation};
use breakdown::Breakdowns;
pub use calls::Calls;
pub use links::Links;
use stack::Stack;
use utilisation::Occupancy;

/// The state types that are `apart` don't nest with the others. If there are tasks, `hosted` has
/// the states on the rows that run them.
pub fn slowest_and_utilisation(
    (records, hosted): (&Tape<Record>, Option<&Tape<Record>>),
    calls: &Calls,
    lives: &IdVec<ContainerId, Life>,
    (states, actors, apart): (&States, &Actors<'_>, &[TypeId]),
) -> io::Result<(Vec<SlowCall>, Vec<Utilisation>)> {
    let slowest =
        calls.slowest().filter(|&(state, _)| !states.is_wait_type(states.defs[state].kind));
    let mut breakdowns = Breakdowns::new(slowest, states, actors, apart);
    let mut occupancy = Occupancy::new(states, actors);
    let apply = |stack: &mut Stack, step| match step {
        Step::Push(state) | Step::Join(state, _) => stack.push(state, states.defs[state].kind),
        Step::Pop(kind) => stack.pop(kind),
        _ => {}
    };
    let mut stacks = actors.spans.map(|_| Stack::default());
    records.for_each(|Record { time, row, step }| {
        breakdowns.advance(row, time, &stacks[row]);
        apply(&mut stacks[row], step);
        if hosted.is_none() {
            occupancy.set(row, time, stacks[row].innermost(apart));
        }
        Ok(())
    })?;
    if let Some(hosted) = hosted {
        hosted.for_each(|Record { time, row, step }| {
            apply(&mut stacks[row], step);
            occupancy.set(row, time, stacks[row].innermost(apart));
            Ok(())
        })?;
    }
    Ok((breakdowns.finish(), occupancy.finish(lives)))
}
