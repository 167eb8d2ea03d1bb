//! Handles and statuses, in a form that fits every ABI.

use std::ffi::c_int;
use std::marker::PhantomData;

use super::abi;

/// A handle as an argument. An `int` and a pointer both take one register or one stack slot, so a
/// word passes either on unchanged. The upper half of the word of an `int` may hold anything.
#[repr(transparent)]
pub struct Handle<Kind>(usize, PhantomData<Kind>);

macro_rules! kinds {
    ($($name:ident),*) => {
        mod kind {
            $(pub enum $name {})*
        }
        $(pub type $name = Handle<kind::$name>;)*
    };
}

kinds!(Comm, Datatype, Errhandler, Group, Info, Message, Op, Request, Session, Win);

/// An `MPI_File`, which is a pointer in every ABI.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct File(usize);

impl<Kind> Handle<Kind> {
    /// What a place holds before the library writes a handle to it.
    pub const UNSET: Self = Self::new(0);

    pub(super) const fn new(word: usize) -> Self {
        Self(word, PhantomData)
    }

    /// A number that tells it from the other live handles of its kind.
    #[inline(always)]
    pub fn id(self) -> u64 {
        if abi().has_int_handles { u64::from(self.0 as u32) } else { self.0 as u64 }
    }
}

impl<Kind> Clone for Handle<Kind> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Kind> Copy for Handle<Kind> {}

impl<Kind> PartialEq for Handle<Kind> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

/// A pointer to one or more of the program's handles.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Handles<H>(*const H);

impl<Kind> Handles<Handle<Kind>> {
    /// The handle at `index`, or `None` if the pointer is null.
    ///
    /// # Safety
    ///
    /// Unless it is null, it points to more than `index` handles.
    #[inline(always)]
    pub unsafe fn get(self, index: usize) -> Option<Handle<Kind>> {
        // SAFETY: The caller's contract.
        (!self.0.is_null()).then(|| unsafe {
            match abi().has_int_handles {
                true => Handle::new(self.0.cast::<c_int>().add(index).read() as usize),
                false => self.0.add(index).read(),
            }
        })
    }

    /// The first `count` handles, or none if MPI would refuse the pointer or the count.
    ///
    /// # Safety
    ///
    /// Unless it is null, it points to `count` handles for as long as the iterator is used.
    #[inline(always)]
    pub unsafe fn take(self, count: c_int) -> impl Iterator<Item = Handle<Kind>> {
        // SAFETY: The caller's contract.
        (0..count.max(0) as usize).map_while(move |index| unsafe { self.get(index) })
    }
}

/// Room for a status of any ABI.
#[repr(C, align(8))]
#[derive(Clone, Copy, Default)]
pub struct StatusBuffer([c_int; 8]);

/// A pointer to one or more statuses, or `MPI_STATUS_IGNORE`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Statuses(*mut c_int);

impl Statuses {
    /// Stands in where a function has no status.
    pub const NONE: Self = Self(std::ptr::null_mut());

    pub fn ignored() -> Self {
        Self(std::ptr::without_provenance_mut(abi().status_ignore))
    }

    /// Room for as many statuses as there are buffers.
    #[inline(always)]
    pub fn within(buffers: &mut [StatusBuffer]) -> Self {
        Self(buffers.as_mut_ptr().cast())
    }

    #[inline(always)]
    pub fn is_ignored(self) -> bool {
        self.0.addr() == abi().status_ignore
    }

    /// The statuses from `index` on.
    #[inline(always)]
    pub fn skip(self, index: usize) -> Self {
        Self(self.0.wrapping_add(index * abi().status_length))
    }

    /// The source and the tag in the first status.
    ///
    /// # Safety
    ///
    /// It points to a status.
    #[inline(always)]
    pub unsafe fn source_and_tag(self) -> [c_int; 2] {
        // SAFETY: The caller's contract.
        unsafe { self.0.add(abi().status_source).cast::<[c_int; 2]>().read() }
    }
}
