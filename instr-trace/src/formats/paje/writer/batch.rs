//! The fast path of the writer: lines of plain states, whose ends are rendered once and cached.

use super::super::aliases::Aliases;
use super::super::line::{Lines, two_digits};
use super::super::schema::RecordKind;
use super::Writer;
use crate::journal::Transition;
use crate::model::{Catalog, ContainerId, Event, ValueId};

const CACHE_SLOTS: usize = 1024;

/// The ids of the lines that begin and end a state.
const IDS: [[u8; 2]; 2] =
    [two_digits(RecordKind::PushState as u32), two_digits(RecordKind::PopState as u32)];

/// What follows the time on the lines that begin and end one state on one container.
#[derive(Clone, Copy)]
struct Suffix {
    key: (ContainerId, ValueId),
    bytes: [u8; 48],
    /// The length on the line that begins the state, and on the one that ends it, which has no value.
    lengths: [u8; 2],
}

impl Suffix {
    /// Writes to `lines` any definition that the state needs first.
    #[cold]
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
        let (mut bytes, mut length) = ([b' '; 48], 0);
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

impl Writer {
    pub(super) fn write_batch(
        &mut self,
        catalog: &Catalog,
        container: ContainerId,
        batch: &[Transition],
    ) {
        for &Transition { time, value, site, is_end } in batch {
            self.move_to(time);
            if is_end && self.locations {
                let state_type = catalog.values[value].owner;
                self.write(
                    &Event::Pop { container, state_type, site, data: None, call: None },
                    catalog,
                );
                continue;
            }
            let (key, lines) = ((container, value), &mut self.lines);
            let slot = container.0.wrapping_mul(31).wrapping_add(value.0) as usize % CACHE_SLOTS;
            let suffix = match &mut self.suffixes.0[slot] {
                Some(suffix) if suffix.key == key => suffix,
                other => other.insert(Suffix::new(key, &mut self.aliases, lines, catalog)),
            };
            self.begun_now += u64::from(!is_end);
            lines.text.with_room(
                #[inline(always)]
                |room| {
                    room.put(&IDS[usize::from(is_end)], 2);
                    lines.times.write(self.now, room);
                    room.put(&suffix.bytes, suffix.lengths[usize::from(is_end)]);
                    room.put(b"\n", 1);
                },
            );
        }
    }
}
