//! Puts wrappers in front of the C library's functions in which threads block and wake each other.
//!
//! The symbols are defined in the crate that calls `trace_waits!`, and never in this one. They are
//! weak, so that several uses and a program's own definitions don't clash. They are hidden, so that
//! shared libraries still call the C library.

/// Has the program's tracers record every blocking wait of a thread, with the thread that ended it.
///
/// Write it once, anywhere in the crate of the executable. [`#[instr_core::main]`](crate::main)
/// does the same for its own tracer. It sees the locks, channels, barriers, joins and sleeps of `std`, `parking_lot`,
/// `crossbeam`, `rayon` and `tokio`. An operation that doesn't block costs nothing more.
///
/// It works on Linux with a dynamically linked glibc, on x86-64 and AArch64, and does nothing
/// elsewhere. Simulated clocks and [`capture`](crate::capture) record no such waits, and the option
/// `tracing/waits:no` switches them off.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # std::env::set_current_dir(&folder).unwrap();
/// instr_core::trace_waits!();
///
/// let tracer = instr_core::Tracer::builder().paje("run.trace").start()?;
/// std::thread::spawn(|| {}).join().unwrap();
/// tracer.finish()?;
/// # #[cfg(all(target_os = "linux", target_env = "gnu"))]
/// assert!(std::fs::read_to_string("run.trace").unwrap().contains("WAIT"));
/// # Ok::<(), instr_core::Error>(())
/// ```
#[macro_export]
macro_rules! trace_waits {
    () => {
        $crate::__wrap_blocking_calls! { prepare_for_all_tracers }
    };
}

/// Defines the wrappers, and has the function `$prepare` of their module run before `main`.
#[doc(hidden)]
#[macro_export]
macro_rules! __wrap_blocking_calls {
    ($prepare:ident) => {
        $crate::__define_wrappers! {
            $prepare:
            syscall nanosleep clock_nanosleep sched_yield
            pthread_create pthread_join pthread_setname_np
            eventfd epoll_ctl epoll_wait write
        }
    };
}

#[cfg(all(
    target_os = "linux",
    target_env = "gnu",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(any(target_feature = "crt-static", feature = "off", miri)),
))]
#[path = "."]
pub mod system {
    mod next;
    mod symbols;
    pub mod wrappers;
}

#[cfg(not(all(
    target_os = "linux",
    target_env = "gnu",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(any(target_feature = "crt-static", feature = "off", miri)),
)))]
pub mod system {
    /// No function is wrapped on this system.
    pub mod wrappers {}

    #[doc(hidden)]
    #[macro_export]
    macro_rules! __define_wrappers {
        ($prepare:ident: $($name:ident)*) => {};
    }
}
