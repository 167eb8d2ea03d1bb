//! The system calls that Linux offers and the standard library doesn't.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

/// Whether a store to a mapped file outlives the process, and can't fault once allocated.
pub(crate) const MAPS_FILES: bool = true;

/// Gives `range` of the file its disk blocks, so that no later write to it can fail.
pub(crate) fn allocate(file: &File, range: Range<u64>) -> io::Result<()> {
    check_size_limit(range.end)?;
    let offset = |bytes: u64| libc::off_t::try_from(bytes).map_err(|_| io::ErrorKind::FileTooLarge);
    let (start, length) = (offset(range.start)?, offset(range.end - range.start)?);
    loop {
        // SAFETY: the call takes no pointer, and the descriptor is open while `file` is borrowed.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), start, length) } {
            0 => return Ok(()),
            libc::EINTR => {}
            code => return Err(io::Error::from_raw_os_error(code)),
        }
    }
}

/// The space that an ordinary user has left on the file's disk.
pub(crate) fn free_bytes(file: &File) -> io::Result<u64> {
    // SAFETY: the struct holds only integers, and is a valid place for the call to write to.
    let (code, disk) = unsafe {
        let mut disk: libc::statvfs64 = std::mem::zeroed();
        (libc::fstatvfs64(file.as_raw_fd(), &raw mut disk), disk)
    };
    match (code, disk.f_blocks) {
        // Some file systems have no size, or don't tell it.
        (0, 0) => Err(io::ErrorKind::Unsupported.into()),
        (0, _) => Ok(disk.f_bavail.saturating_mul(disk.f_frsize as _)),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Gives the disk blocks of `range` back, where the file system can.
pub(crate) fn release(file: &File, range: Range<u64>) {
    if let (Ok(start), Ok(end)) = (range.start.try_into(), libc::off_t::try_from(range.end))
        && start < end
    {
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        // SAFETY: the call takes no pointer, and the descriptor is open while `file` is borrowed.
        unsafe { libc::fallocate(file.as_raw_fd(), mode, start, end - start) };
    }
}

/// What no copy of the file has: its inode and its time of birth. `None` if it is another user's.
pub(crate) fn identity_if_own(file: &File) -> Option<[u64; 2]> {
    // SAFETY: the call has no argument, and can't fail.
    let user = unsafe { libc::geteuid() };
    let found = file.metadata().ok().filter(|found| found.uid() == user)?;
    let birth = found.created().ok().and_then(|birth| birth.duration_since(UNIX_EPOCH).ok());
    Some([found.ino(), birth.unwrap_or_default().as_nanos() as u64])
}

/// Swaps two names in one step, where the file system can.
pub(crate) fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    let text = |path: &Path| CString::new(path.as_os_str().as_bytes());
    let (one, other, here) = (text(one)?, text(other)?, libc::AT_FDCWD);
    let (call, flags) = (libc::SYS_renameat2, libc::RENAME_EXCHANGE);
    // SAFETY: both names end with a zero, and outlive the call. Older C libraries don't wrap it.
    match unsafe { libc::syscall(call, here, one.as_ptr(), here, other.as_ptr(), flags) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Whether the file is sure to have no other name, and to be open nowhere else.
pub(crate) fn is_unshared(file: &File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    // SAFETY: these commands take no pointer, and the descriptor is open while `file` is borrowed.
    let set = |command, to: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), command, to) } == 0;
    // Only the sole user of a file gets this lease. Whoever opens the file meanwhile causes a
    // signal: SIGURG is ignored by default, whereas the usual SIGIO would kill the process.
    file.metadata().is_ok_and(|it| it.nlink() == 1)
        && set(F_SETSIG, libc::SIGURG)
        && set(libc::F_SETLEASE, libc::F_WRLCK)
        && set(libc::F_SETLEASE, libc::F_UNLCK)
}

/// Fails where growing a file to `size` would kill the process with SIGXFSZ.
pub(crate) fn check_size_limit(size: u64) -> io::Result<()> {
    let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
    // SAFETY: `limit` is a valid place for the call to write to.
    unsafe { libc::getrlimit64(libc::RLIMIT_FSIZE, &raw mut limit) };
    if size > limit.rlim_cur {
        return Err(io::Error::from_raw_os_error(libc::EFBIG));
    }
    Ok(())
}

/// The system's own count, which all processes of a host share.
pub(crate) fn monotonic_nanos() -> u64 {
    super::process::read_clock(libc::CLOCK_MONOTONIC).as_nanos() as u64
}

/// Whether the kernel found the time-stamp counter steady, and equal on all cores.
pub(super) fn trusts_counter() -> bool {
    std::fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource")
        .is_ok_and(|source| source.trim() == "tsc")
}

/// Names the monotonic clock: processes that get the same bytes read the same times.
pub(crate) fn boot_id() -> Option<Vec<u8>> {
    let offsets = std::fs::read("/proc/self/timens_offsets").unwrap_or_default();
    Some([std::fs::read("/proc/sys/kernel/random/boot_id").ok()?, offsets].concat())
}
