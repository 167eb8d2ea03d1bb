//! Reads a journal as a later release would write it, with kinds and keys that this one lacks.

use super::block::checksum;
use super::record::Stamp;
use crate::journal::{
    Context, Entry, FileHeader, Head, Journal, Key, Kind, Payload, Reader, Record, Store, Timeline,
    Value, fields_in,
};
use crate::model::{FieldValue, SiteId, Time};
use crate::os::counter::TickSource;
use crate::report::Findings;

/// Returns the keys of each record that is read, and the findings.
fn read_back(is_newer: bool) -> (Vec<Vec<Key>>, String) {
    let mut payload = Payload::default();
    payload.put_unsigned(Key::Dst, 1);
    payload.put_coded(250, Value::Given(FieldValue::Text(&"long".repeat(100))));
    payload.put_coded(255, Value::Given(FieldValue::Signed(-70_000)));
    payload.put_float(Key::Flops, 2.0);

    let journal =
        Journal::start(Store::in_memory(), TickSource::OsClock, &Default::default()).unwrap();
    journal.define(&Entry::Simulated);
    let (mut window, context) = (None, Context::default());
    for (sequence, kind) in (0..).zip([Kind::Work as u8, 2, 255, Kind::Work as u8]) {
        let (head, stamp) = (Head::coded(kind, SiteId(0), 0), Stamp::Given(Time::ZERO, sequence));
        journal.append(&mut window, context, head, stamp, payload.bytes());
    }
    let (snapshot, store) = (journal.close(), journal.store());
    if is_newer {
        let mut header = [0; FileHeader::BYTES];
        store.read_at(&mut header, 0).unwrap();
        header[39] += 1;
        store.write_at(&header, 0).unwrap();
        store.write_at(&checksum(&header[..56]).to_le_bytes(), 56).unwrap();
    }

    let (reader, manifest) = Reader::open(&store, snapshot).unwrap();
    let timeline = Timeline::new(reader, &manifest.catalog, &mut ()).unwrap();
    let (mut keys, mut findings) = (Vec::new(), Findings::default());
    let collect = |record: &Record<'_>| {
        keys.push(fields_in(record.payload).map(|field| field.key).collect());
        Ok(())
    };
    timeline.for_each(collect).unwrap();
    timeline.report_damage(&mut findings);
    (keys, findings.iter().map(|(.., description)| description).collect())
}

#[test]
fn unknown_records_and_fields_are_skipped_and_reported() {
    let (keys, findings) = read_back(true);
    assert_eq!(keys, [[Key::Dst, Key::Flops]; 2]);
    assert!(findings.contains("skipped 2 records and 4 fields"), "{findings}");
}

#[test]
fn an_unknown_kind_is_damage_unless_a_later_release_wrote_it() {
    let (_, findings) = read_back(false);
    assert!(findings.contains("2 records that can't be read"), "{findings}");
}
