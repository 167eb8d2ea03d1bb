//! Estimates the offsets between the clocks of an EZTrace archive. Each starts with its own process,
//! and ranks may start tenths of a second apart.
//!
//! Ranks leave a barrier, or a collective like it, together. A receive that has waited ends when its
//! message is sent. And no call ends before the call that it needs has begun, which limits both.

use std::collections::{BTreeMap, VecDeque};

use instr_trace::model::{Role, WorldRank};
use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use crate::otf2::collectives;
use crate::otf2::records::{CommRef, Event, Ticks};

/// How many calls are kept of each series, and how many series.
const MAX_CALLS: usize = 256;
const MAX_SERIES: usize = 1 << 16;
/// A receive that lasts longer than this part of a second is taken to have waited.
const WAITED: u64 = 1000;

/// When a call began, and when it ended.
type Span = [Ticks; 2];
/// A sender, a receiver, a communicator and a tag.
type Channel = (WorldRank, WorldRank, CommRef, u32);

#[derive(Default)]
pub struct Samples {
    /// The first synchronising collectives of each member of each communicator.
    collectives: BTreeMap<CommRef, BTreeMap<WorldRank, Vec<Span>>>,
    /// The first sends and the first receives.
    channels: FxHashMap<Channel, [Vec<Span>; 2]>,
}

/// What is known of the number that puts a rank's ticks on the clock of another.
#[derive(Default)]
struct Evidence {
    least: Option<i128>,
    most: Option<i128>,
    by_collectives: Vec<i128>,
    by_messages: Vec<i128>,
}

impl Evidence {
    fn estimate(&mut self) -> i128 {
        let guesses = if self.by_collectives.is_empty() {
            &mut self.by_messages
        } else {
            &mut self.by_collectives
        };
        guesses.sort_unstable();
        let median = guesses.get(guesses.len() / 2).copied().unwrap_or(0);
        median.max(self.least.unwrap_or(i128::MIN)).min(self.most.unwrap_or(i128::MAX))
    }
}

/// By the rank that has the clock, and the rank whose ticks are put on it.
#[derive(Default)]
struct Pairs(BTreeMap<WorldRank, BTreeMap<WorldRank, Evidence>>);

impl Pairs {
    fn of(&mut self, one: WorldRank, other: WorldRank) -> &mut Evidence {
        self.0.entry(one).or_default().entry(other).or_default()
    }

    /// Notes that one moment came no later than another, and returns the offset that makes them meet.
    fn order(
        &mut self,
        (one, early): (WorldRank, Ticks),
        (other, late): (WorldRank, Ticks),
    ) -> i128 {
        let offset = i128::from(early) - i128::from(late);
        let least = &mut self.of(one, other).least;
        *least = Some(offset).max(*least);
        let most = self.of(other, one).most.get_or_insert(-offset);
        *most = (*most).min(-offset);
        offset
    }
}

impl Samples {
    /// Takes an event, with the time at which its call began and its own.
    pub fn see(&mut self, (span, rank): (Span, WorldRank), event: Event, all: &Definitions) {
        let calls = match event {
            Event::Collective(end, None) => {
                let operation = collectives::operation(end.operation, false);
                // A collective with no data may return at once.
                let moves_data = end.sent > 0 || end.operation == collectives::BARRIER;
                if !(moves_data && operation.is_some_and(|it| Role::Operation(it).synchronises())) {
                    return;
                }
                self.collectives.entry(end.communicator).or_default().entry(rank).or_default()
            }
            Event::Send(message, _) | Event::Receive(message, _) => {
                let communicator = all.communicators.get(&message.communicator);
                let Some(peer) = communicator.and_then(|it| it.world_rank(message.peer, rank))
                else {
                    return;
                };
                let is_receive = matches!(event, Event::Receive(..));
                let (from, to) = if is_receive { (peer, rank) } else { (rank, peer) };
                let channel = (from, to, message.communicator, message.tag);
                if self.channels.len() >= MAX_SERIES && !self.channels.contains_key(&channel) {
                    return;
                }
                &mut self.channels.entry(channel).or_default()[usize::from(is_receive)]
            }
            _ => return,
        };
        calls.extend((calls.len() < MAX_CALLS).then_some(span));
    }

    fn pairs(&self, ticks_per_second: u64) -> Pairs {
        let mut pairs = Pairs::default();
        for members in self.collectives.values() {
            let Some((&first, first_calls)) = members.first_key_value() else { continue };
            for (&other, calls) in members.iter().skip(1) {
                for (&[entered, left], &[other_entered, other_left]) in
                    first_calls.iter().zip(calls)
                {
                    pairs.order((first, entered), (other, other_left));
                    pairs.order((other, other_entered), (first, left));
                    let offset = i128::from(left) - i128::from(other_left);
                    pairs.of(first, other).by_collectives.push(offset);
                    pairs.of(other, first).by_collectives.push(-offset);
                }
            }
        }
        // A channel that lacks some of its receives doesn't tell which message each one got.
        let channels =
            self.channels.iter().filter(|(_, [sends, receives])| sends.len() == receives.len());
        for (&(from, to, ..), [sends, receives]) in channels {
            for (&[sent, _], &[posted, received]) in sends.iter().zip(receives) {
                let offset = pairs.order((from, sent), (to, received));
                if received.saturating_sub(posted) > ticks_per_second / WAITED {
                    pairs.of(from, to).by_messages.push(offset);
                    pairs.of(to, from).by_messages.push(-offset);
                }
            }
        }
        pairs
    }

    /// For each rank, what puts its ticks on the clock of the lowest rank that it is connected to.
    pub fn offsets(&self, world_size: usize, ticks_per_second: u64) -> Vec<i128> {
        let (mut pairs, mut offsets) = (self.pairs(ticks_per_second), vec![None; world_size]);
        for start in 0..world_size {
            let mut reached = VecDeque::from([(WorldRank(start as u32), 0)]);
            while let Some((rank, offset)) = reached.pop_front() {
                if offsets[rank.0 as usize].is_none() {
                    offsets[rank.0 as usize] = Some(offset);
                    let neighbours = pairs.0.remove(&rank).into_iter().flatten();
                    reached
                        .extend(neighbours.map(|(other, mut it)| (other, offset + it.estimate())));
                }
            }
        }
        offsets.into_iter().flatten().collect()
    }
}
