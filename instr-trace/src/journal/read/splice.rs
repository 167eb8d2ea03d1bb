//! Joins a checkpoint and the blocks after it into the blocks of an ordinary journal.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::quiet::LastCalls;
use super::renumber::Renumbering;
use super::source::{Copies, Extent, Source};
use super::stretch::Remains;
use crate::journal::format::block::{Header, Stream, WINDOW_BYTES};
use crate::journal::format::checkpoint::{Checkpoint, Position};
use crate::journal::format::entry::Tag;
use crate::journal::format::entry_frame::entries_in;
use crate::journal::format::record::{self, RecordCursor, StampedRecord};
use crate::journal::{Context, Head, Kind, Stamp};
use crate::model::SiteId;
use crate::os::counter::Reading;

/// A thread counts as quiet if it has fewer blocks than this after the checkpoint.
const QUIET_BLOCKS: usize = 3;

struct Splicer {
    copies: Arc<Copies>,
    blocks: Vec<Extent>,
    ids: Renumbering,
}

/// Returns the catalog's block and then the others. `source` is changed to hold them. With no
/// checkpoint, the stretch is the whole run.
pub(super) fn splice(
    source: &mut Source<'_>,
    start: Option<Checkpoint<'_>>,
    streams: &BTreeMap<Stream, Remains>,
) -> io::Result<Vec<Extent>> {
    let mut splicer = Splicer {
        copies: Copies::beside(source.journal)?,
        blocks: Vec::new(),
        ids: Renumbering::new(),
    };
    let (mut bytes, checkpoint) = (Vec::new(), &start.unwrap_or_default());
    splicer.ids.define(checkpoint.entries);
    for (&stream, remains) in streams {
        let Position { index: first, offset } = checkpoint.position(stream.0);
        for (&index, block) in remains.blocks.range(first..) {
            block.read(source, &mut bytes)?;
            let (body, skipped) =
                (&bytes[Header::BYTES..], if index == first { offset } else { 0 });
            match stream {
                Stream::CATALOG => splicer.ids.define(body.get(skipped..).unwrap_or_default()),
                _ => splicer.copy_block((stream, index.saturating_add(1)), body, skipped)?,
            }
        }
    }
    start.map_or(Ok(()), |start| splicer.add_checkpoint(&start))?;
    let last_calls = LastCalls::before(checkpoint);
    for (&stream, remains) in streams.range(Stream(1)..) {
        let position = checkpoint.position(stream.0);
        if remains.blocks.range(position.index..).count() < QUIET_BLOCKS {
            let earlier = records_before(source, remains, position)?;
            let is_defined = |it: &StampedRecord<'_>| splicer.ids.has(it.context.container);
            let records = Vec::from_iter(StampedRecord::all_in(&earlier).filter(is_defined));
            splicer.add_records(stream, StampedRecord::all_in(&last_calls.among(&records)))?;
        }
    }
    let catalog = splicer.copies.add(header_of(Stream::CATALOG, 0), &splicer.ids.catalog)?;
    source.copies = Some(splicer.copies);
    Ok([vec![catalog], splicer.blocks].concat())
}

/// A window's header, since that needs no checksum.
fn header_of(stream: Stream, index: u32) -> Header {
    Header { index, ..Header::of_window(stream, Reading::default(), WINDOW_BYTES) }
}

/// What is left of a stream before `position`: of that block, and of the one before it.
fn records_before(
    source: &Source<'_>,
    remains: &Remains,
    position: Position,
) -> io::Result<Vec<u8>> {
    let (mut records, mut bytes) = (Vec::new(), Vec::new());
    for index in position.index.saturating_sub(1)..=position.index {
        if let Some(block) = remains.blocks.get(&index).or(remains.left.get(&index)) {
            block.read(source, &mut bytes)?;
            let end = if index == position.index { position.offset } else { usize::MAX };
            records.extend(bytes[Header::BYTES..].iter().take(end));
        }
    }
    Ok(records)
}

impl Splicer {
    /// Adds a block that comes before all others of its stream.
    fn add_records<'a>(
        &mut self,
        stream: Stream,
        records: impl Iterator<Item = StampedRecord<'a>>,
    ) -> io::Result<()> {
        let mut out = vec![0; Header::BYTES];
        records.for_each(|record| self.ids.append(&record, &mut out));
        self.blocks.push(self.copies.add(header_of(stream, 0), &out)?);
        Ok(())
    }

    /// Adds the checkpoint's records, and one that says when the stretch begins.
    fn add_checkpoint(&mut self, checkpoint: &Checkpoint<'_>) -> io::Result<()> {
        let mut entries = entries_in(checkpoint.entries).flatten();
        let since = match entries.any(|entry| entry.bytes[0] == Tag::Simulated as u8) {
            true => Stamp::Given(checkpoint.since.given, 0),
            false => Stamp::Ticks(checkpoint.since.ticks),
        };
        let (kind, context) = (Kind::Checkpoint, Context::default());
        let head = Head::new(kind, SiteId::UNKNOWN, 0);
        let start = StampedRecord { kind, head, stamp: since, context, payload: &[] };
        let records = StampedRecord::all_in(checkpoint.records).chain([start]);
        let at_start = |it| StampedRecord { stamp: since, ..it };
        self.add_records(
            Stream::CHECKPOINTS,
            records.map(|it| if it.kind == kind { at_start(it) } else { it }),
        )
    }

    /// Copies the records after the first `skipped` bytes. Short records with ticks stay short.
    fn copy_block(
        &mut self,
        (stream, index): (Stream, u32),
        body: &[u8],
        skipped: usize,
    ) -> io::Result<()> {
        let (mut out, mut cursor) = (vec![0; Header::BYTES], RecordCursor::default());
        let (mut context, mut epoch, mut end) = (None, None, 0);
        while let Some(raw) = cursor.next(body) {
            let bytes = record::without_context(&body[end..cursor.offset()]);
            end = cursor.offset();
            if end <= skipped {
                continue;
            }
            if context.replace(raw.context) != Some(raw.context) {
                let container = self.ids.container(raw.context.container);
                record::append_to(&mut out, &Context { container, ..raw.context }.words(), &[]);
            }
            if epoch.replace(cursor.epoch()) != Some(cursor.epoch()) {
                record::append_to(&mut out, &[cursor.epoch().word()], &[]);
            }
            match StampedRecord::new(&raw, body) {
                // A short record may have its given time from one that was skipped.
                record if Renumbering::changes(&record) || cursor.epoch().is_given() => {
                    self.ids.append(&record, &mut out)
                }
                _ => out.extend_from_slice(bytes),
            }
        }
        // What is malformed is reported when the copy is read.
        out.extend_from_slice(record::without_context(&body[end..]));
        self.blocks.push(self.copies.add(header_of(stream, index), &out)?);
        Ok(())
    }
}
