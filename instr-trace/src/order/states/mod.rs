//! Writes the events of containers and of their states.

mod batch;

use std::io;

use super::lanes::{Call, Frame, Lane, Lanes};
use super::outlet::Outlet;
use crate::journal::Context;
use crate::model::{
    CallEnd, Catalog, ContainerDef, ContainerId, Data, Event, IdVec, OperationFields, SiteId,
    TaskId, TypeId, ValueId, built_in,
};
use crate::report::ProblemKind;

/// A state that begins.
pub(super) struct Beginning<'a> {
    pub value: ValueId,
    pub site: SiteId,
    pub operation: Option<OperationFields>,
    pub data: Option<Data<'a>>,
}

/// What the end of a state carries.
#[derive(Clone, Copy, Default)]
pub(super) struct Ending<'a> {
    pub data: Option<Data<'a>>,
    pub call: Option<&'a CallEnd>,
}

/// The open states of all containers.
#[derive(Clone)]
pub(super) struct States {
    open: IdVec<ContainerId, Option<Box<Lanes>>>,
    /// The lanes of a container that has no open state, for the next that gets one.
    spare: Option<Box<Lanes>>,
    lane_type: TypeId,
    wait_type: Option<TypeId>,
    serial: u64,
    /// The calls that are open within a batch.
    begun: batch::OpenInBatch,
}

impl States {
    pub fn new(catalog: &Catalog, lane_type: TypeId) -> Self {
        Self {
            open: catalog.containers.map(|_| None),
            spare: None,
            lane_type,
            wait_type: catalog.built_in_type(built_in::WAIT),
            serial: 0,
            begun: batch::OpenInBatch::default(),
        }
    }

    /// Makes room for the containers that the catalog has gained.
    pub fn extend_to(&mut self, catalog: &Catalog) {
        catalog.containers.ids().next_back().map(|last| self.open.grow_to(last));
    }

    #[inline(always)]
    fn lanes(&mut self, container: ContainerId) -> &mut Lanes {
        self.open
            .grow_to(container)
            .get_or_insert_with(|| Lanes::reusing(self.spare.take(), container))
    }

    /// Most containers of a large trace are idle most of the time, and then need no memory here.
    #[inline(always)]
    fn rest_if_idle(&mut self, container: ContainerId) {
        if let Some(idle) = self.open[container].take_if(|lanes| lanes.is_idle()) {
            self.spare = Some(idle);
        }
    }

    #[inline]
    fn frame(&mut self, value: ValueId, site: SiteId, manual: bool, shown: bool) -> Frame {
        self.serial += 1;
        Frame { value, site, manual, shown, serial: self.serial }
    }

    /// Begins the state of an annotated call.
    #[inline(always)]
    pub fn enter(
        &mut self,
        out: &mut Outlet<'_>,
        context: Context,
        state: Beginning<'_>,
    ) -> io::Result<()> {
        let lane = self.choose_lane(out, context)?;
        self.enter_on(out, (context, lane), state)
    }

    /// The number of the lane for the context's next call, which must follow.
    #[inline(always)]
    pub fn choose_lane(&mut self, out: &mut Outlet<'_>, context: Context) -> io::Result<usize> {
        self.lane_by(out, context.container, |lanes| lanes.choose(context.task_id, context.parent))
    }

    /// The lane that `choose` gives, or else a new one.
    #[inline(always)]
    pub fn lane_by(
        &mut self,
        out: &mut Outlet<'_>,
        container: ContainerId,
        choose: impl FnOnce(&Lanes) -> Option<usize>,
    ) -> io::Result<usize> {
        let lane_type = self.lane_type;
        let lanes = self.lanes(container);
        Ok(match choose(lanes) {
            Some(index) => index,
            None => {
                let (parent, number) = (lanes.lanes[0].container, lanes.lanes.len());
                lanes.add(create_lane(out, parent, number, lane_type)?)
            }
        })
    }

    /// The container of one of a container's lanes.
    pub fn row(&self, container: ContainerId, lane: usize) -> ContainerId {
        self.lane(container, lane).map_or(container, |lane| lane.container)
    }

    fn lane(&self, container: ContainerId, lane: usize) -> Option<&Lane> {
        self.open.get(container)?.as_ref()?.lanes.get(lane)
    }

    /// Whether the context's task has an open call on its container.
    pub fn has_call_of(&self, context: Context) -> bool {
        let lanes = self.open[context.container].as_ref();
        lanes.is_some_and(|lanes| lanes.has_call_of(context.task_id))
    }

    /// The serial that the next frame gets.
    pub fn next_serial(&self) -> u64 {
        self.serial + 1
    }

    /// Whether the innermost call on a lane is this task's.
    pub fn is_on_top(&self, container: ContainerId, lane: usize, task_id: TaskId) -> bool {
        self.lane(container, lane).is_some_and(|lane| lane.belongs_to(task_id))
    }

    /// How many states are shown on a lane below the frame with this serial, apart from waits.
    pub fn depth_below(&self, container: ContainerId, lane: usize, serial: u64) -> usize {
        let stacks = self.lane(container, lane).into_iter().flat_map(|lane| &lane.stacks);
        let stacks = stacks.filter(|(kind, _)| Some(*kind) != self.wait_type);
        let frames = stacks.flat_map(|(_, stack)| stack);
        frames.filter(|frame| frame.shown && frame.serial < serial).count()
    }

    /// Begins the state of an annotated call on the lane that `choose_lane` gave.
    #[inline(always)]
    pub fn enter_on(
        &mut self,
        out: &mut Outlet<'_>,
        (context, index): (Context, usize),
        Beginning { value, site, operation, data }: Beginning<'_>,
    ) -> io::Result<()> {
        let (frame, lanes) = (self.frame(value, site, false, true), self.lanes(context.container));
        lanes.begin(index, Call { task_id: context.task_id, site, serial: frame.serial });
        let lane = &mut lanes.lanes[index];
        lane.stack(out.catalog.values[value].owner).push(frame);
        out.emit(&Event::Push { container: lane.container, value, set: false, operation, data })
    }

    /// Ends the state of an annotated call, if it is still open. Returns the call's lane.
    #[inline(always)]
    pub fn exit(
        &mut self,
        out: &mut Outlet<'_>,
        context: Context,
        (value, site): (ValueId, SiteId),
        ending: Ending<'_>,
    ) -> io::Result<Option<usize>> {
        let lanes = self.lanes(context.container);
        let Some((number, serial)) = lanes.end(context.task_id, site) else { return Ok(None) };
        let (lane, state_type) = (&mut lanes.lanes[number], out.catalog.values[value].owner);
        let (container, stack) = (lane.container, lane.stack(state_type));
        let index = stack.iter().rposition(|frame| frame.serial <= serial);
        if let Some(index) = index.filter(|&index| stack[index].serial == serial) {
            out.remove((container, state_type), stack, index, ending)?;
        }
        self.rest_if_idle(context.container);
        Ok(Some(number))
    }

    /// Begins a state through a handle. With `set`, the others of its type end first.
    pub fn push(
        &mut self,
        out: &mut Outlet<'_>,
        container: ContainerId,
        Beginning { value, site, data, .. }: Beginning<'_>,
        set: bool,
        shown: bool,
    ) -> io::Result<()> {
        let (frame, state_type) =
            (self.frame(value, site, true, shown), out.catalog.values[value].owner);
        if set {
            self.reset(out, container, state_type)?;
        }
        self.lanes(container).lanes[0].stack(state_type).push(frame);
        if !shown {
            return Ok(());
        }
        out.emit(&Event::Push { container, value, set, operation: None, data })
    }

    /// The lane of the innermost call that the context's task is in.
    pub fn lane_of(&self, context: Context) -> Option<usize> {
        let lanes = self.open.get(context.container)?.as_ref()?;
        lanes.lane_of(context.task_id).or_else(|| lanes.lane_of(context.parent))
    }

    /// Begins a state on a lane that stays as free for calls as it is.
    pub fn overlay(
        &mut self,
        out: &mut Outlet<'_>,
        (container, lane): (ContainerId, usize),
        value: ValueId,
    ) -> io::Result<()> {
        let frame = self.frame(value, SiteId::UNKNOWN, true, true);
        let lane = &mut self.lanes(container).lanes[lane];
        lane.stack(out.catalog.values[value].owner).push(frame);
        let container = lane.container;
        out.emit(&Event::Push { container, value, set: false, operation: None, data: None })
    }

    /// Ends the last state that `overlay` began with this value, if it is still open.
    pub fn end_overlay(
        &mut self,
        out: &mut Outlet<'_>,
        (container, lane): (ContainerId, usize),
        value: ValueId,
        ending: Ending<'_>,
    ) -> io::Result<()> {
        let Some(lane) = self.lanes(container).lanes.get_mut(lane) else { return Ok(()) };
        let (row, state_type) = (lane.container, out.catalog.values[value].owner);
        let stack = lane.stack(state_type);
        if let Some(index) = stack.iter().rposition(|it| it.manual && it.value == value) {
            out.remove((row, state_type), stack, index, ending)?;
        }
        self.rest_if_idle(container);
        Ok(())
    }

    /// Ends the last state that a handle began.
    pub fn pop(
        &mut self,
        out: &mut Outlet<'_>,
        container: ContainerId,
        state_type: TypeId,
        site: SiteId,
        ending: Ending<'_>,
    ) -> io::Result<()> {
        let stack = self.lanes(container).lanes[0].stack(state_type);
        let Some(index) = stack.iter().rposition(|frame| frame.manual) else {
            out.findings.add(ProblemKind::EmptyStack, site, || {
                let (name, kind) =
                    (&out.catalog.containers[container].name, &out.catalog.types[state_type].name);
                format!("`{name}` had no `{kind}` to pop")
            });
            return Ok(());
        };
        out.remove((container, state_type), stack, index, ending)?;
        self.rest_if_idle(container);
        Ok(())
    }

    pub fn reset(
        &mut self,
        out: &mut Outlet<'_>,
        container: ContainerId,
        state_type: TypeId,
    ) -> io::Result<()> {
        out.clear(container, state_type, self.lanes(container).lanes[0].stack(state_type))
    }

    /// How many states are open on the container and its lanes.
    pub fn depth(&self, container: ContainerId) -> usize {
        let lanes = self.open[container].iter().flat_map(|open| &open.lanes);
        lanes.flat_map(|lane| &lane.stacks).map(|(_, stack)| stack.len()).sum()
    }

    /// Whether a state of this type is open on any of the container's lanes.
    pub fn is_in(&mut self, container: ContainerId, state_type: TypeId) -> bool {
        self.lanes(container).lanes.iter_mut().any(|lane| !lane.stack(state_type).is_empty())
    }

    /// Ends the open states of a container that has migrated, and begins them on its namesake.
    pub fn carry(
        &mut self,
        out: &mut Outlet<'_>,
        from: ContainerId,
        to: ContainerId,
    ) -> io::Result<()> {
        let Some(mut lanes) = self.open[from].take() else { return Ok(()) };
        for (number, lane) in lanes.lanes.iter_mut().enumerate() {
            let container =
                if number == 0 { to } else { create_lane(out, to, number, self.lane_type)? };
            let before = std::mem::replace(&mut lane.container, container);
            for (state_type, stack) in &lane.stacks {
                out.clear(before, *state_type, &mut stack.clone())?;
                stack
                    .iter()
                    .filter(|frame| frame.shown)
                    .try_for_each(|frame| out.resume(container, frame))?;
            }
            if number > 0 {
                out.emit(&Event::Destroy(before))?;
            }
        }
        self.open[to] = Some(lanes);
        Ok(())
    }

    /// Ends a container, after its open states and its lanes.
    pub fn destroy(&mut self, out: &mut Outlet<'_>, container: ContainerId) -> io::Result<()> {
        let lanes = self.open[container].take().map_or_else(Vec::new, |lanes| lanes.lanes);
        for lane in lanes.into_iter().rev() {
            for (state_type, mut stack) in lane.stacks {
                out.clear(lane.container, state_type, &mut stack)?;
            }
            if lane.container != container {
                out.emit(&Event::Destroy(lane.container))?;
            }
        }
        out.emit(&Event::Destroy(container))
    }
}

#[cold]
fn create_lane(
    out: &mut Outlet<'_>,
    parent: ContainerId,
    number: usize,
    kind: TypeId,
) -> io::Result<ContainerId> {
    let name = format!("{} lane {number}", out.catalog.containers[parent].name);
    let container = out.catalog.containers.push(ContainerDef { kind, parent, name, rank: None });
    out.emit(&Event::Create(container)).map(|()| container)
}
