//! The combined journal, while it is written.

use std::io;

use crate::journal::{Journal, Record, Snapshot, Stamp, Store, Window};
use crate::os::counter::TickSource;

/// A journal of records that have their times.
pub(super) struct Transcript {
    journal: Journal,
    window: Option<Window>,
    sequence: u64,
}

impl Transcript {
    pub fn beside(other: &Store) -> io::Result<Self> {
        let journal = Journal::start_temporary(other.scratch()?, TickSource::best())?;
        Ok(Self { journal, window: None, sequence: 0 })
    }

    #[inline]
    pub fn add(&mut self, record: &Record<'_>) {
        let Record { head, time, context, payload, .. } = *record;
        self.sequence += 1;
        let stamp = Stamp::Given(time, self.sequence);
        if !self.window.as_mut().is_some_and(|it| it.try_append(context, head, stamp, payload)) {
            self.journal.append(&mut self.window, context, head, stamp, payload);
        }
    }

    /// Fails if a record is lost, since the ranks' journals still have it.
    pub fn close(self) -> io::Result<(Journal, Snapshot)> {
        let snapshot = self.journal.close();
        if let Some((_, error)) = self.journal.losses() {
            return Err(io::Error::new(error.kind(), error.to_string()));
        }
        Ok((self.journal, snapshot))
    }
}
