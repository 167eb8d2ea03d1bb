//! Where each thread and rank is at the end of a journal, and whom it waits for.

mod names;
mod open_states;

use std::collections::BTreeMap;

use instr_trace::model::{
    Behavior, Catalog, ContainerId, Need, OmissionKind, Role, SiteId, built_in,
};
use serde::Serialize;

use super::findings;
use super::stuck::{self, RankEnd, Standstill};
use super::summary::{Container, Finding, Omission, SourceLine, State, Stuck};
use crate::input::Paths;
pub use names::list_briefly;
pub use open_states::OpenStates;
use open_states::Row;

/// The end of a run, or its present.
#[derive(Serialize)]
pub struct Status {
    /// Whether it still records.
    pub is_running: bool,
    /// Whether it has finished its trace.
    pub is_finished: bool,
    /// The time since its start.
    pub seconds: f64,
    /// What keeps it from going on.
    pub findings: Vec<Finding>,
    /// What is missing from its journals that may matter here.
    pub omissions: Vec<Omission>,
    /// Those that wait come first, and among them the largest groups.
    pub groups: Vec<Group>,
}

/// Containers that are in the same place.
#[derive(Serialize)]
pub struct Group {
    pub containers: Vec<Container>,
    #[serde(flatten)]
    pub place: Whereabouts,
    /// The shortest and the longest time for which they have been there.
    pub min_seconds: f64,
    pub max_seconds: f64,
    pub waits_for: Vec<Container>,
    /// The tags of the messages, or the numbers of the locks.
    #[serde(skip)]
    pub tags: Vec<i64>,
    #[serde(skip)]
    pub needs: Vec<Need>,
    #[serde(skip)]
    pub awaits_any_source: bool,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Whereabouts {
    /// The open states, outermost first.
    pub states: Vec<String>,
    /// The last MPI call of a rank that is in none.
    pub after: Option<String>,
    /// Whether the rank keeps making that call, in a loop of polls.
    pub is_polling: bool,
    /// The place of that call, or else of the innermost state that has one.
    pub source: Option<SourceLine>,
}

impl OpenStates {
    /// A call is only taken to be stuck once it has lasted for `stuck_after` seconds.
    pub fn into_status(self, stuck_after: f64) -> Status {
        let (catalog, end) = (&self.catalog, self.end);
        let names = Names::new(catalog, &self);
        let omissions = Vec::from_iter(self.omissions.iter().map(Omission::from));
        let mut stuck = stuck::rows(&self.stuck, (0.0, end), |id| names.of(names.rank_around(id)));
        let mut by_container = BTreeMap::new();
        for (index, row) in stuck.iter_mut().enumerate() {
            // A rank's call may be on the row of one of its threads.
            let is_in_it = |&(id, own): &(ContainerId, &Row)| {
                names.rank_around(id) == row.container.id
                    && own.open.iter().any(|it| it.since == row.since)
            };
            let own = (row.container.id, &self.rows[row.container.id]);
            let (id, own) =
                Some(own).filter(is_in_it).or_else(|| self.living().find(is_in_it)).unwrap_or(own);
            row.source = self.whereabouts(id, own, true).0.source;
            by_container.insert(id, index);
        }
        let ranks = self.living().filter(|&(id, _)| catalog.containers[id].rank.is_some());
        let ranks = ranks.map(|(id, row)| self.rank_end(names.of(id), row)).collect();
        let standstill =
            Standstill::new((&stuck, &omissions), ranks, (0.0, end), stuck_after.min(end / 2.0));
        let has = |kind| omissions.iter().any(|it| it.kind == kind);
        let (is_running, is_cut_short) = (standstill.is_live(), has(OmissionKind::CutShort));
        let findings = findings::causes_of_hang(&standstill);
        let groups = self.groups(&names, |id| by_container.get(&id).map(|&index| &stuck[index]));
        let matters = |it: &Omission| {
            matches!(it.kind, OmissionKind::LostRecords | OmissionKind::MissingRank)
        };
        let (is_finished, omissions) = (
            !is_running && !is_cut_short,
            omissions.iter().filter(|it| matters(it)).cloned().collect(),
        );
        Status { is_running, is_finished, seconds: end, findings, omissions, groups }
    }

    fn groups<'a>(
        &self,
        names: &Names<'_>,
        stuck_in: impl Fn(ContainerId) -> Option<&'a Stuck>,
    ) -> Vec<Group> {
        let thread_type = self.catalog.built_in_type(built_in::THREAD);
        let mut groups: BTreeMap<(Whereabouts, bool), Group> = BTreeMap::new();
        let mut living = Vec::from_iter(self.living());
        let order = self.catalog.path_order();
        living.sort_by_key(|&(id, _)| order[id]);
        for (id, row) in living {
            let (definition, stuck) = (&self.catalog.containers[id], stuck_in(id));
            if row.open.is_empty()
                && definition.rank.is_none()
                && Some(definition.kind) != thread_type
            {
                continue;
            }
            let (place, since) = self.whereabouts(id, row, stuck.is_some());
            let seconds = self.end - stuck.map_or(since, |it| it.since);
            let group = groups.entry((place.clone(), stuck.is_some())).or_insert_with(|| Group {
                containers: Vec::new(),
                place,
                min_seconds: seconds,
                max_seconds: seconds,
                waits_for: Vec::new(),
                tags: Vec::new(),
                needs: Vec::new(),
                awaits_any_source: false,
            });
            group.containers.push(names.of(id));
            (group.min_seconds, group.max_seconds) =
                (group.min_seconds.min(seconds), group.max_seconds.max(seconds));
            for awaited in stuck.into_iter().flat_map(|row| &row.awaited) {
                group.waits_for.extend(awaited.peer.clone());
                group.tags.extend(awaited.tag);
                group.needs.extend((!group.needs.contains(&awaited.need)).then_some(awaited.need));
            }
            group.awaits_any_source |= stuck.is_some_and(Stuck::awaits_any_source);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        for group in &mut groups {
            group.waits_for.sort_by_key(|peer| order[peer.id]);
            group.waits_for.dedup();
            group.tags.sort_unstable();
            group.tags.dedup();
        }
        groups.sort_by_key(|it| {
            (
                it.needs.is_empty(),
                std::cmp::Reverse(it.containers.len()),
                order[it.containers[0].id],
            )
        });
        groups
    }

    /// Where a container is, and since when.
    fn whereabouts(&self, id: ContainerId, row: &Row, is_stuck: bool) -> (Whereabouts, f64) {
        let name = |value| self.catalog.values[value].name.clone();
        let source = |site| SourceLine::of(site, &self.catalog);
        let is_in_call = row.open.iter().any(|it| self.role(it.value).communicates());
        let last_call =
            row.last_call.filter(|_| !is_in_call && self.catalog.containers[id].rank.is_some());
        // A call that was made before the innermost state began says less than that state.
        let last_call =
            last_call.filter(|call| row.open.last().is_none_or(|it| it.since <= call.since));
        let innermost = || row.open.iter().rev().find_map(|it| source(it.site));
        let place = Whereabouts {
            states: row.open.iter().map(|it| name(it.value)).collect(),
            after: last_call.map(|call| name(call.value)),
            is_polling: last_call.is_some() && is_stuck,
            source: last_call.map_or_else(innermost, |call| source(call.site)),
        };
        (place, last_call.or(row.open.last().copied()).map_or(row.changed, |it| it.since))
    }

    fn rank_end(&self, container: Container, row: &Row) -> RankEnd {
        let state = |value| {
            let value: &instr_trace::model::ValueDef = &self.catalog.values[value];
            State {
                name: value.name.as_str().into(),
                state_type: self.catalog.types[value.owner].name.as_str().into(),
            }
        };
        let is_finalize =
            |role: Role| role.operation().is_some_and(|it| it.behavior == Behavior::Finalize);
        RankEnd {
            container,
            has_finalized: row.last_call.is_some_and(|call| is_finalize(self.role(call.value))),
            last_call: row.last_call.map(|call| (call.since, state(call.value))),
            final_state: row.open.last().map(|it| state(it.value)),
        }
    }
}

impl SourceLine {
    fn of(site: SiteId, catalog: &Catalog) -> Option<Self> {
        let site = catalog.sites.get(site)?;
        let function = match &site.caller {
            instr_trace::model::Caller::Function(caller) => caller.clone(),
            _ if site.file.is_empty() => return None,
            _ => site.function.to_string(),
        };
        let file = Some(site.file.to_string()).filter(|file| !file.is_empty());
        Some(Self { line: file.as_ref().map(|_| site.line), file, function })
    }
}

/// Names that tell the living containers apart.
struct Names<'a> {
    catalog: &'a Catalog,
    paths: Paths,
    bearers: BTreeMap<&'a str, u32>,
}

impl<'a> Names<'a> {
    fn new(catalog: &'a Catalog, states: &OpenStates) -> Self {
        let mut bearers = BTreeMap::new();
        states
            .living()
            .for_each(|(id, _)| *bearers.entry(&*catalog.containers[id].name).or_default() += 1);
        Self { catalog, paths: Paths::of(catalog), bearers }
    }

    fn of(&self, id: ContainerId) -> Container {
        let name = &*self.catalog.containers[id].name;
        let is_shared = self.bearers.get(name) > Some(&1);
        Container {
            id,
            name: if is_shared { self.paths.path(id, self.catalog).into() } else { name.into() },
        }
    }

    /// The rank that a container is in, or else the container itself.
    fn rank_around(&self, id: ContainerId) -> ContainerId {
        crate::input::lineage(id, self.catalog)
            .find(|&it| self.catalog.containers[it].rank.is_some())
            .unwrap_or(id)
    }
}
