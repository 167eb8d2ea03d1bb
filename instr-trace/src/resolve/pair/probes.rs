//! Finds the message that each probe waited for.
//!
//! A probe takes no message, so its message is the one that was sent during the probe, among those
//! that the rank receives later.

use std::collections::VecDeque;
use std::io;

use rustc_hash::FxHashMap;

use crate::model::{Behavior, Catalog, ContainerId, Time};
use crate::resolve::step::{Mark, StepId, StepKind, Steps};

/// How many probes are remembered for each rank.
const MAX_PROBES: usize = 64;

/// A probe whose message has not been received.
struct Probe {
    id: StepId,
    since: Time,
    ended: Time,
}

pub(super) fn find_awaited_sends(steps: &mut Steps, catalog: &Catalog) -> io::Result<()> {
    // By rank, and by whether they claim their messages. The latest is last.
    let mut probes: FxHashMap<(ContainerId, bool), VecDeque<Probe>> = FxHashMap::default();
    for id in steps.ids() {
        let step = steps.get(id)?;
        let Some(operation) = catalog.sites[step.site].operation else { continue };
        if let Behavior::Probe { claims, .. } = operation.behavior
            && step.is(Mark::Found)
            && !step.is(Mark::Inner)
        {
            let own = probes.entry((step.container, claims)).or_default();
            if own.len() == MAX_PROBES {
                own.pop_front();
            }
            own.push_back(Probe { id, since: step.polled_since, ended: step.ended });
        } else if let (StepKind::Receive, Some(send)) = (step.kind, step.partner)
            && let Some(own) = probes.get_mut(&(step.container, operation.is_matched_receive()))
        {
            let sent = steps.get(send)?.began;
            let waited = own.iter().rposition(|probe| probe.since < sent && sent <= probe.ended);
            // Otherwise a probe may have found the message at once.
            let found = waited.or_else(|| own.iter().position(|probe| sent <= probe.ended));
            if let Some(probe) = found.and_then(|index| own.remove(index)) {
                steps.update(probe.id, |probe| probe.awaited = Some(send))?;
            }
        }
    }
    Ok(())
}
