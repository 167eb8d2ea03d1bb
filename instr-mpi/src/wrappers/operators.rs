//! The reduction operators that a program defines. Their time is the program's work, which no
//! network speeds up.
//!
//! The library passes an operator nothing of ours, so each gets a function of its own from a table.

use std::ffi::c_void;
use std::sync::OnceLock;

use super::entry::export;
use crate::run;
use crate::site::site;
use crate::threads::Row;

type Argument = *mut c_void;
/// The standard gives it four arguments. Some bindings pass more, and a C++ one may throw.
type Operator =
    unsafe extern "C-unwind" fn(Argument, Argument, Argument, Argument, Argument, Argument);

macro_rules! stand_ins {
    ($($row:literal)*) => { [$([
        stand_in::<$row, 0>, stand_in::<$row, 1>, stand_in::<$row, 2>, stand_in::<$row, 3>,
        stand_in::<$row, 4>, stand_in::<$row, 5>, stand_in::<$row, 6>, stand_in::<$row, 7>,
    ]),*] };
}

static STAND_INS: [[Operator; 8]; 8] = stand_ins!(0 1 2 3 4 5 6 7);
/// The program's function behind each of them.
static OPERATORS: [[OnceLock<Operator>; 8]; 8] = [const { [const { OnceLock::new() }; 8] }; 8];

unsafe extern "C-unwind" fn stand_in<const ROW: usize, const COLUMN: usize>(
    a: Argument,
    b: Argument,
    c: Argument,
    d: Argument,
    e: Argument,
    f: Argument,
) {
    if let Some(operator) = OPERATORS[ROW][COLUMN].get() {
        // SAFETY: The arguments are the library's, for this operator.
        run_as_work(&|| unsafe { operator(a, b, c, d, e, f) });
    }
}

#[inline(never)]
fn run_as_work(operator: &dyn Fn()) {
    match Row::current() {
        Some(row) => {
            row.states.run_callback(site!(state "reduction operator", [0.3, 0.6, 0.5]), operator)
        }
        None => operator(),
    }
}

/// What to give the library for `operator`. That is the operator itself once the table is full.
fn wrapped(operator: Option<Operator>) -> Option<Operator> {
    let address = |operator: &Operator| *operator as usize;
    let stand_ins = STAND_INS.as_flattened();
    // Behind another tool, one call arrives under both of its names.
    let is_new = |operator: &Operator| !stand_ins.iter().any(|it| address(it) == address(operator));
    let Some(new) = operator.filter(is_new).filter(|_| run::rank().is_some()) else {
        return operator;
    };
    let mut slots = OPERATORS.as_flattened().iter().zip(stand_ins);
    let found = slots.find(|(slot, _)| address(slot.get_or_init(|| new)) == address(&new));
    Some(found.map_or(new, |(_, stand_in)| *stand_in))
}

export!("MPI_Op_create", |next, _, operator: Option<Operator>, commutes: c_int, op: Argument| {
    // SAFETY: The arguments are the program's, but for a function that calls its own.
    unsafe { next(wrapped(operator), commutes, op) }
});

export!("MPI_Op_create_c", |next, _, operator: Option<Operator>, commutes: c_int, op: Argument| {
    // SAFETY: As above.
    unsafe { next(wrapped(operator), commutes, op) }
});
