//! Reads a growing journal again and again, each time from where the last reading stopped.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;

use super::batch::{Runs, Visitor};
use super::decode::{BlockDecoder, ReadPosition};
use super::reader::{Calibration, Reader, Snapshot};
use super::source::{Extent, Source, find_headers};
use crate::journal::format::block::Stream;
use crate::journal::{FileHeader, Manifest, Store};
use crate::model::{Catalog, Time};

/// All readings use the first one's length of a tick, so that a record keeps its time. That must
/// stay within this part of the length that the whole journal gives.
const MAX_DRIFT: f64 = 1e-5;

/// How far a journal has been read. The journal must not be bounded.
#[derive(Default)]
pub(crate) struct Bookmark {
    /// The bytes that were searched for headers, and what was found there.
    length: u64,
    headers: Vec<Extent>,
    calibration: Option<Calibration>,
    blocks: BTreeMap<(Stream, u32), ReadBlock>,
}

/// A block, of which a later snapshot may have a longer copy.
struct ReadBlock {
    words: u32,
    next: ReadPosition,
    latest: Time,
}

/// The times of the records that were read for the first time.
pub(crate) struct NewRecords {
    pub earliest: Time,
    /// The time that all threads with new records have reached.
    pub reached: Time,
}

impl Bookmark {
    /// Like [`Reader::open`]. `None` if the times of the earlier readings have proved inexact.
    pub fn open<'a>(
        &mut self,
        journal: &'a Store,
        snapshot: Snapshot,
    ) -> io::Result<Option<(Reader<'a>, Manifest)>> {
        self.headers.extend(find_headers(journal, self.length, snapshot.length)?);
        self.length = snapshot.length;
        let place = |it: &Extent| (it.header.stream, it.header.index, it.is_sealed());
        self.headers.sort_by_key(|it| (place(it), Reverse(it.header.words)));
        self.headers.dedup_by_key(|it| place(it));
        let found = (FileHeader::read(journal, snapshot.length)?, self.headers.clone());
        let (mut reader, mut manifest) =
            Reader::of_extents(Source { journal, copies: None }, found, snapshot, None)?;
        let first = *self.calibration.get_or_insert(reader.calibration);
        let has_drifted = first.difference_from(reader.calibration) > MAX_DRIFT;
        reader.calibration = first;
        if !manifest.simulated {
            manifest.end = first.time(manifest.readings[1].ticks);
        }
        Ok((manifest.simulated || !has_drifted).then_some((reader, manifest)))
    }

    /// Shows `survey` the records that are new, in no particular order. `None` if there are none.
    pub fn read_new(
        &mut self,
        reader: &Reader<'_>,
        catalog: &Catalog,
        survey: &mut impl Visitor,
    ) -> io::Result<Option<NewRecords>> {
        let decoder = BlockDecoder::new(reader.calibration, catalog);
        let (mut bytes, mut runs) = (Vec::new(), Runs::new(1));
        let (mut earliest, mut reached) = (Time::MAX, BTreeMap::new());
        for block @ Extent { header, .. } in &reader.blocks {
            let unread =
                ReadBlock { words: 0, next: ReadPosition::start(header), latest: Time::ZERO };
            let read = self.blocks.entry((header.stream, header.index)).or_insert(unread);
            if read.words == header.words || !block.read_checked(&reader.source, &mut bytes)? {
                continue;
            }
            read.words = header.words;
            while let Some(keyed) = decoder.next(&mut read.next, &bytes) {
                survey.record(&keyed.record(&bytes))?;
                earliest = earliest.min(keyed.key.time);
                let key =
                    runs.visit_following(&decoder, (&mut read.next, &bytes), &keyed, survey)?;
                read.latest = read.latest.max(key.time);
                reached.insert(header.stream, key.time);
            }
        }
        Ok(reached.into_values().min().map(|reached| NewRecords { earliest, reached }))
    }

    /// Has `reader` skip the blocks whose records are all before `time`.
    pub fn skip_before(&self, time: Time, reader: &mut Reader<'_>) {
        reader.blocks.retain(|Extent { header, .. }| {
            let read = self.blocks.get(&(header.stream, header.index));
            read.is_none_or(|read| read.words != header.words || read.latest >= time)
        });
    }
}
