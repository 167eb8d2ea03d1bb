//! An actor's requests and probes. A trace says which call completes a receive, but not which
//! completes a send or a collective, so that is inferred by counting.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::rc::Rc;

use instr_trace::model::{Completes, ContainerId, WaitKind};

use super::calls::{Calls, Hold};

/// How many completion calls are remembered for sends that never all complete.
const MOST_COMPLETIONS: usize = 1024;
/// How many probes are remembered whose messages haven't been received.
const MOST_PROBES: usize = 64;

/// The calls that may have completed some non-blocking sends and collectives, which share it.
#[derive(Clone, Default)]
pub struct Completions(Rc<RefCell<VecDeque<Hold>>>);

impl Completions {
    /// Blames the call during which `cause` got to where it was at `until`.
    pub fn blame(&self, kind: WaitKind, cause: ContainerId, until: f64, calls: &mut Calls) {
        let held = self.0.borrow();
        let begun = held.partition_point(|call| calls[call].enter < until);
        if let Some(last) = begun.checked_sub(1) {
            calls[&held[last]].suspect(kind, cause, until);
        }
    }

    pub fn release(self, calls: &mut Calls) -> io::Result<()> {
        let Some(held) = Rc::into_inner(self.0) else { return Ok(()) };
        held.into_inner().into_iter().try_for_each(|call| calls.release(call))
    }
}

#[derive(Default)]
pub struct Requests {
    pending: usize,
    completions: Option<Completions>,
    /// A `Waitall` has completed receives, and may have left the sends to a later call.
    sends_may_be_done: bool,
    pending_receives: usize,
    /// No pending receive was posted before this.
    first_posted: f64,
    /// Each with whether it claimed its message.
    probes: VecDeque<(Hold, bool)>,
}

impl Requests {
    #[inline]
    pub fn start(&mut self) {
        self.pending += 1;
    }

    #[inline]
    pub fn start_receive(&mut self, time: f64) {
        if self.pending_receives == 0 {
            self.first_posted = time;
        }
        self.pending_receives += 1;
        self.start();
    }

    pub fn first_posted(&self) -> Option<f64> {
        (self.pending_receives > 0).then_some(self.first_posted)
    }

    /// Notes a send or a collective, and returns the calls that will complete it if they can matter.
    #[inline]
    pub fn send(&mut self, may_wait: bool, calls: &mut Calls) -> io::Result<Option<Completions>> {
        if self.sends_may_be_done {
            self.end_sends(calls)?;
        }
        Ok(may_wait.then(|| self.completions.get_or_insert_default().clone()))
    }

    #[inline]
    pub fn begin_wait(&mut self, call: &Hold, calls: &mut Calls) -> io::Result<()> {
        let Some(Completions(held)) = &self.completions else { return Ok(()) };
        if Rc::strong_count(held) == 1 {
            return self.end_sends(calls);
        }
        let mut held = held.borrow_mut();
        held.push_back(calls.share(call));
        let oldest = if held.len() > MOST_COMPLETIONS { held.pop_front() } else { None };
        oldest.map_or(Ok(()), |oldest| calls.release(oldest))
    }

    #[inline]
    pub fn end_wait(
        &mut self,
        (call, completes): (&Hold, Completes),
        received: usize,
        calls: &mut Calls,
    ) -> io::Result<()> {
        let only_received =
            received > 0 && (completes == Completes::Oldest || self.sends_may_be_done);
        calls[call].may_complete_sends = !only_received;
        self.note_received(received);
        let all_done = match completes {
            Completes::Oldest => {
                self.pending = self.pending.saturating_sub(usize::from(received == 0));
                self.pending == 0 && !self.sends_may_be_done
            }
            Completes::All => {
                self.pending = 0;
                self.sends_may_be_done = received > 0 && !self.sends_may_be_done;
                !self.sends_may_be_done
            }
        };
        if all_done { self.end_sends(calls) } else { Ok(()) }
    }

    #[inline]
    pub fn note_received(&mut self, received: usize) {
        self.pending = self.pending.saturating_sub(received);
        self.pending_receives = self.pending_receives.saturating_sub(received);
    }

    #[inline]
    fn end_sends(&mut self, calls: &mut Calls) -> io::Result<()> {
        self.sends_may_be_done = false;
        self.completions.take().map_or(Ok(()), |completions| completions.release(calls))
    }

    pub fn add_probe(&mut self, call: Hold, matched: bool, calls: &mut Calls) -> io::Result<()> {
        self.probes.push_back((call, matched));
        let oldest = if self.probes.len() > MOST_PROBES { self.probes.pop_front() } else { None };
        oldest.map_or(Ok(()), |(oldest, _)| calls.release(oldest))
    }

    #[inline]
    pub fn has_probes(&self) -> bool {
        !self.probes.is_empty()
    }

    /// Takes the probe that found a message: the one during which it was `sent`. Failing that,
    /// `MPI_Mrecv` has the oldest that claimed one. `matched` is `None` in a completion call.
    pub fn take_probe(&mut self, sent: f64, matched: Option<bool>, calls: &Calls) -> Option<Hold> {
        let fits = |claimed: bool| matched.is_none_or(|matched| matched == claimed);
        let waited = self.probes.iter().rposition(|(call, claimed)| {
            fits(*claimed) && calls[call].enter < sent && sent <= calls[call].exit
        });
        let oldest =
            || self.probes.iter().position(|&(_, claimed)| claimed && matched == Some(true));
        let index = waited.or_else(oldest)?;
        self.probes.remove(index).map(|(call, _)| call)
    }

    pub fn finish(&mut self, calls: &mut Calls) -> io::Result<()> {
        self.end_sends(calls)?;
        self.probes.drain(..).try_for_each(|(call, _)| calls.release(call))
    }
}
