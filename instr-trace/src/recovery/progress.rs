//! Tells whether the processes of a run still record, without reading their records.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::journals_in;
use crate::journal::{Store, WindowMarks};

/// Watches a folder of journals for new records.
#[derive(Default)]
pub struct Progress {
    journals: BTreeMap<PathBuf, WindowMarks>,
    /// Whether the last look has found new records.
    was_recording: bool,
}

impl Progress {
    /// Whether any process has recorded since the last look. `None` if none has a journal open.
    ///
    /// A look only reads the windows that it knows. It searches for new ones when those have just
    /// gone quiet, and if it `must_be_sure`.
    pub fn look(&mut self, folder: &Path, must_be_sure: bool) -> Option<bool> {
        let paths = journals_in(folder).unwrap_or_default();
        let mut look = |searches: bool| {
            let has_changed = |path: &PathBuf| {
                // A tracer takes its lock before it writes anything, and must get it.
                path.metadata().ok().filter(|file| file.len() > 0)?;
                let (store, true) = Store::open_live(path).ok()? else { return None };
                Some(self.journals.entry(path.clone()).or_default().update(&store, searches))
            };
            paths.iter().filter_map(has_changed).reduce(|one, other| one | other)
        };
        self.was_recording = look(false)? || (self.was_recording || must_be_sure) && look(true)?;
        Some(self.was_recording)
    }
}
