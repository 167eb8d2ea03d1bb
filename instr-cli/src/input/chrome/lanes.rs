//! Turns whole slices, in the order of their starts, into states that nest. A slice that overlaps
//! another without lying in it goes on a lane, and so does each concurrent asynchronous operation.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use instr_trace::model::{ContainerId, TypeKind, built_in};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::event::{ArgList, Nanos, as_fields};
use super::threads::RowId;
use crate::input::ReadError;
use crate::input::builder::{Builder, Place};
use crate::input::sorted::SortKey;
use crate::input::tracks::Side;

/// Many writers round a start and a duration to microseconds, each by itself. Slices then overlap by
/// up to this much, though they didn't.
const ROUNDING: Nanos = 1000;
/// How many of the lanes that a group occupies are tried for its next slice.
const LANES_TRIED: usize = 8;
const STATE_TYPE: &str = "STATE";

/// When something happens. Spans sort by start, then the longer first, and then by `order`.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Nanos,
    pub end: Nanos,
    pub order: i64,
}

impl From<Span> for SortKey {
    fn from(Span { start, end, order }: Span) -> Self {
        [start, !end, order]
    }
}

impl From<SortKey> for Span {
    fn from([start, end, order]: SortKey) -> Self {
        Self { start, end: !end, order }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Slice {
    pub row: RowId,
    /// Only slices of one group nest: those of a thread, or of one asynchronous operation.
    pub group: u64,
    pub name: String,
    /// The arguments of its beginning and of its end.
    pub args: [ArgList; 2],
}

#[derive(Serialize, Deserialize)]
pub enum Item {
    Slice(Slice),
    Instant {
        row: RowId,
        name: String,
        args: ArgList,
    },
    Counter {
        row: RowId,
        name: String,
        value: f64,
    },
    /// It is sorted by the time of its end.
    Link {
        rows: [RowId; 2],
        start: Nanos,
        name: String,
        args: ArgList,
    },
}

struct Lane {
    container: ContainerId,
    group: u64,
    /// The end of each open slice, with the arguments that it has there.
    open: Vec<(Nanos, ArgList)>,
}

impl Lane {
    /// How many of the open slices can hold one that lasts from `start` to `end`, if the others are
    /// about to end.
    fn depth_for(&self, start: Nanos, end: Nanos) -> Option<usize> {
        let mut depth = self.open.len();
        for &(open_end, _) in self.open.iter().rev() {
            let (overlap, excess) = (open_end.saturating_sub(start), end.saturating_sub(open_end));
            if excess <= overlap.min(ROUNDING) {
                break;
            } else if overlap > ROUNDING {
                return None;
            }
            depth -= 1;
        }
        Some(depth)
    }
}

struct Row {
    /// The first is the row's own container.
    lanes: Vec<Lane>,
    free: BTreeSet<usize>,
    occupied: FxHashMap<u64, BTreeSet<usize>>,
}

pub struct Lanes {
    rows: Vec<Row>,
    /// The file's time that becomes 0.
    origin: Nanos,
    /// When each open slice ends, with its row and its lane.
    ends: BinaryHeap<Reverse<(Nanos, RowId, usize)>>,
    links: u64,
}

impl Lanes {
    pub fn new(containers: &[ContainerId], origin: Nanos) -> Self {
        let rows = containers.iter().map(|&container| Row {
            lanes: vec![Lane { container, group: 0, open: Vec::new() }],
            free: BTreeSet::from([0]),
            occupied: FxHashMap::default(),
        });
        Self { rows: rows.collect(), origin, ends: BinaryHeap::new(), links: 0 }
    }

    fn place(&self, time: Nanos, row: RowId, lane: usize) -> Place {
        let time = time.abs_diff(self.origin) as f64 / 1e9;
        Place { time, container: self.rows[row].lanes[lane].container }
    }

    /// Ends the innermost slice of a lane.
    fn pop(
        &mut self,
        (time, row, index): (Nanos, RowId, usize),
        builder: &mut Builder<'_, '_>,
    ) -> Result<(), ReadError> {
        let place = self.place(time, row, index);
        let Row { lanes, free, occupied } = &mut self.rows[row];
        let lane = &mut lanes[index];
        let Some((_, args)) = lane.open.pop() else { return Ok(()) };
        if lane.open.is_empty() {
            free.insert(index);
            let of_group = occupied.entry(lane.group).or_default();
            if of_group.remove(&index) && of_group.is_empty() {
                occupied.remove(&lane.group);
            }
        }
        let state_type = builder.type_named(TypeKind::State, STATE_TYPE);
        builder.pop(place, state_type, &as_fields(&args))
    }

    fn end_slices(&mut self, now: Nanos, builder: &mut Builder<'_, '_>) -> Result<(), ReadError> {
        while let Some(&Reverse(due @ (end, row, lane))) = self.ends.peek()
            && end <= now
        {
            self.ends.pop();
            // A slice may have been ended early.
            if self.rows[row].lanes[lane].open.last().is_some_and(|open| open.0 == end) {
                self.pop(due, builder)?;
            }
        }
        Ok(())
    }

    /// The lane for a slice, and how many of the slices there stay open around it.
    fn choose_lane(
        &mut self,
        slice: &Slice,
        [start, end]: [Nanos; 2],
        builder: &mut Builder<'_, '_>,
    ) -> Result<(usize, usize), ReadError> {
        let own = self.place(start, slice.row, 0);
        let Row { lanes, free, occupied } = &mut self.rows[slice.row];
        let mut of_group = occupied.get(&slice.group).into_iter().flatten().take(LANES_TRIED);
        let fitting = of_group.find_map(|&lane| Some((lane, lanes[lane].depth_for(start, end)?)));
        // A thread's slice stays on the thread's own row if it can.
        let prefers_own_row = slice.group == 0 && free.contains(&0);
        if let Some(fitting) = fitting.filter(|_| !prefers_own_row) {
            return Ok(fitting);
        } else if let Some(&lane) = free.first() {
            return Ok((lane, 0));
        }
        let name = &builder.tracks.catalog.containers[own.container].name;
        let container =
            builder.create(own, built_in::LANE, &format!("{name} lane {}", lanes.len()))?;
        lanes.push(Lane { container, group: slice.group, open: Vec::new() });
        Ok((lanes.len() - 1, 0))
    }

    fn begin(
        &mut self,
        slice: Slice,
        [start, end]: [Nanos; 2],
        builder: &mut Builder<'_, '_>,
    ) -> Result<(), ReadError> {
        let (index, depth) = self.choose_lane(&slice, [start, end], builder)?;
        let Slice { row, group, name, args: [args, end_args] } = slice;
        while self.rows[row].lanes[index].open.len() > depth {
            self.pop((start, row, index), builder)?;
        }
        let Row { lanes, free, occupied } = &mut self.rows[row];
        let lane = &mut lanes[index];
        if lane.open.is_empty() {
            lane.group = group;
            free.remove(&index);
            occupied.entry(group).or_default().insert(index);
        }
        let end = lane.open.last().map_or(end, |outer| outer.0.min(end));
        lane.open.push((end, end_args));
        self.ends.push(Reverse((end, row, index)));
        let state = builder.value_named(TypeKind::State, STATE_TYPE, &name);
        builder.push(self.place(start, row, index), state, &as_fields(&args))
    }

    pub fn take(
        &mut self,
        Span { start: now, end, .. }: Span,
        item: Item,
        builder: &mut Builder<'_, '_>,
    ) -> Result<(), ReadError> {
        self.end_slices(now, builder)?;
        match item {
            Item::Slice(slice) => self.begin(slice, [now, end], builder),
            Item::Instant { row, name, args } => {
                let value = builder.value_named(TypeKind::Event, "EVENT", &name);
                builder.instant(self.place(now, row, 0), value, &as_fields(&args))
            }
            Item::Counter { row, name, value } => {
                builder.set(self.place(now, row, 0), &name, value)
            }
            Item::Link { rows: [from, to], start, name, args } => {
                self.links += 1;
                let value = builder.value_named(TypeKind::Link, "FLOW", &name);
                let (key, args) = (self.links.to_string(), as_fields(&args));
                builder.link(self.place(start, from, 0), (Side::Start, value, &key), &args)?;
                builder.link(self.place(now, to, 0), (Side::End, value, &key), &[])
            }
        }
    }

    pub fn finish(mut self, builder: &mut Builder<'_, '_>) -> Result<(), ReadError> {
        self.end_slices(Nanos::MAX, builder)
    }
}
