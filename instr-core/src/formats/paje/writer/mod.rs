//! Writes each event as a record.

mod foreign;

use std::fs::File;
use std::io;
use std::path::Path;

use smallvec::SmallVec;

pub(in crate::formats) use foreign::open_foreign;

use super::aliases::Aliases;
use super::header::{Layouts, Record, Shape};
use super::line::{Lines, TEXT_BYTES, Tail, Token};
use super::times::Printed;
use crate::formats::foreign::Foreign;
use crate::formats::{Format, Staged};
use crate::model::{
    Arrow, Catalog, Change, ContainerId, Data, Edge, Event, FieldValue, OperationFields, SiteId,
    Time, TypeId, ValueId,
};
use crate::options::Options;
use crate::os::files;
use crate::report::{Counts, Findings, ProblemKind};

const BUFFER_BYTES: usize = 256 * 1024;

/// The values of the fields that a record adds.
type Added<'a> = SmallVec<[FieldValue<'a>; 8]>;

pub(super) struct Writer {
    staged: Staged,
    file: File,
    lines: Lines,
    layouts: Layouts,
    aliases: Aliases,
    sizes: bool,
    locations: bool,
    destroys: bool,
    rounds_variables: bool,
    now: Printed,
    /// How many states, events and links begin at `now`.
    begun_now: u64,
    /// Those of the latest states, each in the one place that its ids give it.
    tails: Box<[Option<(ContainerId, ValueId, Tail)>; 1024]>,
}

impl Writer {
    pub fn open(path: &Path, catalog: &Catalog, options: &Options) -> io::Result<Self> {
        let (staged, file) = Staged::file(path)?;
        let (sizes, locations) = (options.display_sizes, options.call_location);
        let mut lines = Lines::new(options.precision.map_or(9, |precision| precision.0 as u8));
        lines.raw(concat!(
            "#This file was generated using instr-",
            env!("CARGO_PKG_VERSION"),
            "\n"
        ));
        lines.comment(&options.comment);
        let layouts = Layouts::declare(&mut lines, catalog, options);
        let aliases = Aliases::define(&mut lines, catalog);
        Ok(Self {
            staged,
            file,
            lines,
            layouts,
            aliases,
            sizes,
            locations,
            destroys: !options.disable_destroy,
            rounds_variables: options.precision.is_some(),
            now: Printed::default(),
            begun_now: 0,
            tails: Box::new([None; 1024]),
        })
    }

    /// Writes a record as far as its container. Definitions that it needs go before it.
    #[inline(always)]
    fn start(
        &mut self,
        id: u32,
        container: ContainerId,
        kind: TypeId,
        catalog: &Catalog,
    ) -> &mut Lines {
        let placed = self.aliases.on(container, kind, &mut self.lines, catalog);
        self.lines.record(
            id,
            self.now,
            [self.aliases.alias(placed), self.aliases.container(container)],
        )
    }

    #[inline(always)]
    fn start_with_value(
        &mut self,
        id: u32,
        container: ContainerId,
        value: ValueId,
        catalog: &Catalog,
    ) -> &mut Lines {
        self.begun_now += 1;
        let kind = catalog.values[value].owner;
        let placed = self.aliases.on(container, kind, &mut self.lines, catalog);
        self.aliases.need_value(placed, value, &mut self.lines, catalog);
        let aliases = &self.aliases;
        let tokens =
            [aliases.alias(placed), aliases.container(container), aliases.value(placed, value)];
        self.lines.record(id, self.now, tokens)
    }

    /// Writes as many of `values` as the layout has room for, and ends the line.
    fn end_with(&mut self, room: usize, values: &[FieldValue<'_>]) {
        if room < values.len() {
            self.lines.note_altered(|| format!("a record with {} extra fields", values.len()));
        }
        let texts = values.iter().filter(|value| matches!(value, FieldValue::Text(_))).count();
        values
            .iter()
            .take(room)
            .for_each(|&value| _ = self.lines.value(value, TEXT_BYTES / texts.max(1)));
        self.lines.end();
    }

    #[inline(never)]
    fn push_with(
        &mut self,
        (container, value): (ContainerId, ValueId),
        operation: Option<OperationFields>,
        data: Option<Data<'_>>,
        catalog: &Catalog,
    ) {
        let OperationFields { bytes, communicator, root } =
            operation.filter(|_| self.sizes).unwrap_or_default();
        let shape = Shape {
            size: bytes.is_some() || communicator.is_some(),
            data: data.map(|data| data.layout),
            communicator: communicator.is_some(),
            root: root.is_some(),
            ..Shape::plain(Record::PushState)
        };
        let mut values = Added::from_iter(shape.size.then(|| size(bytes)));
        values.extend(data.iter().flat_map(|data| data.values).copied());
        let numbers = communicator.into_iter().chain(root.map(|root| root.0));
        values.extend(numbers.map(|number| FieldValue::Unsigned(number.into())));
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        self.start_with_value(layout.id, container, value, catalog);
        self.end_with(layout.added, &values);
    }

    #[inline(never)]
    fn pop_with(
        &mut self,
        (container, kind): (ContainerId, TypeId),
        site: SiteId,
        data: Option<Data<'_>>,
        catalog: &Catalog,
    ) {
        let location = self.locations && site != SiteId::UNKNOWN;
        let shape = Shape {
            data: data.map(|data| data.layout),
            location,
            ..Shape::plain(Record::PopState)
        };
        let mut values: Added<'_> = data.iter().flat_map(|data| data.values).copied().collect();
        if location {
            let site = &catalog.sites[site];
            values.extend([FieldValue::Text(&site.file), FieldValue::Unsigned(site.line.into())]);
        }
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        self.start(layout.id, container, kind, catalog);
        self.end_with(layout.added, &values);
    }

    fn link(&mut self, record: Record, arrow: &Arrow, catalog: &Catalog) {
        let is_start = record == Record::StartLink;
        self.begun_now += u64::from(is_start);
        let bytes = arrow.bytes().filter(|_| is_start && (self.sizes || arrow.message.is_none()));
        let posted = bytes.and(arrow.message).map(|message| message.posted);
        let shape =
            Shape { size: bytes.is_some(), posted: posted.is_some(), ..Shape::plain(record) };
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        let kind = self.aliases.link(
            catalog.values[arrow.value].owner,
            [ContainerId::ROOT, arrow.from, arrow.to],
            &mut self.lines,
            catalog,
        );
        self.aliases.need_value(kind, arrow.value, &mut self.lines, catalog);
        let value = self.aliases.value(kind, arrow.value);
        let end = self.aliases.container(if is_start { arrow.from } else { arrow.to });
        let tokens = [self.aliases.alias(kind), &Token::ZERO, value, end];
        let line = self.lines.record(layout.id, self.now, tokens).raw(" ");
        if let Some(message) = arrow.message {
            // SimGrid's keys start with the two ranks, counted from 1, and the tag.
            let [from, to] = [arrow.from, arrow.to]
                .map(|end| catalog.containers[end].rank.map_or(0, |rank| rank.0 + 1));
            line.digits(from).raw("_").digits(to).raw("_").digits(message.tag).raw("_");
        }
        line.digits(arrow.number);
        if bytes.is_some() {
            line.value(size(bytes), 0);
        }
        if let Some(posted) = posted {
            line.time(line.times.round(posted));
        }
        line.end();
    }

    fn create(&mut self, container: ContainerId, catalog: &Catalog) {
        self.aliases.add_container(container, &mut self.lines, catalog);
        let definition = &catalog.containers[container];
        let aliases = &self.aliases;
        let tokens = [
            aliases.container(container),
            aliases.type_of(container),
            aliases.container(definition.parent),
        ];
        let line = self.lines.record(Record::CreateContainer as u32, self.now, tokens);
        line.quoted(&definition.name, TEXT_BYTES).end();
    }

    fn destroy(&mut self, container: ContainerId) {
        if !self.destroys {
            return;
        }
        let tokens = [self.aliases.type_of(container), self.aliases.container(container)];
        self.lines.record(Record::DestroyContainer as u32, self.now, tokens).end();
    }

    #[inline(always)]
    fn edge(&mut self, container: ContainerId, value: ValueId, is_end: bool, catalog: &Catalog) {
        let place = container.0.wrapping_mul(31).wrapping_add(value.0) as usize % self.tails.len();
        let tail = match &mut self.tails[place] {
            Some((known, its_value, tail)) if (*known, *its_value) == (container, value) => &*tail,
            other => {
                &other
                    .insert((
                        container,
                        value,
                        self.aliases.tail(container, value, &mut self.lines, catalog),
                    ))
                    .2
            }
        };
        self.begun_now += u64::from(!is_end);
        self.lines.edge(is_end, self.now, tail);
    }

    #[inline(always)]
    fn move_to(&mut self, time: Time) {
        let now = self.lines.times.round(time);
        if now != self.now {
            (self.now, self.begun_now) = (now, 0);
        }
    }

    #[inline(always)]
    fn flush_if_full(&mut self) -> io::Result<()> {
        if self.lines.text.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    /// Any event but the plain pushes and pops, which `event` writes itself.
    #[inline(never)]
    fn write(&mut self, event: &Event<'_>, catalog: &Catalog) {
        match *event {
            Event::Push { container, value, operation, data, .. } => {
                self.push_with((container, value), operation, data, catalog)
            }
            Event::Pop { container, state_type, site, data } => {
                self.pop_with((container, state_type), site, data, catalog)
            }
            Event::Instant { container, value } => {
                self.start_with_value(Record::NewEvent as u32, container, value, catalog).end()
            }
            Event::Variable { container, variable, change, amount, .. } => {
                let record = match change {
                    Change::Set => Record::SetVariable,
                    Change::Add => Record::AddVariable,
                    Change::Sub => Record::SubVariable,
                };
                let rounds = self.rounds_variables;
                let line = self.start(record as u32, container, variable, catalog);
                if rounds { line.fixed(amount) } else { line.value(FieldValue::Double(amount), 0) }
                    .end();
            }
            Event::LinkStart(ref arrow) => self.link(Record::StartLink, arrow, catalog),
            Event::LinkEnd(ref arrow) => self.link(Record::EndLink, arrow, catalog),
            Event::Create(container) => self.create(container, catalog),
            Event::Destroy(container) => self.destroy(container),
            Event::Move(..) => {}
        }
    }

    #[inline(never)]
    fn flush(&mut self) -> io::Result<()> {
        files::append(&self.file, self.lines.text.as_bytes())?;
        self.lines.text.clear();
        Ok(())
    }
}

fn size(bytes: Option<u64>) -> FieldValue<'static> {
    bytes.map_or(FieldValue::None, FieldValue::Unsigned)
}

impl Format for Writer {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        if !matches!(event, Event::Move(..)) {
            self.move_to(time);
        }
        match *event {
            Event::Push { container, value, set, operation: None, data: None } => {
                let record = if set { Record::SetState } else { Record::PushState };
                self.start_with_value(record as u32, container, value, catalog).end();
            }
            Event::Pop { container, state_type, data: None, .. } if !self.locations => {
                self.start(Record::PopState as u32, container, state_type, catalog).end();
            }
            _ => self.write(event, catalog),
        }
        self.flush_if_full()
    }

    fn edges(
        &mut self,
        catalog: &Catalog,
        container: ContainerId,
        edges: &[Edge],
    ) -> io::Result<()> {
        for edge in edges {
            self.move_to(edge.time);
            match edge.is_end && self.locations {
                true => self.write(&edge.event(container, catalog), catalog),
                false => self.edge(container, edge.value, edge.is_end, catalog),
            }
        }
        self.flush_if_full()
    }

    fn foreign_event(
        &mut self,
        catalog: &Catalog,
        time: Time,
        event: &Event<'_>,
        foreign: Foreign<'_>,
    ) -> io::Result<()> {
        self.write_foreign(catalog, time, event, foreign)
    }

    fn finish(
        mut self: Box<Self>,
        _: &mut Counts,
        findings: &mut Findings,
    ) -> io::Result<Vec<Staged>> {
        // Of what begins at a file's last instant, `pj_dump` lists only the first of each container
        // and type. So the root ends a moment later.
        if self.begun_now > 1 {
            self.now = self.lines.times.after(self.now);
            self.destroy(ContainerId::ROOT);
        }
        self.flush()?;
        if let Some((count, first)) = self.lines.altered {
            let describe = || format!("{first} doesn't fit the Paje format, and was changed");
            findings.add_many(ProblemKind::Altered, SiteId::UNKNOWN, count, describe);
        }
        Ok(vec![self.staged])
    }
}
