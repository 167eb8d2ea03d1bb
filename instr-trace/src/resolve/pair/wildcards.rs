//! Finds a source and a tag for the wildcard receives that never told theirs.
//!
//! Each takes the earliest message that fits, among those that no exact receive needs.

use std::collections::BTreeSet;
use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::channel::Channel;
use crate::model::{CommunicatorId, WorldRank};
use crate::report::{Findings, ProblemKind};
use crate::resolve::step::{Mark, Step, StepId, StepKind, Steps};

/// The sends of a channel that are not yet taken, linked through the table.
#[derive(Default)]
struct Sends {
    first: Option<StepId>,
    last: Option<StepId>,
    /// How many more there are than exact receives.
    spare: i64,
}

/// By receiver, the first send of each channel that has some to spare.
type Offers = FxHashMap<(WorldRank, CommunicatorId, bool), BTreeSet<(StepId, WorldRank, i64)>>;

pub(super) fn settle(
    steps: &mut Steps,
    ranks: &FxHashSet<WorldRank>,
    findings: &mut Findings,
) -> io::Result<()> {
    if ranks.is_empty() {
        return Ok(());
    }
    let mut channels = queue_sends(steps, ranks)?;
    let mut offers = Offers::default();
    for (channel, sends) in &channels {
        offer(&mut offers, channel, sends, true);
    }
    for id in steps.ids() {
        let mut receive = steps.get(id)?;
        if receive.kind != StepKind::Receive
            || receive.is(Mark::Identified)
            || receive.is_paired()
            || !ranks.contains(&receive.rank)
        {
            continue;
        }
        let was_wildcard = receive.is_wildcard();
        if was_wildcard {
            if !choose(&mut receive, &offers, steps, findings)? {
                continue;
            }
            steps.set(id, receive)?;
        }
        let channel = Channel::of(&receive);
        let sends = channels.entry(channel).or_default();
        offer(&mut offers, &channel, sends, false);
        sends.spare -= i64::from(was_wildcard);
        sends.first =
            sends.first.map(|first| steps.get(first)).transpose()?.and_then(|send| send.next);
        offer(&mut offers, &channel, sends, true);
    }
    Ok(())
}

fn queue_sends(
    steps: &mut Steps,
    ranks: &FxHashSet<WorldRank>,
) -> io::Result<FxHashMap<Channel, Sends>> {
    let mut channels: FxHashMap<Channel, Sends> = FxHashMap::default();
    for id in steps.ids() {
        let step = steps.get(id)?;
        if step.is(Mark::Identified) || step.is_paired() {
            continue;
        } else if step.kind == StepKind::Send && ranks.contains(&step.peer) {
            let sends = channels.entry(Channel::of(&step)).or_default();
            if let Some(last) = sends.last.replace(id) {
                steps.link(last, id)?;
            }
            sends.first.get_or_insert(id);
            sends.spare += 1;
        } else if step.kind == StepKind::Receive
            && ranks.contains(&step.rank)
            && !step.is_wildcard()
        {
            channels.entry(Channel::of(&step)).or_default().spare -= 1;
        }
    }
    Ok(channels)
}

/// Adds or withdraws the channel's offer, if it has one.
fn offer(offers: &mut Offers, channel: &Channel, sends: &Sends, add: bool) {
    if let Some(first) = sends.first.filter(|_| sends.spare > 0) {
        let offers = offers.entry((channel.to, channel.communicator, channel.inner)).or_default();
        let offer = (first, channel.from, channel.tag);
        _ = if add { offers.insert(offer) } else { offers.remove(&offer) };
    }
}

/// Gives the receive the source and tag of the earliest offer that fits, if there is one.
fn choose(
    receive: &mut Step,
    offers: &Offers,
    steps: &mut Steps,
    findings: &mut Findings,
) -> io::Result<bool> {
    let wanted = *receive;
    let offers = offers.get(&(wanted.rank, wanted.communicator, wanted.is(Mark::Inner)));
    let mut fitting = offers.into_iter().flatten().filter(|&&(_, from, tag)| {
        (wanted.is(Mark::AnySource) || from == wanted.peer)
            && (wanted.is(Mark::AnyTag) || tag == wanted.tag)
    });
    let Some(&(_, from, tag)) = fitting.next() else { return Ok(false) };
    // Messages of one sender don't overtake each other, so only another sender is a real choice.
    if wanted.is(Mark::AnySource)
        && !wanted.is(Mark::Inner)
        && let Some(&(competing, other, _)) = fitting.find(|(_, other, _)| *other != from)
        && steps.get(competing)?.began <= wanted.ended
    {
        findings.add(ProblemKind::AmbiguousWildcard, wanted.site, || {
            format!(
                "a receive of rank {} is paired with rank {from}, but could be rank {other}'s",
                wanted.rank
            )
        });
    }
    (receive.peer, receive.tag) = (from, tag);
    receive.mark(Mark::AnySource, false);
    receive.mark(Mark::AnyTag, false);
    Ok(true)
}
