//! Describes the calls that were under way when the trace ended.

use std::io;

use super::address::PeerResolver;
use super::arguments::Arguments;
use super::{PostedCall, StepBuilder};
use crate::model::{Behavior, Peer, SendMode, Time, ValueId};
use crate::report::Findings;
use crate::resolve::step::{Mark, Step, StepId, StepKind};

/// A loop of polls that stops this long before the end of the trace has been left.
const LAST_POLL_SECONDS: f64 = 0.1;

/// A call that never returned. Its own step stays void, so that no arrow or replay has it.
pub(in crate::resolve) struct UnfinishedCall {
    pub step: Step,
    /// Its state, or `None` for a loop of polls.
    pub value: Option<ValueId>,
    /// What it would have been: the ends of messages, or its part in a collective.
    pub parts: Vec<Step>,
    /// The requests that it would have completed.
    pub requests: Vec<StepId>,
}

impl StepBuilder<'_> {
    /// `cut_at` is the end of a run that was cut short, whose last polls may be a loop that hung.
    pub(super) fn unfinished_calls(
        &mut self,
        open: &[Box<PostedCall>],
        cut_at: Option<Time>,
    ) -> io::Result<Vec<UnfinishedCall>> {
        let mut calls = Vec::new();
        for call in open {
            let step = self.out.steps.get(call.id)?;
            calls.push(self.unfinished_call(step, Some(call.value), &call.arguments));
        }
        let is_last = |until| cut_at.is_some_and(|end| end.since(until) < LAST_POLL_SECONDS);
        for polls in Vec::from_iter(self.polls.unfinished().filter(|it| is_last(it.until))) {
            let mut step = self.out.steps.get(polls.last)?;
            step.began = polls.since;
            if self.latest[step.container] == Some(polls.last) {
                calls.push(self.unfinished_call(step, None, &Arguments::default()));
            }
        }
        calls.retain(|call| !call.step.is(Mark::Inner));
        calls.sort_by_key(|call| (call.step.rank, call.step.container, call.step.began));
        Ok(calls)
    }

    fn unfinished_call(
        &mut self,
        mut step: Step,
        value: Option<ValueId>,
        arguments: &Arguments,
    ) -> UnfinishedCall {
        // That the call is unfinished is reported, and its arguments may be yet to come.
        let PeerResolver { catalog, groups, .. } = self.out;
        let findings = &mut Findings::default();
        let mut out = PeerResolver { catalog, groups, steps: self.out.steps, findings };
        let (mut parts, mut requests) = (Vec::new(), Vec::new());
        let is_placed = out.place(&mut step, arguments);
        let mut add = |kind, peer, tag| {
            let mut part = step;
            out.address(&mut part, kind, peer, tag);
            parts.extend((part.kind != StepKind::Void).then_some(part));
        };
        let tag = arguments.tag.unwrap_or(Some(0));
        let operation = catalog.sites[step.site].operation;
        match operation.filter(|it| is_placed && !it.nonblocking).map(|it| it.behavior) {
            Some(Behavior::Send(SendMode::Standard | SendMode::Synchronous)) => {
                add(StepKind::Send, arguments.dst, tag)
            }
            Some(Behavior::Recv | Behavior::Probe { .. }) => {
                add(StepKind::Receive, arguments.src, tag)
            }
            Some(Behavior::Sendrecv) => {
                add(StepKind::Send, arguments.dst, tag);
                add(StepKind::Receive, arguments.src, arguments.recv_tag.unwrap_or(tag));
            }
            Some(Behavior::Collective(kind)) => {
                let root = arguments.root.filter(|_| kind.has_root());
                add(StepKind::Collective, root.or(Some(Peer::Rank(0))), Some(0));
            }
            Some(Behavior::NewCommunicator | Behavior::SplitCommunicator) => {
                add(StepKind::Collective, Some(Peer::Rank(0)), Some(0));
            }
            Some(Behavior::Wait(_) | Behavior::Test(_)) => {
                requests = self.pending.awaited_by(&step, arguments);
            }
            _ => {}
        }
        UnfinishedCall { step, value, parts, requests }
    }
}
