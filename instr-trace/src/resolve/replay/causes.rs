//! When the ranks have started each message and collective, on their threads' clocks.
//!
//! A thread that completes one moves its clock past what it needed. So no wait is sorted before the
//! operation that it waits for, on any rank, and sorting by these clocks causes no deadlock.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::model::{Creation, Direction, Request};

/// One rank's part in a message or a collective.
#[derive(Clone, Copy)]
pub(super) struct Cause {
    number: u64,
    /// How many ranks' parts there are.
    parts: usize,
    /// Whether it is a send that doesn't wait for its receive.
    is_eager: bool,
}

impl Cause {
    pub fn of(request: &Request) -> Self {
        match request {
            Request::Transfer(transfer) => Self {
                number: transfer.number,
                parts: 2,
                is_eager: transfer.direction == Direction::Send && !transfer.waits_for_receive(),
            },
            Request::Collective(call) => {
                Self { number: call.number, parts: call.members.len(), is_eager: false }
            }
        }
    }

    pub fn of_creation(creation: &Creation) -> Self {
        Self { number: creation.number, parts: creation.parent.len(), is_eager: false }
    }
}

#[derive(Default)]
struct Starts {
    of_eager_send: u64,
    latest: u64,
    completed: usize,
}

/// By the number of a message or a collective that some rank has yet to complete.
#[derive(Default)]
pub(super) struct Causes(FxHashMap<u64, Starts>);

impl Causes {
    pub fn start(&mut self, cause: Cause, time: u64) {
        let starts = self.0.entry(cause.number).or_default();
        starts.latest = starts.latest.max(time);
        if cause.is_eager {
            starts.of_eager_send = time;
        }
    }

    /// Returns the earliest time at which the rank's part can be complete.
    pub fn complete(&mut self, cause: Cause) -> u64 {
        let Entry::Occupied(mut entry) = self.0.entry(cause.number) else { return 0 };
        let starts = entry.get_mut();
        let time = if cause.is_eager { starts.of_eager_send } else { starts.latest };
        starts.completed += 1;
        if starts.completed == cause.parts {
            entry.remove();
        }
        time
    }
}
