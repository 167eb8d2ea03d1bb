//! Turns the sums of tasks into rows of the summary.

use std::collections::{BTreeMap, BTreeSet};

use instr_trace::model::WaitKind;

use super::polls::LongestOn;
use super::{Followed, Party};
use crate::analysis::intake::{Actors, StateId, States};
use crate::analysis::summary::*;
use crate::analysis::threads::Usage;

/// A state that is polled for less than this part of its time hardly runs.
const MOST_POLLED: f64 = 0.2;

impl Followed {
    /// Adds the tasks' figures to a summary, apart from their waits.
    pub fn add_to(&self, summary: &mut Summary, states: &States, actors: &Actors<'_>) {
        let state = |id: StateId| states.defs[id].state.clone();
        let place = |LongestOn(row, longest)| actors.place(row, longest.during);
        let suspended: BTreeMap<&State, f64> =
            states.defs.iter().map(|(id, def)| (&def.state, self.suspended[id])).collect();
        for row in &mut summary.states {
            row.suspended_seconds = suspended.get(&row.state).copied().unwrap_or_default();
        }
        let polled: BTreeMap<_, _> =
            summary.states.iter().map(|row| (&row.state, row.self_seconds)).collect();
        for row in summary.critical_path.iter_mut().flat_map(|path| &mut path.states) {
            let Some((state, &suspended)) =
                row.state.as_ref().and_then(|state| suspended.get_key_value(state))
            else {
                continue;
            };
            // Spreading a state among threads saves none of the time for which it is suspended.
            if suspended > 0.0 {
                row.imbalance_seconds = 0.0;
                // The path leaves a task that waits for another, so the rest is timers and I/O.
                let polled = polled.get(state).copied().unwrap_or_default();
                row.is_blocked |= polled < MOST_POLLED * row.seconds.max(suspended);
            }
        }
        summary.tasks.extend(self.polls.tasks.iter().map(|(&id, sum)| TaskTimes {
            state: state(id),
            tasks: sum.tasks,
            polls: sum.polls,
            poll_seconds: sum.polled,
            suspended_seconds: sum.suspended,
            wakeups: sum.wakeups,
            ready_seconds: (sum.wakeups > 0).then_some(sum.ready),
            longest_poll: place(sum.longest_poll),
            longest_ready: (sum.wakeups > 0).then(|| place(sum.longest_ready)),
        }));
        summary.tasks.sort_by(|a, b| {
            b.poll_seconds.total_cmp(&a.poll_seconds).then_with(|| a.state.cmp(&b.state))
        });
        summary.long_polls.extend(self.polls.long_polls.iter().map(|(&(task, inner), sum)| {
            LongPolls {
                task: state(task).name.to_string(),
                state: state(inner),
                polls: sum.polls,
                seconds: sum.seconds,
                blocked_seconds: sum.blocked,
                longest: place(sum.longest),
            }
        }));
        summary.long_polls.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    }

    /// An executor's thread that is blocked outside all states has no task to run. That is idle
    /// time, and so no root cause, though other threads wait until a timer or I/O ends it.
    pub fn mark_idle_executors(&self, summary: &mut Summary, usage: &Usage) {
        let executors = &self.waits.executors;
        for row in summary.containers.iter_mut().filter(|it| executors.contains(&it.container.id)) {
            let paused = usage.paused.get(&(None, row.container.id));
            row.idle_seconds = row.idle_seconds.max(paused.map_or(0.0, |paused| paused.blocked));
        }
        let runs_timers = |id| executors.contains(&id) || self.waits.reactors.contains(&id);
        summary.delays.retain(|row| row.state.is_some() || !runs_timers(row.container.id));
    }

    /// The waits of tasks, and their root causes. A task's name stands for all of its kind, and its
    /// container is the lane of the longest wait.
    pub fn waits(&self, states: &States, actors: &Actors<'_>) -> TaskWaits {
        let name = |party, LongestOn(row, _)| match party {
            Party::Task(state) => Container {
                id: row,
                name: format!("task {}", states.defs[state].state.name).into(),
            },
            Party::Actor(actor) => actors.named(actor),
        };
        let place = |LongestOn(row, longest)| actors.place(row, longest.during);
        let waits = self.waits.waits.iter().map(|(&(waiter, waker), sum)| Wait {
            kind: WaitName(WaitKind::Task),
            container: name(waiter, sum.longest),
            cause: name(waker, sum.longest),
            seconds: sum.seconds,
            calls: sum.calls,
            inferred: sum.is_inferred,
            names: BTreeSet::new(),
            longest: place(sum.longest),
        });
        let causes = self.waits.causes.iter().filter_map(|(&(party, state), blame)| {
            let (&waiter, _) = blame.seconds.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
            let delay = Delay {
                container: name(party, blame.longest),
                state: state.map(|state| states.defs[state].state.clone()),
                seconds: blame.seconds.values().sum(),
                direct_seconds: blame.direct_seconds,
                place: place(blame.longest),
                is_work: true,
            };
            Some(TaskDelay {
                delay,
                waiter: name(waiter, blame.longest),
                waiters: blame.seconds.len(),
            })
        });
        let mut causes: Vec<_> = causes.collect();
        causes.sort_by(|a, b| b.delay.seconds.total_cmp(&a.delay.seconds));
        TaskWaits { waits: waits.collect(), causes }
    }
}
