//! Reads the packets of a file that instr has written.

use std::io::{self, BufRead, Read};

use prost::Message;
use rustc_hash::FxHashMap;

use super::messages::{
    AnnotationValue, EventType, ModelField, PACKET_KEY, TracePacket, TrackDescriptor, TrackEvent,
};
use super::tracks::{EVENT_ROW, ROOT_NAME};
use crate::model::FieldValue;

/// No packet of instr's comes near this size.
const MAX_PACKET_BYTES: u64 = 64 << 20;

/// The arguments of a slice, followed by the [model's fields](crate::formats::model_fields).
pub type Arguments<'a> = Vec<(&'a str, FieldValue<'a>)>;

/// What a track shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrackKind {
    /// A container, with its first type of state and the ends of its arrows.
    Container,
    /// The states of another type, or a variable, of its parent.
    Row,
    /// The events of one type of its parent.
    EventRow,
}

/// What a packet says.
pub enum Item<'a> {
    /// A track is described.
    Track {
        /// The id by which packets name it.
        id: u64,
        /// `None` for the root.
        parent: Option<u64>,
        /// The name of its container or its type.
        name: &'a str,
        /// What it shows.
        kind: TrackKind,
    },
    /// A slice begins.
    Begin {
        /// Its track.
        track: u64,
        /// The name of its type.
        category: &'a str,
        /// The name of its value.
        name: &'a str,
        /// Given if it is an end of an arrow.
        flow: Option<u64>,
    },
    /// The innermost slice of this track ends.
    End(u64),
    /// The counter of this track gets this value.
    Counter(u64, f64),
    /// The packet has nothing but fields of the model, if that.
    Statement,
}

/// One packet.
pub struct Packet<'a> {
    /// The nanoseconds of this packet, or of the last that had any.
    pub nanoseconds: u64,
    /// What it says.
    pub item: Item<'a>,
    /// Its named values.
    pub arguments: Arguments<'a>,
}

/// Gives the packets of a file one by one.
pub struct Reader<R> {
    input: R,
    /// Where the last packet began, and where the next does.
    offsets: [u64; 2],
    bytes: Vec<u8>,
    packet: TracePacket,
    nanoseconds: u64,
    /// instr numbers all kinds of interned text in one series.
    texts: FxHashMap<u64, String>,
}

/// Whether a file that starts with `head` was written by instr: it describes the root track first.
pub fn is_own_file(head: &[u8]) -> bool {
    let mut reader = Reader::new(head);
    loop {
        match reader.next_packet().map(|packet| packet.map(|packet| packet.item)) {
            Ok(Some(Item::Track { id: 1, parent: None, name: ROOT_NAME, .. })) => return true,
            Ok(Some(Item::Statement)) => {}
            _ => return false,
        }
    }
}

fn damage(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

impl<R: BufRead> Reader<R> {
    /// Starts at the first packet.
    pub fn new(input: R) -> Self {
        let (offsets, bytes, packet, nanoseconds, texts) = Default::default();
        Self { input, offsets, bytes, packet, nanoseconds, texts }
    }

    /// The offset in the file of the packet that was last asked for.
    pub fn offset(&self) -> u64 {
        self.offsets[0]
    }

    fn byte(&mut self) -> io::Result<u8> {
        let mut byte = [0];
        self.offsets[1] += 1;
        self.input.read_exact(&mut byte).map(|()| byte[0])
    }

    fn read_frame(&mut self) -> io::Result<()> {
        if self.byte()? != PACKET_KEY {
            return Err(damage("no packet starts here"));
        }
        self.bytes.clear();
        while self.bytes.last().is_none_or(|byte| byte & 0x80 != 0) && self.bytes.len() < 10 {
            let byte = self.byte()?;
            self.bytes.push(byte);
        }
        let length = prost::decode_length_delimiter(&self.bytes[..]).map_err(damage)? as u64;
        if length > MAX_PACKET_BYTES {
            return Err(damage(format_args!("a packet claims to have {length} bytes")));
        }
        self.bytes.clear();
        self.offsets[1] += length;
        match self.input.by_ref().take(length).read_to_end(&mut self.bytes)? as u64 == length {
            true => Ok(()),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// `None` at the end of the file.
    ///
    /// # Errors
    ///
    /// `UnexpectedEof` if the file is cut, and `InvalidData` if it is damaged.
    pub fn next_packet(&mut self) -> io::Result<Option<Packet<'_>>> {
        self.offsets[0] = self.offsets[1];
        if self.input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        self.read_frame()?;
        self.packet = TracePacket::decode(&self.bytes[..]).map_err(damage)?;
        if let Some(new) = self.packet.interned_data.take() {
            let all = [new.event_categories, new.event_names, new.debug_annotation_names];
            self.texts.extend(all.into_iter().flatten().map(|it| (it.iid, it.text)));
        }
        self.nanoseconds = self.packet.timestamp.unwrap_or(self.nanoseconds);
        let (item, arguments) = match &self.packet {
            TracePacket { track_event: Some(event), .. } => self.event(event)?,
            TracePacket { track_descriptor: Some(track), .. } => {
                (describe(track), model_arguments(&track.model).collect())
            }
            TracePacket { model, .. } => (Item::Statement, model_arguments(model).collect()),
        };
        Ok(Some(Packet { nanoseconds: self.nanoseconds, item, arguments }))
    }

    fn text(&self, id: u64) -> io::Result<&str> {
        let text = self.texts.get(&id).map(String::as_str);
        text.ok_or_else(|| damage(format_args!("the name {id} is not defined")))
    }

    fn event<'a>(&'a self, event: &'a TrackEvent) -> io::Result<(Item<'a>, Arguments<'a>)> {
        let mut arguments = Arguments::new();
        for annotation in &event.debug_annotations {
            let value = match &annotation.value {
                Some(AnnotationValue::Unsigned(number)) => FieldValue::Unsigned(*number),
                Some(AnnotationValue::Signed(number)) => FieldValue::Signed(*number),
                Some(AnnotationValue::Double(number)) => FieldValue::Double(*number),
                Some(AnnotationValue::Text(text)) => FieldValue::Text(text),
                None => continue,
            };
            arguments.push((self.text(annotation.name_iid)?, value));
        }
        arguments.extend(model_arguments(&self.packet.model));
        let (track, text) =
            (event.track_uuid, |id: Option<_>| id.map_or(Ok(""), |id| self.text(id)));
        let item = match EventType::try_from(event.r#type).map_err(damage)? {
            EventType::SliceBegin => Item::Begin {
                track,
                category: text(event.category_iid)?,
                name: event.name.as_deref().map_or_else(|| text(event.name_iid), Ok)?,
                flow: event.flow_id.or(event.terminating_flow_id),
            },
            EventType::SliceEnd => Item::End(track),
            EventType::Counter => Item::Counter(track, event.double_counter_value.unwrap_or(0.0)),
        };
        Ok((item, arguments))
    }
}

fn describe(track: &TrackDescriptor) -> Item<'_> {
    let kind = match track.sibling_order_rank {
        0.. => TrackKind::Container,
        EVENT_ROW => TrackKind::EventRow,
        _ => TrackKind::Row,
    };
    Item::Track { id: track.uuid, parent: track.parent_uuid, name: &track.name, kind }
}

fn model_arguments(fields: &[ModelField]) -> impl Iterator<Item = (&str, FieldValue<'_>)> {
    fields.iter().map(|field| (field.name.as_str(), FieldValue::Text(&field.text)))
}
