//! Joins the two ends of each arrow by a flow.
//!
//! Perfetto draws a flow from whichever end it reads first. So an arrow's end is held back until a
//! start with the same timestamp has been written. An arrow that starts after it ends can only be
//! drawn backwards.

use rustc_hash::FxHashMap;

use super::messages::TrackEvent;
use crate::model::TypeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Start,
    End,
}

/// An arrow's type and number.
type Key = (TypeId, u64);

#[derive(Default)]
pub(super) struct Arrows {
    flows: u64,
    /// The flows of which one end is written.
    open: FxHashMap<Key, u64>,
    /// The ends at the present timestamp whose starts have not come, with their flows.
    waiting: FxHashMap<Key, (u64, TrackEvent)>,
}

fn opening(flow: u64, event: TrackEvent) -> TrackEvent {
    TrackEvent { flow_id: Some(flow), ..event }
}

fn closing(flow: u64, event: TrackEvent) -> TrackEvent {
    TrackEvent { terminating_flow_id: Some(flow), ..event }
}

impl Arrows {
    /// Takes the `event` of one side of an arrow, and returns the events that can be written now.
    pub fn see(&mut self, key: Key, side: Side, event: TrackEvent) -> [Option<TrackEvent>; 2] {
        if let Some(flow) = self.open.remove(&key) {
            return [Some(closing(flow, event)), None];
        }
        if let Some((flow, end)) = self.waiting.remove(&key) {
            return [Some(opening(flow, event)), Some(closing(flow, end))];
        }
        self.flows += 1;
        if side == Side::End {
            self.waiting.insert(key, (self.flows, event));
            return [None, None];
        }
        self.open.insert(key, self.flows);
        [Some(opening(self.flows, event)), None]
    }

    /// Removes the ends that still have no start when the timestamp advances.
    pub fn take_backward(&mut self) -> Vec<TrackEvent> {
        if self.waiting.is_empty() {
            return Vec::new();
        }
        let mut ends: Vec<_> = std::mem::take(&mut self.waiting).into_iter().collect();
        ends.sort_unstable_by_key(|(_, (flow, _))| *flow);
        self.open.extend(ends.iter().map(|(key, (flow, _))| (*key, *flow)));
        ends.into_iter().map(|(_, (flow, end))| opening(flow, end)).collect()
    }
}
