//! The records that may add fields: sizes, extra data, call sites and waits.

use smallvec::SmallVec;

use super::Writer;
use crate::formats::paje::header::Shape;
use crate::formats::paje::line::{TEXT_BYTES, Token};
use crate::formats::paje::model::{self, NOTE_TYPE};
use crate::formats::paje::schema::RecordKind;
use crate::model::{
    Arrow, CallEnd, Catalog, Color, ContainerId, Data, Dependency, FieldValue, LinkRecords, Note,
    OperationFields, SiteId, TypeId, ValueId,
};

/// The values of the fields that a record adds.
type Added<'a> = SmallVec<[FieldValue<'a>; 8]>;

impl Writer {
    /// Writes as many of `values` as the layout has room for.
    fn add_fields(&mut self, room: usize, values: &[FieldValue<'_>]) {
        if room < values.len() {
            self.lines.note_altered(|| format!("a record with {} extra fields", values.len()));
        }
        let texts = values.iter().filter(|value| matches!(value, FieldValue::Text(_))).count();
        for &value in values.iter().take(room) {
            self.lines.value(value, TEXT_BYTES / texts.max(1));
        }
    }

    fn end_with(&mut self, room: usize, values: &[FieldValue<'_>]) {
        self.add_fields(room, values);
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
        let mut values = Added::from_iter(shape.size.then(|| size(bytes)));
        values.extend(data.iter().flat_map(|data| data.values).copied());
        let numbers = communicator.into_iter().chain(root.map(|root| root.0));
        values.extend(numbers.map(|number| FieldValue::Unsigned(number.into())));
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        self.start_with_value(layout.id, container, value, catalog);
        self.end_with(layout.added, &values);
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
        let mut values: Added<'_> = data.iter().flat_map(|data| data.values).copied().collect();
        if location {
            let site = &catalog.sites[site];
            values.extend([FieldValue::Text(&site.file), FieldValue::Unsigned(site.line.into())]);
        }
        values.extend(has_caller.then_some(FieldValue::Unsigned(site.0.into())));
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        self.start(layout.id, container, kind, catalog);
        self.add_fields(layout.added, &values);
        let mut room = layout.added.saturating_sub(values.len());
        if let Some((call, Dependency { kind, cause, since, until })) = call.zip(dependency) {
            if room == 0 {
                self.lines.note_altered(|| "a wait beside that many extra fields".into());
            } else {
                let line = self.lines.raw(" ").raw(model::wait_word(kind)).raw("/");
                line.raw(self.aliases.container(cause).digits()).slash_time(until);
                (since != call.entered).then(|| line.slash_time(since));
                room -= 1;
            }
        }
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
        self.end_with(layout.added, data.map_or(&[], |data| data.values));
    }

    /// A link that was read from a file keeps the owner, the key and the fields of its `records`.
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
        match key {
            Some(key) => line.name(key),
            None => line.raw(" ").raw(self.keys.of(arrow, catalog)),
        };
        if bytes.is_some() {
            line.value(size(bytes), 0);
        }
        if let Some(posted) = posted {
            line.time(line.times.round(posted));
        }
        self.end_with(layout.added, data.map_or(&[], |data| data.values));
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

fn size(bytes: Option<u64>) -> FieldValue<'static> {
    bytes.map_or(FieldValue::None, FieldValue::Unsigned)
}
