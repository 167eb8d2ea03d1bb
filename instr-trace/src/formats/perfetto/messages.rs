//! The part of Perfetto's protobuf schema that is written. Names and numbers are Perfetto's, but for
//! the fields `model`, which are instr's own and which Perfetto skips.

use prost::{Enumeration, Message, Oneof};

use crate::formats::model_fields::Fields;

/// The key of the field `Trace.packet`.
pub const PACKET_KEY: u8 = 0x0a;
/// The first packet of a sequence has this flag, or all that use interned text are dropped.
pub const INCREMENTAL_STATE_CLEARED: u32 = 1;
pub const NEEDS_INCREMENTAL_STATE: u32 = 2;
pub const EXPLICIT_CHILD_ORDER: u32 = 3;
pub const NEVER_MERGE_SIBLINGS: u32 = 2;

/// A file is any number of these, end to end.
#[derive(Message)]
pub struct Trace {
    #[prost(message, required, tag = "1")]
    pub packet: TracePacket,
}

#[derive(Message)]
pub struct TracePacket {
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub trusted_packet_sequence_id: u32,
    #[prost(message, optional, tag = "11")]
    pub track_event: Option<TrackEvent>,
    #[prost(message, optional, tag = "12")]
    pub interned_data: Option<InternedData>,
    #[prost(uint32, tag = "13")]
    pub sequence_flags: u32,
    #[prost(message, optional, tag = "60")]
    pub track_descriptor: Option<TrackDescriptor>,
    #[prost(message, repeated, tag = "9950")]
    pub model: Vec<ModelField>,
}

#[derive(Message)]
pub struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(string, required, tag = "2")]
    pub name: String,
    #[prost(uint64, optional, tag = "5")]
    pub parent_uuid: Option<u64>,
    #[prost(message, optional, tag = "8")]
    pub counter: Option<CounterDescriptor>,
    #[prost(uint32, tag = "11")]
    pub child_ordering: u32,
    #[prost(int32, required, tag = "12")]
    pub sibling_order_rank: i32,
    #[prost(uint32, tag = "15")]
    pub sibling_merge_behavior: u32,
    #[prost(message, repeated, tag = "9950")]
    pub model: Vec<ModelField>,
}

#[derive(Message)]
pub struct CounterDescriptor {}

#[derive(Message)]
pub struct TrackEvent {
    #[prost(uint64, optional, tag = "3")]
    pub category_iid: Option<u64>,
    #[prost(message, repeated, tag = "4")]
    pub debug_annotations: Vec<DebugAnnotation>,
    #[prost(enumeration = "EventType", required, tag = "9")]
    pub r#type: i32,
    #[prost(uint64, optional, tag = "10")]
    pub name_iid: Option<u64>,
    #[prost(uint64, tag = "11")]
    pub track_uuid: u64,
    #[prost(string, optional, tag = "23")]
    pub name: Option<String>,
    #[prost(double, optional, tag = "44")]
    pub double_counter_value: Option<f64>,
    #[prost(fixed64, optional, tag = "47")]
    pub flow_id: Option<u64>,
    #[prost(fixed64, optional, tag = "48")]
    pub terminating_flow_id: Option<u64>,
    /// It is written as the packet's. Perfetto counts an unknown field of an event as an error.
    #[prost(message, repeated, tag = "9950")]
    pub model: Vec<ModelField>,
}

#[derive(Message)]
pub struct ModelField {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub text: String,
}

impl ModelField {
    pub fn list(fields: Fields) -> Vec<Self> {
        fields.into_iter().map(|(name, text)| Self { name: name.into(), text }).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum EventType {
    SliceBegin = 1,
    SliceEnd = 2,
    Counter = 4,
}

#[derive(Message)]
pub struct DebugAnnotation {
    #[prost(uint64, tag = "1")]
    pub name_iid: u64,
    #[prost(oneof = "AnnotationValue", tags = "3, 4, 5, 6")]
    pub value: Option<AnnotationValue>,
}

#[derive(Oneof)]
pub enum AnnotationValue {
    #[prost(uint64, tag = "3")]
    Unsigned(u64),
    #[prost(int64, tag = "4")]
    Signed(i64),
    #[prost(double, tag = "5")]
    Double(f64),
    #[prost(string, tag = "6")]
    Text(String),
}

#[derive(Message)]
pub struct InternedData {
    #[prost(message, repeated, tag = "1")]
    pub event_categories: Vec<InternedText>,
    #[prost(message, repeated, tag = "2")]
    pub event_names: Vec<InternedText>,
    #[prost(message, repeated, tag = "3")]
    pub debug_annotation_names: Vec<InternedText>,
}

#[derive(Message)]
pub struct InternedText {
    #[prost(uint64, tag = "1")]
    pub iid: u64,
    #[prost(string, required, tag = "2")]
    pub text: String,
}
