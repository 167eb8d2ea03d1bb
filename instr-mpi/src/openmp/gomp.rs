//! GCC's runtime has no interface for tools, so the functions that compiled code calls are wrapped.

use std::cell::Cell;
use std::ffi::{c_int, c_long as Long, c_uint as Unsigned, c_void};

use super::{Region, States, end_wait};
use crate::caller::Caller;
use crate::library::loader::{self, Address, c_name};
use crate::wrappers::entry::{Next, export};

/// The function that the compiler makes of a region's body.
type Body = unsafe extern "C" fn(*mut c_void);

/// The region that a thread is in.
#[derive(Clone, Copy)]
struct Membership {
    body: usize,
    /// `None` if the region isn't shown.
    states: Option<&'static States>,
}

thread_local! {
    static CURRENT: Cell<Option<Membership>> = const { Cell::new(None) };
    /// Whether the thread is starting a region. LLVM's runtime has these functions too.
    pub(super) static IS_STARTING: Cell<bool> = const { Cell::new(false) };
}

/// What the threads of a region get in place of its body's argument.
struct Start {
    body: Body,
    argument: *mut c_void,
    region: Option<Region>,
}

/// The function behind `next` for the code at `address`. Python's packages each bring a runtime of
/// their own, and a program that has this crate linked in may have none left.
fn runtime_function(next: &Next, address: usize) -> Option<Address> {
    next.address_for(address).or_else(|| loader::load_symbol(c"libgomp.so.1", next.name()))
}

unsafe extern "C" fn run_share(start: *mut c_void) {
    static TEAM_SIZE: Next = Next::new(c"omp_get_num_threads");
    IS_STARTING.set(false);
    // SAFETY: It is the `Start` of a region, which outlives all shares.
    let Start { body, argument, region } = unsafe { &*start.cast::<Start>() };
    let join = |region: &Region| {
        let team_size = runtime_function(&TEAM_SIZE, *body as usize)?;
        // SAFETY: This is the function's type.
        region.join(unsafe { team_size.as_function::<extern "C" fn() -> c_int>() }() as usize)
    };
    let states = region.as_ref().and_then(join);
    let outer = CURRENT.replace(Some(Membership { body: *body as usize, states }));
    // SAFETY: The program has asked for this call.
    unsafe { body(*argument) };
    CURRENT.set(outer);
    states.inspect(|states| states.begin_wait());
}

/// Wraps the functions that run a region, whose parameters follow the body and its argument.
macro_rules! regions {
    ($($($name:literal)|+: $parameters:tt;)*) => {$($(regions!(@one $name $parameters);)+)*};
    (@one $name:literal ($($parameter:ident: $type:ty),*)) => {
        const _: () = {
            #[allow(clippy::too_many_arguments, reason = "the runtime decides")]
            unsafe fn wrapper(body: Body, argument: *mut c_void, $($parameter: $type,)* next: &Next, _: &Caller) -> c_int {
                let Some(function) = runtime_function(next, body as usize) else { return next.report_missing() };
                // The place is the body's first instruction, as if a call returned just after it.
                let start = Start { body, argument, region: Region::at(body as usize + 1) };
                IS_STARTING.set(true);
                // SAFETY: The other arguments are the program's, and `start` outlives the region.
                unsafe {
                    let function = function.as_function::<unsafe extern "C" fn(Body, *const Start, $($type),*)>();
                    function(run_share, &raw const start, $($parameter),*);
                }
                start.region.inspect(Region::end);
                0
            }
            export!(@name $name, wrapper(body: Body, argument: *mut c_void, $($parameter: $type),*));
        };
    };
}

regions! {
    "GOMP_parallel": (threads: Unsigned, flags: Unsigned);
    "GOMP_parallel_sections": (threads: Unsigned, count: Unsigned, flags: Unsigned);
    "GOMP_parallel_loop_static" | "GOMP_parallel_loop_dynamic" | "GOMP_parallel_loop_guided"
        | "GOMP_parallel_loop_nonmonotonic_dynamic" | "GOMP_parallel_loop_nonmonotonic_guided":
        (threads: Unsigned, start: Long, end: Long, step: Long, chunk: Long, flags: Unsigned);
    "GOMP_parallel_loop_runtime" | "GOMP_parallel_loop_nonmonotonic_runtime"
        | "GOMP_parallel_loop_maybe_nonmonotonic_runtime":
        (threads: Unsigned, start: Long, end: Long, step: Long, flags: Unsigned);
}

/// Waits at a barrier. The result is that of the functions that return a `bool`.
unsafe fn barrier(next: &Next, caller: &Caller) -> c_int {
    let current = CURRENT.get();
    // A body may end with a jump to the barrier, which then returns to `run_share`.
    let place = current.map_or(caller.return_address, |current| current.body);
    let Some(function) = runtime_function(next, place) else { return next.report_missing() };
    let states = current.and_then(|current| current.states);
    states.inspect(|states| states.begin_wait());
    // SAFETY: The program has asked for this call.
    let result = unsafe { function.as_function::<unsafe extern "C" fn() -> c_int>()() };
    states.inspect(|_| end_wait());
    result
}

export!(@name "GOMP_barrier", barrier());
export!(@name "GOMP_barrier_cancel", barrier());
export!(@name "GOMP_loop_end", barrier());
export!(@name "GOMP_loop_end_cancel", barrier());
export!(@name "GOMP_sections_end", barrier());
export!(@name "GOMP_sections_end_cancel", barrier());
