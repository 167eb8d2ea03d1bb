//! Flows that run at once share the cores of their host evenly.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::num::NonZero;

use instr_trace::spill::time_key;

use super::{Engine, Event, Progress, RunnerId};

/// An `f64` that a heap can hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Service(i64, u64);

#[derive(Default)]
pub(super) struct Host {
    /// The running flows, by the service at which their work is done.
    running: BinaryHeap<Reverse<(Service, RunnerId)>>,
    /// The CPU time that a flow which ran throughout would have had by `updated`.
    service: f64,
    updated: f64,
    cores: f64,
    version: u32,
}

impl Host {
    /// The share of a core that each running flow has.
    fn rate(&self) -> f64 {
        (self.cores / self.running.len() as f64).min(1.0)
    }

    fn next_done(&self) -> Option<f64> {
        let Reverse((Service(_, bits), _)) = self.running.peek()?;
        Some(self.updated + (f64::from_bits(*bits) - self.service).max(0.0) / self.rate())
    }

    fn advance(&mut self, now: f64) {
        if self.running.is_empty() {
            (self.service, self.updated) = (0.0, now);
        } else if now > self.updated {
            (self.service, self.updated) = (self.service + (now - self.updated) * self.rate(), now);
        }
    }
}

impl Engine<'_> {
    /// All flows share one host, unless a model of the network puts ranks on nodes.
    pub(super) fn start_work(
        &mut self,
        id: RunnerId,
        seconds: f64,
        cores: NonZero<u32>,
    ) -> Progress {
        if self.is_too_early(id) {
            return Progress::TooEarly;
        }
        let (row, now) = (self.runner(id).row, self.runner(id).clock);
        let placed = self.model.zip(self.program.flows[row].rank);
        let index = placed.map_or(0, |(model, rank)| rank.0 / model.ranks_per_node);
        if self.hosts.len() <= index as usize {
            self.hosts.resize_with(index as usize + 1, Host::default);
        }
        let host = &mut self.hosts[index as usize];
        host.cores = cores.get().into();
        host.advance(now);
        let done = host.service + seconds;
        host.running.push(Reverse((Service(time_key(done), done.to_bits()), id)));
        self.plan(index);
        Progress::Suspended
    }

    pub(super) fn finish_work(&mut self, index: u32, version: u32) {
        let host = &mut self.hosts[index as usize];
        let Some(now) = host.next_done().filter(|_| host.version == version) else { return };
        host.advance(now);
        if let Some(Reverse((_, id))) = host.running.pop() {
            self.runner(id).clock = now;
            self.schedule(id);
        }
        self.plan(index);
    }

    fn plan(&mut self, index: u32) {
        let host = &mut self.hosts[index as usize];
        host.version = host.version.wrapping_add(1);
        let event = Event::WorkDone { host: index, version: host.version };
        self.events.extend(host.next_done().map(|time| Reverse((time_key(time), event))));
    }
}
