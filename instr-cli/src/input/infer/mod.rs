//! Infers the waits that another writer's file doesn't state, from its calls and its arrows.
//!
//! They go on a tape while the file is read, since they can only be understood in time order.

mod call_kind;
mod calls;
mod collectives;
mod link_ends;
mod messages;
mod record;
mod requests;
mod waits;

use std::io;

use instr_trace::model::{Catalog, ContainerId, Event, IdVec, OperationFields, Role, ValueId};
use instr_trace::order::Sink;
use instr_trace::spill::time_key;

pub use call_kind::CallKind;
pub use record::LinkId;

use super::Timeline;
use collectives::{CollectiveCounts, Group};
use record::{CommunicationRecord, Communicator, Step};
use waits::Waits;

/// What a reader had to guess or give up on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Guesses {
    /// Calls of collectives whose members don't make the same calls.
    pub unmatched_collectives: u64,
    /// Calls of collectives that name no communicator.
    pub inferred_collectives: u64,
    /// Links that lack an end, and are left out.
    pub incomplete_links: u64,
    /// The writer whose unit of time was assumed.
    pub unit_of: Option<&'static str>,
}

#[derive(Default)]
pub struct Inference {
    timeline: Timeline<CommunicationRecord>,
    collectives: CollectiveCounts,
    /// For each row, the latest time of a call and of a link.
    latest: IdVec<ContainerId, [Option<f64>; 2]>,
    /// Whether the file lists a container's links away from its states. Its order then doesn't tell
    /// which of two calls that meet at an instant a link belongs to.
    has_links_apart: bool,
}

impl Inference {
    pub fn enter(
        &mut self,
        (time, row): (f64, ContainerId),
        (value, kind): (ValueId, CallKind),
        fields: Option<OperationFields>,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let communicator = fields.filter(|_| kind.may_be_collective()).and_then(|fields| {
            Some(Communicator {
                number: fields.communicator?,
                root: fields.root,
                is_empty: fields.bytes == Some(0),
            })
        });
        if communicator.is_some() || kind.may_be_collective() && kind != CallKind::Renamed {
            self.collectives.add(Group::of(communicator, value, catalog), row, value);
        }
        self.add(time, row, Step::Enter(value, communicator))
    }

    pub fn exit(&mut self, (time, row): (f64, ContainerId), value: ValueId) -> io::Result<()> {
        self.add(time, row, Step::Exit(value))
    }

    /// Takes an end of a link. A start may say when its receive was `posted`.
    pub fn link_end(
        &mut self,
        (time, row): (f64, ContainerId),
        (link, is_start): (LinkId, bool),
        posted: Option<f64>,
    ) -> io::Result<()> {
        self.add(time, row, if is_start { Step::Depart(link, posted) } else { Step::Arrive(link) })
    }

    fn add(&mut self, time: f64, row: ContainerId, step: Step) -> io::Result<()> {
        let own = usize::from(matches!(step, Step::Depart(..) | Step::Arrive(_)));
        let latest = self.latest.grow_to(row);
        self.has_links_apart |= latest[1 - own] > Some(time);
        latest[own] = Some(latest[own].map_or(time, |latest| latest.max(time)));
        self.timeline.add(time, &CommunicationRecord { time, row, step })
    }

    /// Gives `sink` the waits of the states that have one of `kinds`. Those that turn out to
    /// communicate get that role.
    pub fn run(
        self,
        kinds: &IdVec<ValueId, Option<CallKind>>,
        actors: &IdVec<ContainerId, ContainerId>,
        catalog: &mut Catalog,
        sink: &mut dyn Sink,
        guesses: &mut Guesses,
    ) -> io::Result<()> {
        if kinds.iter().all(|(_, kind)| kind.is_none()) {
            return Ok(());
        }
        let records = self.timeline.in_time_order(match self.has_links_apart {
            true => |record| (time_key(record.time), record.step.turn()),
            false => |record| (time_key(record.time), 0),
        })?;
        let mut waits = Waits::new(catalog, actors, self.collectives.of_states(kinds));
        let mut pass_on = |waits: &mut Waits<'_>| {
            waits.calls.waited.drain(..).try_for_each(|(container, call)| {
                let wait = Event::Wait { container, call: &call, is_inferred: true };
                sink.event(catalog, call.entered, &wait)
            })
        };
        records.for_each(|CommunicationRecord { time, row, step }| {
            match step {
                Step::Enter(value, communicator) => kinds[value]
                    .map_or(Ok(()), |kind| waits.enter((time, row), (value, kind), communicator)),
                Step::Exit(value) => kinds[value].map_or(Ok(()), |_| waits.exit((time, row))),
                Step::Depart(link, posted) => waits.depart((time, row), link, posted),
                Step::Arrive(link) => waits.arrive((time, row), link),
            }?;
            pass_on(&mut waits)
        })?;
        waits.finish(guesses)?;
        pass_on(&mut waits)?;
        for value in waits.communicating {
            if !catalog.roles[value].communicates() {
                catalog.roles[value] = Role::Communication;
            }
        }
        Ok(())
    }
}
