//! Counts the annotated calls that find no container.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use instr_trace::model::{IdVec, SiteId};
use instr_trace::os;
use instr_trace::report::{Findings, ProblemKind};

use crate::built_in::MpiState;
use crate::registry::{Registry, id_of};

type BySite = IdVec<SiteId, AtomicU64>;

/// The calls of threads that have no container and started no tracer.
static UNCLAIMED: LazyLock<BySite> = LazyLock::new(zeros);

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
        Self {
            own: zeros(),
            unclaimed_at_start: UNCLAIMED.map(|count| count.load(Relaxed)),
            is_alone: AtomicBool::new(true),
        }
    }

    /// Counts a call, for the tracer that it concerns if that is known.
    pub fn count(concerned: Option<&Self>, site: SiteId) {
        let counts = concerned.map_or_else(|| &*UNCLAIMED, |strays| &strays.own);
        counts.get(site).inspect(|count| _ = count.fetch_add(1, Relaxed));
    }

    /// Notes that another tracer runs beside this one.
    pub fn note_other_tracer(&self) {
        self.is_alone.store(false, Relaxed);
    }

    pub fn add_to(&self, findings: &mut Findings) {
        let mut add = |kind, site, count, what: &str| {
            if count > 0 {
                findings.add_many(kind, site, count, || format!("a call {what}, and was skipped"));
            }
        };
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
            if self.is_alone.load(Relaxed) {
                let unclaimed = UNCLAIMED[site].load(Relaxed) - self.unclaimed_at_start[site];
                let what = "was made on a thread that has no container";
                add(ProblemKind::UntracedThread, site, unclaimed, what);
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
