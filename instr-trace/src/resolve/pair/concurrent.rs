//! Threads that receive on one channel at once may reach MPI in another order than their calls began
//! in. That shows when a receive ends before its message is sent: it then had the other thread's.

use std::collections::BTreeSet;
use std::io;

use super::channel::Channel;
use crate::model::Time;
use crate::resolve::step::{Mark, Step, StepId, Steps};

/// Far more than the receives that threads are in at once.
const KEPT: usize = 1024;

/// The paired receives during whose posting another call of their rank began, by their ends.
#[derive(Default)]
pub(super) struct ConcurrentReceives(BTreeSet<(Time, StepId)>);

impl ConcurrentReceives {
    pub fn add(&mut self, id: StepId, receive: &Step) {
        self.0.insert((receive.ended, id));
        if self.0.len() > KEPT {
            self.0.pop_first();
        }
    }

    /// If `send` came too late for `receive`, a concurrent receive that can take it instead: its send, then itself.
    #[inline]
    pub fn find(
        &self,
        send: &Step,
        receive: &Step,
        steps: &mut Steps,
    ) -> io::Result<Option<[(StepId, Step); 2]>> {
        if receive.ended >= send.began || !receive.is(Mark::Completed) {
            return Ok(None);
        }
        for &(_, id) in self.0.range((send.began, StepId::FIRST)..) {
            let competing = steps.get(id)?;
            if let Some(partner) = competing.partner
                && Channel::of(&competing) == Channel::of(receive)
                && let earlier = steps.get(partner)?
                && earlier.began < send.began
            {
                return Ok(Some([(partner, earlier), (id, competing)]));
            }
        }
        Ok(None)
    }
}
