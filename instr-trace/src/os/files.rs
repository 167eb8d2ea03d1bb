//! Files with unique names, locks, and reads and writes at an offset.

use std::ffi::OsStr;
use std::fs::{File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// `path` with `suffix` added to its last component.
pub(crate) fn with_suffix(path: &Path, suffix: impl AsRef<OsStr>) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The path whose `as_encoded_bytes` are `bytes`.
pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// Calls `create` with names of the form `<stem>.<unique>.<extension>` until one is new.
pub(crate) fn create_unique<T>(
    stem: &Path,
    extension: &str,
    create: impl Fn(&Path) -> io::Result<T>,
) -> io::Result<(T, PathBuf)> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    loop {
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let path = with_suffix(stem, format!(".{}-{number}.{extension}", std::process::id()));
        match create(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            result => return result.map(|created| (created, path)),
        }
    }
}

/// What `create_unique` has made from `stem` and `extension`, each with the id of its process.
pub(crate) fn find_unique(stem: &Path, extension: &str) -> impl Iterator<Item = (PathBuf, u32)> {
    let start = with_suffix(stem.file_name().unwrap_or_default().as_ref(), ".").into_os_string();
    let entries = stem.parent().and_then(|folder| folder.read_dir().ok());
    entries.into_iter().flatten().filter_map(move |entry| {
        let (name, path) = entry.map(|entry| (entry.file_name(), entry.path())).ok()?;
        let rest = name.as_encoded_bytes().strip_prefix(start.as_encoded_bytes())?;
        let unique = str::from_utf8(rest).ok()?.strip_suffix(extension)?.strip_suffix('.')?;
        let (process, number) = unique.split_once('-')?;
        number.parse::<u64>().ok().and(Some((path, process.parse().ok()?)))
    })
}

/// Locks the file until `unlock`, or until its process dies. False only if another has the lock:
/// not all file systems have locks.
pub(crate) fn try_lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

pub(crate) fn is_locked(file: &File) -> bool {
    matches!(file.try_lock_shared().map(|()| file.unlock()), Err(TryLockError::WouldBlock))
}

/// Writes at the file's position, and fails where the file-size limit would kill the process.
pub(crate) fn append(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    super::system::check_size_limit(file.seek(io::SeekFrom::End(0))? + bytes.len() as u64)?;
    file.write_all(bytes)
}

#[cfg(unix)]
pub(crate) fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(unix)]
pub(crate) fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    super::system::check_size_limit(offset + bytes.len() as u64)?;
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
pub(crate) fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let read = std::os::windows::fs::FileExt::seek_read(file, bytes, offset)?;
    if read < bytes.len() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}

#[cfg(windows)]
pub(crate) fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let written = std::os::windows::fs::FileExt::seek_write(file, bytes, offset)?;
    if written < bytes.len() { Err(io::ErrorKind::WriteZero.into()) } else { Ok(()) }
}

#[cfg(not(any(unix, windows)))]
pub(crate) fn read_at(_file: &File, _bytes: &mut [u8], _offset: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(any(unix, windows)))]
pub(crate) fn write_at(_file: &File, _bytes: &[u8], _offset: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
