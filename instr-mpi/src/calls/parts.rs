//! Describes a call by the messages and collectives that it amounts to.
//!
//! These parts have no state and no arrow. They are paired like any other operation, and so give
//! the call its wait and its lines in a TI trace.

use std::ptr;

use instr_core::__private::mpi::{PartSpan, RealCall};
use instr_core::__private::{Fields, Key, Site};
use instr_core::mpi::Peer;
use smallvec::SmallVec;

use super::communicator::Communicator;
use super::completion::{part_id, share_request};
use super::{Form, name_new_request};
use crate::library::Request;
use crate::site::site;

/// Operations that are started together.
#[derive(Default)]
pub struct Parts(SmallVec<[(&'static Site, Fields); 4]>);

/// The fields of a part on `comm`.
pub fn part_on(call: &RealCall<'_>, comm: &Communicator) -> Fields {
    let mut fields = call.fields();
    fields.flag(Key::Part);
    comm.name(&mut fields);
    fields
}

/// The fields of a part that sends `bytes` to a member of `comm`.
pub fn send_to(
    call: &RealCall<'_>,
    comm: &Communicator,
    [peer, tag]: [i64; 2],
    bytes: u64,
) -> Fields {
    let mut fields = part_on(call, comm);
    fields.peer(Key::Dst, Peer::Rank(peer));
    fields.tag(Key::Tag, Some(tag));
    fields.number(Key::Bytes, Some(bytes));
    fields
}

/// Has the call wait for all members of `comm`.
pub fn synchronize(call: &RealCall<'_>, comm: &Communicator) {
    call.add_hidden_part(site!(MPI_Barrier as itself), &part_on(call, comm), PartSpan::WholeCall);
}

/// Has the call complete the `count` parts that were started with the `owner`'s id.
pub fn wait_for(call: &RealCall<'_>, owner: u64, count: usize, span: PartSpan) {
    let mut fields = call.fields();
    fields.flag(Key::Part);
    (1..=count).for_each(|index| fields.number(Key::Request, Some(part_id(owner, index))));
    call.add_hidden_part(site!(MPI_Waitall as itself), &fields, span);
}

impl Parts {
    pub fn send(
        &mut self,
        call: &RealCall<'_>,
        comm: &Communicator,
        envelope: [i64; 2],
        bytes: u64,
    ) {
        self.0.push((site!(MPI_Isend as itself), send_to(call, comm, envelope, bytes)));
    }

    pub fn receive(&mut self, call: &RealCall<'_>, comm: &Communicator, [peer, tag]: [i64; 2]) {
        let mut fields = part_on(call, comm);
        fields.peer(Key::Src, Peer::Rank(peer));
        fields.tag(Key::Tag, Some(tag));
        self.0.push((site!(MPI_Irecv as itself), fields));
    }

    pub fn barrier(call: &RealCall<'_>, comm: &Communicator) -> Self {
        Self(SmallVec::from_iter([(site!(MPI_Ibarrier as itself), part_on(call, comm))]))
    }

    /// Gives the parts the ids of requests, which are made from that of their `owner`.
    pub fn owned_by(mut self, owner: u64) -> Self {
        for (index, (_, fields)) in self.0.iter_mut().enumerate() {
            fields.number(Key::Request, Some(part_id(owner, index + 1)));
        }
        self
    }

    /// Records their starts, and returns how many they are.
    pub fn start(&self, call: &RealCall<'_>) -> usize {
        self.0
            .iter()
            .for_each(|(site, fields)| call.add_hidden_part(site, fields, PartSpan::Start));
        self.0.len()
    }

    /// Records their starts, and has them end with `request`, which owns them.
    pub fn start_for(&self, call: &RealCall<'_>, request: Request) {
        if !self.0.is_empty() {
            share_request(request, self.start(call));
        }
    }

    /// Records them as what the call starts and completes.
    pub fn run(self, call: &RealCall<'_>) {
        // No request, and no call of another thread, has this address.
        let owner = ptr::from_ref(call).addr() as u64;
        wait_for(call, owner, self.owned_by(owner).start(call), PartSpan::WholeCall);
    }

    /// Records them as the work of a blocking or a non-blocking call with these `fields`.
    pub unsafe fn record(self, call: &RealCall<'_>, form: Form, fields: &mut Fields) {
        let Form::Nonblocking(request) = form else { return self.run(call) };
        // SAFETY: The library has set the request.
        unsafe {
            name_new_request(fields, request);
            request.get(0).inspect(|&request| self.owned_by(request.id()).start_for(call, request));
        }
    }
}
