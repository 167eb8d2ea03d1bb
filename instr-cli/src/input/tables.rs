//! Reads a folder of Parquet tables, or only the part of it that is needed.

use std::io;
use std::path::Path;

use instr_trace::formats::parquet::{self, Choice, Facts};
use instr_trace::model::{
    Catalog, ContainerId, Event, LayoutId, Note, Omission, OmissionKind, Time,
};
use instr_trace::order::Sink;

use super::dialect::Writer;
use super::repair::Log;
use super::tracks::{Ending, Side, Tracks};
use super::{Guesses, ReadError, ReadOptions, Reading, RepairKind, Window};
use crate::terminal;

// The facts that a conversion adds to the table `trace`.
const WAITS_INFERRED: &str = "waits_inferred";
const CLOSED: &str = "closed";
const UNMATCHED_COLLECTIVES: &str = "unmatched_collectives";
const INFERRED_COLLECTIVES: &str = "inferred_collectives";
const INCOMPLETE_LINKS: &str = "incomplete_links";
const TIME_UNIT_OF: &str = "time_unit_of";

/// What the tables must say of a trace that was read with its waits, besides its events and notes.
pub fn facts_of(Reading { is_closed, guesses, .. }: &Reading) -> Facts {
    let facts = [
        (WAITS_INFERRED, true.to_string()),
        (CLOSED, is_closed.to_string()),
        (UNMATCHED_COLLECTIVES, guesses.unmatched_collectives.to_string()),
        (INFERRED_COLLECTIVES, guesses.inferred_collectives.to_string()),
        (INCOMPLETE_LINKS, guesses.incomplete_links.to_string()),
    ];
    let unit = guesses.unit_of.map(|writer| (TIME_UNIT_OF, writer.into()));
    facts.into_iter().chain(unit).map(|(key, value)| (key.into(), value)).collect()
}

/// A folder whose index and definitions have been read. Threads may share it.
pub struct Tables {
    tables: Box<parquet::Tables>,
    /// The containers that [`Source::read`](super::Source::read) needs. `None` stands for all.
    pub containers: Option<Vec<ContainerId>>,
    /// The stretch of time that it needs, if it doesn't cut the trace to a window itself.
    pub window: Window,
}

impl Tables {
    pub fn open(folder: &Path) -> Result<Self, ReadError> {
        let tables = Box::new(parquet::Tables::open(folder)?);
        Ok(Self { tables, containers: None, window: Window::default() })
    }

    /// The containers, types, values and sites have these ids in every reading.
    pub fn catalog(&self) -> &Catalog {
        self.tables.catalog()
    }

    /// Reads what touches `window` on `containers`, without cutting it: the states with their waits,
    /// the events, the values of variables, and the links that start in the window and have an end on
    /// one of them. Every container is
    /// created and destroyed, and the reading describes the whole trace.
    pub fn read_part(
        &self,
        window: Window,
        containers: Option<&[ContainerId]>,
        sink: &mut dyn Sink,
    ) -> Result<Reading, ReadError> {
        let choice =
            Choice { window: window.from..=window.to, containers: containers.map(Vec::from) };
        self.play(choice, Tracks::new(sink, Log::default(), ReadOptions::default()))
    }

    /// Whether its waits have yet to be inferred, which [`read_part`](Self::read_part) doesn't do.
    pub fn lacks_waits(&self) -> bool {
        struct Discard;
        impl Sink for Discard {
            fn event(&mut self, _: &Catalog, _: Time, _: &Event<'_>) -> io::Result<()> {
                Ok(())
            }
        }
        let sink = &mut Discard;
        let mut tracks = Tracks::new(sink, Log::default(), ReadOptions::for_analysis());
        tracks.catalog = self.catalog().clone();
        self.tables.notes().iter().for_each(|note| tracks.note(note.clone()));
        tracks.begin_stored(self.tables.span(), self.fact(WAITS_INFERRED) == Some(true))
    }

    pub(super) fn read(mut self, tracks: Tracks<'_, '_>) -> Result<Reading, ReadError> {
        let Window { from, to } =
            if tracks.seconds(1.0) == 1.0 { self.window } else { Window::default() };
        let choice = Choice { window: from..=to, containers: self.containers.take() };
        terminal::while_busy("Reading the tables", || self.play(choice, tracks))
    }

    fn fact<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.tables.facts().get(key)?.parse().ok()
    }

    fn play(&self, choice: Choice, mut tracks: Tracks<'_, '_>) -> Result<Reading, ReadError> {
        let (tables, lifetimes) = (&self.tables, self.tables.lifetimes());
        tracks.catalog = tables.catalog().clone();
        tables.notes().iter().for_each(|note| tracks.note(note.clone()));
        let are_inferred = self.fact(WAITS_INFERRED) == Some(true);
        // Inference needs every call since the start.
        let infers = tracks.begin_stored(tables.span(), are_inferred);
        let choice = if infers { Choice::default() } else { choice };
        for (container, lifetime) in lifetimes.iter().skip(1) {
            tracks.create(tracks.seconds(lifetime.start), container)?;
        }
        let mut adapter = Adapter { tracks, failure: None };
        let losses = tables.read(&choice, &mut adapter);
        let Adapter { mut tracks, failure } = adapter;
        let losses = losses.map_err(|error| failure.unwrap_or(error.into()))?;
        losses.iter().for_each(|it| tracks.log.add(RepairKind::DamagedTable, format_args!("{it}")));
        if let Some(first) = losses.first() {
            let sentence = format!("Records are missing: {first}.");
            tracks.note(Note::Omission(Omission { kind: OmissionKind::LostRecords, sentence }));
        }
        for container in lifetimes.ids().rev().filter(|&id| id != ContainerId::ROOT) {
            tracks.destroy(tracks.seconds(lifetimes[container].end), container)?;
        }
        let last_pushes = lifetimes.map(|it| it.last_state.map(|time| tracks.seconds(time)));
        let mut reading = Reading { last_pushes, ..tracks.finish()? };
        reading.is_closed = self.fact(CLOSED).unwrap_or(reading.is_closed);
        if losses.is_empty() {
            reading.counts = tables.counts();
        }
        if are_inferred {
            let unit_of = self.fact::<String>(TIME_UNIT_OF).and_then(|it| Writer::named(&it));
            reading.guesses = Guesses {
                unmatched_collectives: self.fact(UNMATCHED_COLLECTIVES).unwrap_or(0),
                inferred_collectives: self.fact(INFERRED_COLLECTIVES).unwrap_or(0),
                incomplete_links: self.fact(INCOMPLETE_LINKS).unwrap_or(0),
                unit_of: unit_of.map(Writer::name),
            };
        }
        Ok(reading)
    }
}

struct Adapter<'a, 'log> {
    tracks: Tracks<'a, 'log>,
    /// Why the reading was stopped.
    failure: Option<ReadError>,
}

impl Sink for Adapter<'_, '_> {
    #[inline]
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let layouts = &mut self.tracks.catalog.layouts;
        while let Some(layout) = catalog.layouts.get(LayoutId(layouts.len() as u32)) {
            layouts.push(layout.clone());
        }
        self.take(catalog, self.tracks.seconds(time.seconds()), event).map_err(|failure| {
            self.failure = Some(failure);
            io::ErrorKind::Other.into()
        })
    }
}

impl Adapter<'_, '_> {
    #[inline]
    fn take(&mut self, catalog: &Catalog, time: f64, event: &Event<'_>) -> Result<(), ReadError> {
        let (tracks, kind_of) = (&mut self.tracks, |value| catalog.values[value].owner);
        match *event {
            Event::Push { container, value, data, .. } => {
                let track = tracks.track_of(container, kind_of(value));
                tracks.push(time, track, value, data)
            }
            Event::Pop { container, state_type, site, data, call } => {
                let (calls, dependency) = call.map_or((1, None), |it| (it.calls, it.dependency));
                let site = catalog.has_caller(site).then_some(site);
                let track = tracks.track_of(container, state_type);
                tracks.pop_call(time, track, data, Ending { calls, dependency, site })
            }
            Event::Instant { container, value, data } => {
                let track = tracks.track_of(container, kind_of(value));
                tracks.instant(time, track, value, data)
            }
            Event::Variable { container, variable, change, value, .. } => {
                let track = tracks.track_of(container, variable);
                tracks.stored_variable(time, track, change, value)
            }
            Event::LinkStart(arrow, None) => tracks.stored_link_end(time, Side::Start, arrow),
            Event::LinkEnd(arrow, None) => tracks.stored_link_end(time, Side::End, arrow),
            Event::LinkEnd(arrow, Some(records)) => tracks.stored_link(arrow, records),
            Event::Wait { container, call, .. } => tracks.stored_wait(container, call),
            _ => Ok(()),
        }
    }
}
