//! Persistent requests. Each start is a non-blocking send or receive.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Arc, PoisonError, RwLock};

use instr_core::__private::{Fields, Key, Outcome, Site};
use mpi_sys::{MPI_Comm, MPI_Request};

use super::communicator::Communicator;
use super::message::Envelope;
use super::{Call, Elements, Library, Patience, handles, name_request};
use crate::site::site;

/// By handle.
static PREPARED: RwLock<BTreeMap<u64, Prepared>> = RwLock::new(BTreeMap::new());

/// What each start of a request begins.
#[derive(Clone, Copy)]
pub enum Starts<Size = Elements> {
    Send(Size),
    BufferedSend(Size),
    Receive,
}

/// The program may free the datatype and the communicator, and go on using the request.
#[derive(Clone)]
struct Prepared {
    starts: Starts<u64>,
    envelope: Envelope,
    communicator: Arc<Communicator>,
}

impl Prepared {
    fn of(request: MPI_Request) -> Option<Self> {
        let all = PREPARED.read().unwrap_or_else(PoisonError::into_inner);
        all.get(&handles::of_request(request)).cloned()
    }

    fn site(&self) -> &'static Site {
        match self.starts {
            Starts::Send(_) => site!(MPI_Start as "MPI_Isend"),
            Starts::BufferedSend(_) => site!(MPI_Start as "MPI_Ibsend"),
            Starts::Receive => site!(MPI_Start as "MPI_Irecv"),
        }
    }

    fn describe(&self, fields: &mut Fields, request: MPI_Request) {
        name_request(fields, request);
        match self.starts {
            Starts::Send(bytes) | Starts::BufferedSend(bytes) => {
                self.envelope.describe_send(fields, &self.communicator, bytes);
            }
            Starts::Receive => self.envelope.describe_posted(fields, &self.communicator),
        }
    }
}

pub(super) fn forget(request: MPI_Request) {
    let mut all = PREPARED.write().unwrap_or_else(PoisonError::into_inner);
    all.remove(&handles::of_request(request));
}

impl<F: Library> Call<F> {
    pub unsafe fn prepare(
        self,
        starts: Starts,
        [peer, tag]: [c_int; 2],
        comm: MPI_Comm,
        request: *const MPI_Request,
    ) -> c_int {
        // SAFETY: The caller's contract. The library has set the request.
        unsafe {
            self.record(|_| {
                let starts = match starts {
                    Starts::Send(data) => Starts::Send(data.bytes()),
                    Starts::BufferedSend(data) => Starts::BufferedSend(data.bytes()),
                    Starts::Receive => Starts::Receive,
                };
                let communicator = Communicator::with(comm, Arc::clone);
                let prepared = Prepared { starts, envelope: Envelope { peer, tag }, communicator };
                let mut all = PREPARED.write().unwrap_or_else(PoisonError::into_inner);
                all.insert(handles::of_request(*request), prepared);
            })
        }
    }

    pub unsafe fn start(self, request: *const MPI_Request) -> c_int {
        // SAFETY: The caller's contract.
        let found = unsafe { request.as_ref() }.and_then(|&request| Prepared::of(request));
        // The others are collectives and partitioned messages.
        let Some(prepared) = found else { return self.left_out() };
        // SAFETY: The caller's contract.
        unsafe {
            Self { site: prepared.site(), ..self }
                .record(|fields| prepared.describe(fields, *request))
        }
    }

    pub unsafe fn start_all(self, count: c_int, requests: *const MPI_Request) -> c_int {
        self.begin(Patience::Blocks).record_any(|call, fields, code| {
            if code != handles::SUCCESS {
                return Outcome::Failed;
            }
            // SAFETY: The caller's contract.
            for &request in unsafe { handles::list(requests, count) } {
                match Prepared::of(request) {
                    Some(prepared) => {
                        let mut part = call.fields();
                        prepared.describe(&mut part, request);
                        call.add_part(prepared.site(), &part);
                    }
                    None => fields.flag(Key::LeftOut),
                }
            }
            Outcome::Done
        })
    }
}
