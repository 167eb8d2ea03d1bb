//! Decodes a block into records with their sort keys: time, container path and sequence number.

use std::ops::Range;

use smallvec::SmallVec;

use super::reader::Calibration;
use crate::journal::format::block::Header;
use crate::journal::format::record::{
    self, Context, Head, Kind, Record, RecordCursor, Stamp, Subject,
};
use crate::model::{Catalog, ContainerId, IdVec, SiteId, Time, TypeId, TypeKind, ValueId};
use crate::spill::{self, Spilled, Words};

/// Gives the order of records in the trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SortKey {
    pub time: Time,
    pub path: u32,
    pub sequence: u64,
}

impl SortKey {
    pub const LAST: Self = Self { time: Time::MAX, path: u32::MAX, sequence: u64::MAX };

    /// The same as `>`, but faster where the times differ, as they nearly always do.
    #[inline(always)]
    pub fn is_after(self, other: Self) -> bool {
        self.time > other.time
            || self.time == other.time && (self.path, self.sequence) > (other.path, other.sequence)
    }
}

/// A record, with its payload still in the block's bytes.
#[derive(Clone)]
pub(super) struct KeyedRecord {
    pub key: SortKey,
    kind: Kind,
    pub head: Head,
    context: Context,
    payload: Range<usize>,
}

impl KeyedRecord {
    pub fn to_owned(&self, block: &[u8]) -> OwnedRecord {
        let Record { kind, head, context, payload, .. } = self.record(block);
        OwnedRecord { key: self.key, kind, head, context, payload: SmallVec::from_slice(payload) }
    }

    #[inline(always)]
    pub fn record<'a>(&self, block: &'a [u8]) -> Record<'a> {
        let payload = &block[Header::BYTES..][self.payload.clone()];
        Record {
            kind: self.kind,
            head: self.head,
            time: self.key.time,
            context: self.context,
            payload,
        }
    }
}

pub(super) struct BlockDecoder {
    pub calibration: Calibration,
    paths: IdVec<ContainerId, u32>,
    /// Whether each site is that of a plain state.
    pub is_plain: IdVec<SiteId, bool>,
    types: IdVec<TypeId, TypeKind>,
    /// The kind of each value's type.
    pub values: IdVec<ValueId, TypeKind>,
}

impl BlockDecoder {
    pub fn new(calibration: Calibration, catalog: &Catalog) -> Self {
        Self {
            calibration,
            paths: catalog.path_order(),
            is_plain: catalog.sites.map(|site| site.operation.is_none()),
            types: catalog.types.map(|kind| kind.kind),
            values: catalog.values.map(|value| catalog.types[value.owner].kind),
        }
    }

    /// The block's next record, in the order they were written.
    #[inline(always)]
    pub fn next(&self, at: &mut ReadPosition, block: &[u8]) -> Option<KeyedRecord> {
        loop {
            let mut raw = at.cursor.next(&block[Header::BYTES..])?;
            let is_defined = self.is_plain.contains(raw.head.site())
                && match raw.kind.subject() {
                    Subject::None => true,
                    Subject::Value(kind) => self.values.get(raw.head.value()) == Some(&kind),
                    Subject::Type(kind) => self.types.get(raw.head.type_id()) == Some(&kind),
                };
            let Some(&path) = self.paths.get(raw.context.container).filter(|_| is_defined) else {
                at.undefined += 1;
                continue;
            };
            at.sequence += 1;
            let key = match raw.stamp {
                Stamp::Given(time, sequence) => SortKey { time, path, sequence },
                Stamp::Ticks(ticks) => {
                    // The counters of two cores may differ by a few ticks.
                    at.latest = ticks.max(at.latest);
                    let backdated = raw.head.strip_backdated();
                    raw.head = backdated.unwrap_or(raw.head);
                    let ticks = if backdated.is_some() { ticks } else { at.latest };
                    SortKey { time: self.calibration.time(ticks), path, sequence: at.sequence }
                }
            };
            let record::RawRecord { kind, head, context, payload, .. } = raw;
            return Some(KeyedRecord { key, kind, head, context, payload });
        }
    }

    /// A copy of the block with its records sorted, and a blank header.
    pub fn sorted(&self, header: &Header, block: &[u8]) -> Vec<u8> {
        let mut at = ReadPosition::start(header);
        let mut records: Vec<KeyedRecord> =
            std::iter::from_fn(|| self.next(&mut at, block)).collect();
        records.sort_by_key(|record| record.key);
        let (mut sorted, mut last_context) = (vec![0; Header::BYTES], None);
        for keyed in &records {
            let Record { head, time, context, payload, .. } = keyed.record(block);
            if last_context.replace(context) != Some(context) {
                record::append_to(&mut sorted, &context.words(), &[]);
            }
            record::frame(head, Stamp::Given(time, keyed.key.sequence), payload.len(), |words| {
                record::append_to(&mut sorted, words, payload);
            });
        }
        sorted
    }
}

/// How far a block has been read.
#[derive(Clone, Copy, Default)]
pub(super) struct ReadPosition {
    pub cursor: RecordCursor,
    pub latest: u64,
    pub sequence: u64,
    /// How many records were left out because they refer to something that isn't defined.
    undefined: u64,
}

impl ReadPosition {
    pub fn start(header: &Header) -> Self {
        Self { sequence: u64::from(header.index) << 32, ..Self::default() }
    }

    /// How many records were skipped because their kind is unknown.
    pub fn skipped(&self) -> u64 {
        self.cursor.skipped.into()
    }

    /// How many records were left out, once `block` has been read. A malformed rest counts as one.
    pub fn unreadable(&self, block: &[u8]) -> u64 {
        self.undefined + u64::from(!self.cursor.is_at_end(&block[Header::BYTES..]))
    }
}

/// A record with its own copy of the payload, for sorting on disk.
pub(super) struct OwnedRecord {
    key: SortKey,
    kind: Kind,
    head: Head,
    context: Context,
    payload: SmallVec<[u8; 16]>,
}

impl OwnedRecord {
    pub fn key(&self) -> SortKey {
        self.key
    }

    pub fn record(&self) -> Record<'_> {
        let Self { key, kind, head, context, ref payload } = *self;
        Record { kind, head, time: key.time, context, payload }
    }
}

impl Spilled for OwnedRecord {
    fn write(&self, block: &mut Vec<u8>) {
        let SortKey { time, path, sequence } = self.key;
        spill::put(
            block,
            [time.bits(), spill::pair(path, self.kind as u32), sequence, self.head.0],
        );
        spill::put(block, self.context.words());
        spill::put_bytes(block, &self.payload);
    }

    #[inline]
    fn read(words: &mut Words<'_>) -> Self {
        let time = Time::from_bits(words.word()).unwrap_or_default();
        let (path, kind) = spill::unpair(words.word());
        Self {
            key: SortKey { time, path, sequence: words.word() },
            kind: Kind::from_code(kind as u8).expect("it was written from a kind"),
            head: Head(words.word()),
            context: Context::from_words([words.word(), words.word()]),
            payload: SmallVec::from_slice(words.bytes()),
        }
    }

    fn heap_bytes(&self) -> usize {
        self.payload.len()
    }
}
