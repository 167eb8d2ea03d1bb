//! What stands in for `linux.rs` on other systems.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub(super) const MAPS_FILES: bool = false;

pub(crate) fn allocate(file: &File, range: Range<u64>) -> io::Result<()> {
    file.set_len(range.end)
}

pub(crate) fn release(_file: &File, _range: Range<u64>) {}

pub(crate) fn try_lock(_file: &File) -> bool {
    true
}

pub(crate) fn unlock(_file: &File) {}

pub(crate) fn is_locked(_file: &File) -> bool {
    false
}

pub(crate) fn identity_if_own(_file: &File) -> Option<[u64; 2]> {
    None
}

pub(crate) fn exchange(_one: &Path, _other: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Does nothing here.
pub fn at_exit(_handler: extern "C" fn()) {}

pub(super) fn check_size_limit(_size: u64) -> io::Result<()> {
    Ok(())
}

/// Wall time, for want of the thread's CPU time.
pub(crate) fn thread_cpu_time() -> Duration {
    Duration::from_nanos(monotonic_nanos())
}

pub(crate) fn on_fork_in_child(_handler: extern "C" fn()) {}

pub(super) fn trusts_counter() -> bool {
    false
}

pub(super) fn monotonic_nanos() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_nanos() as u64
}
