//! What each shape of MPI call records.
//!
//! A call's arguments are only looked into once the library has accepted them. So a bad one gives
//! the error that it gives untraced, and a message leaves before anything is worked out about it.
//!
//! # Safety
//!
//! Every unsafe function here has the same contract: its arguments are those that the program gave
//! to the call, so they are as valid as MPI demands.

mod collective;
mod communicator;
mod completion;
mod creation;
mod handles;
mod message;
mod persistent;

use std::ffi::c_int;

pub use collective::Sent;
pub use completion::Completed;
pub use handles::Elements;
use instr_core::__private::mpi::RealCall;
use instr_core::__private::{Fields, Key, Outcome, Site};
use mpi_sys::{MPI_Request, MPI_Status};
pub use persistent::Starts;

use crate::run;

/// The library's own function, with all arguments but the status bound.
pub trait Library: FnOnce(*mut MPI_Status) -> c_int {}

impl<F: FnOnce(*mut MPI_Status) -> c_int> Library for F {}

/// A call that the program makes, and that has yet to reach the library.
pub struct Call<F> {
    pub site: &'static Site,
    /// Where the program wants the status, or statuses. It is null if the function gives none.
    pub status: *mut MPI_Status,
    /// Where a non-blocking function leaves its request.
    pub request: Option<*mut MPI_Request>,
    pub library: F,
}

/// How long a function may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    Blocks,
    /// It returns at once, whether it has found something or not.
    Polls,
}

impl<F: Library> Call<F> {
    /// A call that moves no data.
    pub fn local(self) -> c_int {
        // SAFETY: No such function has a request.
        unsafe { Self { request: None, ..self }.record(|_| ()) }
    }

    /// A call that communicates in a way that a replay has no action for.
    pub fn left_out(self) -> c_int {
        // SAFETY: There is no request to read.
        unsafe { Self { request: None, ..self }.record(|fields| fields.flag(Key::LeftOut)) }
    }

    /// A poll that changes nothing, and sets `found`.
    pub unsafe fn peek(self, found: *const c_int) -> c_int {
        // SAFETY: The library has set `found`.
        self.record_outcome(Patience::Polls, |_| unsafe { outcome_of_poll(found) })
    }

    /// Makes the call. If it takes place, `describe` gives its fields, besides the request.
    #[inline(always)]
    unsafe fn record(self, describe: impl FnOnce(&mut Fields)) -> c_int {
        let request = self.request;
        self.record_outcome(Patience::Blocks, |fields| {
            // SAFETY: The library has set the request.
            request.inspect(|&request| unsafe { name_request(fields, *request) });
            describe(fields);
            Outcome::Done
        })
    }

    #[inline(always)]
    fn record_outcome(
        self,
        patience: Patience,
        describe: impl FnOnce(&mut Fields) -> Outcome,
    ) -> c_int {
        self.begin(patience).record(describe)
    }

    #[inline(always)]
    fn begin(self, patience: Patience) -> Begun<F> {
        let recording = run::rank().and_then(|rank| match patience {
            Patience::Blocks => RealCall::begin(rank, self.site),
            Patience::Polls => RealCall::begin_poll(rank, self.site),
        });
        Begun { call: self, recording }
    }
}

/// A call whose state has begun, if it gets one.
struct Begun<F> {
    call: Call<F>,
    recording: Option<RealCall<'static>>,
}

impl<F: Library> Begun<F> {
    #[inline(always)]
    fn record(self, describe: impl FnOnce(&mut Fields) -> Outcome) -> c_int {
        self.record_any(|_, fields, code| match handles::took_place(code) {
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
        let code = (self.call.library)(self.call.status);
        if let Some(recording) = self.recording {
            let mut fields = recording.fields();
            let outcome = describe(&recording, &mut fields, code);
            recording.end(outcome, &fields);
        }
        code
    }
}

#[inline(always)]
fn name_request(fields: &mut Fields, request: MPI_Request) {
    fields.number(Key::Request, Some(handles::of_request(request)));
}

unsafe fn outcome_of_poll(found: *const c_int) -> Outcome {
    // SAFETY: The caller's contract.
    if unsafe { *found } == 0 { Outcome::Empty } else { Outcome::Done }
}
