//! Hides the wrappers of functions that the program's MPI lacks.
//!
//! A program that serves several versions of MPI, such as a wheel of mpi4py, refers weakly to the
//! newer functions, and calls them unless their address is null. The loader has bound those
//! references to this crate's wrappers. So they are set to null, as they are without this crate.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{ptr, slice};

use crate::library::loader::{self, Address};

const DT_NULL: i64 = 0;
const DT_STRTAB: i64 = 5;
const DT_SYMTAB: i64 = 6;
const DT_RELA: i64 = 7;
const DT_RELASZ: i64 = 8;
const STB_WEAK: u8 = 2;

/// An `Elf64_Rela`.
#[repr(C)]
struct Relocation {
    offset: u64,
    info: u64,
    addend: i64,
}

/// A place that holds the address of a weakly imported function of MPI.
struct Reference {
    name: CString,
    slot: *mut *mut c_void,
    is_read_only: bool,
}

/// Whether only this crate defines a function.
pub fn is_only_a_wrapper(name: &CStr) -> bool {
    loader::first_symbol(name).is_some_and(Address::is_ours)
        && loader::next_symbol(name).or_else(|| loader::mpi_library()?.symbol(name)).is_none()
}

/// To be called as MPI starts, before the program's threads use it.
pub fn unbind_missing_functions() {
    let mut all: Vec<Reference> = Vec::new();
    // SAFETY: `collect` takes its last argument for what it is, and `all` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut all).cast()) };
    for Reference { slot, is_read_only, .. } in all.iter().filter(|it| is_only_a_wrapper(&it.name))
    {
        // SAFETY: The loader has written this slot, and it is only written while its page allows it.
        unsafe {
            let page = slot.map_addr(|address| address & !(page_size() - 1)).cast();
            let protect = |mode| !is_read_only || libc::mprotect(page, 1, mode) == 0;
            if protect(libc::PROT_READ | libc::PROT_WRITE) {
                slot.write(ptr::null_mut());
                protect(libc::PROT_READ);
            }
        }
    }
}

fn page_size() -> usize {
    // SAFETY: It has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

unsafe extern "C" fn collect(info: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
    // SAFETY: The loader gives a valid description of a module whose tables it has used itself, and
    // `all` is the vector above.
    unsafe {
        let bias = (*info).dlpi_addr as usize;
        let segments = slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
        let segment = |kind| {
            let found = segments.iter().find(|segment| segment.p_type == kind)?;
            Some(bias + found.p_vaddr as usize..bias + (found.p_vaddr + found.p_memsz) as usize)
        };
        let Some(dynamic) = segment(libc::PT_DYNAMIC) else { return 0 };
        let entries = slice::from_raw_parts(dynamic.start as *const [i64; 2], dynamic.len() / 16);
        let value = |tag| {
            let mut used = entries.iter().take_while(|entry| entry[0] != DT_NULL);
            used.find(|entry| entry[0] == tag).map(|entry| entry[1] as usize)
        };
        // glibc adds the bias to these entries, and other loaders don't.
        let address = |tag| value(tag).map(|at| if at < bias { at + bias } else { at });
        let ([Some(names), Some(symbols), Some(relocations)], Some(bytes)) =
            ([DT_STRTAB, DT_SYMTAB, DT_RELA].map(address), value(DT_RELASZ))
        else {
            return 0;
        };
        // The loader protects the whole pages of this segment.
        let protected = segment(libc::PT_GNU_RELRO).unwrap_or(0..0);
        let protected = protected.start & !(page_size() - 1)..protected.end & !(page_size() - 1);
        let relocations = slice::from_raw_parts(
            relocations as *const Relocation,
            bytes / size_of::<Relocation>(),
        );
        for Relocation { offset, info, .. } in relocations {
            let symbol = &*(symbols as *const libc::Elf64_Sym).add((info >> 32) as usize);
            if symbol.st_info >> 4 != STB_WEAK || symbol.st_shndx != 0 {
                continue;
            }
            let (name, slot) = (
                CStr::from_ptr((names + symbol.st_name as usize) as *const c_char),
                bias + *offset as usize,
            );
            if name.to_bytes().starts_with(b"MPI_") || name.to_bytes().starts_with(b"PMPI_") {
                let reference = Reference {
                    name: name.into(),
                    slot: slot as _,
                    is_read_only: protected.contains(&slot),
                };
                (*all.cast::<Vec<Reference>>()).push(reference);
            }
        }
    }
    0
}
