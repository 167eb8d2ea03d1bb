//! The findings that describe resources, traffic, variables and events.

use std::collections::BTreeMap;

use super::finding;
use crate::analysis::summary::*;
use crate::units::{Amount, Bytes, Count, Percent, Seconds};

/// The mean use from which a resource counts as a bottleneck.
const NOTABLE_USE: f64 = 0.7;

/// The busiest of each kind of resource.
pub fn resources(summary: &Summary) -> Vec<Finding> {
    let mut kinds: Vec<&str> = Vec::new();
    let busiest = summary.resources.iter().filter(|row| {
        let is_first = !kinds.contains(&row.variable.as_str());
        kinds.extend(is_first.then_some(row.variable.as_str()));
        is_first && row.mean_use > 0.0
    });
    let sentence = |row: &Resource| {
        let peak = row.max_use.map(|peak| format!(", and {} at the peak", Percent(peak, 1.0)));
        let advice = match row.mean_use >= NOTABLE_USE {
            true => "Try giving it more capacity, or less of the load.",
            false => "It has room on average, so try looking at its peaks.",
        };
        let sentence = format!(
            "{} uses the greatest share of its `{}`: {} on average{}. {advice}",
            row.container,
            row.variable,
            Percent(row.mean_use, 1.0),
            peak.unwrap_or_default(),
        );
        finding(FindingKind::Resource, sentence, &row.place)
    };
    busiest.take(2).map(sentence).collect()
}

pub fn traffic(summary: &Summary) -> Option<Finding> {
    let (all_messages, all_bytes) = summary.all_traffic(TrafficKind::Message);
    let rows = summary.traffic.iter().filter(|row| row.kind == TrafficKind::Message);
    let mut pairs = rows.filter_map(|row| Some((row, row.to.as_ref()?)));
    let messages = pairs.next().map(|(Traffic { from, messages, bytes, .. }, to)| {
        let all = Count(all_messages, "message");
        let (all, share) = match (all_bytes, bytes) {
            (Some(total @ 1..), Some(bytes)) => {
                (format!("{all} of {} in all", Bytes(total)), Percent(*bytes as f64, total as f64))
            }
            _ => (all.to_string(), Percent(*messages as f64, all_messages as f64)),
        };
        match pairs.count() as u64 {
            0 => format!("{from} sends {to} {all}. "),
            others => format!(
                "{all} pass between {}. The busiest is {from} to {to}, with {share}. ",
                Count(others + 1, "pair")
            ),
        }
    });
    let (calls, bytes) = summary.all_traffic(TrafficKind::Collective);
    let collectives = bytes.map(|bytes| {
        format!("Ranks give {} to collectives, in {}. ", Bytes(bytes), Count(calls, "call"))
    });
    let mut parts: Vec<_> = messages.into_iter().chain(collectives).collect();
    if bytes > all_bytes {
        parts.reverse();
    }
    for (kind, way) in
        [(TrafficKind::OneSided, "by one-sided calls"), (TrafficKind::File, "to or from files")]
    {
        let (calls, bytes) = summary.all_traffic(kind);
        parts.extend(bytes.map(|bytes| {
            format!("Ranks move {} {way}, in {}. ", Bytes(bytes), Count(calls, "call"))
        }));
    }
    let sentence = parts.concat() + "Try `instr view` to see when the data moves.";
    (!parts.is_empty()).then_some(Finding { kind: FindingKind::Traffic, sentence, place: None })
}

fn when(summary: &Summary, place: &Place) -> String {
    match place.start - summary.start {
        0.0 => "at the start".to_owned(),
        seconds if summary.start == 0.0 => format!("{} into the run", Seconds(seconds)),
        _ => format!("at {}", Seconds(place.start)),
    }
}

/// The variable whose peak stands out most from its mean. Those of resources have had their say.
pub fn variable(summary: &Summary) -> Option<Finding> {
    let changing = summary.variables.iter().filter(|row| row.min < row.max && !row.is_use);
    let mut highest: BTreeMap<&str, &Variable> = BTreeMap::new();
    for row in changing {
        let best = highest.entry(&row.variable).or_insert(row);
        if (row.max, row.mean) > (best.max, best.mean) {
            *best = row;
        }
    }
    let spike = |row: &Variable| (row.max - row.mean) / (row.max - row.min);
    let row = highest.into_values().max_by(|a, b| spike(a).total_cmp(&spike(b)))?;
    let sentence = format!(
        "`{}` peaks at {} on {}, {}. Its mean there is {}. Try `instr view` to see what leads to the peak.",
        row.variable,
        Amount(row.max),
        row.container,
        when(summary, &row.place),
        Amount(row.mean),
    );
    Some(finding(FindingKind::Variable, sentence, &row.place))
}

pub fn events(summary: &Summary) -> Option<Finding> {
    let row = summary.events.first()?;
    let sentence = format!(
        "The event `{}` occurs {} on {}, {}. Try `instr view` to see what leads to it.",
        row.event,
        if row.count == 1 {
            "once,".to_owned()
        } else {
            format!("{}, first", Count(row.count, "time"))
        },
        row.first.container,
        when(summary, &row.first),
    );
    Some(finding(FindingKind::Event, sentence, &row.first))
}
