//! Takes another writer's events as they come: notes its processes and threads, and puts the events
//! aside to be sorted.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use instr_trace::model::{ContainerId, Note, Omission, OmissionKind, built_in};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::event::{Arg, Nanos, TraceEvent, text};
use super::lanes::{Item, Lanes, Slice, Span};
use super::pairing::{self, Edge, EdgeKind, Unpaired};
use crate::input::ReadError;
use crate::input::builder::{Builder, Place};
use crate::input::sorted::Sorted;
use crate::units::Count;

/// An index into the rows.
pub type RowId = usize;

/// A part of a process.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Part {
    /// The process itself, which has the counters.
    Whole,
    Thread(String),
    /// Holds the asynchronous slices, which belong to no thread.
    Async,
}

struct Row {
    /// A process is its own.
    process: RowId,
    part: Part,
    name: String,
    /// From its first event to its last.
    used: Option<[Nanos; 2]>,
    /// The start and the end of the whole slice that was listed last.
    last_whole: Option<[Nanos; 2]>,
}

#[derive(Default)]
pub struct Threads {
    rows: Vec<Row>,
    index: FxHashMap<(String, Part), RowId>,
    /// How many events have come.
    count: i64,
    /// How many more whole slices have followed one inside them than one around them.
    outer_last_votes: i64,
    edges: Sorted<Edge>,
    items: Sorted<Item>,
}

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

/// What the events of one asynchronous operation or one flow share. An `id2` may be local to its
/// process.
fn identity(event: &TraceEvent) -> u64 {
    let (id, process) = match (&event.id2["local"], &event.id2["global"]) {
        (Value::Null, Value::Null) => (&event.id, &Value::Null),
        (Value::Null, global) => (global, &Value::Null),
        (local, _) => (local, &event.pid),
    };
    hash((event.category(), [id, process, &event.scope].map(text)))
}

/// Whether a slice is a writer's own sum, which would count the time of others twice: clang's
/// totals, and the span of PyTorch's profiler.
fn is_total(event: &TraceEvent) -> bool {
    let has_mean = || event.args.0.iter().any(|(name, _)| name == "avg ms");
    event.name().starts_with("Total ") && has_mean()
        || event.name().starts_with("PyTorch Profiler") && event.category() == "Trace"
}

impl Threads {
    fn row(&mut self, event: &TraceEvent, part: Part) -> RowId {
        let key = (text(&event.pid).into_owned(), part);
        if let Some(&row) = self.index.get(&key) {
            return row;
        }
        let named = |word, id: &Value| match id {
            Value::String(name) if name.parse::<i64>().is_err() && !name.is_empty() => name.clone(),
            _ => format!("{word} {}", text(id)).trim_end().into(),
        };
        let (process, name) = match key.1 {
            Part::Whole => (self.rows.len(), named("process", &event.pid)),
            Part::Thread(_) => (self.row(event, Part::Whole), named("thread", &event.tid)),
            Part::Async => (self.row(event, Part::Whole), "async".into()),
        };
        self.rows.push(Row { process, part: key.1.clone(), name, used: None, last_whole: None });
        *self.index.entry(key).or_insert(self.rows.len() - 1)
    }

    fn cover(&mut self, row: RowId, [start, end]: [Nanos; 2]) {
        for row in [row, self.rows[row].process] {
            let [first, last] = self.rows[row].used.get_or_insert([start, end]);
            (*first, *last) = (start.min(*first), end.max(*last));
        }
    }

    /// Where a whole slice sorts among those with the same start and end, the outer first. Some writers
    /// list a slice when it begins and others when it ends, which the slices so far tell.
    fn order_of_whole(&mut self, row: RowId, slice: [Nanos; 2]) -> i64 {
        let encloses =
            |[start, end]: [Nanos; 2], inner: [Nanos; 2]| start < inner[0] && inner[1] < end;
        if let Some(last) = self.rows[row].last_whole.replace(slice) {
            self.outer_last_votes +=
                i64::from(encloses(slice, last)) - i64::from(encloses(last, slice));
        }
        if self.outer_last_votes > 0 { -self.count } else { self.count }
    }

    fn take_name(&mut self, event: &TraceEvent, part: Part) -> io::Result<()> {
        if let Some((_, Arg::Text(name))) = event.args.0.iter().find(|(key, _)| key == "name")
            && !name.trim().is_empty()
        {
            let row = self.row(event, part);
            self.rows[row].name = name.trim().into();
        }
        Ok(())
    }

    pub fn take(&mut self, mut event: TraceEvent, line: u64) -> io::Result<()> {
        let thread = Part::Thread(text(&event.tid).into());
        let part = match (event.phase(), &*event.name()) {
            ("M", "process_name") => return self.take_name(&event, Part::Whole),
            ("M", "thread_name") => return self.take_name(&event, thread),
            ("X", _) if is_total(&event) => return Ok(()),
            ("i" | "I", _) if event.s == "p" || event.s == "g" => Part::Whole,
            ("X" | "B" | "E" | "i" | "I" | "R" | "s" | "t" | "f", _) => thread,
            ("b" | "e" | "n" | "S" | "F", _) => Part::Async,
            ("C", _) => Part::Whole,
            _ => return Ok(()),
        };
        let (row, time) = (self.row(&event, part), event.time);
        self.cover(row, [time, time + event.duration.unwrap_or(0)]);
        self.count += 1;
        let args = std::mem::take(&mut event.args.0);
        let span = Span { start: time, end: time, order: self.count };
        let name = event.name().into_owned();
        let edge = |kind, id, args| Edge { kind, row, id, name: name.clone(), args, line };
        if !event.bind_id.is_null() && matches!(event.phase(), "X" | "B" | "i" | "I") {
            let kind = match (event.flow_in == true, event.flow_out == true) {
                (true, true) => EdgeKind::FlowStep,
                (false, true) => EdgeKind::FlowStart,
                _ => EdgeKind::FlowEnd,
            };
            self.edges.add(span, &edge(kind, hash(text(&event.bind_id)), Vec::new()))?;
        }
        let (kind, id) = match (event.phase(), event.duration) {
            ("X", duration) => {
                let slice = Slice { row, group: 0, name, args: [args, Vec::new()] };
                let Some(end) = duration.map(|duration| time + duration) else {
                    return self.edges.add(span, &Edge::of_unended(slice, line));
                };
                let order = self.order_of_whole(row, [time, end]);
                return self.items.add(Span { end, order, ..span }, &Item::Slice(slice));
            }
            ("C", _) => {
                for (series, value) in &args {
                    let Some(value) = value.number() else { continue };
                    let is_only = args.len() == 1 && (series == "value" || *series == name);
                    let words =
                        [name.as_str(), &*text(&event.id), if is_only { "" } else { series }];
                    let name =
                        Vec::from_iter(words.into_iter().filter(|it| !it.is_empty())).join(" ");
                    self.items.add(span, &Item::Counter { row, name, value })?;
                }
                return Ok(());
            }
            ("B", _) => (EdgeKind::Begin, row as u64),
            ("E", _) => (EdgeKind::End, row as u64),
            ("b", _) => (EdgeKind::AsyncBegin, hash((row, identity(&event)))),
            ("e", _) => (EdgeKind::AsyncEnd, hash((row, identity(&event)))),
            ("S", _) => (EdgeKind::AsyncBegin, hash((row, &name, identity(&event)))),
            ("F", _) => (EdgeKind::AsyncEnd, hash((row, &name, identity(&event)))),
            ("s", _) => (EdgeKind::FlowStart, hash((&name, identity(&event)))),
            ("t", _) => (EdgeKind::FlowStep, hash((&name, identity(&event)))),
            ("f", _) => (EdgeKind::FlowEnd, hash((&name, identity(&event)))),
            _ => return self.items.add(span, &Item::Instant { row, name, args }),
        };
        self.edges.add(span, &edge(kind, id, args))
    }

    /// Passes all events on. `is_closed` says whether the writer has finished the file.
    pub fn finish(
        mut self,
        is_closed: bool,
        builder: &mut Builder<'_, '_>,
    ) -> Result<(), ReadError> {
        let times = || self.rows.iter().filter_map(|row| row.used).flatten();
        let Some((origin, end)) = times().min().zip(times().max()) else {
            let reason = "it has no slice, instant or counter, and instr doesn't read samples";
            // Skipped events are the likelier cause, and the builder names the first.
            return match builder.tracks.log.repairs.total() {
                0 => Err(ReadError::NoEvents(Some(reason.into()))),
                _ => Ok(()),
            };
        };
        let edges = std::mem::take(&mut self.edges);
        let Unpaired { unended, unbegun } =
            pairing::pair(edges, end, &mut self.items, &mut builder.tracks.log)?;
        unended.iter().for_each(|&row| self.cover(row, [end; 2]));
        if unbegun > 0 {
            let slices = Count(unbegun, "asynchronous slice");
            let sentence = format!("{slices} began before the recording, which doesn't say when.");
            builder
                .tracks
                .note(Note::Omission(Omission { kind: OmissionKind::Snapshot, sentence }));
        }
        if !unended.is_empty() {
            let slices = Count(unended.len() as u64, "slice");
            let (kind, start) = match is_closed {
                true => (OmissionKind::Snapshot, "The recording stopped"),
                false => (OmissionKind::CutShort, "The run was cut short"),
            };
            let sentence = format!("{start} with {slices} open. They end with the trace.");
            builder.tracks.note(Note::Omission(Omission { kind, sentence }));
        }

        let seconds = |time: Nanos| time.abs_diff(origin) as f64 / 1e9;
        let mut containers = vec![ContainerId::ROOT; self.rows.len()];
        let used = self.rows.iter().enumerate().filter_map(|(id, row)| Some((id, row, row.used?)));
        for (id, row, [first, _]) in used.clone() {
            let type_name = match row.part {
                Part::Whole => "PROCESS",
                Part::Thread(_) => built_in::THREAD,
                Part::Async => "ASYNC",
            };
            let place = Place { time: seconds(first), container: containers[row.process] };
            containers[id] = builder.create(place, type_name, &row.name)?;
        }
        builder.tracks.log.line = 0;
        let mut lanes = Lanes::new(&containers, origin);
        let mut items = self.items.finish()?;
        while let Some((key, item)) = items.next()? {
            lanes.take(key.into(), item, builder)?;
        }
        lanes.finish(builder)?;
        used.rev().try_for_each(|(id, _, [_, last])| {
            builder.destroy(Place { time: seconds(last), container: containers[id] })
        })
    }
}
