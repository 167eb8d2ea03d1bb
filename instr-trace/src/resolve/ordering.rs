//! Tells, for each exit of an operation, the entries on other ranks that must have come before it.

use std::io;
use std::rc::Rc;

use smallvec::SmallVec;

use super::lookup::Resolved;
use super::match_table::MatchTable;
use super::open_calls::OpenCalls;
use super::step::{Mark, Step, StepId, StepKind, operation_of, steps_of};
use crate::journal::{Kind, Record};
use crate::model::{Behavior, Catalog, CollectiveCall, ContainerId, Time};

/// One end of something that orders two ranks.
#[derive(Clone)]
pub(crate) enum OrderingPoint {
    /// A message or a link starts. Its end has the same number.
    Start {
        number: u64,
    },
    End {
        number: u64,
        from: ContainerId,
        started: Time,
    },
    Enter {
        call: Rc<CollectiveCall>,
        local: usize,
    },
    Leave {
        call: Rc<CollectiveCall>,
        local: usize,
    },
}

/// It must be shown every record, in order.
pub(crate) struct Orderings {
    table: MatchTable,
    next: StepId,
    open: OpenCalls<StepId>,
}

impl Orderings {
    pub fn new(resolved: Resolved) -> Self {
        Self { table: resolved.into_table(), next: StepId::FIRST, open: OpenCalls::new() }
    }

    pub fn points_of(
        &mut self,
        record: &Record<'_>,
        catalog: &Catalog,
    ) -> io::Result<SmallVec<[OrderingPoint; 1]>> {
        let (mut points, id) = (SmallVec::new(), self.next);
        match (record.kind, operation_of(record, catalog)) {
            (Kind::StartLink | Kind::EndLink, _) => {
                self.next = id.plus(1);
                let step = self.table.steps.get(id)?;
                points.extend(self.begun(&step, catalog)?);
                points.extend(self.ended(&step, catalog)?);
            }
            (Kind::Enter, Some(operation)) => {
                self.next = id.plus(steps_of(operation));
                self.open.begin(record, id);
                let step = self.table.steps.get(id)?;
                points.extend(self.begun(&step, catalog)?);
            }
            (kind, Some(operation)) if kind.is_exit() => {
                let Some(id) = self.open.end(record) else { return Ok(points) };
                let last = self.table.steps.get(id.plus(steps_of(operation) - 1))?;
                if matches!(operation.behavior, Behavior::Wait(_) | Behavior::Test(_)) {
                    for (_, step) in
                        self.table.steps.chain(last.completed, |step| step.completed)?
                    {
                        points.extend(self.ended(&step, catalog)?);
                    }
                } else if !operation.nonblocking {
                    points.extend(self.ended(&last, catalog)?);
                }
            }
            _ => {}
        }
        Ok(points)
    }

    fn begun(&mut self, step: &Step, catalog: &Catalog) -> io::Result<Option<OrderingPoint>> {
        Ok(match step.kind {
            // A part says what a call may wait for, and not what it must.
            _ if step.is(Mark::Part) => None,
            StepKind::Send | StepKind::LinkStart if step.is(Mark::Matched) => {
                Some(OrderingPoint::Start { number: step.number })
            }
            _ => self
                .part_in(step, catalog)?
                .map(|(call, local)| OrderingPoint::Enter { call, local }),
        })
    }

    fn ended(&mut self, step: &Step, catalog: &Catalog) -> io::Result<Option<OrderingPoint>> {
        Ok(match (step.kind, step.partner) {
            _ if step.is(Mark::Part) => None,
            (kind, Some(partner))
                if matches!(kind, StepKind::Receive | StepKind::LinkEnd)
                    || kind == StepKind::Collective && step.is(Mark::Exported) =>
            {
                let start = self.table.steps.get(partner)?;
                Some(OrderingPoint::End {
                    number: step.number,
                    from: start.container,
                    started: start.began,
                })
            }
            _ => self
                .part_in(step, catalog)?
                .map(|(call, local)| OrderingPoint::Leave { call, local }),
        })
    }

    /// The collective that `step` is part of, and the local rank of its member.
    fn part_in(
        &mut self,
        step: &Step,
        catalog: &Catalog,
    ) -> io::Result<Option<(Rc<CollectiveCall>, usize)>> {
        let call = self.table.collective(step, catalog)?;
        Ok(call.and_then(|call| call.members.local_rank(step.rank).map(|local| (call, local))))
    }
}
