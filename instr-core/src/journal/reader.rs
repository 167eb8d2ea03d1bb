//! Finds the blocks of a journal, and reads its catalog stream.

use std::io;

use rustc_hash::FxHashMap;

use super::block::{self, ALIGNMENT, Header, Stream};
use super::{Entry, Output, Store, record};
use crate::model::{Catalog, Time};
use crate::options::Options;
use crate::os::counter::Reading;

/// What a journal says about its trace as a whole.
pub(crate) struct Manifest {
    pub catalog: Catalog,
    pub options: Options,
    pub outputs: Vec<Output>,
    pub simulated: bool,
    /// The tracer's time at `finish`, or 0 if it never got there.
    pub end: Time,
}

/// The part of a journal that is read.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot {
    pub length: u64,
    /// Whether some records are only in windows, as on a full disk. Otherwise windows are passed
    /// over, since threads may still be writing to them.
    pub needs_windows: bool,
}

/// Where a block's header and records lie.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub offset: u64,
    pub header: Header,
}

impl Extent {
    fn is_sealed(&self) -> bool {
        self.offset != self.header.home
    }

    pub fn read(&self, store: &Store, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.resize(self.header.bytes() as usize, 0);
        store.read_at(bytes, self.offset)
    }

    /// Reads the block, and tells whether it is as it was written.
    pub fn read_checked(&self, store: &Store, bytes: &mut Vec<u8>) -> io::Result<bool> {
        self.read(store, bytes)?;
        Ok(!self.is_sealed() || block::is_intact(bytes))
    }
}

/// Turns ticks into trace time.
#[derive(Clone, Copy)]
pub(super) struct Calibration {
    start: u64,
    seconds_per_tick: f64,
}

impl Calibration {
    fn between(first: Reading, last: Reading) -> Self {
        let seconds = last.nanos.saturating_sub(first.nanos) as f64 * 1e-9;
        let ticks = last.ticks.saturating_sub(first.ticks).max(1);
        Self { start: first.ticks, seconds_per_tick: seconds / ticks as f64 }
    }

    #[inline]
    pub fn time(self, ticks: u64) -> Time {
        let elapsed = ticks.wrapping_sub(self.start) as i64;
        Time::from_seconds(elapsed as f64 * self.seconds_per_tick).unwrap_or(Time::ZERO)
    }
}

/// The blocks of records of a journal.
pub(crate) struct Reader<'a> {
    pub(super) store: &'a Store,
    pub(super) blocks: Vec<Extent>,
    pub(super) calibration: Calibration,
}

impl<'a> Reader<'a> {
    pub fn open(store: &'a Store, snapshot: Snapshot) -> io::Result<(Self, Manifest)> {
        let first = read_file_header(store)?;
        let mut blocks = find_blocks(store, snapshot)?;
        let last = blocks.iter().map(|block| block.header.reading).max().unwrap_or(first);
        let calibration = Calibration::between(first, last);
        let catalog_blocks = blocks.partition_point(|block| block.header.stream == Stream::CATALOG);
        let mut manifest = read_manifest(store, blocks.drain(..catalog_blocks))?;
        if !manifest.simulated {
            manifest.end = calibration.time(last.ticks);
        }
        Ok((Self { store, blocks, calibration }, manifest))
    }
}

fn read_file_header(store: &Store) -> io::Result<Reading> {
    let mut bytes = [0; block::FILE_HEADER_BYTES];
    store.read_at(&mut bytes, 0)?;
    block::parse_file_header(&bytes)
}

/// All blocks, by stream and index. A window counts unless an intact block was sealed from it.
fn find_blocks(store: &Store, snapshot: Snapshot) -> io::Result<Vec<Extent>> {
    let Snapshot { length, needs_windows } = snapshot;
    let mut found = FxHashMap::default();
    let (mut offset, mut header, mut bytes) = (ALIGNMENT, [0; Header::BYTES], Vec::new());
    while offset + Header::BYTES as u64 <= length {
        store.read_at(&mut header, offset)?;
        let Some(header) =
            Header::parse(&header).filter(|header| offset + header.bytes() <= length)
        else {
            offset += ALIGNMENT;
            continue;
        };
        let (extent, key) = (Extent { offset, header }, (header.stream, header.index));
        // A window lies before the blocks that are sealed from it.
        if (needs_windows || extent.is_sealed())
            && (!found.contains_key(&key) || extent.read_checked(store, &mut bytes)?)
        {
            found.insert(key, extent);
        }
        offset += match extent.is_sealed() {
            true => header.bytes().next_multiple_of(ALIGNMENT),
            false => block::WINDOW_BYTES,
        };
    }
    let mut blocks: Vec<Extent> = found.into_values().collect();
    blocks.sort_by_key(|block| (block.header.stream, block.header.index));
    Ok(blocks)
}

/// Reads entries up to the first gap: ids are implicit, so nothing after it can be trusted.
fn read_manifest(store: &Store, blocks: impl Iterator<Item = Extent>) -> io::Result<Manifest> {
    let mut manifest = Manifest {
        catalog: Catalog::new(),
        options: Options::default(),
        outputs: Vec::new(),
        simulated: false,
        end: Time::ZERO,
    };
    let mut bytes = Vec::new();
    for (index, block) in (0..).zip(blocks) {
        if block.header.index != index || !block.read_checked(store, &mut bytes)? {
            break;
        }
        let records = &bytes[Header::BYTES..];
        let mut entries =
            record::unframe(records).map(|entry| Entry::decode(&records[entry.payload]));
        if !entries.all(|entry| entry.and_then(|entry| manifest.apply(entry)).is_some()) {
            break;
        }
    }
    Ok(manifest)
}

impl Manifest {
    fn apply(&mut self, entry: Entry) -> Option<()> {
        match entry {
            Entry::Definition(definition) => self.catalog.define(definition)?,
            Entry::Setting { name, value } => self.options.set(&name, &value).ok()?,
            Entry::Output(output) => self.outputs.push(output),
            Entry::Simulated => self.simulated = true,
            Entry::End(time) => self.end = time,
        }
        Some(())
    }
}
