//! The performance counters, under the names that `perf list` gives them.

const NAMES: &[&str] = &[
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "ref-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "cpu-clock",
    "task-clock",
    "page-faults",
    "minor-faults",
    "major-faults",
    "context-switches",
    "cpu-migrations",
];

/// What a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterKind(&'static str);

impl CounterKind {
    /// Every counter that instr knows.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().copied().map(Self)
    }

    /// Its name, as `perf list` gives it.
    pub fn name(self) -> &'static str {
        self.0
    }
}
