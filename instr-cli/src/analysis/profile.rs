//! The calls, total time and self time of states.
//!
//! A container's states of all types share one stack, so that an MPI call is under the function
//! that makes it. A type whose states overlap another's without nesting needs a stack of its own.
//! That only shows on the way, and the profile is then made again with the type set apart.

use instr_core::__private::tools::{ContainerId, IdVec, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::actors::Actors;
use super::call_tree::{CallTree, NodeId};
use super::states::{StateId, States};

/// The longest of some intervals; the first of equals.
#[derive(Clone, Copy)]
pub(super) struct Longest {
    pub seconds: f64,
    pub during: (f64, f64),
}

impl Default for Longest {
    fn default() -> Self {
        Self { seconds: -1.0, during: (0.0, 0.0) }
    }
}

impl Longest {
    #[inline]
    pub fn offer(&mut self, start: f64, end: f64) {
        if end - start > self.seconds {
            *self = Self { seconds: end - start, during: (start, end) };
        }
    }
}

/// One state in one row.
#[derive(Default)]
pub(super) struct Tally {
    pub row: ContainerId,
    pub state: StateId,
    pub calls: u64,
    pub total: f64,
    pub own: f64,
    pub longest: Longest,
    open: u32,
}

/// An actor's time in no state.
#[derive(Clone, Copy, Default)]
pub(super) struct Outside {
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

#[derive(Clone, Copy)]
struct Frame {
    kind: TypeId,
    tally: u32,
    node: NodeId,
    began: f64,
    /// Since when it is in `node`.
    entered: f64,
    /// The type of a state below it that ended at `entered`.
    outlasted: Option<TypeId>,
}

#[derive(Default)]
struct Stack {
    frames: Vec<Frame>,
    changed: f64,
}

/// All that a push or a pop changes besides its stack.
pub(super) struct Sums {
    pub tree: CallTree,
    pub tallies: Vec<Tally>,
    tally_of: FxHashMap<(ContainerId, StateId), u32>,
    /// Pairs of types that don't nest.
    crossing: FxHashSet<(TypeId, TypeId)>,
}

pub(super) struct Profile<'a> {
    states: &'a States,
    actors: &'a Actors<'a>,
    apart: &'a [TypeId],
    stacks: IdVec<ContainerId, Stack>,
    stacks_apart: FxHashMap<(ContainerId, TypeId), Stack>,
    outside: IdVec<ContainerId, Outside>,
    sums: Sums,
}

impl<'a> Profile<'a> {
    pub fn new(states: &'a States, actors: &'a Actors<'a>, apart: &'a [TypeId]) -> Self {
        let (tally_of, crossing) = Default::default();
        Self {
            states,
            actors,
            apart,
            stacks: actors.spans.map(|_| Stack::default()),
            stacks_apart: FxHashMap::default(),
            outside: actors.spans.map(|span| Outside { since: span.start, ..Outside::default() }),
            sums: Sums { tree: CallTree::new(), tallies: Vec::new(), tally_of, crossing },
        }
    }

    #[inline(always)]
    fn is_apart(&self, kind: TypeId) -> bool {
        !self.apart.is_empty() && self.apart.contains(&kind)
    }

    #[inline(always)]
    pub fn push(&mut self, time: f64, row: ContainerId, state: StateId) {
        let kind = self.states.defs[state].kind;
        let stack = if self.is_apart(kind) {
            self.stacks_apart.entry((row, kind)).or_default()
        } else {
            let stack = &mut self.stacks[row];
            if stack.frames.is_empty() {
                let outside = &mut self.outside[self.actors.of(row)];
                if outside.busy_rows == 0 {
                    outside.end(time);
                }
                outside.busy_rows += 1;
            }
            stack
        };
        let parent = self.sums.charge_top(stack, time);
        let (node, tally) = (self.sums.tree.child(parent, state), self.sums.tally(row, state));
        self.sums.tallies[tally as usize].open += 1;
        stack.frames.push(Frame { kind, tally, node, began: time, entered: time, outlasted: None });
    }

    /// Returns the state that ends.
    #[inline(always)]
    pub fn pop(&mut self, time: f64, row: ContainerId, kind: TypeId) -> Option<StateId> {
        if self.is_apart(kind) {
            return self.pop_apart(time, row, kind);
        }
        let stack = &mut self.stacks[row];
        let state = self.sums.pop(stack, time, kind)?;
        if stack.frames.is_empty() {
            let outside = &mut self.outside[self.actors.of(row)];
            (outside.busy_rows, outside.since) = (outside.busy_rows - 1, time);
        }
        Some(state)
    }

    #[inline(never)]
    fn pop_apart(&mut self, time: f64, row: ContainerId, kind: TypeId) -> Option<StateId> {
        self.sums.pop(self.stacks_apart.get_mut(&(row, kind))?, time, kind)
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

impl Sums {
    #[inline(always)]
    fn tally(&mut self, row: ContainerId, state: StateId) -> u32 {
        match self.tally_of.get(&(row, state)) {
            Some(&tally) => tally,
            None => self.add_tally(row, state),
        }
    }

    #[cold]
    fn add_tally(&mut self, row: ContainerId, state: StateId) -> u32 {
        let tally = self.tallies.len() as u32;
        self.tallies.push(Tally { row, state, ..Tally::default() });
        self.tally_of.insert((row, state), tally);
        tally
    }

    /// Gives the time since the last change to the innermost state, and returns its node.
    #[inline(always)]
    fn charge_top(&mut self, stack: &mut Stack, time: f64) -> NodeId {
        let seconds = time - std::mem::replace(&mut stack.changed, time);
        let Some(top) = stack.frames.last() else { return NodeId::TOP };
        self.tallies[top.tally as usize].own += seconds;
        self.tree.node(top.node).own += seconds;
        top.node
    }

    #[inline(always)]
    fn leave_top(&mut self, stack: &mut Stack, time: f64) -> Option<Frame> {
        let frame = stack.frames.pop()?;
        if stack.frames.last().is_none_or(|below| below.node != frame.node) {
            self.tree.node(frame.node).total += time - frame.entered;
        }
        if let Some(other) = frame.outlasted
            && time > frame.entered
        {
            self.crossing.insert((frame.kind, other));
        }
        Some(frame)
    }

    #[inline(always)]
    fn pop(&mut self, stack: &mut Stack, time: f64, kind: TypeId) -> Option<StateId> {
        self.charge_top(stack, time);
        let frame = match stack.frames.last()?.kind == kind {
            true => self.leave_top(stack, time)?,
            false => self.leave_from_below(stack, time, kind)?,
        };
        self.tree.node(frame.node).calls += 1;
        let tally = &mut self.tallies[frame.tally as usize];
        tally.calls += 1;
        tally.open -= 1;
        if tally.open == 0 {
            tally.total += time - frame.began;
            tally.longest.offer(frame.began, time);
        }
        Some(tally.state)
    }

    /// The states above it move down. They still nest if they begin or end at this instant.
    #[inline(never)]
    fn leave_from_below(&mut self, stack: &mut Stack, time: f64, kind: TypeId) -> Option<Frame> {
        let index = stack.frames.iter().rposition(|frame| frame.kind == kind)?;
        let above = stack.frames.len() - index - 1;
        let moved: Vec<Frame> = (0..above).filter_map(|_| self.leave_top(stack, time)).collect();
        let ended = self.leave_top(stack, time);
        for frame in moved.into_iter().rev() {
            // One that has only begun belongs to its new parent; an older one, to the old.
            let is_new = frame.began == time;
            let parent = stack.frames.last().map_or(NodeId::TOP, |below| below.node);
            let state = self.tallies[frame.tally as usize].state;
            let node = if is_new { self.tree.child(parent, state) } else { frame.node };
            let outlasted = (!is_new).then_some(kind);
            stack.frames.push(Frame { node, entered: time, outlasted, ..frame });
        }
        ended
    }
}
