//! What stands in for `linux.rs` on other systems.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Instant;

pub(crate) const MAPS_FILES: bool = false;

pub(crate) fn allocate(file: &File, range: Range<u64>) -> io::Result<()> {
    file.set_len(range.end)
}

pub(crate) fn free_bytes(_file: &File) -> io::Result<u64> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn release(_file: &File, _range: Range<u64>) {}

pub(crate) fn identity_if_own(_file: &File) -> Option<[u64; 2]> {
    None
}

pub(crate) fn exchange(_one: &Path, _other: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn is_unshared(_file: &File) -> bool {
    false
}

pub(crate) fn check_size_limit(_size: u64) -> io::Result<()> {
    Ok(())
}

pub(super) fn trusts_counter() -> bool {
    false
}

pub(crate) fn monotonic_nanos() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_nanos() as u64
}

/// Each process has a monotonic clock of its own.
pub(crate) fn boot_id() -> Option<Vec<u8>> {
    Some(std::process::id().to_le_bytes().into())
}
