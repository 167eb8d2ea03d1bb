//! Takes the items as the file lists them. Variables and events are summed up at once; states and
//! messages go on a tape, since they can only be understood in time order.

mod actors;
mod attendance;
mod record;
mod role;
mod states;
mod timeline;
mod variables;

use std::io;

use instr_trace::model::{
    Catalog, ContainerId, Data, FieldValue, IdVec, LayoutId, ValueId, WorldRank,
};
use rustc_hash::FxHashMap;

pub use actors::{Actors, Life};
pub use attendance::{Attendance, Group};
pub use record::{Communicator, Departure, Record, Step};
pub use role::{Pattern, Role, operation_named};
pub use states::{StateDef, StateId, States};
use timeline::Timeline;
use variables::Variables;

use crate::input::{Consumer, Item, LinkEnd};

/// Takes a trace's items, and makes its [`Summary`](super::Summary).
pub struct Analysis {
    pub(super) start: f64,
    pub(super) end: f64,
    pub(super) states: States,
    pub(super) lives: IdVec<ContainerId, Life>,
    pub(super) variables: Variables,
    /// How many of each value, and where and when the first was.
    pub(super) events: FxHashMap<ValueId, (u64, ContainerId, f64)>,
    pub(super) attendance: Attendance,
    pub(super) timeline: Timeline,
    fields: IdVec<LayoutId, Option<Fields>>,
    is_message: IdVec<ValueId, Option<bool>>,
}

impl Default for Analysis {
    fn default() -> Self {
        Self {
            start: f64::INFINITY,
            end: f64::NEG_INFINITY,
            states: States::default(),
            lives: IdVec::default(),
            variables: Variables::default(),
            events: FxHashMap::default(),
            attendance: Attendance::default(),
            timeline: Timeline::default(),
            fields: IdVec::default(),
            is_message: IdVec::default(),
        }
    }
}

/// Where a layout has the fields that matter here.
#[derive(Clone, Copy)]
struct Fields {
    size: Option<usize>,
    communicator: Option<usize>,
    root: Option<usize>,
    posted: Option<usize>,
}

#[inline]
fn number(data: &Data<'_>, field: Option<usize>) -> Option<f64> {
    match *data.values.get(field?)? {
        FieldValue::Double(number) => Some(number),
        FieldValue::Single(number) => Some(number.into()),
        FieldValue::Unsigned(number) => Some(number as f64),
        FieldValue::Signed(number) => Some(number as f64),
        FieldValue::Text(text) => text.parse().ok(),
        _ => None,
    }
}

#[inline]
fn count(data: &Data<'_>, field: Option<usize>) -> Option<u64> {
    match *data.values.get(field?)? {
        FieldValue::Unsigned(number) => Some(number),
        _ => number(data, field).filter(|&number| number >= 0.0).map(|number| number as u64),
    }
}

impl Consumer for Analysis {
    /// Plain states, which most items are, take the shortest way.
    fn take(&mut self, catalog: &Catalog, time: f64, item: &Item<'_>) -> io::Result<()> {
        match *item {
            Item::Pop { container, state_type, .. } => {
                self.add_state(time, container, Step::Pop(self.states.kind(state_type)))
            }
            Item::Push { container, value, .. } => match self.states.if_no_collective(value) {
                Some(state) => self.add_state(time, container, Step::Push(state)),
                None => self.take_other(catalog, time, item),
            },
            Item::LinkStart(ref end) => self.add_link_start(time, end, catalog),
            Item::LinkEnd(ref end) => self.add_link_end(time, end, catalog),
            _ => self.take_other(catalog, time, item),
        }
    }
}

impl Analysis {
    #[inline(never)]
    fn take_other(&mut self, catalog: &Catalog, time: f64, item: &Item<'_>) -> io::Result<()> {
        self.widen(time);
        match *item {
            Item::Push { container, value, extra } => {
                let state = self.states.id(value, catalog);
                let step = self.push_step(container, state, extra, catalog);
                return self.add_state(time, container, step);
            }
            Item::Variable { container, variable, value } => {
                self.variables.set(container, variable, time, value);
            }
            Item::Instant { container, value, .. } => self.add_event(time, container, value),
            Item::Create(container) => self.lives.grow_to(container).created = time,
            Item::Destroy(container) => self.lives.grow_to(container).destroyed = time,
            Item::Pop { .. } | Item::LinkStart(_) | Item::LinkEnd(_) => {}
        }
        Ok(())
    }

    fn push_step(
        &mut self,
        row: ContainerId,
        state: StateId,
        extra: Option<Data<'_>>,
        catalog: &Catalog,
    ) -> Step {
        let Some(role) = self.states.defs[state].role.filter(|role| role.may_be_collective())
        else {
            return Step::Push(state);
        };
        if let Some(communicator) = extra.and_then(|data| self.communicator(&data, catalog)) {
            self.attendance.add(Group::Numbered(communicator.number), row);
            return Step::Join(state, communicator);
        }
        if role != Role::Renamed {
            self.attendance.add(Group::AllThatCall(state), row);
        }
        Step::Push(state)
    }

    /// Makes the trace's span cover `time`.
    #[inline(always)]
    fn widen(&mut self, time: f64) {
        if time < self.start {
            self.start = time;
        }
        if time > self.end {
            self.end = time;
        }
    }

    #[inline(never)]
    fn add_link_start(
        &mut self,
        time: f64,
        end: &LinkEnd<'_>,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let departure = self.departure(end.extra, catalog);
        self.add_link(time, end, Step::Depart(end.link, departure), catalog)
    }

    #[inline(never)]
    fn add_link_end(&mut self, time: f64, end: &LinkEnd<'_>, catalog: &Catalog) -> io::Result<()> {
        self.add_link(time, end, Step::Arrive(end.link), catalog)
    }

    #[inline(always)]
    fn add_state(&mut self, time: f64, row: ContainerId, step: Step) -> io::Result<()> {
        self.widen(time);
        let life = self.lives.grow_to(row);
        self.timeline.has_links_apart |= time < life.last_link;
        if time > life.last_state {
            life.last_state = time;
        }
        self.timeline.add(time, row, step)
    }

    #[inline(always)]
    fn add_link(
        &mut self,
        time: f64,
        end: &LinkEnd<'_>,
        step: Step,
        catalog: &Catalog,
    ) -> io::Result<()> {
        self.widen(time);
        let known = self.is_message.grow_to(end.value);
        if !*known.get_or_insert_with(|| is_message(end.value, catalog)) {
            return Ok(());
        }
        let life = self.lives.grow_to(end.container);
        self.timeline.has_links_apart |= time < life.last_state;
        if time > life.last_link {
            life.last_link = time;
        }
        self.timeline.add(time, end.container, step)
    }

    fn add_event(&mut self, time: f64, container: ContainerId, value: ValueId) {
        let (count, place, first) = self.events.entry(value).or_insert((0, container, time));
        *count += 1;
        if time < *first {
            (*place, *first) = (container, time);
        }
    }

    #[inline]
    fn fields(&mut self, layout: LayoutId, catalog: &Catalog) -> Fields {
        *self.fields.grow_to(layout).get_or_insert_with(|| {
            let fields = &catalog.layouts[layout].fields;
            let find = |name| fields.iter().position(|field| field.name == name);
            let [size, communicator, root, posted] = ["Size", "Comm", "Root", "Posted"].map(find);
            Fields { size, communicator, root, posted }
        })
    }

    fn communicator(&mut self, data: &Data<'_>, catalog: &Catalog) -> Option<Communicator> {
        let fields = self.fields(data.layout, catalog);
        let small = |field| u32::try_from(count(data, field)?).ok();
        Some(Communicator {
            number: small(fields.communicator)?,
            root: small(fields.root).map(WorldRank),
            is_empty: count(data, fields.size) == Some(0),
        })
    }

    #[inline]
    fn departure(&mut self, extra: Option<Data<'_>>, catalog: &Catalog) -> Departure {
        let Some(data) = extra else { return Departure { bytes: None, posted: None } };
        let fields = self.fields(data.layout, catalog);
        Departure { bytes: count(&data, fields.size), posted: number(&data, fields.posted) }
    }
}

/// SimGrid's other links draw the platform's topology, and migrations.
#[cold]
fn is_message(value: ValueId, catalog: &Catalog) -> bool {
    let value = &catalog.values[value];
    let link_type = &catalog.types[value.owner].name;
    match value.name.as_str() {
        "topology" => false,
        // An old type of topology is named after its owner and its ends: `0-HOST1-LINK3`.
        "G" => link_type.matches('-').count() < 2,
        "M" => !link_type.ends_with("_LINK"),
        _ => true,
    }
}
