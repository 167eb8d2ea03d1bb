//! Finds the gaps in which a simulated rank may have been idle.
//!
//! An event-driven simulator calls a rank only to deliver a message, so nothing in the rank's row
//! waits. Its gap is the time in which it was in no `run` and in no state. If a receive ends the
//! gap, the rank was waiting for that message.

use crate::journal::{Key, Kind, Manifest, Record, fields_in};
use crate::model::{ContainerId, IdVec, Time};
use crate::resolve::{ContainerUse, Survey};

#[derive(Clone, Copy)]
struct Rank {
    /// Whether the journal says when its `run`s begin and end.
    has_runs: bool,
    open_runs: i64,
    run_began: Option<Time>,
    /// Since when it has done nothing.
    quiet_since: Option<Time>,
    /// The start of the gap that ended at `active_at`.
    gap_since: Option<Time>,
    active_at: Time,
}

#[derive(Clone)]
pub(super) struct IdleGaps {
    ranks: IdVec<ContainerId, Option<Rank>>,
    /// Whether all times come from the attributes, so that the start of a `run` has none.
    clock_stands_still: bool,
}

impl IdleGaps {
    /// Ranks that are never `run` only count in a trace where no call blocks.
    pub fn new(manifest: &Manifest, survey: &Survey, has_blocking_calls: bool) -> Self {
        let rank = |(id, used): (ContainerId, &ContainerUse)| {
            let may_idle = manifest.catalog.containers[id].rank.is_some()
                && (used.has_runs || !has_blocking_calls);
            may_idle.then_some(Rank {
                has_runs: used.has_runs,
                open_runs: 0,
                run_began: None,
                quiet_since: Some(used.first),
                gap_since: None,
                active_at: used.first,
            })
        };
        let ranks = match manifest.simulated && survey.has_steps {
            true => survey.uses.iter().map(rank).collect(),
            false => IdVec::default(),
        };
        Self { ranks, clock_stands_still: manifest.end == Time::ZERO }
    }

    /// Carries on from `earlier`, which has seen records of the containers that `is_old` holds for.
    /// `None` if it has judged those by other rules.
    pub fn resume(&mut self, earlier: &Self, is_old: impl Fn(ContainerId) -> bool) -> Option<()> {
        let rules = |it: &Self, id| it.rank(id).map(|rank| (rank.has_runs, it.clock_stands_still));
        for id in self.ranks.ids().filter(|&id| is_old(id)) {
            (rules(self, id) == rules(earlier, id)).then_some(())?;
            self.ranks[id] = earlier.rank(id).copied();
        }
        Some(())
    }

    /// Whether it needs to see any record.
    pub fn is_active(&self) -> bool {
        !self.ranks.is_empty()
    }

    /// Takes a record before it has its effect. `is_in_state` is asked about the record's container.
    #[inline]
    pub fn see(&mut self, record: &Record<'_>, is_in_state: impl FnOnce() -> bool) {
        let Some(mut rank) = self.rank(record.context.container).copied() else { return };
        let time = record.time;
        match record.kind {
            Kind::Work => match fields_in(record.payload).next().map(|field| field.key) {
                Some(Key::RunBegins) => {
                    (rank.open_runs, rank.run_began) = (rank.open_runs + 1, Some(time))
                }
                Some(Key::RunEnds) => {
                    rank.open_runs -= 1;
                    let did_nothing = rank.quiet_since.is_some() && rank.run_began == Some(time);
                    if !did_nothing {
                        rank.quiet_since = (rank.open_runs <= 0).then_some(time);
                    }
                    rank.run_began = None;
                }
                _ => {}
            },
            kind if kind.is_exit()
                || matches!(
                    kind,
                    Kind::Enter
                        | Kind::PushState
                        | Kind::SetState
                        | Kind::PopState
                        | Kind::ResetState
                ) =>
            {
                if time > rank.active_at {
                    let has_just_begun = !rank.has_runs
                        || rank
                            .run_began
                            .is_some_and(|began| began == time || self.clock_stands_still);
                    rank.gap_since = rank
                        .quiet_since
                        .filter(|&since| since < time && has_just_begun && !is_in_state());
                    rank.active_at = time;
                }
                rank.quiet_since = (!rank.has_runs).then_some(time);
            }
            _ => {}
        }
        self.ranks[record.context.container] = Some(rank);
    }

    #[inline]
    fn rank(&self, container: ContainerId) -> Option<&Rank> {
        self.ranks.get(container)?.as_ref()
    }

    /// The start of the gap that ended with the rank's last record.
    #[inline]
    pub fn gap_since(&self, container: ContainerId) -> Option<Time> {
        self.rank(container)?.gap_since
    }

    /// Forgets that gap, which a receive has accounted for.
    pub fn clear(&mut self, container: ContainerId) {
        if let Some(rank) = &mut self.ranks[container] {
            rank.gap_since = None;
        }
    }
}
