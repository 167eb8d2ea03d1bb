//! Reads Chrome's trace event format, as a stream.
//!
//! `elements` cuts the JSON into events, and `event` parses each. instr's `own` files state their
//! containers and are in time order. Any other file goes through `threads`, which sorts its events
//! on disk, `pairing`, which joins their ends, and `lanes`, which makes the slices nest.

mod elements;
mod event;
mod lanes;
mod own;
mod pairing;
mod threads;

use std::io::{BufReader, Read};

pub use elements::is_json;
pub use own::{LINK_END_CATEGORY, NAME_FIELD, OWN_METADATA, PARENT_FIELD, ROW_FIELD};

use super::builder::Builder;
use super::tracks::Tracks;
use super::{ReadError, Reading, RepairKind};
use elements::Elements;
use event::TraceEvent;
use own::OwnFile;
use threads::Threads;

enum Importer {
    Own(OwnFile),
    Foreign(Box<Threads>),
}

pub(super) fn read(text: impl Read, tracks: Tracks<'_, '_>) -> Result<Reading, ReadError> {
    let mut elements = Elements::open(BufReader::with_capacity(64 << 10, text))?;
    let (mut builder, mut importer) = (Builder::new(tracks), None);
    while let Some(element) = elements.next(&mut builder.tracks.log)? {
        let event = match TraceEvent::parse(element, &mut builder.tracks.log) {
            Ok(event) => event,
            Err(fault) => {
                let detail = format_args!("{fault}; the event is skipped");
                builder.tracks.log.add(RepairKind::BadEvent, detail);
                continue;
            }
        };
        match importer.get_or_insert_with(|| match own::is_own_metadata(&event) {
            true => Importer::Own(OwnFile::default()),
            false => Importer::Foreign(Box::default()),
        }) {
            Importer::Own(file) => file.take(&event, &mut builder)?,
            Importer::Foreign(threads) => threads.take(event, builder.tracks.log.line)?,
        }
    }
    if let Some(Importer::Foreign(threads)) = importer {
        threads.finish(elements.is_closed(), &mut builder)?;
    }
    builder.finish()
}
