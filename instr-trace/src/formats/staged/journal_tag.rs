//! Tells which journal an output was written from, without changing the output's bytes.

use std::fmt;
use std::fs::{File, Metadata};
use std::hash::BuildHasher;
use std::io;
use std::time::{Duration, SystemTime};

use crate::os::access;

const NANOS_PER_MILLI: u32 = 1_000_000;

/// Six digits that stand for a journal's file. The default stands for no journal.
///
/// They are in the names of its outputs' temporary files, and are the last digits of its outputs'
/// modification times. So recovery can tell a journal's own files from those of an overlapping
/// run. On a file system with coarser times, every output counts as another run's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct JournalTag(u32);

impl JournalTag {
    pub fn of(journal: &Metadata) -> Self {
        let born = journal.created().map_or(0, nanos_in_milli);
        let hash = rustc_hash::FxBuildHasher.hash_one((access::inode(journal), born));
        // An odd tag is never what a coarse clock gives.
        Self((hash % u64::from(NANOS_PER_MILLI)) as u32 | 1)
    }

    /// Moves the modification time of `output` back by less than a millisecond.
    pub fn mark(self, output: &File) -> io::Result<()> {
        let modified = output.metadata()?.modified()?;
        let back = (nanos_in_milli(modified) + NANOS_PER_MILLI - self.0) % NANOS_PER_MILLI;
        output.set_modified(modified - Duration::from_nanos(back.into()))
    }

    /// Whether `output` was written from this journal, and has not changed since.
    pub fn has_marked(self, output: &Metadata) -> bool {
        self != Self::default() && output.modified().is_ok_and(|it| nanos_in_milli(it) == self.0)
    }
}

fn nanos_in_milli(time: SystemTime) -> u32 {
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    since_epoch.subsec_nanos() % NANOS_PER_MILLI
}

impl fmt::Display for JournalTag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:06}", self.0)
    }
}
