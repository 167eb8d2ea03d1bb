//! Turns events into rows. `links` has those of links.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::super::cell::{MaybeInteger, Name};
use super::super::fields::{self, Fields};
use super::super::schema::{
    EventRow, InferredWaitRow, LinkRow, RECENT_STATES, StateRow, VariableRow,
};
use super::super::{times, words};
use super::definitions::{Definitions, Description};
use super::links::HalfLinks;
use super::slices::{Files, Placed, Slices};
use crate::model::{
    CallEnd, Catalog, Change, ContainerId, Data, Event, IdVec, Note, OperationFields, SiteId, Time,
    TypeId, ValueId, WaitKind, WorldRank,
};
use crate::order::Sink;
use crate::report::Counts;

/// Where the events come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// A journal. Times are rounded to so many parts of a second, as in its Paje file.
    Journal(f64),
    /// A reader, whose extra data is as a Paje file has it, and whose links come late and whole.
    Reader,
    /// The same, with each end of a link at its place in time.
    SortedReader,
}

#[derive(Default)]
pub(super) struct OpenContainer {
    /// The number of its next event.
    next_order: i64,
    /// The open states of each type, with their starts.
    stacks: Vec<(TypeId, Vec<(f64, StateRow)>)>,
    /// The start and the order of the last states.
    pub recent: VecDeque<(f64, i64)>,
    /// The messages that have arrived at one time since the last pop, and when each was posted.
    pub arrivals: Vec<(Placed<LinkRow>, Option<f64>)>,
    last_state: Option<f64>,
    variables: FxHashMap<TypeId, (f64, VariableRow)>,
}

impl OpenContainer {
    pub fn take_order(&mut self) -> i64 {
        self.next_order += 1;
        self.next_order
    }

    fn stack(&mut self, kind: TypeId) -> &mut Vec<(f64, StateRow)> {
        let index = self.stacks.iter().position(|(own, _)| *own == kind).unwrap_or_else(|| {
            self.stacks.push((kind, Vec::with_capacity(1)));
            self.stacks.len() - 1
        });
        &mut self.stacks[index].1
    }
}

/// Writes the files of events, for a whole trace or for one rank.
pub(crate) struct Rows {
    pub(super) source: Source,
    pub(super) definitions: Definitions,
    pub(super) files: Files,
    pub(super) containers: IdVec<ContainerId, OpenContainer>,
    pub(super) half_links: HalfLinks,
    pub(super) links: Slices<LinkRow>,
    states: Slices<StateRow>,
    variables: Slices<VariableRow>,
    events: Slices<EventRow>,
    inferred_waits: Slices<InferredWaitRow>,
    wait_names: [Name; WaitKind::ALL.len()],
    /// Changes of a variable at one time count as one.
    variable_count: u64,
    span: [f64; 2],
}

impl Rows {
    /// With a `rank`, the containers of the other ranks are left to them.
    pub fn new(folder: &Path, source: Source, rank: Option<WorldRank>, threads: usize) -> Self {
        let mut definitions = Definitions::default();
        definitions.rank = rank;
        Self {
            source,
            wait_names: words::WAITS.map(|word| definitions.names.intern(word)),
            definitions,
            files: Files::new(folder, rank, threads),
            containers: IdVec::default(),
            half_links: HalfLinks::default(),
            links: Slices::default(),
            states: Slices::default(),
            variables: Slices::default(),
            events: Slices::default(),
            inferred_waits: Slices::default(),
            variable_count: 0,
            span: [f64::INFINITY, f64::NEG_INFINITY],
        }
    }

    #[inline]
    pub(super) fn seconds(&self, time: Time) -> f64 {
        match (self.source, time.seconds()) {
            (Source::Journal(parts), seconds) if seconds * parts < 1e15 => {
                (seconds * parts + 0.5) as i64 as f64 / parts
            }
            (_, seconds) => seconds.min(1e30),
        }
    }

    #[inline]
    pub(super) fn fields<'a>(&self, data: Option<Data<'a>>, catalog: &'a Catalog) -> Fields<'a> {
        Fields::new(data, matches!(self.source, Source::Journal(_)), catalog)
    }

    fn push(
        &mut self,
        (time, container, value): (f64, ContainerId, ValueId),
        operation: Option<OperationFields>,
        mut fields: Fields<'_>,
        catalog: &Catalog,
    ) {
        let OperationFields { bytes, communicator, root } =
            operation.filter(|_| matches!(self.source, Source::Journal(_))).unwrap_or_default();
        let mut number = |name, given: Option<u64>| {
            MaybeInteger::new(given.or_else(|| fields.take(name, fields::count)))
        };
        let bytes = number(fields::SIZE, bytes);
        let communicator = number(fields::COMMUNICATOR, communicator.map(u64::from));
        let root = number(fields::ROOT, root.map(|root| root.0.into()));
        let [r#type, state] = self.definitions.value(value, catalog);
        let open = self.containers.grow_to(container);
        open.last_state = Some(open.last_state.map_or(time, |last| last.max(time)));
        let start_order = open.take_order();
        if open.recent.len() == RECENT_STATES {
            open.recent.pop_front();
        }
        open.recent.push_back((time, start_order));
        let stack = open.stack(catalog.values[value].owner);
        let row = StateRow {
            container: self.definitions.container(container, catalog),
            r#type,
            state,
            depth: stack.len() as i64,
            bytes,
            communicator,
            root,
            fields: fields.into_json(),
            start_order,
            ..StateRow::default()
        };
        stack.push((time, row));
    }

    fn pop(
        &mut self,
        (end, container, kind): (f64, ContainerId, TypeId),
        (site, call): (SiteId, Option<&CallEnd>),
        fields: Fields<'_>,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let open = self.containers.grow_to(container);
        let Some((start, mut row)) = open.stack(kind).pop() else { return Ok(()) };
        row.end_order = open.take_order();
        self.write_arrivals(container, Some((end, row.end_order)), |_| true)?;
        row.site = self.definitions.site(site, catalog);
        (row.calls, row.end_fields) = (call.map_or(1, |it| it.calls as i64), fields.into_json());
        let (mut first, end_ns) = (start, times::nanos(end));
        if let Some(wait) = call.and_then(|call| call.dependency) {
            let [since, until] = [wait.since, wait.until].map(|time| self.seconds(time));
            let ([start_ns, _, since_ns, until_ns], exact) =
                times::store([start, end, since, until]);
            (row.start_ns, row.exact_seconds, first) = (start_ns, exact, start.min(since));
            row.wait = Some(self.wait_names[wait.kind as usize]);
            row.cause = Some(self.definitions.container(wait.cause, catalog));
            row.wait_ns = MaybeInteger::new(Some(until_ns - since_ns));
            row.wait_before_ns = MaybeInteger::new(Some(start_ns - since_ns));
        } else {
            ([row.start_ns, _], row.exact_seconds) = times::store([start, end]);
        }
        row.duration_ns = end_ns - row.start_ns;
        let (containers, order) = ([row.container; 2], row.start_order);
        let placed = Placed { row, span: [first, end], containers, order };
        self.states.add(placed, &mut self.files, &self.definitions.names)
    }

    fn change_variable(
        &mut self,
        (time, container, variable): (f64, ContainerId, TypeId),
        (change, value): (Change, f64),
        catalog: &Catalog,
    ) -> io::Result<()> {
        let open = self.containers.grow_to(container);
        let row = VariableRow {
            container: self.definitions.container(container, catalog),
            variable: self.definitions.kind(variable, catalog),
            value,
            change: self.definitions.names.intern(words::CHANGES.word(change).unwrap_or_default()),
            start_order: open.take_order(),
            ..VariableRow::default()
        };
        let earlier = open.variables.insert(variable, (time, row));
        self.variable_count += u64::from(earlier.as_ref().is_none_or(|it| it.0 != time));
        earlier.map_or(Ok(()), |earlier| self.end_variable(earlier, time))
    }

    fn end_variable(&mut self, (start, mut row): (f64, VariableRow), end: f64) -> io::Result<()> {
        let span = [start, end.max(start)];
        let ([start_ns, end_ns], exact) = times::store(span);
        (row.start_ns, row.duration_ns, row.exact_seconds) = (start_ns, end_ns - start_ns, exact);
        let (containers, order) = ([row.container; 2], row.start_order);
        let placed = Placed { row, span, containers, order };
        self.variables.add(placed, &mut self.files, &self.definitions.names)
    }

    fn add_inferred_wait(
        &mut self,
        container: ContainerId,
        call: &CallEnd,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let Some(wait) = call.dependency else { return Ok(()) };
        let [start, since, until] = [call.entered, wait.since, wait.until].map(Time::seconds);
        let ([start_ns, since_ns, until_ns], exact_seconds) = times::store([start, since, until]);
        let [r#type, state] = self.definitions.value(call.value, catalog);
        let row = InferredWaitRow {
            container: self.definitions.container(container, catalog),
            r#type,
            state,
            start_ns,
            wait: self.wait_names[wait.kind as usize],
            cause: self.definitions.container(wait.cause, catalog),
            wait_ns: until_ns - since_ns,
            wait_before_ns: start_ns - since_ns,
            exact_seconds,
        };
        let (span, containers) = ([start.min(since), start.max(until)], [row.container; 2]);
        let placed = Placed { row, span, containers, order: 0 };
        self.inferred_waits.add(placed, &mut self.files, &self.definitions.names)
    }

    /// Writes what is left of the container.
    fn destroy(&mut self, container: ContainerId, time: f64) -> io::Result<()> {
        self.write_arrivals(container, None, |_| true)?;
        let open = &mut self.containers[container];
        let mut variables = Vec::from_iter(std::mem::take(&mut open.variables));
        (open.stacks, open.recent, open.arrivals) = Default::default();
        if let Some(row) = self.definitions.container_rows.get_mut(&container) {
            (row.end_seconds, row.last_state_seconds) = (time, open.last_state);
        }
        variables.sort_by_key(|&(kind, _)| kind);
        variables.into_iter().try_for_each(|(_, last)| self.end_variable(last, time))
    }

    pub fn note(&mut self, note: &Note, catalog: &Catalog) {
        match note {
            Note::Role(value, role) => _ = self.definitions.roles.insert(*value, *role),
            Note::Omission(omission) => self.definitions.description.add_omission(omission),
            Note::Stuck(stuck) => self.definitions.add_stuck(stuck, catalog),
            Note::KeptSince(time) => self.definitions.description.kept_since = Some(time.seconds()),
            Note::Overhead(overhead) => {
                if let Some(row) = self.definitions.container_rows.get_mut(&overhead.container) {
                    row.overhead_inside_seconds = Some(overhead.inside);
                    row.overhead_outside_seconds = Some(overhead.outside);
                }
            }
            Note::Measured(id) => {
                self.definitions.container_rows.entry(*id).and_modify(|it| it.is_measured = true);
            }
        }
    }

    pub fn has_events_on(&self, container: ContainerId) -> bool {
        self.containers.get(container).is_some_and(|open| open.next_order > 0)
    }

    /// Writes the last files. The trace lasts at least for `span`.
    pub fn finish(mut self, span: Option<[f64; 2]>) -> io::Result<(Description, Counts)> {
        let [start, end] =
            span.unwrap_or(self.span).map(|it| if it.is_finite() { it } else { 0.0 });
        let root = Catalog::new();
        if !self.definitions.container_rows.contains_key(&ContainerId::ROOT) {
            self.definitions.create(ContainerId::ROOT, start, &root);
        }
        self.definitions
            .container_rows
            .entry(ContainerId::ROOT)
            .and_modify(|it| it.start_seconds = start);
        self.destroy(ContainerId::ROOT, end)?;
        // A reader may give a link after its containers have ended.
        self.containers.ids().try_for_each(|id| self.write_arrivals(id, None, |_| true))?;
        let (files, names) = (&mut self.files, &self.definitions.names);
        self.states.finish(files, names)?;
        self.links.finish(files, names)?;
        self.variables.finish(files, names)?;
        self.events.finish(files, names)?;
        self.inferred_waits.finish(files, names)?;
        let counts = Counts {
            containers: self.definitions.container_rows.len() as u64 - 1,
            states: self.states.count,
            links: self.links.count,
            variables: self.variable_count,
            events: self.events.count,
            ..Counts::default()
        };
        Ok((Description { index: files.finish()?, ..self.definitions.finish() }, counts))
    }
}

impl Sink for Rows {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let time = self.seconds(time);
        if self.definitions.container_rows.is_empty() {
            self.definitions.create(ContainerId::ROOT, time, catalog);
        }
        if let (Event::Create(id) | Event::Destroy(id), Some(own)) = (*event, self.definitions.rank)
            && catalog.containers[id].rank.is_some_and(|rank| rank != own)
        {
            return Ok(());
        }
        if event.is_timed() {
            self.span = [self.span[0].min(time), self.span[1].max(time)];
        }
        match *event {
            Event::Create(container) => self.definitions.create(container, time, catalog),
            Event::Destroy(container) => self.destroy(container, time)?,
            Event::Push { container, value, operation, data, .. } => {
                self.push((time, container, value), operation, self.fields(data, catalog), catalog)
            }
            Event::Pop { container, state_type, site, data, call } => {
                let fields = self.fields(data, catalog);
                self.pop((time, container, state_type), (site, call), fields, catalog)?;
            }
            Event::Wait { container, call, .. } => {
                self.add_inferred_wait(container, call, catalog)?
            }
            Event::Instant { container, value, data } => {
                let ([start_ns], exact_seconds) = times::store([time]);
                let [r#type, event] = self.definitions.value(value, catalog);
                let row = EventRow {
                    container: self.definitions.container(container, catalog),
                    r#type,
                    event,
                    start_ns,
                    fields: self.fields(data, catalog).into_json(),
                    start_order: self.containers.grow_to(container).take_order(),
                    exact_seconds,
                };
                let (containers, order) = ([row.container; 2], row.start_order);
                let placed = Placed { row, span: [time; 2], containers, order };
                self.events.add(placed, &mut self.files, &self.definitions.names)?;
            }
            Event::Variable { container, variable, change, value, .. } => {
                self.change_variable((time, container, variable), (change, value), catalog)?
            }
            Event::LinkStart(arrow, records) => {
                self.link_end(time, 0, (arrow, records), catalog)?
            }
            Event::LinkEnd(arrow, records) => self.link_end(time, 1, (arrow, records), catalog)?,
            Event::Note(note) => self.note(note, catalog),
            Event::Replay(..) => {}
        }
        Ok(())
    }
}
