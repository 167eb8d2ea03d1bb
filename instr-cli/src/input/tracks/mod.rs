//! Keeps the promises that [`input`](super) makes to a sink, whatever the file says, and counts.
//!
//! A track is what one container has of one type: a stack of states, a variable, or the times of
//! its events or links.

mod last_instant;
mod links;
mod lives;
mod meaning;
mod states;
mod stored;
mod variables;

use instr_trace::model::{
    Caller, Catalog, ContainerId, Data, Event, IdVec, Note, Omission, OmissionKind, Overhead, Role,
    SiteId, Stuck, Time, TypeId, ValueId,
};
use instr_trace::order::Sink;
use instr_trace::report::Counts;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use links::{Half, Side};
pub(super) use states::Ending;

use super::dialect::Writer;
use super::infer::{Guesses, Inference};
use super::repair::Log;
use super::text::Quoted;
use super::{ReadError, ReadOptions, Reading, RepairKind};
use last_instant::Begun;
use links::Links;
use lives::Life;
use meaning::Meanings;
use variables::Variable;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TrackId(u32);

struct Track {
    container: ContainerId,
    kind: TypeId,
    /// Whether its container is alive.
    is_open: bool,
    /// The open states, each with the time of its push.
    stack: SmallVec<[(ValueId, f64); 2]>,
    latest: f64,
    begun: Begun,
    variable: Option<Box<Variable>>,
}

pub(super) struct Tracks<'a, 'log> {
    pub catalog: Catalog,
    pub log: Log<'log>,
    sink: &'a mut dyn Sink,
    /// How many events it has been given.
    emitted: u64,
    meanings: Meanings,
    inference: Option<Inference>,
    /// `None` until the user or the file's writer says otherwise than seconds.
    units_per_second: Option<f64>,
    guesses: Guesses,
    omissions: Vec<Omission>,
    stuck: Vec<Stuck>,
    kept_since: Option<Time>,
    measured: Vec<ContainerId>,
    overheads: Vec<Overhead>,
    counts: Counts,
    /// The places of calls, by their numbers in the trace.
    sites: FxHashMap<u32, SiteId>,
    /// The same, by their function, file and line.
    places: FxHashMap<(Caller, String, u32), SiteId>,
    lives: IdVec<ContainerId, Life>,
    tracks: Vec<Track>,
    index: FxHashMap<(ContainerId, TypeId), TrackId>,
    /// The entry of `index` that was used last for each container.
    last_used: IdVec<ContainerId, Option<(TypeId, TrackId)>>,
    links: Links,
    start: f64,
    end: f64,
    /// The latest time of an event. A record that only destroys the root may be later.
    last_event: f64,
}

impl<'a, 'log> Tracks<'a, 'log> {
    pub fn new(sink: &'a mut dyn Sink, log: Log<'log>, options: ReadOptions) -> Self {
        Self {
            catalog: Catalog::new(),
            links: Links::new(log.is_thorough()),
            log,
            sink,
            emitted: 0,
            meanings: Meanings::default(),
            inference: options.infers_waits.then(Inference::default),
            // Dividing by 1000 is exact where multiplying by 0.001 isn't.
            units_per_second: options
                .time_unit
                .map(|unit| if unit < 1.0 { (1.0 / unit).round() } else { 1.0 / unit }),
            guesses: Guesses::default(),
            omissions: Vec::new(),
            stuck: Vec::new(),
            kept_since: None,
            measured: Vec::new(),
            overheads: Vec::new(),
            counts: Counts::default(),
            sites: FxHashMap::default(),
            places: FxHashMap::default(),
            lives: IdVec::from_iter([Life::of_root()]),
            tracks: Vec::new(),
            index: FxHashMap::default(),
            last_used: IdVec::default(),
            start: f64::INFINITY,
            end: f64::NEG_INFINITY,
            last_event: f64::NEG_INFINITY,
        }
    }

    /// A time of the file, in seconds.
    #[inline(always)]
    pub fn seconds(&self, time: f64) -> f64 {
        self.units_per_second.map_or(time, |units| time / units)
    }

    /// Takes the unit of a writer that the file has given away, unless it has one already.
    pub fn recognise(&mut self, writer: Writer) {
        if self.units_per_second.is_none() {
            self.units_per_second = Some(writer.units_per_second());
            self.guesses.unit_of = Some(writer.name());
        }
    }

    /// Keeps [`recognise`](Self::recognise) from changing the unit.
    pub fn fix_unit(&mut self) {
        self.units_per_second.get_or_insert(1.0);
    }

    /// Gives a role to the states of these names that are yet to be pushed.
    pub fn state_role(&mut self, state_type: String, state: String, role: Role) {
        self.meanings.state(state_type, state, role);
    }

    /// Takes a note that names containers and values of this catalog.
    pub fn note(&mut self, note: Note) {
        match note {
            Note::Role(value, role) => {
                let value = &self.catalog.values[value];
                self.state_role(
                    self.catalog.types[value.owner].name.clone(),
                    value.name.clone(),
                    role,
                );
            }
            Note::Omission(omission) => self.omissions.push(omission),
            Note::KeptSince(since) => {
                let since =
                    *self.kept_since.insert(Time::from_finite(self.seconds(since.seconds())));
                // No sink does anything with it that can fail.
                _ = self.sink.event(&self.catalog, since, &Event::Note(&Note::KeptSince(since)));
            }
            Note::Measured(container) => self.measured.push(container),
            Note::Overhead(overhead) => self.overheads.push(overhead),
            Note::Stuck(stuck) => {
                let since = Time::from_finite(self.seconds(stuck.since.seconds()));
                self.stuck.push(Stuck { since, ..stuck });
            }
        }
    }

    #[inline]
    fn emit(&mut self, time: f64, event: &Event<'_>) -> Result<(), ReadError> {
        self.cover(time);
        self.emitted += 1;
        self.last_event = self.last_event.max(time);
        Ok(self.sink.event(&self.catalog, Time::from_finite(time), event)?)
    }

    #[inline]
    fn cover(&mut self, time: f64) {
        if time < self.start {
            self.start = time;
        }
        if time > self.end {
            self.end = time;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.start > self.end
    }

    /// The track of a type in a container that has been created.
    #[inline]
    pub fn track_of(&mut self, container: ContainerId, kind: TypeId) -> TrackId {
        match self.last_used.get(container) {
            Some(&Some((last, id))) if last == kind => id,
            _ => {
                let id = self.look_track_up(container, kind);
                self.last_used.grow_to(container).insert((kind, id)).1
            }
        }
    }

    fn look_track_up(&mut self, container: ContainerId, kind: TypeId) -> TrackId {
        *self.index.entry((container, kind)).or_insert_with(|| {
            let (id, life) = (TrackId(self.tracks.len() as u32), self.lives.grow_to(container));
            life.tracks.push(id);
            self.tracks.push(Track {
                container,
                kind,
                is_open: life.is_alive,
                stack: SmallVec::new(),
                latest: f64::MIN,
                begun: Begun::default(),
                variable: None,
            });
            id
        })
    }

    #[inline]
    fn track(&mut self, id: TrackId) -> &mut Track {
        &mut self.tracks[id.0 as usize]
    }

    /// Whether the track's container is alive. If not, the record must be skipped.
    #[inline]
    pub fn accepts(&mut self, id: TrackId) -> bool {
        let Track { is_open, container, .. } = *self.track(id);
        if !is_open {
            let name = Quoted(&self.catalog.containers[container].name);
            self.log.add(
                RepairKind::AfterDestroy,
                format_args!("{name} is already destroyed; the record is skipped"),
            );
        }
        is_open
    }

    /// Moves the track on to `time`, or returns its own time if that is later.
    #[inline]
    fn advance(&mut self, time: f64, id: TrackId) -> f64 {
        let track = self.track(id);
        if time >= track.latest {
            track.latest = time;
            return time;
        }
        let latest = track.latest;
        self.went_back(self.log.line, id, [latest, time], "the record is moved to the later time");
        latest
    }

    #[cold]
    fn went_back(&mut self, line: u64, id: TrackId, [from, to]: [f64; 2], cure: &str) {
        let name = self.describe(id);
        self.log.add_at(
            line,
            RepairKind::TimeGoesBack,
            format_args!("from {from} to {to} in {name}; {cure}"),
        );
    }

    fn describe(&self, id: TrackId) -> String {
        let Track { container, kind, .. } = self.tracks[id.0 as usize];
        let (kind, container) = (&self.catalog.types[kind], &self.catalog.containers[container]);
        format!("{} of {}", Quoted(&kind.name), Quoted(&container.name))
    }

    pub fn instant(
        &mut self,
        time: f64,
        id: TrackId,
        value: ValueId,
        extra: Option<Data<'_>>,
    ) -> Result<(), ReadError> {
        let Track { container, latest, .. } = *self.track(id);
        if time < latest {
            self.went_back(self.log.line, id, [latest, time], "the event keeps its time");
        }
        self.track(id).latest = latest.max(time);
        self.track(id).begun.add(time);
        self.counts.events += 1;
        self.emit(time, &Event::Instant { container, value, data: extra })
    }

    /// Ends what is still open at the latest time of the trace.
    pub fn finish(mut self) -> Result<Reading, ReadError> {
        if self.is_empty() {
            self.cover(0.0);
        }
        if !self.is_alive(ContainerId::ROOT) {
            self.end = self.last_event.max(self.start);
        }
        let containers = || self.catalog.containers.ids().skip(1);
        let is_closed = containers().next().is_some() && !containers().any(|id| self.is_alive(id));
        self.close(self.end, ContainerId::ROOT)?;
        self.report_half_links();
        if self.log.repairs.counts().any(|(kind, _)| kind == RepairKind::CutShort) {
            let sentence =
                "The run was cut short, or its file was: it ends in the middle of a record.".into();
            self.omissions.insert(0, Omission { kind: OmissionKind::CutShort, sentence });
        }
        let own_counts = self.own_counts();
        let (actors, kinds) = (self.actors(), self.meanings.call_kinds(&mut self.catalog));
        let last_pushes = self.last_pushes();
        let Self {
            mut catalog,
            sink,
            mut guesses,
            counts,
            log,
            omissions,
            stuck,
            kept_since,
            measured,
            overheads,
            start,
            end,
            ..
        } = self;
        if let Some(inference) = self.inference {
            inference.run(&kinds, &actors, &mut catalog, sink, &mut guesses)?;
        }
        Ok(Reading {
            is_closed,
            catalog,
            actors,
            counts,
            own_counts,
            repairs: log.repairs,
            omissions,
            stuck,
            kept_since,
            is_clipped: false,
            last_pushes,
            measured,
            overheads,
            guesses,
            start,
            end,
        })
    }
}
