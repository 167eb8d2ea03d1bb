//! Packs marks into columns of small whole numbers, which deflate well.

use instr_trace::model::{Caller, SiteDef, SiteId, TypeId};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::layout::{Layout, Row};
use super::legend::ValueNumber;
use crate::page::marks::{Detail, Extra, Level, Merging, Span};

/// A browser's strings hold about 500 MB, and the whole document passes through one.
pub const MOST_EXTRA_BYTES: usize = 64 << 20;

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

/// All marks of one kind, track after track. `PackedTable` in `script/data/marks.js` has the columns.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    tracks: Vec<Track>,
    steps: Vec<i64>,
    lengths: Vec<i64>,
    values: Vec<ValueNumber>,
    #[serde(skip_serializing_if = "is_blank")]
    extras: Vec<u32>,
    /// One less than how many it stands for.
    #[serde(skip_serializing_if = "is_blank")]
    repeats: Vec<u64>,
    #[serde(skip_serializing_if = "is_blank")]
    merged: Vec<u8>,
    #[serde(skip_serializing_if = "is_blank")]
    sites: Vec<u32>,
    /// 0 is a wait whose cause was lost in merging. The kinds count from 1.
    #[serde(skip_serializing_if = "is_blank")]
    wait_kinds: Vec<u8>,
    #[serde(skip_serializing_if = "is_blank")]
    causes: Vec<Row>,
    levels: Vec<f64>,
    #[serde(skip)]
    latest: i64,
}

fn is_blank<T: Default + PartialEq>(column: &[T]) -> bool {
    column.iter().all(|cell| *cell == T::default())
}

/// Which line of the timeline, or which pair of containers, some marks belong to.
#[derive(Clone, Copy, Serialize)]
pub struct TrackKey {
    pub container: Row,
    /// Where links lead.
    pub target: Row,
    /// A lane's type, or the value of links.
    pub kind: u32,
    pub depth: usize,
}

#[derive(Serialize)]
struct Track {
    #[serde(flatten)]
    key: TrackKey,
    size: usize,
}

/// A place in the program.
#[derive(Default, Serialize)]
pub struct Site {
    function: String,
    file: String,
    line: u32,
    /// Whether it is a call of a real MPI, and not an annotated function.
    #[serde(rename = "isCaller")]
    is_caller: bool,
}

impl Site {
    fn of(site: &SiteDef) -> Option<Self> {
        let (function, is_caller) = match &site.caller {
            Caller::Function(function) => (function.as_str(), true),
            _ if site.is_real_mpi() || site.file.is_empty() => return None,
            _ => (&*site.function, false),
        };
        let (function, file) = (function.to_owned(), site.file.to_string());
        Some(Self { function, file, line: site.line, is_caller })
    }
}

/// Fills tables, and numbers the extra data and the sites that they name. Number 0 is none.
pub struct Packer {
    rate: TicksPerSecond,
    extras: FxHashMap<Extra, u32>,
    extra_bytes: usize,
    /// By the root of the run.
    site_numbers: FxHashMap<(Row, SiteId), u32>,
    sites: Vec<Site>,
}

impl Packer {
    pub fn new(rate: TicksPerSecond) -> Self {
        let extras = FxHashMap::from_iter([(Extra::default(), 0)]);
        let (site_numbers, sites) = (FxHashMap::default(), vec![Site::default()]);
        Self { rate, extras, extra_bytes: 0, site_numbers, sites }
    }

    pub fn add_spans(
        &mut self,
        table: &mut Table,
        layout: &Layout<'_>,
        key: TrackKey,
        spans: impl ExactSizeIterator<Item = Span>,
    ) {
        table.tracks.push(Track { key, size: spans.len() });
        for span in spans {
            let times = [span.start, span.end].map(|time| time + layout.shift);
            self.add(table, layout.values[span.value], times, span.count, span.merging);
            table.extras.push(self.extra_number(span.extra));
            let (site, kind, cause) = match span.detail {
                Detail::None => (0, 0, Row::default()),
                Detail::Site(site) => (self.site_number(site, layout), 0, Row::default()),
                Detail::Cause(kind, cause) => (0, kind as u8 + 1, layout.rows[cause]),
            };
            table.sites.push(site);
            table.wait_kinds.push(kind);
            table.causes.push(cause);
        }
    }

    /// The last level holds until `end`.
    pub fn add_levels(
        &mut self,
        table: &mut Table,
        layout: &Layout<'_>,
        key: TrackKey,
        (points, end): (&[Level], f64),
    ) {
        table.tracks.push(Track { key, size: points.len() });
        let value = layout.variables[TypeId(key.kind)];
        for (index, point) in points.iter().enumerate() {
            let end = points.get(index + 1).map_or(end.max(point.start), |next| next.start);
            let times = [point.start, end].map(|time| time + layout.shift);
            self.add(
                table,
                value,
                times,
                point.count,
                if point.count > 1 { Merging::First } else { Merging::Exact },
            );
            table.levels.push(point.level);
        }
    }

    pub fn has_all_extras(&self) -> bool {
        self.extra_bytes <= MOST_EXTRA_BYTES
    }

    pub fn finish(self) -> (Vec<Extra>, Vec<Site>) {
        let mut extras: Vec<_> = self.extras.into_iter().collect();
        extras.sort_unstable_by_key(|(_, number)| *number);
        (extras.into_iter().map(|(extra, _)| extra).collect(), self.sites)
    }

    fn add(
        &self,
        table: &mut Table,
        value: ValueNumber,
        times: [f64; 2],
        count: u64,
        merging: Merging,
    ) {
        let [start, end] = times.map(|seconds| self.rate.ticks(seconds));
        table.steps.push(start - std::mem::replace(&mut table.latest, start));
        table.lengths.push(end - start);
        table.values.push(value);
        table.repeats.push(count - 1);
        table.merged.push(merging as u8);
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

    fn site_number(&mut self, site: SiteId, layout: &Layout<'_>) -> u32 {
        *self.site_numbers.entry((layout.root(), site)).or_insert_with(|| {
            let site = layout.reading.catalog.sites.get(site).and_then(Site::of);
            site.map_or(0, |site| {
                self.sites.push(site);
                self.sites.len() as u32 - 1
            })
        })
    }
}
