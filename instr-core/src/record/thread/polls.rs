//! A run of failed polls of a real MPI.
//!
//! The run is one state. The first poll is recorded, and each later one postpones the state's end, so
//! the journal is right at any moment, even if the thread never records again. Work between two polls
//! ends the run. If no poll succeeds and no blocking receive takes over, the gaps were work after all,
//! and the state shrinks to the time inside the polls.
#![cfg_attr(not(feature = "__mpi"), expect(dead_code, reason = "only a real MPI polls"))]

use std::sync::Arc;
use std::time::Duration;

use instr_trace::journal::{Context, Flag, Head, Key, Kind, Payload, Stamp};
use instr_trace::model::{SHORT_POLL_GAP, SiteId, is_work_between_polls};
use instr_trace::options::Compute;
use smallvec::SmallVec;

use super::Thread;
use super::stopwatch::{Lap, Stopwatch};
use crate::record::containers::Node;
use crate::record::session::Session;

/// Less than this between two polls is the loop that waits.
const LEAST_WORK: Duration = Duration::from_micros(1);

/// An interrupt, or a switch to another thread, seldom costs a thread more CPU time than this.
const SHORT_INTERRUPTION: Duration = Duration::from_millis(1);
/// Interruptions take at most one part in this many of a loop's time.
const INTERRUPTION_RATIO: u32 = 8;
/// The same for a longer one, as when a virtual machine is paused.
const LONG_INTERRUPTION_RATIO: u32 = 32;

pub(super) struct Polls {
    session: Arc<Session>,
    context: Context,
    /// The entry of each function that has polled, and how often it did. The first has the state.
    counts: SmallVec<[(Head, u64); 2]>,
    /// The end that the state has in the journal.
    ended: Stamp,
    /// The end that it would have without the gaps.
    ended_without_gaps: Stamp,
    /// The ticks at which the first poll ended, plus those for which later ones had no core.
    began: u64,
    /// The ticks at which the last poll began or ended.
    last_edge: u64,
    /// The CPU time of the gaps that were taken for interruptions.
    interrupted: Duration,
    /// How many more of the gaps were sleeps or empty than were short pieces of work.
    idle_gaps: i64,
    /// The time inside the polls, in the shortest gaps and in sleeps. It is waiting if the loop
    /// succeeds, and otherwise counts for the rank.
    undecided: Lap,
}

impl Polls {
    /// Takes the gap that has ended at `now`, and the program's part of it. Returns whether it was
    /// work. One that is short, and rare in this loop, is taken for an interruption.
    fn add_gap(&mut self, [gap, mut own]: [Lap; 2], now: u64, stopwatch: &mut Stopwatch) -> bool {
        self.last_edge = now;
        let (length, running) = (stopwatch.duration(gap.total()), stopwatch.duration(gap.running));
        let is_work = is_work_between_polls(length, running, stopwatch.duration(gap.blocked));
        let is_short_work = (LEAST_WORK..SHORT_POLL_GAP).contains(&stopwatch.duration(own.total()));
        if is_work || is_short_work {
            stopwatch.unrecorded.running += std::mem::take(&mut own.running);
        }
        self.undecided += own;
        if !is_work {
            self.idle_gaps += if is_short_work { -1 } else { 1 };
            return false;
        }
        self.interrupted += running;
        let elapsed = stopwatch.duration(now.saturating_sub(self.began + self.undecided.ready));
        running >= SHORT_INTERRUPTION.max(elapsed / LONG_INTERRUPTION_RATIO)
            || self.interrupted > elapsed / INTERRUPTION_RATIO
    }
}

impl Thread {
    /// Ends the gap before a call at `now`. Returns whether a run of failed polls can go on.
    #[inline(always)]
    fn end_gap_before_call(&mut self, session: &Session, now: u64) -> bool {
        if self.real.polls.is_none() && session.compute != Compute::CpuTime {
            session.watches_threads().then(|| self.measure(now));
            return false;
        }
        let gap @ [_, own] = self.end_gap(session, now);
        match &mut self.real.polls {
            Some(polls) => !polls.add_gap(gap, now, &mut self.stopwatch),
            None => {
                self.stopwatch.unrecorded += own;
                false
            }
        }
    }

    /// Ends the run of failed polls if the thread has worked since the last of them.
    pub fn begin_poll(&mut self, session: &Session, now: u64) {
        if !self.end_gap_before_call(session, now) {
            self.end_polls();
        }
    }

    /// Ends the gap before a blocking call with the fields `entry`, and the run of failed polls. A
    /// loop that did nothing else has waited until `now` if that call goes on to wait for a message
    /// or a request.
    #[inline(always)]
    pub fn begin_call(&mut self, session: &Session, entry: &Payload, (now, ticks): (Stamp, u64)) {
        let can_go_on = self.end_gap_before_call(session, ticks);
        if let Some(polls) = &self.real.polls {
            let waits = (entry.has(Key::Src) || entry.has(Key::Request)) && !entry.has(Key::Dst);
            self.end_polls_at((waits && can_go_on && polls.idle_gaps > 0).then_some(now));
        }
    }

    /// Adds a poll that lasted from `began` to `ended`, which are also given as `ticks`.
    pub fn add_failed_poll(
        &mut self,
        rank: &Node,
        context: Context,
        head: Head,
        [began, ended]: [Stamp; 2],
        ticks: [u64; 2],
    ) {
        self.real.overhead.last_call = ticks;
        let inside = self.end_inside(&rank.session, ticks[1]);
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
            (polls.ended, polls.last_edge) = (ended, ticks[1]);
            polls.undecided.running += inside.running;
            polls.began += inside.ready;
            return;
        }
        // The state can't be changed after a flush, and the loop goes on in a new one.
        let (mut began, mut undecided) = (began, Lap { running: inside.running, ..Lap::ZERO });
        if let Some(earlier) = self.real.polls.take() {
            began = earlier.ended;
            undecided += earlier.undecided;
            self.write_counts(&earlier, began);
        }
        self.write_stamped(rank, context, head, began, &[]);
        self.write_stamped(rank, context, head.with_kind(Kind::ExitEmpty), ended, &[]);
        self.real.polls = Some(Box::new(Polls {
            session: Arc::clone(&rank.session),
            context,
            counts: SmallVec::from_iter([(head, 1)]),
            ended,
            ended_without_gaps: ended,
            began: ticks[1],
            last_edge: ticks[1],
            interrupted: Duration::ZERO,
            idle_gaps: 0,
            undecided,
        }));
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
        self.write_counts(&polls, end);
        if success.is_none() {
            self.stopwatch.unrecorded += polls.undecided;
            if let Stamp::Ticks(end) = end {
                self.write_pause(&polls.session, polls.undecided, [end, polls.last_edge]);
            }
        }
    }

    /// Writes how often each function has polled. Those but the first get a state that takes no time.
    fn write_counts(&mut self, Polls { session, context, counts, .. }: &Polls, end: Stamp) {
        for (index, &(head, count)) in counts.iter().enumerate() {
            if index > 0 {
                self.append(session, *context, head, end, &[]);
                self.append(session, *context, head.with_kind(Kind::ExitEmpty), end, &[]);
            }
            if count > 1 {
                let (marker, mut payload) =
                    (Head::new(Kind::Work, SiteId::UNKNOWN, 0), Payload::default());
                payload.put_unsigned(Key::Calls, count);
                self.append(session, *context, marker, end, payload.bytes());
            }
        }
    }
}
