//! Holds a Perfetto trace against `pj_dump`'s rows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use instr_tests::PajeDump;

use crate::tables::{Slice, Tables};

/// The start of a text, without what only one of the formats can hold.
fn plain(text: &str) -> String {
    let is_kept = |letter: &char| !letter.is_control() && !"\"' _".contains(*letter);
    text.chars().take(200).filter(is_kept).collect()
}

fn nanoseconds(seconds: f64) -> i64 {
    (seconds * 1e9).round() as i64
}

/// Without their order, and with numbers in one spelling.
fn values<'a>(values: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let spelled = |text: &String| text.parse().map_or(plain(text), |it: f64| format!("{it:.9e}"));
    let mut values: Vec<_> = values.into_iter().filter(|text| *text != "NA").map(spelled).collect();
    values.sort();
    values
}

/// How much more often Perfetto has each row than `pj_dump`.
#[derive(Default)]
struct Surplus(BTreeMap<String, i64>);

impl Surplus {
    fn add(&mut self, count: i64, row: impl Debug) {
        *self.0.entry(format!("{row:?}")).or_default() += count;
    }
}

/// Checks that both have the same states, events, arrows and variables, on the same containers.
#[track_caller]
pub fn assert_same(perfetto: &Tables, paje: &PajeDump) {
    let mut surplus = Surplus::default();
    slices(perfetto, paje, &mut surplus);
    arrows(perfetto, paje, &mut surplus);
    variables(perfetto, paje, &mut surplus);
    parents(perfetto, paje, &mut surplus);
    let differences: Vec<_> = surplus.0.iter().filter(|(_, count)| **count != 0).take(20).collect();
    assert!(differences.is_empty(), "{differences:#?}");
}

fn slices(perfetto: &Tables, paje: &PajeDump, surplus: &mut Surplus) {
    let anchors: BTreeSet<_> = perfetto.flows.iter().flatten().collect();
    // A Paje file has its omissions among its definitions.
    let is_row = |(id, slice): &(&i64, &Slice)| {
        !anchors.contains(id) && !slice.name.starts_with("INSTR_OMISSION")
    };
    for (_, slice) in perfetto.slices.iter().filter(is_row) {
        let Slice { track, category, name, start, end, depth, arguments } = slice;
        let names = [perfetto.container(*track), category, name].map(plain);
        surplus.add(1, (names, [start, end], depth, values(arguments.values())));
    }
    for state in paje.states_and_waits() {
        let names = [&*state.container, &state.type_name, &state.value].map(plain);
        let times = [state.start, state.end].map(nanoseconds);
        surplus.add(-1, (names, times, state.depth, values(&state.extra)));
    }
    for event in paje.events() {
        let names = [&*event.container, &event.type_name, &event.value].map(plain);
        surplus.add(-1, (names, [nanoseconds(event.time); 2], 0, values(&event.extra)));
    }
}

fn arrows(perfetto: &Tables, paje: &PajeDump, surplus: &mut Surplus) {
    for flow in &perfetto.flows {
        let [mut start, mut end] = flow.map(|id| &perfetto.slices[&id]);
        if start.arguments.contains_key("From") {
            assert!(start.start < end.start, "only an arrow back in time is turned: {start:?}");
            (start, end) = (end, start);
        }
        let [from, to] = [start, end].map(|slice| perfetto.container(slice.track));
        let names = [from, to, &start.category, &start.name].map(plain);
        surplus.add(1, (names, [start.start, end.start], values(start.arguments.get("Size"))));
    }
    for link in paje.links() {
        let names = [&*link.from, &link.to, &link.type_name, &link.value].map(plain);
        surplus
            .add(-1, (names, [link.start, link.end].map(nanoseconds), values(link.extra.first())));
    }
}

/// `pj_dump` keeps the last value of each instant, and adds in 32 bits.
fn variables(perfetto: &Tables, paje: &PajeDump, surplus: &mut Surplus) {
    let last: BTreeMap<_, _> =
        perfetto.samples.iter().map(|sample| ((sample.track, sample.time), sample.value)).collect();
    let (mut found, mut largest) = (BTreeMap::<_, Vec<f64>>::new(), BTreeMap::new());
    for ((track, time), value) in last {
        let name = plain(&perfetto.tracks[&track].name);
        let largest: &mut f64 = largest.entry(name.clone()).or_default();
        *largest = largest.max(value.abs());
        found.entry((plain(perfetto.container(track)), name, time)).or_default().push(value);
    }
    for row in paje.variables() {
        let key = (plain(&row.container), plain(&row.type_name), nanoseconds(row.start));
        let tolerance = 1e-9 + 1e-6 * largest.get(&key.1).unwrap_or(&0.0);
        let candidates = found.entry(key.clone()).or_default();
        match candidates.iter().position(|value| (value - row.value).abs() <= tolerance) {
            Some(index) => _ = candidates.swap_remove(index),
            None => surplus.add(-1, (key, row.value)),
        }
    }
    found.iter().filter(|(_, left)| !left.is_empty()).for_each(|row| surplus.add(1, row));
}

/// The trace processor lists only the tracks that have something on or below them.
fn parents(perfetto: &Tables, paje: &PajeDump, surplus: &mut Surplus) {
    let known: BTreeSet<_> =
        paje.containers().iter().map(|row| [&*row.parent, &row.name].map(plain)).collect();
    for track in perfetto.tracks.values().filter(|track| track.rank > 0) {
        let pair = [perfetto.container(track.parent.unwrap()), &track.name].map(plain);
        surplus.add((!known.contains(&pair)).into(), pair);
    }
}
