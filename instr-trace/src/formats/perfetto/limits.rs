//! What Perfetto can't show as it was recorded.

use super::sequence::Track;
use crate::model::{IdVec, SiteId};
use crate::report::{Findings, ProblemKind};

/// Perfetto mismatches the ends of slices that are nested more than 512 deep.
const MAX_DEPTH: u32 = 500;

/// How many states are open on each track.
#[derive(Default)]
pub struct Nesting(IdVec<Track, u32>);

impl Nesting {
    /// Counts a state that begins, and returns whether it is shallow enough to be written.
    pub fn enter(&mut self, track: Track) -> bool {
        let depth = self.0.grow_to(track);
        *depth += 1;
        *depth <= MAX_DEPTH
    }

    /// Counts a state that ends, and returns whether it was written.
    pub fn leave(&mut self, track: Track) -> bool {
        let depth = self.0.grow_to(track);
        (1..=MAX_DEPTH).contains(&std::mem::replace(depth, depth.saturating_sub(1)))
    }
}

/// How often each limit was exceeded.
#[derive(Default)]
pub(super) struct Limits {
    pub too_deep: u64,
    pub too_late: u64,
    pub backward: u64,
}

impl Limits {
    pub fn report(&self, findings: &mut Findings) {
        let limits = [
            (self.too_deep, &*format!("states below the first {MAX_DEPTH} levels are left out")),
            (self.too_late, "events after 292 years are moved to that time"),
            (self.backward, "arrows that go back in time are drawn from their ends"),
        ];
        let (counts, met): (Vec<u64>, Vec<&str>) =
            limits.into_iter().filter(|(count, _)| *count > 0).unzip();
        if !met.is_empty() {
            findings.add_many(
                ProblemKind::PerfettoLimit,
                SiteId::UNKNOWN,
                counts.iter().sum(),
                || format!("in the Perfetto trace, {}", met.join(", and ")),
            );
        }
    }
}
