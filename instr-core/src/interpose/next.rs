//! The functions that the wrappers stand in front of.
//!
//! `pthread_exit` and cancellation unwind through them. They are `extern "C"` all the same, since a
//! crate that calls a "C-unwind" function can't be linked with `-C panic=abort`. Such a forced unwind
//! passes frames that have nothing to clean up, and the wrappers' frames are kept that way.
#![allow(unsafe_code)]

use std::arch::asm;
use std::ffi::{c_char, c_int, c_long, c_uint, c_void};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use libc::{clockid_t, epoll_event, pthread_attr_t, pthread_t, timespec};

/// The function of a thread.
pub(super) type ThreadFunction = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

macro_rules! next_functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        $(
            /// The next definition after the program's own, which is looked up once.
            pub(super) fn $name() -> unsafe extern "C" fn($($parameter),*) -> $result {
                static FOUND: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
                let mut found = FOUND.load(Relaxed);
                if found.is_null() {
                    let name = concat!(stringify!($name), "\0");
                    // SAFETY: the name ends with a zero.
                    found = unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast()) };
                    FOUND.store(found, Relaxed);
                }
                // SAFETY: glibc defines the function, with this signature.
                unsafe {
                    std::mem::transmute::<
                        *mut c_void,
                        unsafe extern "C" fn($($parameter),*) -> $result,
                    >(found)
                }
            }
        )*

        /// Looks all functions up now, since a signal handler must not.
        pub(super) fn look_up_all() {
            $($name();)*
        }
    };
}

next_functions! {
    nanosleep(*const timespec, *mut timespec) -> c_int;
    clock_nanosleep(clockid_t, c_int, *const timespec, *mut timespec) -> c_int;
    sched_yield() -> c_int;
    pthread_create(*mut pthread_t, *const pthread_attr_t, ThreadFunction, *mut c_void) -> c_int;
    pthread_join(pthread_t, *mut *mut c_void) -> c_int;
    pthread_setname_np(pthread_t, *const c_char) -> c_int;
    eventfd(c_uint, c_int) -> c_int;
    epoll_ctl(c_int, c_int, c_int, *mut epoll_event) -> c_int;
    epoll_wait(c_int, *mut epoll_event, c_int, c_int) -> c_int;
    write(c_int, *const c_void, usize) -> isize;
}

/// Makes a system call, and returns the kernel's result, which is `-errno` after a failure.
///
/// It looks nothing up, since allocators make system calls while they start.
///
/// # Safety
///
/// As for libc's `syscall`.
#[inline(always)]
pub(super) unsafe fn system_call(number: c_long, [a, b, c, d, e, f]: [c_long; 6]) -> c_long {
    let result;
    // SAFETY: these are the registers of the kernel's calling convention.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number => result,
            in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d, in("r8") e, in("r9") f,
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    // SAFETY: as above. The kernel takes the number as a 32-bit integer.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!(
            "svc 0",
            in("x8") number,
            inlateout("x0") a => result,
            in("x1") b, in("x2") c, in("x3") d, in("x4") e, in("x5") f,
            options(nostack),
        );
    }
    result
}
