//! The calls that may yet turn out to have waited, and the sums of those that did.
//!
//! What a call waited for can show long after its end. Whatever may still blame it holds it, and
//! its longest wait is counted when the last lets go.

use std::io;
use std::ops::{Index, IndexMut};

use instr_trace::model::{ContainerId, IdVec};
use rustc_hash::FxHashMap;

use super::crossing::{self, Crossing, Crossings};
use crate::analysis::intake::{StateId, States};
use crate::analysis::longest::Longest;
use crate::analysis::summary::WaitKind;

/// A hold on a call, which [`Calls::release`] must be given back.
#[must_use]
pub struct Hold(u32);

#[derive(Clone, Copy)]
struct Blame {
    until: f64,
    kind: WaitKind,
    cause: ContainerId,
}

pub struct Call {
    pub actor: ContainerId,
    pub state: StateId,
    pub enter: f64,
    /// Infinite while the call lasts.
    pub exit: f64,
    /// False once it is known to have completed only receives.
    pub may_complete_sends: bool,
    suspected: Blame,
    certain: Blame,
    holds: u32,
}

impl Call {
    /// Notes that the call could not return before `cause` got to where it was at `until`.
    #[inline]
    pub fn blame(&mut self, kind: WaitKind, cause: ContainerId, until: f64) {
        if until > self.certain.until {
            self.certain = Blame { until, kind, cause };
        }
    }

    /// The same, unless the call returned sooner: its send was buffered, or its request another.
    #[inline]
    pub fn suspect(&mut self, kind: WaitKind, cause: ContainerId, until: f64) {
        if until <= self.exit && until > self.suspected.until {
            self.suspected = Blame { until, kind, cause };
        }
    }
}

#[derive(Default)]
pub struct WaitSum {
    pub seconds: f64,
    pub calls: u64,
    pub longest: Longest,
}

pub struct WaitSums {
    /// By kind, waiting actor and cause.
    pub by_pair: FxHashMap<(WaitKind, ContainerId, ContainerId), WaitSum>,
    pub by_state: IdVec<StateId, f64>,
}

pub struct Calls {
    calls: Vec<Call>,
    free: Vec<u32>,
    pub sums: WaitSums,
    pub crossings: Crossings,
}

impl Calls {
    pub fn new(states: &States) -> Self {
        let sums = WaitSums { by_pair: FxHashMap::default(), by_state: states.defs.map(|_| 0.0) };
        Self { calls: Vec::new(), free: Vec::new(), sums, crossings: crossing::by_time() }
    }

    #[inline(always)]
    pub fn begin(&mut self, actor: ContainerId, state: StateId, enter: f64) -> Hold {
        let none = Blame { until: enter, kind: WaitKind::LateSender, cause: actor };
        let call = Call {
            actor,
            state,
            enter,
            exit: f64::INFINITY,
            may_complete_sends: true,
            suspected: none,
            certain: none,
            holds: 1,
        };
        let Some(index) = self.free.pop() else {
            self.calls.push(call);
            return Hold(self.calls.len() as u32 - 1);
        };
        self.calls[index as usize] = call;
        Hold(index)
    }

    #[inline]
    pub fn share(&mut self, hold: &Hold) -> Hold {
        self[hold].holds += 1;
        Hold(hold.0)
    }

    #[inline(always)]
    pub fn release(&mut self, hold: Hold) -> io::Result<()> {
        let call = &mut self.calls[hold.0 as usize];
        call.holds -= 1;
        if call.holds > 0 {
            return Ok(());
        }
        self.free.push(hold.0);
        if call.certain.until > call.enter || call.suspected.until > call.enter {
            return self.count(hold.0);
        }
        Ok(())
    }

    fn count(&mut self, index: u32) -> io::Result<()> {
        let call = &self.calls[index as usize];
        let is_borne_out = call.may_complete_sends
            && call.suspected.until <= call.exit
            && call.suspected.until > call.certain.until;
        let Blame { until, kind, cause } = if is_borne_out { call.suspected } else { call.certain };
        let (actor, until) = (call.actor, until.min(call.exit));
        if until <= call.enter {
            return Ok(());
        }
        let sum = self.sums.by_pair.entry((kind, actor, cause)).or_default();
        sum.seconds += until - call.enter;
        sum.calls += 1;
        sum.longest.offer(call.enter, until);
        self.sums.by_state[call.state] += until - call.enter;
        // Waiting for another thread of the same rank leads nowhere.
        if actor == cause {
            return Ok(());
        }
        self.crossings.push(Crossing { time: until, actor, cause })
    }
}

impl Index<&Hold> for Calls {
    type Output = Call;

    #[inline]
    fn index(&self, hold: &Hold) -> &Call {
        &self.calls[hold.0 as usize]
    }
}

impl IndexMut<&Hold> for Calls {
    #[inline]
    fn index_mut(&mut self, hold: &Hold) -> &mut Call {
        &mut self.calls[hold.0 as usize]
    }
}
