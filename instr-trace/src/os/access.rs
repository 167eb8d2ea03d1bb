//! Who may read the files that instr creates. Only Unix has modes.

use std::fs::{DirBuilder, File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, chown};
use std::path::Path;

/// The permission bits of a new file, before the umask applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode(u32);

impl Mode {
    /// The umask alone decides.
    pub const DEFAULT: Self = Self(0o666);
    /// Only the owner has access.
    pub const PRIVATE: Self = Self(0o600);

    /// Private, unless everybody may read `file`.
    pub(crate) fn protecting(file: &Metadata) -> Self {
        #[cfg(unix)]
        if file.mode() & 0o044 != 0o044 {
            return Self::PRIVATE;
        }
        _ = file;
        Self::DEFAULT
    }

    /// The mode that gives others no more access than they have to `file`.
    pub(crate) fn limited_to(file: &Metadata) -> Self {
        #[cfg(unix)]
        return Self(file.mode() & Self::DEFAULT.0 | Self::PRIVATE.0);
        #[cfg(not(unix))]
        Self::protecting(file)
    }

    /// Creates a file that must not exist yet, for reading and writing.
    pub fn create_file(self, path: &Path) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        options.mode(self.0);
        options.read(true).write(true).create_new(true).open(path)
    }

    /// Creates a folder that must not exist yet.
    pub fn create_folder(self, path: &Path) -> io::Result<()> {
        let builder = &mut DirBuilder::new();
        #[cfg(unix)]
        builder.mode(searchable(self.0));
        builder.create(path)
    }
}

/// Lets those who may read a folder also enter it.
#[cfg(unix)]
fn searchable(mode: u32) -> u32 {
    mode | (mode & 0o444) >> 2
}

/// Gives `path` the owner, group and mode of `model`, as far as this user and the file system can.
pub(crate) fn copy(model: &Metadata, path: &Path) {
    #[cfg(unix)]
    {
        let mut mode = match (model.is_dir(), path.is_dir()) {
            (true, _) => model.mode() & 0o7777,
            (false, true) => searchable(model.mode() & 0o777),
            (false, false) => model.mode() & 0o777,
        };
        if chown(path, None, Some(model.gid())).is_err() {
            // The file stays in another group, which gets no more than everybody.
            mode &= !0o070 | (mode & 0o007) << 3;
        }
        _ = std::fs::set_permissions(path, PermissionsExt::from_mode(mode));
        _ = chown(path, Some(model.uid()), None);
    }
    _ = (model, path);
}

/// The file's inode number, or 0 where there is none.
pub(crate) fn inode(file: &Metadata) -> u64 {
    #[cfg(unix)]
    return file.ino();
    #[cfg(not(unix))]
    {
        _ = file;
        0
    }
}
