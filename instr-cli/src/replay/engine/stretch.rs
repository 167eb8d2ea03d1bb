//! Finds when a stretch ends, once all that it waits for has happened.

use instr_trace::model::{ContainerId, Dependency, Time, WaitKind};

use super::{Engine, RunnerId};
use crate::replay::{ClassId, Network, NetworkModel, StateSet, StretchKind};

/// A call that takes this much longer than the quick ones of its class has lacked a core.
const PREEMPTION: (f64, f64) = (4.0, 500e-6);

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Gate {
        hops: u8,
    },
    /// The message of a receive, with its time under way if the trace shows that.
    Message {
        number: Option<u64>,
        flight: Option<f64>,
    },
    /// The posting of a send's receive.
    Post,
}

/// A dependency that has been met.
#[derive(Clone, Copy)]
pub(super) struct Met {
    pub origin: Origin,
    pub kind: WaitKind,
    pub cause: ContainerId,
    /// When the cause did what was needed.
    pub predicted: f64,
    pub measured: f64,
    pub class: ClassId,
    /// If its two ends shake hands first, when the end that waits here did its part.
    pub handshake: Option<f64>,
    /// Where a model of the network decides: when the data is there, and the CPU time to take it.
    pub modelled: Option<(f64, f64)>,
}

impl Engine<'_> {
    /// In the measured run, the stretch ended at `time` and lasted `seconds`.
    #[inline]
    pub(super) fn end_stretch(
        &mut self,
        id: RunnerId,
        (time, seconds): (f64, f64),
        (kind, class): (StretchKind, ClassId),
        states: StateSet,
    ) {
        let runner = self.runner(id);
        let (mut met, clock, row) = (std::mem::take(&mut runner.met), runner.clock, runner.row);
        let entered = runner.entered.take().unwrap_or(clock);
        let transfers = runner.transfers.take_if(|_| kind != StretchKind::OneSided);
        let is_network = matches!(kind, StretchKind::Network | StretchKind::OneSided);
        let end = match (&self.scenario.network, self.model) {
            (_, Some(model)) if is_network => by_model(model, clock, &mut met, transfers),
            (Network::Ideal, _) if kind != StretchKind::Wait => {
                met.iter().map(|met| met.predicted).fold(clock, f64::max)
            }
            _ => {
                // What happened after the end can't have been waited for. A message has a wrong clock.
                met.retain(|met| {
                    met.measured <= time || !matches!(met.origin, Origin::Gate { .. })
                });
                let end = self.as_measured((clock, time, seconds), (kind, class, states), &met);
                transfers.map_or(end, |(done, _)| end.max(done))
            }
        };
        if self.program.keeps_timeline {
            self.runner(id).waited = self.note_stretch(row, (entered, end), &met);
        }
        met.clear();
        let overhead = self
            .model
            .filter(|_| kind != StretchKind::Wait)
            .map_or(0.0, |_| self.program.flows[row].overhead);
        let runner = self.runner(id);
        runner.overhead = overhead;
        (runner.met, runner.clock, runner.measured) = (met, end, time);
    }

    /// A stretch ends when its own cost is paid, and when each dependency has had its time to take
    /// effect. The run shows one of these times, and the others are those of the class. So with
    /// nothing changed, it ends when it did.
    fn as_measured(
        &self,
        (clock, time, seconds): (f64, f64, f64),
        (kind, class, states): (StretchKind, ClassId, StateSet),
        met: &[Met],
    ) -> f64 {
        let times = &self.program.call_times;
        let scale = match kind {
            StretchKind::Wait => 1.0,
            StretchKind::Copy => self.scenario.scale(states) / self.scenario.speed,
            _ => self.scenario.scale(states),
        };
        let is_thread_wait = met.iter().any(|met| met.kind == WaitKind::Thread);
        let lasts = |seconds: f64, class: ClassId| {
            scale
                * match (self.scenario.cores, times.of(class).fastest) {
                    (None, _) => seconds,
                    (_, None) if is_thread_wait => seconds.min(times.wake_up),
                    (_, Some(fastest)) if seconds > PREEMPTION.0 * fastest + PREEMPTION.1 => {
                        fastest
                    }
                    _ => seconds,
                }
        };
        let least_age = met.iter().map(|met| time - met.measured).fold(f64::INFINITY, f64::min);
        let (mut end, mut is_explained) = (f64::NEG_INFINITY, false);
        for met in met {
            let age = time - met.measured;
            let (delay, hops) = match met.origin {
                // The request to send, the answer and the data follow each other.
                Origin::Message { flight, .. } if met.handshake.is_some() => (flight, 3),
                Origin::Message { flight, .. } => (flight, 1),
                Origin::Gate { hops } => (None, hops),
                Origin::Post => (None, 1),
            };
            let usual = || times.of(met.class).flight.unwrap_or(seconds).min(age);
            let has_waited = age == least_age && age <= seconds;
            let delay = if has_waited { age } else { delay.unwrap_or_else(usual) };
            is_explained |= delay == age;
            let latency = self.added_latency() * f64::from(hops);
            end = end.max(met.predicted + lasts(delay, met.class) + latency);
            end = met.handshake.map_or(end, |own| end.max(own + 2.0 * self.added_latency()));
        }
        let rest = seconds.min(least_age).max(0.0);
        let cost =
            if is_explained { times.of(class).cost.unwrap_or(rest).min(rest) } else { seconds };
        end.max(clock + lasts(cost, class))
    }

    /// Notes when the messages came, and returns what the stretch has waited for.
    #[inline(never)]
    fn note_stretch(
        &mut self,
        row: ContainerId,
        (entered, end): (f64, f64),
        met: &[Met],
    ) -> Option<Dependency> {
        for met in met {
            if let Origin::Message { number: Some(number), .. } = met.origin {
                let came = met.modelled.map(|it| it.0).filter(|_| entered == end);
                self.timeline.messages.entry(number).or_default()[1] = Some(came.unwrap_or(end));
            }
        }
        let causes = met.iter().filter(|met| met.cause != row);
        let last = causes.max_by(|a, b| a.predicted.total_cmp(&b.predicted));
        let is_wake_up = |met: &Met| matches!(met.kind, WaitKind::Thread | WaitKind::Task);
        let last = last.filter(|last| last.predicted > entered || is_wake_up(last))?;
        let [since, until] = [entered, last.predicted.max(entered)].map(Time::from_finite);
        let cause =
            if is_wake_up(last) { last.cause } else { self.program.flows[last.cause].actor };
        Some(Dependency { kind: last.kind, cause, since, until })
    }
}

/// The CPU takes the messages one by one, as they come. A dependency whose messages the trace
/// doesn't show takes one message.
fn by_model(
    model: &NetworkModel,
    clock: f64,
    met: &mut Vec<Met>,
    transfers: Option<(f64, f64)>,
) -> f64 {
    let link = &model.between_nodes;
    let (done, last_transfer) = transfers.unwrap_or((clock, 0.0));
    let is_modelled = met.iter().any(|met| met.modelled.is_some());
    let message = if is_modelled { 0.0 } else { link.time(link.cost(0)).max(last_transfer) };
    // The model has its own eager limit.
    met.retain(|met| met.modelled.is_some() || met.kind != WaitKind::LateReceiver);
    let timing = |met: &Met| met.modelled.unwrap_or((met.predicted + message, 0.0));
    met.sort_unstable_by(|a, b| timing(a).0.total_cmp(&timing(b).0));
    met.iter().map(timing).fold(clock, |now, (came, cpu)| now.max(came) + cpu).max(done)
}
