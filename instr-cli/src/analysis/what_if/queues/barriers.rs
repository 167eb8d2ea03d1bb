//! Finds the declared waits that are barriers, at which the last to come wakes all the others.

use std::io;

use instr_trace::model::ContainerId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::intake::StateId;
use crate::analysis::what_if::points::{Happening, SortedPoints};

#[derive(Default)]
struct Meetings {
    members: FxHashSet<ContainerId>,
    causes: FxHashSet<ContainerId>,
    /// When the latest ends, and how many wait for that.
    latest: (f64, usize),
    /// How many have waited in the earlier ones.
    sizes: FxHashSet<usize>,
}

/// Two members may as well be passing messages, and one that always wakes the others may not need them.
pub(super) fn find(points: &SortedPoints) -> io::Result<FxHashSet<StateId>> {
    let mut all = FxHashMap::<StateId, Meetings>::default();
    points.tape.for_each(|point| {
        let Happening::Wait(wait) = point.what else { return Ok(()) };
        let meetings = all.entry(wait.state).or_default();
        meetings.members.extend([point.row, wait.cause]);
        meetings.causes.insert(wait.cause);
        if meetings.latest.0 != wait.until {
            let (_, size) = std::mem::replace(&mut meetings.latest, (wait.until, 0));
            meetings.sizes.extend((size > 0).then_some(size));
        }
        meetings.latest.1 += 1;
        Ok(())
    })?;
    all.retain(|_, it| {
        let mut sizes = it.sizes.iter().chain([&it.latest.1]);
        it.members.len() > 2
            && it.causes.len() > 1
            && sizes.all(|size| size + 1 == it.members.len())
    });
    Ok(all.into_keys().collect())
}
