//! Decides when the trace begins and ends, for programs that use `MPI_Init`, sessions, or both.
//!
//! It begins in `MPI_Init`, or else when a session first makes a communicator of all ranks:
//! `MPI_Session_init` itself is local. It ends when the world and all sessions are finalized.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

use instr_trace::sync::lock;

use super::join::Launch;
use super::peers::{World, checked};
use crate::library::{self as mpi, Comm, Group, SUCCESS, Session, abi};
use crate::messages::{say, say_untraced};

/// Whether the one chance to trace this process is used up.
static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
/// The world, if it is initialized, and the program's open sessions.
static USERS: AtomicUsize = AtomicUsize::new(0);
/// Records `MPI_Finalize`. It is set once the world is initialized.
static MARK_FINALIZE: OnceLock<fn()> = OnceLock::new();
/// The tracer's own session and its communicator of all ranks, if the trace began in a session.
static OWN_SESSION: Mutex<Option<(Session, Comm)>> = Mutex::new(None);

/// Leaves the run to another copy of this crate.
pub fn stand_by() {
    HAS_BEGUN.store(true, SeqCst);
}

/// Whether the process's MPI is one that can be traced. If not, the user is told once.
fn is_supported() -> bool {
    static IS_SUPPORTED: OnceLock<bool> = OnceLock::new();
    let report = |why: &String| say_untraced(format_args!("the run is not traced: {why}"));
    *IS_SUPPORTED.get_or_init(|| mpi::detect().inspect_err(report).is_ok())
}

fn allows_concurrent_calls() -> bool {
    let mut level = 0;
    // SAFETY: MPI is initialized, and `level` outlives the call.
    unsafe { mpi::PMPI_Query_thread(&raw mut level) };
    level == abi().thread_multiple
}

fn is_spawned() -> bool {
    let mut parent = Comm::UNSET;
    // SAFETY: MPI is initialized, and `parent` outlives the call.
    unsafe { mpi::PMPI_Comm_get_parent(&raw mut parent) };
    parent != abi().comm_null
}

/// `MPI_Init` has succeeded. Returns whether the trace begins with it.
pub fn world_initialized(mark_finalize: fn()) -> bool {
    // Behind another tool, one call arrives under both of its names.
    if MARK_FINALIZE.set(mark_finalize).is_err() {
        return false;
    }
    USERS.fetch_add(1, SeqCst);
    let begins = !HAS_BEGUN.swap(true, SeqCst) && is_supported();
    if begins {
        let launch = if is_spawned() { Launch::Spawned } else { Launch::World };
        // SAFETY: The world is valid until `MPI_Finalize`, and so for as long as the trace lasts.
        super::start(unsafe { World::of(abi().comm_world) }, launch, allows_concurrent_calls());
    }
    if super::is_running() {
        hook_finalize();
    } else if !begins {
        warn_if_ended();
    }
    begins
}

fn warn_if_ended() {
    if super::rank().is_some() && !super::is_running() {
        say("the program starts MPI again after it has finalized it. The trace ends at that point");
    }
}

/// `MPI_Finalize` first deletes the attributes of `MPI_COMM_SELF`, the oldest last. So this one's
/// callback runs after those of the program, which may still communicate.
fn hook_finalize() {
    unsafe extern "C" fn never_copy(
        _: Comm,
        _: c_int,
        _: *mut c_void,
        _: *mut c_void,
        _: *mut c_void,
        is_copied: *mut c_int,
    ) -> c_int {
        // SAFETY: The library gives a place for the answer.
        unsafe { is_copied.write(0) };
        SUCCESS
    }
    extern "C" fn finalize(_: Comm, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
        release(|| MARK_FINALIZE.get().map_or((), |mark| mark()));
        SUCCESS
    }
    let mut key = 0;
    // SAFETY: MPI is initialized, and `key` outlives the calls.
    unsafe {
        mpi::PMPI_Comm_create_keyval(never_copy, finalize, &raw mut key, ptr::null_mut());
        mpi::PMPI_Comm_set_attr(abi().comm_self, key, ptr::null_mut());
        mpi::PMPI_Comm_free_keyval(&raw mut key);
    }
}

/// The world or a session is about to end. With the last of them, the trace ends.
fn release(mark_end: impl FnOnce()) {
    if USERS.fetch_sub(1, SeqCst) == 1 && super::is_running() {
        mark_end();
        super::finish();
    }
}

/// `MPI_Finalize` has returned.
pub fn world_finalized() {
    close_own_session_if_last();
}

thread_local! {
    /// Behind another tool, one call arrives under both of its names, and must count once.
    static IS_IN_SESSION_CALL: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Makes `call`. Also says whether it is the outermost such call of this thread.
fn outermost(call: impl FnOnce(bool) -> c_int) -> c_int {
    let is_nested = IS_IN_SESSION_CALL.replace(true);
    let code = call(!is_nested);
    IS_IN_SESSION_CALL.set(is_nested);
    code
}

/// Calls `init`, which opens a session.
pub fn open_session(init: impl FnOnce() -> c_int) -> c_int {
    outermost(|counts| {
        let code = init();
        if counts && code == SUCCESS {
            USERS.fetch_add(1, SeqCst);
            warn_if_ended();
        }
        code
    })
}

/// Calls `finalize`, which closes a session. `mark_end` records the end of the trace.
pub fn close_session(mark_end: impl FnOnce(), finalize: impl FnOnce() -> c_int) -> c_int {
    outermost(|counts| {
        if !counts {
            return finalize();
        }
        release(mark_end);
        let code = finalize();
        close_own_session_if_last();
        if !HAS_BEGUN.load(SeqCst) {
            crate::messages::leave_reason(
                "the program's sessions made no communicator of all ranks",
            );
        }
        code
    })
}

fn close_own_session_if_last() {
    if USERS.load(SeqCst) != 0 {
        return;
    }
    let own = lock(&OWN_SESSION).take();
    if let Some((mut session, mut comm)) = own {
        // SAFETY: Both handles are valid, and the trace has ended.
        unsafe {
            mpi::PMPI_Comm_free(&raw mut comm);
            mpi::PMPI_Session_finalize(&raw mut session);
        }
    }
    super::after_finalize();
}

/// A session is about to make a communicator of `group`. Returns whether the trace begins now.
///
/// # Safety
///
/// The group is valid.
pub unsafe fn start_in_session(group: Group) -> bool {
    if HAS_BEGUN.load(SeqCst) || !is_supported() {
        return false;
    }
    let (info, handler) = (abi().info_null, abi().errors_return);
    let (mut session, mut all, mut comm) = (Session::UNSET, Group::UNSET, Comm::UNSET);
    let (mut size, mut world_size) = (0, -1);
    // SAFETY: The caller's contract. Each handle is set before its use.
    unsafe {
        if checked(mpi::PMPI_Session_init(info, handler, &raw mut session)).is_err() {
            return false;
        }
        mpi::PMPI_Group_from_session_pset(session, c"mpi://WORLD".as_ptr(), &raw mut all);
        mpi::PMPI_Group_size(all, &raw mut world_size);
        mpi::PMPI_Group_size(group, &raw mut size);
        let begins = size == world_size
            && !HAS_BEGUN.swap(true, SeqCst)
            && mpi::PMPI_Comm_create_from_group(
                all,
                c"instr".as_ptr(),
                info,
                handler,
                &raw mut comm,
            ) == SUCCESS;
        mpi::PMPI_Group_free(&raw mut all);
        if begins {
            *lock(&OWN_SESSION) = Some((session, comm));
            // Each session has a thread level of its own.
            super::start(World::of(comm), Launch::Session, true);
        } else {
            mpi::PMPI_Session_finalize(&raw mut session);
        }
        begins
    }
}
