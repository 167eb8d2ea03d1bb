//! Bytes at offsets: a file, or memory for a tracer that touches no disk.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::os::access::Mode;
use crate::os::{self, Descriptor, files};
use crate::spill::Location;
use crate::sync::lock;

/// Bytes that are read and written at offsets.
#[derive(Debug)]
pub enum Store {
    /// A file.
    File {
        /// The open file.
        file: Descriptor,
        /// The path that it was opened at.
        path: PathBuf,
        /// Where the temporary files go that reading it needs.
        spill: Location,
    },
    /// Memory, for a tracer that touches no disk.
    Memory(Mutex<Vec<u8>>),
}

impl Store {
    /// Creates `<stem>.<unique>.<extension>`.
    pub fn create(stem: &Path, extension: &str, mode: Mode) -> io::Result<Self> {
        let (file, path) = files::create_unique(stem, extension, |path| mode.create_file(path))?;
        Self::of_file(file, &path)
    }

    /// Takes over `file`, which this process has created at `path`. Temporary files go beside it.
    pub fn of_file(file: File, path: &Path) -> io::Result<Self> {
        let spill = path.parent().map_or(Location::TempDir, |it| Location::Folder(it.into()));
        Ok(Self::File { file: Descriptor::new(file, path)?, path: path.into(), spill })
    }

    /// Opens a file that no process writes to any more, for reading. Nothing is written beside it.
    pub fn open(path: &Path) -> io::Result<Self> {
        let (store, false) = Self::open_live(path)? else {
            let reason = "the process that writes it, or a fork of it, still runs; \
                          end that first, or use `instr snapshot`";
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, reason));
        };
        Ok(store)
    }

    /// Like `open`, for any file. Also returns whether a process still writes to it.
    pub(crate) fn open_live(path: &Path) -> io::Result<(Self, bool)> {
        // Opening a pipe would wait for ever.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
        }
        let file = File::open(path)?;
        let is_live = files::is_locked(&file);
        Ok((Self::of_file(file, path)?.spilling_to(Location::TempDir), is_live))
    }

    /// Chooses where the temporary files go that reading this store needs.
    pub(crate) fn spilling_to(mut self, location: Location) -> Self {
        if let Self::File { spill, .. } = &mut self {
            *spill = location;
        }
        self
    }

    /// An empty store in memory.
    pub fn in_memory() -> Self {
        Self::Memory(Mutex::default())
    }

    /// Where the temporary files go that reading this store needs.
    pub(crate) fn spill_location(&self) -> Location {
        match self {
            Self::File { spill, .. } => spill.clone(),
            Self::Memory(_) => Location::Memory,
        }
    }

    /// An empty store in its `spill_location`, which vanishes when dropped.
    pub fn scratch(&self) -> io::Result<Self> {
        match self.spill_location() {
            Location::Memory => Ok(Self::in_memory()),
            location => {
                let (file, path) = location.create_file()?;
                Self::of_file(file, &path)
            }
        }
    }

    /// Removes the scratch files that a process was killed in making.
    pub(crate) fn sweep(&self, process: u32) {
        let stem = self.path().map(|path| path.with_file_name("instr")).unwrap_or_default();
        let left = files::find_unique(&stem, "scratch").filter(|found| found.1 == process);
        left.for_each(|(path, _)| _ = fs::remove_file(path));
    }

    /// The metadata of its file.
    pub(crate) fn metadata(&self) -> io::Result<fs::Metadata> {
        self.with_file(File::metadata).ok_or(io::ErrorKind::Unsupported)?
    }

    /// The path that its file was opened at.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            Self::Memory(_) => None,
        }
    }

    pub(crate) fn len(&self) -> io::Result<u64> {
        match self {
            Self::File { file, .. } => Ok(file.with(File::metadata)?.len()),
            Self::Memory(memory) => Ok(lock(memory).len() as u64),
        }
    }

    /// Runs `work` on the file. `None` for a store in memory.
    pub(super) fn with_file<R>(
        &self,
        work: impl FnMut(&File) -> io::Result<R>,
    ) -> Option<io::Result<R>> {
        match self {
            Self::File { file, .. } => Some(file.with(work)),
            Self::Memory(_) => None,
        }
    }

    pub(super) fn move_to_high_descriptor(&mut self) {
        if let Self::File { file, .. } = self {
            file.move_to_high_number();
        }
    }

    pub(super) fn note_rename(&self, path: &Path) {
        if let Self::File { file, .. } = self {
            file.note_rename(path);
        }
    }

    pub(super) fn allocate(&self, range: Range<u64>) -> io::Result<()> {
        self.with_file(|file| os::allocate(file, range.clone())).unwrap_or(Ok(()))
    }

    /// The space that is free on its disk, if that is known.
    pub(super) fn free_bytes(&self) -> Option<u64> {
        self.with_file(os::free_bytes)?.ok()
    }

    /// Bytes of a store in memory that were never written read as zeros.
    pub(crate) fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        match self {
            Self::File { file, .. } => file.with(|file| files::read_at(file, bytes, offset)),
            Self::Memory(memory) => {
                let memory = lock(memory);
                let stored = memory.get(offset as usize..).unwrap_or_default();
                let (known, unwritten) = bytes.split_at_mut(stored.len().min(bytes.len()));
                known.copy_from_slice(&stored[..known.len()]);
                unwritten.fill(0);
                Ok(())
            }
        }
    }

    pub(crate) fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        match self {
            Self::File { file, .. } => file.with(|file| files::write_at(file, bytes, offset)),
            Self::Memory(memory) => {
                let mut memory = lock(memory);
                let range = offset as usize..offset as usize + bytes.len();
                if memory.len() < range.end {
                    memory.resize(range.end, 0);
                }
                memory[range].copy_from_slice(bytes);
                Ok(())
            }
        }
    }
}
