//! Asks the dynamic loader for modules and symbols.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{self, NonNull};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

/// Joins string literals into a `&CStr`.
macro_rules! c_name {
    ($($part:expr),*) => {
        const {
            match std::ffi::CStr::from_bytes_with_nul(concat!($($part,)* "\0").as_bytes()) {
                Ok(name) => name,
                Err(_) => panic!("a symbol's name holds no NUL"),
            }
        }
    };
}
pub(crate) use c_name;

/// The address of a symbol.
#[derive(Clone, Copy, PartialEq)]
pub struct Address(NonNull<c_void>);

impl Address {
    pub fn new(pointer: *const c_void) -> Option<Self> {
        NonNull::new(pointer.cast_mut()).map(Self)
    }

    pub fn get(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    pub fn as_ptr(self) -> *mut c_void {
        self.0.as_ptr()
    }

    /// # Safety
    ///
    /// `F` is the type of a pointer to the function at this address.
    #[inline(always)]
    pub unsafe fn as_function<F: Copy>(self) -> F {
        // SAFETY: The caller's contract.
        unsafe { std::mem::transmute_copy(&self) }
    }

    /// What the loader knows of the module that holds this address.
    fn describe(self) -> Option<libc::Dl_info> {
        // SAFETY: The description is plain data, and the address is only compared.
        unsafe {
            let mut info = std::mem::zeroed();
            (libc::dladdr(self.as_ptr(), &raw mut info) != 0).then_some(info)
        }
    }

    pub fn is_in_module_of(self, other: Self) -> bool {
        let base = |address: Self| address.describe().map(|module| module.dli_fbase);
        base(self) == base(other)
    }

    /// Whether it lies in the executable or shared library that holds this crate.
    pub fn is_ours(self) -> bool {
        Self::new(next_symbol as *const c_void).is_some_and(|own| self.is_in_module_of(own))
    }
}

/// An address that is looked up at its first use.
pub struct CachedSymbol(AtomicPtr<c_void>);

impl CachedSymbol {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// A failure isn't cached, since the program may load the library later.
    #[inline(always)]
    pub fn get_or_find(&self, find: impl FnOnce() -> Option<Address>) -> Option<Address> {
        Address::new(self.0.load(Ordering::Acquire)).or_else(|| self.find(find))
    }

    #[cold]
    fn find(&self, find: impl FnOnce() -> Option<Address>) -> Option<Address> {
        find().inspect(|found| self.0.store(found.as_ptr(), Ordering::Release))
    }
}

pub type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;

/// The C library's `dlsym`, past this crate's wrapper of it.
#[cfg(wraps_dlsym)]
pub fn system_dlsym() -> Dlsym {
    /// The version of glibc's first port to the processor.
    const VERSION: &CStr =
        if cfg!(target_arch = "x86_64") { c"GLIBC_2.2.5" } else { c"GLIBC_2.17" };
    static FOUND: CachedSymbol = CachedSymbol::new();
    let find = || {
        // SAFETY: Both strings end in NUL.
        Address::new(unsafe { libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), VERSION.as_ptr()) })
    };
    let address = FOUND.get_or_find(find).expect("glibc keeps every version of its symbols");
    // SAFETY: This is the type of `dlsym`.
    unsafe { address.as_function() }
}

#[cfg(not(wraps_dlsym))]
fn system_dlsym() -> Dlsym {
    libc::dlsym
}

fn look_up(handle: *mut c_void, name: &CStr) -> Option<Address> {
    // SAFETY: The handle is an open one or a pseudo-handle, and the name ends in NUL.
    let found = Address::new(unsafe { system_dlsym()(handle, name.as_ptr()) });
    if found.is_none() {
        // SAFETY: It has no preconditions. The program must not take this error for its own.
        unsafe { libc::dlerror() };
    }
    found
}

/// The definition that the program's own references get.
pub fn first_symbol(name: &CStr) -> Option<Address> {
    look_up(libc::RTLD_DEFAULT, name)
}

/// The next definition after this crate's, among the libraries with global scope.
pub fn next_symbol(name: &CStr) -> Option<Address> {
    look_up(libc::RTLD_NEXT, name)
}

/// A shared library that stays loaded.
#[derive(Clone, Copy)]
pub struct Module {
    handle: Address,
    /// Any address within it.
    inside: Address,
    path: &'static CStr,
}

// SAFETY: The loader's handles are the same for all threads.
unsafe impl Send for Module {}
// SAFETY: As above.
unsafe impl Sync for Module {}

impl Module {
    fn holding(inside: Address) -> Option<Self> {
        // SAFETY: The name is the loader's own, and lives as long as the library, which `open` pins.
        let path = unsafe { CStr::from_ptr(inside.describe()?.dli_fname) };
        Some(Self { handle: open(path)?, inside, path })
    }

    pub fn path(self) -> &'static Path {
        OsStr::from_bytes(self.path.to_bytes()).as_ref()
    }

    /// A symbol of this library, or of one that it depends on.
    pub fn symbol(self, name: &CStr) -> Option<Address> {
        look_up(self.handle.as_ptr(), name)
    }

    /// A symbol of this very library.
    pub fn own_symbol(self, name: &CStr) -> Option<Address> {
        self.symbol(name).filter(|address| address.is_in_module_of(self.inside))
    }
}

/// A handle for a library that is already loaded.
fn open(path: &CStr) -> Option<Address> {
    // SAFETY: The path ends in NUL. Nothing new is loaded, so no code runs.
    Address::new(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) })
}

/// The MPI library, even if it was loaded with `RTLD_LOCAL`, as Python does.
pub fn mpi_library() -> Option<Module> {
    static FOUND: OnceLock<Module> = OnceLock::new();
    if let Some(&found) = FOUND.get() {
        return Some(found);
    }
    // This crate defines neither name. The serial stubs of some programs have only the second.
    let anchors = [c"PMPI_Comm_rank", c"MPI_Comm_rank"];
    let inside = anchors.iter().find_map(|name| next_symbol(name).or_else(|| local_symbol(name)));
    Module::holding(inside?).map(|found| *FOUND.get_or_init(|| found))
}

/// The definition in the library that holds `place`, in one that it depends on, or else in any.
pub fn symbol_seen_from(place: usize, name: &CStr) -> Option<Address> {
    let module = Address::new(ptr::without_provenance(place)).and_then(Module::holding);
    module
        .and_then(|module| module.symbol(name))
        .filter(|found| !found.is_ours())
        .or_else(|| local_symbol(name))
}

/// Loads a library, and gives one of its symbols.
pub fn load_symbol(library: &CStr, name: &CStr) -> Option<Address> {
    // SAFETY: The name ends in NUL, and is that of a library that the program was linked with.
    let handle = Address::new(unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY) })?;
    look_up(handle.as_ptr(), name)
}

/// A definition in any other library, whatever its scope.
fn local_symbol(name: &CStr) -> Option<Address> {
    loaded_libraries().iter().find_map(|path| {
        let handle = open(path)?.as_ptr();
        let found = look_up(handle, name).filter(|found| !found.is_ours());
        // SAFETY: The handle was just opened, and whoever loaded the library still holds it.
        unsafe { libc::dlclose(handle) };
        found
    })
}

/// The paths of the shared libraries of this process.
fn loaded_libraries() -> Vec<CString> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: The loader gives a valid description, and `all` is the vector below.
        unsafe {
            let name = (*info).dlpi_name;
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
