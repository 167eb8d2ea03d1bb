//! Makes the steps from the records.

mod address;
mod arguments;
mod earlier;
mod pending;
mod polls;
mod probes;
mod prompt_waits;
mod requests;
mod unfinished;

use std::io;

use rustc_hash::FxHashSet;

use super::Survey;
use super::groups::Groups;
use super::open_calls::OpenCalls;
use super::step::{Detail, Mark, Step, StepId, StepKind, Steps, operation_of, steps_of};
use crate::journal::{Flag, Key, Kind, Manifest, Nesting, Record, Timeline, Visitor, fields_in};
use crate::model::{
    Behavior, ContainerId, IdVec, Operation, Peer, SendMode, TransferKind, ValueId, WorldRank,
};
use crate::report::Findings;
use address::PeerResolver;
use arguments::Arguments;
pub(super) use earlier::EarlierCalls;
use pending::Pending;
use polls::{MeasuredGap, PollLoops};
use probes::Probes;
use prompt_waits::PromptWaits;
pub(super) use unfinished::UnfinishedCall;

/// What pairing needs besides the steps.
#[derive(Default)]
pub(super) struct Posted {
    /// The ranks that have wildcard receives whose source or tag they never told.
    pub unsettled: FxHashSet<WorldRank>,
    pub unfinished: Vec<UnfinishedCall>,
    pub earlier: EarlierCalls,
    pub has_probes: bool,
    pub has_message_ids: bool,
    /// Whether any receive or completion call takes time, as none does in an event-driven simulator.
    pub has_blocking_calls: bool,
}

pub(super) fn post(
    timeline: &Timeline<'_>,
    survey: &Survey,
    manifest: &Manifest,
    groups: &Groups,
    steps: &mut Steps,
    findings: &mut Findings,
) -> io::Result<Posted> {
    Posting::new(manifest).finish((timeline, survey, manifest), groups, steps, findings)
}

/// What the records so far have left open.
#[derive(Clone)]
pub(super) struct Posting {
    open: OpenCalls<Box<PostedCall>>,
    pending: Pending,
    probes: Probes,
    polls: PollLoops,
    prompt_waits: PromptWaits,
    latest: IdVec<ContainerId, Option<StepId>>,
    /// The same as in [`Posted`].
    has_message_ids: bool,
    has_probes: bool,
    has_blocking_calls: bool,
}

impl Posting {
    pub fn new(manifest: &Manifest) -> Self {
        Self {
            open: OpenCalls::new(),
            pending: Pending::default(),
            probes: Probes::default(),
            polls: PollLoops::new(manifest.simulated),
            prompt_waits: PromptWaits::new(manifest.simulated),
            latest: IdVec::default(),
            has_message_ids: false,
            has_probes: false,
            has_blocking_calls: false,
        }
    }

    fn builder<'a>(&'a mut self, out: PeerResolver<'a>, survey: &'a Survey) -> StepBuilder<'a> {
        let Self { has_message_ids, has_probes, has_blocking_calls, .. } = *self;
        let posted =
            Posted { has_message_ids, has_probes, has_blocking_calls, ..Posted::default() };
        let Self { open, pending, probes, polls, prompt_waits, latest, .. } = self;
        out.catalog.containers.ids().next_back().map(|last| latest.grow_to(last));
        StepBuilder {
            out,
            survey,
            open,
            spare: None,
            pending,
            probes,
            polls,
            prompt_waits,
            posted,
            latest,
        }
    }

    /// Takes records that more will follow.
    pub fn advance(
        &mut self,
        (timeline, survey, manifest): (&Timeline<'_>, &Survey, &Manifest),
        groups: &Groups,
        steps: &mut Steps,
        findings: &mut Findings,
    ) -> io::Result<Posted> {
        let out = PeerResolver { catalog: &manifest.catalog, groups, steps, findings };
        let mut builder = self.builder(out, survey);
        timeline.visit(&mut builder)?;
        let posted = builder.posted;
        (self.has_message_ids, self.has_probes) = (posted.has_message_ids, posted.has_probes);
        self.has_blocking_calls = posted.has_blocking_calls;
        Ok(posted)
    }

    /// The first step that a later record may change.
    pub fn first_open(&self) -> Option<StepId> {
        let polls = self.polls.unfinished().map(|polls| polls.last);
        self.open.iter().map(|call| call.id).chain(self.pending.oldest()).chain(polls).min()
    }

    /// Takes the last records.
    pub fn finish(
        mut self,
        (timeline, survey, manifest): (&Timeline<'_>, &Survey, &Manifest),
        groups: &Groups,
        steps: &mut Steps,
        findings: &mut Findings,
    ) -> io::Result<Posted> {
        let cut_at = findings.is_cut_short().then(|| survey.end(manifest));
        let out = PeerResolver { catalog: &manifest.catalog, groups, steps, findings };
        let mut builder = self.builder(out, survey);
        timeline.visit(&mut builder)?;
        let open = Vec::from_iter(builder.open.iter().filter(|call| !call.is_superseded).cloned());
        let unfinished = builder.unfinished_calls(&open, cut_at)?;
        let pending = std::mem::take(builder.pending);
        let unsettled = pending.finish(open.iter().map(|call| call.id), &mut builder.out)?;
        Ok(Posted { unsettled, unfinished, ..builder.posted })
    }
}

#[derive(Clone)]
struct PostedCall {
    id: StepId,
    value: ValueId,
    arguments: Arguments,
    is_superseded: bool,
}

struct StepBuilder<'a> {
    out: PeerResolver<'a>,
    survey: &'a Survey,
    open: &'a mut OpenCalls<Box<PostedCall>>,
    /// The memory of the last call that has ended, for the next that begins.
    spare: Option<Box<PostedCall>>,
    pending: &'a mut Pending,
    probes: &'a mut Probes,
    polls: &'a mut PollLoops,
    prompt_waits: &'a mut PromptWaits,
    posted: Posted,
    /// Each rank's last outermost operation.
    latest: &'a mut IdVec<ContainerId, Option<StepId>>,
}

impl Visitor for StepBuilder<'_> {
    const NEEDS_PLAIN_STATES: bool = false;

    #[inline]
    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        match (record.kind, operation_of(record, self.out.catalog)) {
            (Kind::StartLink | Kind::EndLink, _) => {
                let mut step = step_of(record);
                let key = fields_in(record.payload).find(|field| field.key == Key::LinkKey);
                step.kind = if record.kind == Kind::StartLink {
                    StepKind::LinkStart
                } else {
                    StepKind::LinkEnd
                };
                step.tag = key.and_then(|key| key.value.unsigned()).unwrap_or_default() as i64;
                step.detail = Detail::Link(record.head.value());
                self.out.steps.push(step).map(drop)
            }
            (Kind::Enter, Some(operation)) => self.enter(record, operation),
            (kind, Some(operation)) if kind.is_exit() => {
                let Some(mut call) = self.open.end(record) else { return Ok(()) };
                if !call.is_superseded {
                    self.exit(record, operation, &mut call)?;
                }
                self.spare = Some(call);
                Ok(())
            }
            (Kind::Checkpoint, _) => {
                self.count_earlier_calls(record, step_of(record));
                Ok(())
            }
            (Kind::Work, _) => {
                let calls = fields_in(record.payload).find(|field| field.key == Key::Calls);
                let calls = calls.and_then(|field| field.value.unsigned());
                calls.map_or(Ok(()), |calls| self.polls.count(record, calls, self.out.steps))
            }
            _ => Ok(()),
        }
    }
}

/// A step with what every record says.
#[inline]
fn step_of(record: &Record<'_>) -> Step {
    let mut step = Step::default();
    (step.site, step.container) = (record.head.site(), record.context.container);
    (step.began, step.ended, step.polled_since) = (record.time, record.time, record.time);
    step.mark(Mark::Hidden, record.head.has(Flag::Hidden));
    step
}

impl StepBuilder<'_> {
    #[inline(never)]
    fn enter(&mut self, record: &Record<'_>, operation: &Operation) -> io::Result<()> {
        let (mut step, nesting) = (step_of(record), record.head.nesting());
        step.mark(Mark::Inner, nesting != Nesting::Outermost);
        // The operation around it draws the arrow, unless that is a collective.
        step.mark(Mark::Hidden, step.is(Mark::Hidden) || nesting == Nesting::InsideOther);
        let id = self.out.steps.push(step)?;
        for _ in 1..steps_of(operation) {
            self.out.steps.push(step)?;
        }
        if nesting == Nesting::Outermost {
            self.latest[step.container] = Some(id);
            self.prompt_waits.enter(id, &step);
        }
        let (value, is_real) =
            (record.head.value(), self.out.catalog.sites[step.site].is_real_mpi());
        let new =
            || PostedCall { id, value, arguments: Arguments::new(is_real), is_superseded: false };
        let mut call = match self.spare.take() {
            Some(mut spare) => {
                *spare = new();
                spare
            }
            None => Box::new(new()),
        };
        let arguments = &mut call.arguments;
        arguments.read(record.payload, step.site, self.out.findings);
        if arguments.is_real {
            self.supersede_annotated_calls(record)?;
            self.probes.receive(id, step.container, arguments, self.out.steps)?;
            // `MPI_Pready` is recorded as a probe that names a request.
            if matches!(operation.behavior, Behavior::Probe { .. }) {
                self.pending.mark_ready((id, &step), arguments, self.out.steps)?;
            }
        }
        self.open.begin(record, call);
        Ok(())
    }

    fn supersede_annotated_calls(&mut self, real: &Record<'_>) -> io::Result<()> {
        for call in self.open.around(real).filter(|call| !call.arguments.is_real) {
            call.is_superseded = true;
            self.out.steps.update(call.id, |step| step.mark(Mark::Superseded, true))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn exit(
        &mut self,
        record: &Record<'_>,
        operation: &Operation,
        call: &mut PostedCall,
    ) -> io::Result<()> {
        let (id, arguments) = (call.id, &mut call.arguments);
        let mut step = self.out.steps.get(id)?;
        let gap = arguments.gap;
        if arguments.is_real {
            // The entry names the requests that the call was given, and the exit those it completed.
            arguments.requests = Some(Vec::new());
        }
        arguments.read(record.payload, step.site, self.out.findings);
        arguments.report_missing(step.site, self.out.findings);
        let makes_communicator =
            matches!(operation.behavior, Behavior::NewCommunicator | Behavior::SplitCommunicator);
        // A rank that gets no communicator has still taken part in making the others.
        let succeeded =
            record.kind == Kind::Exit || record.kind == Kind::ExitEmpty && makes_communicator;
        step.ended = record.time;
        step.bytes = arguments.bytes;
        step.mark(Mark::Completed, !operation.nonblocking);
        step.mark(Mark::Overlapped, self.latest[step.container] != Some(id));
        if arguments.is_real && step.is(Mark::Overlapped) && !step.is(Mark::Probed) {
            step.mark(Mark::Contested, true);
        }
        step.mark(Mark::LeftOut, arguments.is_left_out);
        step.mark(Mark::Part, arguments.is_part);
        let is_void =
            !succeeded || arguments.skipped || arguments.lacks_peer || arguments.is_left_out;
        if !is_void && self.out.place(&mut step, arguments) {
            self.describe(id, &mut step, operation, arguments)?;
        }
        if !step.is(Mark::Inner) {
            self.follow_polls(record, (id, &mut step), operation, (gap, arguments.is_real));
            self.prompt_waits.exit((id, &step), operation, self.out.steps)?;
        }
        self.out.steps.set(id, step)?;
        if is_void {
            return Ok(());
        }
        if operation.nonblocking {
            let request = arguments.requests.as_ref().and_then(|named| Some(named.first()?.id));
            self.posted.earlier.ordinals.extend(arguments.ordinal.map(|ordinal| (id, ordinal)));
            self.pending.start(id, &step, request, self.out.steps)?;
        } else {
            self.pending.note_if_unsettled(&step);
        }
        Ok(())
    }

    /// A poll that finds nothing, a declared sleep or a look at a request lets a loop of polls go on.
    /// Any other call ends it, and one that finds or awaits a message has waited since its start.
    fn follow_polls(
        &mut self,
        exit: &Record<'_>,
        (id, step): (StepId, &mut Step),
        operation: &Operation,
        (gap, is_real): (MeasuredGap, bool),
    ) {
        let earlier = self.polls.take(exit, step, gap);
        let since = earlier.map_or(step.began, |polls| polls.since);
        match (operation.behavior, earlier) {
            (Behavior::Sleep, Some(polls)) => self.polls.extend(exit, since, polls.last),
            // A real call that has no operation of its own is a probe that finds nothing.
            (Behavior::Probe { blocks: true, .. }, _) if is_real && !step.is(Mark::Found) => {
                if earlier.is_some() || exit.kind == Kind::ExitEmpty {
                    self.polls.extend(exit, since, id);
                }
            }
            (Behavior::Recv | Behavior::Wait(_) | Behavior::Probe { blocks: true, .. }, _)
                if !operation.nonblocking =>
            {
                step.polled_since = since;
            }
            _ if !operation.is_poll() => {}
            _ if step.completed.is_some() || step.is(Mark::Found) => step.polled_since = since,
            _ => self.polls.extend(exit, since, id),
        }
        let receives =
            matches!(operation.behavior, Behavior::Recv | Behavior::Sendrecv | Behavior::Wait(_));
        self.posted.has_blocking_calls |= receives && step.ended > step.began;
    }

    fn describe(
        &mut self,
        id: StepId,
        step: &mut Step,
        operation: &Operation,
        arguments: &Arguments,
    ) -> io::Result<()> {
        let tag = arguments.message_tag();
        step.amount = arguments.amount.unwrap_or_default();
        step.kind = StepKind::Local;
        self.posted.has_message_ids |= arguments.message_id.is_some();
        match operation.behavior {
            Behavior::Send(mode) => {
                step.mark(Mark::Buffered, mode == SendMode::Buffered);
                step.mark(Mark::Synchronous, mode == SendMode::Synchronous);
                step.identify(arguments.message_id);
                self.out.address(step, StepKind::Send, arguments.dst, tag);
            }
            Behavior::Recv => {
                step.detail = arguments.first_peer.map_or(Detail::None, Detail::FirstPeer);
                step.identify(arguments.message_id);
                self.out.address(step, StepKind::Receive, arguments.src, tag);
            }
            Behavior::Sendrecv => {
                let mut receive = *step;
                self.out.address(
                    &mut receive,
                    StepKind::Receive,
                    arguments.src,
                    arguments.recv_tag.unwrap_or(tag),
                );
                self.pending.note_if_unsettled(&receive);
                self.out.steps.set(id.plus(1), receive)?;
                self.out.address(step, StepKind::Send, arguments.dst, tag);
            }
            Behavior::Collective(kind) => {
                let root = arguments.root.filter(|_| kind.has_root()).unwrap_or(Peer::Rank(0));
                if arguments.has_parts {
                    self.out.address(step, StepKind::Local, Some(root), Some(0));
                    return Ok(());
                }
                self.out.address(step, StepKind::Collective, Some(root), Some(0));
                let is_significant = !kind.is_sized_by_root() || step.peer == step.rank;
                if let Some(sizes) = arguments.bytes_to.as_ref().filter(|_| is_significant) {
                    self.out.keep_sizes(step, sizes.clone())?;
                }
            }
            Behavior::NewCommunicator | Behavior::SplitCommunicator => {
                step.kind = StepKind::Collective;
                step.detail =
                    arguments.new_communicator.map_or(Detail::None, Detail::NewCommunicator);
            }
            Behavior::Wait(completes) | Behavior::Test(completes) => {
                self.pending.complete(step, completes, arguments, &mut self.out)?;
            }
            Behavior::FreeRequest => {
                let last_moment = self.survey.last_moment(step.container, self.out.catalog);
                self.pending.free(step, last_moment, arguments, &mut self.out)?;
            }
            Behavior::Cancel => self.pending.cancel(step, arguments, self.out.steps)?,
            Behavior::Sleep | Behavior::Compute => {
                step.mark(Mark::Timed, arguments.amount.is_none());
                step.amount = arguments.amount.unwrap_or(step.ended.since(step.began));
            }
            Behavior::Probe { .. } => {
                // Real calls that a replay has no action for are recorded as probes with no source.
                step.mark(Mark::Found, !arguments.is_real || arguments.src.is_some());
                self.posted.has_probes |= step.is(Mark::Found);
                self.probes.take(id, step, arguments);
            }
            Behavior::Transfer(TransferKind::Put | TransferKind::Get) => {
                self.out.address(step, StepKind::Local, arguments.dst, Some(0));
            }
            Behavior::Transfer(_) | Behavior::Init | Behavior::Finalize | Behavior::Action => {}
        }
        Ok(())
    }
}
