//! Traces programs that open their MPI library themselves, as Python's `ctypes` and Julia do.
//!
//! `dlsym` on a library's handle finds that library's own functions, past any preloaded ones. So
//! `dlsym` is wrapped too. It resolves `RTLD_NEXT` by its return address, so the wrapper chooses a
//! function and jumps to it, without a frame of its own.

use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_void};

use super::weak::is_only_a_wrapper;
use crate::library::loader::{self, Address, Dlsym, system_dlsym};

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "push rdi; push rsi; push rax",
        "call {choose}",
        "pop rsi; pop rsi; pop rdi",
        "jmp rax",
        choose = sym choose,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "stp x29, x30, [sp, -32]!; stp x0, x1, [sp, 16]",
        "bl {choose}",
        "mov x16, x0",
        "ldp x0, x1, [sp, 16]; ldp x29, x30, [sp], 32",
        "br x16",
        choose = sym choose,
    );
}

/// A sanitizer calls `dlsym` before it is ready, so this must not use what it intercepts, such as
/// `malloc` or `strlen`.
unsafe extern "C" fn choose(handle: *mut c_void, name: *const c_char) -> Dlsym {
    // SAFETY: The name ends in NUL, where the comparison stops at the latest.
    let matches = |index: usize| unsafe { *name.add(index) } as u8 == b"MPI_"[index];
    if handle == libc::RTLD_NEXT || !(0..4).all(matches) {
        system_dlsym()
    } else if handle != libc::RTLD_DEFAULT {
        prefer_wrapper
    // SAFETY: The name ends in NUL.
    } else if is_only_a_wrapper(unsafe { CStr::from_ptr(name) }) {
        find_nothing
    } else {
        system_dlsym()
    }
}

/// Fails, and leaves the error for `dlerror`.
unsafe extern "C" fn find_nothing(_: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: The name is that of a call to `dlsym`.
    let missing = unsafe { system_dlsym()(libc::RTLD_NEXT, name) };
    // As a tail call, it would search from the program's place.
    std::hint::black_box(missing)
}

/// Gives this crate's wrapper if that leads to the function asked for. A tool or an ABI adapter
/// that looks up the function behind its own gets what it asks for, or it would call itself.
unsafe extern "C" fn prefer_wrapper(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: The arguments are those of a call to `dlsym`.
    let (found, name) = unsafe { (system_dlsym()(handle, name), CStr::from_ptr(name)) };
    let Some(found) = Address::new(found) else { return found };
    let wrapper = loader::first_symbol(name).filter(|first| first.is_ours());
    let behind = || {
        let anchor = loader::mpi_library()?.symbol(c"PMPI_Comm_rank")?;
        Some(loader::next_symbol(name).unwrap_or(found)).filter(|it| it.is_in_module_of(anchor))
    };
    wrapper.filter(|_| behind() == Some(found)).unwrap_or(found).as_ptr()
}
