//! Tells a server's wait for a client from a client's wait for a server.

use std::io;

use instr_trace::spill::time_key;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::intake::StateId;
use crate::analysis::what_if::points::{Happening, SortedPoints};

/// The waits whose cause, whenever it ends one, begins to wait for the waiter. The last of a row's
/// several waits needn't be so, since the trace may end before that is answered.
pub(super) fn find(points: &SortedPoints) -> io::Result<FxHashSet<StateId>> {
    let (mut turned, mut refuted) = (FxHashSet::default(), FxHashSet::default());
    let (mut unturned, mut latest) = (FxHashMap::default(), FxHashMap::default());
    points.tape.for_each(|point| {
        let Happening::Wait(wait) = point.what else { return Ok(()) };
        turned.extend(unturned.remove(&(wait.cause, point.row, time_key(point.time))));
        let key = (point.row, wait.cause, time_key(wait.until));
        if let Some(earlier) = latest.insert((point.row, wait.state), key) {
            refuted.extend(unturned.remove(&earlier).map(|(_, state)| state));
        }
        unturned.insert(key, (point.row, wait.state));
        Ok(())
    })?;
    refuted.extend(unturned.into_values().filter(|last| !turned.contains(last)).map(|last| last.1));
    Ok(turned.into_iter().map(|(_, state)| state).filter(|it| !refuted.contains(it)).collect())
}
