//! Tells, for each exit of an operation, the entries on other ranks that must have come before it.

use std::io;
use std::rc::Rc;

use smallvec::SmallVec;

use super::known::Known;
use super::lookup::Resolved;
use super::open_calls::OpenCalls;
use super::step::{Mark, Role, Step, StepId, operation_of, steps_of};
use crate::journal::{Kind, Record};
use crate::model::{Behavior, Catalog, CollectiveCall, ContainerId, Time};

/// One end of something that orders two ranks.
#[derive(Clone)]
pub(crate) enum Bond {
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
pub(crate) struct Causes {
    known: Known,
    next: StepId,
    open: OpenCalls<StepId>,
}

impl Causes {
    pub fn new(resolved: Resolved) -> Self {
        Self { known: resolved.into_known(), next: StepId::FIRST, open: OpenCalls::new() }
    }

    pub fn bonds_of(
        &mut self,
        record: &Record<'_>,
        catalog: &Catalog,
    ) -> io::Result<SmallVec<[Bond; 1]>> {
        let (mut bonds, id) = (SmallVec::new(), self.next);
        match (record.kind, operation_of(record, catalog)) {
            (Kind::StartLink | Kind::EndLink, _) => {
                self.next = id.plus(1);
                let step = self.known.steps.get(id)?;
                bonds.extend(self.begun(&step, catalog)?);
                bonds.extend(self.ended(&step, catalog)?);
            }
            (Kind::Enter, Some(operation)) => {
                self.next = id.plus(steps_of(operation));
                self.open.begin(record, id);
                let step = self.known.steps.get(id)?;
                bonds.extend(self.begun(&step, catalog)?);
            }
            (kind, Some(operation)) if kind.is_exit() => {
                let Some(id) = self.open.end(record) else { return Ok(bonds) };
                let last = self.known.steps.get(id.plus(steps_of(operation) - 1))?;
                if matches!(operation.behavior, Behavior::Wait(_) | Behavior::Test(_)) {
                    for (_, step) in
                        self.known.steps.chain(last.completed, |step| step.completed)?
                    {
                        bonds.extend(self.ended(&step, catalog)?);
                    }
                } else if !operation.nonblocking {
                    bonds.extend(self.ended(&last, catalog)?);
                }
            }
            _ => {}
        }
        Ok(bonds)
    }

    fn begun(&mut self, step: &Step, catalog: &Catalog) -> io::Result<Option<Bond>> {
        Ok(match step.role {
            Role::Send | Role::LinkStart if step.is(Mark::Matched) => {
                Some(Bond::Start { number: step.number })
            }
            _ => self.part_in(step, catalog)?.map(|(call, local)| Bond::Enter { call, local }),
        })
    }

    fn ended(&mut self, step: &Step, catalog: &Catalog) -> io::Result<Option<Bond>> {
        Ok(match (step.role, step.partner) {
            (Role::Receive | Role::LinkEnd, Some(partner)) => {
                let start = self.known.steps.get(partner)?;
                Some(Bond::End { number: step.number, from: start.container, started: start.began })
            }
            _ => self.part_in(step, catalog)?.map(|(call, local)| Bond::Leave { call, local }),
        })
    }

    /// The collective that `step` is part of, and the local rank of its member.
    fn part_in(
        &mut self,
        step: &Step,
        catalog: &Catalog,
    ) -> io::Result<Option<(Rc<CollectiveCall>, usize)>> {
        let call = self.known.collective(step, catalog)?;
        Ok(call.and_then(|call| call.members.local_rank(step.rank).map(|local| (call, local))))
    }
}
