//! Pairs pushes with pops and the ends of links, and sorts the marks into tracks.

use instr_trace::model::{Catalog, ContainerId, IdVec, TypeId, ValueId};
use rustc_hash::FxHashMap;

use super::marks::{Extra, Level, Span, State};
use super::tracks::Tracks;
use crate::input::{Item, LinkEnd, LinkId};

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
    half_links: FxHashMap<LinkId, (ContainerId, Span)>,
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
            half_links: FxHashMap::default(),
        }
    }

    pub fn take(&mut self, catalog: &Catalog, seconds: f64, item: &Item<'_>) {
        let span = |value, data| {
            let extra = Extra::default().with(data, catalog);
            Span { start: seconds, end: seconds, value, extra, merged: 0 }
        };
        match *item {
            Item::Create(container) => self.lifetimes.grow_to(container).start = Some(seconds),
            Item::Destroy(container) => self.lifetimes.grow_to(container).end = Some(seconds),
            Item::Push { container, value, extra } => {
                let stack = (container, catalog.values[value].owner);
                self.open_states.entry(stack).or_default().push(span(value, extra));
            }
            Item::Pop { container, state_type, extra } => {
                let stack = self.open_states.entry((container, state_type)).or_default();
                let Some(open) = stack.pop() else { return };
                let state = Span { end: seconds, extra: open.extra.with(extra, catalog), ..open };
                let lane = Lane { container, kind: state_type, depth: stack.len() };
                self.states.push(lane, State(state));
            }
            Item::Instant { container, value, extra } => {
                let lane = Lane { container, kind: catalog.values[value].owner, depth: 0 };
                self.events.push(lane, span(value, extra));
            }
            Item::Variable { container, variable, value } => {
                let lane = Lane { container, kind: variable, depth: 0 };
                self.variables.push(lane, Level { start: seconds, level: value, merged: 0 });
            }
            Item::LinkStart(end) | Item::LinkEnd(end) => {
                let LinkEnd { link, container, value, extra, .. } = end;
                let Some((other, half)) = self.half_links.remove(&link) else {
                    self.half_links.insert(link, (container, span(value, extra)));
                    return;
                };
                let half = Span { extra: half.extra.with(extra, catalog), ..half };
                let (from, to, link) = match item {
                    Item::LinkStart(_) => {
                        (container, other, Span { start: seconds, value, ..half })
                    }
                    _ => (other, container, Span { end: seconds, ..half }),
                };
                self.links.push(Channel { from, to, value: link.value }, link);
            }
        }
    }
}
