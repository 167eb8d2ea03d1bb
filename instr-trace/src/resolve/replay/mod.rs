//! Turns a rank's outermost operations, and the time between them, into those of a replay.

mod causes;
mod clocks;
mod custom;
mod deadlock_check;
mod merge;
mod posted;
mod sequences;
mod threads;

use std::collections::BTreeSet;
use std::io;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Survey;
use super::match_table::{MatchTable, members_of};
use super::step::{Mark, Step, StepId, StepKind, steps_of};
use crate::journal::{Kind, Manifest, Nesting, Record};
use crate::model::{
    Behavior, Catalog, Creation, Direction, Operation, ReplayOp, Request, SiteId, Time, Transfer,
    WorldRank,
};
use crate::options::Algorithms;
use crate::report::{Findings, ProblemKind};
use sequences::Sequences;
use threads::Polling;

pub(super) struct ReplayOps {
    sequences: Sequences,
    algorithms: Algorithms,
    /// The last split: its number, and which of the parent's members get a communicator.
    split: Option<(u64, Rc<[bool]>)>,
    /// The partitioned sends that are started, by the call that makes their last partition ready.
    partitioned: FxHashMap<StepId, Request>,
    now: Time,
    /// The real MPI functions that a replay has no operation for.
    left_out: BTreeSet<String>,
    findings: Findings,
}

impl ReplayOps {
    pub fn new(manifest: &Manifest, survey: &Survey) -> Self {
        Self {
            sequences: Sequences::new(manifest, survey),
            algorithms: manifest.options.collectives,
            split: None,
            partitioned: FxHashMap::default(),
            now: Time::ZERO,
            left_out: BTreeSet::new(),
            findings: Findings::default(),
        }
    }

    /// Counts the rank's work up to `record`.
    pub fn work(&mut self, record: &Record<'_>, catalog: &Catalog) {
        if let Some(rank) = catalog.containers[record.context.container].rank {
            self.sequences.advance(rank, record);
        }
    }

    /// Takes time in which the rank was idle off its work up to `record`.
    pub fn discount(&mut self, record: &Record<'_>, idle_since: Time, catalog: &Catalog) {
        if let Some(rank) = catalog.containers[record.context.container].rank
            && !self.sequences.measures_threads()
        {
            self.sequences.advance(rank, record);
            self.sequences.discount(rank, record.time.since(idle_since));
        }
    }

    pub fn enter(
        &mut self,
        record: &Record<'_>,
        operation: &Operation,
        id: StepId,
        table: &mut MatchTable,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let Some(rank) = self.outermost(record, catalog) else { return Ok(()) };
        let first = table.steps.get(id)?;
        self.sequences.begin_call(rank, polling(&first, operation, catalog));
        if let Some(request) = self.partitioned.remove(&id) {
            self.sequences.push(rank, ReplayOp::Start { request, blocking: false });
        }
        match operation.behavior {
            Behavior::Init => self.sequences.set_outside(rank, false),
            Behavior::Finalize => {
                self.sequences.set_outside(rank, true);
                self.sequences.push(rank, ReplayOp::Finalize);
            }
            _ if first.is(Mark::LeftOut) => {
                let name = &catalog.values[record.head.value()].name;
                if !self.left_out.contains(name) {
                    self.left_out.insert(name.clone());
                }
            }
            _ if first.kind == StepKind::Void && steps_of(operation) == 1 => {}
            Behavior::Compute if first.is(Mark::Timed) => {
                self.sequences.add_work(rank, first.amount);
            }
            Behavior::Compute => {
                self.sequences.push(rank, ReplayOp::Compute { flops: first.amount })
            }
            Behavior::Sleep => self.sequences.push(rank, ReplayOp::Sleep { seconds: first.amount }),
            Behavior::Action => self.push_custom(rank, record, catalog),
            // One that must not hold up the rank's other threads is a non-blocking barrier.
            Behavior::NewCommunicator | Behavior::SplitCommunicator
                if !first.is(Mark::Overlapped) =>
            {
                let is_split = operation.behavior == Behavior::SplitCommunicator;
                if let Some(creation) = self.creation(&first, is_split, table)? {
                    self.sequences.push(rank, ReplayOp::CreateCommunicator(creation));
                }
            }
            _ => {
                // The receive of a Sendrecv is posted first.
                let parts =
                    (0..steps_of(operation)).rev().map(|part| table.steps.get(id.plus(part)));
                let parts: Vec<Step> = parts.collect::<io::Result<_>>()?;
                for step in parts.iter().filter(|_| !is_exchange_with_itself(&parts)) {
                    let request = request(step, table, catalog)?;
                    let Some(request) = request.filter(|_| !self.is_local(step, catalog)) else {
                        continue;
                    };
                    if let (StepKind::Send, Some(last_ready)) = (step.kind, step.awaited) {
                        self.partitioned.insert(last_ready, request);
                    } else {
                        let blocking =
                            blocks_at_once(step, operation) || self.is_done_at_start(step);
                        self.sequences.push(rank, ReplayOp::Start { request, blocking });
                    }
                }
            }
        }
        Ok(())
    }

    /// `completed` are the steps that end with the call: its own, or the requests it waited for.
    pub fn exit(
        &mut self,
        record: &Record<'_>,
        operation: &Operation,
        (call, completed): (&Step, &[Step]),
        table: &mut MatchTable,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let Some(rank) = self.outermost(record, catalog) else { return Ok(()) };
        let is_completion = matches!(operation.behavior, Behavior::Wait(_) | Behavior::Test(_));
        let mut requests = Vec::new();
        if is_completion || !is_exchange_with_itself(completed) {
            for step in completed
                .iter()
                .filter(|step| !self.is_done_at_start(step) && !self.is_local(step, catalog))
            {
                if !step.is(Mark::Buffered) && (is_completion || !blocks_at_once(step, operation)) {
                    requests.extend(request(step, table, catalog)?);
                }
            }
        }
        if !requests.is_empty() {
            let polled = matches!(operation.behavior, Behavior::Test(_));
            self.sequences.push(rank, ReplayOp::Complete { requests, polled });
        }
        if operation.behavior == Behavior::Action
            && completed.iter().any(|step| step.kind != StepKind::Void)
        {
            self.push_custom(rank, record, catalog);
        }
        let steps = if operation.nonblocking { std::slice::from_ref(call) } else { completed };
        // Where another thread has made a call meanwhile, this one may have waited for that.
        let is_local = !steps.is_empty()
            && !call.is(Mark::Overlapped)
            && steps.iter().all(|step| self.is_local(step, catalog));
        self.sequences.end_call(rank, (record.kind != Kind::ExitEmpty).then_some(is_local));
        Ok(())
    }

    /// Whether the step is an end of a real MPI's message to oneself. No network speeds that up, so
    /// the measured time of its calls takes its place.
    fn is_local(&self, step: &Step, catalog: &Catalog) -> bool {
        matches!(step.kind, StepKind::Send | StepKind::Receive)
            && step.peer == step.rank
            && self.sequences.measures_threads()
            && catalog.sites[step.site].is_real_mpi()
    }

    /// Whether a non-blocking step is replayed as a blocking one.
    fn is_done_at_start(&self, step: &Step) -> bool {
        self.algorithms == Algorithms::Tuned && step.is(Mark::AwaitedAtOnce)
    }

    /// Has the rank of `record` do nothing for a while.
    pub fn sleep(&mut self, record: &Record<'_>, seconds: f64, catalog: &Catalog) {
        if let Some(rank) = catalog.containers[record.context.container].rank {
            self.sequences.push(rank, ReplayOp::Sleep { seconds });
        }
    }

    fn outermost(&mut self, record: &Record<'_>, catalog: &Catalog) -> Option<WorldRank> {
        let is_outermost = record.head.nesting() == Nesting::Outermost;
        let rank = catalog.containers[record.context.container].rank.filter(|_| is_outermost)?;
        self.sequences.reach_call(rank, record);
        Some(rank)
    }

    fn creation(
        &mut self,
        step: &Step,
        is_split: bool,
        table: &mut MatchTable,
    ) -> io::Result<Option<Creation>> {
        let Some(parent) = table.groups.get(step.communicator).filter(|_| step.is(Mark::Matched))
        else {
            return Ok(None);
        };
        if is_split && self.split.as_ref().is_none_or(|(number, _)| *number != step.number) {
            let members = members_of(step, parent, &mut table.steps)?;
            self.split = Some((
                step.number,
                members.iter().map(|member| member.detail.new_communicator().is_some()).collect(),
            ));
        }
        Ok(Some(Creation {
            parent: Rc::clone(parent),
            joins: self.split.as_ref().filter(|_| is_split).map(|(_, joins)| Rc::clone(joins)),
            members: step
                .detail
                .new_communicator()
                .and_then(|new| table.groups.find(new))
                .map(|(_, group)| Rc::clone(group)),
            number: step.number,
        }))
    }

    fn push_custom(&mut self, rank: WorldRank, record: &Record<'_>, catalog: &Catalog) {
        if let Some(line) = custom::line_in(record, catalog, &mut self.findings) {
            self.sequences.push(rank, line);
        }
    }

    fn report_left_out(&mut self) {
        if !self.left_out.is_empty() {
            let names = Vec::from_iter(std::mem::take(&mut self.left_out)).join(", ");
            self.findings.add(ProblemKind::LeftOutOfTi, SiteId::UNKNOWN, || {
                format!("the TI trace leaves out calls of {names}")
            });
        }
    }

    pub fn before(
        &mut self,
        time: Option<Time>,
        findings: &mut Findings,
    ) -> Vec<(WorldRank, ReplayOp)> {
        match time {
            Some(time) if std::mem::replace(&mut self.now, time) < time => {
                self.sequences.check.break_ties(findings)
            }
            Some(_) => {}
            None => {
                self.sequences.finish(findings);
                self.report_left_out();
                findings.merge(std::mem::take(&mut self.findings));
            }
        }
        self.sequences.check.take_done()
    }
}

/// A real MPI's polls are sorted out as they are recorded.
fn polling(call: &Step, operation: &Operation, catalog: &Catalog) -> Polling {
    match operation.is_poll() && call.completed.is_none() && !call.is(Mark::Found) {
        _ if catalog.sites[call.site].is_real_mpi() => Polling::Unrelated,
        true => Polling::Fails,
        false if call.polled_since < call.began => Polling::Succeeds,
        false => Polling::Unrelated,
    }
}

/// Whether one blocking action stands for the step. Otherwise it is started, and waited for later.
fn blocks_at_once(step: &Step, operation: &Operation) -> bool {
    // A rank's trace is one sequence, in which calls of its threads and tasks must not block each
    // other.
    let is_alone = !step.is(Mark::Overlapped);
    is_alone && !operation.nonblocking && !step.is(Mark::Buffered) && steps_of(operation) == 1
}

/// A Sendrecv that is wholly with oneself takes no time in SimGrid.
fn is_exchange_with_itself(parts: &[Step]) -> bool {
    matches!(parts, [one, other] if one.is(Mark::Matched) && one.number == other.number)
}

fn request(step: &Step, table: &mut MatchTable, catalog: &Catalog) -> io::Result<Option<Request>> {
    let (direction, partner) = match (step.kind, step.partner) {
        (StepKind::Collective, _) => {
            return Ok(table.collective_or_creation(step, catalog)?.map(Request::Collective));
        }
        (StepKind::Send, Some(partner)) => (Direction::Send, partner),
        (StepKind::Receive, Some(partner)) => (Direction::Receive, partner),
        _ => return Ok(None),
    };
    let tied = direction == Direction::Send && table.steps.get(partner)?.began == step.ended;
    let (peer, bytes) = (step.peer, step.bytes.unwrap_or_default());
    Ok(Some(Request::Transfer(Transfer {
        direction,
        peer,
        bytes,
        number: step.number,
        site: step.site,
        tied,
        is_synchronous: step.is(Mark::Synchronous),
    })))
}
