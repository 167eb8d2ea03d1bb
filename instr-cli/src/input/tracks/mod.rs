//! Keeps the promises of [`Consumer`], whatever the file says, and counts.
//!
//! A track is what one container has of one type: a stack of states, a variable, or the times of
//! its events or links.

mod last_instant;
mod links;
mod lives;
mod states;
mod variables;

use instr_trace::model::{Catalog, ContainerId, Data, IdVec, TypeId, ValueId};
use instr_trace::report::Counts;
use rustc_hash::FxHashMap;

pub(super) use links::{Half, Side};

use super::repair::Log;
use super::text::Quoted;
use super::{Consumer, Item, Reading, Refusal, RepairKind};
use last_instant::Begun;
use links::Links;
use lives::Life;
use variables::Variable;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TrackId(u32);

struct Track {
    container: ContainerId,
    kind: TypeId,
    /// Whether its container is alive.
    is_open: bool,
    depth: u32,
    latest: f64,
    begun: Begun,
    variable: Option<Box<Variable>>,
}

pub(super) struct Tracks<'a, 'log> {
    pub catalog: Catalog,
    pub log: Log<'log>,
    consumer: &'a mut dyn Consumer,
    counts: Counts,
    lives: IdVec<ContainerId, Life>,
    tracks: Vec<Track>,
    index: FxHashMap<(ContainerId, TypeId), TrackId>,
    links: Links,
    start: f64,
    end: f64,
}

impl<'a, 'log> Tracks<'a, 'log> {
    pub fn new(consumer: &'a mut dyn Consumer, log: Log<'log>) -> Self {
        Self {
            catalog: Catalog::new(),
            links: Links::new(log.is_thorough()),
            log,
            consumer,
            counts: Counts::default(),
            lives: IdVec::from_iter([Life::of_root()]),
            tracks: Vec::new(),
            index: FxHashMap::default(),
            start: f64::INFINITY,
            end: f64::NEG_INFINITY,
        }
    }

    #[inline]
    fn emit(&mut self, time: f64, item: &Item<'_>) -> Result<(), Refusal> {
        self.cover(time);
        Ok(self.consumer.take(&self.catalog, time, item)?)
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
    pub fn track_of(&mut self, container: ContainerId, kind: TypeId) -> TrackId {
        *self.index.entry((container, kind)).or_insert_with(|| {
            let (id, life) = (TrackId(self.tracks.len() as u32), self.lives.grow_to(container));
            life.tracks.push(id);
            self.tracks.push(Track {
                container,
                kind,
                is_open: life.is_alive,
                depth: 0,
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
    ) -> Result<(), Refusal> {
        let Track { container, latest, .. } = *self.track(id);
        if time < latest {
            self.went_back(self.log.line, id, [latest, time], "the event keeps its time");
        }
        self.track(id).latest = latest.max(time);
        self.track(id).begun.add(time);
        self.counts.events += 1;
        self.emit(time, &Item::Instant { container, value, extra })
    }

    /// Ends what is still open at the latest time of the trace.
    pub fn finish(mut self) -> Result<Reading, Refusal> {
        if self.is_empty() {
            self.cover(0.0);
        }
        self.close(self.end, ContainerId::ROOT)?;
        self.report_half_links();
        let Self { catalog, counts, log, start, end, .. } = self;
        Ok(Reading { catalog, counts, repairs: log.repairs, start, end })
    }
}
