//! MPI's handles and constants, which each library defines in its own way.

use std::ffi::{c_int, c_void};

use mpi_sys::{
    MPI_Comm, MPI_Datatype, MPI_ERR_TRUNCATE, MPI_Message, MPI_ROOT, MPI_Request, MPI_SUCCESS,
    MPI_Status, PMPI_Error_class, PMPI_Type_size_x,
};

pub const SUCCESS: c_int = MPI_SUCCESS as c_int;

macro_rules! constants {
    ($($name:ident: $type:ty = $constant:ident;)*) => {$(
        #[inline(always)]
        pub fn $name() -> $type {
            // SAFETY: It is a constant of C, which nothing changes.
            unsafe { mpi_sys::$constant }
        }
    )*};
}

constants! {
    world: MPI_Comm = RSMPI_COMM_WORLD;
    no_communicator: MPI_Comm = RSMPI_COMM_NULL;
    no_request: MPI_Request = RSMPI_REQUEST_NULL;
    no_process: c_int = RSMPI_PROC_NULL;
    any_source: c_int = RSMPI_ANY_SOURCE;
    any_tag: c_int = RSMPI_ANY_TAG;
    status_ignore: *mut MPI_Status = RSMPI_STATUS_IGNORE;
    statuses_ignore: *mut MPI_Status = RSMPI_STATUSES_IGNORE;
}

/// Whether `buffer` is `MPI_IN_PLACE`, a macro that the bindings lack.
pub fn is_in_place(buffer: *const c_void) -> bool {
    const IS_OPEN_MPI: bool = MPI_ROOT == -4;
    buffer.addr() == if IS_OPEN_MPI { 1 } else { usize::MAX }
}

#[inline(always)]
pub fn is_ignored(status: *mut MPI_Status) -> bool {
    status == status_ignore() || status == statuses_ignore()
}

#[inline(always)]
pub fn empty_status() -> MPI_Status {
    // SAFETY: A status is a struct of integers.
    unsafe { std::mem::zeroed() }
}

// A handle is a pointer in Open MPI, and an integer in MPICH.

pub fn of_communicator(communicator: MPI_Comm) -> u64 {
    communicator.0 as usize as u64
}

#[inline(always)]
pub fn of_request(request: MPI_Request) -> u64 {
    request.0 as usize as u64
}

pub fn of_message(message: MPI_Message) -> u64 {
    message.0 as usize as u64
}

/// Whether a call that returned `code` has communicated. A message that was too long is gone too.
#[inline(always)]
pub fn took_place(code: c_int) -> bool {
    code == SUCCESS || class_of(code) == MPI_ERR_TRUNCATE as c_int
}

#[cold]
fn class_of(code: c_int) -> c_int {
    let mut class = SUCCESS;
    // SAFETY: The library has returned this code, and `class` outlives the call.
    unsafe { PMPI_Error_class(code, &raw mut class) };
    class
}

/// A count and a datatype.
#[derive(Clone, Copy)]
pub struct Elements(pub c_int, pub MPI_Datatype);

impl Elements {
    #[inline(always)]
    pub(super) unsafe fn bytes(self) -> u64 {
        let (count, mut size) = (u64::try_from(self.0).unwrap_or(0), 0);
        if count > 0 {
            // SAFETY: The library has accepted the type, which it need not look at for no element.
            unsafe { PMPI_Type_size_x(self.1, &raw mut size) };
        }
        count.saturating_mul(size.try_into().unwrap_or(0))
    }
}

/// The `count` items at `first`, or none if MPI would refuse either.
pub unsafe fn list<'a, T>(first: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        // SAFETY: The caller's contract.
        Ok(count) if !first.is_null() => unsafe { std::slice::from_raw_parts(first, count) },
        _ => &[],
    }
}
