//! Checks that every kind of record, key and entry occurs in a committed journal. The tests in
//! `instr-cli/tests/survival` then ensure that every release can read it.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use super::block::{ALIGNMENT, BlockKind, Header, Stream, has_checksum};
use super::checkpoint::Checkpoint;
use super::definition::{FIELD_KINDS, ORIGINS, TYPE_KINDS};
use super::entry::{Entry, Tag};
use super::entry_frame::entries_in;
use super::fields::{Form, Key, Value, fields_in};
use super::file_header::FileHeader;
use super::record::{Flag, Head, Kind, Nesting, RecordCursor};
use crate::journal::Store;
use crate::model::{Definition, FieldValue};

const FLAGS: [Flag; 3] = [Flag::Given, Flag::Hidden, Flag::Clamped];

/// What has no type of its own.
#[derive(Debug)]
enum Shape {
    ShortRecord,
    ShortRecordWithGivenTime,
    LongPayload,
    LaterBlock,
    StoppedGrowing,
    Delivered,
    Bounded,
}

#[derive(Default)]
struct Vocabulary(BTreeSet<String>);

impl Vocabulary {
    fn add<T: Debug>(&mut self, words: impl IntoIterator<Item = T>) {
        let name = std::any::type_name::<T>().rsplit("::").next().unwrap();
        self.0.extend(words.into_iter().map(|word| format!("{name}::{word:?}")));
    }

    fn add_coded<T: Debug>(&mut self, from_code: fn(u8) -> Option<T>) {
        self.add((0..=u8::MAX).filter_map(from_code));
    }

    fn of_the_format() -> Self {
        let mut all = Self::default();
        all.add_coded(BlockKind::from_code);
        all.add_coded(Tag::from_code);
        all.add_coded(Kind::from_code);
        all.add_coded(Nesting::from_code);
        all.add_coded(Key::from_code);
        all.add_coded(Form::from_code);
        all.add(TYPE_KINDS);
        all.add(ORIGINS);
        all.add(FIELD_KINDS);
        all.add(FLAGS);
        all.add([Shape::ShortRecord, Shape::ShortRecordWithGivenTime]);
        all.add([Shape::LongPayload, Shape::LaterBlock]);
        all.add([Shape::StoppedGrowing, Shape::Delivered, Shape::Bounded]);
        all
    }

    fn add_journal(&mut self, bytes: &[u8]) {
        let store = Store::in_memory();
        store.write_at(bytes, 0).unwrap();
        let header = FileHeader::read(&store, bytes.len() as u64).unwrap().unwrap();
        self.add(header.lost.map(|_| Shape::StoppedGrowing));
        self.add(header.is_delivered.then_some(Shape::Delivered));
        self.add(header.is_bounded.then_some(Shape::Bounded));
        for block in (0..bytes.len()).step_by(ALIGNMENT as usize).map(|start| &bytes[start..]) {
            let Some(header) = block.first_chunk().and_then(Header::parse) else { continue };
            self.add([header.kind]);
            self.add((header.index > 0).then_some(Shape::LaterBlock));
            let body = &block[Header::BYTES..header.bytes() as usize];
            if header.kind != BlockKind::Window && !has_checksum(body, header.checksum) {
                continue;
            }
            match header.stream {
                Stream::CHECKPOINTS => self.add_records(Checkpoint::parse(body).unwrap().records),
                Stream::CATALOG => self.add_entries(body),
                _ => self.add_records(body),
            }
        }
    }

    fn add_entries(&mut self, body: &[u8]) {
        for entry in entries_in(body).flatten() {
            self.add(Tag::from_code(entry.bytes[0]));
            match Entry::decode(entry.bytes, drop) {
                Ok(Entry::Definition(Definition::Type(kind))) => {
                    self.add([kind.kind]);
                    self.add([kind.origin]);
                }
                Ok(Entry::Definition(Definition::Layout(layout))) => {
                    self.add(layout.fields.iter().map(|field| field.kind));
                }
                _ => {}
            }
        }
    }

    fn add_records(&mut self, body: &[u8]) {
        let (mut cursor, mut start) = (RecordCursor::default(), 0);
        while let Some(record) = cursor.next(body) {
            // The cursor passes over contexts and epochs.
            while body[start] & 1 == 0 {
                let head = Head(u64::from_le_bytes(*body[start..].first_chunk().unwrap()));
                let kind = Kind::from_code(head.kind_code()).unwrap();
                self.add([kind]);
                start += match kind {
                    Kind::Context => 16,
                    Kind::Epoch => 8,
                    _ => break,
                };
            }
            self.add((body[start] & 1 == 1).then(|| match record.head.has(Flag::Given) {
                true => Shape::ShortRecordWithGivenTime,
                false => Shape::ShortRecord,
            }));
            self.add((record.payload.len() >= 31 * 8).then_some(Shape::LongPayload));
            self.add([record.head.nesting()]);
            self.add(FLAGS.into_iter().filter(|&flag| record.head.has(flag)));
            start = record.payload.end;
            for field in fields_in(&body[record.payload]) {
                self.add([field.key]);
                self.add([form_of(field.value)]);
            }
        }
    }
}

fn form_of(value: Value<'_>) -> Form {
    match value {
        Value::Given(FieldValue::Unsigned(_)) => Form::Unsigned,
        Value::Given(FieldValue::Signed(_)) => Form::Signed,
        Value::Given(FieldValue::Single(_)) => Form::Single,
        Value::Given(FieldValue::Double(_)) => Form::Double,
        Value::Given(FieldValue::Text(_)) => Form::Text,
        Value::Given(FieldValue::None) => Form::None,
        Value::Any => Form::Any,
        Value::Missing => Form::Missing,
    }
}

fn paths_in(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn all_that_the_format_can_hold_is_in_a_committed_journal() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../instr-cli/tests/survival");
    let files = ["version-1", "version-2"]
        .into_iter()
        .flat_map(|version| paths_in(fixtures.join(version)))
        .filter(|path| path.is_dir())
        .flat_map(paths_in);
    let mut found = Vocabulary::default();
    for path in files.filter(|path| path.to_string_lossy().ends_with(".journal.gz")) {
        let mut bytes = Vec::new();
        GzDecoder::new(File::open(path).unwrap()).read_to_end(&mut bytes).unwrap();
        found.add_journal(&bytes);
    }
    let all = Vocabulary::of_the_format();
    let lacking: Vec<_> = all.0.difference(&found.0).collect();
    assert!(lacking.is_empty(), "add a journal that has {lacking:?}");
}
