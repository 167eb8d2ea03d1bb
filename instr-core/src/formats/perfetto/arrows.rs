//! Turns the ends of arrows into those of flows.
//!
//! A flow leads from the end that Perfetto reads first, so an arrow's end waits for a start that
//! has the same timestamp. One that starts later can only be drawn the wrong way round.

use rustc_hash::FxHashMap;

use crate::model::{Arrow, Catalog, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Start,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Flow {
    Opens(u64),
    Closes(u64),
}

/// An end that is ready to be written.
pub(super) type Anchor = (Arrow, Side, Flow);

type Key = (TypeId, u64);

#[derive(Default)]
pub(super) struct Arrows {
    flows: u64,
    /// The flows of which one end is written.
    open: FxHashMap<Key, u64>,
    /// The ends at the present timestamp whose starts have not come, with their flows.
    waiting: FxHashMap<Key, (u64, Arrow)>,
}

impl Arrows {
    /// The ends to write, now that `side` of `arrow` has come.
    pub fn see(&mut self, arrow: Arrow, side: Side, catalog: &Catalog) -> [Option<Anchor>; 2] {
        let key = (catalog.values[arrow.value].owner, arrow.number);
        if let Some(flow) = self.open.remove(&key) {
            return [Some((arrow, side, Flow::Closes(flow))), None];
        }
        if let Some((flow, end)) = self.waiting.remove(&key) {
            return [(arrow, side, Flow::Opens(flow)), (end, Side::End, Flow::Closes(flow))]
                .map(Some);
        }
        self.flows += 1;
        if side == Side::End {
            self.waiting.insert(key, (self.flows, arrow));
            return [None, None];
        }
        self.open.insert(key, self.flows);
        [Some((arrow, side, Flow::Opens(self.flows))), None]
    }

    /// Takes the ends that are still waiting when time moves on.
    pub fn take_backward(&mut self) -> Vec<Anchor> {
        if self.waiting.is_empty() {
            return Vec::new();
        }
        let mut ends: Vec<_> = std::mem::take(&mut self.waiting).into_iter().collect();
        ends.sort_unstable_by_key(|(_, (flow, _))| *flow);
        self.open.extend(ends.iter().map(|(key, (flow, _))| (*key, *flow)));
        ends.into_iter().map(|(_, (flow, end))| (end, Side::End, Flow::Opens(flow))).collect()
    }
}
