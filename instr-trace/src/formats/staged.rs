//! Outputs that appear whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::os::{self, files};

const MAX_WAIT: Duration = Duration::from_secs(5);

/// A file or folder under a temporary name beside its destination. Dropping it removes what
/// has that name, but for the user's files, which go back to the destination.
pub struct Staged {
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

    /// Fails, leaving nothing behind, if no file can be written at `destination`.
    pub fn check_file(destination: &Path) -> io::Result<()> {
        Self::file(destination).map(drop)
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

    /// Removes what `process` had staged for `destination`.
    pub fn sweep(destination: &Path, replaces: Option<fn(&str) -> bool>, process: u32) {
        let Ok(destination) = resolve(destination, replaces.is_some()) else { return };
        let left = ["part", "old"].map(|extension| files::find_unique(&destination, extension));
        for (temporary, _) in left.into_iter().flatten().filter(|found| found.1 == process) {
            drop(Self { temporary, destination: destination.clone(), replaces });
        }
    }

    /// Keeps other tracers from publishing in this folder, until the turn is dropped. It
    /// waits for them only briefly, since any program can lock a folder.
    pub fn take_turn(&self) -> Option<Turn> {
        let (folder, began) = (File::open(self.destination.parent()?).ok()?, Instant::now());
        while !files::try_lock(&folder) && began.elapsed() < MAX_WAIT {
            std::thread::sleep(Duration::from_millis(1));
        }
        Some(Turn(folder))
    }

    /// Gives the parts of one output their names. The last is the one that leads to the others.
    pub fn publish(parts: Vec<Self>) -> io::Result<()> {
        // A kill between the parts must not leave an index that lists other files than there are.
        if let [_, .., index] = parts.as_slice()
            && fs::read(&index.destination).ok() != fs::read(&index.temporary).ok()
        {
            _ = fs::remove_file(&index.destination);
        }
        parts.iter().try_for_each(Self::take_place)
    }

    /// What was there before is left under the temporary name.
    fn take_place(&self) -> io::Result<()> {
        let Self { temporary, destination, replaces } = self;
        // A folder can't be renamed over one that has files.
        if replaces.is_none() || !destination.exists() {
            return fs::rename(temporary, destination);
        }
        os::exchange(temporary, destination).or_else(|_| {
            let earlier = temporary.with_extension("old");
            fs::rename(destination, &earlier)?;
            fs::rename(temporary, destination)
                .inspect_err(|_| _ = fs::rename(&earlier, destination))?;
            fs::rename(earlier, temporary)
        })
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let Some(replaces) = self.replaces else {
            _ = fs::remove_file(&self.temporary);
            return;
        };
        for entry in fs::read_dir(&self.temporary).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            if name.to_str().is_some_and(replaces) {
                _ = fs::remove_file(path);
            } else if !self.destination.join(&name).exists() {
                _ = fs::create_dir(&self.destination);
                _ = fs::rename(path, self.destination.join(name));
            }
        }
        _ = fs::remove_dir(&self.temporary);
    }
}

/// A locked folder.
pub struct Turn(File);

impl Drop for Turn {
    fn drop(&mut self) {
        // Closing isn't enough if the program has forked meanwhile.
        _ = self.0.unlock();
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
