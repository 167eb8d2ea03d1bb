//! Counts the annotated calls that find no container.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use instr_trace::model::{IdVec, SiteId};
use instr_trace::os::{self, signals};
use instr_trace::report::{Findings, ProblemKind};

use super::{Session, allocator};
use crate::built_in::MpiState;
use crate::registry::{Registry, id_of};

type BySite = IdVec<SiteId, AtomicU64>;

/// The calls of threads that have no container and started no tracer.
static UNCLAIMED: LazyLock<BySite> = LazyLock::new(zeros);
static UNCLAIMED_AT_LAST_START: LazyLock<BySite> = LazyLock::new(zeros);

fn zeros() -> BySite {
    Registry::get().catalog.sites.map(|_| AtomicU64::new(0))
}

/// The skipped calls that concern one tracer.
pub(crate) struct Strays {
    own: BySite,
    unclaimed_at_start: IdVec<SiteId, u64>,
    /// Whether no other tracer has run beside this one, so that the unclaimed calls concern it.
    is_alone: AtomicBool,
}

impl Strays {
    pub fn new() -> Self {
        let unclaimed_at_start = UNCLAIMED.map(|count| count.load(Relaxed));
        for (site, &count) in unclaimed_at_start.iter() {
            UNCLAIMED_AT_LAST_START[site].store(count, Relaxed);
        }
        Self { own: zeros(), unclaimed_at_start, is_alone: AtomicBool::new(true) }
    }

    /// Allocates the counts, so that calls can be counted before any tracer has started.
    pub(super) fn prepare() {
        LazyLock::force(&UNCLAIMED);
        LazyLock::force(&UNCLAIMED_AT_LAST_START);
    }

    /// Counts a call, for the tracer that it concerns if that is known.
    pub fn count(concerned: Option<&Session>, site: SiteId) {
        let counts = concerned.map_or_else(|| &*UNCLAIMED, |session| &session.strays.own);
        let Some(before) = counts.get(site).map(|count| count.fetch_add(1, Relaxed)) else {
            return;
        };
        let first = concerned.map_or_else(|| UNCLAIMED_AT_LAST_START[site].load(Relaxed), |_| 0);
        if before != first || signals::in_handler() || allocator::is_locked_at(site) {
            return;
        }
        let sole = concerned.is_none().then(Session::sole).flatten();
        if let Some(session) = concerned.or(sole.as_deref()) {
            let (kind, description) = describe(site, concerned.is_some());
            session.write_first_case(kind, site, description);
        }
    }

    /// Notes that another tracer runs beside this one.
    pub fn note_other_tracer(&self) {
        self.is_alone.store(false, Relaxed);
    }

    pub fn add_to(&self, findings: &mut Findings) {
        for (site, own) in self.own.iter() {
            let unclaimed = match self.is_alone.load(Relaxed) {
                true => UNCLAIMED[site].load(Relaxed) - self.unclaimed_at_start[site],
                false => 0,
            };
            for (count, is_claimed) in [(own.load(Relaxed), true), (unclaimed, false)] {
                if count > 0 {
                    let (kind, description) = describe(site, is_claimed);
                    findings.add_many(kind, site, count, || description);
                }
            }
        }
    }

    /// Prints the unclaimed calls if other tracers ran too: then they are in no tracer's report.
    /// Each call is printed once, by the first tracer that ends after it.
    pub fn print_if_shared(&self) {
        static PRINTED: LazyLock<BySite> = LazyLock::new(zeros);

        if self.is_alone.load(Relaxed) {
            return;
        }
        let mut places = String::new();
        for (id, site) in Registry::get().catalog.sites.iter() {
            let total = UNCLAIMED[id].load(Relaxed);
            let known = PRINTED[id].fetch_max(total, Relaxed).max(self.unclaimed_at_start[id]);
            if total > known {
                let (count, function) = (total - known, &site.function);
                places += &match id {
                    SiteId::UNKNOWN => format!("\n  {count} in spans of `tracing`"),
                    _ => format!("\n  {count} at {}:{}, in `{function}`", site.file, site.line),
                };
            }
        }
        if !places.is_empty() {
            os::print_line(format_args!(
                "instr: calls on threads that have no container were skipped, because several \
                 tracers were running{places}\n  cure: if they belong in a trace, make them \
                 inside `run` of one of its containers"
            ));
        }
    }
}

/// `is_claimed` says that the thread was in a container of the tracer, or had started it.
fn describe(site: SiteId, is_claimed: bool) -> (ProblemKind, String) {
    let registry = Registry::get();
    let is_on_ranks = registry.site_values[site]
        .is_some_and(|value| registry.catalog.values[value].owner == id_of::<MpiState>());
    let (kind, what) = if site == SiteId::UNKNOWN {
        (ProblemKind::UntracedThread, "a span of `tracing` was entered outside any container")
    } else if !is_claimed {
        (ProblemKind::UntracedThread, "a call was made on a thread that has no container")
    } else if is_on_ranks {
        (ProblemKind::NoContainer, "a call ran outside any rank")
    } else {
        (ProblemKind::NoContainer, "a call found no container of the type that its state is on")
    };
    (kind, format!("{what}, and was skipped"))
}
