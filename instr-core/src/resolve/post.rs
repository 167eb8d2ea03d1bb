//! Makes the steps from the records, and settles each request where it completes.

use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::Arguments;
use super::groups::Groups;
use super::requests::Requests;
use super::step::{Mark, Role, Step, StepId, Steps, operation_of, steps_of};
use crate::journal::{Flag, Key, Kind, Nesting, Record, Timeline, fields_in};
use crate::model::{
    Behavior, Catalog, Completes, ContainerId, Operation, SendMode, Strand, Time, WorldRank,
};
use crate::mpi::Peer;
use crate::report::{Findings, ProblemKind};

/// The operations that have begun and not ended, by container and strand, innermost last.
pub(super) struct OpenCalls<T>(FxHashMap<(ContainerId, Strand), Vec<T>>);

impl<T> OpenCalls<T> {
    pub fn new() -> Self {
        Self(FxHashMap::default())
    }

    pub fn begin(&mut self, record: &Record<'_>, call: T) {
        self.0.entry((record.context.container, record.context.strand)).or_default().push(call);
    }

    pub fn end(&mut self, record: &Record<'_>) -> Option<T> {
        let key = (record.context.container, record.context.strand);
        let calls = self.0.get_mut(&key)?;
        let call = calls.pop();
        if calls.is_empty() {
            self.0.remove(&key);
        }
        call
    }
}

/// Returns the ranks that have wildcard receives whose source or tag they never told.
pub(super) fn post(
    timeline: &Timeline<'_>,
    catalog: &Catalog,
    groups: &Groups,
    steps: &mut Steps,
    findings: &mut Findings,
) -> io::Result<FxHashSet<WorldRank>> {
    let mut poster = Poster {
        catalog,
        groups,
        steps,
        findings,
        open: OpenCalls::new(),
        requests: FxHashMap::default(),
        latest: FxHashMap::default(),
        unsettled: FxHashSet::default(),
    };
    timeline.for_each(|record| poster.record(record))?;
    poster.finish()
}

struct OpenCall {
    id: StepId,
    arguments: Arguments,
}

struct Poster<'a> {
    catalog: &'a Catalog,
    groups: &'a Groups,
    steps: &'a mut Steps,
    findings: &'a mut Findings,
    open: OpenCalls<OpenCall>,
    /// By container, and by whether they were started inside another operation.
    requests: FxHashMap<(ContainerId, bool), Requests>,
    /// Each rank's last outermost operation.
    latest: FxHashMap<ContainerId, StepId>,
    unsettled: FxHashSet<WorldRank>,
}

impl Poster<'_> {
    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let mut step = Step::default();
        (step.site, step.container) = (record.head.site(), record.context.container);
        (step.began, step.ended) = (record.time, record.time);
        step.mark(Mark::Hidden, record.head.has(Flag::Hidden));
        match (record.kind, operation_of(record, self.catalog)) {
            (Kind::StartLink | Kind::EndLink, _) => {
                let key = fields_in(record.payload).find(|field| field.key == Key::LinkKey);
                step.role =
                    if record.kind == Kind::StartLink { Role::LinkStart } else { Role::LinkEnd };
                step.tag = key.and_then(|key| key.value.unsigned()).unwrap_or_default() as i64;
                step.detail = Some(record.head.value().0.into());
                self.steps.push(step).map(drop)
            }
            (Kind::Enter, Some(operation)) => self.enter(record, operation, step),
            (kind, Some(operation)) if kind.is_exit() => self.exit(record, operation),
            _ => Ok(()),
        }
    }

    fn enter(
        &mut self,
        record: &Record<'_>,
        operation: &Operation,
        mut step: Step,
    ) -> io::Result<()> {
        let nesting = record.head.nesting();
        step.mark(Mark::Inner, nesting != Nesting::Outermost);
        // The operation around it draws the arrow, unless that is a collective.
        step.mark(Mark::Hidden, step.is(Mark::Hidden) || nesting == Nesting::InsideOther);
        let id = self.steps.push(step)?;
        for _ in 1..steps_of(operation) {
            self.steps.push(step)?;
        }
        if nesting == Nesting::Outermost {
            self.latest.insert(step.container, id);
        }
        let mut arguments = Arguments::default();
        arguments.read(record.payload, step.site, self.findings);
        self.open.begin(record, OpenCall { id, arguments });
        Ok(())
    }

    fn exit(&mut self, record: &Record<'_>, operation: &Operation) -> io::Result<()> {
        let Some(OpenCall { id, mut arguments }) = self.open.end(record) else { return Ok(()) };
        let mut step = self.steps.get(id)?;
        arguments.read(record.payload, step.site, self.findings);
        let makes_communicator =
            matches!(operation.behavior, Behavior::NewCommunicator | Behavior::SplitCommunicator);
        // A rank that gets no communicator has still taken part in making the others.
        let succeeded =
            record.kind == Kind::Exit || record.kind == Kind::ExitEmpty && makes_communicator;
        step.ended = record.time;
        step.bytes = arguments.bytes;
        step.mark(Mark::Completed, !operation.nonblocking);
        step.mark(Mark::Overlapped, self.latest.get(&step.container) != Some(&id));
        if !succeeded || arguments.skipped || arguments.lacks_peer {
            return self.steps.set(id, step);
        }
        if self.place(&mut step, &arguments) {
            self.describe(id, &mut step, operation, &arguments)?;
        }
        self.steps.set(id, step)?;
        if operation.nonblocking {
            let request = arguments.requests.as_ref().and_then(|ids| ids.first().copied());
            self.start_request(id, &step, request)?;
        } else {
            self.note_if_unsettled(&step);
        }
        Ok(())
    }

    /// Finds the step's rank and communicator. Returns whether they make sense.
    fn place(&mut self, step: &mut Step, arguments: &Arguments) -> bool {
        let container = &self.catalog.containers[step.container];
        let Some(rank) = container.rank else {
            self.findings.add(ProblemKind::PeerOutOfRange, step.site, || {
                format!(
                    "`{}` is no rank: `Tracer::rank` didn't make it, or its number is 2^24 or more",
                    container.name
                )
            });
            return false;
        };
        let found = self.groups.find(arguments.communicator);
        let Some((communicator, _)) = found.filter(|(_, group)| group.local_rank(rank).is_some())
        else {
            let size = self.groups.world_size;
            self.findings.add(ProblemKind::PeerOutOfRange, step.site, || match found {
                Some(_) => format!("rank {rank} is no member of the communicator that it calls on"),
                None => format!(
                    "the members of rank {rank}'s communicator aren't distinct ranks below {size}"
                ),
            });
            return false;
        };
        (step.rank, step.communicator) = (rank, communicator);
        true
    }

    fn describe(
        &mut self,
        id: StepId,
        step: &mut Step,
        operation: &Operation,
        arguments: &Arguments,
    ) -> io::Result<()> {
        let tag = arguments.tag.unwrap_or(Some(0));
        step.amount = arguments.amount.unwrap_or_default();
        step.role = Role::Local;
        match operation.behavior {
            Behavior::Send(mode) => {
                step.mark(Mark::Buffered, mode == SendMode::Buffered);
                self.address(step, Role::Send, arguments.dst, tag);
            }
            Behavior::Recv => self.address(step, Role::Receive, arguments.src, tag),
            Behavior::Sendrecv => {
                let mut receive = *step;
                self.address(
                    &mut receive,
                    Role::Receive,
                    arguments.src,
                    arguments.recv_tag.unwrap_or(tag),
                );
                self.note_if_unsettled(&receive);
                self.steps.set(id.plus(1), receive)?;
                self.address(step, Role::Send, arguments.dst, tag);
            }
            Behavior::Collective(kind) => {
                let root = arguments.root.filter(|_| kind.has_root()).unwrap_or(Peer::Rank(0));
                self.address(step, Role::Collective, Some(root), Some(0));
                let is_significant = !kind.is_sized_by_root() || step.peer == step.rank;
                if let Some(sizes) = arguments.bytes_to.as_ref().filter(|_| is_significant) {
                    self.keep_sizes(step, sizes.clone())?;
                }
            }
            Behavior::NewCommunicator | Behavior::SplitCommunicator => {
                step.role = Role::Collective;
                step.detail = arguments.new_communicator;
            }
            Behavior::Wait(completes) | Behavior::Test(completes) => {
                for request in self.take_requests(step, completes, arguments).into_iter().rev() {
                    self.complete(request, step.ended, arguments, step.completed)?;
                    step.completed = Some(request);
                }
            }
            Behavior::FreeRequest => {
                for request in self.take_requests(step, Completes::Oldest, arguments) {
                    let freed = self.steps.get(request)?;
                    self.note_if_unsettled(&freed);
                }
            }
            Behavior::Cancel => {
                // It stays pending, since MPI has a cancelled request completed too.
                let id = arguments.requests.as_ref().map(|ids| ids.first().copied());
                let request =
                    self.requests_of(step).find(id.flatten()).filter(|_| id != Some(None));
                request
                    .map(|request| self.steps.update(request, |step| step.role = Role::Void))
                    .transpose()?;
            }
            Behavior::Sleep => {
                step.amount = arguments.amount.unwrap_or(step.ended.since(step.began))
            }
            Behavior::Init
            | Behavior::Finalize
            | Behavior::Probe
            | Behavior::Compute
            | Behavior::Action => {}
        }
        Ok(())
    }

    /// Gives the step its role, peer and tag, or makes it void if it has no peer.
    fn address(&mut self, step: &mut Step, role: Role, peer: Option<Peer>, tag: Option<i64>) {
        step.role = role;
        step.tag = tag.unwrap_or_default();
        step.mark(Mark::AnyTag, tag.is_none() && role == Role::Receive);
        step.mark(Mark::AnySource, peer == Some(Peer::Any) && role == Role::Receive);
        let local = match peer {
            Some(Peer::Rank(local)) => local,
            _ if step.is(Mark::AnySource) => return,
            _ if role == Role::Collective => -1,
            _ => return step.role = Role::Void,
        };
        match self.groups.world_rank(step.communicator, local) {
            Some(peer) => step.peer = peer,
            None => {
                step.role = Role::Void;
                let size = self.groups.get(step.communicator).map_or(0, |group| group.len());
                self.findings.add(ProblemKind::PeerOutOfRange, step.site, || {
                    format!(
                        "rank {} names rank {local}, in a communicator of size {size}",
                        step.rank
                    )
                });
            }
        }
    }

    fn keep_sizes(&mut self, step: &mut Step, mut sizes: Vec<u64>) -> io::Result<()> {
        let members = self.groups.get(step.communicator).map_or(0, |group| group.len());
        if sizes.len() != members {
            self.findings.add(ProblemKind::InvalidValue, step.site, || {
                format!(
                    "`bytes_to` has {} sizes, for a communicator of size {members}",
                    sizes.len()
                )
            });
            sizes.resize(members, 0);
        }
        step.bytes = Some(sizes.iter().fold(0, |sum, size| size.saturating_add(sum)));
        step.detail = Some(self.steps.push_list(&sizes)?);
        Ok(())
    }

    fn requests_of(&mut self, step: &Step) -> &mut Requests {
        self.requests.entry((step.container, step.is(Mark::Inner))).or_default()
    }

    fn start_request(&mut self, id: StepId, step: &Step, request: Option<u64>) -> io::Result<()> {
        // A void request that nobody waited for must not take the place of the next with its id.
        if let Some(earlier) = request.and_then(|_| self.requests_of(step).find(request))
            && self.steps.get(earlier)?.role == Role::Void
        {
            self.requests_of(step).take(request);
        }
        self.requests_of(step).start(id, request);
        Ok(())
    }

    fn take_requests(
        &mut self,
        call: &Step,
        completes: Completes,
        arguments: &Arguments,
    ) -> Vec<StepId> {
        let requests = self.requests.entry((call.container, call.is(Mark::Inner))).or_default();
        let (rank, site, choices) = (call.rank, call.site, requests.len());
        let findings = &mut *self.findings;
        match &arguments.requests {
            Some(ids) => (ids.iter())
                .filter_map(|&id| {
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
        }
    }

    fn complete(
        &mut self,
        id: StepId,
        time: Time,
        status: &Arguments,
        next: Option<StepId>,
    ) -> io::Result<()> {
        let mut request = self.steps.get(id)?;
        (request.ended, request.completed) = (time, next);
        request.mark(Mark::Completed, true);
        if request.role == Role::Receive {
            if let (true, Some(Some(tag))) = (request.is(Mark::AnyTag), status.tag) {
                request.tag = tag;
                request.mark(Mark::AnyTag, false);
            }
            if let (true, Some(source @ Peer::Rank(_))) = (request.is(Mark::AnySource), status.src)
            {
                let tag = (!request.is(Mark::AnyTag)).then_some(request.tag);
                self.address(&mut request, Role::Receive, Some(source), tag);
            }
        }
        self.note_if_unsettled(&request);
        self.steps.set(id, request)
    }

    fn note_if_unsettled(&mut self, step: &Step) {
        if step.role == Role::Receive && step.is_wildcard() {
            self.unsettled.insert(step.rank);
        }
    }

    fn finish(mut self) -> io::Result<FxHashSet<WorldRank>> {
        let unfinished = self.open.0.drain().flat_map(|(_, calls)| calls).map(|call| call.id);
        let mut left: Vec<_> = unfinished.map(|id| (id, ProblemKind::UnfinishedCall)).collect();
        let pending = self.requests.values_mut().flat_map(Requests::take_all);
        left.extend(pending.map(|id| (id, ProblemKind::IncompleteRequest)));
        left.sort();
        for (id, kind) in left {
            let step = self.steps.get(id)?;
            self.note_if_unsettled(&step);
            let what = match kind {
                _ if step.is(Mark::Inner) => continue,
                ProblemKind::UnfinishedCall => "was still in this call when the trace ended",
                _ if step.role == Role::Void => continue,
                _ => "never completed the request of this call",
            };
            let name = &self.catalog.containers[step.container].name;
            self.findings.add(kind, step.site, || format!("`{name}` {what}"));
        }
        Ok(self.unsettled)
    }
}
