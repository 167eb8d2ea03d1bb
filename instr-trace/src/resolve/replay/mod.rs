//! Turns a rank's outermost operations, and the time between them, into the moves of a replay.

mod custom;
mod deadlock_check;
mod posted;

use std::collections::BTreeSet;
use std::io;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Survey;
use super::match_table::{MatchTable, members_of};
use super::step::{Mark, Step, StepId, StepKind, steps_of};
use crate::journal::{Key, Manifest, Nesting, Record, fields_in};
use crate::model::{
    Behavior, Catalog, Creation, Direction, IdVec, Operation, ReplayOp, Request, SiteId, Time,
    Transfer, WorldRank,
};
use crate::options::{Algorithms, Compute};
use crate::report::{Findings, ProblemKind};
use deadlock_check::DeadlockCheck;

/// What a rank has computed since its last move.
#[derive(Default)]
struct Gap {
    seconds: f64,
    /// The time up to which `seconds` counts the clock.
    counted: Time,
    /// How many of its operations are under way.
    open: u32,
    /// Before Init and after Finalize, nothing counts.
    outside: bool,
    /// The call that it last entered or left.
    site: SiteId,
}

pub(super) struct ReplayOps {
    compute: Compute,
    host_speed: f64,
    algorithms: Algorithms,
    gaps: IdVec<WorldRank, Gap>,
    /// The last split: its number, and which of the parent's members get a communicator.
    split: Option<(u64, Rc<[bool]>)>,
    /// The partitioned sends that are started, by the call that makes their last partition ready.
    partitioned: FxHashMap<StepId, Request>,
    check: DeadlockCheck,
    now: Time,
    /// The real MPI functions that have no move.
    left_out: BTreeSet<String>,
    findings: Findings,
}

impl ReplayOps {
    pub fn new(manifest: &Manifest, survey: &Survey) -> Self {
        let mut gaps: IdVec<WorldRank, Gap> = IdVec::default();
        for (id, container) in manifest.catalog.containers.iter() {
            if let (Some(rank), used) = (container.rank, &survey.uses[id]) {
                *gaps.grow_to(rank) =
                    Gap { counted: used.first, outside: used.has_init, ..Gap::default() };
            }
        }
        Self {
            compute: manifest.options.compute_for(manifest.simulated),
            host_speed: manifest.options.host_speed.0,
            check: DeadlockCheck::new(gaps.len()),
            gaps,
            algorithms: manifest.options.collectives,
            split: None,
            partitioned: FxHashMap::default(),
            now: Time::ZERO,
            left_out: BTreeSet::new(),
            findings: Findings::default(),
        }
    }

    /// Counts the rank's work up to `record`, and returns the rank.
    pub fn work(&mut self, record: &Record<'_>, catalog: &Catalog) -> Option<WorldRank> {
        let rank = catalog.containers[record.context.container].rank?;
        let gap = &mut self.gaps[rank];
        let cpu_time =
            || fields_in(record.payload).find(|field| field.key == Key::CpuTime)?.value.unsigned();
        gap.seconds += match self.compute {
            _ if gap.outside => 0.0,
            Compute::CpuTime => cpu_time().unwrap_or_default() as f64 * 1e-9,
            Compute::Clock if gap.open == 0 => record.time.since(gap.counted),
            _ => 0.0,
        };
        gap.counted = gap.counted.max(record.time);
        Some(rank)
    }

    /// Takes time in which the rank was idle off its work up to `record`.
    pub fn discount(&mut self, record: &Record<'_>, idle_since: Time, catalog: &Catalog) {
        if let Some(rank) = self.work(record, catalog).filter(|_| self.compute == Compute::Clock) {
            let seconds = &mut self.gaps[rank].seconds;
            *seconds = (*seconds - record.time.since(idle_since)).max(0.0);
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
        self.gaps[rank].open += 1;
        let first = table.steps.get(id)?;
        if let Some(request) = self.partitioned.remove(&id) {
            self.push(rank, ReplayOp::Start { request, blocking: false });
        }
        match operation.behavior {
            Behavior::Init => self.gaps[rank].outside = false,
            Behavior::Finalize => {
                self.gaps[rank].outside = true;
                self.push(rank, ReplayOp::Finalize);
            }
            _ if first.is(Mark::LeftOut) => {
                let name = &catalog.values[record.head.value()].name;
                if !self.left_out.contains(name) {
                    self.left_out.insert(name.clone());
                }
            }
            _ if first.kind == StepKind::Void && steps_of(operation) == 1 => {}
            Behavior::Compute if first.is(Mark::Timed) => {
                if self.compute != Compute::Declared {
                    self.gaps[rank].seconds += first.amount;
                }
            }
            Behavior::Compute => self.push(rank, ReplayOp::Compute { flops: first.amount }),
            Behavior::Sleep => self.push(rank, ReplayOp::Sleep { seconds: first.amount }),
            Behavior::Action => self.push_custom(rank, record, catalog),
            // One that must not hold up the rank's other threads is a non-blocking barrier.
            Behavior::NewCommunicator | Behavior::SplitCommunicator
                if !first.is(Mark::Overlapped) =>
            {
                let is_split = operation.behavior == Behavior::SplitCommunicator;
                if let Some(creation) = self.creation(&first, is_split, table)? {
                    self.push(rank, ReplayOp::CreateCommunicator(creation));
                }
            }
            _ => {
                // The receive of a Sendrecv is posted first.
                let parts =
                    (0..steps_of(operation)).rev().map(|part| table.steps.get(id.plus(part)));
                let parts: Vec<Step> = parts.collect::<io::Result<_>>()?;
                for step in parts.iter().filter(|_| !is_exchange_with_itself(&parts)) {
                    let Some(request) = request(step, table, catalog)? else { continue };
                    if let (StepKind::Send, Some(last_ready)) = (step.kind, step.awaited) {
                        self.partitioned.insert(last_ready, request);
                    } else {
                        let blocking =
                            blocks_at_once(step, operation) || self.is_done_at_start(step);
                        self.push(rank, ReplayOp::Start { request, blocking });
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
        completed: &[Step],
        table: &mut MatchTable,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let Some(rank) = self.outermost(record, catalog) else { return Ok(()) };
        self.gaps[rank].open -= 1;
        let is_completion = matches!(operation.behavior, Behavior::Wait(_) | Behavior::Test(_));
        let mut requests = Vec::new();
        if is_completion || !is_exchange_with_itself(completed) {
            for step in completed.iter().filter(|step| !self.is_done_at_start(step)) {
                if !step.is(Mark::Buffered) && (is_completion || !blocks_at_once(step, operation)) {
                    requests.extend(request(step, table, catalog)?);
                }
            }
        }
        if !requests.is_empty() {
            let polled = matches!(operation.behavior, Behavior::Test(_));
            self.push(rank, ReplayOp::Complete { requests, polled });
        }
        if operation.behavior == Behavior::Action
            && completed.iter().any(|step| step.kind != StepKind::Void)
        {
            self.push_custom(rank, record, catalog);
        }
        Ok(())
    }

    /// Whether a non-blocking step is replayed as a blocking one.
    fn is_done_at_start(&self, step: &Step) -> bool {
        self.algorithms == Algorithms::Tuned && step.is(Mark::AwaitedAtOnce)
    }

    /// Has the rank of `record` do nothing for a while.
    pub fn sleep(&mut self, record: &Record<'_>, seconds: f64, catalog: &Catalog) {
        if let Some(rank) = catalog.containers[record.context.container].rank {
            self.push(rank, ReplayOp::Sleep { seconds });
        }
    }

    fn outermost(&mut self, record: &Record<'_>, catalog: &Catalog) -> Option<WorldRank> {
        let is_outermost = record.head.nesting() == Nesting::Outermost;
        let rank = is_outermost.then(|| self.work(record, catalog))??;
        self.gaps[rank].site = record.head.site();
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
            self.push(rank, line);
        }
    }

    fn push(&mut self, rank: WorldRank, next: ReplayOp) {
        self.push_gap(rank);
        self.check.push(rank, next, self.gaps[rank].site);
    }

    fn push_gap(&mut self, rank: WorldRank) {
        // Whole picoseconds keep the noise of subtracting times out of the trace.
        let picoseconds = (std::mem::take(&mut self.gaps[rank].seconds) * 1e12).round();
        if picoseconds > 0.0 {
            let flops = (picoseconds * self.host_speed / 1e12).min(f64::MAX);
            self.check.push(rank, ReplayOp::Compute { flops }, SiteId::UNKNOWN);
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
                self.check.break_ties(findings)
            }
            Some(_) => {}
            None => {
                self.gaps.ids().for_each(|rank| self.push_gap(rank));
                self.check.finish(findings);
                self.report_left_out();
                findings.merge(std::mem::take(&mut self.findings));
            }
        }
        self.check.take_done()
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
