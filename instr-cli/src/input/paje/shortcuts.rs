//! Most lines are pushes and pops that differ from an earlier one only in their time. What such a
//! line means is remembered, so that it needs neither splitting nor looking up.

use instr_trace::model::ValueId;
use rustc_hash::FxHashMap;
use wide::u8x16;

use super::lines::window_at;
use crate::input::tracks::TrackId;

const CAPACITY: usize = 50_000;

#[derive(Clone, Copy)]
pub(super) enum Shortcut {
    Push(TrackId, ValueId),
    Pop(TrackId),
}

/// A line without its time: the two bytes that it starts with, and all from the blank after the
/// time to the line break.
type Key = (u16, u64, u64, u64, u64);

pub(super) struct Shortcuts {
    known: FxHashMap<Key, Shortcut>,
    /// Spares most other kinds of record the attempt.
    may_be_known: [bool; 256],
}

impl Default for Shortcuts {
    fn default() -> Self {
        Self { known: FxHashMap::default(), may_be_known: [false; 256] }
    }
}

impl Shortcuts {
    /// The meaning of the line at `start`, its time, and where the next line starts.
    #[inline(always)]
    pub fn find(&self, block: &[u8], start: usize) -> Option<(Shortcut, f64, usize)> {
        let line = window_at(block, start);
        if !self.may_be_known[slot(line)] {
            return None;
        }
        let (key, time, length) = take_apart(line)?;
        Some((*self.known.get(&key)?, time, start + length))
    }

    /// Remembers the line at `start`, whose first field is its time, and which needed no repair.
    pub fn learn(&mut self, block: &[u8], start: usize, meaning: Shortcut) {
        let line = window_at(block, start);
        if self.known.len() < CAPACITY
            && let Some((key, ..)) = take_apart(line)
        {
            self.may_be_known[slot(line)] = true;
            self.known.insert(key, meaning);
        }
    }
}

#[inline(always)]
fn slot(line: &[u8; 64]) -> usize {
    line[0].wrapping_mul(16).wrapping_add(line[1]).into()
}

/// The key, the time and the length of a line with an id of one or two digits and a short rest.
#[inline(always)]
fn take_apart(line: &[u8; 64]) -> Option<(Key, f64, usize)> {
    const KEEP: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
    let places_of = |byte, start| {
        u8x16::new(*window_at(line, start)).cmp_eq(u8x16::splat(byte)).move_mask() as u32
    };
    let time = match line {
        [b'0'..=b'9', b'0'..=b'9', b' ', ..] => 3,
        [b'0'..=b'9', b' ', ..] => 2,
        _ => return None,
    };
    let digits = (places_of(b' ', time) | 1 << 16).trailing_zeros() as usize;
    let rest = time + digits;
    let breaks = places_of(b'\n', rest) | places_of(b'\n', rest + 16) << 16;
    if breaks == 0 || line[rest] != b' ' {
        return None;
    }
    let length = breaks.trailing_zeros() as usize + 1;
    let word = |bytes: &[u8], start| u64::from_le_bytes(*window_at(bytes, start));
    let kept = |offset| word(line, rest + offset) & word(KEEP.as_flattened(), 32 - length + offset);
    let key = (u16::from_le_bytes([line[0], line[1]]), kept(0), kept(8), kept(16), kept(24));
    // The slow path checks and repairs any other time.
    let is_ordinary = |time: &f64| time.is_sign_positive() && *time < 1e15;
    let time = fast_float2::parse(&line[time..rest]).ok().filter(is_ordinary)?;
    Some((key, time, rest + length))
}
