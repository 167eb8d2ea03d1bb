//! Gives a call the fields that an event describes.

use instr_trace::journal::Key;
use instr_trace::model::{Behavior, Collective, CommunicatorId, Operation, WorldRank};

use super::{Call, Calls};
use crate::input::otf2::communicators::Communicator;
use crate::input::otf2::definitions::Creator;
use crate::input::otf2::transcript::Transcript;
use crate::otf2::collectives;
use crate::otf2::records::{CollectiveEnd, CommRef, Event, UNDEFINED};

impl<'a> Calls<'a> {
    /// Gives the call its communicator. If the archive doesn't define it, the call is a state only.
    pub(super) fn place_on(
        &mut self,
        call: &mut Call,
        id: CommRef,
        transcript: &mut Transcript,
    ) -> Option<&'a Communicator> {
        let (found, rank) = (self.definitions.communicators.get(&id), call.caller.rank);
        let Some(communicator) = found else {
            call.fields().put_unsigned(Key::LeftOut, 1);
            return None;
        };
        let key = (id, communicator.is_self().then_some(rank));
        let ours = *self.communicators.entry(key).or_insert_with(|| match communicator.is_world {
            true => CommunicatorId::WORLD,
            false => transcript.communicator(communicator.members(&rank).into()),
        });
        call.fields().put_unsigned(Key::Comm, ours.0.into());
        found
    }

    pub(super) fn describe(
        &mut self,
        call: &mut Call,
        operation: &Operation,
        event: Event,
        transcript: &mut Transcript,
    ) {
        let communicator_of = |window| self.definitions.windows.get(&window).copied();
        let (communicator, peer) = match event {
            Event::Send(message, _) => {
                call.fields().put_signed(Key::Tag, message.tag.cast_signed().into());
                call.fields().put_unsigned(Key::Bytes, message.bytes);
                (message.communicator, Some((Key::Dst, message.peer)))
            }
            Event::Receive(message, _) => {
                let is_exchange = operation.behavior == Behavior::Sendrecv;
                let key = if is_exchange { Key::RecvTag } else { Key::Tag };
                call.fields().put_signed(key, message.tag.cast_signed().into());
                (message.communicator, Some((Key::Src, message.peer)))
            }
            Event::Access(access) => {
                call.fields().put_unsigned(Key::Bytes, access.bytes);
                (
                    communicator_of(access.window).unwrap_or(UNDEFINED),
                    Some((Key::Dst, access.target)),
                )
            }
            Event::WindowCollective(_, window) => {
                (communicator_of(window).unwrap_or(UNDEFINED), None)
            }
            Event::Collective(end, _) => (end.communicator, None),
            _ => return,
        };
        let Some(communicator) = self.place_on(call, communicator, transcript) else { return };
        if let Some((key, peer)) = peer {
            put_rank(call, key, peer, communicator);
        } else if communicator.is_inter() {
            call.fields().put_unsigned(Key::LeftOut, 1);
        } else if let Event::Collective(end, _) = event {
            self.describe_collective(call, &end, communicator);
        }
    }

    fn describe_collective(
        &self,
        call: &mut Call,
        end: &CollectiveEnd,
        communicator: &Communicator,
    ) {
        let Some(kind) = collectives::kind(end.operation) else { return };
        let rank: WorldRank = call.caller.rank;
        let members = communicator.members(&rank).len() as u64;
        let bytes =
            collectives::size(kind, end, members, self.definitions.creator == Creator::EzTrace);
        call.fields().put_unsigned(Key::Bytes, bytes);
        if kind.has_root() {
            put_rank(call, Key::Root, end.root, communicator);
        }
        // OTF2 has only the sum of the sizes, so it is shared out evenly.
        let is_root = communicator.world_rank(end.root, rank) == Some(rank);
        if kind == Collective::Alltoallv || kind == Collective::Scatterv && is_root {
            for member in 0..members {
                let share = bytes / members + u64::from(member < bytes % members);
                call.fields().put_unsigned(Key::BytesTo, share);
            }
        }
    }
}

/// A call with no peer, as with `MPI_PROC_NULL`, moves nothing.
fn put_rank(call: &mut Call, key: Key, named: u32, communicator: &Communicator) {
    if let Some(place) = communicator.place_of(named, call.caller.rank) {
        call.fields().put_signed(key, place as i64);
    }
}
