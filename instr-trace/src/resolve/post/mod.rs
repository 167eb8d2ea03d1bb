//! Makes the steps from the records.

mod address;
mod arguments;
mod pending;
mod probes;
mod requests;

use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Survey;
use super::groups::Groups;
use super::open_calls::OpenCalls;
use super::step::{Mark, Role, Step, StepId, Steps, operation_of, steps_of};
use crate::journal::{Batch, Flag, Key, Kind, Nesting, Record, Timeline, Visitor, fields_in};
use crate::model::{Behavior, Catalog, ContainerId, Operation, Peer, SendMode, WorldRank};
use crate::report::Findings;
use address::Addresser;
use arguments::Arguments;
use pending::Pending;
use probes::Probes;

/// Returns the ranks that have wildcard receives whose source or tag they never told.
pub(super) fn post(
    timeline: &Timeline<'_>,
    survey: &Survey,
    catalog: &Catalog,
    groups: &Groups,
    steps: &mut Steps,
    findings: &mut Findings,
) -> io::Result<FxHashSet<WorldRank>> {
    let mut poster = Poster {
        out: Addresser { catalog, groups, steps, findings },
        survey,
        open: OpenCalls::new(),
        pending: Pending::default(),
        probes: Probes::default(),
        latest: FxHashMap::default(),
    };
    timeline.visit(&mut poster)?;
    let Poster { mut out, open, pending, .. } = poster;
    let stuck = open.into_unfinished().filter(|call| !call.is_superseded);
    pending.finish(stuck.map(|call| call.id), &mut out)
}

struct OpenCall {
    id: StepId,
    arguments: Arguments,
    is_superseded: bool,
}

struct Poster<'a> {
    out: Addresser<'a>,
    survey: &'a Survey,
    open: OpenCalls<OpenCall>,
    pending: Pending,
    probes: Probes,
    /// Each rank's last outermost operation.
    latest: FxHashMap<ContainerId, StepId>,
}

impl Visitor for Poster<'_> {
    fn batch(&mut self, _: Batch<'_>) -> io::Result<()> {
        Ok(())
    }

    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let mut step = Step::default();
        (step.site, step.container) = (record.head.site(), record.context.container);
        (step.began, step.ended) = (record.time, record.time);
        step.mark(Mark::Hidden, record.head.has(Flag::Hidden));
        match (record.kind, operation_of(record, self.out.catalog)) {
            (Kind::StartLink | Kind::EndLink, _) => {
                let key = fields_in(record.payload).find(|field| field.key == Key::LinkKey);
                step.role =
                    if record.kind == Kind::StartLink { Role::LinkStart } else { Role::LinkEnd };
                step.tag = key.and_then(|key| key.value.unsigned()).unwrap_or_default() as i64;
                step.detail = Some(record.head.value().0.into());
                self.out.steps.push(step).map(drop)
            }
            (Kind::Enter, Some(operation)) => self.enter(record, operation, step),
            (kind, Some(operation)) if kind.is_exit() => self.exit(record, operation),
            _ => Ok(()),
        }
    }
}

impl Poster<'_> {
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
        let id = self.out.steps.push(step)?;
        for _ in 1..steps_of(operation) {
            self.out.steps.push(step)?;
        }
        if nesting == Nesting::Outermost {
            self.latest.insert(step.container, id);
        }
        let mut arguments = Arguments::new(self.out.catalog.sites[step.site].is_real_mpi());
        arguments.read(record.payload, step.site, self.out.findings);
        if arguments.is_real {
            self.supersede_annotated_calls(record)?;
            self.probes.receive(id, step.container, &mut arguments, self.out.steps)?;
        }
        self.open.begin(record, OpenCall { id, arguments, is_superseded: false });
        Ok(())
    }

    fn supersede_annotated_calls(&mut self, real: &Record<'_>) -> io::Result<()> {
        for call in self.open.around(real).filter(|call| !call.arguments.is_real) {
            call.is_superseded = true;
            self.out.steps.update(call.id, |step| step.mark(Mark::Superseded, true))?;
        }
        Ok(())
    }

    fn exit(&mut self, record: &Record<'_>, operation: &Operation) -> io::Result<()> {
        let Some(OpenCall { id, mut arguments, is_superseded: false }) = self.open.end(record)
        else {
            return Ok(());
        };
        let mut step = self.out.steps.get(id)?;
        if arguments.is_real {
            // The entry names the requests that a wait is given, and the exit those that it ends.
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
        step.mark(Mark::Overlapped, self.latest.get(&step.container) != Some(&id));
        if arguments.is_real && step.is(Mark::Overlapped) && !step.is(Mark::Probed) {
            step.mark(Mark::Contested, true);
        }
        step.mark(Mark::LeftOut, arguments.is_left_out);
        if !succeeded || arguments.skipped || arguments.lacks_peer || arguments.is_left_out {
            return self.out.steps.set(id, step);
        }
        if self.out.place(&mut step, &arguments) {
            self.describe(id, &mut step, operation, &arguments)?;
        }
        self.out.steps.set(id, step)?;
        if operation.nonblocking {
            let request = arguments.requests.as_ref().and_then(|named| Some(named.first()?.id));
            self.pending.start(id, &step, request, self.out.steps)?;
        } else {
            self.pending.note_if_unsettled(&step);
        }
        Ok(())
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
                self.out.address(step, Role::Send, arguments.dst, tag);
            }
            Behavior::Recv => {
                step.detail = arguments.first_peer;
                self.out.address(step, Role::Receive, arguments.src, tag);
            }
            Behavior::Sendrecv => {
                let mut receive = *step;
                self.out.address(
                    &mut receive,
                    Role::Receive,
                    arguments.src,
                    arguments.recv_tag.unwrap_or(tag),
                );
                self.pending.note_if_unsettled(&receive);
                self.out.steps.set(id.plus(1), receive)?;
                self.out.address(step, Role::Send, arguments.dst, tag);
            }
            Behavior::Collective(kind) => {
                let root = arguments.root.filter(|_| kind.has_root()).unwrap_or(Peer::Rank(0));
                self.out.address(step, Role::Collective, Some(root), Some(0));
                let is_significant = !kind.is_sized_by_root() || step.peer == step.rank;
                if let Some(sizes) = arguments.bytes_to.as_ref().filter(|_| is_significant) {
                    self.out.keep_sizes(step, sizes.clone())?;
                }
            }
            Behavior::NewCommunicator | Behavior::SplitCommunicator => {
                step.role = Role::Collective;
                step.detail = arguments.new_communicator;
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
            Behavior::Probe => self.probes.take(id, step, arguments),
            Behavior::Init | Behavior::Finalize | Behavior::Action => {}
        }
        Ok(())
    }
}
