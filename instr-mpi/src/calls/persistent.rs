//! Persistent requests. Each start is the non-blocking form of the operation that was prepared.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Arc, PoisonError, RwLock};

use instr_core::__private::mpi::RealCall;
use instr_core::__private::{Fields, Key, Outcome, Site};

use super::communicator::Communicator;
use super::parts::Parts;
use super::{Blocking, Call};
use crate::library::{Comm, Handles, Request, SUCCESS};

/// By handle.
static PREPARED: RwLock<BTreeMap<u64, Arc<Prepared>>> = RwLock::new(BTreeMap::new());

/// What each start records. The program may free the datatype and the communicator meanwhile.
struct Prepared {
    site: &'static Site,
    fields: Fields,
    parts: Parts,
}

impl Prepared {
    fn of(request: Request) -> Option<Arc<Self>> {
        PREPARED.read().unwrap_or_else(PoisonError::into_inner).get(&request.id()).cloned()
    }
}

pub(super) fn forget(request: Request) {
    PREPARED.write().unwrap_or_else(PoisonError::into_inner).remove(&request.id());
}

impl Call<'_> {
    /// Makes a persistent request. Its starts are calls of `site`, with the fields of `describe`.
    pub(super) unsafe fn prepare(
        self,
        site: &'static Site,
        comm: Comm,
        request: Handles<Request>,
        describe: impl FnOnce(&mut Fields, &Communicator),
    ) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.prepare_with_parts(site, comm, request, |_, fields, comm| {
                describe(fields, comm);
                Parts::default()
            })
        }
    }

    /// Like `prepare`, for an operation whose starts have parts.
    pub(super) unsafe fn prepare_with_parts(
        self,
        site: &'static Site,
        comm: Comm,
        request: Handles<Request>,
        describe: impl FnOnce(&RealCall<'_>, &mut Fields, &Communicator) -> Parts,
    ) -> c_int {
        // SAFETY: The caller's contract. The library has set the request.
        self.begin(Blocking::Blocks).record_any(|call, _, code| unsafe {
            let Some(request) = (code == SUCCESS).then(|| request.get(0)).flatten() else {
                return Outcome::Failed;
            };
            let mut fields = call.fields();
            let parts =
                describe(call, &mut fields, &Communicator::find(comm)).owned_by(request.id());
            fields.number(Key::Request, Some(request.id()));
            let mut all = PREPARED.write().unwrap_or_else(PoisonError::into_inner);
            all.insert(request.id(), Arc::new(Prepared { site, fields, parts }));
            Outcome::Done
        })
    }

    pub unsafe fn start(self, request: Handles<Request>) -> c_int {
        // SAFETY: The caller's contract.
        let request = unsafe { request.get(0) };
        let Some((request, prepared)) = request.zip(request.and_then(Prepared::of)) else {
            return self.left_out();
        };
        let recording = RealCall::begin(self.rank, self.caller.site(self.rank, prepared.site));
        let code = self.pass_on();
        if let Some(recording) = recording {
            let outcome = if code == SUCCESS { Outcome::Done } else { Outcome::Failed };
            if outcome == Outcome::Done {
                prepared.parts.start_for(&recording, request);
            }
            recording.end(outcome, &prepared.fields);
        }
        code
    }

    /// Marks partitions of a started send as ready. Another thread may complete the request before
    /// this call returns, so its entry names it.
    pub fn mark_ready(self, request: Request) -> c_int {
        let name = |fields: &mut Fields| fields.number(Key::Request, Some(request.id()));
        self.begin_waiting_for(Blocking::Blocks, name).record(|_| Outcome::Done)
    }

    pub unsafe fn start_all(self, count: c_int, requests: Handles<Request>) -> c_int {
        self.begin(Blocking::Blocks).record_any(|call, fields, code| {
            if code != SUCCESS {
                return Outcome::Failed;
            }
            // SAFETY: The caller's contract.
            for request in unsafe { requests.take(count) } {
                match Prepared::of(request) {
                    Some(prepared) => {
                        call.add_part(prepared.site, &prepared.fields);
                        prepared.parts.start_for(call, request);
                    }
                    None => fields.flag(Key::LeftOut),
                }
            }
            Outcome::Done
        })
    }
}
