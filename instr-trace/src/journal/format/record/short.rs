//! The short form of records, which the fast path writes: a [`ShortHead`] and the low half of the
//! ticks share one word. An earlier [`Epoch`] record in the same block has the high half.
//!
//! Where the program gives the times, the sequence number takes the place of the ticks, and a second
//! word has the time if that has changed.

use super::{Flag, Head, Kind, Nesting};
use crate::model::{SiteId, ValueId};

/// The head of an annotated call's entry or successful exit, with no flag.
/// From the lowest bit: a one, whether it is an exit, whether it is an outermost operation, words of
/// payload (2 bits), call site (14) and value (13).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShortHead(u64);

impl ShortHead {
    /// The most words of fields that a short record can have.
    pub const MAX_PAYLOAD: usize = 3;
    pub(super) const EXIT: u64 = 1 << 1;
    const OPERATION: u64 = 1 << 2;
    /// In the place of the ticks, it says that a word with the time follows.
    pub(in crate::journal) const HAS_TIME: u64 = 1 << 31;

    /// The head of a state's entry, or `None` if an id is too large for the short form.
    #[inline(always)]
    pub fn new(site: SiteId, value: ValueId) -> Option<Self> {
        let [site, value] = [site.0, value.0].map(u64::from);
        (site < 1 << 14 && value < 1 << 13).then_some(Self(1 | site << 5 | value << 19))
    }

    #[inline(always)]
    pub(super) fn in_word(word: u64) -> Self {
        Self(word & u64::from(u32::MAX))
    }

    /// The same head, for an outermost operation.
    #[inline(always)]
    pub fn of_operation(self) -> Self {
        Self(self.0 | Self::OPERATION)
    }

    /// Whether it is the head of an operation.
    #[inline(always)]
    pub fn is_operation(self) -> bool {
        self.0 & Self::OPERATION != 0
    }

    /// The head of the matching exit.
    #[inline(always)]
    pub fn of_exit(self) -> Self {
        Self(self.0 | Self::EXIT)
    }

    #[inline(always)]
    pub(super) fn kind(self) -> Kind {
        if self.0 & Self::EXIT == 0 { Kind::Enter } else { Kind::Exit }
    }

    /// The record's first word.
    #[inline(always)]
    pub fn word(self, ticks: u64, payload_words: usize) -> u64 {
        ticks << 32 | self.0 | (payload_words as u64) << 3
    }

    /// Converts it to the head of a long record.
    #[inline(always)]
    pub fn widened(self) -> Head {
        let nesting = if self.is_operation() { Nesting::Outermost } else { Nesting::NoOperation };
        Head::new(self.kind(), SiteId(self.0 as u32 >> 5 & 0x3fff), self.0 as u32 >> 19)
            .with_nesting(nesting)
    }
}

/// What the short records that follow have in common, as the word of its record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Epoch(u64);

impl Epoch {
    /// An epoch that no record falls in.
    pub const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn of_ticks(ticks: u64) -> Self {
        Self(ticks >> 32 << 32)
    }

    #[inline(always)]
    pub fn of_sequence(sequence: u64) -> Self {
        Self((sequence / ShortHead::HAS_TIME) << 32 | Flag::Given as u64)
    }

    pub fn word(self) -> u64 {
        self.0 | (Kind::Epoch as u64) << 1
    }

    #[inline(always)]
    pub(super) fn in_word(word: u64) -> Self {
        Self(word & (u64::MAX << 32 | Flag::Given as u64))
    }

    /// Whether its records have given times, and no ticks.
    #[inline(always)]
    pub fn is_given(self) -> bool {
        self.0 & Flag::Given as u64 != 0
    }

    /// The ticks of the short record that starts with `word`.
    #[inline(always)]
    pub(super) fn ticks(self, word: u64) -> u64 {
        self.0 | word >> 32
    }

    /// Like `ticks`, for given times.
    #[inline(always)]
    pub(super) fn sequence(self, word: u64) -> u64 {
        (self.0 >> 32) * ShortHead::HAS_TIME + (word >> 32) % ShortHead::HAS_TIME
    }
}
