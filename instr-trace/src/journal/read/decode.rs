//! Turns a block into records that have their places: time, container path and sequence.

use std::ops::Range;

use super::reader::Calibration;
use crate::journal::format::block::Header;
use crate::journal::format::record::{self, Context, Head, Kind, Record, Stamp, Subject, Unframer};
use crate::model::{Catalog, ContainerId, IdVec, SiteId, Time, TypeId, TypeKind, ValueId};

/// A record's place in the trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub time: Time,
    path: u32,
    pub sequence: u64,
}

impl Place {
    pub const LAST: Self = Self { time: Time::MAX, path: u32::MAX, sequence: u64::MAX };

    /// As `>`, but the time nearly always decides.
    #[inline(always)]
    pub fn is_after(self, other: Self) -> bool {
        self.time > other.time
            || self.time == other.time && (self.path, self.sequence) > (other.path, other.sequence)
    }
}

/// A record, with its payload still in the block's bytes.
#[derive(Clone)]
pub(super) struct Placed {
    pub place: Place,
    kind: Kind,
    pub head: Head,
    context: Context,
    payload: Range<usize>,
}

impl Placed {
    #[inline(always)]
    pub fn record<'a>(&self, block: &'a [u8]) -> Record<'a> {
        let payload = &block[Header::BYTES..][self.payload.clone()];
        Record {
            kind: self.kind,
            head: self.head,
            time: self.place.time,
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
    /// The kinds of their types.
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
    pub fn next(&self, at: &mut Bookmark, block: &[u8]) -> Option<Placed> {
        loop {
            let framed = at.unframer.next(&block[Header::BYTES..])?;
            let is_defined = self.is_plain.contains(framed.head.site())
                && match framed.kind.subject() {
                    Subject::None => true,
                    Subject::Value(kind) => self.values.get(framed.head.value()) == Some(&kind),
                    Subject::Type(kind) => self.types.get(framed.head.type_id()) == Some(&kind),
                };
            let Some(&path) = self.paths.get(framed.context.container).filter(|_| is_defined)
            else {
                at.undefined += 1;
                continue;
            };
            at.sequence += 1;
            let place = match framed.stamp {
                Stamp::Given(time, sequence) => Place { time, path, sequence },
                Stamp::Ticks(ticks) => {
                    // The counters of two cores may differ by a few ticks.
                    at.latest = ticks.max(at.latest);
                    Place { time: self.calibration.time(at.latest), path, sequence: at.sequence }
                }
            };
            let record::Framed { kind, head, context, payload, .. } = framed;
            return Some(Placed { place, kind, head, context, payload });
        }
    }

    /// The block with its records in the order of their places.
    pub fn sorted(&self, header: &Header, block: &[u8]) -> Vec<u8> {
        let mut at = Bookmark::start(header);
        let mut records: Vec<Placed> = std::iter::from_fn(|| self.next(&mut at, block)).collect();
        records.sort_by_key(|record| record.place);
        let mut sorted = Copies::new();
        records.iter().for_each(|record| sorted.add(record, block));
        sorted.block
    }
}

/// How far a block has been read.
#[derive(Clone, Copy, Default)]
pub(super) struct Bookmark {
    pub unframer: Unframer,
    pub latest: u64,
    pub sequence: u64,
    /// How many records were left out because they refer to something that isn't defined.
    undefined: u64,
}

impl Bookmark {
    pub fn start(header: &Header) -> Self {
        Self { sequence: u64::from(header.index) << 32, ..Self::default() }
    }

    /// How many records were skipped because their kind is unknown.
    pub fn skipped(&self) -> u64 {
        self.unframer.skipped.into()
    }

    /// Once `block` is read: how many records were left out. What makes no sense counts as one.
    pub fn unreadable(&self, block: &[u8]) -> u64 {
        self.undefined + u64::from(!self.unframer.is_at_end(&block[Header::BYTES..]))
    }
}

/// A block of records that keep the places they had in other blocks. Its header is blank.
pub(super) struct Copies {
    pub block: Vec<u8>,
    context: Option<Context>,
}

impl Copies {
    pub fn new() -> Self {
        Self { block: vec![0; Header::BYTES], context: None }
    }

    pub fn add(&mut self, placed: &Placed, from: &[u8]) {
        let Record { head, time, context, payload, .. } = placed.record(from);
        if self.context.replace(context) != Some(context) {
            record::append_to(&mut self.block, &context.words(), &[]);
        }
        record::frame(head, Stamp::Given(time, placed.place.sequence), payload.len(), |words| {
            record::append_to(&mut self.block, words, payload);
        });
    }
}
