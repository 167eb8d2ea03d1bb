//! What a thread keeps of its real MPI calls, above all a run of failed polls.
//!
//! The first of them is recorded as a state, and each later one postpones its end. So the journal is
//! right at any moment, even if the thread never records again.
#![cfg_attr(not(feature = "__mpi"), expect(dead_code, reason = "only a real MPI polls"))]

use std::sync::Arc;
use std::time::{Duration, Instant};

use instr_trace::journal::{Context, Flag, Head, Key, Kind, Payload, Stamp};
use instr_trace::model::SiteId;

use super::Thread;
use crate::record::containers::Node;
use crate::record::session::Session;

/// Less than this between two polls is the loop that waits, which a replay must not take for work.
const LEAST_WORK: Duration = Duration::from_micros(1);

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

pub(super) struct Polls {
    session: Arc<Session>,
    context: Context,
    is_hidden: bool,
    ended: Stamp,
    work: Option<Work>,
}

/// What is done between the polls, where a TI trace needs to know.
struct Work {
    nanos: u64,
    resumed: Instant,
}

impl Thread {
    /// The nanoseconds of work since the last operation or poll.
    pub fn take_work_before_poll(&mut self) -> u64 {
        let work = self.real.polls.as_ref().and_then(|polls| polls.work.as_ref());
        // Reading the CPU time is slow, and lies outside this gap.
        match work.map(|work| work.resumed.elapsed()) {
            Some(gap) if gap < LEAST_WORK => 0,
            Some(gap) => self.take_cpu_time().min(gap.as_nanos() as u64),
            None => self.take_cpu_time(),
        }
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
        let is_hidden = head.has(Flag::Hidden);
        let goes_on = self.real.polls.as_deref().is_some_and(|polls| {
            (polls.context, polls.is_hidden) == (context, is_hidden)
                && self.window.as_mut().is_some_and(|it| it.try_postpone(polls.ended, ended))
        });
        if !goes_on {
            self.end_polls();
            self.write_stamped(rank, context, head, began, &[]);
            self.write_stamped(rank, context, head.with_kind(Kind::ExitEmpty), ended, &[]);
        }
        work.inspect(|_| _ = self.take_cpu_time());
        let polls = self.real.polls.get_or_insert_with(|| {
            let session = Arc::clone(&rank.session);
            Box::new(Polls { session, context, is_hidden, ended, work: None })
        });
        let before = polls.work.as_ref().map_or(0, |work| work.nanos);
        polls.ended = ended;
        polls.work = work.map(|nanos| Work { nanos: before + nanos, resumed: Instant::now() });
    }

    /// Ends the run of failed polls, if there is one.
    #[inline(always)]
    pub fn end_polls(&mut self) {
        if self.real.polls.is_some() {
            self.write_work_of_polls();
        }
    }

    #[cold]
    fn write_work_of_polls(&mut self) {
        let Some(polls) = self.real.polls.take() else { return };
        let Some(work) = polls.work else { return };
        let (head, mut payload) = (Head::new(Kind::Work, SiteId::UNKNOWN, 0), Payload::default());
        payload.put_unsigned(Key::CpuTime, work.nanos);
        self.append(&polls.session, polls.context, head, polls.ended, payload.bytes());
    }
}
