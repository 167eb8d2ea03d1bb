//! MPI-IO. A collective call may wait for the other ranks that have opened the file.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Arc, PoisonError, RwLock};

use instr_core::__private::{Fields, Key};

use super::communicator::{Communicator, Origin, Scope};
use super::parts::{self, Parts};
use super::sizes::Elements;
use super::{Call, Form};
use crate::library::{Comm, File, PMPI_Get_elements_x, StatusBuffer, abi};

/// The ranks that have opened each file.
static FILES: RwLock<BTreeMap<File, Arc<Communicator>>> = RwLock::new(BTreeMap::new());

/// Who takes part in a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Independent,
    Collective,
}

fn openers(file: File) -> Option<Arc<Communicator>> {
    FILES.read().unwrap_or_else(PoisonError::into_inner).get(&file).cloned()
}

impl Call<'_> {
    pub unsafe fn open_file(self, comm: Comm, new: *const File) -> c_int {
        // SAFETY: The caller's contract. The library has set the handle.
        self.record_with_parts(|call, fields| unsafe {
            let comm = Communicator::find(comm);
            if comm.members.scope != Scope::OneGroup {
                return fields.flag(Key::LeftOut);
            }
            let openers = Arc::new(comm.copy(Origin::Collective));
            parts::synchronize(call, &openers);
            FILES.write().unwrap_or_else(PoisonError::into_inner).insert(*new, openers);
        })
    }

    pub unsafe fn close_file(self, file: *const File) -> c_int {
        let forget = |file| FILES.write().unwrap_or_else(PoisonError::into_inner).remove(file);
        // SAFETY: The caller's contract.
        unsafe { self.access(file.as_ref().and_then(forget), Access::Collective, |_| ()) }
    }

    /// A collective call that moves no data.
    pub unsafe fn change_file(self, file: File) -> c_int {
        // SAFETY: The caller's contract.
        unsafe { self.access(openers(file), Access::Collective, |_| ()) }
    }

    /// A write, or a read that a later call completes.
    pub unsafe fn move_data(self, file: File, data: Elements, access: Access) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.access(openers(file), access, |fields| {
                fields.number(Key::Bytes, Some(data.bytes()))
            })
        }
    }

    /// A read, whose status says how much there was before the end of the file.
    pub unsafe fn read(mut self, file: File, data: Elements, access: Access) -> c_int {
        // SAFETY: The caller's contract. `spare` outlives the call.
        unsafe {
            if !matches!(self.form, Form::Blocking) {
                return self.move_data(file, data, access);
            }
            let mut spare = [StatusBuffer::default()];
            let status = self.insist_on_status(&mut spare);
            self.access(openers(file), access, |fields| {
                let mut bytes = -1;
                PMPI_Get_elements_x(status, abi().uint8, &raw mut bytes);
                fields.number(
                    Key::Bytes,
                    Some(data.bytes().min(bytes.try_into().unwrap_or(u64::MAX))),
                );
            })
        }
    }

    unsafe fn access(
        self,
        openers: Option<Arc<Communicator>>,
        access: Access,
        size: impl FnOnce(&mut Fields),
    ) -> c_int {
        let (Some(openers), form) = (openers, self.form) else { return self.left_out() };
        self.record_with_parts(|call, fields| {
            openers.name(fields);
            size(fields);
            match (access, form) {
                (Access::Independent, _) => {}
                (Access::Collective, Form::Blocking) => parts::synchronize(call, &openers),
                // SAFETY: The caller's contract.
                (Access::Collective, _) => unsafe {
                    Parts::barrier(call, &openers).record(call, form, fields)
                },
            }
        })
    }
}
