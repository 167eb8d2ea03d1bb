//! Encodes packets, and interns the names in them.

use prost::Message;
use rustc_hash::FxHashMap;

use super::messages::{
    AnnotationValue, DebugAnnotation, EventType, INCREMENTAL_STATE_CLEARED, InternedData,
    InternedText, ModelField, NEEDS_INCREMENTAL_STATE, Trace, TracePacket, TrackDescriptor,
    TrackEvent,
};
use crate::model::{Catalog, FieldValue, Id, IdVec, Time, TypeId, ValueId};

/// The id of a track that has been described.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Track(u64);

impl Id for Track {
    fn from_index(index: usize) -> Self {
        Self(index as u64)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

/// Nanoseconds since the start of the trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Timestamp(u64);

impl Timestamp {
    /// About 292 years: Perfetto's times are signed.
    pub const MAX: Self = Self(i64::MAX as u64 - 1);

    /// `None` beyond [`Self::MAX`].
    pub fn of(time: Time) -> Option<Self> {
        // Whole seconds and the fraction are converted separately. Multiplying their sum by 1e9
        // would lose digits after a hundred days.
        let (whole, fraction) = (time.seconds().trunc(), time.seconds().fract());
        let nanoseconds = (whole as u64).checked_mul(1_000_000_000)?;
        let nanoseconds = nanoseconds.checked_add((fraction * 1e9).round() as u64)?;
        (nanoseconds <= Self::MAX.0).then_some(Self(nanoseconds))
    }
}

impl TrackEvent {
    pub(super) fn new(kind: EventType, track: Track) -> Self {
        Self { r#type: kind.into(), track_uuid: track.0, ..Self::default() }
    }
}

#[derive(Default)]
pub(super) struct Sequence {
    /// The packets that are still to be written.
    pub bytes: Vec<u8>,
    has_begun: bool,
    tracks: u64,
    texts: u64,
    categories: IdVec<TypeId, Option<u64>>,
    names: IdVec<ValueId, Option<u64>>,
    annotation_names: FxHashMap<String, u64>,
    /// The interned names that the next packet must define.
    new_texts: Option<InternedData>,
}

impl Sequence {
    pub fn describe(&mut self, parent: Option<Track>, track: TrackDescriptor) -> Track {
        self.tracks += 1;
        let (uuid, parent_uuid) = (self.tracks, parent.map(|parent| parent.0));
        let track_descriptor = Some(TrackDescriptor { uuid, parent_uuid, ..track });
        self.append(TracePacket { track_descriptor, ..TracePacket::default() });
        Track(uuid)
    }

    /// Writes a packet that has only fields of the model.
    pub fn statement(&mut self, model: Vec<ModelField>) {
        self.append(TracePacket { model, ..TracePacket::default() });
    }

    pub fn event(&mut self, time: Timestamp, mut event: TrackEvent) {
        self.append(TracePacket {
            model: std::mem::take(&mut event.model),
            timestamp: Some(time.0),
            track_event: Some(event),
            sequence_flags: NEEDS_INCREMENTAL_STATE,
            ..TracePacket::default()
        });
    }

    /// Writes a slice without duration. Perfetto's own instants nest when they share a timestamp,
    /// as those of a simulation often do.
    pub fn instant(&mut self, time: Timestamp, begin: TrackEvent) {
        let end = TrackEvent::new(EventType::SliceEnd, Track(begin.track_uuid));
        self.event(time, begin);
        self.event(time, end);
    }

    /// The beginning of a slice that is named after `value`, with its type as the category.
    pub fn begin(&mut self, track: Track, value: ValueId, catalog: &Catalog) -> TrackEvent {
        let definition = &catalog.values[value];
        let name = *self.names.grow_to(value).get_or_insert_with(|| {
            let new = self.new_texts.get_or_insert_default();
            intern(&definition.name, &mut self.texts, &mut new.event_names)
        });
        let category = *self.categories.grow_to(definition.owner).get_or_insert_with(|| {
            let new = self.new_texts.get_or_insert_default();
            let name = &catalog.types[definition.owner].name;
            intern(name, &mut self.texts, &mut new.event_categories)
        });
        let event = TrackEvent::new(EventType::SliceBegin, track);
        TrackEvent { name_iid: Some(name), category_iid: Some(category), ..event }
    }

    /// Adds an argument to `event`, unless the value is absent.
    pub fn annotate(&mut self, event: &mut TrackEvent, name: &str, value: FieldValue<'_>) {
        let value = match value {
            FieldValue::None => return,
            FieldValue::Signed(number) => AnnotationValue::Signed(number),
            FieldValue::Unsigned(number) => AnnotationValue::Unsigned(number),
            // It is converted through text. Otherwise 0.1 would show as 0.10000000149.
            FieldValue::Single(number) => {
                AnnotationValue::Double(number.to_string().parse().unwrap_or(number.into()))
            }
            FieldValue::Double(number) => AnnotationValue::Double(number),
            FieldValue::Text(text) => AnnotationValue::Text(without_nul(text)),
        };
        let name_iid = self.annotation_names.get(name).copied().unwrap_or_else(|| {
            let new = self.new_texts.get_or_insert_default();
            let iid = intern(name, &mut self.texts, &mut new.debug_annotation_names);
            self.annotation_names.insert(name.into(), iid);
            iid
        });
        event.debug_annotations.push(DebugAnnotation { name_iid, value: Some(value) });
    }

    fn append(&mut self, mut packet: TracePacket) {
        packet.trusted_packet_sequence_id = 1;
        packet.interned_data = self.new_texts.take();
        if !std::mem::replace(&mut self.has_begun, true) {
            packet.sequence_flags |= INCREMENTAL_STATE_CLEARED;
        }
        Trace { packet }.encode(&mut self.bytes).expect("a vector grows as needed");
    }
}

/// Perfetto shows a text only as far as its first NUL.
pub(super) fn without_nul(text: &str) -> String {
    text.replace('\0', " ")
}

fn intern(text: &str, last: &mut u64, table: &mut Vec<InternedText>) -> u64 {
    *last += 1;
    table.push(InternedText { iid: *last, text: without_nul(text) });
    *last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_rounded_to_nanoseconds_as_far_as_perfetto_counts() {
        let of = |seconds| Timestamp::of(Time::from_seconds(seconds).unwrap()).map(|time| time.0);
        assert_eq!(of(0.3), Some(300_000_000));
        assert_eq!(of(0.999_999_999_9), Some(1_000_000_000));
        assert_eq!(of(9e9 + 0.5), Some(9_000_000_000_500_000_000));
        assert_eq!([1e10, 1e19, 1e300].map(of), [None; 3]);
    }
}
