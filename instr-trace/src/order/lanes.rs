//! The open states of one container, arranged so that they always nest.
//!
//! The container's own row is lane 0. An annotated call goes on top of its task's last call, or
//! of the call that polls it; failing that, on the lowest lane that has no open call. States pushed
//! through a handle are always on lane 0.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::{ContainerId, SiteId, TaskId, TypeId, ValueId};

/// An open state.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub value: ValueId,
    pub site: SiteId,
    /// Whether a handle pushed it.
    pub manual: bool,
    /// A hidden state keeps its place, so that the right one is popped.
    pub shown: bool,
    /// Rises along a stack.
    pub serial: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Call {
    pub task_id: TaskId,
    pub site: SiteId,
    /// The serial number of its frame, which `set_state` or `reset_state` may have ended already.
    pub serial: u64,
}

#[derive(Clone)]
pub(super) struct Lane {
    pub container: ContainerId,
    calls: Vec<Call>,
    pub stacks: Vec<(TypeId, Vec<Frame>)>,
}

impl Lane {
    fn new(container: ContainerId) -> Self {
        Self { container, calls: Vec::new(), stacks: Vec::new() }
    }

    #[inline(always)]
    pub fn stack(&mut self, state_type: TypeId) -> &mut Vec<Frame> {
        let found = self.stacks.iter().position(|(kind, _)| *kind == state_type);
        let index = found.unwrap_or_else(|| {
            self.stacks.push((state_type, Vec::new()));
            self.stacks.len() - 1
        });
        &mut self.stacks[index].1
    }

    #[inline]
    pub fn belongs_to(&self, task_id: TaskId) -> bool {
        self.calls.last().is_some_and(|call| call.task_id == task_id)
    }
}

#[derive(Clone)]
pub(super) struct Lanes {
    pub lanes: Vec<Lane>,
    /// For each task, the lanes of its open calls that aren't on lane 0, innermost last.
    elsewhere: FxHashMap<TaskId, Vec<usize>>,
    /// The lanes above 0 that have no open call.
    free: BTreeSet<usize>,
}

impl Lanes {
    /// `idle` lends its memory.
    #[inline]
    pub fn reusing(idle: Option<Box<Self>>, container: ContainerId) -> Box<Self> {
        let mut lanes = idle.unwrap_or_else(|| Self::new(container));
        lanes.lanes[0].container = container;
        lanes
    }

    /// Whether it has no open state, and never had a lane.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        matches!(&*self.lanes, [only] if only.calls.is_empty() && only.stacks.iter().all(|(_, stack)| stack.is_empty()))
    }

    #[cold]
    fn new(container: ContainerId) -> Box<Self> {
        Box::new(Self {
            lanes: vec![Lane::new(container)],
            elsewhere: FxHashMap::default(),
            free: BTreeSet::new(),
        })
    }

    /// The lane for a new call, or `None` if one has to be added.
    #[inline(always)]
    pub fn choose(&self, task_id: TaskId, parent: TaskId) -> Option<usize> {
        if self.is_alone(task_id) { Some(0) } else { self.choose_among_others(task_id, parent) }
    }

    /// Whether the task's next call goes on lane 0, and no other lane is in use.
    #[inline(always)]
    pub fn is_alone(&self, task_id: TaskId) -> bool {
        self.elsewhere.is_empty()
            && self.lanes[0].calls.last().is_none_or(|call| call.task_id == task_id)
    }

    /// Whether the task has an open call on any lane.
    pub fn has_call_of(&self, task_id: TaskId) -> bool {
        self.elsewhere.contains_key(&task_id)
            || self.lanes[0].calls.iter().any(|call| call.task_id == task_id)
    }

    #[inline(never)]
    fn choose_among_others(&self, task_id: TaskId, parent: TaskId) -> Option<usize> {
        self.lane_of(task_id).or_else(|| self.lane_of(parent)).or_else(|| self.free_lane())
    }

    /// The lane on which the task's last call is the innermost.
    #[inline]
    pub fn lane_of(&self, task_id: TaskId) -> Option<usize> {
        let last = self.elsewhere.get(&task_id).and_then(|lanes| lanes.last().copied());
        last.into_iter().chain([0]).find(|&lane| self.lanes[lane].belongs_to(task_id))
    }

    /// Like `free_lane`, but never the container's own row.
    pub fn free_extra_lane(&self) -> Option<usize> {
        self.free.first().copied()
    }

    /// The lowest lane that has no open call.
    pub fn free_lane(&self) -> Option<usize> {
        self.lanes[0].calls.is_empty().then_some(0).or(self.free.first().copied())
    }

    /// Like `choose`, for a state of a type of which lane 0 holds at most one.
    pub fn choose_for_one(&self, caller: TaskId, state_type: TypeId) -> Option<usize> {
        let mut stacks = self.lanes[0].stacks.iter();
        let is_taken = stacks.any(|(kind, stack)| *kind == state_type && !stack.is_empty());
        match self.choose(caller, TaskId::NONE) {
            Some(0) if is_taken => self.free.first().copied(),
            lane => lane,
        }
    }

    pub fn add(&mut self, container: ContainerId) -> usize {
        self.lanes.push(Lane::new(container));
        self.lanes.len() - 1
    }

    #[inline(always)]
    pub fn begin(&mut self, lane: usize, call: Call) {
        self.lanes[lane].calls.push(call);
        if lane > 0 {
            self.occupy(lane, call.task_id);
        }
    }

    #[inline(never)]
    fn occupy(&mut self, lane: usize, task_id: TaskId) {
        self.free.remove(&lane);
        self.elsewhere.entry(task_id).or_default().push(lane);
    }

    /// Removes the task's innermost call from `site`. Returns its lane, and its frame's serial.
    #[inline(always)]
    pub fn end(&mut self, task_id: TaskId, site: SiteId) -> Option<(usize, u64)> {
        let is_last = |call: &mut Call| call.task_id == task_id && call.site == site;
        if self.elsewhere.is_empty()
            && let Some(call) = self.lanes[0].calls.pop_if(is_last)
        {
            return Some((0, call.serial));
        }
        self.end_among_others(task_id, site)
    }

    /// Removes the innermost call of lane 0 with its state, if that is this one and still on top.
    pub fn end_innermost(&mut self, state_type: TypeId, value: ValueId, site: SiteId) -> bool {
        let lane = &mut self.lanes[0];
        let Some(&Call { serial, .. }) = lane.calls.last().filter(|call| call.site == site) else {
            return false;
        };
        let is_it = |frame: &mut Frame| (frame.serial, frame.value) == (serial, value);
        lane.stack(state_type).pop_if(is_it).is_some() && lane.calls.pop().is_some()
    }

    #[inline(never)]
    fn end_among_others(&mut self, task_id: TaskId, site: SiteId) -> Option<(usize, u64)> {
        let is_it = |call: &Call| call.task_id == task_id && call.site == site;
        let end_on = |lane: &mut Lane| {
            let index = lane.calls.iter().rposition(is_it)?;
            Some(
                if index + 1 == lane.calls.len() {
                    lane.calls.pop()?
                } else {
                    lane.calls.remove(index)
                }
                .serial,
            )
        };
        if let Some(lanes) = self.elsewhere.get_mut(&task_id) {
            for index in (0..lanes.len()).rev() {
                let Some(serial) = end_on(&mut self.lanes[lanes[index]]) else { continue };
                let lane = lanes.remove(index);
                if lanes.is_empty() {
                    self.elsewhere.remove(&task_id);
                }
                if self.lanes[lane].calls.is_empty() {
                    self.free.insert(lane);
                }
                return Some((lane, serial));
            }
        }
        Some((0, end_on(&mut self.lanes[0])?))
    }
}
