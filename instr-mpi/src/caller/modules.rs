//! The executable and the shared libraries that calls come from.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, path, slice};

use instr_trace::model::CodeAddress;
use instr_trace::symbols::{Binary, Functions, is_binding};
use instr_trace::sync::lock;

use crate::library::loader;

/// It names the running executable even if the file has been replaced.
const EXECUTABLE: &str = "/proc/self/exe";

static KNOWN: Mutex<Vec<&'static Module>> = Mutex::new(Vec::new());

/// Where the loader has put a module.
#[derive(Clone, PartialEq)]
pub struct Mapping {
    /// It is empty for the executable.
    name: PathBuf,
    /// What the loader has added to the file's addresses.
    pub bias: usize,
    /// The segment that holds its code.
    pub code: Range<usize>,
}

pub struct Module {
    pub mapping: Mapping,
    path: PathBuf,
    build_id: Vec<u8>,
    bindings: Bindings,
}

/// Which of a module's functions only lead from the program to MPI.
enum Bindings {
    None,
    /// It is a library of MPI's, or another tool.
    All,
    /// Those whose names say so. The module has rsmpi or another tool linked in.
    ByName(Functions),
}

impl Module {
    pub fn holding(address: usize) -> Option<&'static Self> {
        let mapping = Mapping::holding(address)?;
        let known = lock(&KNOWN).iter().copied().find(|module| module.mapping == mapping);
        known.or_else(|| {
            let new = &*Box::leak(Box::new(Self::inspect(mapping)));
            lock(&KNOWN).push(new);
            Some(new)
        })
    }

    fn inspect(mapping: Mapping) -> Self {
        let is_executable = mapping.name.as_os_str().is_empty();
        let path = if is_executable { env::current_exe() } else { path::absolute(&mapping.name) };
        let (path, binary) = (path.unwrap_or_default(), mapping.open());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_mpi = ["libmpi", "libinstr_mpi"].iter().any(|start| name.starts_with(start));
        let defines_mpi = [c"MPI_Init", c"MPI_Finalize"].iter().any(|name| {
            let definitions = [loader::first_symbol(name), loader::next_symbol(name)];
            definitions.into_iter().flatten().any(|it| mapping.code.contains(&it.get()))
        });
        let is_rust = |binary: &Binary| {
            let compilers = binary.section(".comment").map(|it| it.bytes).unwrap_or_default();
            String::from_utf8_lossy(&compilers).contains("rustc")
        };
        let bindings = match &binary {
            _ if is_mpi && !is_executable => Bindings::All,
            Some(binary) if is_rust(binary) => Bindings::ByName(binary.functions()),
            _ if defines_mpi && !is_executable => Bindings::All,
            Some(binary) if defines_mpi => Bindings::ByName(binary.functions()),
            _ => Bindings::None,
        };
        let build_id = binary.map(|binary| binary.build_id()).unwrap_or_default();
        Self { mapping, path, build_id, bindings }
    }

    /// Whether all of it is a binding.
    pub fn is_binding(&self) -> bool {
        matches!(self.bindings, Bindings::All)
    }

    pub fn is_binding_at(&self, address: usize) -> bool {
        let Bindings::ByName(functions) = &self.bindings else { return self.is_binding() };
        functions.name_at(self.offset_of(address)).is_some_and(|name| is_binding(&name))
    }

    fn offset_of(&self, address: usize) -> u64 {
        address.wrapping_sub(self.mapping.bias) as u64
    }

    pub fn code_address(&self, address: usize) -> CodeAddress {
        let (module, build_id) = (self.path.clone(), self.build_id.clone());
        CodeAddress { module, build_id, offset: self.offset_of(address) }
    }
}

impl Mapping {
    fn holding(address: usize) -> Option<Self> {
        struct Search {
            address: usize,
            found: Option<Mapping>,
        }
        unsafe extern "C" fn visit(
            info: *mut libc::dl_phdr_info,
            _: usize,
            search: *mut c_void,
        ) -> c_int {
            // SAFETY: The loader gives a valid description, and `search` is the one below.
            let (info, search, name, segments) = unsafe {
                let segments = slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
                (&*info, &mut *search.cast::<Search>(), CStr::from_ptr((*info).dlpi_name), segments)
            };
            let bias = info.dlpi_addr as usize;
            let mut ranges = segments.iter().filter(|it| it.p_type == libc::PT_LOAD).map(|it| {
                let start = bias.wrapping_add(it.p_vaddr as usize);
                start..start + it.p_memsz as usize
            });
            let code = ranges.find(|range| range.contains(&search.address));
            search.found = code.map(|code| Mapping {
                name: OsStr::from_bytes(name.to_bytes()).into(),
                bias,
                code,
            });
            search.found.is_some().into()
        }
        let mut search = Search { address, found: None };
        // SAFETY: `visit` takes its last argument for what it is, and `search` outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.found
    }

    pub fn open(&self) -> Option<Binary> {
        Binary::open(if self.name.as_os_str().is_empty() {
            Path::new(EXECUTABLE)
        } else {
            &self.name
        })
    }
}
