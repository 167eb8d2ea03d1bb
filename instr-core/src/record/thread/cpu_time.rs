//! The CPU time that a thread uses between two questions.

use std::time::{Duration, Instant};

use instr_trace::os;

/// A thread can't lose its core and get it back in less. Asking the kernel takes half as long.
const TOO_SHORT_TO_PAUSE: Duration = Duration::from_micros(2);

/// The thread's CPU time at an instant.
pub(crate) struct CpuTime {
    used: Duration,
    /// `None` at the thread's birth.
    at: Option<Instant>,
}

impl CpuTime {
    #[cfg(feature = "__mpi")]
    pub const AT_BIRTH: Self = Self { used: Duration::ZERO, at: None };

    pub fn now() -> Self {
        Self { used: os::thread_cpu_time(), at: Some(Instant::now()) }
    }

    /// What the thread has used since this was made or last asked.
    pub fn take(&mut self) -> Duration {
        let at = Instant::now();
        let next = match self.at.map(|before| at.saturating_duration_since(before)) {
            Some(elapsed) if elapsed < TOO_SHORT_TO_PAUSE && !elapsed.is_zero() => {
                Self { used: self.used + elapsed, at: Some(at) }
            }
            _ => Self::now(),
        };
        let before = std::mem::replace(self, next);
        self.used.saturating_sub(before.used)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn short_steps_and_pauses_add_up_to_the_kernels_count() {
        let before = os::thread_cpu_time();
        let (mut clock, mut total) = (CpuTime::now(), Duration::ZERO);
        for _ in 0..20 {
            total += (0..1000).map(|_| clock.take()).sum();
            std::thread::sleep(Duration::from_millis(5));
            total += clock.take();
        }
        let counted = os::thread_cpu_time() - before;
        assert!(total.abs_diff(counted) < Duration::from_millis(10), "{total:?}, {counted:?}");
    }
}
