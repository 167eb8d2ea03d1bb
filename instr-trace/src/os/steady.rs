//! The time-stamp counter, kept in step with the monotonic clock.
//!
//! During a suspend the counter may run on while that clock stands still, or restart from zero. It
//! may also jump when a virtual machine moves. So about once a millisecond, and whenever the counter
//! has gone back, the thread that reads it compares the two. An offset cancels any jump, before a
//! record has seen it. Nothing here waits for another thread, so a signal handler may read the time.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use super::counter::Sample;

/// For how many ticks a comparison holds.
const INTERVAL: u64 = 1 << 21;

/// By how much time synchronization may change the monotonic clock's rate.
const MAX_SLEW: f64 = 1e-3;

/// What every reading of the counter needs. It has a cache line to itself.
#[repr(align(64))]
struct Correction {
    offset: AtomicU64,
    /// The corrected ticks of the last comparison.
    checked_at: AtomicU64,
}

static CORRECTION: Correction =
    Correction { offset: AtomicU64::new(0), checked_at: AtomicU64::new(0) };

/// The current [`History`] is in the slot of `VERSION`, and the next is written to the other.
static SLOTS: [[AtomicU64; 7]; 2] = [const { [const { AtomicU64::new(0) }; 7] }; 2];
static VERSION: AtomicUsize = AtomicUsize::new(0);
static IS_UPDATING: AtomicBool = AtomicBool::new(false);

#[inline(always)]
fn raw_ticks() -> u64 {
    // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() }
}

/// The corrected counter.
#[inline(always)]
pub(super) fn ticks() -> u64 {
    let ticks = raw_ticks().wrapping_add(CORRECTION.offset.load(Relaxed));
    if ticks.wrapping_sub(CORRECTION.checked_at.load(Relaxed)) < INTERVAL { ticks } else { check() }
}

/// Compares the counter with the monotonic clock, and returns the corrected ticks.
#[cold]
#[inline(never)]
pub(super) fn check() -> u64 {
    let (version, words) = loop {
        let version = VERSION.load(SeqCst);
        let words = SLOTS[version % 2].each_ref().map(|word| word.load(SeqCst));
        if VERSION.load(SeqCst) == version {
            break (version, words);
        }
    };
    let history = History::from_words(words).followed_by(Sample::take(raw_ticks));
    // Threads that get here at once have come to the same result, and one of them stores it.
    if !IS_UPDATING.swap(true, SeqCst) {
        if VERSION.load(SeqCst) == version {
            let slot = &SLOTS[(version + 1) % 2];
            slot.iter().zip(history.to_words()).for_each(|(place, word)| place.store(word, SeqCst));
            VERSION.store(version + 1, SeqCst);
            CORRECTION.offset.store(history.offset, Relaxed);
            CORRECTION.checked_at.store(history.corrected_ticks(), Relaxed);
        }
        IS_UPDATING.store(false, SeqCst);
    }
    history.corrected_ticks()
}

/// What the comparisons so far have shown.
#[derive(Clone, Copy, Default)]
struct History {
    last: Sample,
    offset: u64,
    /// The ticks and nanoseconds of all intervals without a jump, which give the counter's rate.
    ticks: u64,
    nanos: u64,
    /// By how much `ticks` may be wrong, apart from the error of `last`.
    error: u64,
}

impl History {
    fn followed_by(self, now: Sample) -> Self {
        let Self { last, ticks, nanos, error, .. } = self;
        if last.nanos == 0 {
            return Self { last: now, error: now.error, ..self };
        }
        let passed_nanos = now.nanos.saturating_sub(last.nanos);
        let passed_ticks = now.ticks.wrapping_sub(last.ticks) as i64;
        let expected = passed_nanos as f64 * ticks as f64 / nanos as f64;
        let rate_error = MAX_SLEW + (error as f64 + last.error as f64) / ticks as f64;
        let tolerance =
            2.0 * INTERVAL as f64 + last.error as f64 + now.error as f64 + expected * rate_error;
        if nanos > 0 && (passed_ticks as f64 - expected).abs() > tolerance {
            let corrected = self.corrected_ticks().wrapping_add(expected as u64);
            let error = error.saturating_add(last.error).saturating_add(now.error);
            return Self { last: now, offset: corrected.wrapping_sub(now.ticks), error, ..self };
        }
        let ticks = ticks.saturating_add_signed(passed_ticks);
        Self { last: now, ticks, nanos: nanos + passed_nanos, ..self }
    }

    fn corrected_ticks(self) -> u64 {
        self.last.ticks.wrapping_add(self.offset)
    }

    fn to_words(self) -> [u64; 7] {
        let Self { last, offset, ticks, nanos, error } = self;
        [last.error, last.ticks, last.nanos, offset, ticks, nanos, error]
    }

    fn from_words(words: [u64; 7]) -> Self {
        let last = Sample { error: words[0], ticks: words[1], nanos: words[2] };
        Self { last, offset: words[3], ticks: words[4], nanos: words[5], error: words[6] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: u64 = 1_000_000_000;

    /// The corrected ticks at each pair of raw ticks and nanoseconds.
    fn corrected<const N: usize>(samples: [(u64, u64); N]) -> [u64; N] {
        let mut history = History::default();
        samples.map(|(ticks, nanos)| {
            let next = history.followed_by(Sample { error: 60, ticks, nanos });
            history = History::from_words(next.to_words());
            history.corrected_ticks()
        })
    }

    #[test]
    fn jumps_and_restarts_are_cancelled() {
        let raw = [(30, 10), (33, 11), (900, 12), (903, 13), (1, 15), (4, 16)];
        let ticks = corrected(raw.map(|(ticks, nanos)| (ticks * SECOND, nanos * SECOND)));
        assert_eq!(ticks, [30, 33, 36, 39, 45, 48].map(|ticks| ticks * SECOND));
    }

    #[test]
    fn a_long_pause_after_a_rough_first_rate_is_no_jump() {
        let raw = [(3 * SECOND, SECOND), (3 * SECOND + 30_100, SECOND + 10_000)];
        let day = (3 * 86_400 * SECOND, 86_400 * SECOND);
        assert_eq!(corrected([raw[0], raw[1], day])[2], day.0);
    }
}
