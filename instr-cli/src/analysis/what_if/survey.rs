//! What must be known of the whole trace before its steps can be written.

use std::io;

use instr_trace::model::{Behavior, ContainerId, IdVec, Role, TypeId, WaitRole};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Points, Request, Source};
use crate::analysis::intake::{Record, StateId, States, Step};
use crate::analysis::summary::{Contention, ContentionKind, State};

/// How many states under a lock are followed.
const MOST_LOCKED_STATES: usize = 32;
/// The share of the waits in one place that locks must explain, for a replay to decide them anew.
const EXPLAINED_SHARE: f64 = 0.8;

/// What tells the collectives of different members apart from others.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum GroupKey {
    Communicator(u32),
    /// Calls that name no communicator are taken to be among all who make them.
    State(StateId),
}

#[derive(Default)]
pub(super) struct Survey {
    /// The members of the groups in which all make the same number of calls, by rank.
    pub groups: Vec<(GroupKey, Vec<ContainerId>)>,
    /// The calls that make other calls, whose messages explain them.
    pub wrappers: FxHashSet<StateId>,
    /// The time of each row's last state.
    pub last_records: IdVec<ContainerId, f64>,
    /// The actors that have calls.
    pub callers: FxHashSet<ContainerId>,
    /// The states that a rank's threads run together, with barriers within; and the rows that help.
    pub regions: FxHashSet<StateId>,
    pub team_rows: FxHashSet<ContainerId>,
    /// The threads that meet at a barrier, each with the state that it is in then.
    pub barriers: FxHashSet<(ContainerId, Option<StateId>)>,
    /// The lock that each state runs under.
    pub locks: FxHashMap<StateId, u8>,
    /// The waits for these locks, by their role and the state that they are in.
    pub lock_waits: Vec<(WaitRole, Option<StateId>)>,
}

impl Survey {
    pub fn of(source: &Source<'_>, points: &Points, request: &Request<'_>) -> io::Result<Self> {
        let &Source { states, actors, records, .. } = source;
        let mut survey = Self::default();
        for row in request.contention.iter().filter(|row| row.kind == ContentionKind::Imbalance) {
            let place = row.state.as_ref().and_then(|state| states.find(state));
            survey
                .barriers
                .extend(row.containers.iter().chain([&row.cause]).map(|it| (it.id, place)));
        }
        let contention = if request.reorders_locks { request.contention } else { &[] };
        let mut locked = survey.find_lock_waits(contention, states);
        // A lock may be held over further states, which then never run on two threads at once.
        let held = locked.len();
        let is_exclusive = |state: &StateId| {
            source.usage.overlaps.is_exclusive(*state) && states.defs[*state].is_work()
        };
        let others =
            states.defs.ids().filter(|it| held > 0 && !locked.contains(it)).filter(is_exclusive);
        let others: Vec<_> = others.take(MOST_LOCKED_STATES - held).collect();
        locked.extend(others);
        let mut runners = vec![FxHashSet::default(); locked.len()];
        let (mut holders, mut overlaps) = (vec![0_u32; locked.len()], vec![0_u32; locked.len()]);
        let mut calls = FxHashMap::<(GroupKey, ContainerId, StateId), u64>::default();
        let mut open: IdVec<ContainerId, Vec<(TypeId, StateId)>> = actors.spans.map(|_| Vec::new());
        let mut is_caller = actors.spans.map(|_| false);
        let lock_index = |state| locked.iter().position(|&other| other == state);
        survey.last_records = actors.spans.map(|span| span.start);
        records.for_each(|Record { time, row, step }| {
            survey.last_records[row] = time;
            let (state, key) = match step {
                Step::Push(state) => (state, GroupKey::State(state)),
                Step::Join(state, number) => (state, GroupKey::Communicator(number)),
                Step::Pop(kind) => {
                    let index = open[row].iter().rposition(|open| open.0 == kind);
                    let popped = index.map(|index| open[row].remove(index).1);
                    // A call that communicates is not counted as a holder.
                    if let Some(index) = popped.and_then(lock_index) {
                        holders[index] = holders[index].saturating_sub(1);
                    }
                    return Ok(());
                }
                _ => return Ok(()),
            };
            let (def, actor) = (&states.defs[state], actors.of(row));
            let mut around = open[row].iter().map(|open| open.1);
            if def.role.communicates() {
                is_caller[actor] = true;
                survey.wrappers.extend(around.rfind(|&it| states.defs[it].role.communicates()));
                if joins_group(def.role, key, points) {
                    *calls.entry((key, actor, state)).or_default() += 1;
                }
            } else if matches!(def.role, Role::Idle) && row != actor && actors.rank(actor).is_some()
            {
                let region = around.find(|&it| states.defs[it].is_work());
                survey.team_rows.extend(region.map(|_| row));
                survey.regions.extend(region);
            } else if let Some(own) = lock_index(state) {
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
        survey.callers = is_caller.iter().filter(|it| *it.1).map(|it| it.0).collect();
        let is_shared =
            |index: usize| runners[index].len() > 1 && overlaps[index] >> index & 1 == 0;
        survey.share_locks(&locked, &overlaps, (held, is_shared));
        calls.retain(|(.., state), _| !survey.wrappers.contains(state));
        survey.groups = groups(calls, source);
        Ok(survey)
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

/// Whether a call is a member's part in a collective. A real MPI's fences and its like show only by
/// their waits.
pub(super) fn joins_group(role: Role, key: GroupKey, points: &Points) -> bool {
    let Some(operation) = role.operation() else { return false };
    match (operation.behavior, key) {
        (Behavior::Collective(_), _) => true,
        (Behavior::Probe { blocks: true, .. }, GroupKey::State(state)) => {
            points.collective_waits.contains(&state)
        }
        (_, GroupKey::State(_)) => operation.is_collective(),
        _ => false,
    }
}

fn groups(
    calls: FxHashMap<(GroupKey, ContainerId, StateId), u64>,
    source: &Source<'_>,
) -> Vec<(GroupKey, Vec<ContainerId>)> {
    let mut counts = FxHashMap::<GroupKey, FxHashMap<ContainerId, u64>>::default();
    for ((key, actor, _), count) in calls {
        *counts.entry(key).or_default().entry(actor).or_default() += count;
    }
    let agree = |members: &FxHashMap<_, u64>| {
        members.len() > 1 && members.values().min() == members.values().max()
    };
    let groups = counts.into_iter().filter(|(_, members)| agree(members)).map(|(key, members)| {
        let mut members: Vec<_> = members.into_keys().collect();
        members.sort_by_key(|&member| (source.actors.rank(member), member));
        (key, members)
    });
    let mut groups: Vec<_> = groups.collect();
    groups.sort();
    groups
}
