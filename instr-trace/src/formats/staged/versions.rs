//! The versions of an output that each flush extends, without copying what they have in common.
//!
//! A published file is never changed, so two files take turns: the one that a flush replaces stays
//! under a temporary name, and the next flush brings it up to date.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use super::names::{create_temporary, is_gzip};
use super::target::version;
use super::{Staged, Target, publish};
use crate::os;
use crate::report::Findings;

#[derive(Default)]
pub(crate) struct Versions {
    /// How many bytes of the published file all later versions start with.
    settled_bytes: u64,
    spare: Option<Spare>,
}

/// An earlier version. Dropping it removes the file.
struct Spare {
    path: PathBuf,
    metadata: Metadata,
    settled_bytes: u64,
}

impl Versions {
    /// Whether a version of this output can start with the bytes of another.
    pub fn supports(target: &Target) -> bool {
        !is_gzip(target.name())
    }

    /// Stages a file that has the settled bytes. `None` if the published one is gone or changed.
    pub fn next(&mut self, target: &Target) -> io::Result<Option<Staged>> {
        let location = target.location(target.number());
        let Some(metadata) = target.earlier().filter(|_| target.is_still_claimed()) else {
            return Ok(None);
        };
        let Ok(mut published) = File::open(&location) else { return Ok(None) };
        let (mut staged, start) = match self.spare.take().and_then(|spare| spare.reuse(target)) {
            Some(reused) => reused,
            None => (Staged::create(target)?, 0),
        };
        staged.file.set_len(start)?;
        staged.file.seek(SeekFrom::Start(start))?;
        published.seek(SeekFrom::Start(start))?;
        os::check_size_limit(self.settled_bytes)?;
        let missing = self.settled_bytes - start;
        let copied = io::copy(&mut published.take(missing), &mut staged.file)?;

        // Without hard links, each version is a whole copy.
        let link = |path: &_| fs::hard_link(&location, path);
        let linked = create_temporary(&target.location(1), target.journal, link).ok();
        let settled_bytes = self.settled_bytes;
        self.spare = linked.map(|((), path)| Spare { path, metadata, settled_bytes });
        Ok((copied == missing).then_some(staged))
    }

    /// Publishes a version, and returns its name. Later ones start with its first `settled_bytes`.
    pub fn publish(
        &mut self,
        staged: Staged,
        settled_bytes: u64,
        findings: &mut Findings,
    ) -> io::Result<Vec<PathBuf>> {
        self.settled_bytes = settled_bytes;
        publish(vec![staged], findings).map_err(|(_, error)| error)
    }
}

impl Spare {
    /// The file and its settled bytes, unless it has changed, or somebody could see it change.
    fn reuse(mut self, target: &Target) -> Option<(Staged, u64)> {
        let file = File::options().write(true).open(&self.path).ok()?;
        let is_unchanged = version(&file.metadata().ok()?) == version(&self.metadata);
        (is_unchanged && os::is_unshared(&file)).then(|| {
            (Staged::adopt(target, file, std::mem::take(&mut self.path)), self.settled_bytes)
        })
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        // The path is empty once the file is reused.
        _ = fs::remove_file(&self.path);
    }
}
