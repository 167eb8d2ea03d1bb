//! A thread of a real MPI rank, and its time between the calls.
#![cfg_attr(not(feature = "__mpi"), expect(dead_code, reason = "only a real MPI has these"))]

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use instr_trace::journal::{Context, Key, Payload, Stamp, WaitOutcome, WaitRecord};
use instr_trace::model::{ContainerId, SiteId};
use instr_trace::options::Compute;
use instr_trace::os::counter::TickSource;
use instr_trace::os::scheduler::Switches;
use instr_trace::os::{signals, thread_cpu_time};

use super::overhead::Overhead;
use super::polls::Polls;
use super::stopwatch::{BRIEF, Lap};
use super::{Thread, will_exit};
use crate::built_in::WaitState;
use crate::record::containers::{Node, When};
use crate::record::session::Session;
use crate::registry::value_of;

/// The time in which a thread didn't run.
#[derive(Clone, Copy, Default)]
pub struct Pause {
    /// It slept, or waited for something.
    pub blocked: Duration,
    /// It had no core.
    pub ready: Duration,
}

/// Takes a pause of a rank's main thread, and the length of the gap that holds it. Returns what is
/// left of the pause once the rank's unrecorded threads are taken into account.
pub type ExplainPause = fn(Pause, Duration) -> Pause;

pub(in crate::record) static EXPLAIN_PAUSE: OnceLock<ExplainPause> = OnceLock::new();

pub(crate) struct Real {
    pub is_in_call: bool,
    /// Whether that call is a poll, whose entry isn't written yet.
    pub is_in_poll: bool,
    /// Whether it waits for the other threads of its team.
    pub is_idle: bool,
    /// Whether the annotated operation that the thread is in has turned out to be a state only.
    pub has_superseded: bool,
    /// The row that shows its calls.
    pub row: Option<ContainerId>,
    pub(super) polls: Option<Box<Polls>>,
    /// The rank that all the thread's work is for.
    pub(super) rank: Option<Arc<Node>>,
    pub(super) overhead: Overhead,
}

impl Real {
    pub const IDLE: Self = Self {
        is_in_call: false,
        is_in_poll: false,
        is_idle: false,
        has_superseded: false,
        row: None,
        polls: None,
        rank: None,
        overhead: Overhead::NONE,
    };
}

impl Thread {
    /// A thread that makes real MPI calls works for its process's rank from its birth to its end.
    #[inline(always)]
    pub fn work_for(&mut self, rank: &Arc<Node>) {
        if self.real.rank.is_none() {
            self.begin_work_for(rank);
        }
    }

    #[cold]
    fn begin_work_for(&mut self, rank: &Arc<Node>) {
        if signals::in_handler() || !will_exit() {
            return;
        }
        if rank.session.compute == Compute::CpuTime {
            let mut payload = Payload::default();
            let used = thread_cpu_time();
            let age = used + Switches::read().run_delay.unwrap_or_default();
            if self.real.is_idle {
                // An idle thread has waited for ever, as far as the rank's time is concerned.
                payload.put_unsigned(Key::ThreadBegins, u64::MAX);
            } else {
                payload.put_unsigned(Key::ThreadBegins, age.as_nanos() as u64);
                let is_new = self.stopwatch.since == 0;
                is_new.then(|| payload.put_unsigned(Key::CpuTime, used.as_nanos() as u64));
            }
            self.write_marker(rank, When::Now, &payload);
        }
        self.real.rank = Some(Arc::clone(rank));
        self.real.row.get_or_insert(rank.id);
    }

    /// Notes what such a thread has done since its last call.
    pub(super) fn end_work(&mut self) {
        let is_measured =
            |session: &Session| session.compute == Compute::CpuTime && session.is_recording();
        if let Some(rank) = self.real.rank.clone().filter(|rank| is_measured(&rank.session)) {
            self.write_spent(&rank, Key::ThreadEnds, 0);
        }
    }

    /// Notes that the thread arrives at or departs from a point at which threads wait for each other.
    pub fn synchronize(&mut self, rank: &Arc<Node>, edge: Key, point: u64) {
        self.work_for(rank);
        if rank.session.compute == Compute::CpuTime {
            self.write_spent(rank, edge, point);
        } else if rank.session.watches_threads() {
            self.measure(TickSource::best().ticks());
        }
    }

    /// Writes what the thread has spent, unless it was idle, and one more field.
    fn write_spent(&mut self, rank: &Node, key: Key, number: u64) {
        let (spent, mut payload) = (self.take_spent(&rank.session), Payload::default());
        if !self.real.is_idle {
            spent.put_into(&mut payload);
        }
        payload.put_unsigned(key, number);
        self.write_marker(rank, When::Now, &payload);
    }

    /// Ends the time since the thread's last call. Returns all of it, and the program's part.
    #[inline]
    pub(super) fn end_gap(&mut self, session: &Session, now: u64) -> [Lap; 2] {
        let gap = self.lap(session, now);
        [gap, Lap { running: self.real.overhead.outside.taken_off(gap.running), ..gap }]
    }

    /// Ends the time inside a call. Returns the library's part of it.
    #[inline]
    pub(super) fn end_inside(&mut self, session: &Session, now: u64) -> Lap {
        let inside = self.lap(session, now);
        Lap { running: self.real.overhead.inside.taken_off(inside.running), ..inside }
    }

    /// To be called as a call ends that was no failed poll.
    #[inline(always)]
    pub fn end_call(&mut self, session: &Session, [began, ended]: [u64; 2]) {
        self.real.overhead.last_call = [began, ended];
        if session.compute == Compute::CpuTime {
            self.stopwatch.in_last_call += self.end_inside(session, ended).running;
        } else if session.watches_threads() {
            self.measure(ended);
        }
    }

    /// The library calls the program back during a call. Returns the ticks at which it does.
    pub fn begin_callback(&mut self, session: &Session) -> u64 {
        let now = TickSource::best().ticks();
        self.stopwatch.in_last_call += self.lap(session, now).running;
        now
    }

    /// That was work of the program's. Has `show` record its start and its end, if it was long.
    pub fn end_callback(
        &mut self,
        session: &Session,
        began: u64,
        show: impl Fn(&mut Self, bool, u64),
    ) {
        let now = TickSource::best().ticks();
        let lap = self.lap(session, now);
        self.stopwatch.unrecorded += lap;
        if lap.total() >= BRIEF && !self.real.is_in_poll {
            show(self, true, began);
            self.write_pause(session, lap, [began, now]);
            show(self, false, now);
        }
    }

    /// Has the meter find what the thread has lost before its record at `now`.
    #[cold]
    pub(super) fn find_pause(&mut self, now: u64) {
        let Some(rank) = self.real.rank.clone() else { return };
        let gap = now.saturating_sub(self.watch.meter.last_record);
        let loss = self.watch.meter.measure(now);
        let mut pause = Lap { running: 0, blocked: loss.blocked, ready: loss.ready + loss.yielded };
        let is_between_calls = !self.real.is_in_call && !self.real.is_idle;
        if let Some(explain) = EXPLAIN_PAUSE.get().filter(|_| self.real.row == Some(rank.id)) {
            self.stopwatch.calibrate();
            let time = |ticks| self.stopwatch.duration(if is_between_calls { ticks } else { 0 });
            let left = explain(
                Pause { blocked: time(pause.blocked), ready: time(pause.ready) },
                time(gap),
            );
            if is_between_calls {
                let [blocked, ready] =
                    [left.blocked, left.ready].map(|it| self.stopwatch.ticks(it));
                let lost = &mut self.watch.meter.lost;
                lost.blocked = lost.blocked.saturating_sub(pause.blocked) + blocked;
                lost.ready = lost.ready.saturating_sub(pause.ready) + ready;
                pause = Lap { running: 0, blocked, ready };
            }
        }
        // A run of polls writes its own when it ends.
        if is_between_calls && self.real.polls.is_none() {
            self.write_pause(&rank.session, pause, [now - gap, now]);
        }
    }

    /// Only the lengths of these times are known, so they are put at the end of the stretch.
    pub(super) fn write_pause(&mut self, session: &Session, pause: Lap, [start, end]: [u64; 2]) {
        let is_shown = session.watches_threads() && !session.is_paused();
        let Some(container) = self.real.row.filter(|_| is_shown) else { return };
        let context = Context { container, ..Context::default() };
        let got_ready = end.saturating_sub(pause.ready).max(start);
        let blocked = got_ready.saturating_sub(pause.blocked).max(start);
        for (state, during) in
            [(WaitState::Blocked, [blocked, got_ready]), (WaitState::Ready, [got_ready, end])]
        {
            let begin = WaitRecord::Begin { value: value_of(&state), object: None };
            let records = [begin, WaitRecord::End { outcome: WaitOutcome::NotWoken }];
            for (record, ticks) in records.into_iter().zip(during).filter(|_| during[0] < during[1])
            {
                let (head, payload) = record.encode(SiteId::UNKNOWN);
                self.write_by_id(session.id, context, head, Stamp::Ticks(ticks), payload.bytes());
            }
        }
    }
}
