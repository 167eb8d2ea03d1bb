//! What a thread keeps of its real MPI calls, above all a run of failed polls.
//!
//! The run is one state. The first poll is recorded, and each later one postpones the state's end, so
//! the journal is right at any moment, even if the thread never records again. Work between two polls
//! ends the run. If no poll succeeds and no blocking receive takes over, the gaps were work after all,
//! and the state shrinks to the time inside the polls.
#![cfg_attr(not(feature = "__mpi"), expect(dead_code, reason = "only a real MPI polls"))]

use std::sync::Arc;
use std::time::{Duration, Instant};

use instr_trace::journal::{Context, Flag, Head, Key, Kind, Payload, Stamp};
use instr_trace::model::{SHORT_POLL_GAP, SiteId, is_work_between_polls};
use instr_trace::os;
use smallvec::SmallVec;

use super::Thread;
use crate::record::containers::Node;
use crate::record::session::Session;

/// Less than this between two polls is the loop that waits, which a replay must not take for work.
const LEAST_WORK: Duration = Duration::from_micros(1);

/// An interrupt, or a switch to another thread, seldom costs a thread more CPU time than this.
const SHORT_INTERRUPTION: Duration = Duration::from_millis(1);
/// Interruptions take at most one part in this many of a loop's time.
const INTERRUPTION_RATIO: u32 = 8;
/// The same for a longer one, as when a virtual machine is paused.
const LONG_INTERRUPTION_RATIO: u32 = 32;

pub(crate) struct Real {
    pub is_in_call: bool,
    /// Whether the annotated operation that the thread is in has turned out to be a state only.
    pub has_superseded: bool,
    pub(super) polls: Option<Box<Polls>>,
    /// The rank that all the thread's work is for, where a TI trace needs to know.
    pub(super) rank: Option<Arc<Node>>,
}

impl Real {
    pub const IDLE: Self =
        Self { is_in_call: false, has_superseded: false, polls: None, rank: None };
}

/// A run of failed polls.
pub(super) struct Polls {
    session: Arc<Session>,
    context: Context,
    /// The entry of each function that has polled, and how often it did. The first has the state.
    counts: SmallVec<[(Head, u64); 2]>,
    /// The end that the state has in the journal.
    ended: Stamp,
    /// The end that it would have without the gaps.
    ended_without_gaps: Stamp,
    /// When the first poll ended.
    began: Instant,
    /// The CPU time of the gaps that were taken for interruptions.
    interrupted: Duration,
    /// How many more of the gaps were sleeps or empty than were short pieces of work.
    idle_gaps: i64,
    /// When the last poll began or ended.
    last_edge: Instant,
    /// The thread's CPU time at an instant since which it has had no time to pause.
    cpu_time: (Duration, Instant),
    /// The nanoseconds of work between the polls, where a TI trace needs to know.
    work: Option<u64>,
}

impl Polls {
    /// The time since the last poll began or ended, and how much of that the thread ran. The kernel
    /// is only asked after a long time, which keeps a tight loop of polls fast.
    fn lap(&mut self) -> (Duration, Duration) {
        let now = Instant::now();
        let before = std::mem::replace(&mut self.last_edge, now);
        let elapsed = now - before;
        if elapsed < SHORT_POLL_GAP {
            return (elapsed, elapsed);
        }
        let (used, at) = std::mem::replace(&mut self.cpu_time, (os::thread_cpu_time(), now));
        (elapsed, self.cpu_time.0.saturating_sub(used + (before - at)))
    }

    /// Whether the gap that has just ended was work. One that is short, and rare in this loop, is
    /// taken for an interruption.
    fn has_worked(&mut self, (gap, running): (Duration, Duration)) -> bool {
        if !is_work_between_polls(gap, running) {
            self.idle_gaps += if (LEAST_WORK..SHORT_POLL_GAP).contains(&gap) { -1 } else { 1 };
            return false;
        }
        self.interrupted += running;
        let elapsed = self.last_edge - self.began;
        running >= SHORT_INTERRUPTION.max(elapsed / LONG_INTERRUPTION_RATIO)
            || self.interrupted > elapsed / INTERRUPTION_RATIO
    }
}

impl Thread {
    /// Ends the run of failed polls if the thread has worked since the last of them. Returns the
    /// nanoseconds of work since the last operation or poll, if they are to be measured.
    pub fn begin_poll(&mut self, measures_work: bool) -> Option<u64> {
        let gap = self.real.polls.as_deref_mut().map(Polls::lap);
        let work = measures_work.then(|| match gap {
            // Reading the CPU time is slow, and lies outside this gap.
            Some((gap, _)) if gap < LEAST_WORK => 0,
            Some((gap, _)) => self.take_cpu_time().min(gap.as_nanos() as u64),
            None => self.take_cpu_time(),
        });
        if self.real.polls.as_deref_mut().zip(gap).is_some_and(|(polls, gap)| polls.has_worked(gap))
        {
            self.end_polls();
        }
        work
    }

    /// `work` came before the poll, if that is measured.
    pub fn add_failed_poll(
        &mut self,
        rank: &Node,
        context: Context,
        head: Head,
        [began, ended]: [Stamp; 2],
        work: Option<u64>,
    ) {
        work.inspect(|_| _ = self.take_cpu_time());
        let fits = |polls: &&mut Polls| {
            (polls.context, polls.counts[0].0.has(Flag::Hidden))
                == (context, head.has(Flag::Hidden))
        };
        if let Some(polls) = self.real.polls.as_deref_mut().filter(fits)
            && self.window.as_mut().is_some_and(|it| it.try_postpone(polls.ended, ended))
        {
            if let (Stamp::Ticks(end), Stamp::Ticks(began), Stamp::Ticks(ended)) =
                (&mut polls.ended_without_gaps, began, ended)
            {
                *end += ended.saturating_sub(began);
            }
            match polls.counts.iter_mut().find(|(known, _)| known.site() == head.site()) {
                Some((_, count)) => *count += 1,
                None => polls.counts.push((head, 1)),
            }
            (polls.ended, polls.work) = (ended, polls.work.zip(work).map(|(sum, more)| sum + more));
            polls.lap();
            return;
        }
        // The state can't be changed after a flush, and the loop goes on in a new one.
        let began = self.real.polls.take().map_or(began, |earlier| {
            let ended = earlier.ended;
            self.write_counts(*earlier, ended);
            ended
        });
        self.write_stamped(rank, context, head, began, &[]);
        self.write_stamped(rank, context, head.with_kind(Kind::ExitEmpty), ended, &[]);
        let (used, now) = (os::thread_cpu_time(), Instant::now());
        self.real.polls = Some(Box::new(Polls {
            session: Arc::clone(&rank.session),
            context,
            counts: SmallVec::from_iter([(head, 1)]),
            ended,
            ended_without_gaps: ended,
            began: now,
            interrupted: Duration::ZERO,
            idle_gaps: 0,
            last_edge: now,
            cpu_time: (used, now),
            work,
        }));
    }

    /// Ends the run of failed polls before a blocking call with the fields `entry`. A loop that did
    /// nothing else lasts until `now` if that call goes on to wait for a message or a request.
    /// That time is then returned, as the call's beginning.
    #[inline(always)]
    pub fn end_polls_before(
        &mut self,
        entry: &Payload,
        now: impl FnOnce() -> Stamp,
    ) -> Option<Stamp> {
        let polls = self.real.polls.as_deref_mut()?;
        let gap = polls.lap();
        let takes_over = (entry.has(Key::Src) || entry.has(Key::Request)) && !entry.has(Key::Dst);
        let end = (takes_over && !polls.has_worked(gap) && polls.idle_gaps > 0).then(now);
        self.end_polls_at(end);
        end
    }

    /// Ends the run of failed polls, if there is one, as one that never succeeded.
    #[inline(always)]
    pub fn end_polls(&mut self) {
        if self.real.polls.is_some() {
            self.end_polls_at(None);
        }
    }

    /// Ends the run of failed polls. It lasts until the poll that succeeded, if `success` says when
    /// that began.
    #[cold]
    pub fn end_polls_at(&mut self, success: Option<Stamp>) {
        let Some(polls) = self.real.polls.take() else { return };
        let end = success.unwrap_or(polls.ended_without_gaps);
        let has_moved = self.window.as_mut().is_some_and(|it| it.try_postpone(polls.ended, end));
        let end = if has_moved { end } else { polls.ended };
        self.write_counts(*polls, end);
    }

    /// Writes how often each function has polled. Those but the first get a state that takes no time.
    fn write_counts(&mut self, polls: Polls, end: Stamp) {
        let Polls { session, context, counts, mut work, .. } = polls;
        for (index, (head, count)) in counts.into_iter().enumerate() {
            if index > 0 {
                self.append(&session, context, head, end, &[]);
                self.append(&session, context, head.with_kind(Kind::ExitEmpty), end, &[]);
            }
            let mut payload = Payload::default();
            work.take().inspect(|&nanos| payload.put_unsigned(Key::CpuTime, nanos));
            (count > 1).then(|| payload.put_unsigned(Key::Calls, count));
            if !payload.bytes().is_empty() {
                let marker = Head::new(Kind::Work, SiteId::UNKNOWN, 0);
                self.append(&session, context, marker, end, payload.bytes());
            }
        }
    }
}
