//! Notices when a run stops recording, for `--hang-after`.

use std::path::Path;
use std::time::{Duration, Instant};

use instr_trace::recovery::Progress;

/// What has just happened to a run.
pub enum Change {
    /// It has recorded nothing for this long.
    Stopped(Duration),
    /// It records again, after `Stopped`.
    Resumed,
}

pub struct StandstillDetector {
    progress: Progress,
    limit: Duration,
    last_record: Instant,
    has_told: bool,
}

impl StandstillDetector {
    pub fn new(limit: Duration) -> Self {
        Self { progress: Progress::default(), limit, last_record: Instant::now(), has_told: false }
    }

    /// Each standstill is told once. The time before the first journal and after the last is none.
    pub fn look(&mut self, folder: &Path) -> Option<Change> {
        let quiet = self.last_record.elapsed();
        let is_due = quiet >= self.limit && !self.has_told;
        let has_recorded = self.progress.look(folder, is_due);
        if has_recorded == Some(false) {
            self.has_told |= is_due;
            return is_due.then_some(Change::Stopped(quiet));
        }
        self.last_record = Instant::now();
        (std::mem::take(&mut self.has_told) && has_recorded.is_some()).then_some(Change::Resumed)
    }
}
