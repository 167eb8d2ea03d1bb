//! Marks a predicted trace as such, so that the next prediction replaces no measured one.

use instr_trace::formats::{FileKind, starts_with};

use crate::convert::Format;

const PAJE_COMMENT: &[u8] = b"#This run was predicted by instr\n";

/// `packet { trace_config { unique_session_name: "instr predict" } trusted_packet_sequence_id: 1 }`,
/// which Perfetto shows among a trace's metadata.
const PERFETTO_PACKET: &[u8] = b"\x0a\x15\x8a\x02\x10\xb2\x01\x0dinstr predict\x50\x01";

/// What `predict --output` writes in `format`, and may replace.
pub fn kind_of_prediction(format: Format) -> FileKind {
    const NAME: &str = "a predicted trace";
    match format {
        Format::Paje => FileKind {
            prefix: PAJE_COMMENT,
            ..FileKind::new(NAME, |it| starts_with(it, PAJE_COMMENT))
        },
        Format::Perfetto => FileKind {
            prefix: PERFETTO_PACKET,
            ..FileKind::new(NAME, |it| starts_with(it, PERFETTO_PACKET))
        },
        Format::Parquet => FileKind {
            name: "known to be a prediction",
            recognizes_folder: Some(|_| false),
            ..format.file_kind()
        },
        // These have no place for a marker that their readers would skip.
        _ => FileKind::new("known to be a prediction", |_| false),
    }
}
