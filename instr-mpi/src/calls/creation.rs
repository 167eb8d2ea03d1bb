//! The calls that make and free communicators.

use std::ffi::{CStr, c_char, c_int};
use std::sync::Arc;

use instr_core::__private::{Fields, Key, Outcome};

use super::communicator::{Communicator, Members, Origin, Scope};
use super::parts::{self, Parts};
use super::{Blocking, Call, Form};
use crate::library::{Comm, Handles, Request, abi};

impl Call<'_> {
    /// All members of `parent` take part, and some may get no communicator.
    pub unsafe fn derive(self, parent: Comm, new: Handles<Comm>) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.communicate(parent, name_parent, nothing, |fields, parent| {
                name_new(fields, parent, adopt(parent, new, Origin::Collective).as_deref());
            })
        }
    }

    /// Only the members of the new communicator take part.
    pub unsafe fn derive_among_members(
        self,
        parent: Comm,
        tag: Option<c_int>,
        new: Handles<Comm>,
    ) -> c_int {
        let origin = tag.map_or(Origin::Collective, Origin::Tag);
        // SAFETY: The caller's contract.
        unsafe {
            self.communicate(parent, nothing, nothing, |fields, parent| {
                describe_among_members(fields, adopt(parent, new, origin));
            })
        }
    }

    /// The members of a group make a communicator that has no parent.
    pub unsafe fn derive_from_group(self, tag: *const c_char, new: Handles<Comm>) -> c_int {
        // SAFETY: The caller's contract. The library has accepted the tag.
        self.begin(Blocking::Blocks).record(|fields| unsafe {
            let origin = Origin::Name(CStr::from_ptr(tag));
            describe_among_members(fields, adopt(Communicator::world(), new, origin));
            Outcome::Done
        })
    }

    /// The copy can't be asked for its members until the request is complete.
    pub unsafe fn begin_copy(
        self,
        parent: Comm,
        new: Handles<Comm>,
        request: Handles<Request>,
    ) -> c_int {
        // SAFETY: The caller's contract. The libraries set the handle at once.
        self.record_with_parts(|call, fields| unsafe {
            let Some(new) = new.get(0) else { return };
            let copy = Communicator::find(parent).copy(Origin::Collective).register(new);
            match copy.members.scope {
                Scope::BeyondWorld => fields.flag(Key::LeftOut),
                _ => Parts::barrier(call, &copy).record(call, Form::Nonblocking(request), fields),
            }
        })
    }

    /// Makes an inter-communicator, whose two sides have no parent in common but the world.
    pub unsafe fn connect(self, new: Handles<Comm>) -> c_int {
        self.record_with_parts(|call, fields| {
            // SAFETY: The caller's contract.
            match unsafe { adopt(Communicator::world(), new, Origin::Connection) } {
                Some(new) if new.members.scope != Scope::BeyondWorld => {
                    parts::synchronize(call, &new)
                }
                _ => fields.flag(Key::LeftOut),
            }
        })
    }

    pub unsafe fn free_communicator(self, comm: Handles<Comm>) -> c_int {
        // SAFETY: The caller's contract.
        unsafe { comm.get(0) }.inspect(|&comm| Communicator::forget(comm));
        self.local()
    }
}

fn nothing(_: &mut Fields, _: &Communicator) {}

unsafe fn adopt(
    parent: &Communicator,
    new: Handles<Comm>,
    origin: Origin<'_>,
) -> Option<Arc<Communicator>> {
    // SAFETY: The library has just made the communicator.
    unsafe {
        let new = new.get(0).filter(|&new| new != abi().comm_null)?;
        Some(parent.child(Members::of(new), origin).register(new))
    }
}

fn name_parent(fields: &mut Fields, parent: &Communicator) {
    match parent.members.scope {
        Scope::OneGroup => parent.name(fields),
        _ => fields.flag(Key::LeftOut),
    }
}

fn name_new(fields: &mut Fields, parent: &Communicator, new: Option<&Communicator>) {
    if parent.members.scope == Scope::OneGroup {
        fields.communicator(Key::NewComm, new.map(|new| new as _));
    }
}

/// Describes a collective on the communicator that it makes.
fn describe_among_members(fields: &mut Fields, new: Option<Arc<Communicator>>) {
    let Some(new) = new else { return fields.when(false) };
    name_parent(fields, &new);
    name_new(fields, &new, Some(&new));
}
