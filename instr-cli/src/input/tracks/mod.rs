//! Keeps the promises of [`Consumer`], whatever the file says, and counts.
//!
//! A track is what one container has of one type: a stack of states, a variable, or the times of
//! its events or links.

mod last_instant;
mod links;
mod variables;

use instr_core::__private::tools::{Catalog, ContainerId, Data, IdVec, TypeId, ValueId};
use rustc_hash::FxHashMap;

pub(super) use links::{Half, Side};

use super::repair::{Log, Quoted};
use super::{Consumer, Counts, Item, Limit, Reading, Refusal, RepairKind};
use last_instant::Begun;
use links::Links;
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

#[derive(Default)]
struct Life {
    is_alive: bool,
    depth: usize,
    created: f64,
    /// When the last of its children ended.
    childless: Option<f64>,
    children: Vec<ContainerId>,
    tracks: Vec<TrackId>,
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
        let root = Life { is_alive: true, created: f64::MIN, ..Life::default() };
        Self {
            catalog: Catalog::new(),
            links: Links::new(log.is_thorough()),
            log,
            consumer,
            counts: Counts { containers: 1, ..Counts::default() },
            lives: IdVec::from_iter([root]),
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

    pub fn is_alive(&self, container: ContainerId) -> bool {
        self.lives.get(container).is_some_and(|life| life.is_alive)
    }

    /// Starts the life of a container of the catalog, whose parent is alive or is the root.
    pub fn create(&mut self, time: f64, container: ContainerId) -> Result<(), Refusal> {
        let parent = self.lives.grow_to(self.catalog.containers[container].parent);
        parent.children.push(container);
        let depth = parent.depth + 1;
        if depth > Limit::ContainerDepth.most() {
            return Err(self.log.past(Limit::ContainerDepth));
        }
        *self.lives.grow_to(container) =
            Life { is_alive: true, depth, created: time, ..Life::default() };
        self.counts.containers += 1;
        self.emit(time, &Item::Create(container))
    }

    /// Ends a container with all that is open in it, and not before the last of that.
    pub fn destroy(&mut self, time: f64, container: ContainerId) -> Result<(), Refusal> {
        self.cover(time);
        if !self.is_alive(container) {
            return Ok(());
        }
        let last = self.close(time, container)?;
        if last > time {
            let name = Quoted(&self.catalog.containers[container].name);
            self.log.add(
                RepairKind::TimeGoesBack,
                format_args!(
                    "{name} is destroyed at {time}, but is used until {last}; it ends then"
                ),
            );
        }
        Ok(())
    }

    /// Returns the time of the last record of the container and of what lived on in it.
    fn close(&mut self, time: f64, container: ContainerId) -> Result<f64, Refusal> {
        let life = &mut self.lives[container];
        life.is_alive = false;
        let (children, tracks) =
            (std::mem::take(&mut life.children), std::mem::take(&mut life.tracks));
        let mut last = life.created;
        for child in children {
            if self.is_alive(child) {
                last = last.max(self.close(time, child)?);
            }
        }
        for &track in &tracks {
            self.release_all(track)?;
            last = last.max(self.track(track).latest);
        }
        let end = last.max(self.lives[container].childless.unwrap_or(time)).max(time);
        for track in tracks {
            self.reset(end, track)?;
            self.track(track).is_open = false;
        }
        if container != ContainerId::ROOT {
            let parent = &mut self.lives[self.catalog.containers[container].parent];
            parent.childless = Some(parent.childless.map_or(end, |earlier| earlier.max(end)));
            self.emit(end, &Item::Destroy(container))?;
        }
        Ok(last)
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

    #[inline]
    pub fn push(
        &mut self,
        time: f64,
        id: TrackId,
        value: ValueId,
        extra: Option<Data<'_>>,
    ) -> Result<(), Refusal> {
        let time = self.advance(time, id);
        let track = self.track(id);
        track.depth += 1;
        track.begun.add(time);
        let container = track.container;
        if track.depth as usize > Limit::StateDepth.most() {
            return Err(self.log.past(Limit::StateDepth));
        }
        self.counts.states += 1;
        self.emit(time, &Item::Push { container, value, extra })
    }

    #[inline]
    pub fn pop(&mut self, time: f64, id: TrackId, extra: Option<Data<'_>>) -> Result<(), Refusal> {
        let Track { container, kind: state_type, depth, .. } = *self.track(id);
        if depth == 0 {
            let name = self.describe(id);
            self.log.add(
                RepairKind::PopWithoutPush,
                format_args!("no state is open in {name}; the record is skipped"),
            );
            return Ok(());
        }
        self.track(id).depth -= 1;
        let time = self.advance(time, id);
        self.emit(time, &Item::Pop { container, state_type, extra })
    }

    /// Pops every state, and returns the time at which it did.
    pub fn reset(&mut self, time: f64, id: TrackId) -> Result<f64, Refusal> {
        let time = self.advance(time, id);
        self.cover(time);
        while self.track(id).depth > 0 {
            self.pop(time, id, None)?;
        }
        Ok(time)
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
