//! Tells a journal that lies where it was made from one that was moved, copied or forged.

use std::path::PathBuf;

use crate::journal::Store;
use crate::os;

/// The file that a tracer created.
#[derive(Clone, Debug, PartialEq)]
pub struct FileIdentity {
    /// The id of the process that created it.
    pub process: u32,
    /// Without links.
    pub(super) path: PathBuf,
    /// Its inode and its time of birth.
    pub(super) identity: [u64; 2],
}

impl FileIdentity {
    /// `None` for a journal in memory, and where the system doesn't tell files apart.
    pub fn of(store: &Store) -> Option<Self> {
        Some(Self {
            process: std::process::id(),
            path: store.path()?.canonicalize().ok()?,
            identity: store.with_file(|file| Ok(os::identity_if_own(file)))?.ok()??,
        })
    }

    /// Whether `store` is that very file, still in its folder, and this user's.
    pub fn matches(&self, store: &Store) -> bool {
        Self::of(store).is_some_and(|now| {
            now.identity == self.identity && now.path.parent() == self.path.parent()
        })
    }
}
