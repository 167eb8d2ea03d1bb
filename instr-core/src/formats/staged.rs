//! Outputs that appear whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::os::files;

/// A file or folder under a temporary name beside its destination. Dropping it removes it.
pub(crate) struct Staged {
    temporary: PathBuf,
    destination: PathBuf,
    /// For a folder: which of the names in an earlier one are replaced. The others are the user's.
    replaces: Option<fn(&str) -> bool>,
}

impl Staged {
    pub fn file(destination: &Path) -> io::Result<(Self, File)> {
        let destination = resolve(destination, false)?;
        let (file, temporary) =
            files::create_unique(&destination, "part", |path| File::create_new(path))?;
        Ok((Self { temporary, destination, replaces: None }, file))
    }

    pub fn folder(destination: &Path, replaces: fn(&str) -> bool) -> io::Result<Self> {
        let destination = resolve(destination, true)?;
        let ((), temporary) =
            files::create_unique(&destination, "part", |path| fs::create_dir(path))?;
        Ok(Self { temporary, destination, replaces: Some(replaces) })
    }

    pub fn path(&self) -> &Path {
        &self.temporary
    }

    pub fn publish(self) -> io::Result<()> {
        let Some(replaces) = self.replaces.filter(|_| self.destination.exists()) else {
            return fs::rename(&self.temporary, &self.destination);
        };
        // A folder can't be renamed over one that has files.
        let earlier = self.temporary.with_extension("old");
        fs::rename(&self.destination, &earlier)?;
        fs::rename(&self.temporary, &self.destination)?;
        for entry in fs::read_dir(&earlier)? {
            let name = entry?.file_name();
            if !name.to_str().is_some_and(replaces) {
                fs::rename(earlier.join(&name), self.destination.join(&name))?;
            }
        }
        fs::remove_dir_all(earlier)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // After `publish` there is nothing to remove.
        _ = match self.replaces {
            Some(_) => fs::remove_dir_all(&self.temporary),
            None => fs::remove_file(&self.temporary),
        };
    }
}

/// Follows links, and refuses to replace anything of another kind, such as a device.
fn resolve(path: &Path, is_folder: bool) -> io::Result<PathBuf> {
    let refuse = |what| Err(io::Error::other(format!("{} is not {what}", path.display())));
    match fs::metadata(path) {
        Ok(found) if is_folder && !found.is_dir() => refuse("a folder"),
        Ok(found) if !is_folder && !found.is_file() => refuse("a regular file"),
        Ok(_) => fs::canonicalize(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(path.to_owned()),
        Err(error) => Err(error),
    }
}
