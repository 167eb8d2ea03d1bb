//! Sends, receives and matched probes.

use std::ffi::c_int;

use instr_core::__private::{Fields, Key, Outcome, Site};

use super::communicator::{Communicator, Origin, Scope};
use super::sizes::Elements;
use super::{Blocking, Call, Form, completion, name_new_request, outcome_of_poll, took_place};
use crate::library::{Comm, Handles, Message, Request, StatusBuffer, Statuses, abi};
use crate::site::site;

/// A peer and a tag, either of which may be a wildcard.
#[derive(Clone, Copy)]
struct Envelope {
    peer: c_int,
    tag: c_int,
}

impl From<[c_int; 2]> for Envelope {
    #[inline(always)]
    fn from([peer, tag]: [c_int; 2]) -> Self {
        Self { peer, tag }
    }
}

impl Envelope {
    #[inline(always)]
    fn describe_send(self, fields: &mut Fields, comm: &Communicator) {
        comm.name(fields);
        fields.peer(Key::Dst, comm.peer(self.peer));
        fields.tag(Key::Tag, Some(self.tag.into()));
    }

    /// Describes a receive that a later call completes.
    fn describe_posted(self, fields: &mut Fields, comm: &Communicator) {
        comm.name(fields);
        self.describe_source(fields, comm, Key::Tag);
        if self.has_wildcard() {
            completion::mind_statuses();
            comm.first_peer().inspect(|&first| fields.number(Key::FirstPeer, Some(first)));
        }
    }

    #[inline(always)]
    fn describe_source(self, fields: &mut Fields, comm: &Communicator, tag: Key) {
        fields.peer(Key::Src, comm.peer(self.peer));
        fields.tag(tag, (self.tag != abi().any_tag).then_some(self.tag.into()));
    }

    #[inline(always)]
    fn has_wildcard(self) -> bool {
        self.peer == abi().any_source || self.tag == abi().any_tag
    }

    /// Describes what has arrived in place of the wildcards, if there are any.
    #[inline(always)]
    unsafe fn describe_arrival(
        self,
        fields: &mut Fields,
        comm: &Communicator,
        tag: Key,
        status: Statuses,
    ) {
        if self.has_wildcard() {
            // SAFETY: The caller's contract.
            unsafe { self.settled(status) }.describe_source(fields, comm, tag);
        }
    }

    /// With what has arrived in place of the wildcards.
    #[inline(always)]
    unsafe fn settled(self, status: Statuses) -> Self {
        // SAFETY: The library has filled the status in.
        let [source, tag] = unsafe { status.source_and_tag() };
        Self {
            peer: if self.peer == abi().any_source { source } else { self.peer },
            tag: if self.tag == abi().any_tag { tag } else { self.tag },
        }
    }
}

#[inline(always)]
unsafe fn describe_size(fields: &mut Fields, data: Elements) {
    // SAFETY: The caller's contract.
    fields.number(Key::Bytes, Some(unsafe { data.bytes() }));
}

impl Call<'_> {
    pub unsafe fn send(self, data: Elements, peer: c_int, tag: c_int, comm: Comm) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.communicate(
                comm,
                |fields, comm| Envelope { peer, tag }.describe_send(fields, comm),
                |fields, _| describe_size(fields, data),
                |_, _| (),
            )
        }
    }

    pub unsafe fn receive(mut self, peer: c_int, tag: c_int, comm: Comm) -> c_int {
        let (wanted, mut spare) = (Envelope { peer, tag }, [StatusBuffer::default()]);
        // SAFETY: The caller's contract. `spare` outlives the call.
        unsafe {
            if !matches!(self.form, Form::Blocking) {
                let address = |fields: &mut _, comm: &_| wanted.describe_posted(fields, comm);
                return self.communicate(comm, address, |_, _| (), |_, _| ());
            }
            let status = self.insist_on_status(&mut spare);
            self.communicate(
                comm,
                |fields, comm| {
                    comm.name(fields);
                    wanted.describe_source(fields, comm, Key::Tag);
                },
                |_, _| (),
                |fields, comm| wanted.describe_arrival(fields, comm, Key::Tag, status),
            )
        }
    }

    /// A send and a receive in one. Each has a peer and a tag.
    pub unsafe fn exchange(
        mut self,
        data: Elements,
        sent: [c_int; 2],
        wanted: [c_int; 2],
        comm: Comm,
    ) -> c_int {
        let ([sent, wanted], mut spare) =
            ([sent, wanted].map(Envelope::from), [StatusBuffer::default()]);
        let status = self.insist_on_status(&mut spare);
        // SAFETY: The caller's contract. `spare` outlives the call.
        unsafe {
            self.communicate(
                comm,
                |fields, comm| {
                    sent.describe_send(fields, comm);
                    wanted.describe_source(fields, comm, Key::RecvTag);
                },
                |fields, _| describe_size(fields, data),
                |fields, comm| wanted.describe_arrival(fields, comm, Key::RecvTag, status),
            )
        }
    }

    /// Starts a send and a receive that share one request. Each is a part of the call.
    pub unsafe fn begin_exchange(
        self,
        data: Elements,
        sent: [c_int; 2],
        wanted: [c_int; 2],
        comm: Comm,
        request: Handles<Request>,
    ) -> c_int {
        // SAFETY: The caller's contract. The library has set the request.
        self.begin(Blocking::Blocks).record_any(|call, _, code| unsafe {
            let Some(request) = took_place(code).then(|| request.get(0)).flatten() else {
                return Outcome::Failed;
            };
            let (comm, mut receive, mut send) =
                (Communicator::find(comm), call.fields(), call.fields());
            Envelope::from(wanted).describe_posted(&mut receive, &comm);
            Envelope::from(sent).describe_send(&mut send, &comm);
            describe_size(&mut send, data);
            receive.number(Key::Request, Some(completion::part_id(request.id(), 1)));
            send.number(Key::Request, Some(completion::part_id(request.id(), 2)));
            completion::share_request(request, 2);
            call.add_part(site!(MPI_Irecv as itself), &receive);
            call.add_part(site!(MPI_Isend as itself), &send);
            Outcome::Done
        })
    }

    /// Prepares to send `data` in partitions, or else to receive. Each `start` is one message.
    pub unsafe fn prepare_partitioned(
        self,
        start: &'static Site,
        data: Option<Elements>,
        [peer, tag]: [c_int; 2],
        comm: Comm,
        request: Handles<Request>,
    ) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.prepare(start, comm, request, |fields, comm| {
                // The two sides are matched once, in the order in which they were prepared.
                let own = comm.copy(Origin::Partitioned { peer, tag, is_send: data.is_some() });
                let Some(data) = data else {
                    return Envelope { peer, tag }.describe_posted(fields, &own);
                };
                Envelope { peer, tag }.describe_send(fields, &own);
                describe_size(fields, data);
            })
        }
    }

    /// A probe. It is a poll if it says whether it has `found` a message, and it takes the message if
    /// it has a place for its handle.
    pub unsafe fn probe(
        mut self,
        wanted: [c_int; 2],
        comm: Comm,
        found: Option<*const c_int>,
        message: Option<Handles<Message>>,
    ) -> c_int {
        let mut spare = [StatusBuffer::default()];
        let (status, known) = (self.insist_on_status(&mut spare), Communicator::known(comm));
        let blocking = if found.is_some() { Blocking::Polls } else { Blocking::Blocks };
        let begun = self.begin_waiting_for(blocking, |fields| {
            let Some(comm) = &known else { return };
            comm.name(fields);
            Envelope::from(wanted).describe_source(fields, comm, Key::Tag);
        });
        // SAFETY: The caller's contract. `spare` outlives the call, and a message that is found is set.
        begun.record(|fields| unsafe {
            let outcome = found.map_or(Outcome::Done, |found| outcome_of_poll(found));
            if outcome == Outcome::Done {
                let comm = known.unwrap_or_else(|| Communicator::find(comm));
                comm.name(fields);
                Envelope::from(wanted).settled(status).describe_source(fields, &comm, Key::Tag);
                if let Some(message) = message.filter(|_| comm.members.scope != Scope::BeyondWorld)
                {
                    fields.number(Key::Message, message.get(0).map(Message::id));
                }
            }
            outcome
        })
    }

    /// Receives what a probe has taken. The entry names it, since the call frees the handle.
    pub unsafe fn receive_message(self, message: Handles<Message>) -> c_int {
        // SAFETY: The caller's contract.
        let (message, form) = (unsafe { message.get(0) }.map(Message::id), self.form);
        let name_message = |fields: &mut Fields| fields.number(Key::Message, message);
        self.begin_waiting_for(Blocking::Blocks, name_message).record(|fields| {
            if let Form::Nonblocking(request) = form {
                // SAFETY: The library has set the request.
                unsafe { name_new_request(fields, request) };
            }
            Outcome::Done
        })
    }
}
