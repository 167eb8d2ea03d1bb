//! What a replay of one run can't know, where that bears on the changes asked for.

use instr_trace::model::Collective;
use rustc_hash::FxHashSet;

use super::changes::Changes;
use crate::analysis::{ContainerTimes, Summary, TrafficKind, list_briefly};
use crate::replay::{Group, Outcome, Program, Resource, Server};
use crate::units::quantity::{Bandwidth, Latency};
use crate::units::{Count, Percent};

/// The share of their time, and of the run, for which threads may lack a core without a note.
const NOTABLE_READY: f64 = 0.05;

pub fn of(
    summary: &Summary,
    all: &[Changes],
    program: &Program,
    outcomes: &[Outcome],
) -> Vec<String> {
    let asks = |has: fn(&Changes) -> bool| all.iter().any(has);
    if !asks(|changes| !changes.columns().is_empty()) {
        return Vec::new();
    }
    let mut notes: Vec<_> = summary.notes.iter().map(|note| note.sentence.clone()).collect();
    let mut note = |applies: bool, sentence: String| notes.extend(applies.then_some(sentence));
    let sum = |of: fn(&ContainerTimes) -> Option<f64>| {
        summary.containers.iter().filter_map(of).sum::<f64>()
    };
    let is_measured = summary.containers.iter().any(|it| it.running_seconds.is_some());
    let has_ranks = summary.containers.iter().any(|it| it.rank.is_some());
    let has_several = program.flows.ids().filter(|&row| program.steps.has_any(row)).count() > 1;

    note(
        has_several && !has_ranks && is_measured,
        "Each thread keeps the work that it did. A pool that steals work, or that would start more \
         threads, may do better. A hand-off or a lock at which no thread blocked is not in the \
         trace, so it holds none up here."
            .into(),
    );
    note(
        !has_ranks && is_measured && sum(|it| it.blocked_seconds) > 0.0,
        "A sleep or a timer keeps its length unless its state is made faster, even if it was set to \
         end at a fixed time."
            .into(),
    );
    note(
        program.infers_joins,
        "A thread that goes on to other work after one that it started has ended is taken to wait \
         for that one, as at the end of a scope. If it is detached, the run may be shorter."
            .into(),
    );
    note(
        has_several && !has_ranks && !is_measured,
        "Each container that is no server does its work in the same order. A pause whose cause is not in \
         the trace keeps its length."
            .into(),
    );
    let servers = |keeps: &dyn Fn(&Server) -> bool| {
        let is_kept = |id| program.servers.get(&id).is_some_and(keeps);
        let names = summary.containers.iter().filter(|it| is_kept(it.container.id));
        Vec::from_iter(names.map(|it| &*it.container.name))
    };
    let shared = program.servers.iter().filter(|(row, server)| server.queue != **row);
    let shared: FxHashSet<_> = shared.map(|(_, server)| server.queue).collect();
    for (names, text) in [
        (
            servers(&|it| it.is_first_come_first_served),
            "These servers take their jobs in the order in which they arrive in the predicted run",
        ),
        (
            servers(&|it| !it.is_first_come_first_served),
            "The trace doesn't say how these servers choose a job, so the jobs that are waiting keep \
             their recorded order",
        ),
        (
            servers(&|it| shared.contains(&it.queue)),
            "These servers are pools, in which any that is free takes the next job",
        ),
        (
            servers(&|it| it.has_unanswered_job),
            "The prediction leaves out the jobs that these had not finished when the trace ended",
        ),
    ] {
        note(!names.is_empty(), format!("{text}: {}.", list_briefly(names.into_iter())));
    }
    for Resource { name, capacity, is_first_come_first_served } in &program.resources {
        let order = match is_first_come_first_served {
            true => "goes to whoever asks first in the predicted run",
            false => "wasn't first come, first served, so those who are waiting keep their order",
        };
        note(
            true,
            format!(
                "`{name}` seems to wait for a resource with a capacity of {capacity}. It {order}."
            ),
        );
    }
    note(
        !program.fixed_waits.is_empty(),
        format!(
            "These waits keep their recorded causes and order, which may differ in a changed run: {}.",
            list_briefly(program.fixed_waits.iter().map(|name| &**name))
        ),
    );
    note(
        program.cancelled_waits > 0,
        format!(
            "Waits that ended without a cause, as after a timeout, keep their length and their \
             outcome. This run has {}, and a changed one may have more or fewer.",
            program.cancelled_waits
        ),
    );
    let followers = program.flows.iter().filter(|(_, flow)| flow.is_follower);
    let followers: FxHashSet<_> = followers.map(|(_, flow)| flow.actor).collect();
    let named = summary.containers.iter().filter(|it| followers.contains(&it.container.id));
    note(
        !followers.is_empty(),
        format!(
            "The run doesn't wait for containers that have no dependency and change only when \
             others do, as they seem to be displays: {}.",
            list_briefly(named.map(|it| &*it.container.name))
        ),
    );
    let mut receivers = FxHashSet::default();
    let mut messages = summary.traffic.iter().filter(|row| row.kind == TrafficKind::Message);
    note(
        has_ranks && messages.any(|row| !receivers.insert(row.to.as_ref().map(|to| to.id))),
        "Each message keeps its sender, so a rank that hands out work as others ask for it may do \
         better."
            .into(),
    );
    note(
        !is_measured
            && !program.is_real_mpi
            && asks(|it| it.cores.is_some() || it.speed.is_some()),
        "The trace doesn't tell running from blocked time, so all time in states counts as running."
            .into(),
    );
    let (ready, running) = (sum(|it| it.ready_seconds), sum(|it| it.running_seconds));
    note(
        ready > NOTABLE_READY * (ready + running).max(summary.seconds)
            && asks(|it| it.cores.is_none()),
        format!(
            "Threads lacked a core for {} of the time that they wanted one, and still do. --cores \
             shares the cores out anew.",
            Percent(ready, ready + running)
        ),
    );

    let changes_network = asks(|it| it.replaces_network() || it.added_latency.is_some());
    let communicates =
        !summary.traffic.is_empty() || summary.containers.iter().any(|it| it.last_call.is_some());
    note(
        changes_network && !communicates,
        "The trace has no messages for the network to carry.".into(),
    );
    let link = &program.call_times.link;
    let estimates = |lacks: fn(&Changes) -> bool| {
        communicates
            && all.iter().any(|it| it.replaces_network() && it.machine.is_none() && lacks(it))
    };
    note(
        estimates(|it| it.latency.is_none()),
        format!(
            "The latency, {}, is estimated from the run's messages.",
            Latency(link.latency).rounded()
        ),
    );
    note(
        estimates(|it| it.bandwidth.is_none()),
        match link.bandwidth.is_finite() {
            true => format!(
                "The bandwidth, {}, is estimated from the run's messages.",
                Bandwidth(link.bandwidth).rounded()
            ),
            false => {
                "The run's messages show no bandwidth, so none limits them. --bandwidth gives one."
                    .into()
            }
        },
    );
    let is_uneven = |group: &Group| group.kinds.contains(&Collective::Alltoallv);
    note(
        asks(Changes::replaces_network) && program.groups.iter().any(is_uneven),
        "The trace has only the total of each rank in `Alltoallv`, so its data is \
         spread evenly over the members."
            .into(),
    );
    let cycles = outcomes.iter().map(|outcome| outcome.broken_cycles).max().unwrap_or(0);
    note(
        cycles > 0 && asks(Changes::replaces_network),
        format!(
            "With these changes, calls would wait for each other in a cycle, and the program may \
             hang. Left out to go on: {}.",
            Count(cycles, "wait")
        ),
    );
    notes
}
