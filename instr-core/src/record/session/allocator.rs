//! Finds the annotated functions that the global allocator calls while it holds a lock of its own.
//!
//! A thread's first recorded call allocates, and inside such a function that would deadlock. So
//! those functions are recorded only on threads that have recorded something else before.

use std::hint::black_box;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use instr_trace::model::SiteId;
use instr_trace::os::copies::{Mode, STATUS};
use instr_trace::os::signals;

use super::{ReentrantCalls, Strays};
use crate::record::thread;

static LOCKED_SITES: OnceLock<Vec<SiteId>> = OnceLock::new();

/// Whether an annotated call in the allocator allocates too. Only a copy of the process sets it.
static IS_TESTING_REENTRY: AtomicBool = AtomicBool::new(false);

/// Whether the allocator may hold its lock during a call at `site`.
#[inline]
pub(in crate::record) fn is_locked_at(site: SiteId) -> bool {
    LOCKED_SITES.get().is_some_and(|sites| sites.contains(&site))
}

/// Examines the allocator, once for the process. No tracer may record before this has returned.
pub(super) fn examine() {
    LOCKED_SITES.get_or_init(|| {
        // Calls of other threads are counted meanwhile, and counting must not allocate.
        Strays::prepare();
        let skipped = ReentrantCalls::from_now_on();
        STATUS.set_mode(Mode::Recording);
        // Inside instr, the allocator's calls are only counted.
        let sites = thread::with(|_| {
            use_allocator();
            let sites: Vec<_> = skipped.by_site().map(|(site, _)| site).collect();
            if sites.is_empty() || is_reentrant() { Vec::new() } else { sites }
        });
        STATUS.set_mode(Mode::Idle);
        sites.unwrap_or_default()
    });
}

/// Calls each method of the allocator, with small and large sizes.
fn use_allocator() {
    for size in [8, 512, 32 << 10] {
        let mut grown = black_box(Vec::<u8>::with_capacity(size));
        grown.reserve(2 * size);
        black_box((grown, vec![0_u8; size]));
    }
}

/// Whether the allocator's annotated functions can allocate. A copy of the process tries it, since
/// the attempt may hang.
fn is_reentrant() -> bool {
    signals::run_isolated(Duration::from_millis(500), &|| {
        IS_TESTING_REENTRY.store(true, Relaxed);
        use_allocator();
    })
}

/// Takes part in `is_reentrant`, and does nothing otherwise. Each call inside instr comes here.
pub(super) fn test_reentry() {
    if IS_TESTING_REENTRY.swap(false, Relaxed) {
        black_box(Box::new(0_u8));
        IS_TESTING_REENTRY.store(true, Relaxed);
    }
}
