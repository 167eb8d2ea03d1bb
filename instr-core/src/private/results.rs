//! Tells `Result` and `Option` from other return types, whatever they are called.
//!
//! As in `parameters`, a call that fits neither goes through `Deref` to the general case.

use std::marker::PhantomData;
use std::ops::Deref;

use super::Outcome;

/// A function's return type. It has every auto trait, so that a future may hold it.
pub struct Declared<R>(PhantomData<fn() -> R>);

pub struct Infallible;

impl<R> Declared<R> {
    pub const TYPE: Self = Self(PhantomData);

    /// For a branch that is never taken. It ties the type to the body's, and keeps the code after
    /// a body that diverges from being reported as unreachable.
    pub fn never(&self) -> R {
        unreachable!()
    }

    /// The type stays the declared one after an error in the body, so that no other error follows.
    pub fn returned<'a>(&self, result: &'a R) -> Returned<'a, R> {
        Returned(Plainly(result))
    }
}

impl<T, E> Declared<Result<T, E>> {
    pub fn instr_can_fail(&self) -> bool {
        true
    }
}

impl<T> Declared<Option<T>> {
    pub fn instr_can_fail(&self) -> bool {
        true
    }
}

impl Infallible {
    pub fn instr_can_fail(&self) -> bool {
        false
    }
}

impl<R> Deref for Declared<R> {
    type Target = Infallible;

    fn deref(&self) -> &Infallible {
        &Infallible
    }
}

/// What a function returned.
pub struct Returned<'a, R>(Plainly<'a, R>);

pub struct Plainly<'a, R>(&'a R);

impl<'a, T, E> Returned<'a, Result<T, E>> {
    pub fn instr_value(&self) -> Result<&'a T, Outcome> {
        self.0.0.as_ref().map_err(|_| Outcome::Failed)
    }
}

impl<'a, T> Returned<'a, Option<T>> {
    pub fn instr_value(&self) -> Result<&'a T, Outcome> {
        self.0.0.as_ref().ok_or(Outcome::Empty)
    }
}

impl<'a, R> Plainly<'a, R> {
    pub fn instr_value(&self) -> Result<&'a R, Outcome> {
        Ok(self.0)
    }
}

impl<'a, R> Deref for Returned<'a, R> {
    type Target = Plainly<'a, R>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Ends a branch that is never taken, so that a future keeps no room for what it borrows.
pub fn not_reached() -> ! {
    unreachable!()
}

/// A closure that is called in place may be taken for `FnMut`, and then can't return a `&mut`.
#[inline(always)]
pub fn call_once<R>(body: impl FnOnce() -> R) -> R {
    body()
}
