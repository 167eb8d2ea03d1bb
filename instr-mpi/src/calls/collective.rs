//! Collectives. A rank says only what it sends, from the arguments that count on that rank.

use std::ffi::{c_int, c_void};

use instr_core::__private::{Fields, Key};
use smallvec::SmallVec;

use super::communicator::{Communicator, Members, Origin, Scope};
use super::sizes::{Counts, Elements};
use super::{Call, Form, elements};
use crate::library::{Comm, Datatype, Handles, abi};

/// Which arguments give what a rank sends.
#[derive(Clone, Copy)]
pub enum Sent {
    Nothing,
    Once(Elements),
    /// That much for each member, in one buffer.
    PerMember(Elements),
    /// The rank's own among a count for each member.
    OwnOf(Counts, Datatype),
    /// The same for each member, where others may differ.
    Even(Elements),
    /// A count for each member.
    Counted(Counts, Datatype),
    /// A count and a type for each member.
    Typed(Counts, Handles<Datatype>),
}

/// Which way a collective's data goes. A root is as the call gives it.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    All,
    ReduceScatter,
    Broadcast(c_int),
    Scatter(c_int),
    Gather(c_int),
}

impl Flow {
    pub(super) fn root(self) -> Option<c_int> {
        match self {
            Self::All | Self::ReduceScatter => None,
            Self::Broadcast(root) | Self::Scatter(root) | Self::Gather(root) => Some(root),
        }
    }
}

impl Sent {
    /// With `MPI_IN_PLACE` for its `buffer`, the arguments of the send mean nothing.
    pub fn or_in_place(self, buffer: *const c_void, received: Self) -> Self {
        if buffer.addr() == abi().in_place { received } else { self }
    }

    /// The bytes for one member.
    pub(super) unsafe fn bytes_to(self, member: usize) -> Option<u64> {
        // SAFETY: The caller's contract: the arrays have an item for each member.
        unsafe {
            let data = match self {
                Self::Nothing => return Some(0),
                Self::Once(data) | Self::PerMember(data) | Self::Even(data) => data,
                Self::OwnOf(counts, datatype) | Self::Counted(counts, datatype) => {
                    elements(counts.get(member)?, datatype)
                }
                Self::Typed(counts, types) => elements(counts.get(member)?, types.get(member)?),
            };
            Some(data.bytes())
        }
    }

    unsafe fn describe(self, fields: &mut Fields, members: &Members) {
        let size = members.len();
        // SAFETY: The caller's contract.
        let to = |member| unsafe { self.bytes_to(member) };
        match self {
            Self::Nothing => {}
            Self::Once(_) | Self::OwnOf(..) => fields.number(Key::Bytes, to(members.own)),
            Self::PerMember(_) => {
                fields.number(Key::Bytes, to(0).map(|each| each.saturating_mul(size as u64)));
            }
            Self::Even(_) | Self::Counted(..) | Self::Typed(..) => {
                fields.numbers(Key::BytesTo, SmallVec::<[_; 32]>::from_iter((0..size).map(to)));
            }
        }
    }
}

impl Call<'_> {
    pub unsafe fn collective(self, comm: Comm, flow: Flow, sent: Sent) -> c_int {
        if Communicator::known(comm)
            .is_some_and(|it| matches!(it.members.scope, Scope::TwoGroups { .. }))
        {
            // SAFETY: The caller's contract.
            return unsafe { self.between_groups(comm, flow, sent) };
        }
        let sent = |members: &Members| match flow {
            Flow::Scatter(root) if members.own != root as usize => Sent::Nothing,
            _ => sent,
        };
        let address = |fields: &mut Fields, comm: &Communicator| {
            if comm.members.scope != Scope::OneGroup {
                return fields.flag(Key::LeftOut);
            }
            comm.name(fields);
            flow.root().inspect(|&root| fields.peer(Key::Root, comm.peer(root)));
        };
        let sizes = |fields: &mut Fields, comm: &Communicator| {
            if comm.members.scope == Scope::OneGroup {
                // SAFETY: The caller's contract.
                unsafe { sent(&comm.members).describe(fields, &comm.members) }
            }
        };
        // SAFETY: The caller's contract.
        unsafe {
            let Form::Persistent(request, start) = self.form else {
                return self.communicate(comm, address, sizes, |_, _| ());
            };
            // Ranks may start their persistent collectives in different orders.
            self.prepare(start, comm, request, |fields, comm| {
                let own = comm.copy(Origin::PersistentCollective);
                address(fields, &own);
                sizes(fields, &own);
            })
        }
    }
}
