//! Refuses a program that uses another MPI than this library was built for. Their handles differ, so
//! the first call would crash.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fmt;

use super::messages::say;

/// Implementations that agree on their handles.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    OpenMpi,
    Mpich,
}

impl Family {
    /// Open MPI's handles are pointers, and those of MPICH and its descendants are `int`s.
    const BUILT_FOR: Self = if size_of::<mpi_sys::MPI_Comm>() == size_of::<c_int>() {
        Self::Mpich
    } else {
        Self::OpenMpi
    };

    /// That of a loaded library, if it is an MPI or depends on one.
    fn of(path: &CStr) -> Option<Self> {
        // SAFETY: the strings end in NUL, nothing new is loaded, and the symbols are not used.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let library = (!library.is_null()).then_some(library)?;
            let has = |symbol: &CStr| !libc::dlsym(library, symbol.as_ptr()).is_null();
            let family = if has(c"ompi_mpi_comm_world") { Self::OpenMpi } else { Self::Mpich };
            let is_mpi = has(c"PMPI_Init");
            libc::dlclose(library);
            is_mpi.then_some(family)
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::OpenMpi { "Open MPI" } else { "MPICH" })
    }
}

/// The paths of the shared libraries of this process.
fn loaded_libraries() -> Vec<CString> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: the loader gives a valid description, and `all` is the vector below.
        unsafe {
            let name: *const c_char = (*info).dlpi_name;
            if !name.is_null() && *name != 0 {
                (*all.cast::<Vec<CString>>()).push(CStr::from_ptr(name).to_owned());
            }
        }
        0
    }
    let mut all = Vec::new();
    // SAFETY: `add` takes its last argument for what it is, and `all` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut all).cast()) };
    all
}

/// The file that holds this code.
fn own_file() -> Option<CString> {
    // SAFETY: the description is plain data, and on success its name is the loader's own string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(own_file as *const c_void, &mut info) != 0;
        is_found.then(|| CStr::from_ptr(info.dli_fname).to_owned())
    }
}

/// Ends the process with a message if it has loaded another MPI. It touches no handle.
pub fn check_library() {
    let libraries = loaded_libraries();
    // A copy that is linked in was built with its program. Another MPI is then the idle copy's.
    if own_file().is_none_or(|own| !libraries.contains(&own)) {
        return;
    }
    let is_foreign = |path: &CString| {
        let family = Family::of(path).filter(|&family| family != Family::BUILT_FOR)?;
        Some((family, path.to_string_lossy().into_owned()))
    };
    if let Some((family, path)) = libraries.iter().rev().find_map(is_foreign) {
        let option = if family == Family::OpenMpi { "openmpi" } else { "mpich" };
        say(format_args!(
            "libinstr_mpi.so was built for {}, and this program uses {family} ({path}). Install \
             the library for {family} with `scripts/install --mpi {option}`, or name it with \
             `instr record --library`",
            Family::BUILT_FOR
        ));
        std::process::exit(2);
    }
}
