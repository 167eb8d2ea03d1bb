//! The calls that never returned, and who waits for whom in them.

use std::collections::BTreeMap;

use instr_trace::model::ContainerId;

use super::intake::Actors;
use super::summary::{Awaited, Stuck};
use crate::input::Reading;

/// One row for each call.
pub fn rows(reading: &Reading, actors: &Actors<'_>) -> Vec<Stuck> {
    let calls = reading
        .stuck
        .chunk_by(|a, b| (a.container, a.since, &a.state) == (b.container, b.since, &b.state));
    let named = |container| actors.named(actors.of(container));
    let rows = calls.map(|needs| {
        let awaited = needs.iter().map(|it| Awaited {
            need: it.need,
            peer: it.peer.map(named),
            tag: it.tag,
            mismatch: it.mismatch,
            communicator: it.communicator,
        });
        let awaited: Vec<_> = awaited.collect();
        let peers: BTreeMap<_, _> =
            awaited.iter().filter_map(|it| it.peer.clone()).map(|it| (it.id, it)).collect();
        let (first, since) =
            (&needs[0], needs[0].since.seconds().clamp(reading.start, reading.end));
        Stuck {
            container: named(first.container),
            state: first.state.clone(),
            since,
            seconds: reading.end - since,
            waits_for: peers.into_values().collect(),
            peer: first.peer.map(named),
            tag: first.tag,
            communicator: first.communicator,
            awaited,
        }
    });
    rows.collect()
}

/// Calls of which each waits for the next, and the last for the first.
pub fn find_cycle(rows: &[Stuck]) -> Option<Vec<&Stuck>> {
    let mut unvisited: BTreeMap<ContainerId, &Stuck> =
        rows.iter().rev().map(|row| (row.container.id, row)).collect();
    while let Some((id, start)) = unvisited.pop_first() {
        // Each call on the path, with the peers that are yet to be tried.
        let mut path = vec![(start, start.waits_for.iter())];
        let mut depths = BTreeMap::from([(id, 0)]);
        while let Some((row, peers)) = path.last_mut() {
            let Some(peer) = peers.next() else {
                depths.remove(&row.container.id);
                path.pop();
                continue;
            };
            if let Some(&depth) = depths.get(&peer.id) {
                return Some(path[depth..].iter().map(|&(row, _)| row).collect());
            }
            if let Some(next) = unvisited.remove(&peer.id) {
                depths.insert(peer.id, path.len());
                path.push((next, next.waits_for.iter()));
            }
        }
    }
    None
}
