//! Sends, receives and matched probes.

use std::ffi::c_int;

use instr_core::__private::mpi::RealCall;
use instr_core::__private::{Fields, Key, Outcome};
use mpi_sys::{MPI_Comm, MPI_Message, MPI_Status};

use super::communicator::{Communicator, Scope};
use super::{
    Begun, Call, Elements, Library, Patience, completion, handles, name_request, outcome_of_poll,
};
use crate::run;

/// A peer and a tag, either of which may be a wildcard.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub peer: c_int,
    pub tag: c_int,
}

impl Envelope {
    #[inline(always)]
    pub fn describe_send(self, fields: &mut Fields, communicator: &Communicator, bytes: u64) {
        communicator.name(fields);
        fields.peer(Key::Dst, communicator.peer(self.peer));
        fields.tag(Key::Tag, Some(self.tag.into()));
        fields.number(Key::Bytes, Some(bytes));
    }

    /// Describes a receive that has only begun.
    pub fn describe_posted(self, fields: &mut Fields, communicator: &Communicator) {
        communicator.name(fields);
        self.describe_source(fields, communicator, Key::Tag);
        if self.peer == handles::any_source() || self.tag == handles::any_tag() {
            completion::mind_statuses();
            communicator.first_peer().inspect(|&first| fields.number(Key::FirstPeer, Some(first)));
        }
    }

    #[inline(always)]
    fn describe_source(self, fields: &mut Fields, communicator: &Communicator, tag: Key) {
        fields.peer(Key::Src, communicator.peer(self.peer));
        fields.tag(tag, (self.tag != handles::any_tag()).then_some(self.tag.into()));
    }

    /// With what has arrived in place of the wildcards.
    #[inline(always)]
    unsafe fn settled(self, status: *const MPI_Status) -> Self {
        // SAFETY: The library has filled the status in.
        let (source, tag) = unsafe { ((*status).MPI_SOURCE, (*status).MPI_TAG) };
        Self {
            peer: if self.peer == handles::any_source() { source } else { self.peer },
            tag: if self.tag == handles::any_tag() { tag } else { self.tag },
        }
    }
}

impl<F: Library> Call<F> {
    #[inline(always)]
    pub unsafe fn send(self, data: Elements, peer: c_int, tag: c_int, comm: MPI_Comm) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.record(|fields| {
                let envelope = Envelope { peer, tag };
                Communicator::with(comm, |comm| envelope.describe_send(fields, comm, data.bytes()));
            })
        }
    }

    #[inline(always)]
    pub unsafe fn receive(mut self, peer: c_int, tag: c_int, comm: MPI_Comm) -> c_int {
        let (wanted, mut spare) = (Envelope { peer, tag }, handles::empty_status());
        let (status, has_only_begun) =
            (self.insist_on_status(&raw mut spare), self.request.is_some());
        // SAFETY: The caller's contract. `spare` outlives the call.
        unsafe {
            self.record(|fields| {
                Communicator::with(comm, |comm| match has_only_begun {
                    true => wanted.describe_posted(fields, comm),
                    false => {
                        comm.name(fields);
                        wanted.settled(status).describe_source(fields, comm, Key::Tag);
                    }
                });
            })
        }
    }

    /// A send and a receive in one. Each has a peer and a tag.
    pub unsafe fn exchange(
        mut self,
        data: Elements,
        sent: [c_int; 2],
        wanted: [c_int; 2],
        comm: MPI_Comm,
    ) -> c_int {
        let [sent, wanted] = [sent, wanted].map(|[peer, tag]| Envelope { peer, tag });
        let mut spare = handles::empty_status();
        let status = self.insist_on_status(&raw mut spare);
        // SAFETY: The caller's contract. `spare` outlives the call.
        unsafe {
            self.record(|fields| {
                Communicator::with(comm, |comm| {
                    sent.describe_send(fields, comm, data.bytes());
                    wanted.settled(status).describe_source(fields, comm, Key::RecvTag);
                });
            })
        }
    }

    /// A probe that takes the `message` that it finds. It is a poll if it says whether it has `found` one.
    pub unsafe fn take_message(
        mut self,
        [peer, tag]: [c_int; 2],
        comm: MPI_Comm,
        found: Option<*mut c_int>,
        message: *const MPI_Message,
    ) -> c_int {
        let mut spare = handles::empty_status();
        let status = self.insist_on_status(&raw mut spare);
        let patience = if found.is_some() { Patience::Polls } else { Patience::Blocks };
        // SAFETY: The caller's contract. `spare` outlives the call, and a message that is found is set.
        self.record_outcome(patience, |fields| unsafe {
            let outcome = found.map_or(Outcome::Done, |found| outcome_of_poll(found));
            if outcome == Outcome::Done {
                Communicator::with(comm, |comm| {
                    comm.name(fields);
                    Envelope { peer, tag }.settled(status).describe_source(fields, comm, Key::Tag);
                    if comm.members.scope != Scope::BeyondWorld {
                        fields.number(Key::Message, Some(handles::of_message(*message)));
                    }
                });
            }
            outcome
        })
    }

    /// Receives what a probe has taken. The entry names it, since the call frees the handle.
    pub unsafe fn receive_message(self, message: *const MPI_Message) -> c_int {
        // SAFETY: The caller's contract.
        let named = unsafe { message.as_ref() }.map(|&it| (Key::Message, handles::of_message(it)));
        let recording = run::rank().and_then(|rank| RealCall::begin_with(rank, self.site, named));
        let request = self.request;
        Begun { call: self, recording }.record(|fields| {
            // SAFETY: The library has set the request.
            request.inspect(|&request| unsafe { name_request(fields, *request) });
            Outcome::Done
        })
    }

    /// Has the status go to `spare` if the program ignores it. Returns where it goes.
    #[inline(always)]
    fn insist_on_status(&mut self, spare: *mut MPI_Status) -> *const MPI_Status {
        if handles::is_ignored(self.status) {
            self.status = spare;
        }
        self.status
    }
}
