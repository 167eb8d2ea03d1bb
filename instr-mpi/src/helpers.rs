//! The threads of a rank that record nothing, such as workers and the pools of libraries.
//!
//! While the main thread waits for them, the rank works. How long that would take with a core for
//! each follows from the share of the time in which they wanted a core and had one.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{fs, process};

use instr_core::__private::mpi::{Pause, RealCall};
use instr_trace::os::scheduler::{Switches, keep_errno};
use instr_trace::os::{process_cpu_time, signals, thread_cpu_time};
use instr_trace::sync::lock;
use rustc_hash::FxHashMap;

use crate::threads::{self, Row, ThreadId};

/// Work that is older than this, and that the main thread didn't wait for, explains no pause.
const MEMORY: Duration = Duration::from_millis(1);
/// Other threads explain no pause that is so many times as long as their work.
const NEGLIGIBLE: u32 = 256;
/// Reading the times of all threads takes at most one part in so many of the run.
const SCAN_RATIO: u32 = 50;
/// Of more threads that end between two readings, only the sum of the work is known.
const MOST_ENDED: usize = 4096;

/// The process that is the rank. Its forked children take no lock.
static RANK_PROCESS: AtomicU32 = AtomicU32::new(0);
static ENDED: Mutex<Vec<Ended>> = Mutex::new(Vec::new());
static HELPERS: LazyLock<Mutex<Helpers>> = LazyLock::new(Mutex::default);

#[derive(Clone, Copy, Default)]
struct Usage {
    running: Duration,
    /// The time in which it wanted a core, whether it had one or not.
    runnable: Duration,
}

impl Usage {
    fn since(self, earlier: Option<Self>) -> Self {
        let earlier = earlier.unwrap_or_default();
        Self {
            running: self.running.saturating_sub(earlier.running),
            runnable: self.runnable.saturating_sub(earlier.runnable),
        }
    }

    fn add(&mut self, other: Self) {
        (self.running, self.runnable) =
            (self.running + other.running, self.runnable + other.runnable);
    }
}

struct Ended {
    thread: ThreadId,
    usage: Usage,
    at: Instant,
    has_row: bool,
}

/// What the other threads have done during a gap.
#[derive(Clone, Copy, Default)]
struct Effort {
    of_helpers: Usage,
    /// For how long any helper wanted a core.
    span: Duration,
    /// The work of the busiest helper that began and ended within the gap.
    longest: Duration,
    /// The work of the threads that record their own.
    recorded: Duration,
}

#[derive(Default)]
struct Helpers {
    /// When the other threads' CPU time was last read, and what it was.
    reading: Option<(Instant, Duration)>,
    /// What each thread had used at the last scan.
    known: FxHashMap<ThreadId, Usage>,
    /// What that scan found, and until when it serves.
    scan: Option<(Effort, Instant)>,
}

/// To be called by the main thread, as the process becomes a traced rank.
pub fn start() {
    RANK_PROCESS.store(process::id(), Relaxed);
    lock(&HELPERS).scan_threads();
    RealCall::explain_pauses_with(|pause, gap| keep_errno(|| lock(&HELPERS).explain(pause, gap)));
}

/// Has the calling thread say what it has used when it ends.
pub fn watch_calling_thread() {
    struct AtExit;

    impl Drop for AtExit {
        fn drop(&mut self) {
            if RANK_PROCESS.load(Relaxed) != process::id() || signals::in_handler() {
                return;
            }
            // The thread may lose its core as it asks for its CPU time, so that comes first.
            let (running, thread) = (thread_cpu_time(), threads::calling_thread());
            let delay = Switches::read().run_delay.unwrap_or_default();
            let usage = Usage { running, runnable: running + delay };
            let mut ended = lock(&ENDED);
            if ended.len() < MOST_ENDED {
                ended.push(Ended {
                    thread,
                    usage,
                    at: Instant::now(),
                    has_row: Row::current().is_some(),
                });
            }
        }
    }

    thread_local!(static AT_EXIT: AtExit = const { AtExit });
    AT_EXIT.with(|_| ());
}

impl Helpers {
    fn explain(&mut self, pause: Pause, gap: Duration) -> Pause {
        let (now, paused) = (Instant::now(), pause.blocked + pause.ready);
        if paused.is_zero() && self.reading.is_some_and(|(at, _)| now - at < MEMORY) {
            return pause;
        }
        // All that follows the reading may allocate or free, which a signal handler must not. Finding
        // out takes microseconds.
        let has_news = !paused.is_zero() || !lock(&ENDED).is_empty();
        if has_news && signals::in_handler() {
            return pause;
        }
        let others = process_cpu_time().saturating_sub(thread_cpu_time());
        let worked =
            others.saturating_sub(self.reading.replace((now, others)).map_or(others, |it| it.1));
        if !has_news {
            return pause;
        }
        let mut effort = self.take_ended(now.checked_sub(gap + MEMORY));
        if paused.is_zero() || worked * NEGLIGIBLE < paused {
            return pause;
        }
        if !pause.blocked.is_zero() {
            self.add_living(&mut effort, worked, now);
        }
        let Usage { running, runnable } = effort.of_helpers;
        if running.is_zero() {
            return pause;
        }
        let share = running.div_duration_f64(runnable.max(running));
        let awaited = pause.blocked.min(effort.span).min(worked.div_f64(share));
        // A helper may have taken the main thread's core, so that it had ended before it was joined.
        let at_least = effort.longest.saturating_sub(gap.saturating_sub(paused));
        let work = awaited.mul_f64(share).max(at_least);
        Pause {
            blocked: pause.blocked - awaited,
            ready: (pause.ready + awaited).saturating_sub(work),
        }
    }

    /// What the threads have done that have ended since the last reading.
    fn take_ended(&mut self, gap_began: Option<Instant>) -> Effort {
        let (mut effort, mut covered_from) = (Effort::default(), None::<Instant>);
        for Ended { thread, usage, at, has_row } in
            std::mem::take(&mut *lock(&ENDED)).into_iter().rev()
        {
            let usage = usage.since(self.known.remove(&thread));
            if has_row {
                effort.recorded += usage.running;
                continue;
            }
            effort.of_helpers.add(usage);
            let began = at.checked_sub(usage.runnable).unwrap_or(at);
            let uncovered_until = covered_from.map_or(at, |from| from.min(at));
            effort.span += uncovered_until.saturating_duration_since(began);
            covered_from = Some(began.min(uncovered_until));
            if Some(began) >= gap_began {
                effort.longest = effort.longest.max(usage.running);
            }
        }
        effort
    }

    /// Adds the threads that still exist. All other threads together have `worked` for this long.
    fn add_living(&mut self, effort: &mut Effort, worked: Duration, now: Instant) {
        let mut unexplained = worked.saturating_sub(effort.of_helpers.running + effort.recorded);
        if unexplained * NEGLIGIBLE < worked {
            return;
        }
        let living = match self.scan.filter(|&(_, until)| now < until) {
            // They are taken to go on as they did.
            Some((earlier, _)) => {
                let known = earlier.of_helpers.running + earlier.recorded;
                let scale = |time: Duration| {
                    time.mul_f64(unexplained.div_duration_f64(known.max(Duration::from_micros(1))))
                };
                let Usage { running, runnable } = earlier.of_helpers;
                let of_helpers = Usage { running: scale(running), runnable: scale(runnable) };
                Effort {
                    of_helpers,
                    span: of_helpers.runnable,
                    recorded: scale(earlier.recorded),
                    ..earlier
                }
            }
            None => {
                let found = self.scan_threads();
                self.scan = Some((found, now + now.elapsed().min(MEMORY) * SCAN_RATIO));
                found
            }
        };
        effort.of_helpers.add(living.of_helpers);
        // What is left is the work of threads that have ended unseen.
        unexplained = unexplained.saturating_sub(living.of_helpers.running + living.recorded);
        effort.of_helpers.add(Usage { running: unexplained, runnable: unexplained });
        effort.span = effort.span.max(living.span).max(unexplained);
    }

    /// What the other threads that exist have done since the last scan.
    fn scan_threads(&mut self) -> Effort {
        let (earlier, own) = (std::mem::take(&mut self.known), threads::calling_thread());
        let mut effort = Effort::default();
        let entries = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let threads = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        for thread in threads.filter(|&thread| thread != own) {
            let Some(total) = read_usage(thread) else { continue };
            self.known.insert(thread, total);
            let usage = total.since(earlier.get(&thread).copied());
            if threads::has_row(thread) {
                effort.recorded += usage.running;
            } else {
                effort.of_helpers.add(usage);
                effort.span = effort.span.max(usage.runnable);
            }
        }
        effort
    }
}

fn read_usage(thread: ThreadId) -> Option<Usage> {
    let text = fs::read_to_string(format!("/proc/self/task/{thread}/schedstat")).ok()?;
    let mut times = text.split(' ').map(|nanos| nanos.parse().ok().map(Duration::from_nanos));
    let (running, delay) = (times.next()??, times.next()??);
    Some(Usage { running, runnable: running + delay })
}
