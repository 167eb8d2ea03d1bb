//! Counts the annotated calls that find no container.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use instr_trace::model::{IdVec, SiteId};
use instr_trace::report::{Findings, ProblemKind};
use instr_trace::sync::lock;

use crate::built_in::MpiState;
use crate::registry::{Registry, id_of};

type BySite = IdVec<SiteId, AtomicU64>;

/// Those on threads that have no container and started no tracer.
static UNCLAIMED: LazyLock<BySite> = LazyLock::new(zeros);

fn zeros() -> BySite {
    Registry::get().catalog.sites.map(|_| AtomicU64::new(0))
}

/// The calls that concern one tracer.
pub(crate) struct Strays {
    own: BySite,
    /// `UNCLAIMED` at the start, for as long as no other tracer has run beside this one.
    unclaimed_before: Mutex<Option<IdVec<SiteId, u64>>>,
}

impl Strays {
    pub fn new() -> Self {
        Self { own: zeros(), unclaimed_before: Mutex::new(None) }
    }

    /// Counts a call, for the tracer that it concerns if that is known.
    pub fn count(concerned: Option<&Self>, site: SiteId) {
        let counts = concerned.map_or_else(|| &*UNCLAIMED, |strays| &strays.own);
        counts.get(site).inspect(|count| _ = count.fetch_add(1, Relaxed));
    }

    /// Only the sole tracer of a process hears of the calls that no tracer claims.
    pub fn set_alone(&self, alone: bool) {
        *lock(&self.unclaimed_before) = alone.then(|| UNCLAIMED.map(|count| count.load(Relaxed)));
    }

    pub fn add_to(&self, findings: &mut Findings) {
        let mut add = |kind, site, count, what: &str| {
            if count > 0 {
                findings.add_many(kind, site, count, || format!("a call {what}, and was skipped"));
            }
        };
        let before = lock(&self.unclaimed_before);
        for (site, count) in self.own.iter() {
            let what = match Registry::get().site_values[site] {
                Some(value)
                    if Registry::get().catalog.values[value].owner == id_of::<MpiState>() =>
                {
                    "ran outside any rank"
                }
                _ => "found no container of the type that its state is on",
            };
            add(ProblemKind::NoContainer, site, count.load(Relaxed), what);
            let unclaimed =
                before.as_ref().map(|before| UNCLAIMED[site].load(Relaxed) - before[site]);
            let what = "was made on a thread that has no container";
            add(ProblemKind::UntracedThread, site, unclaimed.unwrap_or(0), what);
        }
    }
}
