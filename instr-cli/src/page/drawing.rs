//! Pairs pushes with pops, and sorts the marks into tracks.

use instr_trace::model::{Catalog, ContainerId, Event, IdVec, TypeId, ValueId};
use rustc_hash::FxHashMap;

use super::marks::{Extra, Level, Span, State};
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
    pub links: Tracks<Channel, Span>,
    pub events: Tracks<Lane, Span>,
    pub variables: Tracks<Lane, Level>,
    pub lifetimes: IdVec<ContainerId, Lifetime>,
    open_states: FxHashMap<(ContainerId, TypeId), Vec<Span>>,
    /// How many states were deeper than [`MAX_DEPTH`].
    pub too_deep: u64,
}

impl Drawing {
    pub fn new(limit: usize) -> Self {
        Self {
            states: Tracks::new(limit),
            links: Tracks::new(limit),
            events: Tracks::new(limit),
            variables: Tracks::new(limit),
            lifetimes: IdVec::default(),
            open_states: FxHashMap::default(),
            too_deep: 0,
        }
    }

    pub fn take(&mut self, catalog: &Catalog, seconds: f64, event: &Event<'_>) {
        let span = |value, data| {
            let extra = Extra::default().with(data, catalog);
            Span { start: seconds, end: seconds, value, extra, merged: 0 }
        };
        match *event {
            Event::Create(container) => self.lifetimes.grow_to(container).start = Some(seconds),
            Event::Destroy(container) => self.lifetimes.grow_to(container).end = Some(seconds),
            Event::Push { container, value, data: extra, .. } => {
                let stack = (container, catalog.values[value].owner);
                self.open_states.entry(stack).or_default().push(span(value, extra));
            }
            Event::Pop { container, state_type, data: extra, .. } => {
                let stack = self.open_states.entry((container, state_type)).or_default();
                let Some(open) = stack.pop() else { return };
                let state = Span { end: seconds, extra: open.extra.with(extra, catalog), ..open };
                let lane = Lane { container, kind: state_type, depth: stack.len() };
                match lane.depth {
                    ..MAX_DEPTH => self.states.push(lane, State(state)),
                    _ => self.too_deep += 1,
                }
            }
            Event::Instant { container, value, data: extra, .. } => {
                let lane = Lane { container, kind: catalog.values[value].owner, depth: 0 };
                self.events.push(lane, span(value, extra));
            }
            Event::Variable { container, variable, value, .. } => {
                let lane = Lane { container, kind: variable, depth: 0 };
                self.variables.push(lane, Level { start: seconds, level: value, merged: 0 });
            }
            Event::LinkEnd(arrow, Some(records)) => {
                let link = span(arrow.value, records.data[0]);
                let (start, extra) =
                    (arrow.times[0].seconds(), link.extra.with(records.data[1], catalog));
                let channel = Channel { from: arrow.from, to: arrow.to, value: arrow.value };
                self.links.push(channel, Span { start, extra, ..link });
            }
            _ => {}
        }
    }
}
