//! Brings the two ends of each message together, to find late senders and late receivers.

use std::io;

use instr_trace::model::{ContainerId, WaitKind};
use rustc_hash::FxHashMap;

use super::calls::{Calls, Hold};
use super::record::LinkId;
use super::requests::Completions;

pub struct Sent {
    pub from: ContainerId,
    pub time: f64,
    /// When its receive was posted, if the trace says.
    pub posted: Option<f64>,
    /// The call that may block until the receive is posted.
    pub call: Option<Hold>,
    /// The same for a send that doesn't block.
    pub completions: Option<Completions>,
}

pub struct Received {
    pub to: ContainerId,
    /// When the receive seems to have been posted, for a trace that doesn't say.
    pub posted: Option<f64>,
    /// The call that may block until the message is sent.
    pub call: Option<Hold>,
}

#[derive(Default)]
pub struct Messages {
    in_flight: FxHashMap<LinkId, Sent>,
    /// Those that arrive before they leave, as they do between clocks that disagree.
    early: FxHashMap<LinkId, Received>,
}

impl Messages {
    #[inline(always)]
    pub fn send(&mut self, link: LinkId, sent: Sent, calls: &mut Calls) -> io::Result<()> {
        if !self.early.is_empty()
            && let Some(received) = self.early.remove(&link)
        {
            return self.deliver(sent, received, calls);
        }
        self.in_flight.insert(link, sent);
        Ok(())
    }

    #[inline(always)]
    pub fn take(&mut self, link: LinkId) -> Option<Sent> {
        self.in_flight.remove(&link)
    }

    pub fn receive_early(&mut self, link: LinkId, received: Received) {
        self.early.insert(link, received);
    }

    #[inline(always)]
    pub fn deliver(&mut self, sent: Sent, received: Received, calls: &mut Calls) -> io::Result<()> {
        if let Some(call) = received.call {
            calls[&call].blame(WaitKind::LateSender, sent.from, sent.time);
            calls.release(call)?;
        }
        if let Some(posted) = sent.posted.or(received.posted)
            && posted > sent.time
        {
            if let Some(call) = &sent.call {
                calls[call].suspect(WaitKind::LateReceiver, received.to, posted);
            }
            if let Some(completions) = &sent.completions {
                completions.blame(WaitKind::LateReceiver, received.to, posted, calls);
            }
        }
        sent.release(calls)
    }

    /// Lets go of the messages that have only one end.
    pub fn finish(&mut self, calls: &mut Calls) -> io::Result<()> {
        self.in_flight.drain().try_for_each(|(_, sent)| sent.release(calls))?;
        self.early.drain().filter_map(|(_, half)| half.call).try_for_each(|it| calls.release(it))
    }
}

impl Sent {
    #[inline(always)]
    fn release(self, calls: &mut Calls) -> io::Result<()> {
        self.call.map_or(Ok(()), |call| calls.release(call))?;
        self.completions.map_or(Ok(()), |completions| completions.release(calls))
    }
}
