//! What stands in for `descriptor.rs` on systems whose programs don't close files by number.

use std::fs::File;
use std::io;
use std::path::Path;

/// An open file.
#[derive(Debug)]
pub struct Descriptor(File);

impl Descriptor {
    pub(crate) fn new(file: File, _path: &Path) -> io::Result<Self> {
        Ok(Self(file))
    }

    pub(crate) fn with<R>(&self, mut work: impl FnMut(&File) -> io::Result<R>) -> io::Result<R> {
        work(&self.0)
    }

    pub(crate) fn move_to_high_number(&mut self) {}

    pub(crate) fn note_rename(&self, _path: &Path) {}
}
