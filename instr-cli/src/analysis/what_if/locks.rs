//! The locks and the barriers that the waits of threads give away.

use std::io;

use instr_trace::model::{ContainerId, IdVec, TypeId, WaitRole};
use rustc_hash::{FxHashMap, FxHashSet};

use super::queues::Resource;
use super::survey::is_idle_in_team;
use super::{Request, Source};
use crate::analysis::intake::{Record, StateId, States, Step};
use crate::analysis::summary::{Contention, ContentionKind, State};

/// How many states under a lock are followed.
const MOST_LOCKED_STATES: usize = 32;
/// The share of the waits in one place that locks must explain, for a replay to decide them anew.
const EXPLAINED_SHARE: f64 = 0.8;

#[derive(Default)]
pub(super) struct Locking {
    /// The threads that meet at a barrier, each with the state that it is in then.
    pub barriers: FxHashSet<(ContainerId, Option<StateId>)>,
    /// The lock that each state runs under.
    pub locks: FxHashMap<StateId, u8>,
    /// The waits for these locks, by their role and the state that they are in.
    pub lock_waits: Vec<(WaitRole, Option<StateId>)>,
}

impl Locking {
    pub fn of(
        source: &Source<'_>,
        request: &Request<'_>,
        resources: &[Resource],
    ) -> io::Result<Self> {
        let &Source { states, actors, records, .. } = source;
        let mut found = Self::default();
        for row in request.contention.iter().filter(|row| row.kind == ContentionKind::Imbalance) {
            let place = row.state.as_ref().and_then(|state| states.find(state));
            found
                .barriers
                .extend(row.containers.iter().chain([&row.cause]).map(|it| (it.id, place)));
        }
        for (lock, resource) in (0..=u8::MAX).zip(resources) {
            found.locks.extend(resource.holders.iter().map(|&state| (state, lock)));
        }
        let contention =
            if request.reorders && resources.is_empty() { request.contention } else { &[] };
        let mut locked = found.find_lock_waits(contention, states);
        let held = locked.len();
        if held == 0 {
            return Ok(found);
        }
        // A lock may be held over further states, which then never run on two threads at once.
        let is_exclusive = |state: &StateId| {
            source.usage.overlaps.is_exclusive(*state) && states.defs[*state].is_work()
        };
        let others = states.defs.ids().filter(|it| !locked.contains(it)).filter(is_exclusive);
        let others: Vec<_> = others.take(MOST_LOCKED_STATES - held).collect();
        locked.extend(others);
        let mut runners = vec![FxHashSet::default(); locked.len()];
        let (mut holders, mut overlaps) = (vec![0_u32; locked.len()], vec![0_u32; locked.len()]);
        let mut open: IdVec<ContainerId, Vec<(TypeId, StateId)>> = actors.spans.map(|_| Vec::new());
        let lock_index = |state| locked.iter().position(|&other| other == state);
        records.for_each(|Record { row, step, .. }| {
            let state = match step {
                Step::Push(state) | Step::Join(state, _) => state,
                Step::Pop(kind) => {
                    let index = open[row].iter().rposition(|open| open.0 == kind);
                    let popped = index.map(|index| open[row].remove(index).1);
                    if let Some(index) = popped.and_then(lock_index) {
                        holders[index] = holders[index].saturating_sub(1);
                    }
                    return Ok(());
                }
                _ => return Ok(()),
            };
            let def = &states.defs[state];
            let may_hold = !def.role.communicates() && !is_idle_in_team(def.role, row, actors);
            if let Some(own) = lock_index(state).filter(|_| may_hold) {
                runners[own].insert(row);
                for (other, &other_state) in locked.iter().enumerate() {
                    let here = open[row].iter().filter(|open| open.1 == other_state).count();
                    if holders[other] as usize > here {
                        overlaps[own] |= 1 << other;
                        overlaps[other] |= 1 << own;
                    }
                }
                holders[own] += 1;
            }
            open[row].push((def.kind, state));
            Ok(())
        })?;
        let is_shared =
            |index: usize| runners[index].len() > 1 && overlaps[index] >> index & 1 == 0;
        found.share_locks(&locked, &overlaps, (held, is_shared));
        Ok(found)
    }

    /// Returns the states that threads wait for a lock to run, and then run one at a time.
    fn find_lock_waits(&mut self, contention: &[Contention], states: &States) -> Vec<StateId> {
        let id = |state: &Option<State>| states.find(state.as_ref()?);
        let is_lock = |row: &&Contention| row.kind == ContentionKind::Lock;
        let mut locked = Vec::new();
        for state in contention
            .iter()
            .filter(is_lock)
            .filter(|row| !row.is_parallel)
            .filter_map(|row| id(&row.held_by))
        {
            if locked.len() < MOST_LOCKED_STATES && !locked.contains(&state) {
                locked.push(state);
            }
        }
        let is_known = |row: &&Contention| id(&row.held_by).is_some_and(|it| locked.contains(&it));
        for place in contention.iter().filter(is_lock).filter(is_known).map(|row| &row.state) {
            let here = || {
                contention
                    .iter()
                    .filter(|row| row.state == *place && row.kind != ContentionKind::Join)
            };
            let known: f64 = here().filter(is_lock).filter(is_known).map(|row| row.seconds).sum();
            let of_locks: f64 = here().filter(is_lock).map(|row| row.seconds).sum();
            let of_all: f64 = here().map(|row| row.seconds).sum();
            for (role, seconds) in [(WaitRole::Lock, of_locks), (WaitRole::Wait, of_all)] {
                if known >= EXPLAINED_SHARE * seconds
                    && !self.lock_waits.contains(&(role, id(place)))
                {
                    self.lock_waits.push((role, id(place)));
                }
            }
        }
        locked
    }

    /// States that never ran at once are taken to be under the same lock. Only the first `held` are
    /// known to be under one, and the others must be `is_shared` by several threads in turn.
    fn share_locks(
        &mut self,
        locked: &[StateId],
        overlaps: &[u32],
        (held, is_shared): (usize, impl Fn(usize) -> bool),
    ) {
        let mut locks: Vec<u32> = Vec::new();
        for (index, &state) in locked.iter().enumerate() {
            let lock = match locks.iter().position(|members| members & overlaps[index] == 0) {
                Some(lock) if index < held || is_shared(index) => lock,
                None if index < held => {
                    locks.push(0);
                    locks.len() - 1
                }
                _ => continue,
            };
            locks[lock] |= 1 << index;
            self.locks.insert(state, lock as u8);
        }
    }
}
