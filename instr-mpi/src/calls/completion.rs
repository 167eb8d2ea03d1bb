//! Waits, tests, and the other ends of a request.
//!
//! Requests are recorded by their handles, and matched with their starts when the trace is written.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use instr_core::__private::{Fields, Key, Outcome};
use instr_core::mpi::Peer;
use mpi_sys::{MPI_Request, MPI_Status, PMPI_Request_get_status, PMPI_Test_cancelled};
use smallvec::{SmallVec, smallvec};

use super::handles::{self, list};
use super::{Call, Library, Patience, name_request, persistent};

/// As long as this is false, no status tells anything that the start of its request didn't.
static STATUSES_MATTER: AtomicBool = AtomicBool::new(false);

/// The program has begun a wildcard receive, or is about to cancel a request.
pub(super) fn mind_statuses() {
    STATUSES_MATTER.store(true, Relaxed);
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
                Self::One(index) => list(index, 1),
                Self::Listed(count, indices) => list(indices, *count),
            }
        };
        listed.iter().filter_map(|&index| index.try_into().ok()).collect()
    }
}

impl<F: Library> Call<F> {
    pub unsafe fn wait(self, count: c_int, requests: *const MPI_Request, done: Completed) -> c_int {
        // SAFETY: The caller's contract.
        unsafe { self.complete(Patience::Blocks, count, requests, done) }
    }

    pub unsafe fn test(self, count: c_int, requests: *const MPI_Request, done: Completed) -> c_int {
        // SAFETY: The caller's contract.
        unsafe { self.complete(Patience::Polls, count, requests, done) }
    }

    unsafe fn complete(
        self,
        patience: Patience,
        count: c_int,
        requests: *const MPI_Request,
        done: Completed,
    ) -> c_int {
        let mut begun = self.begin(patience);
        if begun.recording.is_none() {
            return (begun.call.library)(begun.call.status);
        }
        // SAFETY: The caller's contract. They are copied because completion resets them.
        let before = SmallVec::<[MPI_Request; 16]>::from_slice(unsafe { list(requests, count) });
        let mut spare: SmallVec<[MPI_Status; 16]>;
        if handles::is_ignored(begun.call.status) {
            let wanted = if matches!(done, Completed::One(_)) { 1 } else { before.len() };
            spare = smallvec![handles::empty_status(); wanted];
            begun.call.status = spare.as_mut_ptr();
        }
        let statuses = begun.call.status;
        begun.record_any(|_, fields, code| {
            // SAFETY: The caller's contract.
            let after = unsafe { list(requests, count) };
            // A call that fails may still end requests, and then says which as usual.
            if code != handles::SUCCESS && *before == *after {
                return Outcome::Failed;
            }
            let done = match done {
                Completed::AllIf(_) if code != handles::SUCCESS => Completed::All,
                done => done,
            };
            let mut outcome =
                if patience == Patience::Polls { Outcome::Empty } else { Outcome::Done };
            // SAFETY: The library has accepted the arguments.
            for (place, index) in unsafe { done.indices(before.len()) }.into_iter().enumerate() {
                let request =
                    before.get(index).filter(|&&request| request != handles::no_request());
                if let Some(&request) =
                    request.filter(|&&it| code == handles::SUCCESS || it != after[index])
                {
                    // SAFETY: The library has filled in a status for each complete request.
                    unsafe { describe(fields, request, statuses.add(place)) };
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

    pub unsafe fn free_request(self, request: *const MPI_Request) -> c_int {
        // SAFETY: The caller's contract.
        let Some(&request) = (unsafe { request.as_ref() }) else { return self.local() };
        persistent::forget(request);
        let begun = self.begin(Patience::Blocks);
        let (mut is_complete, mut status) = (0, handles::empty_status());
        if begun.recording.is_some() && STATUSES_MATTER.load(Relaxed) {
            // SAFETY: The handle is valid, and both places outlive the call.
            unsafe { PMPI_Request_get_status(request, &raw mut is_complete, &raw mut status) };
        }
        begun.record(|fields| {
            match is_complete {
                0 => name_request(fields, request),
                // SAFETY: The library has filled the status in.
                _ => unsafe { describe(fields, request, &raw const status) },
            }
            Outcome::Done
        })
    }
}

unsafe fn describe(fields: &mut Fields, request: MPI_Request, status: *const MPI_Status) {
    name_request(fields, request);
    if !STATUSES_MATTER.load(Relaxed) {
        return;
    }
    let mut is_cancelled = 0;
    // SAFETY: The caller's contract. The source and tag of a send mean nothing, and are not used.
    let (source, tag) = unsafe {
        PMPI_Test_cancelled(status, &raw mut is_cancelled);
        ((*status).MPI_SOURCE, (*status).MPI_TAG)
    };
    if is_cancelled != 0 {
        return fields.flag(Key::Cancelled);
    }
    fields.peer(Key::StatusSrc, Peer::Rank(source.into()));
    fields.tag(Key::StatusTag, Some(tag.into()));
}
