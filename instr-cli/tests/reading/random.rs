//! Random valid traces: our counts and our conversion against `pj_dump`'s rows.

use std::collections::HashMap;

use instr_tests::{PajeDump, for_random};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{convert, counts, counts_of, read, rows, trace};

/// What a container does next, how much later, and a number that varies it.
type Step = (usize, u8, u8, u8);

const CONTAINERS: usize = 4;

/// Each container has its own clock, so the file is in no order of time. Times are exact as floats.
fn records(steps: &[Step]) -> String {
    let mut lines: Vec<String> = Vec::new();
    let (mut clocks, mut depths) = ([0.0; CONTAINERS], [0; CONTAINERS]);
    let (mut has_value, mut link_clock) = (HashMap::new(), 0.0);
    for id in 0..CONTAINERS {
        lines.push(format!("6 0 c{id} P 0 \"name {}\"", id % 3));
        lines.push(format!("6 0 t{id} T c{id} thread"));
    }
    for (key, &(id, action, delay, choice)) in steps.iter().enumerate() {
        clocks[id] += f64::from(delay) / 8.0;
        let (head, depth) = (format!("{} S c{id}", clocks[id]), &mut depths[id]);
        let value = ["x", "undeclared", "\"two words\"", "1"][usize::from(choice % 4)];
        let (line, new_depth) = match action {
            0 | 1 => (format!("12 {head} {value}"), *depth + 1),
            2 => (format!("18 {head} {value} {choice} \"é #{choice}\""), *depth + 1),
            3 | 4 if *depth > 0 => (format!("13 {head}"), *depth - 1),
            5 if *depth > 0 => (format!("19 {head} done"), *depth - 1),
            6 if choice % 2 == 0 => (format!("11 {head} {value}"), 1),
            6 => (format!("14 {head}"), 0),
            7 => (format!("21 {} E c{id} {value} note", clocks[id]), *depth),
            8 => {
                let record = 8 + if has_value.insert(id, ()).is_some() { choice % 3 } else { 0 };
                (format!("{record} {} V c{id} {choice}.5", clocks[id]), *depth)
            }
            _ => {
                let (peer, start) = (usize::from(choice) % CONTAINERS, link_clock);
                link_clock += f64::from(delay) / 8.0;
                let (owner, end) =
                    if choice < 128 { ("L 0".into(), 'c') } else { (format!("M c{id}"), 't') };
                let [first, second] = if choice % 3 == 0 { [16, 15] } else { [15, 16] };
                lines.push(format!("{first} {start} {owner} {value} {end}{id} k{key}"));
                (format!("{second} {link_clock} {owner} {value} {end}{peer} k{key}"), *depth)
            }
        };
        *depth = new_depth;
        lines.push(line);
    }
    let end = clocks.into_iter().fold(link_clock, f64::max);
    lines.push(format!("7 {} P c0; 7 {} P c1", end + 1.0, end + 2.0));
    lines.join("; ")
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    vec((0..CONTAINERS, 0..10u8, 0..3u8, any::<u8>()), 0..120)
}

#[test]
fn a_converted_trace_has_the_same_rows() {
    for_random(60, &steps(), |steps| {
        let text = trace(&records(&steps));
        let (reading, scratch) = (read(&text).unwrap(), convert(&text, "out.trace", ""));
        prop_assert_eq!(reading.repairs.total(), 0);
        prop_assert_eq!(counts(reading.counts), counts_of(&PajeDump::of(scratch.join("input"))));
        prop_assert_eq!(rows(scratch.join("out.trace")), rows(scratch.join("input")));
        Ok(())
    });
}

#[test]
fn a_selection_keeps_the_states_that_it_should() {
    for_random(40, &(steps(), 0..8u8, 1..16u8, 0..4u8), |(steps, from, length, least)| {
        let [from, to, least] =
            [from, from + length, least].map(|eighths| f64::from(eighths) / 8.0);
        let flags = format!("--from {from} --to {to} --min-duration {least} --container name?0");
        let scratch = convert(trace(&records(&steps)), "out.trace", &flags);
        let spans = |name: &str| PajeDump::of(scratch.join(name)).states().into_iter();
        let kept = spans("input").filter(|state| {
            let is_inside = state.start >= from && state.end <= to;
            let overlaps = is_inside || state.end > from && state.start < to;
            state.container == "name 0" && state.end - state.start >= least && overlaps
        });
        let row = |state: instr_tests::StateRow| {
            (state.start.max(from).to_bits(), state.end.min(to).to_bits(), state.value)
        };
        let mut expected: Vec<_> = kept.map(row).collect();
        let mut found: Vec<_> = spans("out.trace")
            .map(|state| (state.start.to_bits(), state.end.to_bits(), state.value))
            .collect();
        expected.sort();
        found.sort();
        prop_assert_eq!(found, expected);
        Ok(())
    });
}

#[test]
fn a_mangled_trace_converts_to_a_valid_one() {
    let edits = vec((any::<prop::sample::Index>(), any::<prop::sample::Index>()), 1..60);
    for_random(60, &(steps(), edits), |(steps, edits)| {
        let records = records(&steps);
        let mut words: Vec<&str> = records.split(' ').collect();
        for (from, to) in edits {
            *to.get_mut(&mut words) = *from.get(&records.split(' ').collect::<Vec<_>>());
        }
        let text = trace(&words.join(" "));
        read(&text).unwrap();
        let scratch = convert(&text, "out.trace", "");
        let again = read(scratch.read("out.trace")).unwrap();
        prop_assert_eq!(again.repairs.total(), 0);
        prop_assert_eq!(counts(again.counts), counts_of(&PajeDump::of(scratch.join("out.trace"))));
        Ok(())
    });
}
