//! A thread that hasn't blocked for the threads that it has started may still depend on their end.

use std::io;

use instr_trace::model::{ContainerId, WaitKind};
use smallvec::SmallVec;

use super::Builder;
use super::waits::wake_up;
use crate::analysis::intake::StateId;
use crate::replay::{GateId, StretchKind};

/// How many of the states that a thread runs beside its children are remembered.
const MOST_STATES_BESIDE: usize = 64;

/// The threads that a row has started, and that the trace doesn't show it to join.
#[derive(Default)]
pub(super) struct Children {
    /// The gates of those that have ended.
    pub ended: Vec<GateId>,
    /// How many states it was in when it started the last.
    depth: usize,
    /// The states that it has run since.
    beside: SmallVec<[StateId; 4]>,
}

impl Builder<'_> {
    pub(super) fn join_children(&mut self, id: ContainerId) -> io::Result<()> {
        let Some(children) = &mut self.rows[id].children else { return Ok(()) };
        for gate in std::mem::take(&mut children.ended) {
            self.infers_joins |= self.rows[id].activity().is_some();
            self.reach(id)?;
            self.need(id, wake_up(gate, 1, WaitKind::Thread), StretchKind::Wait)?;
        }
        Ok(())
    }

    /// A thread that works beside those that it has started is taken to have joined them when it
    /// starts more, goes on to other work, or leaves the state that it started them in.
    pub(super) fn start_child(&mut self, id: ContainerId) -> io::Result<()> {
        let row = &self.rows[id];
        if row.activity().is_some() && row.children.as_ref().is_some_and(|it| !it.beside.is_empty())
        {
            self.join_children(id)?;
            self.settle(id)?;
        }
        let row = &mut self.rows[id];
        let children = row.children.get_or_insert_default();
        children.depth = row.open.len();
        children.beside.clear();
        Ok(())
    }

    pub(super) fn before_state(&mut self, id: ContainerId, state: StateId) -> io::Result<()> {
        let row = &mut self.rows[id];
        let Some(children) = row.children.as_mut().filter(|it| row.open.len() <= it.depth) else {
            return Ok(());
        };
        if children.beside.contains(&state) {
            return Ok(());
        }
        let is_first = children.beside.is_empty();
        children.beside.truncate(MOST_STATES_BESIDE);
        children.beside.push(state);
        if is_first { Ok(()) } else { self.join_children(id) }
    }

    pub(super) fn after_state(&mut self, id: ContainerId, depth: usize) -> io::Result<()> {
        let is_left = self.rows[id].children.as_ref().is_some_and(|it| depth < it.depth);
        if is_left { self.join_children(id) } else { Ok(()) }
    }
}
