//! The kernel's performance counters, under the names that `perf list` gives them.

use std::io;

use instr_trace::options::CounterKind;

/// Declares the counters. Those marked `kernel` only count there.
macro_rules! counters {
    ($($name:literal: $family:ident::$event:ident $(in $kernel:ident)?,)*) => {
        #[cfg(all(feature = "counters", target_os = "linux"))]
        fn open(name: &str) -> io::Result<perf_event::Counter> {
            let mut builder = perf_event::Builder::new();
            match name {
                $($name => {
                    builder = builder.kind(perf_event::events::$family::$event);
                    $(builder.exclude_kernel(stringify!($kernel) != "kernel");)?
                })*
                _ => return Err(io::ErrorKind::NotFound.into()),
            }
            let mut counter = builder.build()?;
            counter.enable()?;
            Ok(counter)
        }
    };
}

counters! {
    "cycles": Hardware::CPU_CYCLES,
    "instructions": Hardware::INSTRUCTIONS,
    "cache-references": Hardware::CACHE_REFERENCES,
    "cache-misses": Hardware::CACHE_MISSES,
    "branches": Hardware::BRANCH_INSTRUCTIONS,
    "branch-misses": Hardware::BRANCH_MISSES,
    "bus-cycles": Hardware::BUS_CYCLES,
    "ref-cycles": Hardware::REF_CPU_CYCLES,
    "stalled-cycles-frontend": Hardware::STALLED_CYCLES_FRONTEND,
    "stalled-cycles-backend": Hardware::STALLED_CYCLES_BACKEND,
    "cpu-clock": Software::CPU_CLOCK,
    "task-clock": Software::TASK_CLOCK,
    "page-faults": Software::PAGE_FAULTS,
    "minor-faults": Software::PAGE_FAULTS_MIN,
    "major-faults": Software::PAGE_FAULTS_MAJ,
    "context-switches": Software::CONTEXT_SWITCHES in kernel,
    "cpu-migrations": Software::CPU_MIGRATIONS in kernel,
}

/// A running counter of the thread that opened it.
#[cfg(all(feature = "counters", target_os = "linux"))]
pub(crate) struct Counter(Option<perf_event::Counter>);

#[cfg(all(feature = "counters", target_os = "linux"))]
impl Counter {
    pub fn open(kind: CounterKind) -> io::Result<Self> {
        open(kind.name()).map(Some).map(Self).map_err(|error| {
            let cause = match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::Unsupported => {
                    "this machine doesn't have it"
                }
                io::ErrorKind::PermissionDenied => "`kernel.perf_event_paranoid` forbids it",
                _ => return error,
            };
            io::Error::new(error.kind(), format!("{cause} ({error})"))
        })
    }

    /// Fails if the program has closed the descriptor.
    pub fn read(&mut self) -> io::Result<u64> {
        self.let_go_if_closed();
        self.0.as_mut().ok_or(io::ErrorKind::NotFound)?.read()
    }

    /// The number may belong to a file of the program's by now, which must not be read or closed.
    fn let_go_if_closed(&mut self) {
        use std::os::fd::{AsRawFd, IntoRawFd};
        let is_closed = |it: &mut perf_event::Counter| {
            instr_trace::os::perf_event_id(it.as_raw_fd()) != Some(it.id())
        };
        self.0.take_if(is_closed).map(IntoRawFd::into_raw_fd);
    }
}

#[cfg(all(feature = "counters", target_os = "linux"))]
impl Drop for Counter {
    fn drop(&mut self) {
        self.let_go_if_closed();
    }
}

/// None can be opened in this build.
#[cfg(not(all(feature = "counters", target_os = "linux")))]
pub(crate) enum Counter {}

#[cfg(not(all(feature = "counters", target_os = "linux")))]
impl Counter {
    pub fn open(_: CounterKind) -> io::Result<Self> {
        Err(io::Error::other("counters need Linux, and the feature `counters` of instr-core"))
    }

    pub fn read(&mut self) -> io::Result<u64> {
        match *self {}
    }
}
