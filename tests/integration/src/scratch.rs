//! A folder of a test's own.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// An empty folder that is removed when dropped, unless the test is failing: its files are then
/// the evidence.
#[derive(Debug)]
pub struct Scratch(TempDir);

impl Scratch {
    /// Creates the folder.
    pub fn new() -> Self {
        Self(TempDir::with_prefix("instr-test-").expect("cannot create a scratch folder"))
    }

    /// The folder's absolute path.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The absolute path of `name` in the folder.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    /// The text of the file `name`.
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        read_text(&self.join(name))
    }

    /// Writes the file `name`, and returns its absolute path.
    pub fn write(&self, name: impl AsRef<Path>, text: &str) -> PathBuf {
        let path = self.join(name);
        fs::write(&path, text)
            .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
        path
    }

    /// The names of what lies directly in the folder, sorted.
    pub fn entries(&self) -> Vec<String> {
        let mut names: Vec<String> = fs::read_dir(self.path())
            .expect("cannot list the scratch folder")
            .map(|entry| entry.expect("cannot list the scratch folder").file_name())
            .map(|name| name.to_string_lossy().into_owned())
            .collect();
        names.sort();
        names
    }
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            eprintln!("files kept in {}", self.path().display());
        }
    }
}

pub(crate) fn read_text(path: &Path) -> String {
    fs::read_to_string(path)
        .unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

/// The folder that holds `file`, even if that is a bare name.
pub(crate) fn folder_of(file: &Path) -> PathBuf {
    let mut folder = absolute(file);
    folder.pop();
    folder
}

/// A path that a tool can follow from any working directory.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|error| panic!("bad path {path:?}: {error}"))
}
