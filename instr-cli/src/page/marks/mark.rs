//! What the timeline draws, and how neighbours are merged when there are too many.

use std::fmt::Write;

use instr_trace::model::{Catalog, ContainerId, Data, FieldValue, SiteId, ValueId, WaitKind};
use serde::Serialize;

/// Something with a place in time.
pub trait Mark: Sized {
    fn start(&self) -> f64;

    /// It may be merged with others if this lies in the same stretch of time as its start.
    fn reach(&self) -> f64 {
        self.start()
    }

    /// Replaces neighbours, which are in time order, with fewer that look the same from afar.
    fn merge(run: &mut Vec<Self>);
}

/// Extra data as the script reads it: names and values in turn, each ended by a NUL.
#[derive(Default, PartialEq, Eq, Hash, Serialize)]
pub struct Extra(Box<str>);

impl Extra {
    /// `text` is a buffer to use.
    pub fn with(self, data: Option<Data<'_>>, catalog: &Catalog, text: &mut String) -> Self {
        let Some(data) = data else { return self };
        let add = |text: &mut String, part: &str| match part.contains('\0') {
            true => text.push_str(&part.replace('\0', "\u{fffd}")),
            false => text.push_str(part),
        };
        text.clear();
        text.push_str(&self.0);
        for (field, value) in catalog.layouts[data.layout].fields.iter().zip(data.values) {
            if *value != FieldValue::None {
                add(text, &field.name);
                text.push('\0');
                match value {
                    FieldValue::Text(value) => add(text, value),
                    number => _ = write!(text, "{number}"),
                }
                text.push('\0');
            }
        }
        Self(text.as_str().into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// What only some kinds of span have.
#[derive(Clone, Copy, Default)]
pub enum Detail {
    #[default]
    None,
    /// Where in the program a state comes from.
    Site(SiteId),
    /// What a wait is for.
    Cause(WaitKind, ContainerId),
}

/// Whether a mark is as the trace has it. Merged states of different values form one aggregate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merging {
    Exact,
    /// It is the first mark of an aggregate, or the only one.
    First,
    Later,
}

/// A state, a wait, a link or an event.
pub struct Span {
    pub start: f64,
    pub end: f64,
    pub value: ValueId,
    pub extra: Extra,
    pub detail: Detail,
    /// How many it stands for. In the trace itself, a run of failed polls is one state.
    pub count: u64,
    pub merging: Merging,
}

impl Span {
    pub fn new(start: f64, end: f64, value: ValueId) -> Self {
        let (extra, detail) = Default::default();
        Self { start, end, value, extra, detail, count: 1, merging: Merging::Exact }
    }

    /// Keeps the first of each value, and lets `absorb` add each later one to it.
    fn merge_by_value(run: &mut Vec<Self>, absorb: impl Fn(&mut Self, &Self)) {
        run.sort_by_key(|span| span.value);
        run.dedup_by(|later, first| {
            let is_alike = later.value == first.value;
            if is_alike {
                absorb(first, later);
                first.count += later.count;
                (first.extra, first.detail) = Default::default();
                first.merging = Merging::First;
            }
            is_alike
        });
        run.sort_by(|a, b| a.start.total_cmp(&b.start));
    }
}

/// Links and events are merged into the first of their value.
impl Mark for Span {
    fn start(&self) -> f64 {
        self.start
    }

    fn merge(run: &mut Vec<Self>) {
        Self::merge_by_value(run, |_, _| {});
    }
}

/// A span that takes up its lane: a state or a wait.
pub struct State(pub Span);

impl Mark for State {
    fn start(&self) -> f64 {
        self.0.start
    }

    fn reach(&self) -> f64 {
        self.0.end
    }

    /// Each value keeps its total time, and together they reach from the first start to the last end.
    fn merge(run: &mut Vec<Self>) {
        let (before, start, end) = (run.len(), run[0].0.start, run[run.len() - 1].0.end);
        if before <= 2 {
            return;
        }
        let mut spans: Vec<Span> = run.drain(..).map(|state| state.0).collect();
        Span::merge_by_value(&mut spans, |first, later| first.end += later.end - later.start);
        if let [only] = &mut spans[..]
            && only.end < end
        {
            // It takes two marks to reach both ends.
            let (count, half) = (only.count / 2, (only.end - only.start) / 2.0);
            let last = Span { count, ..Span::new(end - half, end, only.value) };
            (only.count, only.end) = (only.count - count, only.start + half);
            spans.push(last);
        }
        if spans.len() < before {
            let busy: f64 = spans.iter().map(|span| span.end - span.start).sum();
            let gap = (end - start - busy).max(0.0) / (spans.len() - 1).max(1) as f64;
            let (mut next, mut merging) = (start, Merging::First);
            for span in &mut spans {
                (span.start, span.end) = (next, (next + (span.end - span.start)).min(end));
                span.merging = std::mem::replace(&mut merging, Merging::Later);
                next = (span.end + gap).min(end);
            }
        }
        run.extend(spans.into_iter().map(Self));
    }
}

/// What a variable is from `start` on.
pub struct Level {
    pub start: f64,
    pub level: f64,
    /// How many it stands for.
    pub count: u64,
}

impl Mark for Level {
    fn start(&self) -> f64 {
        self.start
    }

    /// The least and the greatest stay, and the last, which may hold for long.
    fn merge(run: &mut Vec<Self>) {
        let numbers = || (0..run.len()).filter(|&index| run[index].level.is_finite());
        let by_level = |a: &usize, b: &usize| run[*a].level.total_cmp(&run[*b].level);
        let kept = [numbers().min_by(by_level), numbers().max_by(by_level), Some(run.len() - 1)];
        let (mut index, mut dropped, mut start) = (0, 0, Some(run[0].start));
        run.retain_mut(|point| {
            let is_kept = kept.contains(&Some(index));
            index += 1;
            if !is_kept {
                dropped += point.count;
                return false;
            }
            point.start = start.take().unwrap_or(point.start);
            point.count += std::mem::take(&mut dropped);
            true
        });
    }
}
