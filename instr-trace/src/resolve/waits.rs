//! Finds what a call that has ended waited for.

use std::io;

use super::step::{Mark, Step, StepKind, Steps};
use crate::model::{Behavior, Catalog, Dependency, Operation, Time, WaitKind};

/// The dependency of `call` that was met last, if it had to wait for that. `completed` are the
/// steps that end with the call: its own, or its requests.
#[inline]
pub(super) fn last_dependency(
    (call, operation): (&Step, &Operation),
    completed: &[Step],
    exit: Time,
    steps: &mut Steps,
    catalog: &Catalog,
) -> io::Result<Option<Dependency>> {
    let since = call.polled_since;
    // The operation around an inner one has its wait. A single poll doesn't wait.
    if call.is(Mark::Inner) || operation.is_poll() && since == call.began {
        return Ok(None);
    }
    let mut last: Option<Dependency> = None;
    for step in completed {
        let (kind, other) = match step.kind {
            StepKind::Receive => (WaitKind::LateSender, step.partner),
            StepKind::Send if !step.is(Mark::Buffered) => (WaitKind::LateReceiver, step.partner),
            StepKind::Collective => (kind_of_collective(step, catalog), step.awaited),
            _ => (WaitKind::LateSender, step.awaited),
        };
        let Some(other) = other else { continue };
        let Step { kind: other_kind, awaited, container: mut cause, began: mut until, .. } =
            steps.get(other)?;
        if let (StepKind::Send, Some(last_ready)) = (other_kind, awaited) {
            Step { container: cause, began: until, .. } = steps.get(last_ready)?;
        }
        // A send that returned before its receive began was buffered. A receive that seems to have
        // returned before its send has a wrong clock.
        let has_waited = until > since && (until <= exit || kind == WaitKind::LateSender);
        let is_later = |last: Dependency| (until, last.kind) > (last.until, kind);
        if has_waited && last.is_none_or(is_later) {
            last = Some(Dependency { kind, cause, since, until });
        }
    }
    let last = last.map(|last| Dependency { until: last.until.min(exit), ..last });
    Ok(last.filter(|last| last.until > since))
}

/// The dependency of a rank that was idle from `since` until the messages among `completed` were
/// delivered at `now`. `None` unless they had all been sent by then.
pub(super) fn idle_dependency(
    completed: &[Step],
    (since, now): (Time, Time),
    steps: &mut Steps,
) -> io::Result<Option<Dependency>> {
    let mut last: Option<Step> = None;
    for receive in completed.iter().filter(|step| step.kind == StepKind::Receive) {
        let send = receive.partner.map(|send| steps.get(send)).transpose()?;
        last = last.into_iter().chain(send).max_by_key(|send| send.began);
    }
    Ok(last.filter(|send| send.began <= now).map(|send| Dependency {
        kind: WaitKind::LateSender,
        cause: send.container,
        since,
        until: send.began.max(since),
    }))
}

fn kind_of_collective(step: &Step, catalog: &Catalog) -> WaitKind {
    match catalog.sites[step.site].operation.map(|operation| operation.behavior) {
        Some(Behavior::Collective(kind)) => WaitKind::in_collective(kind),
        _ => WaitKind::WaitAtNxn,
    }
}
