//! The constants and layouts that differ between MPI libraries.

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

use super::handles::{Comm, Datatype, Errhandler, Handle, Info, Request};
use super::loader::{self, Module};

static ABI: OnceLock<Abi> = OnceLock::new();

/// What a library's `mpi.h` defines.
pub struct Abi {
    /// Whether handles are `int`s. Otherwise they are pointers.
    pub has_int_handles: bool,
    /// The size of a status, in `int`s.
    pub status_length: usize,
    /// The index of `MPI_SOURCE` in a status. `MPI_TAG` follows it.
    pub status_source: usize,
    /// The address that `MPI_STATUS_IGNORE` and `MPI_STATUSES_IGNORE` stand for.
    pub status_ignore: usize,
    pub in_place: usize,
    pub any_source: c_int,
    pub any_tag: c_int,
    pub proc_null: c_int,
    pub root: c_int,
    /// The kinds of topology.
    pub cartesian: c_int,
    pub graph: c_int,
    pub thread_multiple: c_int,
    pub err_truncate: c_int,
    pub comm_world: Comm,
    pub comm_self: Comm,
    pub comm_null: Comm,
    pub request_null: Request,
    pub datatype_null: Datatype,
    pub uint8: Datatype,
    pub info_null: Info,
    pub errors_return: Errhandler,
}

/// The ABI of this process's MPI. Only code that runs after a successful [`detect`] may call it.
#[inline(always)]
pub fn abi() -> &'static Abi {
    ABI.get().expect("a process is only traced once its ABI is known")
}

/// Finds the ABI of the loaded MPI library.
///
/// # Errors
///
/// Why the library can't be traced.
pub fn detect() -> Result<(), String> {
    let library = loader::mpi_library().ok_or("no shared MPI library is loaded")?;
    let found = Abi::standard(library).or_else(|| Abi::open_mpi(library));
    let found = found.or_else(|| Abi::mpich(library)).ok_or_else(|| {
        format!(
            "{} has an unknown ABI. instr knows those of Open MPI, of MPICH and its derivatives, \
             and of the MPI 5 standard",
            library.path().display()
        )
    })?;
    ABI.get_or_init(|| found);
    Ok(())
}

impl Abi {
    /// The ABI that MPI 5 defines. A library that has another one reports the version -1.
    fn standard(library: Module) -> Option<Self> {
        type GetVersion = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
        let address = library.own_symbol(c"PMPI_Abi_get_version")?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: The standard gives the function this type, and allows it before `MPI_Init`.
        unsafe { address.as_function::<GetVersion>()(&raw mut major, &raw mut minor) };
        (major == 1).then(|| Self {
            has_int_handles: false,
            status_length: 8,
            status_source: 0,
            status_ignore: 0,
            in_place: 1,
            any_source: -1,
            any_tag: -2,
            proc_null: -3,
            root: -4,
            cartesian: 211,
            graph: 212,
            thread_multiple: 4096,
            err_truncate: 15,
            comm_world: Handle::new(0x101),
            comm_self: Handle::new(0x102),
            comm_null: Handle::new(0x100),
            request_null: Handle::new(0x180),
            datatype_null: Handle::new(0x200),
            uint8: Handle::new(0x241),
            info_null: Handle::new(0x130),
            errors_return: Handle::new(0x143),
        })
    }

    /// Open MPI's predefined handles are the addresses of its variables.
    fn open_mpi(library: Module) -> Option<Self> {
        fn variable<Kind>(library: Module, name: &CStr) -> Option<Handle<Kind>> {
            let own = library.own_symbol(name)?;
            // An executable that names the variable has a copy of it, which the library uses too.
            Some(Handle::new(loader::first_symbol(name).unwrap_or(own).get()))
        }
        Some(Self {
            has_int_handles: false,
            status_length: 4 + size_of::<usize>() / size_of::<c_int>(),
            status_source: 0,
            status_ignore: 0,
            in_place: 1,
            any_source: -1,
            any_tag: -1,
            proc_null: -2,
            root: -4,
            cartesian: 1,
            graph: 2,
            thread_multiple: 3,
            err_truncate: 15,
            comm_world: variable(library, c"ompi_mpi_comm_world")?,
            comm_self: variable(library, c"ompi_mpi_comm_self")?,
            comm_null: variable(library, c"ompi_mpi_comm_null")?,
            request_null: variable(library, c"ompi_request_null")?,
            datatype_null: variable(library, c"ompi_mpi_datatype_null")?,
            uint8: variable(library, c"ompi_mpi_uint8_t")?,
            info_null: variable(library, c"ompi_mpi_info_null")?,
            errors_return: variable(library, c"ompi_mpi_errors_return")?,
        })
    }

    /// MPICH, Intel MPI, MVAPICH and Cray MPICH share an ABI, in which `MPI_DUP_FN` is a macro for
    /// `MPIR_Dup_fn`.
    fn mpich(library: Module) -> Option<Self> {
        // An `int` that the library writes into a `Handle` must land in its low half.
        library.own_symbol(c"MPIR_Dup_fn").filter(|_| cfg!(target_endian = "little"))?;
        Some(Self {
            has_int_handles: true,
            status_length: 5,
            status_source: 2,
            status_ignore: 1,
            in_place: usize::MAX,
            any_source: -2,
            any_tag: -1,
            proc_null: -1,
            root: -3,
            cartesian: 2,
            graph: 1,
            thread_multiple: 3,
            err_truncate: 14,
            comm_world: Handle::new(0x4400_0000),
            comm_self: Handle::new(0x4400_0001),
            comm_null: Handle::new(0x0400_0000),
            request_null: Handle::new(0x2c00_0000),
            datatype_null: Handle::new(0x0c00_0000),
            uint8: Handle::new(0x4c00_013b),
            info_null: Handle::new(0x1c00_0000),
            errors_return: Handle::new(0x5400_0001),
        })
    }
}
