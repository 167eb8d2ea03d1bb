//! The tables of traffic, waits, root causes and the critical path.

use std::cmp::Reverse;

use instr_trace::model::ContainerId;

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
        let on_path = path.by_state.iter().filter(|row| row.1 > 0.0);
        let states = on_path.map(|(state, seconds)| {
            let shares =
                self.shares.range((state, ContainerId(0))..=(state, ContainerId(u32::MAX)));
            let shares = shares.filter(|((_, actor), _)| takes_part(*actor));
            let mean = shares.map(|(_, share)| share.seconds).sum::<f64>() / members;
            let (is_work, state) = (self.is_work(state), state.map(|state| self.state(state)));
            PathState { state, seconds, is_work, imbalance_seconds: (seconds - mean).max(0.0) }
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
