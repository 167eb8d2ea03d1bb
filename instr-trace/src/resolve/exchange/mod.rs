//! Resolves the records of one rank, while all other ranks resolve theirs.
//!
//! A rank exports each send to its receiver, and its part in a collective to one member; the members
//! take turns at that. There the steps are paired as usual. The exporter gets back only what it waited
//! for, and adds a stub of that to its own steps.

mod communicators;
mod export;
mod results;

use std::io;

use rustc_hash::FxHashMap;

use super::groups::Groups;
use super::match_table::MatchTable;
use super::step::{Step, StepId, StepKind, Steps};
use super::{Resolved, Survey, pair, post, wakes};
use crate::journal::{Manifest, Timeline};
use crate::model::{Catalog, ContainerId, IdVec, Time, WorldRank};
use crate::report::Findings;
use crate::transport::{Transport, needs_all_journals};
use communicators::Communicators;

/// How many bytes a rank sends in one exchange, give or take a step.
const ROUND_BYTES: usize = 1 << 20;

/// The same ends of messages and collectives, on both sides of an exchange.
struct Exchange<'a> {
    catalog: &'a Catalog,
    table: MatchTable,
    communicators: Communicators,
    /// The container of each rank.
    containers: IdVec<WorldRank, ContainerId>,
    /// Whether a call ends before its cause, by the clocks.
    is_backward: bool,
}

/// Like [`resolve`](super::resolve). It also tells whether a call of any rank that this one has paired
/// ends before its cause. The catalog must have the container of every rank.
pub(crate) fn resolve_rank(
    (timeline, survey, manifest): (&Timeline<'_>, &Survey, &Manifest),
    ranks: &mut dyn Transport,
    findings: &mut Findings,
) -> io::Result<(Resolved, bool)> {
    let catalog = &manifest.catalog;
    let (groups, mut steps) =
        (Groups::new(catalog), Steps::new(timeline.spill_location(), catalog));
    let mut posted = post::post(timeline, survey, manifest, &groups, &mut steps, findings)?;
    if !posted.unfinished.is_empty() {
        return Err(needs_all_journals("a call never returned"));
    } else if !posted.unsettled.is_empty() || posted.has_message_ids {
        return Err(needs_all_journals("a receive doesn't name its source and its tag"));
    }
    let mut containers = IdVec::default();
    for (id, container) in catalog.containers.iter() {
        container.rank.inspect(|&rank| *containers.grow_to(rank) = id);
    }
    let communicators = Communicators::new(catalog, &groups);
    let table = MatchTable::new(steps, groups);
    let mut exchange = Exchange { catalog, table, communicators, containers, is_backward: false };
    let imported = exchange.export(ranks)?;
    exchange.communicators.agree_on_numbers(&mut exchange.table.groups, ranks)?;
    let MatchTable { steps, groups, .. } = &mut exchange.table;
    let unmatched = pair::pair(steps, &mut posted, catalog, groups, findings)?;
    exchange.return_results(imported, ranks)?;

    let Exchange { mut table, is_backward, .. } = exchange;
    let wakes =
        survey.has_waits.then(|| wakes::pair_wakes(timeline, survey, catalog, &mut table.steps));
    let mut resolved = Resolved::new(table, (posted, unmatched), manifest, survey, false);
    resolved.wakes = wakes.transpose()?;
    Ok((resolved, is_backward))
}

/// The messages of one exchange.
#[derive(Default)]
struct Round {
    messages: FxHashMap<WorldRank, Vec<u8>>,
    bytes: usize,
}

impl Round {
    #[inline]
    fn add(&mut self, to: WorldRank, write: impl FnOnce(&mut Vec<u8>)) {
        let message = self.messages.entry(to).or_default();
        let before = message.len();
        write(message);
        self.bytes += message.len() - before;
    }
}

impl Exchange<'_> {
    /// Calls `send` for each of `items`, and `receive` for each message that comes, until no rank has
    /// items left.
    fn in_rounds<T>(
        &mut self,
        ranks: &mut dyn Transport,
        mut items: impl FnMut() -> io::Result<Option<T>>,
        mut send: impl FnMut(&mut Self, T, &mut Round) -> io::Result<()>,
        mut receive: impl FnMut(&mut Self, WorldRank, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        loop {
            let mut round = Round::default();
            while round.bytes < ROUND_BYTES
                && let Some(item) = items()?
            {
                send(self, item, &mut round)?;
            }
            let (has_more, outgoing) = (round.bytes >= ROUND_BYTES, round.messages.into_iter());
            let mut receive = |from, bytes: &[u8]| receive(self, from, bytes);
            if ranks.exchange(outgoing.collect(), has_more.into(), &mut receive)? == 0 {
                return Ok(());
            }
        }
    }

    /// Adds a step that only says when a call of another rank began.
    fn add_stub(&mut self, rank: WorldRank, began: Time) -> io::Result<StepId> {
        let mut stub = Step::default();
        (stub.kind, stub.container, stub.began) = (StepKind::Void, self.containers[rank], began);
        self.table.steps.push(stub)
    }
}

fn time(word: u64) -> Time {
    Time::from_bits(word).unwrap_or_default()
}
