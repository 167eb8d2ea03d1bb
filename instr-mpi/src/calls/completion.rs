//! Waits, tests, and the other ends of a request.
//!
//! Requests are recorded by their handles, and matched with their starts when the trace is written.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use instr_core::__private::{Fields, Key, Outcome};
use instr_core::mpi::Peer;
use instr_trace::sync::lock;
use smallvec::{SmallVec, smallvec};

use super::{Blocking, Call, persistent};
use crate::library::{
    Handles, PMPI_Request_get_status, PMPI_Test_cancelled, Request, SUCCESS, StatusBuffer,
    Statuses, abi,
};
use crate::run;

/// As long as this is false, no status tells anything that the start of its request didn't.
static STATUSES_MATTER: AtomicBool = AtomicBool::new(false);

/// The program has begun a wildcard receive, or is about to cancel a request.
pub(super) fn mind_statuses() {
    STATUSES_MATTER.store(true, Relaxed);
}

/// The pending requests that stand for several operations, each with their number. A library may
/// give one handle to all requests that are complete at once, so a handle has a list.
static SHARED: Mutex<BTreeMap<u64, Vec<usize>>> = Mutex::new(BTreeMap::new());
/// Spares other programs the lock.
static ANY_IS_SHARED: AtomicBool = AtomicBool::new(false);

/// The id of the request of one of the operations that `owner` stands for, counted from 1. A handle
/// or an address leaves the upper bits free.
pub(super) fn part_id(owner: u64, index: usize) -> u64 {
    owner ^ (index as u64).reverse_bits()
}

/// Has `count` operations, whose requests have their `part_id`s, end when `request` does.
pub(super) fn share_request(request: Request, count: usize) {
    ANY_IS_SHARED.store(true, Relaxed);
    lock(&SHARED).entry(request.id()).or_default().push(count);
}

/// How many further operations end with `request`.
#[inline(always)]
fn take_parts(request: Request) -> usize {
    if !ANY_IS_SHARED.load(Relaxed) {
        return 0;
    }
    let mut shared = lock(&SHARED);
    let Some(counts) = shared.get_mut(&request.id()) else { return 0 };
    let count = counts.remove(0);
    if counts.is_empty() {
        shared.remove(&request.id());
    }
    count
}

/// How a function says which of its requests are complete.
#[derive(Clone, Copy)]
pub enum Completed {
    All,
    /// All if this is set, or else none.
    AllIf(*const c_int),
    /// The one at this index, which is negative for none.
    One(*const c_int),
    /// How many, which is negative for none, and their indices.
    Listed(*const c_int, *const c_int),
}

impl Completed {
    /// The indices of the complete requests, in the order of their statuses.
    unsafe fn indices(self, count: usize) -> SmallVec<[usize; 16]> {
        // SAFETY: The library has set these, and as many indices as it says.
        let listed = unsafe {
            match self {
                Self::AllIf(flag) if *flag == 0 => &[],
                Self::All | Self::AllIf(_) => return (0..count).collect(),
                Self::One(index) => std::slice::from_ref(&*index),
                Self::Listed(count, _) if *count <= 0 => &[],
                Self::Listed(count, indices) => {
                    std::slice::from_raw_parts(indices, *count as usize)
                }
            }
        };
        listed.iter().filter_map(|&index| index.try_into().ok()).collect()
    }
}

impl Call<'_> {
    pub unsafe fn wait(self, count: c_int, requests: Handles<Request>, done: Completed) -> c_int {
        // SAFETY: The caller's contract.
        unsafe { self.complete(Blocking::Blocks, count, requests, done) }
    }

    pub unsafe fn test(self, count: c_int, requests: Handles<Request>, done: Completed) -> c_int {
        // SAFETY: The caller's contract.
        unsafe { self.complete(Blocking::Polls, count, requests, done) }
    }

    unsafe fn complete(
        self,
        blocking: Blocking,
        count: c_int,
        requests: Handles<Request>,
        done: Completed,
    ) -> c_int {
        // SAFETY: The caller's contract. They are copied because completion resets them.
        let before = SmallVec::<[Request; 16]>::from_iter(unsafe { requests.take(count) });
        let mut begun = self.begin_waiting_for(blocking, |fields| {
            let active = before.iter().filter(|&&request| request != abi().request_null);
            active.for_each(|request| fields.number(Key::Request, Some(request.id())));
        });
        if begun.recording.is_none() {
            return begun.call.pass_on();
        }
        let mut spare: SmallVec<[StatusBuffer; 16]>;
        // Another thread may begin to cancel a request meanwhile.
        let needs_statuses = STATUSES_MATTER.load(Relaxed) || run::has_concurrent_calls();
        if begun.call.status.is_ignored() && needs_statuses {
            let wanted = if matches!(done, Completed::One(_)) { 1 } else { before.len() };
            spare = smallvec![StatusBuffer::default(); wanted];
            begun.call.status = Statuses::within(&mut spare);
        }
        let statuses = Some(begun.call.status).filter(|statuses| !statuses.is_ignored());
        begun.record_any(|_, fields, code| {
            // SAFETY: The caller's contract.
            let has_changed = |index: usize| unsafe { requests.get(index) } != Some(before[index]);
            // A call that fails may still end requests, and then says which as usual.
            if code != SUCCESS && !(0..before.len()).any(has_changed) {
                return Outcome::Failed;
            }
            let done = match done {
                Completed::AllIf(_) if code != SUCCESS => Completed::All,
                done => done,
            };
            let mut outcome =
                if blocking == Blocking::Polls { Outcome::Empty } else { Outcome::Done };
            // SAFETY: The library has accepted the arguments.
            for (place, index) in unsafe { done.indices(before.len()) }.into_iter().enumerate() {
                let request = before.get(index).filter(|&&request| request != abi().request_null);
                if let Some(&request) = request.filter(|_| code == SUCCESS || has_changed(index)) {
                    // SAFETY: The library has filled in a status for each complete request.
                    unsafe { describe(fields, request, statuses.map(|all| all.skip(place))) };
                    outcome = Outcome::Done;
                }
            }
            outcome
        })
    }

    /// Only the request's status will tell whether this has worked.
    pub fn cancel(self) -> c_int {
        mind_statuses();
        self.local()
    }

    pub unsafe fn free_request(self, request: Handles<Request>) -> c_int {
        // SAFETY: The caller's contract.
        let Some(request) = (unsafe { request.get(0) }) else { return self.local() };
        persistent::forget(request);
        let begun = self.begin(Blocking::Blocks);
        let (mut is_complete, mut spare) = (0, [StatusBuffer::default()]);
        let status = Statuses::within(&mut spare);
        if begun.recording.is_some() && STATUSES_MATTER.load(Relaxed) {
            // SAFETY: The handle is valid, and both places outlive the call.
            unsafe { PMPI_Request_get_status(request, &raw mut is_complete, status) };
        }
        begun.record(|fields| {
            // SAFETY: The library has filled in the status of a complete request.
            unsafe { describe(fields, request, (is_complete != 0).then_some(status)) };
            Outcome::Done
        })
    }
}

/// Names the operations that end with `request`, each with what `status` says.
unsafe fn describe(fields: &mut Fields, request: Request, status: Option<Statuses>) {
    for index in 0..=take_parts(request) {
        fields.number(Key::Request, Some(part_id(request.id(), index)));
        if let Some(status) = status.filter(|_| STATUSES_MATTER.load(Relaxed)) {
            // SAFETY: The caller's contract.
            unsafe { describe_status(fields, status) };
        }
    }
}

unsafe fn describe_status(fields: &mut Fields, status: Statuses) {
    let mut is_cancelled = 0;
    // SAFETY: The caller's contract. The source and tag of a send mean nothing, and are not used.
    let [source, tag] = unsafe {
        PMPI_Test_cancelled(status, &raw mut is_cancelled);
        status.source_and_tag()
    };
    if is_cancelled != 0 {
        return fields.flag(Key::Cancelled);
    }
    fields.peer(Key::StatusSrc, Peer::Rank(source.into()));
    fields.tag(Key::StatusTag, Some(tag.into()));
}
