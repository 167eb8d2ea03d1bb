//! All that the page knows of a trace. `About` in `script/trace.js` describes the same.

use instr_trace::model::{ContainerId, IdVec, TypeId};
use serde::Serialize;

use super::drawing::{Drawing, Lane, Lifetime, MAX_DEPTH};
use super::marks::{Extra, Mark, Span, State};
use super::table::{MOST_EXTRA_BYTES, Packer, Row, Table, TicksPerSecond, Value};
use crate::analysis::TrafficKind;
use crate::analysis::{self, Summary};
use crate::input::{Paths, Reading};
use crate::units::Count;

const HOW_TO_CUT: &str = "For all the detail, cut out a part and view that: \
    instr convert TRACE part.trace --from START --to END [--container NAME]";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document<'a> {
    name: &'a str,
    start: f64,
    end: f64,
    notices: Vec<String>,
    containers: Vec<Container<'a>>,
    findings: Vec<Finding>,
    traffic: Vec<Traffic>,
    critical_path: Vec<RowInterval>,
    #[serde(flatten)]
    marks: Marks<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Marks<'a> {
    ticks_per_second: TicksPerSecond,
    values: Vec<Value<'a>>,
    extras: Vec<Extra>,
    states: Table,
    links: Table,
    events: Table,
    variables: Table,
}

#[derive(Serialize)]
struct Container<'a> {
    name: &'a str,
    #[serde(rename = "type")]
    type_name: &'a str,
    parent: Row,
    start: f64,
    end: f64,
}

#[derive(Serialize)]
struct Finding {
    text: String,
    place: Option<RowInterval>,
}

#[derive(Serialize)]
struct RowInterval {
    container: Row,
    start: f64,
    end: f64,
}

#[derive(Serialize)]
struct Traffic {
    from: Row,
    to: Row,
    messages: u64,
    bytes: Option<u64>,
}

impl<'a> Document<'a> {
    /// Also returns what it lacks, in sentences.
    pub fn new(
        name: &'a str,
        (reading, paths): (&'a Reading, &'a Paths),
        drawing: Drawing,
        summary: &Summary,
    ) -> (Self, Vec<String>) {
        let rows = reading.catalog.path_order().map(|&place| Row(place));
        let containers = containers((reading, paths), &rows, &drawing.lifetimes);
        let (marks, losses) = pack(reading, drawing, &rows, &containers);
        let place = |place: &analysis::Place| RowInterval {
            container: rows[place.container.id],
            start: place.start,
            end: place.end,
        };
        let findings = summary.findings.iter().map(|finding| Finding {
            text: finding.sentence.clone(),
            place: finding.place.as_ref().map(place),
        });
        let path = summary.critical_path.as_ref();
        let partial_path =
            path.filter(|it| it.stretch_count > it.stretches.len() as u64).map(|it| {
                let (kept, all) = (it.stretches.len(), it.stretch_count);
                format!("Of the critical path's {all} stretches, the {kept} longest are drawn.")
            });
        let notes = summary.notes.iter().map(|note| note.sentence.clone()).chain(partial_path);
        let traffic =
            summary.traffic.iter().filter(|cell| cell.kind == TrafficKind::Message).filter_map(
                |cell| {
                    Some(Traffic {
                        from: rows[cell.from.id],
                        to: rows[cell.to.as_ref()?.id],
                        messages: cell.messages,
                        bytes: cell.bytes,
                    })
                },
            );
        let repairs = reading.repairs.iter().next().map(|first| {
            let total = reading.repairs.total();
            format!("Repairs to the trace: {total}, which `instr check` lists. The first: {first}")
        });
        let omissions = summary.omissions.iter().map(|omission| omission.sentence.clone());
        let document = Self {
            name,
            start: reading.start,
            end: reading.end,
            notices: omissions.chain(losses.iter().cloned()).chain(repairs).collect(),
            containers,
            findings: findings.chain(notes.map(|text| Finding { text, place: None })).collect(),
            traffic: traffic.collect(),
            critical_path: path.iter().flat_map(|path| &path.stretches).map(place).collect(),
            marks,
        };
        (document, losses)
    }
}

/// In the order of the rows.
fn containers<'a>(
    (reading, paths): (&'a Reading, &'a Paths),
    rows: &IdVec<ContainerId, Row>,
    lifetimes: &IdVec<ContainerId, Lifetime>,
) -> Vec<Container<'a>> {
    let mut definitions: Vec<_> = reading.catalog.containers.iter().collect();
    definitions.sort_unstable_by_key(|(id, _)| rows[*id]);
    let containers = definitions.into_iter().map(|(id, container)| {
        let lifetime = lifetimes.get(id).copied().unwrap_or_default();
        Container {
            name: paths.label(id),
            type_name: &reading.catalog.types[container.kind].name,
            parent: rows[container.parent],
            start: lifetime.start.unwrap_or(reading.start),
            end: lifetime.end.unwrap_or(reading.end),
        }
    });
    containers.collect()
}

fn pack<'a>(
    reading: &'a Reading,
    drawing: Drawing,
    rows: &IdVec<ContainerId, Row>,
    containers: &[Container<'_>],
) -> (Marks<'a>, Vec<String>) {
    let (mut states, state_grain) = drawing.states.finish();
    let (mut links, link_grain) = drawing.links.finish();
    let (mut events, event_grain) = drawing.events.finish();
    let (mut variables, variable_grain) = drawing.variables.finish();
    let brevity = brevity(&states);
    states
        .sort_unstable_by_key(|(it, _)| (rows[it.container], brevity[it.kind], it.kind, it.depth));
    links.sort_unstable_by_key(|(it, _)| (it.value, rows[it.from], rows[it.to]));
    events.sort_unstable_by_key(|(it, _)| (rows[it.container], it.kind));
    variables.sort_unstable_by_key(|(it, _)| (rows[it.container], it.kind));

    let spans = marks_of(&states).map(|state| &state.0).chain(marks_of(&links));
    let times = spans.chain(marks_of(&events)).flat_map(|span| [span.start, span.end]);
    let lifetimes = containers.iter().flat_map(|container| [container.start, container.end]);
    let times = times.chain(marks_of(&variables).map(Mark::start)).chain(lifetimes);
    let ticks_per_second = TicksPerSecond::keeping(times, reading.start, reading.end);

    let mut packer = Packer::new(&reading.catalog, ticks_per_second);
    let [mut state_table, mut link_table, mut event_table, mut variable_table] = Default::default();
    for (lane, marks) in states {
        let spans = marks.into_iter().map(|state| state.0);
        packer.add_spans(&mut state_table, [rows[lane.container]; 2], spans);
    }
    for (channel, marks) in links {
        packer.add_spans(
            &mut link_table,
            [rows[channel.from], rows[channel.to]],
            marks.into_iter(),
        );
    }
    for (lane, marks) in events {
        packer.add_spans(&mut event_table, [rows[lane.container]; 2], marks.into_iter());
    }
    for (lane, marks) in variables {
        let row = rows[lane.container];
        let end = containers[row.0 as usize].end;
        packer.add_levels(&mut variable_table, row, lane.kind, &marks, end);
    }

    let grains = [
        ("states", state_grain),
        ("links", link_grain),
        ("events", event_grain),
        ("values of variables", variable_grain),
    ];
    let mut losses = losses(grains, packer.has_all_extras());
    if drawing.too_deep > 0 {
        let states = Count(drawing.too_deep, "state");
        losses.push(format!("The page leaves out {states} nested more than {MAX_DEPTH} deep."));
    }
    let (values, extras) = packer.finish();
    let marks = Marks {
        ticks_per_second,
        values,
        extras,
        states: state_table,
        links: link_table,
        events: event_table,
        variables: variable_table,
    };
    (marks, losses)
}

fn marks_of<Key, M>(tracks: &[(Key, Vec<M>)]) -> impl Iterator<Item = &M> {
    tracks.iter().flat_map(|(_, marks)| marks)
}

/// Ranks the state types so that those with long states come first, as the outer ones of a type do.
fn brevity(states: &[(Lane, Vec<State>)]) -> IdVec<TypeId, i64> {
    let mut totals: IdVec<TypeId, (f64, u64)> = IdVec::default();
    for (lane, marks) in states.iter().filter(|(lane, _)| lane.depth == 0) {
        let (seconds, count) = totals.grow_to(lane.kind);
        *seconds += marks.iter().map(|State(span)| span.end - span.start).sum::<f64>();
        *count += marks.iter().map(|State(span)| Span::count(span)).sum::<u64>();
    }
    totals.map(|&(seconds, count)| (-(seconds / count as f64).log2() * 100.0) as i64)
}

fn losses(grains: [(&str, Option<f64>); 4], has_all_extras: bool) -> Vec<String> {
    let merged = grains
        .into_iter()
        .filter_map(|(kind, grain)| Some(format!("{kind} within {:.1e} s of each other", grain?)));
    let merged = merged.collect::<Vec<_>>().join(", and ");
    let mut losses = Vec::new();
    if !merged.is_empty() {
        losses.push(format!("The trace is large, so the page aggregates {merged}. {HOW_TO_CUT}"));
    }
    if !has_all_extras {
        let megabytes = MOST_EXTRA_BYTES >> 20;
        losses.push(format!(
            "The page has only the first {megabytes} MiB of extra data. {HOW_TO_CUT}"
        ));
    }
    losses
}
