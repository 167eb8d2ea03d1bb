//! The calls, total time and self time of states.
//!
//! A container's states of all types share one stack, so that an MPI call is under the function
//! that makes it. A type whose states overlap another's without nesting needs a stack of its own.
//! That only shows on the way, and the profile is then made again with the type set apart.

mod call_tree;
mod sums;

use instr_trace::model::{ContainerId, IdVec, TypeId};
use rustc_hash::FxHashMap;

use super::intake::{Actors, StateId};
use super::longest::Longest;
pub use call_tree::MOST_PATHS;
use sums::Stack;
pub use sums::Sums;

/// An actor's time in no state.
#[derive(Clone, Copy, Default)]
pub struct Outside {
    pub seconds: f64,
    pub longest: Longest,
    since: f64,
    busy_rows: u32,
}

impl Outside {
    #[inline]
    fn end(&mut self, time: f64) {
        if time > self.since {
            self.seconds += time - self.since;
            self.longest.offer(self.since, time);
        }
    }
}

pub struct Profile<'a> {
    actors: &'a Actors<'a>,
    apart: &'a [TypeId],
    stacks: IdVec<ContainerId, Stack>,
    stacks_apart: FxHashMap<(ContainerId, TypeId), Stack>,
    outside: IdVec<ContainerId, Outside>,
    sums: Sums,
}

impl<'a> Profile<'a> {
    pub fn new(actors: &'a Actors<'a>, apart: &'a [TypeId]) -> Self {
        Self {
            actors,
            apart,
            stacks: actors.spans.map(|_| Stack::default()),
            stacks_apart: FxHashMap::default(),
            outside: actors.spans.map(|span| Outside { since: span.start, ..Outside::default() }),
            sums: Sums::default(),
        }
    }

    #[inline(always)]
    fn is_apart(&self, kind: TypeId) -> bool {
        !self.apart.is_empty() && self.apart.contains(&kind)
    }

    #[inline(always)]
    pub fn push(&mut self, time: f64, row: ContainerId, state: StateId, kind: TypeId) {
        if self.is_apart(kind) {
            return self.push_apart(time, row, state, kind);
        }
        let stack = &mut self.stacks[row];
        if stack.is_empty() {
            let outside = &mut self.outside[self.actors.of(row)];
            if outside.busy_rows == 0 {
                outside.end(time);
            }
            outside.busy_rows += 1;
        }
        self.sums.push(stack, (time, row), state, kind);
    }

    #[inline(never)]
    fn push_apart(&mut self, time: f64, row: ContainerId, state: StateId, kind: TypeId) {
        self.sums.push(self.stacks_apart.entry((row, kind)).or_default(), (time, row), state, kind);
    }

    /// Keeps the row's next push or pop, at `time`, from counting any self time. In a trace that
    /// has tasks, all of that comes from [`add_self_time`](Self::add_self_time).
    pub fn skip_to(&mut self, time: f64, row: ContainerId) {
        self.stacks[row].skip_to(time);
    }

    /// Counts time for which `host` has run the call that began on `row` at `began`.
    pub fn add_self_time(
        &mut self,
        (row, state, began): (ContainerId, StateId, f64),
        host: ContainerId,
        seconds: f64,
    ) {
        self.sums.add_to_call(&self.stacks[row], (state, began), seconds);
        self.sums.tally_on(&mut self.stacks[host], host, state).own += seconds;
    }

    /// Notes a time for which `host` has run a state of another row without a break.
    pub fn offer_longest(&mut self, host: ContainerId, state: StateId, (start, end): (f64, f64)) {
        self.sums.tally_on(&mut self.stacks[host], host, state).longest.offer(start, end);
    }

    /// Counts more calls for the innermost state of a type.
    #[cold]
    pub fn repeat(&mut self, row: ContainerId, kind: TypeId, calls: u64) {
        let stack = self.stacks_apart.get(&(row, kind)).unwrap_or(&self.stacks[row]);
        self.sums.repeat(stack, kind, calls);
    }

    #[inline(always)]
    pub fn pop(&mut self, time: f64, row: ContainerId, kind: TypeId) {
        if self.is_apart(kind) {
            return self.pop_apart(time, row, kind);
        }
        let stack = &mut self.stacks[row];
        if self.sums.pop(stack, time, kind).is_some() && stack.is_empty() {
            let outside = &mut self.outside[self.actors.of(row)];
            (outside.busy_rows, outside.since) = (outside.busy_rows - 1, time);
        }
    }

    #[inline(never)]
    fn pop_apart(&mut self, time: f64, row: ContainerId, kind: TypeId) {
        if let Some(stack) = self.stacks_apart.get_mut(&(row, kind)) {
            self.sums.pop(stack, time, kind);
        }
    }

    /// The types to set apart so that all others nest. Functions stay if they can, then MPI calls.
    pub fn types_to_set_apart(&self) -> Vec<TypeId> {
        let standing = |&kind: &TypeId| {
            let name = self.actors.catalog.types[kind].name.as_str();
            (name != "STATE", name != "MPI_STATE", kind)
        };
        let pairs = self.sums.crossing.iter();
        let mut apart: Vec<_> = pairs.map(|&(a, b)| std::cmp::max_by_key(a, b, standing)).collect();
        apart.sort();
        apart.dedup();
        apart
    }

    pub fn finish(mut self) -> (Sums, IdVec<ContainerId, Outside>) {
        for (actor, span) in self.actors.spans.iter() {
            self.outside[actor].end(span.end);
        }
        (self.sums, self.outside)
    }
}
