//! What the journal of one process says about the run that it is a rank of.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use super::codec::{Decoder, Encoder};
use crate::model::WorldRank;

/// Identifies the run that a journal belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunId(pub u64);

impl RunId {
    /// Makes a new, unique id.
    pub fn random() -> Self {
        // It is part of file names, which should stay short.
        Self(RandomState::new().hash_one(std::process::id()) >> 24)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:010x}", self.0)
    }
}

/// Processes with the same id read the same ticks at the same moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClockId(pub u64);

/// Says which rank of which run a process is.
#[derive(Clone, Debug)]
pub struct Member {
    /// The run, which is the same for all ranks.
    pub run: RunId,
    /// Its rank in the world.
    pub rank: WorldRank,
    /// The number of ranks.
    pub size: u32,
    /// The name of its host.
    pub host: String,
    /// The clock that it reads.
    pub clock: ClockId,
}

/// One moment, on a rank's clock and on the reference: the system clock of rank 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alignment {
    /// The rank's ticks.
    pub ticks: u64,
    /// The nanoseconds of its system clock.
    pub nanos: u64,
    /// The nanoseconds of the reference clock.
    pub reference: u64,
    /// By how many nanoseconds `reference` may be wrong.
    pub error: u64,
}

impl Member {
    pub(super) fn encode(&self, out: &mut Encoder) {
        let numbers = [self.run.0, self.rank.0.into(), self.size.into(), self.clock.0];
        numbers.into_iter().for_each(|number| out.unsigned(number));
        out.text(&self.host);
    }

    pub(super) fn decode(input: &mut Decoder<'_>) -> Option<Self> {
        let member = Self {
            run: RunId(input.unsigned()?),
            rank: WorldRank(input.small()?),
            size: input.small()?,
            clock: ClockId(input.unsigned()?),
            host: input.text()?.into(),
        };
        (member.rank.0 < member.size && member.size <= WorldRank::LIMIT).then_some(member)
    }
}

impl Alignment {
    /// Its fields, to send to another process.
    pub fn to_words(self) -> [u64; 4] {
        [self.ticks, self.nanos, self.reference, self.error]
    }

    /// The inverse of `to_words`.
    pub fn from_words([ticks, nanos, reference, error]: [u64; 4]) -> Self {
        Self { ticks, nanos, reference, error }
    }

    pub(super) fn encode(self, out: &mut Encoder) {
        self.to_words().into_iter().for_each(|word| out.unsigned(word));
    }

    pub(super) fn decode(input: &mut Decoder<'_>) -> Option<Self> {
        let mut word = || input.unsigned();
        Some(Self::from_words([word()?, word()?, word()?, word()?]))
    }
}
