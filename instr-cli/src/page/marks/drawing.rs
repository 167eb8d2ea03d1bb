//! Pairs pushes with pops, and sorts the marks into tracks.

use std::io;

use instr_trace::model::{CallEnd, Catalog, ContainerId, Event, IdVec, Time, TypeId, ValueId};
use instr_trace::order::Sink;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::mark::{Detail, Extra, Level, Span, State};
use super::totals::Totals;
use super::tracks::Tracks;

/// Deeper states aren't drawn, as each level takes a line.
pub const MAX_DEPTH: usize = 256;

/// A line of the timeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lane {
    pub container: ContainerId,
    pub kind: TypeId,
    /// How many states of its type are around those in it.
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Channel {
    pub from: ContainerId,
    pub to: ContainerId,
    pub value: ValueId,
}

#[derive(Clone, Copy, Default)]
pub struct Lifetime {
    pub start: Option<f64>,
    pub end: Option<f64>,
}

pub struct Drawing {
    pub states: Tracks<Lane, State>,
    /// Each has the value of the call that it ends in.
    pub waits: Tracks<Lane, State>,
    pub links: Tracks<Channel, Span>,
    pub events: Tracks<Lane, Span>,
    pub variables: Tracks<Lane, Level>,
    pub lifetimes: IdVec<ContainerId, Lifetime>,
    pub totals: IdVec<ValueId, Totals>,
    /// How often each variable is set.
    pub changes: IdVec<TypeId, u64>,
    open_states: FxHashMap<(ContainerId, TypeId), SmallVec<[Span; 1]>>,
    /// A buffer for extra data.
    text: String,
    /// How many states were deeper than [`MAX_DEPTH`].
    pub too_deep: u64,
}

impl Drawing {
    pub fn new(limit: usize) -> Self {
        Self {
            states: Tracks::new(limit),
            waits: Tracks::new(limit),
            links: Tracks::new(limit),
            events: Tracks::new(limit),
            variables: Tracks::new(limit),
            lifetimes: IdVec::default(),
            totals: IdVec::default(),
            changes: IdVec::default(),
            open_states: FxHashMap::default(),
            text: String::new(),
            too_deep: 0,
        }
    }

    fn take(&mut self, catalog: &Catalog, seconds: f64, event: &Event<'_>) {
        let mut span = |value, data| Span {
            extra: Extra::default().with(data, catalog, &mut self.text),
            ..Span::new(seconds, seconds, value)
        };
        match *event {
            Event::Create(container) => self.lifetimes.grow_to(container).start = Some(seconds),
            Event::Destroy(container) => self.lifetimes.grow_to(container).end = Some(seconds),
            Event::Push { container, value, data, .. } => {
                let stack = (container, catalog.values[value].owner);
                self.open_states.entry(stack).or_default().push(span(value, data));
            }
            Event::Pop { container, state_type, site, data, call } => {
                let stack = self.open_states.entry((container, state_type)).or_default();
                let Some(open) = stack.pop() else { return };
                let state = Span {
                    end: seconds,
                    extra: open.extra.with(data, catalog, &mut self.text),
                    detail: Detail::Site(site),
                    count: call.map_or(1, |call| call.calls.max(1)),
                    ..open
                };
                self.totals.grow_to(state.value).add_calls(state.count, seconds - state.start);
                let lane = Lane { container, kind: state_type, depth: stack.len() };
                match lane.depth {
                    ..MAX_DEPTH => self.states.push(lane, State(state)),
                    _ => self.too_deep += 1,
                }
                if let Some(call) = call {
                    self.add_wait(catalog, container, call);
                }
            }
            Event::Wait { container, call, .. } => self.add_wait(catalog, container, call),
            Event::Instant { container, value, data, .. } => {
                let lane = Lane { container, kind: catalog.values[value].owner, depth: 0 };
                self.totals.grow_to(value).count += 1;
                self.events.push(lane, span(value, data));
            }
            Event::Variable { container, variable, value, .. } => {
                let lane = Lane { container, kind: variable, depth: 0 };
                *self.changes.grow_to(variable) += 1;
                self.variables.push(lane, Level { start: seconds, level: value, count: 1 });
            }
            Event::LinkEnd(arrow, records) => {
                let [first, second] = records.map_or([None; 2], |records| records.data);
                let link = span(arrow.value, first);
                let (start, extra) =
                    (arrow.times[0].seconds(), link.extra.with(second, catalog, &mut self.text));
                let channel = Channel { from: arrow.from, to: arrow.to, value: arrow.value };
                self.totals.grow_to(arrow.value).count += 1;
                self.links.push(channel, Span { start, extra, ..link });
            }
            _ => {}
        }
    }

    fn add_wait(&mut self, catalog: &Catalog, container: ContainerId, call: &CallEnd) {
        let Some(wait) = call.dependency.filter(|wait| wait.until > wait.since) else { return };
        let lane = Lane { container, kind: catalog.values[call.value].owner, depth: 0 };
        let span = Span::new(wait.since.seconds(), wait.until.seconds(), call.value);
        // The call itself may lie outside the window that is read.
        self.totals.grow_to(call.value).is_waited_in = true;
        self.waits.push(lane, State(Span { detail: Detail::Cause(wait.kind, wait.cause), ..span }));
    }
}

impl Sink for Drawing {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        self.take(catalog, time.seconds(), event);
        Ok(())
    }
}
