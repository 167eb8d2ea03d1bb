//! The names of outputs and of their temporary files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::JournalTag;
use crate::os::{self, files};

/// The extension of what is still being written.
pub(super) const PART: &str = "part";

/// The extension of an earlier folder that is moved aside.
pub(super) const OLD: &str = "old";

/// `a.<infix>.trace` for `a.trace`, and `a.<infix>.trace.gz` for `a.trace.gz`.
pub fn with_infix(path: &Path, infix: impl ToString) -> PathBuf {
    if is_gzip(path) {
        return files::with_suffix(&with_infix(&path.with_extension(""), infix), ".gz");
    }
    let mut extension = OsString::from(infix.to_string());
    path.extension().inspect(|own| extension.extend([".".as_ref(), *own]));
    path.with_extension(extension)
}

pub(super) fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// Where a chain of symbolic links ends. Unlike with `canonicalize`, that file need not exist.
pub(super) fn follow_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
}

/// Calls `create` with a new name `<path>.<tag>.<unique>.part`.
pub(super) fn create_temporary<T>(
    path: &Path,
    tag: JournalTag,
    create: impl Fn(&Path) -> io::Result<T>,
) -> io::Result<(T, PathBuf)> {
    files::create_unique(&tagged(path, tag), PART, create)
}

/// The existing names that [`create_temporary`] gives, but with `extension`.
pub(super) fn temporaries(path: &Path, tag: JournalTag, extension: &str) -> Vec<PathBuf> {
    files::find_unique(&tagged(path, tag), extension).map(|(path, _)| path).collect()
}

pub(super) fn remove_temporary(path: &Path) {
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// Gives the folder at `temporary` the name `home`. If it `replaces` one, that takes the temporary
/// name. Otherwise a folder with files there gives the error `AlreadyExists`.
pub(super) fn replace_folder(temporary: &Path, home: &Path, replaces: bool) -> io::Result<()> {
    if !replaces {
        return fs::rename(temporary, home).map_err(|error| match error.kind() {
            io::ErrorKind::DirectoryNotEmpty => io::ErrorKind::AlreadyExists.into(),
            _ => error,
        });
    }
    // A folder can't be renamed over one that has files.
    os::exchange(temporary, home).or_else(|_| {
        let earlier = temporary.with_extension(OLD);
        fs::rename(home, &earlier)?;
        fs::rename(temporary, home).inspect_err(|_| _ = fs::rename(&earlier, home))?;
        fs::rename(earlier, temporary)
    })
}

fn tagged(path: &Path, tag: JournalTag) -> PathBuf {
    files::with_suffix(path, format!(".{tag}"))
}
