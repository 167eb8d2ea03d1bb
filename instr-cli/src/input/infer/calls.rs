//! The calls that may yet turn out to have waited.
//!
//! What a call waited for can show long after its end. Whatever may still blame it holds it, and
//! its longest wait is counted when the last lets go.

use std::io;
use std::ops::{Index, IndexMut};

use instr_trace::model::{CallEnd, ContainerId, Dependency, Time, ValueId, WaitKind};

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
    row: ContainerId,
    pub state: ValueId,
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
pub struct Calls {
    calls: Vec<Call>,
    free: Vec<u32>,
    /// The calls that have turned out to wait, each with its row.
    pub waited: Vec<(ContainerId, CallEnd)>,
}

impl Calls {
    #[inline(always)]
    pub fn begin(
        &mut self,
        (actor, row): (ContainerId, ContainerId),
        state: ValueId,
        enter: f64,
    ) -> Hold {
        let none = Blame { until: enter, kind: WaitKind::LateSender, cause: actor };
        let call = Call {
            actor,
            row,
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
        let [since, until] = [call.enter, until.min(call.exit)].map(Time::from_finite);
        if until > since {
            let dependency = Some(Dependency { kind, cause, since, until });
            self.waited.push((
                call.row,
                CallEnd { value: call.state, entered: since, calls: 1, dependency },
            ));
        }
        Ok(())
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
