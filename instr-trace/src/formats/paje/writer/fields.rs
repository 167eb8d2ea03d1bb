//! The records that may add fields: sizes, extra data, call sites and waits.

use super::Writer;
use crate::formats::paje::header::Shape;
use crate::formats::paje::keys::message_prefix;
use crate::formats::paje::line::{Lines, TEXT_BYTES, Token};
use crate::formats::paje::model::{self, NOTE_TYPE};
use crate::formats::paje::schema::RecordKind;
use crate::model::{
    Arrow, CallEnd, Catalog, Color, ContainerId, Data, Dependency, FieldValue, LinkRecords, Note,
    OperationFields, SiteId, TypeId, ValueId,
};

/// Writes the fields that a record adds, as far as its layout has room for them.
struct Added<'a> {
    lines: &'a mut Lines,
    room: usize,
    /// The texts share what a line can hold.
    texts: usize,
}

impl<'a> Added<'a> {
    /// The record has `data`, and `others` more fields.
    #[inline]
    fn new(lines: &'a mut Lines, room: usize, data: &[FieldValue<'_>], others: usize) -> Self {
        let count = data.len() + others;
        if room < count {
            lines.note_altered(|| format!("a record with {count} extra fields"));
        }
        let texts = data.iter().filter(|value| matches!(value, FieldValue::Text(_))).count();
        Self { lines, room, texts }
    }

    #[inline]
    fn take_room(&mut self) -> bool {
        self.room.checked_sub(1).map(|left| self.room = left).is_some()
    }

    #[inline]
    fn number(&mut self, number: Option<impl Into<u64>>) {
        if let Some(number) = number
            && self.take_room()
        {
            self.lines.number(number.into());
        }
    }

    #[inline]
    fn values(&mut self, values: &[FieldValue<'_>]) {
        for &value in values {
            if self.take_room() {
                self.lines.value(value, TEXT_BYTES / self.texts.max(1));
            }
        }
    }
}

#[inline]
fn values_of(data: Option<Data<'_>>) -> &[FieldValue<'_>] {
    data.map_or(&[], |data| data.values)
}

impl Writer {
    #[inline]
    fn end_with(&mut self, room: usize, values: &[FieldValue<'_>]) {
        Added::new(&mut self.lines, room, values, 0).values(values);
        self.lines.end();
    }

    #[inline(never)]
    pub(super) fn push_with(
        &mut self,
        (container, value): (ContainerId, ValueId),
        operation: Option<OperationFields>,
        data: Option<Data<'_>>,
        catalog: &Catalog,
    ) {
        let OperationFields { bytes, communicator, root } =
            operation.filter(|_| self.sizes).unwrap_or_default();
        let shape = Shape {
            size: bytes.is_some() || communicator.is_some(),
            data: data.map(|data| data.layout),
            communicator: communicator.is_some(),
            root: root.is_some(),
            ..Shape::plain(RecordKind::PushState)
        };
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        let lines = self.start_with_value(layout.id, container, value, catalog);
        let others =
            usize::from(shape.size) + usize::from(shape.communicator) + usize::from(shape.root);
        let mut added = Added::new(lines, layout.added, values_of(data), others);
        added.number(bytes);
        if shape.size && bytes.is_none() {
            added.values(&[FieldValue::None]);
        }
        added.values(values_of(data));
        added.number(communicator);
        added.number(root.map(|root| root.0));
        lines.end();
    }

    #[inline(never)]
    pub(super) fn pop_with(
        &mut self,
        (container, kind, site): (ContainerId, TypeId, SiteId),
        data: Option<Data<'_>>,
        call: Option<&CallEnd>,
        catalog: &Catalog,
    ) {
        let location = self.locations && !catalog.sites[site].file.is_empty();
        let has_caller = catalog.has_caller(site);
        if has_caller && !std::mem::replace(self.has_note.grow_to(site), true) {
            let texts = model::site_texts(site, &catalog.sites[site]).unwrap_or_default();
            self.write_note(model::SITE_FIELDS, &texts, catalog);
        }
        let dependency =
            call.and_then(|call| call.dependency).filter(|it| self.aliases.has(it.cause));
        let calls = call.map(|call| call.calls).filter(|&calls| calls != 1);
        let shape = Shape {
            data: data.map(|data| data.layout),
            location,
            wait: dependency.is_some(),
            calls: calls.is_some(),
            site: has_caller,
            ..Shape::plain(RecordKind::PopState)
        };
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        self.start(layout.id, container, kind, catalog);
        let others = 2 * usize::from(location) + usize::from(has_caller);
        let mut added = Added::new(&mut self.lines, layout.added, values_of(data), others);
        added.texts += usize::from(location);
        added.values(values_of(data));
        if location {
            let site = &catalog.sites[site];
            added.values(&[FieldValue::Text(&site.file), FieldValue::Unsigned(site.line.into())]);
        }
        added.number(has_caller.then_some(site.0));
        if let Some((call, Dependency { kind, cause, since, until })) = call.zip(dependency) {
            if added.take_room() {
                let line = added.lines.raw(" ").raw(model::wait_word(kind));
                line.slash_token(self.aliases.container(cause)).slash_time(until);
                (since != call.entered).then(|| line.slash_time(since));
            } else {
                added.lines.note_altered(|| "a wait beside that many extra fields".into());
            }
        }
        let room = added.room;
        self.end_with(room, calls.map(FieldValue::Unsigned).as_slice());
    }

    pub(super) fn instant(
        &mut self,
        (container, value): (ContainerId, ValueId),
        data: Option<Data<'_>>,
        catalog: &Catalog,
    ) {
        let shape =
            Shape { data: data.map(|data| data.layout), ..Shape::plain(RecordKind::NewEvent) };
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        self.start_with_value(layout.id, container, value, catalog);
        self.end_with(layout.added, values_of(data));
    }

    /// A link that was read from a file keeps the owner, the key and the fields of its `records`.
    #[inline(never)]
    pub(super) fn link(
        &mut self,
        record: RecordKind,
        arrow: &Arrow,
        records: Option<&LinkRecords<'_>>,
        catalog: &Catalog,
    ) {
        let is_start = record == RecordKind::StartLink;
        self.begun_now += u64::from(is_start);
        let key = records.and_then(|records| records.key);
        let has_size = is_start && key.is_none() && (self.sizes || arrow.message.is_none());
        let bytes = arrow.bytes().filter(|_| has_size);
        let posted = bytes.and(arrow.message).map(|message| message.posted);
        let data = records.and_then(|records| records.data[usize::from(!is_start)]);
        let shape = Shape {
            size: bytes.is_some(),
            data: data.map(|data| data.layout),
            posted: posted.is_some(),
            ..Shape::plain(record)
        };
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        let owner = records.map_or(ContainerId::ROOT, |records| records.owner);
        let (aliases, lines) = (&mut self.aliases, &mut self.lines);
        let kind = catalog.values[arrow.value].owner;
        let kind = aliases.link(kind, [owner, arrow.from, arrow.to], lines, catalog);
        aliases.need_value(kind, arrow.value, lines, catalog);
        let tokens = [
            aliases.alias(kind),
            aliases.container(owner),
            aliases.value(kind, arrow.value),
            aliases.container(if is_start { arrow.from } else { arrow.to }),
        ];
        let line = lines.record(layout.id, self.now, tokens);
        match (key, message_prefix(arrow, catalog)) {
            (Some(key), _) => _ = line.name(key),
            (None, Some(numbers)) => line.text.with_room(|room| {
                room.put(b" ", 1);
                for number in numbers {
                    room.signed(number);
                    room.put(b"_", 1);
                }
                room.number(arrow.number);
            }),
            (None, None) => _ = line.raw(" ").raw(self.keys.of(arrow, catalog)),
        }
        if let Some(bytes) = bytes {
            line.number(bytes);
        }
        if let Some(posted) = posted {
            line.time(line.times.round(posted));
        }
        self.end_with(layout.added, values_of(data));
    }

    #[cold]
    pub(super) fn note(&mut self, note: &Note, catalog: &Catalog) {
        let alias = |container| match self.aliases.has(container) {
            true => self.aliases.container(container).digits().into(),
            false => "NA".into(),
        };
        if let Some((names, texts)) = model::fields_of(note, catalog, alias) {
            self.write_note(names, &texts, catalog);
            self.may_end_with_note = self.layouts.is_foreign || !matches!(note, Note::Role(..));
        }
    }

    #[cold]
    fn write_note(&mut self, names: &'static [&'static str], texts: &[String], catalog: &Catalog) {
        if self.notes == 0 {
            self.lines.start(RecordKind::DefineEventType as u32);
            self.lines.name(NOTE_TYPE).token(&Token::ZERO).name(NOTE_TYPE).end();
        }
        self.notes += 1;
        let shape = Shape { note: names, ..Shape::plain(RecordKind::DefineEntityValue) };
        let (layout, name) =
            (self.layouts.get(shape, &mut self.lines, catalog), format!("INSTR_{}", self.notes));
        self.lines.start(layout.id).name(&name).name(NOTE_TYPE).name(&name).color(Color::WHITE);
        // A name that has to be changed is reported where it is defined.
        let altered = self.lines.altered.take();
        for (index, text) in texts.iter().enumerate() {
            let is_last = index + 1 == texts.len();
            self.lines
                .value(FieldValue::Text(text), if is_last { TEXT_BYTES } else { TEXT_BYTES / 8 });
        }
        self.lines.altered = altered;
        self.lines.end();
    }
}
