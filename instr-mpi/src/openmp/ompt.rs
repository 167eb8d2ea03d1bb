//! The runtimes of LLVM and Intel report regions and barriers through OMPT, OpenMP's interface for
//! tools.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;

use super::{Region, States, end_wait, gomp};
use crate::library::loader;

const PARALLEL_BEGIN: c_int = 3;
const PARALLEL_END: c_int = 4;
const IMPLICIT_TASK: c_int = 7;
const SYNC_REGION_WAIT: c_int = 16;
const SCOPE_BEGIN: c_int = 1;
const INITIAL_TASK: c_int = 1;
/// The kinds of synchronization that are no barrier: `taskwait`, `taskgroup` and a reduction.
const OTHER_WAITS: [c_int; 3] = [5, 6, 7];

type Unused = *const c_void;
type SetCallback = unsafe extern "C" fn(c_int, *const c_void) -> c_int;
type LookUp = unsafe extern "C" fn(*const c_char) -> Option<SetCallback>;

/// An `ompt_start_tool_result_t`.
#[repr(C)]
struct Tool {
    initialize: unsafe extern "C" fn(LookUp, c_int, Unused) -> c_int,
    finalize: extern "C" fn(Unused),
    data: u64,
}

/// A runtime takes one tool, so one that the user has chosen comes first.
#[unsafe(no_mangle)]
unsafe extern "C" fn ompt_start_tool(version: c_uint, runtime: *const c_char) -> *mut Tool {
    type StartTool = unsafe extern "C" fn(c_uint, *const c_char) -> *mut Tool;
    let next = loader::next_symbol(c"ompt_start_tool");
    // SAFETY: The next definition of this name has the same type.
    let other = next.map_or(ptr::null_mut(), |next| unsafe {
        next.as_function::<StartTool>()(version, runtime)
    });
    // A second copy of this crate is no tool of the user's.
    let is_users = !other.is_null() && loader::next_symbol(c"instr_mpi_stand_by").is_none();
    if is_users || std::env::var_os("OMP_TOOL_LIBRARIES").is_some() {
        return other;
    }
    Box::into_raw(Box::new(Tool { initialize, finalize, data: 0 }))
}

unsafe extern "C" fn initialize(look_up: LookUp, _device: c_int, _: Unused) -> c_int {
    // SAFETY: The standard gives these functions and callbacks their types.
    unsafe {
        let Some(set_callback) = look_up(c"ompt_set_callback".as_ptr()) else { return 0 };
        set_callback(PARALLEL_BEGIN, begin_region as *const c_void);
        set_callback(PARALLEL_END, end_region as *const c_void);
        set_callback(IMPLICIT_TASK, implicit_task as *const c_void);
        set_callback(SYNC_REGION_WAIT, wait as *const c_void);
    }
    1
}

extern "C" fn finalize(_: Unused) {}

// The runtime keeps a word for each region and each task, which starts as 0.

extern "C" fn begin_region(
    _: Unused,
    _: Unused,
    region: &mut Option<Box<Region>>,
    _threads: c_uint,
    _flags: c_int,
    return_address: usize,
) {
    if !gomp::IS_STARTING.get() {
        *region = Region::at(return_address).map(Box::new);
    }
}

extern "C" fn end_region(region: &mut Option<Box<Region>>, _: Unused, _flags: c_int, _: Unused) {
    region.take().inspect(|region| region.end());
}

unsafe extern "C" fn implicit_task(
    endpoint: c_int,
    region: *const Option<&Region>,
    task: *mut Option<&'static States>,
    threads: c_uint,
    _index: c_uint,
    flags: c_int,
) {
    if endpoint == SCOPE_BEGIN && flags & INITIAL_TASK == 0 {
        // SAFETY: Both words are given when a task begins, and the region outlives its tasks' work.
        unsafe { *task = (*region).and_then(|region| region.join(threads as usize)) };
    }
}

/// A worker leaves a region's last barrier only when the next region begins. That wait has ended by
/// then, and isn't ended again.
extern "C" fn wait(
    kind: c_int,
    endpoint: c_int,
    _: Unused,
    task: Option<&Option<&'static States>>,
    _: Unused,
) {
    match task.copied().flatten().filter(|_| !OTHER_WAITS.contains(&kind)) {
        Some(states) if endpoint == SCOPE_BEGIN => states.begin_wait(),
        Some(_) => end_wait(),
        None => {}
    }
}
