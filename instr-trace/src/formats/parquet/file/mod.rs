//! Rows in Parquet files. This is all that knows the `parquet` crate.
//!
//! That crate writes no checksums, so the index has one for each row group and each footer. The
//! index has its own in its footer.

mod decode;
mod encode;

pub(super) use decode::{read_group, read_index};
pub(super) use encode::{write_file, write_index};

/// The keys of the footer's metadata.
const VERSION_KEY: &str = "instr.version";
const CHECKSUM_KEY: &str = "instr.crc32";

/// The checksum of the index is that of its whole file, with this in its place.
const BLANK_CHECKSUM: &str = "00000000";

/// The digits of that checksum. In the footer, two bytes lie between a key and its value.
fn own_checksum(index: &mut [u8]) -> Option<&mut [u8]> {
    let key = CHECKSUM_KEY.as_bytes();
    let start = index.windows(key.len()).rposition(|it| it == key)? + key.len() + 2;
    index.get_mut(start..start + BLANK_CHECKSUM.len())
}
