//! Refuses extra data that doesn't fit on a Paje line beside an operation's own fields.
//!
//! As in `parameters`, a type that isn't known to be too large goes through `Deref` to the general
//! case. So generic code compiles, and the writer cuts and reports what it has no room for.

use std::ops::Deref;

/// Extra data that is too large once an operation takes `TAKEN` fields of the line.
pub trait CrowdedBy<const TAKEN: usize> {}

impl<T: CrowdedBy<TAKEN>, const TAKEN: usize> CrowdedBy<TAKEN> for &T {}

pub struct Room<'a, T, const TAKEN: usize>(pub &'a T);
pub struct Enough;
pub struct Lacking;

impl<T: CrowdedBy<TAKEN>, const TAKEN: usize> Room<'_, T, TAKEN> {
    pub fn instr_room(&self) -> Lacking {
        Lacking
    }
}

impl Enough {
    #[inline]
    pub fn instr_room(&self) -> Self {
        Self
    }
}

impl<T, const TAKEN: usize> Deref for Room<'_, T, TAKEN> {
    type Target = Enough;

    fn deref(&self) -> &Enough {
        &Enough
    }
}

#[diagnostic::on_unimplemented(
    message = "this extra data and the operation's own fields don't fit on one Paje line",
    label = "too many fields",
    note = "there is room for 14 beside a send or a receive, 13 beside a collective, and 12 beside \
            one with a root; put `#[instr(skip)]` on some"
)]
pub trait Fits {}

#[diagnostic::do_not_recommend]
impl Fits for Enough {}

#[inline]
pub fn required_room(_: impl Fits) {}
