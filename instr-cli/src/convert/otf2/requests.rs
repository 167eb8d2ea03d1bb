//! Chooses the call that completes each non-blocking send and collective.
//!
//! A trace says that only where the call had to wait. Any other request goes to the first call that
//! can have completed it without waiting, so a reader finds the waits that the trace has.

use std::collections::VecDeque;

use instr_trace::model::Completes;
use rustc_hash::FxHashSet;

use crate::otf2::records::{Event, Ticks};

/// How many of the oldest requests a call that completes one looks at.
const MAX_CANDIDATES: usize = 1024;

struct Request {
    completion: Event,
    /// When the last rank that it needs got there.
    ready: Ticks,
}

#[derive(Default)]
pub struct Requests {
    pending: VecDeque<Request>,
    /// The times until which completion calls wait.
    awaited: FxHashSet<Ticks>,
}

impl Requests {
    pub fn expect_wait_until(&mut self, time: Ticks) {
        self.awaited.insert(time);
    }

    pub fn start(&mut self, completion: Event, ready: Ticks) {
        self.pending.push_back(Request { completion, ready });
    }

    /// The completions in a call from `entered` to `left` that may have waited `until` some time.
    pub fn complete(
        &mut self,
        completes: Completes,
        [entered, left]: [Ticks; 2],
        until: Option<Ticks>,
    ) -> Vec<Event> {
        let is_awaited_here = |request: &Request| Some(request.ready) == until;
        let may_end_here = |request: &Request| {
            // A send may be buffered, and end before its receive is posted.
            let is_send = matches!(request.completion, Event::SendComplete(_));
            let is_buffered =
                is_send && request.ready > left && !self.awaited.contains(&request.ready);
            request.ready <= until.unwrap_or(0).max(entered) || is_buffered
        };
        if completes == Completes::All {
            let (ended, pending) = self.pending.drain(..).partition(may_end_here);
            self.pending = pending;
            return VecDeque::into_iter(ended).map(|request| request.completion).collect();
        }
        let candidates = || self.pending.iter().take(MAX_CANDIDATES);
        let index =
            candidates().position(is_awaited_here).or_else(|| candidates().position(may_end_here));
        Vec::from_iter(index.and_then(|index| self.pending.remove(index)).map(|it| it.completion))
    }

    /// The completions of the collectives that no call has completed. Only they describe them.
    pub fn finish(self) -> impl Iterator<Item = Event> {
        let completions = self.pending.into_iter().map(|request| request.completion);
        completions.filter(|completion| matches!(completion, Event::Collective(..)))
    }
}
