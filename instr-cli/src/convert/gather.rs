//! Joins events into whole pieces, and keeps those that are selected.

use std::collections::BTreeSet;
use std::io;

use instr_trace::model::{
    Arrow, CallEnd, Catalog, Change, ContainerId, Data, Event, IdVec, LayoutId, LinkRecords,
    SiteId, Time, TypeId, ValueId,
};
use instr_trace::order::Sink;
use instr_trace::report::Counts;
use rustc_hash::FxHashMap;

use super::extra::{Extra, pack};
use super::lifetimes::Lifetimes;
use super::piece::{Edge, Piece, Shape, Wait};
use super::selection::Selector;
use super::sorted::SortedPieces;
use super::{Format, Selection};
use crate::input::{Reading, UsedKeys};

/// Longer keys might be cut by the Paje writer, and then no longer differ.
const KEY_BYTES: usize = 200;

/// The selected part of a trace.
pub(super) struct Gathered {
    /// Each piece at its start. Unless the format is CSV, states and links are at their end too.
    pub pieces: SortedPieces,
    pub lifetimes: Lifetimes,
    /// The layouts that pieces have at each edge.
    pub layouts: BTreeSet<(Edge, LayoutId)>,
    /// How many decimals it takes to keep every time.
    pub decimals: u8,
    pub has_lasting_state: bool,
    pub is_all_left_out: bool,
}

/// An event that waits for the one that completes it.
struct Half<T> {
    what: T,
    time: f64,
    place: u64,
    extra: Vec<u8>,
}

/// The value of a variable.
#[derive(Clone, Copy)]
struct Level {
    value: f64,
    /// Whether it has had no other value for any time.
    is_first: bool,
    starts_from_zero: bool,
}

pub(super) struct Gather {
    format: Format,
    selector: Selector,
    gathered: Gathered,
    /// Twice the number of events that have come, so that the ends of links fit between them.
    place: u64,
    lives: IdVec<ContainerId, [f64; 2]>,
    stacks: FxHashMap<(ContainerId, TypeId), Vec<Half<ValueId>>>,
    variables: FxHashMap<(ContainerId, TypeId), Half<Level>>,
    keys: UsedKeys,
    /// The containers whose states go to another.
    pub moves: FxHashMap<ContainerId, ContainerId>,
}

impl Gather {
    pub fn new(format: Format, selection: Selection) -> Self {
        let gathered = Gathered {
            pieces: SortedPieces::new(),
            lifetimes: Lifetimes::default(),
            layouts: BTreeSet::new(),
            decimals: 9,
            has_lasting_state: false,
            is_all_left_out: true,
        };
        let (lives, stacks, variables, keys, moves) = Default::default();
        let selector = Selector::new(selection);
        Self { format, selector, gathered, place: 0, lives, stacks, variables, keys, moves }
    }

    fn half<T>(&self, what: T, time: f64, extra: Option<Data<'_>>) -> Half<T> {
        Half { what, time, place: self.place, extra: pack(extra) }
    }

    /// `places` are those of the piece's two edges in the input.
    fn keep(&mut self, piece: Piece<'_>, places: [u64; 2]) -> io::Result<()> {
        let gathered = &mut self.gathered;
        let is_state = matches!(piece.shape, Shape::State { .. });
        gathered.has_lasting_state |= is_state && piece.times[0] < piece.times[1];
        gathered.is_all_left_out = false;
        gathered.note_times(piece.times);
        if let Shape::Link { to, owner, .. } = piece.shape {
            gathered.lifetimes.cover(piece.container, [piece.times[0]; 2]);
            gathered.lifetimes.cover(to, [piece.times[1]; 2]);
            gathered.lifetimes.cover(owner, piece.times);
        } else {
            gathered.lifetimes.cover(piece.container, piece.times);
        }
        let edges: &[Edge] = match (self.format, piece.shape) {
            (Format::Folded, _) if !is_state => &[],
            (Format::Csv, _) => {
                for (edge, extra) in [Edge::Start, Edge::End].into_iter().zip(piece.extras) {
                    gathered
                        .layouts
                        .extend(Extra::unpack(extra).data().map(|data| (edge, data.layout)));
                }
                &[Edge::Start]
            }
            (_, Shape::State { .. } | Shape::Link { .. }) => &[Edge::Start, Edge::End],
            _ => &[Edge::Start],
        };
        edges.iter().try_for_each(|&edge| gathered.pieces.add(edge, places[edge as usize], &piece))
    }

    fn pop(
        &mut self,
        track: (ContainerId, TypeId),
        site: SiteId,
        end: Half<Option<&CallEnd>>,
    ) -> io::Result<()> {
        let Some(stack) = self.stacks.get_mut(&track) else { return Ok(()) };
        let Some(start) = stack.pop() else { return Ok(()) };
        let wait =
            end.what.and_then(|call| call.dependency).filter(|it| self.selector.has(it.cause));
        let wait = wait.and_then(|it| {
            let times = self.selector.clip([it.since, it.until].map(Time::seconds))?;
            Some(Wait { kind: it.kind as usize, cause: it.cause, times })
        });
        let calls = end.what.map_or(1, |call| call.calls);
        let shape =
            Shape::State { value: start.what, depth: stack.len() as u32, calls, wait, site };
        let whole = [start.time, end.time];
        match self.selector.clip(whole).filter(|_| self.selector.is_long_enough(whole)) {
            Some(times) => {
                let extras = [&start.extra[..], &end.extra];
                let container = self.moves.get(&track.0).copied().unwrap_or(track.0);
                self.keep(Piece { container, times, shape, extras }, [start.place, end.place])
            }
            None => Ok(()),
        }
    }

    fn end_stretch(
        &mut self,
        (container, variable): (ContainerId, TypeId),
        start: Half<Level>,
        end: f64,
    ) -> io::Result<()> {
        let Some(times) = self.selector.clip([start.time, end]) else { return Ok(()) };
        let Level { value, starts_from_zero, .. } = start.what;
        let shape = Shape::Variable { variable, value, starts_from_zero };
        self.keep(Piece { container, times, shape, extras: [&[], &[]] }, [start.place; 2])
    }

    fn link(&mut self, arrow: &Arrow, records: &LinkRecords<'_>, kind: TypeId) -> io::Result<()> {
        let (Arrow { value, from, to, number, .. }, times) =
            (*arrow, arrow.times.map(Time::seconds));
        let selector = &self.selector;
        if !(selector.has(from) && selector.has(to) && times.iter().all(|&it| selector.covers(it)))
        {
            return Ok(());
        }
        let fresh =
            (self.format == Format::Paje).then(|| self.fresh_key(records, number, kind)).flatten();
        let key = fresh.as_deref().or(records.key).unwrap_or_default();
        let extras = records.data.map(pack);
        let shape =
            Shape::Link { value, to, owner: records.owner, number, bytes: arrow.bytes(), key };
        let piece = Piece { container: from, times, shape, extras: [&extras[0], &extras[1]] };
        self.keep(piece, records.positions.map(|position| 2 * position + 1))
    }

    /// Another key for a link whose own may not be unique in a Paje file.
    fn fresh_key(&mut self, end: &LinkRecords<'_>, number: u64, kind: TypeId) -> Option<String> {
        let own = end.key.unwrap_or_default();
        let fits = (1..=KEY_BYTES).contains(&own.len())
            && !own.contains(|letter: char| letter == '"' || letter.is_control());
        if fits && !self.keys.is_full() && !self.keys.repeats((end.owner, kind, own)) {
            return None;
        }
        let mut key = String::from(if fits { own } else { "link" });
        loop {
            key = format!("{key}_{number}");
            if !self.keys.repeats((end.owner, kind, key.as_str())) {
                return Some(key);
            }
        }
    }

    pub fn finish(mut self, reading: &Reading) -> anyhow::Result<Gathered> {
        self.selector.check(reading)?;
        *self.lives.grow_to(ContainerId::ROOT) = [reading.start, reading.end];
        for (track, start) in std::mem::take(&mut self.variables) {
            let end = self.lives[track.0][1].max(start.time);
            self.end_stretch(track, start, end)?;
        }
        let Self { mut gathered, selector, lives, .. } = self;
        for (container, &life) in lives.iter().skip(1).filter(|&(id, _)| selector.has(id)) {
            if let Some(times) = selector.clip(life) {
                gathered.note_times(times);
                gathered.lifetimes.cover(container, times);
            }
        }
        gathered.lifetimes.cover_children(&reading.catalog);
        let Counts { states, links, variables, events, .. } = reading.counts;
        gathered.is_all_left_out &= states + links + variables + events > 0;
        Ok(gathered)
    }
}

impl Gathered {
    fn note_times(&mut self, times: [f64; 2]) {
        const SCALES: [(u8, f64); 3] = [(9, 1e9), (12, 1e12), (15, 1e15)];
        for time in times {
            for (decimals, scale) in SCALES {
                // Beyond 15 digits, the rest is the noise of floats.
                let scaled = time.abs() * scale;
                if scaled >= 1e15 || (scaled + 0.5) as i64 as f64 / scale == time.abs() {
                    break;
                }
                self.decimals = self.decimals.max(decimals + 3);
            }
        }
    }
}

impl Sink for Gather {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        self.place += 2;
        let (time, kind_of) = (time.seconds(), |value: ValueId| catalog.values[value].owner);
        match *event {
            Event::Create(container) => {
                self.selector.meet(container, catalog);
                self.gathered.pieces.expect_containers(catalog.containers.len());
                *self.lives.grow_to(container) = [time; 2];
            }
            Event::Destroy(container) => self.lives[container][1] = time,
            Event::Push { container, value, data, .. } if self.selector.has(container) => {
                let start = self.half(value, time, data);
                self.stacks.entry((container, kind_of(value))).or_default().push(start);
            }
            Event::Pop { container, state_type, site, data, call } => {
                self.pop((container, state_type), site, self.half(call, time, data))?;
            }
            Event::Instant { container, value, data }
                if self.selector.has(container) && self.selector.covers(time) =>
            {
                let (shape, extras) = (Shape::Instant { value }, [&pack(data)[..], &[]]);
                self.keep(Piece { container, times: [time; 2], shape, extras }, [self.place; 2])?;
            }
            Event::Variable { container, variable, change, value, .. }
                if self.selector.has(container) =>
            {
                let earlier = self.variables.remove(&(container, variable));
                let is_first =
                    earlier.as_ref().is_none_or(|it| it.what.is_first && it.time == time);
                let was_zero = earlier
                    .as_ref()
                    .is_none_or(|it| it.what.value == 0.0 || it.what.starts_from_zero);
                let level = Level {
                    value,
                    is_first,
                    starts_from_zero: is_first && was_zero && change != Change::Set,
                };
                self.variables.insert((container, variable), self.half(level, time, None));
                if let Some(start) = earlier.filter(|start| start.time < time) {
                    self.end_stretch((container, variable), start, time)?;
                }
            }
            Event::LinkEnd(arrow, Some(records)) => {
                self.link(arrow, records, kind_of(arrow.value))?
            }
            _ => {}
        }
        Ok(())
    }
}
