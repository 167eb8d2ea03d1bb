//! Where temporary files go.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

use crate::os::{Descriptor, files};

/// Where a collection keeps what exceeds its memory budget.
#[derive(Clone, Debug, Default)]
pub enum Location {
    /// The system's folder for temporary files, which `TMPDIR` chooses.
    #[default]
    TempDir,
    /// This folder, or the system's if no file can be created in it.
    Folder(Arc<Path>),
    /// Nowhere: everything stays in memory.
    Memory,
}

impl Location {
    /// Creates a file that only this user can open, and removes its name at once. Returns the file
    /// with the path that it had.
    pub(crate) fn create_file(&self) -> io::Result<(File, PathBuf)> {
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let create_in = |folder: &Path| {
            files::create_unique(&folder.join("instr"), "scratch", |path| options.open(path))
        };
        let in_temp_dir =
            || create_in(&env::temp_dir()).map_err(|error| Self::TempDir.explain(error));
        let (file, path) = match self {
            Self::Folder(folder) => create_in(folder).or_else(|_| in_temp_dir())?,
            Self::TempDir | Self::Memory => in_temp_dir()?,
        };
        fs::remove_file(&path)?;
        Ok((file, path))
    }

    /// The folder that is tried first.
    pub(crate) fn folder(&self) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.to_path_buf(),
            Self::TempDir | Self::Memory => env::temp_dir(),
        }
    }

    fn explain(&self, error: io::Error) -> io::Error {
        let folder = match self {
            Self::Folder(folder) => folder.display().to_string(),
            _ => format!("{} (TMPDIR chooses the folder)", env::temp_dir().display()),
        };
        io::Error::new(error.kind(), format!("cannot keep a temporary file in {folder}: {error}"))
    }
}

/// A temporary file that is created on the first write.
pub(super) struct TempFile {
    pub location: Location,
    /// It may stay open from one flush to the next, while the program runs.
    file: Option<Descriptor>,
}

impl TempFile {
    pub fn new(location: Location) -> Self {
        Self { location, file: None }
    }

    /// Whether it may be written to. If not, its owner keeps everything in memory.
    pub fn is_allowed(&self) -> bool {
        !matches!(self.location, Location::Memory)
    }

    pub fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let (file, path) = self.location.create_file()?;
                none.insert(Descriptor::new(file, &path)?)
            }
        };
        let written = file.with(|file| files::write_at(file, bytes, offset));
        written.map_err(|error| self.location.explain(error))
    }

    pub fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        let file = self.file.as_ref().ok_or(io::ErrorKind::UnexpectedEof)?;
        file.with(|file| files::read_at(file, bytes, offset))
            .map_err(|error| self.location.explain(error))
    }
}
