//! The records that may add fields: sizes, extra data and call sites.

use smallvec::SmallVec;

use super::Writer;
use crate::formats::paje::header::{Record, Shape};
use crate::formats::paje::line::{TEXT_BYTES, Token};
use crate::model::{
    Arrow, Catalog, ContainerId, Data, FieldValue, OperationFields, SiteId, TypeId, ValueId,
};

/// The values of the fields that a record adds.
type Added<'a> = SmallVec<[FieldValue<'a>; 8]>;

impl Writer {
    /// Writes as many of `values` as the layout has room for, and ends the line.
    pub(super) fn end_with(&mut self, room: usize, values: &[FieldValue<'_>]) {
        if room < values.len() {
            self.lines.note_altered(|| format!("a record with {} extra fields", values.len()));
        }
        let texts = values.iter().filter(|value| matches!(value, FieldValue::Text(_))).count();
        values
            .iter()
            .take(room)
            .for_each(|&value| _ = self.lines.value(value, TEXT_BYTES / texts.max(1)));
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
            ..Shape::plain(Record::PushState)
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
        (container, kind): (ContainerId, TypeId),
        site: SiteId,
        data: Option<Data<'_>>,
        catalog: &Catalog,
    ) {
        let location = self.locations && site != SiteId::UNKNOWN;
        let shape = Shape {
            data: data.map(|data| data.layout),
            location,
            ..Shape::plain(Record::PopState)
        };
        let mut values: Added<'_> = data.iter().flat_map(|data| data.values).copied().collect();
        if location {
            let site = &catalog.sites[site];
            values.extend([FieldValue::Text(&site.file), FieldValue::Unsigned(site.line.into())]);
        }
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        self.start(layout.id, container, kind, catalog);
        self.end_with(layout.added, &values);
    }

    pub(super) fn link(&mut self, record: Record, arrow: &Arrow, catalog: &Catalog) {
        let is_start = record == Record::StartLink;
        self.begun_now += u64::from(is_start);
        let bytes = arrow.bytes().filter(|_| is_start && (self.sizes || arrow.message.is_none()));
        let posted = bytes.and(arrow.message).map(|message| message.posted);
        let shape =
            Shape { size: bytes.is_some(), posted: posted.is_some(), ..Shape::plain(record) };
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        let kind = self.aliases.link(
            catalog.values[arrow.value].owner,
            [ContainerId::ROOT, arrow.from, arrow.to],
            &mut self.lines,
            catalog,
        );
        self.aliases.need_value(kind, arrow.value, &mut self.lines, catalog);
        let value = self.aliases.value(kind, arrow.value);
        let end = self.aliases.container(if is_start { arrow.from } else { arrow.to });
        let tokens = [self.aliases.alias(kind), &Token::ZERO, value, end];
        let line = self.lines.record(layout.id, self.now, tokens).raw(" ");
        if let Some(message) = arrow.message {
            // SimGrid's keys start with the two ranks, counted from 1, and the tag.
            let [from, to] = [arrow.from, arrow.to]
                .map(|end| catalog.containers[end].rank.map_or(0, |rank| rank.0 + 1));
            line.digits(from).raw("_").digits(to).raw("_").digits(message.tag).raw("_");
        }
        line.digits(arrow.number);
        if bytes.is_some() {
            line.value(size(bytes), 0);
        }
        if let Some(posted) = posted {
            line.time(line.times.round(posted));
        }
        line.end();
    }
}

fn size(bytes: Option<u64>) -> FieldValue<'static> {
    bytes.map_or(FieldValue::None, FieldValue::Unsigned)
}
