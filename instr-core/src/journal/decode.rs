//! Turns a block into records that are sorted by time, container path and sequence.

use std::ops::Range;

use super::block::Header;
use super::reader::Calibration;
use super::record::{self, Context, Head, Kind, Record, Stamp};
use crate::model::{Catalog, ContainerId, IdVec, Time};

/// A record's place in the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub time: Time,
    path: u32,
    pub sequence: u64,
}

/// A record, with its payload still in the block's bytes.
#[derive(Clone)]
pub(super) struct Placed {
    pub place: Place,
    kind: Kind,
    head: Head,
    context: Context,
    payload: Range<usize>,
}

impl Placed {
    #[inline]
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
    calibration: Calibration,
    paths: IdVec<ContainerId, u32>,
    sites: usize,
    types: usize,
    values: usize,
}

impl BlockDecoder {
    pub fn new(calibration: Calibration, catalog: &Catalog) -> Self {
        Self {
            calibration,
            paths: catalog.path_order(),
            sites: catalog.sites.len(),
            types: catalog.types.len(),
            values: catalog.values.len(),
        }
    }

    /// Visits the records in the order they were written. Returns how many were left out because
    /// they refer to something that isn't defined.
    #[inline]
    pub fn visit(&self, header: &Header, block: &[u8], mut visit: impl FnMut(Placed)) -> u64 {
        let (mut latest, mut undefined) = (0, 0);
        let mut sequence = u64::from(header.index) << 32;
        for framed in record::unframe(&block[Header::BYTES..]) {
            let is_defined = (framed.head.site().0 as usize) < self.sites
                && framed.has_known_subject(self.types, self.values);
            let Some(&path) = self.paths.get(framed.context.container).filter(|_| is_defined)
            else {
                undefined += 1;
                continue;
            };
            sequence += 1;
            let place = match framed.stamp {
                Stamp::Given(time, sequence) => Place { time, path, sequence },
                Stamp::Ticks(ticks) => {
                    // The counters of two cores may differ by a few ticks.
                    latest = ticks.max(latest);
                    Place { time: self.calibration.time(latest), path, sequence }
                }
            };
            let record::Framed { kind, head, context, payload, .. } = framed;
            visit(Placed { place, kind, head, context, payload });
        }
        undefined
    }

    pub fn sort_into(&self, header: &Header, block: &[u8], records: &mut Vec<Placed>) {
        records.clear();
        self.visit(header, block, |record| records.push(record));
        if !records.is_sorted_by_key(|record| record.place) {
            records.sort_by_key(|record| record.place);
        }
    }
}
