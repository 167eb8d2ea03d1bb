//! Finds the pages of the manual, for the build script and for the tests.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The Markdown files in a folder and in its subfolders.
pub fn under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            pages.extend(under(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    Ok(pages)
}
