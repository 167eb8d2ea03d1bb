//! Gives each record what was learned about it, while the records are read a second time.

use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::match_table::MatchTable;
use super::open_calls::OpenCalls;
use super::pair::Unmatched;
use super::post::Posted;
use super::replay::ReplayOps;
use super::step::{Detail, Mark, Step, StepId, StepKind, Steps, operation_of, steps_of};
use super::{Survey, stuck, waits};
use crate::journal::{Context, Manifest, Record};
use crate::model::{
    Arrow, Behavior, Catalog, Collective, CommunicatorId, Dependency, Message, Operation,
    OperationFields, ReplayOp, Stuck, Time, TransferKind, ValueId, WorldRank,
};
use crate::report::Findings;

/// It must be shown every link end, and every entry and exit of an operation, in order.
pub(crate) struct Resolved {
    table: MatchTable,
    next: StepId,
    /// `None` is a call that keeps just its state.
    open: OpenCalls<Option<EnteredCall>>,
    /// The messages to freed receives of which either the send or the freeing has returned.
    half_freed: FxHashSet<u64>,
    /// What the parts of the calls under way have waited for.
    waits_of_parts: FxHashMap<Context, Dependency>,
    arrows: Arrows,
    /// Memory for the steps that end with a call.
    completed: Vec<Step>,
    moves: Option<ReplayOps>,
    posted: Posted,
    unmatched: Unmatched,
    /// `None` if no thread or task waits.
    pub wakes: Option<super::Wakes>,
    pub(super) blocked_threads: Vec<Stuck>,
}

/// What comes with the exit of a call.
#[derive(Default)]
pub(crate) struct Exited {
    pub entered: Time,
    /// How many failed polls it stands for.
    pub polls: Option<u64>,
    pub dependency: Option<Dependency>,
    /// Whether it communicates in a way that has no dependencies in the trace.
    pub is_left_out: bool,
}

#[derive(Clone, Copy)]
struct EnteredCall {
    first: StepId,
    sends_to_freed: bool,
    /// Given if the rank was idle until this call.
    idle: Option<Dependency>,
}

/// How far the records have been shown to a [`Resolved`].
pub(crate) struct Position {
    next: StepId,
    open: OpenCalls<Option<EnteredCall>>,
    half_freed: FxHashSet<u64>,
    waits_of_parts: FxHashMap<Context, Dependency>,
    communicators: FxHashMap<CommunicatorId, u32>,
}

impl Resolved {
    pub(super) fn new(
        table: MatchTable,
        (posted, unmatched): (Posted, Unmatched),
        manifest: &Manifest,
        survey: &Survey,
        replay: bool,
    ) -> Self {
        Self {
            table,
            next: StepId::FIRST,
            open: OpenCalls::new(),
            half_freed: FxHashSet::default(),
            waits_of_parts: FxHashMap::default(),
            arrows: Arrows {
                message: manifest.catalog.built_in_value("MPI_LINK", "PTP").unwrap_or_default(),
                shown: Vec::new(),
            },
            completed: Vec::new(),
            moves: replay.then(|| ReplayOps::new(manifest, survey)),
            posted,
            unmatched,
            wakes: None,
            blocked_threads: Vec::new(),
        }
    }

    pub(super) fn into_table(self) -> MatchTable {
        self.table
    }

    pub fn position(&self) -> Position {
        Position {
            next: self.next,
            open: self.open.clone(),
            half_freed: self.half_freed.clone(),
            waits_of_parts: self.waits_of_parts.clone(),
            communicators: self.table.groups.numbers.clone(),
        }
    }

    pub fn skip_to(&mut self, position: Position) {
        let Position { next, open, half_freed, waits_of_parts, communicators } = position;
        (self.next, self.open, self.half_freed) = (next, open, half_freed);
        (self.waits_of_parts, self.table.groups.numbers) = (waits_of_parts, communicators);
    }

    /// Whether any receive or completion call takes time.
    pub fn has_blocking_calls(&self) -> bool {
        self.posted.has_blocking_calls
    }

    /// What the calls that never returned were waiting for.
    pub fn stuck(&mut self, catalog: &Catalog) -> io::Result<Vec<Stuck>> {
        let MatchTable { steps, groups, .. } = &mut self.table;
        let mut calls =
            stuck::find(&self.posted.unfinished, &self.unmatched, steps, (catalog, groups))?;
        // A thread that is blocked inside an operation waits for what that does.
        let in_calls = FxHashSet::from_iter(calls.iter().map(|call| call.container));
        calls.extend(self.blocked_threads.drain(..).filter(|it| !in_calls.contains(&it.container)));
        Ok(calls)
    }

    fn take_steps(&mut self, count: u64) -> StepId {
        let first = self.next;
        self.next = first.plus(count);
        first
    }

    /// The arrow that the next link end belongs to, if it is shown.
    pub fn link(&mut self) -> io::Result<Option<&Arrow>> {
        let id = self.take_steps(1);
        let step = self.table.steps.get(id)?;
        self.arrows.shown.clear();
        self.arrows.add(&step, &mut self.table.steps)?;
        Ok(self.arrows.shown.first())
    }

    /// The arrows that start with the last entry, or end with the last exit.
    #[inline]
    pub fn arrows(&self) -> &[Arrow] {
        &self.arrows.shown
    }

    /// The fields of the operation that `record` begins.
    ///
    /// `idle_since` says that the rank may have been idle up to now. It is taken if the call
    /// receives a message, which shows that it was.
    pub fn enter(
        &mut self,
        record: &Record<'_>,
        idle_since: &mut Option<Time>,
        catalog: &Catalog,
    ) -> io::Result<Option<OperationFields>> {
        self.arrows.shown.clear();
        let Some(operation) = operation_of(record, catalog) else { return Ok(None) };
        let id = self.take_steps(steps_of(operation));
        let step = self.table.steps.get(id)?;
        let sends_to_freed = step.kind == StepKind::Send && step.is(Mark::Freed);
        let mut idle = None;
        if let Some(since) = idle_since.filter(|_| !step.is(Mark::Inner)) {
            // A request may be started and completed at this very instant.
            let steps = &mut self.table.steps;
            let completed = match operation.nonblocking && step.ended == record.time {
                true => std::slice::from_ref(&step),
                false => completed_by((id, &step), operation, steps, &mut self.completed)?,
            };
            idle = waits::idle_dependency(completed, (since, record.time), steps)?;
            idle_since.take_if(|_| idle.is_some());
        }
        let call = EnteredCall { first: id, sends_to_freed, idle };
        self.open.begin(record, (!step.is(Mark::Superseded)).then_some(call));
        if step.is(Mark::Superseded) {
            self.work(record, catalog);
            return Ok(None);
        }
        if let Some(moves) = &mut self.moves {
            idle.inspect(|idle| moves.discount(record, idle.since, catalog));
            moves.enter(record, operation, id, &mut self.table, catalog)?;
        }
        let fields = match operation.behavior {
            Behavior::Send(_) | Behavior::Sendrecv | Behavior::Recv => {
                Some(OperationFields { bytes: step.bytes, ..OperationFields::default() })
            }
            Behavior::Collective(kind) => Some(self.collective_fields(kind, &step, catalog)?),
            Behavior::Transfer(kind) if step.kind == StepKind::Local && step.bytes.is_some() => {
                Some(OperationFields {
                    bytes: step.bytes,
                    communicator: Some(self.table.groups.number(step.communicator)),
                    root: matches!(kind, TransferKind::Put | TransferKind::Get)
                        .then_some(step.peer),
                })
            }
            _ => None,
        };
        if step.kind == StepKind::Send {
            self.arrows.add(&step, &mut self.table.steps)?;
        }
        Ok(fields)
    }

    fn collective_fields(
        &mut self,
        kind: Collective,
        step: &Step,
        catalog: &Catalog,
    ) -> io::Result<OperationFields> {
        let mut bytes = if kind == Collective::Barrier { Some(0) } else { step.bytes };
        if kind.is_sized_by_root()
            && step.rank != step.peer
            && let Some(call) = self.table.collective(step, catalog)?
        {
            bytes = call.members.local_rank(step.rank).map(|local| call.bytes[local]);
        }
        let took_place = step.kind != StepKind::Void;
        Ok(OperationFields {
            bytes,
            communicator: took_place.then(|| self.table.groups.number(step.communicator)),
            root: (took_place && kind.has_root()).then_some(step.peer),
        })
    }

    /// What comes with the exit of the call that `record` ends.
    pub fn exit(&mut self, record: &Record<'_>, catalog: &Catalog) -> io::Result<Exited> {
        self.arrows.shown.clear();
        let Some(operation) = operation_of(record, catalog) else { return Ok(Exited::default()) };
        let Some(Some(EnteredCall { first: id, sends_to_freed, idle })) = self.open.end(record)
        else {
            return Ok(Exited::default());
        };
        let call = self.table.steps.get(id)?;
        let completed =
            completed_by((id, &call), operation, &mut self.table.steps, &mut self.completed)?;
        if let Some(moves) = &mut self.moves {
            moves.exit(record, operation, (&call, completed), &mut self.table, catalog)?;
        }
        let steps = &mut self.table.steps;
        for receive in completed.iter().filter(|step| step.kind == StepKind::Receive) {
            self.arrows.add(receive, steps)?;
        }
        let mut waited =
            waits::last_dependency((&call, operation), completed, record.time, steps, catalog)?;
        if sends_to_freed || operation.behavior == Behavior::FreeRequest {
            self.end_freed(id)?;
        }
        if call.is(Mark::Part) {
            self.waits_of_parts.extend(waited.take().map(|wait| (record.context, wait)));
        } else if !self.waits_of_parts.is_empty() {
            waited = self.waits_of_parts.remove(&record.context).or(waited);
        }
        if let Some(moves) = &mut self.moves
            && operation.behavior == Behavior::Transfer(TransferKind::File)
        {
            // A replay has no disk. It repeats the wait by itself.
            moves.sleep(
                record,
                record.time.since(waited.map_or(call.began, |it| it.until)),
                catalog,
            );
        }
        Ok(Exited {
            entered: call.began,
            polls: if let Detail::Polls(count) = call.detail { Some(count) } else { None },
            dependency: idle.or(waited),
            is_left_out: call.is(Mark::LeftOut),
        })
    }

    /// No call completes a receive whose request is freed. Its arrow ends with the call that frees
    /// it or with the send, whichever returns last.
    #[cold]
    fn end_freed(&mut self, call: StepId) -> io::Result<()> {
        let ends = match self.table.steps.get(call)? {
            send @ Step { kind: StepKind::Send, .. } => vec![(call, send)],
            free => self.table.steps.chain(free.completed, |step| step.completed)?,
        };
        for (_, end) in ends.iter().filter(|(_, end)| end.is(Mark::Matched)) {
            if self.half_freed.remove(&end.number) {
                self.arrows.add(end, &mut self.table.steps)?;
            } else {
                self.half_freed.insert(end.number);
            }
        }
        Ok(())
    }

    /// Whether the ranks' moves are wanted.
    #[inline]
    pub fn replays(&self) -> bool {
        self.moves.is_some()
    }

    /// Takes note that a rank has worked up to this record.
    pub fn work(&mut self, record: &Record<'_>, catalog: &Catalog) {
        if let Some(moves) = &mut self.moves {
            moves.work(record, catalog);
        }
    }

    /// The moves that are certain, given that no record before `time` is still to come. `None` is
    /// the end of the trace.
    #[inline]
    pub fn moves_before(
        &mut self,
        time: Option<Time>,
        findings: &mut Findings,
    ) -> Vec<(WorldRank, ReplayOp)> {
        self.moves.as_mut().map(|moves| moves.before(time, findings)).unwrap_or_default()
    }
}

/// The steps that end with a call: its own, or the requests that it completes.
#[inline]
fn completed_by<'a>(
    (id, call): (StepId, &'a Step),
    operation: &Operation,
    steps: &mut Steps,
    buffer: &'a mut Vec<Step>,
) -> io::Result<&'a [Step]> {
    buffer.clear();
    match operation.behavior {
        Behavior::Wait(_) | Behavior::Test(_) => {
            while let Some(next) = buffer.last().unwrap_or(call).completed {
                buffer.push(steps.get(next)?);
            }
        }
        _ if operation.nonblocking => {}
        _ if steps_of(operation) == 1 => return Ok(std::slice::from_ref(call)),
        _ => buffer.extend([*call, steps.get(id.plus(1))?]),
    }
    Ok(buffer)
}

/// The arrows of one record.
struct Arrows {
    /// The value of those of messages.
    message: ValueId,
    shown: Vec<Arrow>,
}

impl Arrows {
    /// Adds the arrow that `step` is an end of, if it is shown.
    fn add(&mut self, step: &Step, steps: &mut Steps) -> io::Result<()> {
        let Some(partner) = step.partner else { return Ok(()) };
        let other = steps.get(partner)?;
        match step.kind {
            StepKind::Send | StepKind::LinkStart => self.add_between(step, &other),
            _ => self.add_between(&other, step),
        }
        Ok(())
    }

    #[inline(always)]
    fn add_between(&mut self, start: &Step, end: &Step) {
        let is_message = start.kind == StepKind::Send;
        let has_end = !is_message
            || end.is(Mark::Completed)
            || end.is(Mark::Freed) && start.ended <= end.ended;
        if has_end && !start.is(Mark::Hidden) && !end.is(Mark::Hidden) {
            self.shown.push(Arrow {
                value: start.detail.link().unwrap_or(self.message),
                from: start.container,
                to: end.container,
                number: start.number,
                key: (!is_message).then_some(start.tag as u64),
                times: [start.began, end.began],
                volume: None,
                message: is_message.then_some(Message {
                    tag: start.tag,
                    bytes: start.bytes,
                    posted: end.began,
                }),
            });
        }
    }
}
