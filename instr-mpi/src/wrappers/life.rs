//! The calls that begin and end a process's part in MPI.

use std::ffi::{c_char, c_int, c_void};
use std::sync::OnceLock;

use instr_core::__private::mpi::RealCall;
use instr_core::__private::{Outcome, Site};

use super::entry::export;
use crate::caller::Caller;
use crate::library::loader::{self, c_name};
use crate::library::{Comm, Errhandler, Group, Handles, Info, SUCCESS, Session, Statuses};
use crate::site::site;
use crate::{calls, helpers, run};

/// Records a call that takes no time: the trace lies between `MPI_Init`'s end and `MPI_Finalize`.
fn mark(site: &Site) {
    if let Some(call) = run::rank().and_then(|rank| RealCall::begin(rank, site)) {
        let fields = call.fields();
        call.end(Outcome::Done, &fields);
    }
}

/// Begins to watch the rank's threads, and records the call that has started MPI.
fn begin_trace(site: &Site) {
    if run::rank().is_some() {
        helpers::start();
        #[cfg(target_pointer_width = "64")]
        super::new_threads::watch();
    }
    mark(site);
}

fn located(caller: &Caller, function: &'static Site) -> &'static Site {
    run::rank().map_or(function, |rank| caller.site(rank, function))
}

/// Where `MPI_Finalize` was called from. It is recorded later, after the program's callbacks.
static FINALIZE: OnceLock<&'static Site> = OnceLock::new();

fn mark_finalize() {
    FINALIZE.get().inspect(|site| mark(site));
}

/// Makes this copy of the crate pass every call on. A program that has the crate linked in calls
/// it on the copy that `instr record` preloads.
#[unsafe(no_mangle)]
extern "C" fn instr_mpi_stand_by() {
    run::stand_by();
}

/// Runs before each call that starts MPI.
fn prepare() {
    #[cfg(target_pointer_width = "64")]
    super::weak::unbind_missing_functions();
    if let Some(address) = loader::next_symbol(c_name!("instr_mpi_stand_by")) {
        // SAFETY: It is the function above.
        unsafe { address.as_function::<extern "C" fn()>()() };
    }
}

fn initialize(caller: &Caller, site: &'static Site, init: impl FnOnce() -> c_int) -> c_int {
    prepare();
    let code = init();
    if code == SUCCESS && run::world_initialized(mark_finalize) {
        begin_trace(located(caller, site));
    }
    code
}

export!("MPI_Init", |next, caller, argc: *mut c_int, argv: *mut c_void| {
    // SAFETY: The arguments are the program's.
    initialize(caller, site!(MPI_Init as itself), || unsafe { next(argc, argv) })
});

export!("MPI_Init_thread", |next,
                            caller,
                            argc: *mut c_int,
                            argv: *mut c_void,
                            level: c_int,
                            provided: *mut c_int| {
    // SAFETY: The arguments are the program's.
    initialize(caller, site!(MPI_Init_thread as itself), || unsafe {
        next(argc, argv, level, provided)
    })
});

export!("MPI_Finalize", |next, caller| {
    FINALIZE.get_or_init(|| located(caller, site!(MPI_Finalize as itself)));
    // SAFETY: The program asked for this.
    let code = unsafe { next() };
    run::world_finalized();
    code
});

export!("MPI_Session_init", |next, _, info: Info, handler: Errhandler, session: *mut Session| {
    prepare();
    // SAFETY: The arguments are the program's.
    run::open_session(|| unsafe { next(info, handler, session) })
});

export!("MPI_Session_finalize", |next, caller, session: *mut Session| {
    let mark_end = || mark(located(caller, site!(MPI_Session_finalize as "MPI_Finalize")));
    // SAFETY: The argument is the program's.
    run::close_session(mark_end, || unsafe { next(session) })
});

export!("MPI_Comm_create_from_group", |next,
                                       caller,
                                       group: Group,
                                       tag: *const c_char,
                                       info: Info,
                                       handler: Errhandler,
                                       new: Handles<Comm>| {
    // SAFETY: The arguments are the program's.
    unsafe {
        if run::start_in_session(group) {
            begin_trace(located(caller, site!(MPI_Session_init as "MPI_Init")));
        }
        let (status, library) = (Statuses::NONE, &mut |_| next(group, tag, info, handler, new));
        let Some(rank) = run::rank() else { return library(status) };
        let site = site!(MPI_Comm_create_from_group as "MPI_Comm_create");
        calls::Call { rank, caller, function: site, form: calls::Form::Blocking, status, library }
            .derive_from_group(tag, new)
    }
});

export!("MPI_Abort", |next, _, comm: Comm, code: c_int| {
    // A signal handler may call it, and finding a new caller allocates.
    mark(site!(MPI_Abort as no_action));
    run::abort();
    // SAFETY: The arguments are the program's.
    unsafe { next(comm, code) }
});

// The standard gives the levels 0 and 1 this meaning. Other tools may take further arguments, so
// the registers that would hold them are passed on.
export!("MPI_Pcontrol", |next,
                         _,
                         level: c_int,
                         a: usize,
                         b: usize,
                         c: usize,
                         d: usize,
                         e: usize| {
    if let 0 | 1 = level {
        run::set_paused(level == 0);
    }
    // SAFETY: The arguments are the program's.
    unsafe { next(level, a, b, c, d, e) }
});
