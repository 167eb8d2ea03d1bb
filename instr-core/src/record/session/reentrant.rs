//! Counts the calls that can't be recorded safely: those of a signal handler, an allocator or a clock
//! function that instr itself was interrupted by, or that would have to allocate in a handler.
//!
//! The thread's state is out of reach then, so every running tracer reports them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use instr_trace::model::{IdVec, SiteId};
use instr_trace::report::{Findings, ProblemKind};

use crate::registry::Registry;

static COUNTS: OnceLock<IdVec<SiteId, AtomicU64>> = OnceLock::new();

/// The counts at a tracer's start.
pub(crate) struct ReentrantCalls(IdVec<SiteId, u64>);

impl ReentrantCalls {
    pub fn from_now_on() -> Self {
        let zeros = || Registry::get().catalog.sites.map(|_| AtomicU64::new(0));
        Self(COUNTS.get_or_init(zeros).map(|count| count.load(Relaxed)))
    }

    /// Counts a skipped call. It is async-signal-safe.
    #[cold]
    pub fn count(site: SiteId) {
        COUNTS.get().and_then(|counts| counts.get(site)).map(|it| it.fetch_add(1, Relaxed));
        super::allocator::test_reentry();
    }

    /// The call sites that have skipped calls since the start, and how many.
    pub(super) fn by_site(&self) -> impl Iterator<Item = (SiteId, u64)> {
        let since = |(site, before): (SiteId, &u64)| {
            Some((site, COUNTS.get()?[site].load(Relaxed) - before))
        };
        self.0.iter().filter_map(since).filter(|&(_, skipped)| skipped > 0)
    }

    pub fn add_to(&self, findings: &mut Findings) {
        for (site, skipped) in self.by_site() {
            findings.add_many(ProblemKind::ReentrantCall, site, skipped, || {
                "a call from a signal handler, an allocator or a clock function came at a \
                 moment when it could not be recorded safely, and was skipped"
                    .into()
            });
        }
    }
}
