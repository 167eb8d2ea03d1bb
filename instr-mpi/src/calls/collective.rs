//! Collectives. A rank says only what it sends, from the arguments that count on that rank.

use std::ffi::{c_int, c_void};

use instr_core::__private::{Fields, Key};
use mpi_sys::{MPI_Comm, MPI_Datatype};
use smallvec::SmallVec;

use super::communicator::{Communicator, Members, Scope};
use super::handles::{self, list};
use super::{Call, Elements, Library};

/// Which arguments give what a rank sends.
#[derive(Clone, Copy)]
pub enum Sent {
    Nothing,
    Once(Elements),
    /// That much for each member, in one buffer.
    PerMember(Elements),
    /// The rank's own among a count for each member.
    OwnOf(*const c_int, MPI_Datatype),
    /// The same for each member, where others may differ.
    Even(Elements),
    /// A count for each member.
    Counted(*const c_int, MPI_Datatype),
    /// A count and a type for each member.
    Typed(*const c_int, *const MPI_Datatype),
}

impl Sent {
    /// With `MPI_IN_PLACE` for its `buffer`, the arguments of the send mean nothing.
    pub fn or_in_place(self, buffer: *const c_void, received: Self) -> Self {
        if handles::is_in_place(buffer) { received } else { self }
    }

    unsafe fn describe(self, fields: &mut Fields, members: &Members) {
        let size = members.len();
        // SAFETY: The caller's contract: the lists have an item for each member.
        let to = |member: usize| unsafe {
            Some(match self {
                Self::Nothing => 0,
                Self::Once(data) | Self::PerMember(data) | Self::Even(data) => data.bytes(),
                Self::OwnOf(counts, kind) | Self::Counted(counts, kind) => {
                    Elements(*list(counts, size).get(member)?, kind).bytes()
                }
                Self::Typed(counts, kinds) => {
                    Elements(*list(counts, size).get(member)?, *list(kinds, size).get(member)?)
                        .bytes()
                }
            })
        };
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

impl<F: Library> Call<F> {
    pub unsafe fn collective(self, comm: MPI_Comm, sent: Sent) -> c_int {
        // SAFETY: The caller's contract.
        unsafe { self.take_part(comm, None, |_| sent) }
    }

    pub unsafe fn rooted(self, comm: MPI_Comm, root: c_int, sent: Sent) -> c_int {
        // SAFETY: The caller's contract.
        unsafe { self.take_part(comm, Some(root), |_| sent) }
    }

    /// A collective in which only the root sends.
    pub unsafe fn scatter(self, comm: MPI_Comm, root: c_int, sent: Sent) -> c_int {
        let sent =
            |members: &Members| if members.own == root as usize { sent } else { Sent::Nothing };
        // SAFETY: The caller's contract.
        unsafe { self.take_part(comm, Some(root), sent) }
    }

    unsafe fn take_part(
        self,
        comm: MPI_Comm,
        root: Option<c_int>,
        sent: impl FnOnce(&Members) -> Sent,
    ) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.record(|fields| {
                Communicator::with(comm, |comm| {
                    if comm.members.scope != Scope::OneGroup {
                        return fields.flag(Key::LeftOut);
                    }
                    comm.name(fields);
                    root.inspect(|&root| fields.peer(Key::Root, comm.peer(root)));
                    sent(&comm.members).describe(fields, &comm.members);
                });
            })
        }
    }
}
