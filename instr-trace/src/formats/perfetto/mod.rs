//! The Perfetto writer: containers are tracks, states are slices, variables are counters, and
//! arrows are flows.

#[cfg(feature = "perfetto")]
mod arrows;
#[cfg(feature = "perfetto")]
mod limits;
#[cfg(feature = "perfetto")]
mod messages;
#[cfg(feature = "perfetto")]
mod sequence;
#[cfg(feature = "perfetto")]
mod tracks;
#[cfg(feature = "perfetto")]
mod writer;

use super::FormatEntry;
use crate::options::FormatName;

#[cfg(feature = "perfetto")]
inventory::submit! {
    FormatEntry {
        name: FormatName::Perfetto.as_str(),
        replays: false,
        check: super::Staged::check_file,
        open: |path, catalog, options| Ok(Box::new(writer::Writer::open(path, catalog, options)?)),
    }
}

#[cfg(not(feature = "perfetto"))]
inventory::submit! {
    FormatEntry {
        name: FormatName::Perfetto.as_str(),
        replays: false,
        check: |_| Err(missing_feature()),
        open: |_, _, _| Err(missing_feature()),
    }
}

#[cfg(not(feature = "perfetto"))]
fn missing_feature() -> std::io::Error {
    let reason = "Perfetto output needs the feature `perfetto` of instr-core; \
                  turn it on with `cargo add instr-core --features perfetto`";
    std::io::Error::new(std::io::ErrorKind::Unsupported, reason)
}
