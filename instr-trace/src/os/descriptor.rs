//! An open file that survives a program which closes descriptors it doesn't own.
//!
//! Such a program, a daemon for instance, then gets the same numbers for its own files. So the
//! descriptor is checked before each use, and the file is opened again if it is no longer ours.
//!
//! All reads and writes name their offset, which leaves the file position free to serve as a tag.
//! Checking it costs less than `fstat`, which makes NFS write back all dirty pages.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::SeqCst};

/// The first tag. All are odd, and within the size limit of every file system.
const FIRST_TAG: u64 = 0x7693_5a17;

/// New descriptors get the lowest free number, so one from here on is not reused soon. That
/// protects a write that another thread's `close` overtakes after the check.
const HIGH_NUMBERS: [RawFd; 2] = [768, 192];

/// An open file. No method takes a lock, so a signal handler may call them.
#[derive(Debug)]
pub struct Descriptor {
    number: AtomicI32,
    tag: u64,
    /// The device and the inode.
    identity: (u64, u64),
    path: PathBuf,
    renamed_to: OnceLock<PathBuf>,
}

impl Descriptor {
    /// Takes over `file`, which was opened at `path`.
    pub(crate) fn new(mut file: File, path: &Path) -> io::Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let tag = FIRST_TAG + 2 * (COUNT.fetch_add(1, SeqCst) % (1 << 24));
        file.seek(SeekFrom::Start(tag))?;
        let (identity, path) = (identity_of(&file)?, std::path::absolute(path)?);
        let number = AtomicI32::new(file.into_raw_fd());
        Ok(Self { number, tag, identity, path, renamed_to: OnceLock::new() })
    }

    /// Runs `work` on the file, and once more if the descriptor was closed meanwhile.
    pub(crate) fn with<R>(&self, mut work: impl FnMut(&File) -> io::Result<R>) -> io::Result<R> {
        loop {
            let number = self.number.load(SeqCst);
            if self.is_ours(number) {
                match work(&borrow(number)) {
                    Err(_) if !self.is_ours(number) => {}
                    result => return result,
                }
            }
            self.reopen(number)?;
        }
    }

    /// Gives the descriptor a high number, for a file that stays open while the program runs. No
    /// other thread may be using it.
    pub(crate) fn move_to_high_number(&mut self) {
        // SAFETY: `self` owns the number, and gets another in its place.
        let file = unsafe { File::from_raw_fd(*self.number.get_mut()) };
        *self.number.get_mut() = with_high_number(file).into_raw_fd();
    }

    /// Notes the file's new name, to open it again by. A file is renamed at most once.
    pub(crate) fn note_rename(&self, path: &Path) {
        _ = self.renamed_to.set(path.into());
    }

    fn is_ours(&self, number: RawFd) -> bool {
        borrow(number).stream_position().is_ok_and(|position| position == self.tag)
    }

    /// Replaces the number `lost`, without closing it: it may be the program's by now.
    #[cold]
    fn reopen(&self, lost: RawFd) -> io::Result<()> {
        let path = self.renamed_to.get().unwrap_or(&self.path);
        let mut file = with_high_number(File::options().read(true).write(true).open(path)?);
        if identity_of(&file)? != self.identity {
            return Err(io::ErrorKind::NotFound.into());
        }
        file.seek(SeekFrom::Start(self.tag))?;
        let number = file.as_raw_fd();
        // Of two threads that do this at once, one keeps its file.
        if self.number.compare_exchange(lost, number, SeqCst, SeqCst).is_ok() {
            _ = file.into_raw_fd();
        }
        Ok(())
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        let number = *self.number.get_mut();
        if self.is_ours(number) {
            drop(ManuallyDrop::into_inner(borrow(number)));
        }
    }
}

fn borrow(number: RawFd) -> ManuallyDrop<File> {
    // SAFETY: the file is not closed by dropping it. Until `is_ours` has vouched for the number,
    // callers only ask for its position, which harms no other owner.
    ManuallyDrop::new(unsafe { File::from_raw_fd(number) })
}

fn identity_of(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|found| (found.dev(), found.ino()))
}

/// Returns `file` as it is where the limit on descriptors allows no high number.
fn with_high_number(file: File) -> File {
    let duplicate = |lowest: RawFd| {
        // SAFETY: the call takes no pointer, and a number that it returns is new and ours.
        unsafe {
            let number = libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, lowest);
            (number >= 0).then(|| File::from_raw_fd(number))
        }
    };
    HIGH_NUMBERS.into_iter().find_map(duplicate).unwrap_or(file)
}
