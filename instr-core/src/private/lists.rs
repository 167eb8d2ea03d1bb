//! Reads `requests` and `bytes_to` from anything iterable, without using it up.
//!
//! As in `parameters`, each type hands the call on to the next when its bounds fail.

use std::marker::PhantomData;
use std::ops::Deref;

use smallvec::SmallVec;

use crate::mpi::{ToRequest, ToSize};

pub enum Ids {}
pub enum Sizes {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an item of `requests` or `bytes_to`",
    note = "give integers, or implement `instr_core::mpi::ToRequest` or `ToSize`"
)]
pub trait Item<Kind> {
    fn number(&self) -> Option<u64>;
}

impl<T: ToRequest> Item<Ids> for T {
    fn number(&self) -> Option<u64> {
        self.to_request()
    }
}

impl<T: ToSize> Item<Sizes> for T {
    fn number(&self) -> Option<u64> {
        self.to_size()
    }
}

pub struct Numbers(SmallVec<[Option<u64>; 8]>);

impl Numbers {
    pub fn of<Kind>(items: impl IntoIterator<Item: Item<Kind>>) -> Self {
        Self(items.into_iter().map(|item| item.number()).collect())
    }

    pub fn found(self) -> Option<Self> {
        Some(self)
    }
}

impl AsRef<[Option<u64>]> for Numbers {
    fn as_ref(&self) -> &[Option<u64>] {
        &self.0
    }
}

/// Such as a vector or an array.
pub struct List<'a, Kind, T: ?Sized>(Pointer<'a, Kind, T>);
/// Such as a slice.
pub struct Pointer<'a, Kind, T: ?Sized>(Cloned<'a, Kind, T>);
/// Such as a range or an iterator.
pub struct Cloned<'a, Kind, T: ?Sized>(&'a T, PhantomData<Kind>);
pub struct NotAList;

impl<'a, Kind, T: ?Sized> List<'a, Kind, T> {
    pub fn new(items: &'a T) -> Self {
        Self(Pointer(Cloned(items, PhantomData)))
    }
}

impl<'a, Kind, T: ?Sized> List<'a, Kind, T>
where
    &'a T: IntoIterator<Item: Item<Kind>>,
{
    pub fn instr_list(&self) -> Numbers {
        Numbers::of(self.0.0.0)
    }
}

impl<'a, Kind, T: Deref> Pointer<'a, Kind, T>
where
    &'a T::Target: IntoIterator<Item: Item<Kind>>,
{
    pub fn instr_list(&self) -> Numbers {
        Numbers::of(T::deref(self.0.0))
    }
}

impl<Kind, T: Clone + IntoIterator<Item: Item<Kind>>> Cloned<'_, Kind, T> {
    pub fn instr_list(&self) -> Numbers {
        Numbers::of(T::clone(self.0))
    }
}

impl NotAList {
    pub fn instr_list(&self) -> Self {
        Self
    }

    pub fn found(self) -> Option<Numbers> {
        None
    }
}

impl<'a, Kind, T: ?Sized> Deref for List<'a, Kind, T> {
    type Target = Pointer<'a, Kind, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, Kind, T: ?Sized> Deref for Pointer<'a, Kind, T> {
    type Target = Cloned<'a, Kind, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<Kind, T: ?Sized> Deref for Cloned<'_, Kind, T> {
    type Target = NotAList;

    fn deref(&self) -> &NotAList {
        &NotAList
    }
}

#[diagnostic::on_unimplemented(
    message = "this is not a list of integers that can be read without using it up",
    label = "not a list of request ids or sizes",
    note = "give an iterator, as in `requests = pending.iter().map(|request| request.id)`"
)]
pub trait IsList: Into<Numbers> {}

impl IsList for Numbers {}

pub fn required_list(list: impl IsList) -> Numbers {
    list.into()
}
