//! Perfetto's format: containers are tracks, states are slices, variables are counters, and
//! arrows are flows.

#[cfg(feature = "perfetto")]
mod arrows;
#[cfg(feature = "perfetto")]
mod limits;
#[cfg(feature = "perfetto")]
mod messages;
#[cfg(feature = "perfetto")]
pub mod reader;
#[cfg(feature = "perfetto")]
mod sequence;
#[cfg(feature = "perfetto")]
mod tracks;
#[cfg(feature = "perfetto")]
mod writer;

use super::FileKind;
use crate::options::FormatName;

/// How the name of the slice that stands for an omission starts. Its kind follows.
pub const OMISSION_PREFIX: &str = "INSTR_OMISSION ";

#[cfg(feature = "perfetto")]
inventory::submit! {
    super::FormatEntry {
        name: FormatName::Perfetto.as_str(),
        replays: false,
        kind: FileKind::new("a Perfetto trace", is_perfetto),
        check: super::check_file,
        open: |target, catalog, options| Ok(Box::new(writer::Writer::open(target, catalog, options)?)),
    }
}

/// Whether the bytes start with a packet of some sequence, which the end or another packet follows.
#[cfg(feature = "perfetto")]
fn is_perfetto(bytes: &mut dyn std::io::BufRead) -> bool {
    use std::io::Read;

    use prost::Message;

    use messages::PACKET_KEY;

    let mut head = Vec::new();
    _ = bytes.take(1 << 20).read_to_end(&mut head);
    let Some(mut rest) = head.strip_prefix(&[PACKET_KEY]) else { return false };
    let first = messages::TracePacket::decode_length_delimited(&mut rest);
    first.is_ok_and(|it| it.trusted_packet_sequence_id != 0)
        && matches!(rest, [] | [PACKET_KEY, ..])
}

#[cfg(not(feature = "perfetto"))]
super::disabled::register!("Perfetto", feature "perfetto", FormatName::Perfetto.as_str(), FileKind::new("a Perfetto trace", |_| true));
