//! Has the threads that a rank starts say what they have used as they end.
//!
//! The modules' imports of `pthread_create` are bound anew once the process is a traced rank. A
//! definition of that name would also reach the launcher, and clash with that of `trace_waits!`.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use libc::{pthread_attr_t, pthread_t};

use super::imports::Import;
use crate::helpers;
use crate::library::loader;

/// `pthread_exit` and cancellation unwind through it.
type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;
type Create =
    unsafe extern "C" fn(*mut pthread_t, *const pthread_attr_t, Routine, *mut c_void) -> c_int;

static CREATE: OnceLock<Create> = OnceLock::new();

struct Start {
    routine: Routine,
    argument: *mut c_void,
}

pub fn watch() {
    let name = c"pthread_create";
    // A definition that comes earlier, such as a sanitizer's, must not be bypassed.
    let is_first = |next: &loader::Address| {
        loader::first_symbol(name).is_some_and(|it| it.get() == next.get())
    };
    let Some(next) = loader::next_symbol(name).filter(is_first) else { return };
    // SAFETY: This is the function's type.
    CREATE.get_or_init(|| unsafe { next.as_function() });
    for import in Import::all(|name| name == b"pthread_create") {
        // SAFETY: `create` has the function's type, and does what it does.
        unsafe { import.bind(create as *mut c_void) };
    }
}

unsafe extern "C" fn create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    // SAFETY: The arguments are the program's. `start` has room for the struct, and is freed once:
    // by the new thread, if there is one. A Rust program's allocator must not run on that yet.
    unsafe {
        let start = libc::malloc(size_of::<Start>()).cast::<Start>();
        let Some(next) = CREATE.get().filter(|_| !start.is_null()) else { return libc::EAGAIN };
        start.write(Start { routine, argument });
        let error = next(thread, attributes, run, start.cast());
        if error != 0 {
            libc::free(start.cast());
        }
        error
    }
}

unsafe extern "C-unwind" fn run(start: *mut c_void) -> *mut c_void {
    // SAFETY: `create` has filled it in and handed it over, and the program has asked for this call.
    unsafe {
        let Start { routine, argument } = start.cast::<Start>().read();
        libc::free(start);
        helpers::watch_calling_thread();
        routine(argument)
    }
}
