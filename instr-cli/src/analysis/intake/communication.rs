//! Adds up the traffic and the waits.

use std::io;

use instr_trace::model::{
    Arrow, Behavior, CallEnd, Catalog, Collective, ContainerId, IdVec, OperationFields, Role, Time,
    TransferKind, WaitKind, WorldRank,
};
use instr_trace::spill::{Sorter, Tape, time_key};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Actors, Crossing, StateId, States, WaitRecord};
use crate::analysis::longest::Longest;
use crate::analysis::profile::Sums;
use crate::analysis::summary::TrafficKind;
use crate::input::sort_budget;
use crate::pipeline::Background;

/// A few waits, twice over.
const SORT_BYTES_PER_CONTAINER: usize = 256;

#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub messages: u64,
    pub bytes: Option<u64>,
}

impl Flow {
    fn add(&mut self, other: Self) {
        self.messages += other.messages;
        self.bytes = self.bytes.into_iter().chain(other.bytes).reduce(u64::saturating_add);
    }
}

#[derive(Clone, Default)]
pub struct WaitSum {
    pub seconds: f64,
    pub calls: u64,
    pub longest: Longest,
    pub is_inferred: bool,
    /// The states of the waits that the program has declared.
    pub declared: SmallVec<[StateId; 2]>,
}

impl WaitSum {
    fn add(&mut self, other: Self) {
        self.seconds += other.seconds;
        self.calls += other.calls;
        self.longest.offer(other.longest.during.0, other.longest.during.1);
        self.is_inferred |= other.is_inferred;
        for state in other.declared {
            if !self.declared.contains(&state) {
                self.declared.push(state);
            }
        }
    }
}

/// The sums, by row while the trace is read and by actor after that.
#[derive(Default)]
pub struct Communication {
    /// By kind, waiter and cause.
    pub waits: FxHashMap<(WaitKind, ContainerId, ContainerId), WaitSum>,
    /// By kind, sender and receiver. Collectives and files have no receiver.
    pub traffic: FxHashMap<(TrafficKind, ContainerId, Option<ContainerId>), Flow>,
    /// Whether each actor has a state that communicates.
    pub makes_calls: IdVec<ContainerId, bool>,
    /// Whether each actor waits for a thread or a task, or ends such a wait, where none communicates.
    waits_or_wakes: IdVec<ContainerId, bool>,
    /// Messages that end before they start.
    pub backward_messages: u64,
    last_to_finalize: Option<(ContainerId, f64)>,
    has_collectives: bool,
}

pub struct SortedWaits {
    pub by_start: Tape<WaitRecord>,
    pub by_end: Tape<Crossing>,
}

pub struct Collector {
    sums: Communication,
    /// By the origin's row, the target, and whether the data comes from the target.
    one_sided: FxHashMap<(ContainerId, WorldRank, bool), Flow>,
    by_start: Background<Sorter<WaitRecord, i64>>,
    by_end: Background<Sorter<Crossing, i64>>,
}

fn sorters_for(containers: usize) -> (Sorter<WaitRecord, i64>, Sorter<Crossing, i64>) {
    let budget = sort_budget(containers, SORT_BYTES_PER_CONTAINER);
    (
        Sorter::new(budget, |wait| time_key(wait.since)),
        Sorter::new(budget, |crossing| time_key(crossing.time)),
    )
}

impl Default for Collector {
    fn default() -> Self {
        let (by_start, by_end) = sorters_for(0);
        Self {
            sums: Communication::default(),
            one_sided: FxHashMap::default(),
            by_start: Background::new(by_start),
            by_end: Background::new(by_end),
        }
    }
}

impl Collector {
    pub fn expect_containers(&mut self, count: usize) {
        let (by_start, by_end) = sorters_for(count);
        self.by_start.replace_if_unstarted(by_start);
        self.by_end.replace_if_unstarted(by_end);
    }

    pub fn add_message(&mut self, arrow: &Arrow) {
        let flow = self
            .sums
            .traffic
            .entry((TrafficKind::Message, arrow.from, Some(arrow.to)))
            .or_default();
        flow.add(Flow { messages: 1, bytes: arrow.bytes() });
        self.sums.backward_messages += u64::from(arrow.times[1] < arrow.times[0]);
    }

    pub fn add_call(
        &mut self,
        (time, row): (f64, ContainerId),
        role: Role,
        fields: Option<OperationFields>,
        catalog: &Catalog,
    ) {
        match (role.operation().map(|operation| operation.behavior), fields) {
            (Some(Behavior::Finalize), _) => {
                let is_last = |(other, last)| time > last || time == last && row < other;
                if self.sums.last_to_finalize.is_none_or(is_last) {
                    self.sums.last_to_finalize = Some((row, time));
                }
            }
            (Some(Behavior::Collective(kind)), Some(OperationFields { bytes, root, .. })) => {
                // In a broadcast, the size of any member but the root is what it receives.
                let parent = catalog.containers[row].parent;
                let rank = catalog.containers[row].rank.or(catalog.containers[parent].rank);
                if kind != Collective::Barrier && (!kind.is_sized_by_root() || rank == root) {
                    self.sums
                        .traffic
                        .entry((TrafficKind::Collective, row, None))
                        .or_default()
                        .add(Flow { messages: 1, bytes });
                }
            }
            (Some(Behavior::Transfer(kind)), Some(OperationFields { bytes, root, .. })) => {
                let flow = match (kind, root) {
                    (_, Some(target)) => {
                        self.one_sided.entry((row, target, kind == TransferKind::Get)).or_default()
                    }
                    (TransferKind::File, _) => {
                        self.sums.traffic.entry((TrafficKind::File, row, None)).or_default()
                    }
                    _ => self.sums.traffic.entry((TrafficKind::Collective, row, None)).or_default(),
                };
                flow.add(Flow { messages: 1, bytes });
            }
            _ => {}
        }
    }

    pub fn add_wait(
        &mut self,
        (row, state): (ContainerId, StateId),
        call: &CallEnd,
        is_inferred: bool,
    ) -> io::Result<()> {
        let Some(dependency) = call.dependency else { return Ok(()) };
        let [since, until, entered] =
            [dependency.since, dependency.until, call.entered].map(Time::seconds);
        let cause = dependency.cause;
        if until > since {
            let longest = Longest { seconds: until - since, during: (since, until) };
            let sum = self.sums.waits.entry((dependency.kind, row, cause)).or_default();
            // The waits of futures don't come here.
            let declared = (dependency.kind == WaitKind::Task).then_some(state);
            let declared = declared.into_iter().collect();
            sum.add(WaitSum { seconds: until - since, calls: 1, longest, is_inferred, declared });
            self.by_end.push(Crossing { time: until, row, cause })?;
        }
        self.by_start.push(WaitRecord { row, state, cause, since, until, entered })
    }

    pub fn finish(
        self,
        actors: &Actors<'_>,
        states: &States,
        profile: &Sums,
    ) -> io::Result<(Communication, SortedWaits)> {
        let by_row = self.sums;
        let mut sums = Communication {
            makes_calls: actors.spans.map(|_| false),
            waits_or_wakes: actors.spans.map(|_| false),
            backward_messages: by_row.backward_messages,
            last_to_finalize: by_row.last_to_finalize.map(|(row, time)| (actors.of(row), time)),
            ..Communication::default()
        };
        for ((kind, row, cause), sum) in by_row.waits {
            sums.waits.entry((kind, actors.of(row), actors.of(cause))).or_default().add(sum);
        }
        for ((kind, from, to), flow) in by_row.traffic {
            sums.traffic
                .entry((kind, actors.of(from), to.map(|to| actors.of(to))))
                .or_default()
                .add(flow);
        }
        let ranks: FxHashMap<_, _> =
            actors.active().filter_map(|it| Some((actors.rank(it)?, it))).collect();
        for ((row, target, is_get), flow) in self.one_sided {
            let (origin, Some(&target)) = (actors.of(row), ranks.get(&target)) else { continue };
            let (from, to) = if is_get { (target, origin) } else { (origin, target) };
            sums.traffic.entry((TrafficKind::OneSided, from, Some(to))).or_default().add(flow);
        }
        let mut first_member = None;
        for tally in &profile.tallies {
            let (role, actor) = (states.defs[tally.state].role, actors.of(tally.row));
            sums.makes_calls[actor] |= role.communicates();
            if role.operation().is_some_and(|operation| operation.is_collective()) {
                sums.has_collectives |= *first_member.get_or_insert(actor) != actor;
            }
        }
        if !sums.makes_calls.iter().any(|(_, &communicates)| communicates) {
            for &(_, waiter, cause) in sums.waits.keys() {
                (sums.waits_or_wakes[waiter], sums.waits_or_wakes[cause]) = (true, true);
            }
        }
        let waits = SortedWaits {
            by_start: self.by_start.join()?.finish()?,
            by_end: self.by_end.join()?.finish()?,
        };
        Ok((sums, waits))
    }
}

impl Communication {
    pub fn has_messages(&self) -> bool {
        self.traffic.keys().any(|key| key.2.is_some())
    }

    /// Whether an actor is a rank, or communicates like one.
    pub fn takes_part(&self, actor: ContainerId, actors: &Actors<'_>) -> bool {
        self.makes_calls[actor] || self.waits_or_wakes[actor] || actors.rank(actor).is_some()
    }

    /// Where the critical path ends, if calls depend on each other at all.
    pub fn last_to_end(&self, actors: &Actors<'_>) -> Option<(ContainerId, f64)> {
        let has_messages = self.traffic.keys().any(|(.., to)| to.is_some());
        if !has_messages && !self.has_collectives && self.waits.is_empty() {
            return None;
        }
        if !actors.active().any(|actor| self.makes_calls[actor]) {
            let threads = actors.active().filter(|&actor| self.waits_or_wakes[actor]);
            let ends = threads.map(|actor| (actor, actors.spans[actor].last_run));
            return ends.min_by(|a, b| b.1.total_cmp(&a.1));
        }
        let ends = actors.active().filter(|&actor| self.takes_part(actor, actors));
        let ends = ends.map(|actor| (actor, actors.spans[actor].end));
        self.last_to_finalize.or_else(|| ends.min_by(|a, b| b.1.total_cmp(&a.1)))
    }
}
