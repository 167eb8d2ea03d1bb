//! Tells locks from other objects by how they are used: whoever has waited for a lock then holds
//! it, and wakes the next waiter on releasing it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Waiter;
use crate::journal::WaitObject;

/// How many objects are followed. The waits on further ones are ordinary waits.
const MAX_OBJECTS: usize = 1 << 16;
/// How many of an object's last waiters are remembered.
const MAX_WAITERS: usize = 4;

#[derive(Clone)]
enum Evidence {
    /// It may be a lock, and these have been woken on it.
    Possible(SmallVec<[Waiter; MAX_WAITERS]>),
    Confirmed,
    Refuted,
}

#[derive(Clone, Default)]
pub(super) struct Locks(FxHashMap<WaitObject, Evidence>);

impl Locks {
    /// `may_be_lock` is what the recorder has seen of the object's value.
    pub fn see_wait(&mut self, object: WaitObject, may_be_lock: bool) {
        if may_be_lock && self.0.len() < MAX_OBJECTS {
            self.0.entry(object).or_insert(Evidence::Possible(SmallVec::new()));
        } else if !may_be_lock && let Some(evidence) = self.0.get_mut(&object) {
            *evidence = Evidence::Refuted;
        }
    }

    pub fn see_woken(&mut self, object: WaitObject, waiter: Waiter) {
        if let Some(Evidence::Possible(waiters)) = self.0.get_mut(&object) {
            waiters.truncate(MAX_WAITERS - 1);
            waiters.insert(0, waiter);
        }
    }

    pub fn see_wake(&mut self, object: WaitObject, waker: Waiter, count: u32) {
        let Some(evidence) = self.0.get_mut(&object) else { return };
        match evidence {
            _ if count != 1 => *evidence = Evidence::Refuted,
            Evidence::Possible(waiters) if waiters.contains(&waker) => {
                *evidence = Evidence::Confirmed;
            }
            _ => {}
        }
    }

    /// Whether it gives the same verdict as `earlier` for all objects that were known then.
    pub fn agrees_with(&self, earlier: &Self) -> bool {
        earlier.0.keys().all(|&object| self.has(object) == earlier.has(object))
    }

    pub fn has(&self, object: WaitObject) -> bool {
        matches!(self.0.get(&object), Some(Evidence::Confirmed))
    }
}
