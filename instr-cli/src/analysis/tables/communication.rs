//! The tables of traffic, waits, root causes and the critical path.

use std::cmp::Reverse;

use super::{Tables, sort_by_seconds};
use crate::analysis::summary::*;

impl Tables<'_> {
    pub fn traffic(&self) -> Vec<Traffic> {
        let mut flows: Vec<_> = self.communication.traffic.iter().collect();
        flows.sort_by_key(|&(&(kind, from, to), flow)| {
            (
                Reverse((flow.bytes, flow.messages)),
                self.order[from],
                to.map(|to| self.order[to]),
                kind,
            )
        });
        let rows = flows.into_iter().map(|(&(kind, from, to), flow)| {
            let (from, to) = (self.actors.named(from), to.map(|to| self.actors.named(to)));
            Traffic { kind, from, to, messages: flow.messages, bytes: flow.bytes }
        });
        rows.collect()
    }

    pub fn waits(&self) -> Vec<Wait> {
        let mut sums: Vec<_> = self.communication.waits.iter().collect();
        sums.sort_by_key(|&(&(kind, actor, cause), _)| {
            (kind, self.order[actor], self.order[cause])
        });
        let rows = sums.into_iter().map(|(&(kind, actor, cause), sum)| Wait {
            kind: WaitName(kind),
            container: self.actors.named(actor),
            cause: self.actors.named(cause),
            seconds: sum.seconds,
            calls: sum.calls,
            inferred: sum.is_inferred,
            names: sum.declared.iter().map(|&state| self.state(state).name).collect(),
            longest: self.actors.place(actor, sum.longest.during),
        });
        sort_by_seconds(rows.collect(), |row| row.seconds)
    }

    pub fn delays(&self) -> Vec<Delay> {
        let mut costs: Vec<_> = self.activity.delays.iter().collect();
        costs.sort_by_key(|&(&(actor, state), _)| {
            (self.order[actor], state.map(|it| &self.states.defs[it].state))
        });
        let rows = costs.into_iter().map(|(&(actor, state), cost)| {
            let share = self.shares.get(&(state, actor)).filter(|it| it.longest.seconds >= 0.0);
            let span = self.actors.spans[actor];
            let (row, during) =
                share.map_or((actor, (span.start, span.end)), |it| (it.row, it.longest.during));
            Delay {
                container: self.actors.named(actor),
                state: state.map(|state| self.state(state)),
                seconds: cost.seconds,
                direct_seconds: cost.direct_seconds,
                place: self.actors.place(row, during),
                is_work: self.is_work(state),
            }
        });
        sort_by_seconds(rows.collect(), |row| row.seconds)
    }

    pub fn critical_path(&self) -> Option<CriticalPath> {
        let path = self.activity.path.as_ref()?;
        let takes_part = |actor| self.communication.takes_part(actor, self.actors);
        let members = self.actors.active().filter(|&actor| takes_part(actor)).count() as f64;
        let makes_calls = self.communication.makes_calls.iter().any(|(_, &makes)| makes);
        let on_path = path.by_state.iter().filter(|row| row.1 > 0.0);
        let states = on_path.map(|(state, seconds)| {
            let mean = if makes_calls {
                let shares = self.shares_of(state).filter(|share| takes_part(share.0));
                shares.map(|(_, share)| share.seconds).sum::<f64>() / members
            } else {
                self.even_share(state).unwrap_or(seconds)
            };
            let is_blocked = state.is_some_and(|state| self.is_mostly_blocked(state));
            // More threads don't make the input of a single one come sooner.
            let is_alone = self.shares_of(state).filter(|it| it.1.seconds > 0.0).count() < 2;
            let saving = if is_blocked && is_alone { 0.0 } else { seconds - mean };
            PathState {
                state: state.map(|state| self.state(state)),
                seconds,
                imbalance_seconds: saving.max(0.0),
                is_work: self.is_work(state),
                is_blocked,
            }
        });
        let mut states: Vec<_> = states.collect();
        states.sort_by(|a, b| a.state.cmp(&b.state));
        let mut actors: Vec<_> = path.by_actor.iter().filter(|row| *row.1 > 0.0).collect();
        actors.sort_by_key(|&(actor, _)| self.order[actor]);
        let containers = actors.into_iter().map(|(actor, &seconds)| PathContainer {
            container: self.actors.named(actor),
            seconds,
        });
        let stretches = path.stretches.iter();
        Some(CriticalPath {
            start: path.start,
            end: path.end,
            seconds: path.end - path.start,
            states: sort_by_seconds(states, |row| row.seconds),
            containers: sort_by_seconds(containers.collect(), |row| row.seconds),
            stretch_count: path.stretch_count,
            stretches: stretches
                .map(|it| self.actors.place(it.actor, (it.start, it.end)))
                .collect(),
        })
    }
}
