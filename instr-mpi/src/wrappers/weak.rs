//! Hides the wrappers of functions that the program's MPI lacks.
//!
//! A program that serves several versions of MPI, such as a wheel of mpi4py, refers weakly to the
//! newer functions, and calls them unless their address is null. The loader has bound those
//! references to this crate's wrappers. So they are set to null, as they are without this crate.

use std::ffi::CStr;
use std::ptr;

use super::imports::Import;
use crate::library::loader::{self, Address};

/// Whether only this crate defines a function.
pub fn is_only_a_wrapper(name: &CStr) -> bool {
    loader::first_symbol(name).is_some_and(Address::is_ours)
        && loader::next_symbol(name).or_else(|| loader::mpi_library()?.symbol(name)).is_none()
}

/// To be called as MPI starts, before the program's threads use it.
pub fn unbind_missing_functions() {
    let all = Import::all(|name| name.starts_with(b"MPI_") || name.starts_with(b"PMPI_"));
    for import in all.iter().filter(|it| it.is_optional && is_only_a_wrapper(&it.name)) {
        // SAFETY: The module tests the address before it calls the function.
        unsafe { import.bind(ptr::null_mut()) };
    }
}
