//! Follows the events of one location.

use std::io;

use instr_trace::journal::{Context, Head, Kind, Nesting, Payload, Stamp};
use instr_trace::model::{
    ContainerId, FieldValue, Omission, OmissionKind, SiteId, Time, TypeKind, ValueId,
};

use super::calls::{Call, Caller, Calls, Moment};
use super::definitions::{Definitions, EZTRACE_REGION, Region};
use super::places::Places;
use super::survey::Survey;
use super::transcript::Transcript;
use crate::input::RepairKind;
use crate::input::repair::Log;
use crate::input::text::Quoted;
use crate::otf2::records::{Event, Location, RegionRef, Ticks, Value, Values};
use crate::units::Count;

/// What the archive turns out to lack.
#[derive(Default)]
pub struct Gaps {
    unended_regions: u64,
    pauses: u64,
}

impl Gaps {
    pub fn omissions(&self) -> impl Iterator<Item = Omission> {
        let (regions, pauses) = (Count(self.unended_regions, "region"), Count(self.pauses, "time"));
        let unended = format!("The trace ends within {regions}. Each ends with its location.");
        let paused = format!("Calls were skipped: the measurement was turned off {pauses}.");
        [
            (self.unended_regions, OmissionKind::UnfinishedCalls, unended),
            (self.pauses, OmissionKind::UntracedCalls, paused),
        ]
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(_, kind, sentence)| Omission { kind, sentence })
    }
}

/// A region that has been entered.
struct Frame<'a> {
    id: RegionRef,
    region: &'a Region,
    state: ValueId,
    entered: Stamp,
    attributes: Payload,
    /// The communication in it, if it is a call of MPI.
    events: Vec<(Moment, Event)>,
    has_inner_calls: bool,
    /// Whether it was left too early, and ends with the region inside it.
    is_left: bool,
}

#[derive(Default)]
pub struct State<'a> {
    /// The container that shows the location, and the context of its calls.
    place: Option<(ContainerId, Context)>,
    now: Time,
    stack: Vec<Frame<'a>>,
}

pub struct LocationReader<'a, 'b, 'log> {
    pub definitions: &'a Definitions,
    pub survey: &'a Survey,
    pub location: &'a Location,
    pub places: &'b mut Places,
    pub calls: &'b mut Calls<'a>,
    pub transcript: &'b mut Transcript,
    pub log: &'b mut Log<'log>,
    pub gaps: &'b mut Gaps,
    pub state: State<'a>,
}

impl<'a> LocationReader<'a, '_, '_> {
    fn fault(&mut self, kind: RepairKind, detail: &str) {
        let (id, seconds) = (self.location.id, self.state.now.seconds());
        self.log.add(kind, format_args!("location {id} at {seconds:.9} s: {detail}"));
    }

    fn mark(&mut self, context: Context, (kind, subject): (Kind, u32), payload: &Payload) {
        let stamp = self.transcript.stamp(self.state.now);
        self.transcript.write(context, Head::new(kind, SiteId::UNKNOWN, subject), stamp, payload);
    }

    pub fn take(&mut self, ticks: Ticks, event: Event, values: &Values) -> io::Result<()> {
        let time = self.survey.time(ticks, self.location, self.definitions);
        if time < self.state.now {
            self.fault(RepairKind::TimeGoesBack, "an earlier event follows, and is moved here");
        }
        self.state.now = self.state.now.max(time);
        let (row, context) = self.state.place.map_or_else(
            || self.places.create(self.location, self.state.now, self.definitions, self.transcript),
            Ok,
        )?;
        self.state.place = Some((row, context));
        let region_of = |context| self.definitions.calling_contexts.get(&context).copied();
        match event {
            Event::Begin(_) | Event::End | Event::CollectiveBegin => {}
            Event::MeasurementOff => self.gaps.pauses += 1,
            Event::Enter(region) => self.enter(region, context, values)?,
            Event::Leave(region) => self.leave(region, context, values)?,
            Event::EnterContext(id) => {
                region_of(id).map_or(Ok(()), |it| self.enter(it, context, &[]))?
            }
            Event::LeaveContext(id) => {
                region_of(id).map_or(Ok(()), |it| self.leave(it, context, &[]))?
            }
            Event::Metric(metric) => {
                self.set(metric, Context { container: row, ..context }, values)?
            }
            _ => {
                let moment = [(); 2].map(|()| self.transcript.stamp(self.state.now));
                let call = self.state.stack.iter_mut().rfind(|it| it.region.mpi_function.is_some());
                match (call, self.definitions.rank_of(self.location)) {
                    (_, None) => self.fault(
                        RepairKind::Undefined,
                        "it is no rank; its communication is skipped",
                    ),
                    (Some(call), _) => call.events.push((moment, event)),
                    (None, Some(rank)) => {
                        let caller = Caller { context, rank, nesting: Nesting::Outermost };
                        self.calls.add_alone(caller, None, (moment, event), self.transcript)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn set(&mut self, metric: u32, context: Context, values: &Values) -> io::Result<()> {
        let Some(names) = self.definitions.metrics.get(&metric) else {
            self.fault(RepairKind::Undefined, &format!("there is no metric {metric}"));
            return Ok(());
        };
        for &(place, value) in values {
            let (Some(&name), Some(amount)) = (names.get(place as usize), number(value)) else {
                continue;
            };
            let variable =
                self.transcript.type_named(TypeKind::Variable, self.definitions.text(name))?;
            self.mark(context, (Kind::SetVariable, variable.0), &Payload::of_amount(amount));
        }
        Ok(())
    }

    fn attributes(&mut self, values: &Values) -> io::Result<Payload> {
        let all = self.definitions;
        let fields = values.iter().filter_map(|(id, value)| {
            let value = match *value {
                Value::Unsigned(number) => FieldValue::Unsigned(number),
                Value::Signed(number) => FieldValue::Signed(number),
                Value::Double(number) => FieldValue::Double(number),
                Value::Text(text) => FieldValue::Text(all.text(text)),
            };
            Some((all.text(*all.attribute_names.get(id)?), value))
        });
        self.transcript.extra(&Vec::from_iter(fields))
    }

    fn enter(&mut self, id: RegionRef, context: Context, values: &Values) -> io::Result<()> {
        let Some(region) = self.definitions.regions.get(&id) else {
            self.fault(RepairKind::Undefined, &format!("there is no region {id}; it is skipped"));
            return Ok(());
        };
        let (state, attributes) =
            (self.places.state_of(id, region, self.transcript)?, self.attributes(values)?);
        if region.is_instant {
            let row = self.state.place.map_or(context.container, |(row, _)| row);
            self.mark(Context { container: row, ..context }, (Kind::Event, state.0), &attributes);
            return Ok(());
        }
        let (entered, (events, has_inner_calls, is_left)) =
            (self.transcript.stamp(self.state.now), Default::default());
        self.state.stack.push(Frame {
            id,
            region,
            state,
            entered,
            attributes,
            events,
            has_inner_calls,
            is_left,
        });
        Ok(())
    }

    fn leave(&mut self, id: RegionRef, context: Context, values: &Values) -> io::Result<()> {
        let Some(region) = self.definitions.regions.get(&id).filter(|it| !it.is_instant) else {
            return Ok(());
        };
        let (stack, name) = (&mut self.state.stack, Quoted(&region.name));
        let Some(index) = stack.iter().rposition(|frame| frame.id == id) else {
            self.fault(RepairKind::PopWithoutPush, &format!("{name} is left, but was not entered"));
            return Ok(());
        };
        // EZTrace enters its last region before it leaves the one around the program.
        if matches!(&stack[index + 1..], [inner] if inner.region.name == EZTRACE_REGION) {
            stack[index].is_left = true;
            return Ok(());
        }
        if index + 1 < stack.len() {
            self.fault(
                RepairKind::PopWithoutPush,
                &format!("{name} is left before the regions in it, which end too"),
            );
        }
        while self.state.stack.len() > index + 1 {
            self.pop(context, &[])?;
        }
        self.pop(context, values)?;
        while self.state.stack.last().is_some_and(|frame| frame.is_left) {
            self.pop(context, &[])?;
        }
        Ok(())
    }

    fn pop(&mut self, context: Context, values: &Values) -> io::Result<()> {
        let Some(frame) = self.state.stack.pop() else { return Ok(()) };
        let Frame { region, state, entered, attributes, events, has_inner_calls, .. } = frame;
        let (stamps, payloads) = (
            [entered, self.transcript.stamp(self.state.now)],
            [attributes, self.attributes(values)?],
        );
        let rank =
            region.mpi_function.as_ref().and_then(|_| self.definitions.rank_of(self.location));
        let Some(rank) = rank else {
            let site = self.transcript.site(state, None)?;
            for ((kind, stamp), payload) in
                [Kind::Enter, Kind::Exit].into_iter().zip(stamps).zip(payloads)
            {
                self.transcript.write(context, Head::new(kind, site, state.0), stamp, &payload);
            }
            return Ok(());
        };
        let mut nesting = Nesting::Outermost;
        if let Some(outer) =
            self.state.stack.iter_mut().rfind(|it| it.region.mpi_function.is_some())
        {
            outer.has_inner_calls = true;
            if outer.region.operation.is_some_and(|operation| operation.is_collective()) {
                nesting = Nesting::InsideCollective;
            }
        }
        let call = Call { caller: Caller { context, rank, nesting }, state, stamps, payloads };
        self.calls.add(call, (region, has_inner_calls), events, self.transcript)
    }

    pub fn finish(mut self) -> io::Result<()> {
        let Some((row, context)) = self.state.place else { return Ok(()) };
        while let Some(frame) = self.state.stack.last() {
            self.gaps.unended_regions += u64::from(!frame.is_left);
            self.pop(context, &[])?;
        }
        self.mark(Context { container: row, ..context }, (Kind::Destroy, 0), &Payload::default());
        Ok(())
    }
}

fn number(value: Value) -> Option<f64> {
    match value {
        Value::Unsigned(number) => Some(number as f64),
        Value::Signed(number) => Some(number as f64),
        Value::Double(number) => Some(number),
        Value::Text(_) => None,
    }
}
