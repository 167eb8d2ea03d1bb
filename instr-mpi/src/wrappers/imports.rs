//! The places in the loaded modules that hold the addresses of imported functions.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::slice;

const DT_NULL: i64 = 0;
const DT_PLTRELSZ: i64 = 2;
const DT_STRTAB: i64 = 5;
const DT_SYMTAB: i64 = 6;
const DT_RELA: i64 = 7;
const DT_RELASZ: i64 = 8;
const DT_JMPREL: i64 = 23;
const STB_WEAK: u8 = 2;

/// An `Elf64_Rela`.
#[repr(C)]
struct Relocation {
    offset: u64,
    info: u64,
    addend: i64,
}

pub struct Import {
    pub name: CString,
    /// Whether the module can test the address for null, and then do without the function.
    pub is_optional: bool,
    slot: *mut *mut c_void,
    is_read_only: bool,
}

struct Search {
    is_wanted: fn(&[u8]) -> bool,
    found: Vec<Import>,
}

impl Import {
    /// Those whose name is wanted.
    pub fn all(is_wanted: fn(&[u8]) -> bool) -> Vec<Self> {
        let mut search = Search { is_wanted, found: Vec::new() };
        // SAFETY: `collect` takes its last argument for what it is, and `search` outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut search).cast()) };
        search.found
    }

    /// # Safety
    ///
    /// The module must be able to use `address` in place of the function.
    pub unsafe fn bind(&self, address: *mut c_void) {
        // SAFETY: The loader has written this slot, and it is only written while its page allows it.
        unsafe {
            let page = self.slot.map_addr(|address| address & !(page_size() - 1)).cast();
            let protect = |mode| !self.is_read_only || libc::mprotect(page, 1, mode) == 0;
            if protect(libc::PROT_READ | libc::PROT_WRITE) {
                self.slot.write(address);
                protect(libc::PROT_READ);
            }
        }
    }
}

fn page_size() -> usize {
    // SAFETY: It has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

unsafe extern "C" fn collect(
    info: *mut libc::dl_phdr_info,
    _: usize,
    search: *mut c_void,
) -> c_int {
    // SAFETY: The loader gives a valid description of a module whose tables it has used itself, and
    // `search` is the one above.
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
        let [Some(names), Some(symbols)] = [DT_STRTAB, DT_SYMTAB].map(address) else { return 0 };
        // The loader protects the whole pages of this segment.
        let protected = segment(libc::PT_GNU_RELRO).unwrap_or(0..0);
        let protected = protected.start & !(page_size() - 1)..protected.end & !(page_size() - 1);
        let search = &mut *search.cast::<Search>();
        for (table, size) in [(DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ)] {
            let Some((start, bytes)) = address(table).zip(value(size)) else { continue };
            let count = bytes / size_of::<Relocation>();
            for Relocation { offset, info, .. } in
                slice::from_raw_parts(start as *const Relocation, count)
            {
                let symbol = &*(symbols as *const libc::Elf64_Sym).add((info >> 32) as usize);
                let name = CStr::from_ptr((names + symbol.st_name as usize) as *const c_char);
                if symbol.st_shndx == 0 && (search.is_wanted)(name.to_bytes()) {
                    let slot = bias + *offset as usize;
                    search.found.push(Import {
                        name: name.into(),
                        is_optional: symbol.st_info >> 4 == STB_WEAK && table == DT_RELA,
                        slot: slot as _,
                        is_read_only: protected.contains(&slot),
                    });
                }
            }
        }
    }
    0
}
