//! How much of its life each container is busy: at least one of its rows is in a state of work.

use instr_trace::model::{Behavior, ContainerId, IdVec, Role, WaitRole, built_in};
use rustc_hash::FxHashSet;

use crate::analysis::intake::{Actors, Life, StateId, States};
use crate::analysis::summary::Utilisation;

/// The rows of one actor that are busy.
#[derive(Clone, Copy, Default)]
struct Load {
    rows: u32,
    since: f64,
    /// The most rows that were busy at once, for any length of time.
    most_rows: u32,
    busy_seconds: f64,
    /// The busy time of all its rows together.
    row_seconds: f64,
}

/// What a row's innermost state says of it.
#[derive(Clone, Copy)]
enum Effect {
    Busy,
    Free,
    /// A task is suspended. Its thread is free, but on any other container the job is still there.
    Suspended,
}

pub struct Occupancy<'a> {
    actors: &'a Actors<'a>,
    effects: IdVec<StateId, Effect>,
    is_busy: IdVec<ContainerId, bool>,
    loads: IdVec<ContainerId, Load>,
}

impl<'a> Occupancy<'a> {
    pub fn new(states: &States, actors: &'a Actors<'a>) -> Self {
        let effects = states.defs.map(|def| {
            let sleeps = def.role.operation().is_some_and(|it| it.behavior == Behavior::Sleep);
            match def.role {
                Role::Wait(WaitRole::Suspended) => Effect::Suspended,
                Role::Wait(_) => Effect::Free,
                _ if sleeps || !def.is_work() => Effect::Free,
                _ => Effect::Busy,
            }
        });
        let (is_busy, loads) = (actors.spans.map(|_| false), actors.spans.map(|_| Load::default()));
        Self { actors, effects, is_busy, loads }
    }

    /// Takes the state that a row is in from `time` on.
    #[inline]
    pub fn set(&mut self, row: ContainerId, time: f64, innermost: Option<StateId>) {
        let is_busy = match innermost.map_or(Effect::Free, |state| self.effects[state]) {
            Effect::Busy => true,
            Effect::Free => false,
            Effect::Suspended => {
                self.is_busy[row] && self.actors.type_name(self.actors.of(row)) != built_in::THREAD
            }
        };
        if std::mem::replace(&mut self.is_busy[row], is_busy) == is_busy {
            return;
        }
        let load = &mut self.loads[self.actors.of(row)];
        let seconds = time - std::mem::replace(&mut load.since, time);
        if load.rows > 0 && seconds > 0.0 {
            load.busy_seconds += seconds;
            load.row_seconds += seconds * f64::from(load.rows);
            load.most_rows = load.most_rows.max(load.rows);
        }
        load.rows = if is_busy { load.rows + 1 } else { load.rows - 1 };
    }

    /// The containers of each type that has states, and those that hold them, by path.
    ///
    /// Ranks and the threads whose running time is measured are left out: they work outside states too.
    pub fn finish(self, lives: &IdVec<ContainerId, Life>) -> Vec<Utilisation> {
        let (actors, containers) = (self.actors, &self.actors.catalog.containers);
        let is_listed = |&id: &ContainerId| {
            actors.of(id) == id && actors.rank(id).is_none() && !actors.spans[id].is_measured
        };
        let with_states: FxHashSet<_> =
            actors.active().filter(is_listed).map(|id| actors.type_name(id)).collect();
        let can_work = |&id: &ContainerId| with_states.contains(actors.type_name(id));
        let lifetime = |id: ContainerId| {
            let destroyed = lives.get(id).map(|life| life.destroyed).filter(|it| it.is_finite());
            let span = actors.spans[id];
            destroyed.unwrap_or(actors.end).max(span.end) - span.start
        };

        // The busy time and the lifetime of all that each container holds.
        let mut nested = actors.spans.map(|_| (0.0, 0.0));
        for id in containers.ids().filter(is_listed).filter(can_work) {
            let parent =
                |&id: &_| Some(containers[id].parent).filter(|&it| it != ContainerId::ROOT);
            for above in std::iter::successors(parent(&id), parent) {
                nested[above].0 += self.loads[id].busy_seconds;
                nested[above].1 += lifetime(id);
            }
        }

        let order = actors.catalog.path_order();
        let mut ids: Vec<_> = containers.ids().filter(is_listed).collect();
        ids.retain(|id| lifetime(*id) > 0.0 && (can_work(id) || nested[*id].1 > 0.0));
        ids.sort_by_key(|&id| order[id]);
        let row = |id| {
            let (load, seconds, (nested_busy, nested_life)) =
                (self.loads[id], lifetime(id), nested[id]);
            Utilisation {
                container: actors.named(id),
                container_type: actors.type_name(id).to_owned(),
                seconds,
                busy_seconds: load.busy_seconds,
                utilisation: can_work(&id).then(|| (load.busy_seconds / seconds).min(1.0)),
                mean_concurrency: load.row_seconds / seconds,
                max_concurrency: load.most_rows,
                nested_utilisation: (nested_life > 0.0)
                    .then(|| (nested_busy / nested_life).min(1.0)),
            }
        };
        ids.into_iter().map(row).collect()
    }
}
