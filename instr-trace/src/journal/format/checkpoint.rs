//! A checkpoint of a bounded journal: all that the records after it need of those before it.
//!
//! It is the body of a block. Five words come first: the fields of [`Since`], the number of
//! forgotten items, the number of streams, and the bytes of entries. Then come one [`Position`] for
//! each stream, the entries of the catalog, and records.

use super::block::words;
use crate::model::Time;

/// How far a stream had come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    /// The index of a block.
    pub index: u32,
    /// An offset in the body of that block.
    pub offset: usize,
}

/// No record after these times comes before the checkpoint.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Since {
    pub ticks: u64,
    /// For the times that the program gives.
    pub given: Time,
}

/// The default is that of a journal's start.
#[derive(Clone, Copy, Default)]
pub(crate) struct Checkpoint<'a> {
    pub since: Since,
    /// How many open items and counts were dropped so far for lack of room.
    pub forgotten: u64,
    positions: &'a [[u8; 8]],
    pub entries: &'a [u8],
    pub records: &'a [u8],
}

impl<'a> Checkpoint<'a> {
    const FIXED_BYTES: usize = 5 * 8;

    /// Writes all that comes before the entries.
    pub fn begin(
        out: &mut Vec<u8>,
        (since, forgotten): (Since, u64),
        positions: impl ExactSizeIterator<Item = Position>,
        entry_bytes: usize,
    ) {
        let streams = positions.len() as u64;
        let fixed = [since.ticks, since.given.bits(), forgotten, streams, entry_bytes as u64];
        let positions = positions.map(|it| u64::from(it.index) << 32 | (it.offset as u64 / 8));
        out.extend(fixed.into_iter().chain(positions).flat_map(u64::to_le_bytes));
    }

    pub fn parse(body: &'a [u8]) -> Option<Self> {
        let (fixed, rest) = body.split_at_checked(Self::FIXED_BYTES)?;
        let [ticks, given, forgotten, streams, entry_bytes] = words(fixed);
        let (positions, rest) = rest.split_at_checked(streams.checked_mul(8)?.try_into().ok()?)?;
        let (entries, records) = rest.split_at_checked(entry_bytes.try_into().ok()?)?;
        let since = Since { ticks, given: Time::from_bits(given)? };
        Some(Self { since, forgotten, positions: positions.as_chunks().0, entries, records })
    }

    /// A stream that began later is at its start.
    pub fn position(&self, stream: u32) -> Position {
        let word = self.positions.get(stream as usize).map_or(0, |it| u64::from_le_bytes(*it));
        Position { index: (word >> 32) as u32, offset: word as u32 as usize * 8 }
    }
}
