//! Gives each record what was learned about it, while the records are read a second time.

use std::io;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Survey;
use super::known::Known;
use super::open_calls::OpenCalls;
use super::replay::Moves;
use super::step::{Mark, Role, Step, StepId, operation_of, steps_of};
use crate::journal::{Manifest, Record};
use crate::model::{
    Arrow, Behavior, Catalog, Collective, Message, Move, OperationFields, Time, ValueId, WorldRank,
};
use crate::report::Findings;

/// It must be shown every link end, and every entry and exit of an operation, in order.
pub(crate) struct Resolved {
    known: Known,
    next: StepId,
    /// `None` is a call that keeps just its state.
    open: OpenCalls<Option<OpenCall>>,
    /// The messages to freed receives of which either the send or the freeing has returned.
    half_freed: FxHashSet<u64>,
    message: ValueId,
    moves: Option<Moves>,
}

#[derive(Clone, Copy)]
struct OpenCall {
    first: StepId,
    sends_to_freed: bool,
}

impl Resolved {
    pub(super) fn new(known: Known, manifest: &Manifest, survey: &Survey, replay: bool) -> Self {
        Self {
            known,
            next: StepId::FIRST,
            open: OpenCalls::new(),
            half_freed: FxHashSet::default(),
            message: manifest.catalog.built_in_value("MPI_LINK", "PTP").unwrap_or_default(),
            moves: replay.then(|| Moves::new(manifest, survey)),
        }
    }

    pub(super) fn into_known(self) -> Known {
        self.known
    }

    fn take_steps(&mut self, count: u64) -> StepId {
        let first = self.next;
        self.next = first.plus(count);
        first
    }

    /// The arrow that the next link end belongs to, if it is shown.
    pub fn link(&mut self) -> io::Result<Option<Arrow>> {
        let id = self.take_steps(1);
        let step = self.known.steps.get(id)?;
        self.arrow(&step)
    }

    /// The fields of the operation that `record` begins, and the arrow that starts with it.
    pub fn enter(
        &mut self,
        record: &Record<'_>,
        catalog: &Catalog,
    ) -> io::Result<(Option<OperationFields>, Option<Arrow>)> {
        let Some(operation) = operation_of(record, catalog) else { return Ok((None, None)) };
        let id = self.take_steps(steps_of(operation));
        let step = self.known.steps.get(id)?;
        let sends_to_freed = step.role == Role::Send && step.is(Mark::Freed);
        let call = OpenCall { first: id, sends_to_freed };
        self.open.begin(record, (!step.is(Mark::Superseded)).then_some(call));
        if step.is(Mark::Superseded) {
            self.work(record, catalog);
            return Ok((None, None));
        }
        if let Some(moves) = &mut self.moves {
            moves.enter(record, operation, id, &mut self.known, catalog)?;
        }
        let fields = match operation.behavior {
            Behavior::Send(_) | Behavior::Sendrecv | Behavior::Recv => {
                Some(OperationFields { bytes: step.bytes, ..OperationFields::default() })
            }
            Behavior::Collective(kind) => Some(self.collective_fields(kind, &step, catalog)?),
            _ => None,
        };
        Ok((fields, if step.role == Role::Send { self.arrow(&step)? } else { None }))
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
            && let Some(call) = self.known.collective(step, catalog)?
        {
            bytes = call.members.local_rank(step.rank).map(|local| call.bytes[local]);
        }
        let took_place = step.role == Role::Collective;
        Ok(OperationFields {
            bytes,
            communicator: took_place.then(|| self.known.groups.number(step.communicator)),
            root: (took_place && kind.has_root()).then_some(step.peer),
        })
    }

    /// The arrows that end with the operation that `record` ends.
    pub fn exit(
        &mut self,
        record: &Record<'_>,
        catalog: &Catalog,
    ) -> io::Result<SmallVec<[Arrow; 2]>> {
        let mut arrows = SmallVec::new();
        let Some(operation) = operation_of(record, catalog) else { return Ok(arrows) };
        let Some(Some(OpenCall { first: id, sends_to_freed })) = self.open.end(record) else {
            return Ok(arrows);
        };
        let steps = &mut self.known.steps;
        let completed: SmallVec<[Step; 2]> = match operation.behavior {
            Behavior::Wait(_) | Behavior::Test(_) => {
                let first = steps.get(id)?.completed;
                steps
                    .chain(first, |step| step.completed)?
                    .into_iter()
                    .map(|(_, step)| step)
                    .collect()
            }
            _ if operation.nonblocking => SmallVec::new(),
            _ => (0..steps_of(operation))
                .map(|part| steps.get(id.plus(part)))
                .collect::<io::Result<_>>()?,
        };
        if let Some(moves) = &mut self.moves {
            moves.exit(record, operation, &completed, &mut self.known, catalog)?;
        }
        for receive in completed.iter().filter(|step| step.role == Role::Receive) {
            arrows.extend(self.arrow(receive)?);
        }
        if sends_to_freed || operation.behavior == Behavior::FreeRequest {
            self.end_freed(id, &mut arrows)?;
        }
        Ok(arrows)
    }

    /// No call completes a receive whose request is freed. Its arrow ends with the call that frees
    /// it or with the send, whichever returns last.
    #[cold]
    fn end_freed(&mut self, call: StepId, arrows: &mut SmallVec<[Arrow; 2]>) -> io::Result<()> {
        let ends = match self.known.steps.get(call)? {
            send @ Step { role: Role::Send, .. } => vec![(call, send)],
            free => self.known.steps.chain(free.completed, |step| step.completed)?,
        };
        for (_, end) in ends.iter().filter(|(_, end)| end.is(Mark::Matched)) {
            if self.half_freed.remove(&end.number) {
                arrows.extend(self.arrow(end)?);
            } else {
                self.half_freed.insert(end.number);
            }
        }
        Ok(())
    }

    fn arrow(&mut self, step: &Step) -> io::Result<Option<Arrow>> {
        let Some(partner) = step.partner else { return Ok(None) };
        let other = self.known.steps.get(partner)?;
        let (start, end) = match step.role {
            Role::Send | Role::LinkStart => (step, &other),
            _ => (&other, step),
        };
        let is_message = start.role == Role::Send;
        let is_shown = !start.is(Mark::Hidden) && !end.is(Mark::Hidden);
        let has_end = !is_message
            || end.is(Mark::Completed)
            || end.is(Mark::Freed) && start.ended <= end.ended;
        Ok((is_shown && has_end).then(|| Arrow {
            value: start.detail.map_or(self.message, |value| ValueId(value as u32)),
            from: start.container,
            to: end.container,
            number: start.number,
            times: [start.began, end.began],
            volume: None,
            message: is_message.then_some(Message {
                tag: start.tag,
                bytes: start.bytes,
                posted: end.began,
            }),
        }))
    }

    /// Whether the ranks' moves are wanted.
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
    ) -> Vec<(WorldRank, Move)> {
        self.moves.as_mut().map(|moves| moves.before(time, findings)).unwrap_or_default()
    }
}
