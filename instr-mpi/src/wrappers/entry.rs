//! Exports a function under both of its names, and finds the definition to pass a call on to.
//!
//! C programs call `MPI_Send`. Fortran bindings and other tools call `PMPI_Send`. A call is recorded
//! where it first arrives: if another tool then passes it on to `PMPI_Send`, it is a nested call.

use std::cell::RefCell;
use std::ffi::{CStr, c_int};

use rustc_hash::FxHashMap;

use crate::library::NO_SUCH_FUNCTION;
use crate::library::loader::{self, Address, CachedSymbol};
use crate::messages::say;

/// The definition of a name that the program would have got without this crate.
pub struct Next {
    name: &'static CStr,
    address: CachedSymbol,
}

impl Next {
    pub const fn new(name: &'static CStr) -> Self {
        Self { name, address: CachedSymbol::new() }
    }

    #[inline(always)]
    pub fn address(&self) -> Option<Address> {
        let in_library = || loader::mpi_library()?.symbol(self.name);
        self.address.get_or_find(|| loader::next_symbol(self.name).or_else(in_library))
    }

    pub fn name(&self) -> &'static CStr {
        self.name
    }

    /// The definition for the code at `place`, whose own libraries may have local scope.
    pub fn address_for(&self, place: usize) -> Option<Address> {
        thread_local! {
            static FOUND: RefCell<FxHashMap<(usize, usize), Option<Address>>> = RefCell::default();
        }
        let find = || {
            loader::next_symbol(self.name).or_else(|| loader::symbol_seen_from(place, self.name))
        };
        let key = (std::ptr::from_ref(self).addr(), place);
        let cached = FOUND.try_with(|found| *found.borrow_mut().entry(key).or_insert_with(find));
        cached.unwrap_or_else(|_| find())
    }

    #[cold]
    pub fn report_missing(&self) -> c_int {
        let name = self.name.to_string_lossy();
        say(format_args!("the program calls {name}, which no shared library of it defines"));
        NO_SUCH_FUNCTION
    }
}

/// Defines `MPI_X` and `PMPI_X`. In their body, `$next` is the function to pass the call on to, and
/// `$caller` says where it comes from.
macro_rules! export {
    ($name:expr, |$next:ident, $caller:pat_param $(, $parameter:ident: $type:ty)*| $body:expr) => {
        const _: () = {
            use std::ffi::c_int;
            use $crate::caller::Caller;
            use $crate::library::loader::c_name;
            use $crate::wrappers::entry::Next;

            #[allow(clippy::too_many_arguments, reason = "the standard decides")]
            unsafe fn wrapper($($parameter: $type,)* next: &Next, $caller: &Caller) -> c_int {
                let Some(address) = next.address() else { return next.report_missing() };
                // SAFETY: The next definition of this name has the same parameters.
                let $next = unsafe { address.as_function::<unsafe extern "C" fn($($type),*) -> c_int>() };
                $body
            }

            export!(@name $name, wrapper($($parameter: $type),*));
            export!(@name concat!("P", $name), wrapper($($parameter: $type),*));
        };
    };
    (@name $name:expr, $wrapper:ident($($parameter:ident: $type:ty),*)) => {
        const _: () = {
            static NEXT: Next = Next::new(c_name!($name));

            #[allow(clippy::too_many_arguments, reason = "the standard decides")]
            unsafe extern "C" fn with_caller($($parameter: $type,)* ip: f64, sp: f64, fp: f64) -> c_int {
                let [return_address, stack_pointer, frame_pointer] = [ip.to_bits() as usize, sp.to_bits() as usize, fp.to_bits() as usize];
                // SAFETY: The arguments are the program's, for this function.
                unsafe { $wrapper($($parameter,)* &NEXT, &Caller { return_address, stack_pointer, frame_pointer }) }
            }

            // Rust can't name a function's return address. This trampoline passes the caller's
            // registers as floating-point arguments, which no function of MPI has, and so leaves
            // the other arguments where they are.
            #[cfg(has_trampolines)]
            #[unsafe(naked)]
            #[unsafe(export_name = $name)]
            unsafe extern "C" fn exported($($parameter: $type),*) -> c_int {
                #[cfg(target_arch = "x86_64")]
                std::arch::naked_asm!(
                    "movq xmm0, qword ptr [rsp]; lea r11, [rsp + 8]; movq xmm1, r11; movq xmm2, rbp; jmp {}",
                    sym with_caller,
                );
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!("fmov d0, x30; mov x16, sp; fmov d1, x16; fmov d2, x29; b {}", sym with_caller);
            }

            #[cfg(not(has_trampolines))]
            #[unsafe(export_name = $name)]
            unsafe extern "C" fn exported($($parameter: $type),*) -> c_int {
                // SAFETY: The arguments are the program's, for this function.
                unsafe { with_caller($($parameter,)* 0.0, 0.0, 0.0) }
            }
        };
    };
}
pub(crate) use export;
