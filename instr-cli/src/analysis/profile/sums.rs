//! What a push and a pop do to a stack, and add to the sums.

use instr_trace::model::{ContainerId, Id, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::call_tree::{CallTree, NodeId};
use crate::analysis::intake::StateId;
use crate::analysis::longest::Longest;

const DIRECT_STATES: usize = 128;

/// One state in one row.
#[derive(Default)]
pub struct Tally {
    pub row: ContainerId,
    pub state: StateId,
    pub calls: u64,
    pub total: f64,
    pub own: f64,
    pub longest: Longest,
    open: u32,
    /// Its last parent in the call tree, and its node there.
    last_path: Option<(NodeId, NodeId)>,
}

#[derive(Clone, Copy)]
struct Frame {
    kind: TypeId,
    tally: u32,
    node: NodeId,
    began: f64,
    /// Since when it is in `node`.
    entered: f64,
    /// Its self time since then.
    own: f64,
    /// The type of a state below it that ended at `entered`.
    outlasted: Option<TypeId>,
}

#[derive(Default)]
pub struct Stack {
    frames: SmallVec<[Frame; 1]>,
    changed: f64,
    /// The row's tallies of the first [`DIRECT_STATES`] states, which need no hashing.
    tallies: SmallVec<[Option<u32>; 6]>,
}

impl Stack {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    /// Gives the time since the last change to no state.
    pub fn skip_to(&mut self, time: f64) {
        self.changed = time;
    }

    /// Gives the time since the last change to the innermost state.
    #[inline(always)]
    fn charge_top(&mut self, time: f64) -> Option<&Frame> {
        let seconds = time - std::mem::replace(&mut self.changed, time);
        let top = self.frames.last_mut()?;
        top.own += seconds;
        Some(top)
    }
}

/// All that a push or a pop changes besides its stack.
#[derive(Default)]
pub struct Sums {
    pub tree: CallTree,
    pub tallies: Vec<Tally>,
    tally_of: FxHashMap<(ContainerId, StateId), u32>,
    /// Pairs of types that don't nest.
    pub crossing: FxHashSet<(TypeId, TypeId)>,
}

impl Sums {
    #[inline(always)]
    pub fn push(
        &mut self,
        stack: &mut Stack,
        (time, row): (f64, ContainerId),
        state: StateId,
        kind: TypeId,
    ) {
        let parent = stack.charge_top(time).map_or(NodeId::TOP, |top| top.node);
        let index = match stack.tallies.get(state.index()) {
            Some(&Some(index)) => index,
            _ => self.find_tally(stack, row, state),
        };
        let tally = &mut self.tallies[index as usize];
        tally.open += 1;
        let node = match tally.last_path {
            Some((last, node)) if last == parent => node,
            _ => tally.last_path.insert((parent, self.tree.child(parent, state))).1,
        };
        let (began, entered) = (time, time);
        stack.frames.push(Frame {
            kind,
            tally: index,
            node,
            began,
            entered,
            own: 0.0,
            outlasted: None,
        });
    }

    #[inline(never)]
    fn find_tally(&mut self, stack: &mut Stack, row: ContainerId, state: StateId) -> u32 {
        let index = *self.tally_of.entry((row, state)).or_insert_with(|| {
            self.tallies.push(Tally { row, state, ..Tally::default() });
            self.tallies.len() as u32 - 1
        });
        if state.index() < DIRECT_STATES {
            stack.tallies.resize(stack.tallies.len().max(state.index() + 1), None);
            stack.tallies[state.index()] = Some(index);
        }
        index
    }

    /// The tally of a state on a row that runs it, though it may lie on another.
    pub fn tally_on(&mut self, stack: &mut Stack, row: ContainerId, state: StateId) -> &mut Tally {
        let known = stack.tallies.get(state.index()).copied().flatten();
        let index = known.unwrap_or_else(|| self.find_tally(stack, row, state));
        &mut self.tallies[index as usize]
    }

    /// Adds to the self time of the node of an open call. Its tally is left as it is.
    pub fn add_to_call(&mut self, stack: &Stack, (state, began): (StateId, f64), seconds: f64) {
        let is_it =
            |it: &&Frame| it.began == began && self.tallies[it.tally as usize].state == state;
        if let Some(frame) = stack.frames.iter().rfind(is_it) {
            self.tree.node(frame.node).own += seconds;
        }
    }

    pub fn repeat(&mut self, stack: &Stack, kind: TypeId, calls: u64) {
        if let Some(frame) = stack.frames.iter().rfind(|frame| frame.kind == kind) {
            for count in [
                &mut self.tallies[frame.tally as usize].calls,
                &mut self.tree.node(frame.node).calls,
            ] {
                *count += calls.min(u32::MAX.into());
            }
        }
    }

    /// Takes the innermost state off its node, and counts `calls` there.
    #[inline(always)]
    fn leave_top(&mut self, stack: &mut Stack, time: f64, calls: u64) -> Option<Frame> {
        let frame = stack.frames.pop()?;
        let node = self.tree.node(frame.node);
        node.calls += calls;
        node.own += frame.own;
        if stack.frames.last().is_none_or(|below| below.node != frame.node) {
            node.total += time - frame.entered;
        }
        if let Some(other) = frame.outlasted
            && time > frame.entered
        {
            self.note_crossing(frame.kind, other);
        }
        Some(frame)
    }

    #[cold]
    fn note_crossing(&mut self, kind: TypeId, other: TypeId) {
        self.crossing.insert((kind, other));
    }

    #[inline(always)]
    pub fn pop(&mut self, stack: &mut Stack, time: f64, kind: TypeId) -> Option<StateId> {
        if stack.charge_top(time)?.kind != kind {
            return self.pop_from_below(stack, time, kind);
        }
        self.pop_top(stack, time)
    }

    #[inline(always)]
    fn pop_top(&mut self, stack: &mut Stack, time: f64) -> Option<StateId> {
        let frame = self.leave_top(stack, time, 1)?;
        let tally = &mut self.tallies[frame.tally as usize];
        tally.calls += 1;
        tally.own += frame.own;
        tally.open -= 1;
        if tally.open == 0 {
            tally.total += time - frame.began;
            tally.longest.offer(frame.began, time);
        }
        Some(tally.state)
    }

    /// The states above it move down. They still nest if they begin or end at this instant.
    #[inline(never)]
    fn pop_from_below(&mut self, stack: &mut Stack, time: f64, kind: TypeId) -> Option<StateId> {
        let index = stack.frames.iter().rposition(|frame| frame.kind == kind)?;
        let above = stack.frames.len() - index - 1;
        let moved: Vec<Frame> = (0..above).filter_map(|_| self.leave_top(stack, time, 0)).collect();
        let ended = self.pop_top(stack, time);
        for frame in moved.into_iter().rev() {
            // One that has only begun belongs to its new parent; an older one, to the old.
            let is_new = frame.began == time;
            let parent = stack.frames.last().map_or(NodeId::TOP, |below| below.node);
            let tally = &mut self.tallies[frame.tally as usize];
            tally.own += frame.own;
            let node = if is_new { self.tree.child(parent, tally.state) } else { frame.node };
            let outlasted = (!is_new).then_some(kind);
            stack.frames.push(Frame { node, entered: time, own: 0.0, outlasted, ..frame });
        }
        ended
    }
}
