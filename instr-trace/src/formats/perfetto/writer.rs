//! Writes each event as a packet.

use std::io::{self, Write};

use super::OMISSION_PREFIX;
use super::arrows::{Arrows, Side};
use super::limits::{Limits, Nesting};
use super::messages::{EventType, ModelField, TrackEvent};
use super::sequence::{Sequence, Timestamp};
use super::tracks::Tracks;
use crate::formats::model_fields::{EventFields, ModelFields};
use crate::formats::{Format, Staged, Target};
use crate::model::{
    Arrow, Catalog, ContainerId, Data, Event, FieldValue, LinkRecords, Note, OperationFields,
    SiteId, Time,
};
use crate::options::Options;
use crate::order::Sink;
use crate::report::{Counts, Findings};

const BUFFER_BYTES: usize = 256 * 1024;

pub(super) struct Writer {
    staged: Staged,
    sequence: Sequence,
    tracks: Tracks,
    arrows: Arrows,
    model_fields: ModelFields,
    sizes: bool,
    locations: bool,
    now: Timestamp,
    nesting: Nesting,
    limits: Limits,
}

impl Writer {
    pub fn open(target: &Target, catalog: &Catalog, options: &Options) -> io::Result<Self> {
        let staged = Staged::create(target)?;
        let mut sequence = Sequence::default();
        Ok(Self {
            staged,
            tracks: Tracks::new(&mut sequence, catalog),
            sequence,
            arrows: Arrows::default(),
            model_fields: ModelFields::default(),
            sizes: options.display_sizes,
            locations: options.call_location,
            now: Timestamp::default(),
            nesting: Nesting::default(),
            limits: Limits::default(),
        })
    }

    fn advance(&mut self, time: Time) {
        let now = Timestamp::of(time).unwrap_or_else(|| {
            self.limits.too_late += 1;
            Timestamp::MAX
        });
        if now != self.now {
            for end in self.arrows.take_backward() {
                self.limits.backward += 1;
                self.sequence.instant(self.now, end);
            }
            self.now = now;
        }
    }

    fn add_data(&mut self, event: &mut TrackEvent, data: Option<Data<'_>>, catalog: &Catalog) {
        let Some(data) = data else { return };
        for (field, &value) in catalog.layouts[data.layout].fields.iter().zip(data.values) {
            self.sequence.annotate(event, &field.name, value);
        }
    }

    fn add_number(&mut self, event: &mut TrackEvent, name: &str, number: Option<impl Into<u64>>) {
        let value = number.map_or(FieldValue::None, |number| FieldValue::Unsigned(number.into()));
        self.sequence.annotate(event, name, value);
    }

    /// Flows join slices and not times, so each end of an arrow is an instant.
    fn link(
        &mut self,
        arrow: &Arrow,
        side: Side,
        records: Option<&LinkRecords<'_>>,
        model: Vec<ModelField>,
        catalog: &Catalog,
    ) {
        let data = records.and_then(|records| records.data[usize::from(matches!(side, Side::End))]);
        let (own, role, peer) = match side {
            Side::Start => (arrow.from, "To", arrow.to),
            Side::End => (arrow.to, "From", arrow.from),
        };
        let track = self.tracks.of(own, &mut self.sequence, catalog);
        let mut event = TrackEvent { model, ..self.sequence.begin(track, arrow.value, catalog) };
        self.sequence.annotate(&mut event, role, FieldValue::Text(&catalog.containers[peer].name));
        self.add_data(&mut event, data, catalog);
        let mut fields = data.iter().flat_map(|data| &catalog.layouts[data.layout].fields);
        if (self.sizes || arrow.message.is_none()) && fields.all(|field| field.name != "Size") {
            self.add_number(&mut event, "Size", arrow.bytes());
        }
        if let Some(message) = arrow.message {
            self.sequence.annotate(&mut event, "Tag", FieldValue::Signed(message.tag));
        }
        let key = (catalog.values[arrow.value].owner, arrow.number);
        for event in self.arrows.see(key, side, event).into_iter().flatten() {
            self.sequence.instant(self.now, event);
        }
    }

    fn write(&mut self, time: Time, event: &Event<'_>, catalog: &Catalog) {
        let EventFields { statement, attached } = self.model_fields.of(time, event, catalog);
        // An omission is a slice, which users see.
        if !statement.is_empty() && !matches!(event, Event::Note(Note::Omission(_))) {
            self.sequence.statement(ModelField::list(statement));
        }
        let model = ModelField::list(attached);
        let (tracks, sequence) = (&mut self.tracks, &mut self.sequence);
        match *event {
            Event::Push { container, value, operation, data, .. } => {
                let track = tracks.row((container, catalog.values[value].owner), sequence, catalog);
                if !self.nesting.enter(track) {
                    self.limits.too_deep += 1;
                    return;
                }
                let mut begin = sequence.begin(track, value, catalog);
                let OperationFields { bytes, communicator, root } =
                    operation.filter(|_| self.sizes).unwrap_or_default();
                self.add_number(&mut begin, "Size", bytes);
                self.add_data(&mut begin, data, catalog);
                self.add_number(&mut begin, "Comm", communicator);
                self.add_number(&mut begin, "Root", root.map(|root| root.0));
                self.sequence.event(self.now, begin);
            }
            Event::Pop { container, state_type, site, data, .. } => {
                let track = tracks.row((container, state_type), sequence, catalog);
                if !self.nesting.leave(track) {
                    return;
                }
                let mut end = TrackEvent { model, ..TrackEvent::new(EventType::SliceEnd, track) };
                self.add_data(&mut end, data, catalog);
                if self.locations && site != SiteId::UNKNOWN {
                    let site = &catalog.sites[site];
                    self.sequence.annotate(&mut end, "Fname", FieldValue::Text(&site.file));
                    self.add_number(&mut end, "Lnumber", Some(site.line));
                }
                self.sequence.event(self.now, end);
            }
            Event::Instant { container, value, data } => {
                let track = tracks.row((container, catalog.values[value].owner), sequence, catalog);
                let mut begin = sequence.begin(track, value, catalog);
                self.add_data(&mut begin, data, catalog);
                self.sequence.instant(self.now, begin);
            }
            Event::Variable { container, variable, value, .. } => {
                let track = tracks.row((container, variable), sequence, catalog);
                let sample = TrackEvent::new(EventType::Counter, track);
                sequence
                    .event(self.now, TrackEvent { double_counter_value: Some(value), ..sample });
            }
            Event::LinkStart(arrow, records) => {
                self.link(arrow, Side::Start, records, model, catalog)
            }
            Event::LinkEnd(arrow, records) => self.link(arrow, Side::End, records, model, catalog),
            Event::Create(container) => _ = tracks.create(container, model, sequence, catalog),
            Event::Note(Note::Omission(omission)) => {
                let track = tracks.of(ContainerId::ROOT, sequence, catalog);
                let mut begin = TrackEvent::new(EventType::SliceBegin, track);
                begin.name = Some(format!("{OMISSION_PREFIX}{}", omission.kind.name()));
                sequence.annotate(&mut begin, "Sentence", FieldValue::Text(&omission.sentence));
                sequence.instant(self.now, begin);
            }
            Event::Destroy(_) | Event::Replay(..) | Event::Note(_) | Event::Wait { .. } => {}
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.staged.write_all(&self.sequence.bytes)?;
        self.sequence.bytes.clear();
        Ok(())
    }
}

impl Sink for Writer {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        if event.is_timed() && !matches!(event, Event::Destroy(_)) {
            self.advance(time);
        }
        self.write(time, event, catalog);
        if self.sequence.bytes.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }
}

impl Format for Writer {
    fn finish(mut self: Box<Self>, _: &mut Counts, findings: &mut Findings) -> io::Result<Staged> {
        self.flush()?;
        self.limits.report(findings);
        Ok(self.staged)
    }
}
