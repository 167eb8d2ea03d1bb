//! Writes each event as a record.

mod batch;
mod fields;
mod pipeline;
mod resume;

use std::io::{self, Write};

pub(super) use pipeline::Pipeline;

use super::aliases::Aliases;
use super::header::Layouts;
use super::keys::LinkKeys;
use super::line::{Lines, TEXT_BYTES};
use super::schema::RecordKind;
use super::times::Printed;

use crate::formats::{Format, Staged, Target};
use crate::journal::Transition;
use crate::model::{
    Catalog, Change, ContainerId, Event, FieldValue, IdVec, SiteId, Time, TypeId, ValueId,
};
use crate::options::Options;
use crate::order::Sink;
use crate::report::{Counts, Findings, ProblemKind};

pub(crate) use resume::Resumable;

const BUFFER_BYTES: usize = 256 * 1024;

pub(super) struct Writer<File = Staged> {
    staged: File,
    lines: Lines,
    layouts: Layouts,
    aliases: Aliases,
    keys: LinkKeys,
    /// How many notes have been written.
    notes: u64,
    /// Whether the last record may be a note, which has no time.
    may_end_with_note: bool,
    /// Whether each call site has its note.
    has_note: IdVec<SiteId, bool>,
    sizes: bool,
    locations: bool,
    destroys: bool,
    rounds_variables: bool,
    now: Printed,
    /// How many states, events and links begin at `now`.
    begun_now: u64,
    suffixes: batch::Suffixes,
}

/// Opens a writer that keeps the values and the field names of a trace that was read from a file.
pub fn open_for_conversion(
    target: &Target,
    catalog: &Catalog,
    decimals: u8,
) -> io::Result<Box<dyn Format>> {
    let mut options = Options::default();
    options.set("tracing/precision", &decimals.to_string()).map_err(io::Error::other)?;
    let mut writer = Writer::open(target, catalog, &options)?;
    (writer.rounds_variables, writer.layouts.is_foreign) = (false, true);
    Ok(Box::new(writer))
}

impl Writer {
    pub fn open(target: &Target, catalog: &Catalog, options: &Options) -> io::Result<Self> {
        let staged = Staged::create(target)?;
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
            lines,
            layouts,
            aliases,
            keys: LinkKeys::default(),
            notes: 0,
            may_end_with_note: false,
            has_note: IdVec::default(),
            sizes,
            locations,
            destroys: !options.disable_destroy,
            rounds_variables: options.precision.is_some(),
            now: Printed::default(),
            begun_now: 0,
            suffixes: batch::Suffixes::default(),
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

    fn create(&mut self, container: ContainerId, catalog: &Catalog) {
        self.aliases.add_container(container, &mut self.lines, catalog);
        let definition = &catalog.containers[container];
        let aliases = &self.aliases;
        let tokens = [
            aliases.container(container),
            aliases.type_of(container),
            aliases.container(definition.parent),
        ];
        let line = self.lines.record(RecordKind::CreateContainer as u32, self.now, tokens);
        line.quoted(&definition.name, TEXT_BYTES).end();
    }

    fn destroy(&mut self, container: ContainerId) {
        let tokens = [self.aliases.type_of(container), self.aliases.container(container)];
        self.lines.record(RecordKind::DestroyContainer as u32, self.now, tokens).end();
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

    /// Any event but those of states and links, which `event` writes itself.
    #[inline(never)]
    fn write(&mut self, event: &Event<'_>, catalog: &Catalog) {
        match *event {
            Event::Instant { container, value, data } => {
                self.instant((container, value), data, catalog)
            }
            Event::Variable { container, variable, change, amount, .. } => {
                let record = match change {
                    Change::Set => RecordKind::SetVariable,
                    Change::Add => RecordKind::AddVariable,
                    Change::Sub => RecordKind::SubVariable,
                };
                let rounds = self.rounds_variables;
                let line = self.start(record as u32, container, variable, catalog);
                if rounds { line.fixed(amount) } else { line.value(FieldValue::Double(amount), 0) }
                    .end();
            }

            Event::Create(container) => self.create(container, catalog),
            Event::Destroy(container) if self.destroys => self.destroy(container),
            Event::Note(note) => self.note(note, catalog),
            _ => {}
        }
    }

    #[inline(never)]
    fn flush(&mut self) -> io::Result<()> {
        self.staged.write_all(self.lines.text.as_bytes())?;
        self.lines.text.clear();
        Ok(())
    }
}

impl Sink for Writer {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        if event.is_timed() {
            self.move_to(time);
        }
        match *event {
            Event::Push { container, value, set, operation: None, data: None } => {
                let record = if set { RecordKind::SetState } else { RecordKind::PushState };
                self.start_with_value(record as u32, container, value, catalog).end();
            }
            Event::Push { container, value, operation, data, .. } => {
                self.push_with((container, value), operation, data, catalog)
            }
            Event::Pop { container, state_type, site, data: None, call: None }
                if !self.locations && !catalog.has_caller(site) =>
            {
                self.start(RecordKind::PopState as u32, container, state_type, catalog).end();
            }
            Event::Pop { container, state_type, site, data, call } => {
                self.pop_with((container, state_type, site), data, call, catalog)
            }
            Event::LinkStart(arrow, records) => {
                self.link(RecordKind::StartLink, arrow, records, catalog)
            }
            Event::LinkEnd(arrow, records) => {
                self.link(RecordKind::EndLink, arrow, records, catalog)
            }
            _ => self.write(event, catalog),
        }
        self.flush_if_full()
    }

    fn batch(&mut self, catalog: &Catalog, batch: &[Transition]) -> io::Result<()> {
        self.write_batch(catalog, batch)
    }
}

impl Format for Writer {
    fn finish(mut self: Box<Self>, _: &mut Counts, findings: &mut Findings) -> io::Result<Staged> {
        // Of what begins at a file's last instant, `pj_dump` lists only the first of each container
        // and type. So the root ends a moment later.
        let ends_later = self.destroys && self.begun_now > 1;
        if ends_later {
            self.now = self.lines.times.after(self.now);
        }
        // `pj_dump` takes a file to end at the time of its last record, and at 0 if that has none.
        if ends_later || self.may_end_with_note {
            self.destroy(ContainerId::ROOT);
        }
        self.flush()?;
        if let Some((count, first)) = self.lines.altered {
            let describe = || format!("{first} doesn't fit the Paje format, and was changed");
            findings.add_many(ProblemKind::AlteredOutput, SiteId::UNKNOWN, count, describe);
        }
        Ok(self.staged)
    }
}
