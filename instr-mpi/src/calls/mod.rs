//! What each shape of MPI call records.
//!
//! The library is only asked about a call's arguments once it has accepted them, so a bad argument
//! gives the error that it gives untraced. The exception is a program with `MPI_THREAD_MULTIPLE`,
//! where another thread may free a datatype while the call runs: there sizes are taken first.
//!
//! # Safety
//!
//! Every unsafe function here has the same contract: its arguments are those that the program gave
//! to the call, so they are as valid as MPI demands.

mod collective;
mod communicator;
mod completion;
mod creation;
mod exchange;
mod file;
mod message;
mod parts;
mod persistent;
mod sizes;
mod window;

use std::ffi::c_int;

pub use collective::{Flow, Sent};
use communicator::Communicator;
pub use completion::Completed;
pub use file::Access;
use instr_core::__private::mpi::RealCall;
use instr_core::__private::{Fields, Key, Outcome, Site};
use instr_core::Container;
use instr_core::mpi::Rank;
pub use sizes::elements;

use crate::caller::Caller;
use crate::library::{
    Comm, Handles, PMPI_Error_class, Request, SUCCESS, StatusBuffer, Statuses, abi,
};
use crate::run;

/// A call that the program makes, and that has yet to reach the library.
pub struct Call<'a> {
    pub rank: &'static Container<Rank>,
    pub caller: &'a Caller,
    /// The site that stands for the function, wherever it is called from.
    pub function: &'static Site,
    pub form: Form,
    /// Where the program wants the status, or statuses.
    pub status: Statuses,
    /// The library's own function, with all arguments but the status bound.
    pub library: &'a mut dyn FnMut(Statuses) -> c_int,
}

/// When a function does its work.
#[derive(Clone, Copy)]
pub enum Form {
    Blocking,
    /// It starts the work, and leaves a request here.
    Nonblocking(Handles<Request>),
    /// It leaves a request here, each start of which is a call of this site.
    Persistent(Handles<Request>, &'static Site),
}

/// How long a function may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Blocking {
    Blocks,
    /// It returns at once, whether it has found something or not.
    Polls,
}

impl<'a> Call<'a> {
    /// A call that moves no data.
    pub fn local(self) -> c_int {
        self.begin(Blocking::Blocks).record(|_| Outcome::Done)
    }

    /// A call that communicates in a way that a replay has no action for.
    pub fn left_out(self) -> c_int {
        self.begin(Blocking::Blocks).record(|fields| {
            fields.flag(Key::LeftOut);
            Outcome::Done
        })
    }

    /// Makes a call. If it succeeds, `describe` gives its fields, and may add parts to it.
    fn record_with_parts(self, describe: impl FnOnce(&RealCall<'_>, &mut Fields)) -> c_int {
        self.begin(Blocking::Blocks).record_any(|call, fields, code| {
            if code != SUCCESS {
                return Outcome::Failed;
            }
            describe(call, fields);
            Outcome::Done
        })
    }

    /// A poll that changes nothing, and sets `found`.
    pub unsafe fn peek(self, found: *const c_int) -> c_int {
        // SAFETY: The library has set `found`.
        self.begin(Blocking::Polls).record(|_| unsafe { outcome_of_poll(found) })
    }

    /// Makes a call that communicates on `comm`. The three functions give its fields, as early as
    /// each safely can: whom it addresses, how much it sends, and what the library has answered.
    #[inline(always)]
    unsafe fn communicate(
        self,
        comm: Comm,
        address: impl Fn(&mut Fields, &Communicator),
        sizes: impl Fn(&mut Fields, &Communicator),
        results: impl FnOnce(&mut Fields, &Communicator),
    ) -> c_int {
        let form = self.form;
        if let Form::Persistent(request, start) = form {
            // SAFETY: The caller's contract.
            return unsafe {
                self.prepare(start, comm, request, |fields, comm| {
                    address(fields, comm);
                    sizes(fields, comm);
                })
            };
        }
        let known = Communicator::known(comm);
        let is_sized = known.is_some() && run::has_concurrent_calls();
        let recording = RealCall::begin_with(self.rank, self.site(), |fields| {
            let Some(known) = &known else { return };
            address(fields, known);
            if is_sized {
                sizes(fields, known);
            }
        });
        let Some(recording) = recording else { return self.pass_on() };
        let code = self.pass_on();
        let mut fields = recording.fields();
        if !took_place(code) {
            recording.end(Outcome::Failed, &fields);
            return code;
        }
        let comm = known.unwrap_or_else(|| {
            // SAFETY: The library has accepted the handle.
            let found = unsafe { Communicator::find(comm) };
            address(&mut fields, &found);
            found
        });
        if !is_sized {
            sizes(&mut fields, &comm);
        }
        results(&mut fields, &comm);
        if let Form::Nonblocking(request) = form {
            // SAFETY: The library has set the request.
            unsafe { name_new_request(&mut fields, request) };
        }
        recording.end(Outcome::Done, &fields);
        code
    }

    #[inline(always)]
    fn site(&self) -> &'static Site {
        self.caller.site(self.rank, self.function)
    }

    /// Has the status go to `spare` if the program ignores it. Returns where it goes.
    #[inline(always)]
    fn insist_on_status(&mut self, spare: &mut [StatusBuffer]) -> Statuses {
        if self.status.is_ignored() {
            self.status = Statuses::within(spare);
        }
        self.status
    }

    #[inline(always)]
    fn pass_on(self) -> c_int {
        (self.library)(self.status)
    }

    #[inline(always)]
    fn begin(self, blocking: Blocking) -> Begun<'a> {
        self.begin_waiting_for(blocking, |_| ())
    }

    /// If the call can block, `describe` says what it waits for.
    #[inline(always)]
    fn begin_waiting_for(
        self,
        blocking: Blocking,
        describe: impl FnOnce(&mut Fields),
    ) -> Begun<'a> {
        let recording = match blocking {
            Blocking::Blocks => RealCall::begin_with(self.rank, self.site(), describe),
            Blocking::Polls => RealCall::begin_poll(self.rank, self.site()),
        };
        Begun { call: self, recording }
    }
}

/// A call whose state has begun, if it gets one.
struct Begun<'a> {
    call: Call<'a>,
    recording: Option<RealCall<'static>>,
}

impl Begun<'_> {
    /// Makes the call. If it takes place, `describe` gives its fields.
    #[inline(always)]
    fn record(self, describe: impl FnOnce(&mut Fields) -> Outcome) -> c_int {
        self.record_any(|_, fields, code| match took_place(code) {
            true => describe(fields),
            false => Outcome::Failed,
        })
    }

    /// Makes the call, and has `describe` look at it whatever code it returns.
    #[inline(always)]
    fn record_any(
        self,
        describe: impl FnOnce(&RealCall<'_>, &mut Fields, c_int) -> Outcome,
    ) -> c_int {
        let code = self.call.pass_on();
        if let Some(recording) = self.recording {
            let mut fields = recording.fields();
            let outcome = describe(&recording, &mut fields, code);
            recording.end(outcome, &fields);
        }
        code
    }
}

/// Whether a call that returned `code` has communicated. A message that was too long is gone too.
#[inline(always)]
fn took_place(code: c_int) -> bool {
    #[cold]
    fn is_truncation(code: c_int) -> bool {
        let mut class = SUCCESS;
        // SAFETY: The library has returned this code, and `class` outlives the call.
        unsafe { PMPI_Error_class(code, &raw mut class) };
        class == abi().err_truncate
    }
    code == SUCCESS || is_truncation(code)
}

#[inline(always)]
unsafe fn name_new_request(fields: &mut Fields, request: Handles<Request>) {
    // SAFETY: The caller's contract.
    fields.number(Key::Request, unsafe { request.get(0) }.map(Request::id));
}

unsafe fn outcome_of_poll(found: *const c_int) -> Outcome {
    // SAFETY: The caller's contract.
    if unsafe { *found } == 0 { Outcome::Empty } else { Outcome::Done }
}
