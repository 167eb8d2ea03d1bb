//! What Linux tells a thread about the times at which it didn't run. All of it is async-signal-safe.
#![allow(unsafe_code)]

use std::time::Duration;

/// Whether this system tells.
pub const IS_SUPPORTED: bool = cfg!(target_os = "linux");

/// The calling thread's totals since it began.
#[derive(Clone, Copy, Debug, Default)]
pub struct Switches {
    /// How often it has blocked.
    pub voluntary: u64,
    /// How often it has lost its core.
    pub involuntary: u64,
    /// For how long it has waited for a core, if `/proc` says.
    pub run_delay: Option<Duration>,
}

impl Switches {
    /// Reads them, which takes several microseconds.
    #[cfg(target_os = "linux")]
    pub fn read() -> Self {
        keep_errno(|| {
            // SAFETY: the struct holds only integers, and is a valid place for the call to write to.
            let usage = unsafe {
                let mut usage: libc::rusage = std::mem::zeroed();
                libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage);
                usage
            };
            let (voluntary, involuntary) = (usage.ru_nvcsw as u64, usage.ru_nivcsw as u64);
            Self { voluntary, involuntary, run_delay: read_run_delay() }
        })
    }

    /// Other systems don't tell.
    #[cfg(not(target_os = "linux"))]
    pub fn read() -> Self {
        Self::default()
    }
}

/// The file is opened each time, since the program may close descriptors that it doesn't know.
#[cfg(target_os = "linux")]
fn read_run_delay() -> Option<Duration> {
    use std::io::Read;

    let mut bytes = [0; 64];
    let length = std::fs::File::open("/proc/thread-self/schedstat").ok()?.read(&mut bytes).ok()?;
    let nanos = std::str::from_utf8(&bytes[..length]).ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(Duration::from_nanos(nanos))
}

/// The calling thread's name in `/proc/self/task`, or 0 on other systems.
pub fn thread_id() -> u32 {
    #[cfg(target_os = "linux")]
    // SAFETY: the call has no argument, and can't fail.
    return unsafe { libc::syscall(libc::SYS_gettid) } as u32;
    #[cfg(not(target_os = "linux"))]
    0
}

/// Runs `work`, and gives `errno` back the value that it had before.
#[inline]
pub fn keep_errno<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_os = "linux")]
    {
        // SAFETY: the call has no argument, and can't fail.
        let errno = unsafe { libc::__errno_location() };
        // SAFETY: the pointer is valid for as long as this thread lives.
        let saved = unsafe { errno.read() };
        let result = work();
        // SAFETY: as above.
        unsafe { errno.write(saved) };
        result
    }
    #[cfg(not(target_os = "linux"))]
    work()
}
