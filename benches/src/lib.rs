//! How one run is timed, the same for instr and for its peers.
//!
//! A run is a process of its own, which prints a [`Run`].

pub mod echo;
pub mod scenarios;

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// Calls `function`, which stands for a tiny function of three numbers, in a loop.
#[inline]
pub fn repeat(calls: u64, mut function: impl FnMut(u32, u32, u32) -> u32) {
    for _ in 0..calls {
        black_box(function(black_box(1), black_box(7), black_box(1024)));
    }
}

/// What one process measured. Times are in nanoseconds per call.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The calls, with the start of the tracer and whatever it writes meanwhile.
    pub recording: f64,
    /// From then until the trace is complete.
    pub finishing: f64,
    /// The peak of resident memory, until the trace was complete.
    pub megabytes: f64,
    /// The CPU time that the calling thread spent on recording.
    pub thread_cpu: f64,
}

impl Run {
    /// Reads what `Display` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split_whitespace().map(str::parse);
        let mut next = || numbers.next()?.ok();
        Some(Self {
            recording: next()?,
            finishing: next()?,
            megabytes: next()?,
            thread_cpu: next()?,
        })
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { recording, finishing, megabytes, thread_cpu } = self;
        write!(formatter, "{recording} {finishing} {megabytes} {thread_cpu}")
    }
}

/// Times the recording, from its creation on.
pub struct Stopwatch {
    calls: u64,
    wall: Instant,
    cpu: Duration,
}

/// A run whose recording has been timed.
pub struct Recorded {
    calls: u64,
    wall: Duration,
    cpu: Duration,
    stopped: Instant,
}

impl Stopwatch {
    /// Starts a run of `calls` calls. The count of instructions looks for this function by its name.
    #[inline(never)]
    pub fn start(calls: u64) -> Self {
        Self { calls, cpu: thread_cpu(), wall: Instant::now() }
    }

    /// Ends the recording. The count of instructions looks for this function by its name.
    #[inline(never)]
    pub fn stop(self) -> Recorded {
        let (stopped, cpu) = (Instant::now(), thread_cpu() - self.cpu);
        Recorded { calls: self.calls, wall: stopped - self.wall, cpu, stopped }
    }
}

impl Recorded {
    /// Times `finish`, which completes the trace.
    pub fn finish(self, finish: impl FnOnce()) -> Run {
        let stopped = Instant::now();
        finish();
        Self { stopped, ..self }.finished()
    }

    /// For a trace that has been completed since the recording ended. The count of instructions
    /// looks for this function by its name.
    #[inline(never)]
    pub fn finished(self) -> Run {
        let [finishing, recording, thread_cpu] = [self.stopped.elapsed(), self.wall, self.cpu]
            .map(|time| time.as_secs_f64() * 1e9 / self.calls as f64);
        Run { recording, finishing, megabytes: peak_megabytes(), thread_cpu }
    }
}

fn thread_cpu() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.try_into().expect("a time that is not negative")
}

/// The most memory that this process has had resident.
pub fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("Linux's process status");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    peak.and_then(|peak| peak.trim().parse::<f64>().ok()).expect("a peak in kB") / 1024.0
}
