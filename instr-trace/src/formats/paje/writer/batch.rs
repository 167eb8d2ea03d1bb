//! The fast path of the writer: lines of plain states, whose ends are rendered once and cached.

use std::io;

use super::super::aliases::Aliases;
use super::super::line::Lines;
use super::super::schema::RecordKind;
use super::Writer;
use crate::journal::Transition;
use crate::model::{Catalog, ContainerId, ValueId};
use crate::order::Sink;

const CACHE_SLOTS: usize = 1024;

/// The ids of the lines that begin and end a state.
const IDS: [[u8; 2]; 2] = [two_digits(RecordKind::PushState), two_digits(RecordKind::PopState)];

const fn two_digits(record: RecordKind) -> [u8; 2] {
    [b'0' + record as u8 / 10, b'0' + record as u8 % 10]
}

/// What follows the time on the lines that begin and end one state on one container.
#[derive(Clone, Copy)]
struct Suffix {
    key: (ContainerId, ValueId),
    bytes: [u8; 36],
    /// The length on the line that begins the state, and on the one that ends it, which has no value.
    lengths: [u8; 2],
}

impl Suffix {
    /// The state must have been written, and so is defined.
    fn new(
        key: (ContainerId, ValueId),
        aliases: &mut Aliases,
        lines: &mut Lines,
        catalog: &Catalog,
    ) -> Self {
        let (container, value) = key;
        let placed = aliases.on(container, catalog.values[value].owner, lines, catalog);
        aliases.need_value(placed, value, lines, catalog);
        let tokens =
            [aliases.alias(placed), aliases.container(container), aliases.value(placed, value)];
        let (mut bytes, mut length) = ([b' '; 36], 0);
        let [_, end, beginning] = tokens.map(|token| {
            let digits = token.digits().as_bytes();
            bytes[length + 1..][..digits.len()].copy_from_slice(digits);
            length += 1 + digits.len();
            length as u8
        });
        Self { key, bytes, lengths: [beginning, end] }
    }
}

/// Direct-mapped cache of line suffixes.
#[derive(Clone)]
pub(super) struct Suffixes(Box<[Option<Suffix>; CACHE_SLOTS]>);

impl Default for Suffixes {
    fn default() -> Self {
        Self(Box::new([None; CACHE_SLOTS]))
    }
}

#[inline(always)]
fn slot_of((container, value): (ContainerId, ValueId)) -> usize {
    container.0.wrapping_mul(31).wrapping_add(value.0) as usize % CACHE_SLOTS
}

impl Writer {
    pub(super) fn write_batch(
        &mut self,
        catalog: &Catalog,
        mut batch: &[Transition],
    ) -> io::Result<()> {
        loop {
            batch = &batch[self.write_cached(batch)..];
            let Some(next) = batch.split_off_first() else { return self.flush_if_full() };
            self.event(catalog, next.time, &next.event(catalog))?;
            let key = (next.container, next.value);
            let cached = &mut self.suffixes.0[slot_of(key)];
            if cached.is_none_or(|suffix| suffix.key != key) {
                *cached = Some(Suffix::new(key, &mut self.aliases, &mut self.lines, catalog));
            }
        }
    }

    /// Writes the first of `batch`, while their suffixes are cached and their second stays the same.
    /// Returns how many those are.
    #[inline(never)]
    fn write_cached(&mut self, batch: &[Transition]) -> usize {
        let second = self.lines.times.second_of(self.now).filter(|_| !self.locations);
        let Some((second, mut now)) = second else { return 0 };
        let (suffixes, mut begun_now) = (&*self.suffixes.0, self.begun_now);
        let count = self.lines.text.with_rooms(
            batch,
            #[inline(always)]
            |&Transition { time, container, value, is_end, .. }, room| {
                let key = (container, value);
                let suffix = suffixes[slot_of(key)].as_ref().filter(|suffix| suffix.key == key);
                let (Some(suffix), Some(nanos)) = (suffix, second.nanos(time)) else {
                    return false;
                };
                // The times of a coarse clock are equal at random, so a branch would be slow.
                let earlier = std::hint::select_unpredictable(nanos == now, begun_now, 0);
                (now, begun_now) = (nanos, earlier + u64::from(!is_end));
                room.put(&IDS[usize::from(is_end)], 2);
                second.write(nanos, room);
                room.put(&suffix.bytes, suffix.lengths[usize::from(is_end)]);
                room.put(b"\n", 1);
                true
            },
        );
        (self.now, self.begun_now) = (second.at(now), begun_now);
        count
    }
}
