//! Opens journals whose processes may still run, all as they were at one moment.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::JournalFile;
use crate::Error;
use crate::journal::{Capture, Copies, History, Moment, Store};

/// The default has none, and so refuses every journal that is still written.
#[derive(Default)]
pub(super) struct Captures {
    by_path: BTreeMap<PathBuf, Arc<Capture>>,
    history: History,
}

impl Captures {
    /// Captures those of `paths` that are live. That is quick, unlike reading them, so a bounded
    /// journal still has the moment when its turn comes.
    pub fn of(paths: &[PathBuf], history: History) -> Result<Self, Error> {
        let (moment, mut copies, mut by_path) = (Moment::now(), None, BTreeMap::new());
        for path in paths {
            let mut capture = || {
                // One that can't be opened is reported when it is read.
                let Ok((store, true)) = Store::open_live(path) else { return Ok(()) };
                let copies = match &copies {
                    Some(copies) => copies,
                    None => &*copies.insert(Copies::beside(&store)?),
                };
                by_path.insert(
                    path.clone(),
                    Arc::new(Capture::take(&store, copies, moment, history)?),
                );
                io::Result::Ok(())
            };
            capture().map_err(|source| Error::Read { path: path.clone(), source })?;
        }
        Ok(Self { by_path, history })
    }

    pub fn has(&self, path: &Path) -> bool {
        self.by_path.contains_key(path)
    }

    pub fn open(&self, path: &Path) -> Result<JournalFile, Error> {
        let capture = self.by_path.get(path).cloned();
        let store = std::path::absolute(path).and_then(|path| match capture {
            Some(_) => Ok(Store::open_live(&path)?.0),
            None => Store::open(&path),
        });
        let store = store.map_err(|source| Error::Read { path: path.into(), source })?;
        Ok(JournalFile {
            store,
            name: path.into(),
            settings: Vec::new(),
            capture,
            history: self.history,
        })
    }
}
