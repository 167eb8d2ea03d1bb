//! Follows each request from its start to the call that completes, frees or cancels it.

use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::address::PeerResolver;
use super::arguments::{Arguments, NamedRequest};
use super::requests::Requests;
use crate::model::{Completes, ContainerDef, ContainerId, Peer, Time, WorldRank};
use crate::report::{Affected, Findings, ProblemKind};
use crate::resolve::step::{Detail, Mark, Step, StepId, StepKind, Steps};

#[derive(Clone, Default)]
pub(super) struct Pending {
    /// By container, and by whether they were started inside another operation.
    requests: FxHashMap<(ContainerId, bool), Requests>,
    /// The ranks that have wildcard receives whose source or tag they never told.
    unsettled: FxHashSet<WorldRank>,
}

impl Pending {
    fn of(&mut self, step: &Step) -> &mut Requests {
        self.requests.entry((step.container, step.is(Mark::Inner))).or_default()
    }

    pub fn start(
        &mut self,
        id: StepId,
        step: &Step,
        request: Option<u64>,
        steps: &mut Steps,
    ) -> io::Result<()> {
        let requests = self.of(step);
        // A void request that nobody waited for must not take the place of the next with its id.
        if let Some(earlier) = request.and_then(|_| requests.find(request))
            && steps.get(earlier)?.kind == StepKind::Void
        {
            requests.take(request);
        }
        requests.start(id, request, step.ended);
        Ok(())
    }

    /// Ends the requests that `call` completes, and chains them to it.
    pub fn complete(
        &mut self,
        call: &mut Step,
        completes: Completes,
        arguments: &Arguments,
        out: &mut PeerResolver<'_>,
    ) -> io::Result<()> {
        for (id, status) in self.take(call, completes, arguments, out.findings).into_iter().rev() {
            let mut request = out.steps.get(id)?;
            (request.ended, request.completed) = (call.ended, call.completed.replace(id));
            request.mark(Mark::Completed, true);
            settle(&mut request, status, out);
            self.note_if_unsettled(&request);
            out.steps.set(id, request)?;
        }
        Ok(())
    }

    /// Settles the requests that `call` frees, whose container is gone after `last_moment`.
    pub fn free(
        &mut self,
        call: &mut Step,
        last_moment: Time,
        arguments: &Arguments,
        out: &mut PeerResolver<'_>,
    ) -> io::Result<()> {
        for (id, status) in self.take(call, Completes::Oldest, arguments, out.findings) {
            let mut request = out.steps.get(id)?;
            settle(&mut request, status, out);
            if request.kind == StepKind::Receive {
                (request.ended, request.completed) = (last_moment, call.completed.replace(id));
                request.mark(Mark::Freed, true);
            }
            self.note_if_unsettled(&request);
            out.steps.set(id, request)?;
        }
        Ok(())
    }

    /// The request stays pending, since MPI has a cancelled one completed too.
    pub fn cancel(
        &mut self,
        call: &Step,
        arguments: &Arguments,
        steps: &mut Steps,
    ) -> io::Result<()> {
        let request = match arguments.requests.as_deref() {
            Some([]) => None,
            Some([named, ..]) => self.of(call).find(Some(named.id)),
            None => self.of(call).find(None),
        };
        request.map_or(Ok(()), |id| steps.update(id, |step| step.kind = StepKind::Void).map(drop))
    }

    /// Notes that `call` makes partitions of the sends that it names ready. The last such call stays.
    pub fn mark_ready(
        &mut self,
        (id, call): (StepId, &Step),
        arguments: &Arguments,
        steps: &mut Steps,
    ) -> io::Result<()> {
        for named in arguments.requests.iter().flatten() {
            if let Some(send) = self.of(call).find(Some(named.id)) {
                steps.update(send, |send| send.awaited = Some(id))?;
            }
        }
        Ok(())
    }

    /// The requests that `call` ends, each with its status.
    fn take(
        &mut self,
        call: &Step,
        completes: Completes,
        arguments: &Arguments,
        findings: &mut Findings,
    ) -> Vec<(StepId, NamedRequest)> {
        let requests = self.of(call);
        let (rank, site, choices) = (call.rank, call.site, requests.len());
        let common = NamedRequest {
            src: arguments.src,
            tag: arguments.tag.flatten(),
            message_id: arguments.message_id,
            ..Default::default()
        };
        let taken = match &arguments.requests {
            // It may name some that no step has started, such as inactive ones and those of files.
            Some(named) if arguments.is_real => {
                let take =
                    |it: &NamedRequest| Some((requests.take_by_handle(it.id, call.began)?, *it));
                return named.iter().filter_map(take).collect();
            }
            Some(named) => (named.iter())
                .filter_map(|&NamedRequest { id, .. }| {
                    let found = requests.take(Some(id));
                    if found.is_none() && !call.is(Mark::Inner) {
                        let describe = || format!("rank {rank} has no pending request {id}");
                        findings.add(ProblemKind::UnknownRequest, site, describe);
                    }
                    found
                })
                .collect(),
            None if completes == Completes::All => requests.take_all(),
            None => {
                if choices > 1 && !call.is(Mark::Inner) {
                    findings.add(ProblemKind::AmbiguousWait, site, || {
                        format!("the call names no request, so it took the oldest of rank {rank}'s {choices}")
                    });
                }
                requests.take(None).into_iter().collect()
            }
        };
        taken.into_iter().map(|id| (id, common)).collect()
    }

    /// The pending requests that `call` names, or all of them if it names none.
    pub fn awaited_by(&mut self, call: &Step, arguments: &Arguments) -> Vec<StepId> {
        let requests = self.of(call);
        match arguments.requests.as_deref() {
            None | Some([]) => requests.all().collect(),
            Some(named) => named.iter().filter_map(|it| requests.find(Some(it.id))).collect(),
        }
    }

    /// The oldest pending request of each container.
    pub fn oldest(&self) -> impl Iterator<Item = StepId> {
        self.requests.values().filter_map(|requests| requests.all().next())
    }

    /// Takes note of a step of which the rank will tell nothing more.
    #[inline]
    pub fn note_if_unsettled(&mut self, step: &Step) {
        if step.kind == StepKind::Receive && step.is_wildcard() {
            self.unsettled.insert(step.rank);
        }
    }

    /// Reports the `unfinished` calls and the requests that are left. Returns the unsettled ranks.
    pub fn finish(
        mut self,
        unfinished: impl Iterator<Item = StepId>,
        out: &mut PeerResolver<'_>,
    ) -> io::Result<FxHashSet<WorldRank>> {
        let mut left: Vec<_> = unfinished.map(|id| (id, ProblemKind::UnfinishedCall)).collect();
        let pending = self.requests.values_mut().flat_map(Requests::take_all);
        left.extend(pending.map(|id| (id, ProblemKind::IncompleteRequest)));
        // A rank that is stuck explains its own requests.
        left.sort_by_key(|&(id, kind)| (kind, id));
        for (id, kind) in left {
            let step = out.steps.get(id)?;
            self.note_if_unsettled(&step);
            let what = match kind {
                _ if step.is(Mark::Inner) => continue,
                ProblemKind::UnfinishedCall => "was still in this call when the trace ended",
                _ if step.kind == StepKind::Void => continue,
                _ => "had not completed the request of this call when the trace ended",
            };
            let ContainerDef { name, rank, .. } = &out.catalog.containers[step.container];
            let affected = Affected::Ranks(rank.as_slice());
            out.findings.add_about(affected, kind, step.site, 1, || format!("`{name}` {what}"));
        }
        Ok(self.unsettled)
    }
}

/// Applies a request's status: a cancellation, or what has arrived for a receive's wildcards.
fn settle(request: &mut Step, status: NamedRequest, out: &mut PeerResolver<'_>) {
    if status.cancelled {
        request.kind = StepKind::Void;
    }
    if request.kind != StepKind::Receive {
        return;
    }
    request.identify(status.message_id);
    if let (true, Some(tag)) = (request.is(Mark::AnyTag), status.tag) {
        request.tag = tag;
        request.mark(Mark::AnyTag, false);
    }
    if let (true, Some(Peer::Rank(source))) = (request.is(Mark::AnySource), status.src) {
        let first = if let Detail::FirstPeer(first) = request.detail { first } else { 0 };
        let source = Peer::Rank(source.saturating_add_unsigned(first));
        let tag = (!request.is(Mark::AnyTag)).then_some(request.tag);
        out.address(request, StepKind::Receive, Some(source), tag);
    }
}
