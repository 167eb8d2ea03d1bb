//! A moment on clocks that other processes can read. A journal has that of its start in its first
//! page, so that a reader knows how long a live process has run, even if that records nothing.

use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

use super::block::{checksum, words};
use crate::journal::Store;
use crate::os;

const OFFSET: u64 = 1024;

/// A moment on the monotonic clock and on the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Processes that have the same number here share their monotonic clock.
    clock: u64,
    monotonic_nanos: u64,
    unix_nanos: u64,
}

/// A moment, in the nanoseconds of the monotonic clock of a journal's process.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LocalMoment {
    Exact(u64),
    /// It is only as right as the wall clocks of two hosts agree.
    Estimated(u64),
}

impl LocalMoment {
    pub fn exact(self) -> Option<u64> {
        if let Self::Exact(nanos) = self { Some(nanos) } else { None }
    }
}

impl Moment {
    /// The present.
    pub fn now() -> Self {
        let unix = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self {
            clock: os::boot_id().map_or(0, |id| u64::from(checksum(&id)) + 1),
            monotonic_nanos: os::monotonic_nanos(),
            unix_nanos: unix.as_nanos() as u64,
        }
    }

    /// Notes it as the start of a journal.
    pub(crate) fn write(self, store: &Store) -> io::Result<()> {
        store.write_at(self.encode().as_flattened(), OFFSET)
    }

    /// This moment for the process that writes `store`. `None` if the journal lacks its start.
    pub(crate) fn in_process_of(self, store: &Store) -> Option<LocalMoment> {
        let mut bytes = [0; 32];
        store.read_at(&mut bytes, OFFSET).ok()?;
        let [clock, monotonic_nanos, unix_nanos] = words(&bytes);
        let start = Self { clock, monotonic_nanos, unix_nanos };
        let elapsed = self.unix_nanos.saturating_sub(unix_nanos);
        (start.encode().as_flattened() == bytes).then_some(match clock {
            1.. if clock == self.clock => LocalMoment::Exact(self.monotonic_nanos),
            _ => LocalMoment::Estimated(monotonic_nanos.saturating_add(elapsed)),
        })
    }

    fn encode(self) -> [[u8; 8]; 4] {
        let [a, b, c] = [self.clock, self.monotonic_nanos, self.unix_nanos].map(u64::to_le_bytes);
        [a, b, c, u64::from(checksum([a, b, c].as_flattened())).to_le_bytes()]
    }
}
