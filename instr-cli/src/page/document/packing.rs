//! Puts the marks of all runs into one table for each kind, in the order of the rows.

use instr_trace::model::{IdVec, Role, TypeId};
use serde::Serialize;

use super::Delivery;
use super::layout::Layout;
use super::table::{MOST_EXTRA_BYTES, Packer, Site, Table, TicksPerSecond, TrackKey};
use crate::page::marks::{Drawing, Extra, Lane, Level, MAX_DEPTH, Span, State};
use crate::units::{Count, Seconds};

const HOW_TO_SEE_ALL: &str =
    "For all the detail, use --serve, or view a part with --from and --to.";

/// `PackedMarks` in `script/data/marks.js` describes the same.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Marks {
    ticks_per_second: TicksPerSecond,
    /// Whether nothing is aggregated, and all extra data is there.
    is_exact: bool,
    extras: Vec<Extra>,
    sites: Vec<Site>,
    states: Table,
    waits: Table,
    links: Table,
    events: Table,
    variables: Table,
}

/// The tracks of one run, in the order in which they are drawn.
struct Sorted {
    states: Vec<(TrackKey, Vec<State>)>,
    waits: Vec<(TrackKey, Vec<State>)>,
    links: Vec<(TrackKey, Vec<Span>)>,
    events: Vec<(TrackKey, Vec<Span>)>,
    /// With the end of the container.
    variables: Vec<(TrackKey, (Vec<Level>, f64))>,
    /// How coarsely each kind is merged, if at all.
    grains: [Option<f64>; 5],
}

const KINDS: [&str; 5] = ["states", "waits", "links", "events", "values of variables"];

impl Marks {
    /// Also returns what they lack. `during` is the time of all runs.
    pub fn pack(runs: Vec<(Drawing, &Layout<'_>)>, during: [f64; 2]) -> (Self, Losses) {
        let too_deep: u64 = runs.iter().map(|(drawing, _)| drawing.too_deep).sum();
        let runs: Vec<_> =
            runs.into_iter().map(|(it, layout)| (Sorted::new(it, layout), layout)).collect();
        let times = runs.iter().flat_map(|(run, layout)| {
            let ends = layout.ends.iter().map(|(_, &end)| end);
            run.times().chain(ends).map(|time| time + layout.shift)
        });
        let ticks_per_second = TicksPerSecond::keeping(times.chain(during), during[0], during[1]);
        let grains = std::array::from_fn(|kind| {
            runs.iter().filter_map(|(run, _)| run.grains[kind]).reduce(f64::max)
        });

        let mut packer = Packer::new(ticks_per_second);
        let [mut states, mut waits, mut links, mut events, mut variables] = Default::default();
        for (run, layout) in runs {
            for (table, tracks) in [(&mut states, run.states), (&mut waits, run.waits)] {
                for (key, marks) in tracks {
                    packer.add_spans(table, layout, key, marks.into_iter().map(|state| state.0));
                }
            }
            for (table, tracks) in [(&mut links, run.links), (&mut events, run.events)] {
                for (key, marks) in tracks {
                    packer.add_spans(table, layout, key, marks.into_iter());
                }
            }
            for (key, (levels, end)) in run.variables {
                packer.add_levels(&mut variables, layout, key, (&levels, end));
            }
        }
        let losses = Losses { grains, has_all_extras: packer.has_all_extras(), too_deep };
        let (extras, sites) = packer.finish();
        let is_exact = losses.has_all_extras && grains.iter().all(Option::is_none);
        (
            Self {
                ticks_per_second,
                is_exact,
                extras,
                sites,
                states,
                waits,
                links,
                events,
                variables,
            },
            losses,
        )
    }
}

impl Sorted {
    fn new(drawing: Drawing, layout: &Layout<'_>) -> Self {
        let (states, state_grain) = drawing.states.finish();
        let (waits, wait_grain) = drawing.waits.finish();
        let (links, link_grain) = drawing.links.finish();
        let (events, event_grain) = drawing.events.finish();
        let (variables, variable_grain) = drawing.variables.finish();
        let order = lane_order(&states, layout);
        let mut states = keyed(states, layout);
        states.sort_by_key(|(key, _)| (key.container, order[TypeId(key.kind)]));
        let links = links.into_iter().map(|(channel, marks)| {
            let [container, target] = [channel.from, channel.to].map(|id| layout.rows[id]);
            (TrackKey { container, target, kind: channel.value.0, depth: 0 }, marks)
        });
        let mut links: Vec<_> = links.collect();
        links.sort_unstable_by_key(|(key, _)| (key.kind, key.container, key.target));
        let variables =
            variables.into_iter().map(|(lane, it)| (lane, (it, layout.ends[lane.container])));
        Self {
            states,
            waits: keyed(waits, layout),
            links,
            events: keyed(events, layout),
            variables: keyed(variables, layout),
            grains: [state_grain, wait_grain, link_grain, event_grain, variable_grain],
        }
    }

    fn times(&self) -> impl Iterator<Item = f64> {
        let states = self.states.iter().chain(&self.waits).flat_map(|(_, marks)| marks);
        let others = self.links.iter().chain(&self.events).flat_map(|(_, marks)| marks);
        let spans = states.map(|state| &state.0).chain(others);
        let levels = self.variables.iter().flat_map(|(_, (levels, _))| levels);
        spans.flat_map(|span| [span.start, span.end]).chain(levels.map(|level| level.start))
    }
}

fn keyed<T>(lanes: impl IntoIterator<Item = (Lane, T)>, layout: &Layout<'_>) -> Vec<(TrackKey, T)> {
    let tracks = lanes.into_iter().map(|(lane, marks)| {
        let (row, kind) = (layout.rows[lane.container], lane.kind.0);
        (TrackKey { container: row, target: row, kind, depth: lane.depth }, marks)
    });
    let mut tracks: Vec<_> = tracks.collect();
    tracks.sort_unstable_by_key(|(key, _)| (key.container, key.kind, key.depth));
    tracks
}

/// Ranks the state types. Those with long states come first, as the outer states of one type do.
/// The times in which a thread doesn't run come last.
fn lane_order(states: &[(Lane, Vec<State>)], layout: &Layout<'_>) -> IdVec<TypeId, (bool, i64)> {
    let catalog = &layout.reading.catalog;
    let mut totals = catalog.types.map(|_| (false, 0.0, 0));
    for (lane, marks) in states.iter().filter(|(lane, _)| lane.depth == 0) {
        let (is_wait, seconds, count) = &mut totals[lane.kind];
        *is_wait = matches!(catalog.role(marks[0].0.value), Role::Wait(_));
        *seconds += marks.iter().map(|State(span)| span.end - span.start).sum::<f64>();
        *count += marks.iter().map(|State(span)| span.count).sum::<u64>();
    }
    totals.map(|&(is_wait, seconds, count)| {
        (is_wait, (-(seconds / count as f64).log2() * 100.0) as i64)
    })
}

/// What some marks lack.
pub struct Losses {
    grains: [Option<f64>; 5],
    has_all_extras: bool,
    too_deep: u64,
}

impl Losses {
    /// What the page's user should know. A server makes up for aggregation.
    pub fn sentences(self, delivery: Delivery) -> Vec<String> {
        let merged = KINDS.into_iter().zip(self.grains).filter_map(|(kind, grain)| {
            Some(format!("{kind} within {} of each other", Seconds(grain?)))
        });
        let merged = merged.collect::<Vec<_>>().join(", and ");
        let mut sentences = Vec::new();
        if !merged.is_empty() && delivery == Delivery::File {
            sentences.push(format!(
                "The trace is large, so the page aggregates {merged}. {HOW_TO_SEE_ALL}"
            ));
        }
        if !self.has_all_extras && delivery == Delivery::File {
            let megabytes = MOST_EXTRA_BYTES >> 20;
            sentences.push(format!(
                "The page has only the first {megabytes} MiB of extra data. {HOW_TO_SEE_ALL}"
            ));
        }
        if self.too_deep > 0 {
            let states = Count(self.too_deep, "state");
            sentences
                .push(format!("The page leaves out {states} nested more than {MAX_DEPTH} deep."));
        }
        sentences
    }
}
