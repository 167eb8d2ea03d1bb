//! Pairs each push with its pop, and keeps the durations and the slowest calls of each state.

use instr_trace::model::{ContainerId, Data, IdVec, TypeId};
use smallvec::SmallVec;

use super::distribution::Distribution;
use crate::analysis::intake::StateId;
use crate::analysis::summary::Percentiles;
use crate::input::OwnedData;

/// How many of its slowest calls a state keeps.
const SLOWEST_KEPT: usize = 5;

/// The extra data of a call's push and of its pop.
type ExtraData = [Option<Box<OwnedData>>; 2];

struct OpenCall {
    state: StateId,
    kind: TypeId,
    start: f64,
    data: Option<Box<OwnedData>>,
    /// Whether a window hides a part of it.
    is_cut: bool,
}

pub struct Call {
    pub row: ContainerId,
    pub start: f64,
    pub end: f64,
    pub data: ExtraData,
}

#[derive(Default)]
struct StateCalls {
    durations: Distribution,
    /// The slowest first. Of equals, the first to end stays, and then that of the first row.
    slowest: Vec<Call>,
    /// What a call must last to be among them.
    threshold: f64,
}

impl StateCalls {
    #[inline(never)]
    fn offer(&mut self, mut call: Call, data: impl FnOnce() -> ExtraData) {
        let seconds = |call: &Call| call.end - call.start;
        let rank = |call: &Call| (-seconds(call), call.end, call.row);
        let place = self.slowest.partition_point(|other| rank(other) <= rank(&call));
        if place == SLOWEST_KEPT {
            return;
        }
        call.data = data();
        self.slowest.insert(place, call);
        self.slowest.truncate(SLOWEST_KEPT);
        self.threshold = self.slowest.get(SLOWEST_KEPT - 1).map_or(0.0, seconds);
    }
}

#[derive(Default)]
pub struct Calls {
    open: IdVec<ContainerId, SmallVec<[OpenCall; 1]>>,
    states: IdVec<StateId, StateCalls>,
}

#[inline]
fn own(data: Option<Data<'_>>) -> Option<Box<OwnedData>> {
    data.is_some().then(|| Box::new(OwnedData::new(data)))
}

impl Calls {
    #[inline]
    pub fn push(
        &mut self,
        (start, row): (f64, ContainerId),
        (state, kind): (StateId, TypeId),
        data: Option<Data<'_>>,
    ) {
        let call = OpenCall { state, kind, start, data: own(data), is_cut: false };
        self.open.grow_to(row).push(call);
    }

    /// Leaves out the innermost call of a type, since its duration is not known.
    pub fn cut(&mut self, row: ContainerId, kind: TypeId) {
        if let Some(call) = self.open.grow_to(row).iter_mut().rfind(|call| call.kind == kind) {
            call.is_cut = true;
        }
    }

    /// Ends the innermost state of a type. If it stands for several `calls`, each has their mean.
    #[inline]
    pub fn pop(
        &mut self,
        (end, row): (f64, ContainerId),
        (kind, calls): (TypeId, u64),
        data: Option<Data<'_>>,
    ) {
        let open = self.open.grow_to(row);
        let call = match open.iter().rposition(|call| call.kind == kind) {
            Some(index) if index + 1 < open.len() => Some(open.remove(index)),
            Some(_) => open.pop(),
            None => None,
        };
        let Some(OpenCall { state, start, data: first, is_cut: false, .. }) = call else { return };
        if calls > 1 {
            let calls = calls.min(u32::MAX.into());
            return self.states.grow_to(state).durations.add((end - start) / calls as f64, calls);
        }
        self.add(state, row, (start, end), || [first, own(data)]);
    }

    /// Adds a call that has ended.
    #[inline]
    pub fn add(
        &mut self,
        state: StateId,
        row: ContainerId,
        (start, end): (f64, f64),
        data: impl FnOnce() -> ExtraData,
    ) {
        let calls = self.states.grow_to(state);
        calls.durations.add(end - start, 1);
        if end - start >= calls.threshold && end > start {
            calls.offer(Call { row, start, end, data: ExtraData::default() }, data);
        }
    }

    pub fn percentiles(&self, state: StateId) -> Percentiles {
        self.states.get(state).map(|calls| calls.durations.percentiles()).unwrap_or_default()
    }

    pub(super) fn slowest(&self) -> impl Iterator<Item = (StateId, &Call)> {
        self.states.iter().flat_map(|(id, calls)| calls.slowest.iter().map(move |call| (id, call)))
    }
}
