//! Packs marks into columns of small whole numbers, which deflate well.

use instr_trace::model::{Catalog, Color, TypeId, TypeKind, ValueId};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::marks::{Extra, Level, Span};

/// A browser's strings hold about 500 MB, and the whole document passes through one.
pub const MOST_EXTRA_BYTES: usize = 64 << 20;

/// A container's place among the rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Row(pub u32);

/// Times are written as whole numbers of ticks, which the script's numbers hold exactly.
#[derive(Clone, Copy, Serialize)]
pub struct TicksPerSecond(f64);

impl TicksPerSecond {
    /// The least power of ten that keeps `times` exact, down to a nanosecond or a billionth of the
    /// trace, and as far as 51 bits go.
    pub fn keeping(times: impl Iterator<Item = f64>, start: f64, end: f64) -> Self {
        let fitting = (2f64.powi(51) / start.abs().max(end.abs())).log10().floor();
        let wanted = (9.0 - (end - start).log10()).ceil().clamp(9.0, 22.0);
        let most = fitting.min(wanted) as i32;
        let mut digits = most.min(0);
        let mut scale = 10f64.powi(digits);
        for time in times {
            while digits < most && (time * scale).round() / scale != time {
                digits += 1;
                scale *= 10.0;
            }
        }
        Self(scale)
    }

    fn ticks(self, seconds: f64) -> i64 {
        (seconds * self.0).round() as i64
    }
}

/// All marks of one kind, track after track. `PackedTable` in `script/trace.js` has the columns.
#[derive(Default, Serialize)]
pub struct Table {
    tracks: Vec<(Row, Row, usize)>,
    steps: Vec<i64>,
    lengths: Vec<i64>,
    values: Vec<u32>,
    extras: Vec<u32>,
    merged: Vec<u64>,
    levels: Vec<f64>,
    #[serde(skip)]
    latest: i64,
}

/// An entry of the legend.
#[derive(Serialize)]
pub struct Value<'a> {
    kind: &'static str,
    name: &'a str,
    #[serde(rename = "type")]
    type_name: &'a str,
    color: Option<[u8; 3]>,
    count: u64,
    seconds: f64,
}

/// Fills tables, and numbers the values and the extra data that they name.
pub struct Packer<'a> {
    catalog: &'a Catalog,
    rate: TicksPerSecond,
    /// A variable has a type and no value.
    numbers: FxHashMap<(TypeId, Option<ValueId>), u32>,
    values: Vec<Value<'a>>,
    extras: FxHashMap<Extra, u32>,
    extra_bytes: usize,
}

impl<'a> Packer<'a> {
    pub fn new(catalog: &'a Catalog, rate: TicksPerSecond) -> Self {
        let extras = FxHashMap::from_iter([(Extra::default(), 0)]);
        let numbers = FxHashMap::default();
        Self { catalog, rate, numbers, values: Vec::new(), extras, extra_bytes: 0 }
    }

    pub fn add_spans(
        &mut self,
        table: &mut Table,
        [from, to]: [Row; 2],
        spans: impl ExactSizeIterator<Item = Span>,
    ) {
        table.tracks.push((from, to, spans.len()));
        for span in spans {
            let value = self.number(self.catalog.values[span.value].owner, Some(span.value));
            self.add(table, value, [span.start, span.end], span.merged, span.extra);
        }
    }

    /// The last level holds until `end`.
    pub fn add_levels(
        &mut self,
        table: &mut Table,
        row: Row,
        kind: TypeId,
        points: &[Level],
        end: f64,
    ) {
        table.tracks.push((row, row, points.len()));
        let value = self.number(kind, None);
        for (index, point) in points.iter().enumerate() {
            let end = points.get(index + 1).map_or(end.max(point.start), |next| next.start);
            self.add(table, value, [point.start, end], point.merged, Extra::default());
            table.levels.push(point.level);
        }
    }

    pub fn has_all_extras(&self) -> bool {
        self.extra_bytes <= MOST_EXTRA_BYTES
    }

    pub fn finish(self) -> (Vec<Value<'a>>, Vec<Extra>) {
        let mut extras: Vec<_> = self.extras.into_iter().collect();
        extras.sort_unstable_by_key(|(_, number)| *number);
        (self.values, extras.into_iter().map(|(extra, _)| extra).collect())
    }

    fn add(&mut self, table: &mut Table, value: u32, times: [f64; 2], merged: u64, extra: Extra) {
        let [start, end] = times.map(|seconds| self.rate.ticks(seconds));
        table.steps.push(start - std::mem::replace(&mut table.latest, start));
        table.lengths.push(end - start);
        table.values.push(value);
        table.extras.push(self.extra_number(extra));
        table.merged.push(merged);
        self.values[value as usize].count += merged.max(1);
        self.values[value as usize].seconds += times[1] - times[0];
    }

    fn extra_number(&mut self, extra: Extra) -> u32 {
        if let Some(&number) = self.extras.get(&extra) {
            return number;
        }
        self.extra_bytes += extra.as_str().len();
        if !self.has_all_extras() {
            return 0;
        }
        let number = self.extras.len() as u32;
        self.extras.insert(extra, number);
        number
    }

    fn number(&mut self, kind: TypeId, value: Option<ValueId>) -> u32 {
        *self.numbers.entry((kind, value)).or_insert_with(|| {
            let owner = &self.catalog.types[kind];
            let value = value.map(|value| &self.catalog.values[value]);
            let (name, color) = value.map_or((&owner.name, owner.color), |it| (&it.name, it.color));
            self.values.push(Value {
                kind: match owner.kind {
                    TypeKind::State => "states",
                    TypeKind::Link => "links",
                    TypeKind::Event => "events",
                    _ => "variables",
                },
                name,
                type_name: &owner.name,
                color: chosen_color(name, color),
                count: 0,
                seconds: 0.0,
            });
            self.values.len() as u32 - 1
        })
    }
}

/// `None` for what writers put where nobody chose a colour: SimGrid's white and grey, and our own
/// hash of the name. Those are hard to tell apart.
fn chosen_color(name: &str, color: Color) -> Option<[u8; 3]> {
    // Files round their colours.
    let is_near = |Color(other)| color.0.iter().zip(other).all(|(a, b)| (a - b).abs() < 0.006);
    let defaults = [Color([1.0; 3]), Color([0.5; 3]), Color::for_name(name)];
    (!defaults.into_iter().any(is_near)).then(|| color.0.map(|part| (part * 255.0).round() as u8))
}
