//! Tells whom the threads that are blocked at the end of an unfinished trace wait for.
//!
//! Only waits with no timeout count. The trace knows which thread a join waits for, and who holds a
//! lock that was waited for. Taking a free lock leaves no record, so its holder is only inferred,
//! and only if no thread at all can run.

use std::io;

use rustc_hash::FxHashMap;

use super::{Survey, Waiter, waiter_of};
use crate::journal::{Key, Kind, Record, Timeline, WaitObject, WaitOutcome, WaitRecord, number_in};
use crate::model::{Catalog, ContainerId, Need, SiteId, Stuck, Time, ValueId, WaitRole, built_in};

/// The most peers that are listed for one thread.
const MAX_PEERS: usize = 8;

#[derive(Clone, Copy)]
struct BlockedThread {
    container: ContainerId,
    value: ValueId,
    object: WaitObject,
    need: Need,
    since: Time,
}

/// What is known of a futex or a thread's end.
#[derive(Clone, Default)]
struct Object {
    waiting: u32,
    /// How many of those were woken, and have yet to run.
    woken: u32,
    /// The thread that was woken last, which holds a lock until it wakes the next.
    holder: Option<ContainerId>,
    last_waker: Option<ContainerId>,
}

#[derive(Clone, Default)]
pub(super) struct Threads {
    blocked: FxHashMap<Waiter, BlockedThread>,
    objects: FxHashMap<WaitObject, Object>,
    /// The container of each thread, by the number that a join names it with.
    containers: FxHashMap<u64, ContainerId>,
    /// The open calls of each container, apart from those of tasks.
    calls: FxHashMap<ContainerId, Vec<(SiteId, ValueId)>>,
    /// How many threads the process had, the last time that a record told.
    count: Option<u64>,
}

pub(super) fn find(
    timeline: &Timeline<'_>,
    survey: &Survey,
    catalog: &Catalog,
) -> io::Result<Vec<Stuck>> {
    let mut threads = Threads::default();
    threads.advance(timeline, catalog)?;
    Ok(threads.stuck(survey, catalog))
}

impl Threads {
    /// Takes the next records.
    pub fn advance(&mut self, timeline: &Timeline<'_>, catalog: &Catalog) -> io::Result<()> {
        timeline.for_each(|record| {
            self.see(record, catalog);
            Ok(())
        })
    }

    fn see(&mut self, record: &Record<'_>, catalog: &Catalog) {
        let (container, head) = (record.context.container, record.head);
        match record.kind {
            Kind::Enter if !record.context.task_id.is_polled() => {
                self.calls.entry(container).or_default().push((head.site(), head.value()));
            }
            kind if kind.is_exit() && !record.context.task_id.is_polled() => {
                let calls = self.calls.entry(container).or_default();
                calls.iter().rposition(|it| it.0 == head.site()).map(|index| calls.remove(index));
            }
            Kind::Destroy => _ = self.calls.remove(&container),
            Kind::BeginWait | Kind::EndWait | Kind::Wake => {
                self.containers
                    .extend(number_in(record.payload, Key::OwnThread).zip(Some(container)));
                let count = number_in(record.payload, Key::Threads);
                self.count = count.or(self.count);
                WaitRecord::decode(record)
                    .inspect(|&wait| self.see_wait(record, wait, count.is_some(), catalog));
            }
            _ => {}
        }
    }

    /// The beginning of a wait only `has_count` if the wait has no timeout.
    fn see_wait(
        &mut self,
        record: &Record<'_>,
        wait: WaitRecord,
        has_count: bool,
        catalog: &Catalog,
    ) {
        let container = record.context.container;
        match wait {
            WaitRecord::Begin { value, object: Some(object) } if has_count => {
                let need = match WaitRole::of_value(&catalog.values[value].name) {
                    WaitRole::Lock => Need::Unlock,
                    WaitRole::Join => Need::Exit,
                    _ => Need::Wake,
                };
                let known = self.objects.entry(object).or_default();
                known.waiting += 1;
                // It was woken, but another thread got the lock first.
                known.holder.take_if(|holder| *holder == container);
                let thread = BlockedThread { container, value, object, need, since: record.time };
                self.blocked.insert(waiter_of(record), thread);
            }
            WaitRecord::End { outcome } => {
                let Some(thread) = self.blocked.remove(&waiter_of(record)) else { return };
                let known = self.objects.entry(thread.object).or_default();
                (known.waiting, known.woken) =
                    (known.waiting.saturating_sub(1), known.woken.saturating_sub(1));
                if outcome == WaitOutcome::Woken {
                    known.holder = Some(container);
                }
                if thread.need == Need::Exit {
                    self.objects.remove(&thread.object);
                }
            }
            WaitRecord::Wake { object, count } => {
                let Some(known) = self.objects.get_mut(&object) else { return };
                known.woken = known.woken.saturating_add(count).min(known.waiting);
                (known.holder, known.last_waker) = (None, Some(container));
            }
            WaitRecord::Begin { .. } => {}
        }
    }

    pub fn stuck(&self, survey: &Survey, catalog: &Catalog) -> Vec<Stuck> {
        let is_woken =
            |it: &BlockedThread| self.objects.get(&it.object).is_some_and(|it| it.woken > 0);
        let mut blocked = Vec::from_iter(self.blocked.values().copied().filter(|it| !is_woken(it)));
        let order = catalog.path_order();
        blocked.sort_by_key(|thread| (order[thread.container], thread.since));
        let none_can_run = self.count.is_some_and(|count| count <= blocked.len() as u64);
        // A thread that waits for work while others run is idle, not stuck.
        blocked.retain(|thread| none_can_run || thread.need != Need::Wake);
        let (mut all, mut locks) = (Vec::new(), FxHashMap::default());
        for thread in &blocked {
            let innermost = self.calls.get(&thread.container).and_then(|calls| calls.last());
            let next_lock = locks.len() as i64 + 1;
            let stuck = Stuck {
                container: thread.container,
                state: catalog.values[innermost.map_or(thread.value, |it| it.1)].name.clone(),
                since: thread.since,
                need: thread.need,
                peer: self.known_peer(thread, survey, catalog),
                tag: (thread.need == Need::Unlock)
                    .then(|| *locks.entry(thread.object).or_insert(next_lock)),
                communicator: None,
                mismatch: None,
            };
            let is_blocked = |peer| blocked.iter().any(|it| it.container == peer);
            match stuck.peer {
                peer if !none_can_run || peer.is_some_and(is_blocked) => all.push(stuck),
                _ => all.extend(
                    self.likely_peers(thread, &blocked)
                        .map(|it| Stuck { peer: Some(it), ..stuck.clone() }),
                ),
            }
        }
        all
    }

    fn known_peer(
        &self,
        thread: &BlockedThread,
        survey: &Survey,
        catalog: &Catalog,
    ) -> Option<ContainerId> {
        let object = self.objects.get(&thread.object)?;
        let peer = match (thread.need, thread.object) {
            (Need::Exit, WaitObject::Thread(id)) => self.containers.get(&id).copied(),
            (Need::Unlock, _) => object.holder,
            _ => None,
        }?;
        // Where several threads share a container, it doesn't tell which of them is meant.
        let is_row = Some(catalog.containers[peer].kind) == catalog.built_in_type(built_in::THREAD);
        (is_row || !survey.uses[peer].is_shared).then_some(peer)
    }

    /// Whom a thread waits for, given that it is one of the `blocked`.
    fn likely_peers(
        &self,
        thread: &BlockedThread,
        blocked: &[BlockedThread],
    ) -> impl Iterator<Item = ContainerId> {
        let last_waker = self.objects.get(&thread.object).and_then(|it| it.last_waker);
        let others = || blocked.iter().filter(|other| other.object != thread.object);
        // The likeliest come first: for a lock, those that wait for another lock.
        let unlikeliness = |other: &BlockedThread| match thread.need {
            Need::Unlock if other.need == Need::Unlock => 0,
            Need::Wake if Some(other.container) == last_waker => 0,
            _ => 1 + u8::from(other.need == Need::Exit),
        };
        let best = others().map(unlikeliness).min();
        let peers = others().filter(|other| Some(unlikeliness(other)) == best).take(MAX_PEERS);
        // With no other thread, it waits for itself, as on a lock that it holds.
        let peers =
            peers.map(|other| other.container).chain(best.is_none().then_some(thread.container));
        Vec::from_iter(peers).into_iter()
    }
}
