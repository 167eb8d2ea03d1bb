//! What must be known of the whole trace before its steps can be written.

use std::io;

use instr_trace::model::{Behavior, ContainerId, IdVec, Role, TypeId};
use instr_trace::spill::Tape;
use rustc_hash::{FxHashMap, FxHashSet};

use super::points::SortedPoints;
use crate::analysis::intake::{Actors, Record, StateId, States, Step};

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
    /// Whether each actor has calls.
    pub is_caller: IdVec<ContainerId, bool>,
    /// The states that a rank's threads run together, with barriers within; and the rows that help.
    pub regions: FxHashSet<StateId>,
    pub team_rows: FxHashSet<ContainerId>,
}

impl Survey {
    pub fn of(
        records: &Tape<Record>,
        points: &SortedPoints,
        (states, actors): (&States, &Actors<'_>),
    ) -> io::Result<Self> {
        let mut survey = Self::default();
        let mut calls = FxHashMap::<(GroupKey, ContainerId, StateId), u64>::default();
        let mut open: IdVec<ContainerId, Vec<(TypeId, StateId)>> = actors.spans.map(|_| Vec::new());
        survey.is_caller = actors.spans.map(|_| false);
        survey.last_records = actors.spans.map(|span| span.start);
        records.for_each(|Record { time, row, step }| {
            survey.last_records[row] = time;
            let (state, key) = match step {
                Step::Push(state) => (state, GroupKey::State(state)),
                Step::Join(state, number) => (state, GroupKey::Communicator(number)),
                Step::Pop(kind) => {
                    if let Some(index) = open[row].iter().rposition(|open| open.0 == kind) {
                        open[row].remove(index);
                    }
                    return Ok(());
                }
                _ => return Ok(()),
            };
            let (def, actor) = (&states.defs[state], actors.of(row));
            let mut around = open[row].iter().map(|open| open.1);
            if def.role.communicates() {
                survey.is_caller[actor] = true;
                survey.wrappers.extend(around.rfind(|&it| states.defs[it].role.communicates()));
                if joins_group(def.role, key, points) {
                    *calls.entry((key, actor, state)).or_default() += 1;
                }
            } else if is_idle_in_team(def.role, row, actors) {
                let region = around.find(|&it| states.defs[it].is_work());
                survey.team_rows.extend(region.map(|_| row));
                survey.regions.extend(region);
            }
            open[row].push((def.kind, state));
            Ok(())
        })?;
        calls.retain(|(.., state), _| !survey.wrappers.contains(state));
        survey.groups = groups(calls, actors);
        Ok(survey)
    }
}

/// Whether a state is idle time of a thread that helps a rank.
pub(super) fn is_idle_in_team(role: Role, row: ContainerId, actors: &Actors<'_>) -> bool {
    matches!(role, Role::Idle) && row != actors.of(row) && actors.rank(actors.of(row)).is_some()
}

/// Whether a call is a member's part in a collective. A real MPI's fences and its like show only by
/// their waits.
pub(super) fn joins_group(role: Role, key: GroupKey, points: &SortedPoints) -> bool {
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
    actors: &Actors<'_>,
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
        members.sort_by_key(|&member| (actors.rank(member), member));
        (key, members)
    });
    let mut groups: Vec<_> = groups.collect();
    groups.sort();
    groups
}
