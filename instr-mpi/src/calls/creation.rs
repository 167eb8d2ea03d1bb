//! The calls that make and free communicators.

use std::ffi::c_int;
use std::sync::Arc;

use instr_core::__private::{Fields, Key};
use mpi_sys::MPI_Comm;

use super::communicator::{Communicator, Members, Scope};
use super::{Call, Library, handles};

impl<F: Library> Call<F> {
    /// All members of `parent` take part, and some may get no communicator.
    pub unsafe fn derive(self, parent: MPI_Comm, new: *const MPI_Comm) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.record(|fields| {
                Communicator::with(parent, |parent| {
                    describe(fields, parent, adopt(parent, *new, None).as_deref());
                });
            })
        }
    }

    /// Only the members of the new communicator take part.
    pub unsafe fn derive_among_members(
        self,
        parent: MPI_Comm,
        tag: Option<c_int>,
        new: *const MPI_Comm,
    ) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.record(|fields| match Communicator::with(parent, |it| adopt(it, *new, tag)) {
                Some(new) => describe(fields, &new, Some(&new)),
                None => fields.when(false),
            })
        }
    }

    /// The copy can't be asked for its members until the request is complete.
    pub unsafe fn begin_copy(self, parent: MPI_Comm, new: *const MPI_Comm) -> c_int {
        // SAFETY: The caller's contract. Both libraries set the handle at once.
        unsafe {
            self.record(|fields| {
                Communicator::with(parent, |it| it.add_child(*new, it.members.clone(), None));
                fields.flag(Key::LeftOut);
            })
        }
    }

    /// Makes an inter-communicator, whose two sides have no parent in common but the world.
    pub unsafe fn connect(self, new: *const MPI_Comm) -> c_int {
        /// No program can give this tag, so these are counted apart from the world's other children.
        const TAG: c_int = c_int::MIN;
        // SAFETY: The caller's contract.
        unsafe {
            self.record(|fields| {
                adopt(Communicator::world(), *new, Some(TAG));
                fields.flag(Key::LeftOut);
            })
        }
    }

    pub unsafe fn free_communicator(self, comm: *const MPI_Comm) -> c_int {
        // SAFETY: The caller's contract.
        unsafe { comm.as_ref() }.inspect(|&&comm| Communicator::forget(comm));
        self.local()
    }
}

unsafe fn adopt(
    parent: &Communicator,
    new: MPI_Comm,
    tag: Option<c_int>,
) -> Option<Arc<Communicator>> {
    // SAFETY: The library has just made the communicator.
    (new != handles::no_communicator())
        .then(|| parent.add_child(new, unsafe { Members::of(new) }, tag))
}

/// Describes a collective on `parent` that gives this rank the communicator `new`.
fn describe(fields: &mut Fields, parent: &Communicator, new: Option<&Communicator>) {
    if parent.members.scope != Scope::OneGroup {
        return fields.flag(Key::LeftOut);
    }
    parent.name(fields);
    fields.communicator(Key::NewComm, new.map(|new| new as _));
}
