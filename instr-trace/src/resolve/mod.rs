//! Pairs the ends of links and messages, and fills in what a call learned later or from its peers.
//!
//! Every link end and operation becomes a [`Step`](step::Step) in a table that can spill to disk.
//! `post` makes the steps and follows their requests, and `pair` connects them. While the trace is
//! written, [`Resolved`] looks each record's step up again, and `replay` turns it into moves.

// The passes, in their order.
mod survey;

mod post;

mod pair;

mod wakes;

mod blocked;
mod collective_entries;
#[cfg(feature = "parquet")]
mod exchange;
mod lookup;
mod ordering;
mod stuck;
mod task_set;
mod waits;

mod replay;

// All of them again, for each flush.
mod resume;

// What they share.
mod field_kinds;
mod groups;
mod match_table;
mod open_calls;
mod step;

use std::io;

pub(crate) use collective_entries::CollectiveEntries;
#[cfg(feature = "parquet")]
pub(crate) use exchange::resolve_rank;
pub(crate) use lookup::{Exited, Position, Resolved};
pub(crate) use ordering::{OrderingPoint, Orderings};
pub(crate) use resume::Resumable;
pub(crate) use survey::{ContainerUse, Survey};
pub(crate) use task_set::TaskSet;
pub(crate) use wakes::{Waiter, Wakes, Wakeup, waiter_of};

use crate::journal::{Manifest, Timeline};
use crate::report::Findings;
use groups::Groups;
use match_table::MatchTable;
use step::Steps;

/// `replay` says whether a format wants the ranks' moves.
pub(crate) fn resolve(
    timeline: &Timeline<'_>,
    survey: &Survey,
    manifest: &Manifest,
    replay: bool,
    findings: &mut Findings,
) -> io::Result<Resolved> {
    let catalog = &manifest.catalog;
    let groups = Groups::new(catalog);
    let mut steps = Steps::new(timeline.spill_location(), catalog);
    let (mut posted, mut unmatched) = Default::default();
    if survey.has_steps {
        posted = post::post(timeline, survey, manifest, &groups, &mut steps, findings)?;
        unmatched = pair::pair(&mut steps, &mut posted, catalog, &groups, findings)?;
    }
    let wakes = survey.has_waits.then(|| wakes::pair_wakes(timeline, survey, catalog, &mut steps));
    let table = MatchTable::new(steps, groups);
    let mut resolved = Resolved::new(table, (posted, unmatched), manifest, survey, replay);
    resolved.wakes = wakes.transpose()?;
    if survey.has_waits && findings.is_cut_short() {
        resolved.blocked_threads = blocked::find(timeline, survey, catalog)?;
    }
    Ok(resolved)
}
