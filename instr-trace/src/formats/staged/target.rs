//! An output's name, and the file that it may replace there.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::kind::refusal;
use super::names::{follow_links, with_infix};
use super::{FileKind, JournalTag, Staged, folder_of};
use crate::os::access::{self, Mode};
use crate::sync::lock;

/// Where an output goes. Clones share one claim, so a finish replaces the file of a flush.
#[derive(Clone, Debug)]
pub struct Target {
    /// As the user gave it.
    name: PathBuf,
    /// Absolute, since the program may change its folder.
    path: PathBuf,
    /// `None` for a plug-in's output, which may be anything.
    pub(super) kind: Option<FileKind>,
    /// The number of the name that was asked for: 1 for `a.trace`, 2 for `a.2.trace`.
    first_number: u32,
    /// For an output that replaces nothing.
    pub(crate) new_mode: Mode,
    pub(crate) journal: JournalTag,
    /// Whether its writer may start a thread.
    pub(crate) may_use_thread: bool,
    claim: Arc<Mutex<Claim>>,
}

#[derive(Debug)]
struct Claim {
    number: u32,
    /// The one file that may be replaced, as long as it stays as it is.
    earlier: Option<Metadata>,
}

impl Target {
    /// Claims `name` for an output of `kind`, and leaves nothing behind.
    ///
    /// # Errors
    ///
    /// `AlreadyExists` for a file that must not be replaced, or the reason why none can be written.
    pub fn claim(name: &Path, kind: FileKind) -> io::Result<Self> {
        let target = Self::unclaimed(name, Some(kind), 1)?;
        target.claim_earlier()?;
        Staged::create(&target).map(|_| target)
    }

    /// A target that replaces nothing.
    pub(crate) fn unclaimed(name: &Path, kind: Option<FileKind>, number: u32) -> io::Result<Self> {
        // A folder's name may end in a slash.
        let is_folder = kind.is_some_and(|kind| kind.recognizes_folder.is_some());
        let name = if is_folder { name.components().as_path() } else { name };
        Ok(Self {
            name: name.into(),
            path: std::path::absolute(name)?,
            kind,
            first_number: number,
            new_mode: Mode::DEFAULT,
            journal: JournalTag::default(),
            may_use_thread: false,
            claim: Arc::new(Mutex::new(Claim { number, earlier: None })),
        })
    }

    /// Lets the output replace the file that has its name now, unless that is refused.
    pub(crate) fn claim_earlier(&self) -> io::Result<()> {
        let location = self.location(self.number());
        let earlier =
            if self.is_folder() { location.metadata().ok() } else { regular_file(&location)? };
        let Some(earlier) = earlier else { return Ok(()) };
        self.kind.map(|kind| kind.check(&location)).transpose()?;
        // Renaming over a file ignores its mode.
        match File::options().write(true).open(&location) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Err(refusal("it is write-protected"));
            }
            _ if earlier.is_dir() && earlier.permissions().readonly() => {
                return Err(refusal("it is write-protected"));
            }
            _ => lock(&self.claim).earlier = Some(earlier),
        }
        Ok(())
    }

    pub(super) fn is_folder(&self) -> bool {
        self.kind.is_some_and(|kind| kind.recognizes_folder.is_some())
    }

    /// Gives up the claim on a file that was written after `start`.
    pub(crate) fn spare_newer_than(&self, start: SystemTime) {
        lock(&self.claim).earlier.take_if(|it| !it.modified().is_ok_and(|time| time <= start));
    }

    /// The file that the output is to replace.
    pub(crate) fn earlier(&self) -> Option<Metadata> {
        lock(&self.claim).earlier.clone()
    }

    /// The name as the user gave it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The same as an absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The mode that keeps other files as private as this output. A link's target may lie in a
    /// private folder.
    pub(crate) fn protecting_mode(&self) -> Mode {
        let parts = [self.path.clone(), folder_of(&self.path)];
        let is_private = |path: &PathBuf| {
            let is_unreadable = |found| Mode::protecting(&found) == Mode::PRIVATE;
            path.is_symlink() || path.metadata().is_ok_and(is_unreadable)
        };
        if parts.iter().any(is_private) { Mode::PRIVATE } else { Mode::DEFAULT }
    }

    /// The folder that really holds the output.
    pub(crate) fn folder(&self) -> PathBuf {
        self.location(1).parent().map(PathBuf::from).unwrap_or_default()
    }

    /// Whether both lead to one file.
    pub(crate) fn clashes_with(&self, other: &Self) -> bool {
        let real = |it: &Self| (it.folder().canonicalize().ok(), it.location(1));
        let [(folder, path), (other_folder, other_path)] = [self, other].map(real);
        path == other_path
            || folder.is_some()
                && (folder, path.file_name()) == (other_folder, other_path.file_name())
    }

    /// The file that the name with `number` stands for.
    pub(super) fn location(&self, number: u32) -> PathBuf {
        let first = follow_links(&self.path);
        if number == 1 { first } else { with_infix(&first, number) }
    }

    /// What to call that file in a report.
    pub(super) fn name_with(&self, number: u32) -> PathBuf {
        match number {
            1 => self.name.clone(),
            _ if self.path.is_symlink() => self.location(number),
            _ => with_infix(&self.name, number),
        }
    }

    pub(super) fn number(&self) -> u32 {
        lock(&self.claim).number
    }

    /// The name that was asked for, if the output has had to take another.
    pub(super) fn lost_name(&self) -> Option<PathBuf> {
        (self.number() != self.first_number).then(|| self.name_with(self.first_number))
    }

    /// Claims a file that another process has written from the same journal, as a program does that
    /// flushes under `instr record`.
    pub(super) fn claim_own_file(&self) {
        let found = fs::symlink_metadata(self.location(self.number()));
        if let Some(own) = found.ok().filter(|file| self.journal.has_marked(file)) {
            lock(&self.claim).earlier = Some(own);
        }
    }

    /// Whether the name is free, or still has the claimed file.
    pub(super) fn is_still_claimed(&self) -> bool {
        let location = self.location(self.number());
        match fs::symlink_metadata(&location) {
            // A file that was added to a subfolder doesn't change the folder's version.
            Ok(_)
                if self.is_folder() && self.kind.is_some_and(|it| it.check(&location).is_err()) =>
            {
                false
            }
            Ok(now) => self.earlier().is_some_and(|earlier| version(&earlier) == version(&now)),
            Err(_) => true,
        }
    }

    /// The file whose owner and mode the output gets: the claimed one, as it is now if it is there.
    pub(super) fn model(&self) -> Option<Metadata> {
        let now = self.location(self.number()).metadata().ok().filter(|_| self.is_still_claimed());
        now.or_else(|| self.earlier())
    }

    /// Claims the file that was just published under `number`.
    pub(super) fn record_published(&self, number: u32) {
        *lock(&self.claim) = Claim { number, earlier: self.location(number).metadata().ok() };
    }
}

/// Changes whenever the file is written to or replaced.
pub(super) fn version(file: &Metadata) -> (u64, u64, Option<SystemTime>) {
    (access::inode(file), file.len(), file.modified().ok())
}

/// `None` if nothing is at `path`. Anything but a regular file, such as a device, is an error.
pub(super) fn regular_file(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => Ok(Some(found)),
        Ok(_) => Err(io::Error::other(format!("{} is not a regular file", path.display()))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
