//! Counts and datatypes, as bytes.

use std::ffi::c_int;

use crate::library::{Datatype, PMPI_Type_size_x, abi};

/// A count and a datatype.
#[derive(Clone, Copy)]
pub struct Elements(i64, Datatype);

#[inline(always)]
pub fn elements(count: impl Into<i64>, datatype: Datatype) -> Elements {
    Elements(count.into(), datatype)
}

impl Elements {
    #[inline(always)]
    pub(super) unsafe fn bytes(self) -> u64 {
        let (count, mut size) = (u64::try_from(self.0).unwrap_or(0), 0);
        if count > 0 && self.1 != abi().datatype_null && self.1 != Datatype::UNSET {
            // SAFETY: The caller's contract. The type of no elements may be anything.
            unsafe { PMPI_Type_size_x(self.1, &raw mut size) };
        }
        count.saturating_mul(size.try_into().unwrap_or(0))
    }
}

/// An array with a count for each member of a communicator.
#[derive(Clone, Copy)]
pub enum Counts {
    Int(*const c_int),
    Large(*const i64),
}

impl From<*const c_int> for Counts {
    fn from(first: *const c_int) -> Self {
        Self::Int(first)
    }
}

impl From<*const i64> for Counts {
    fn from(first: *const i64) -> Self {
        Self::Large(first)
    }
}

impl Counts {
    /// `None` if the array is null.
    pub(super) unsafe fn get(self, member: usize) -> Option<i64> {
        // SAFETY: The caller's contract.
        unsafe {
            match self {
                Self::Int(first) => (!first.is_null()).then(|| first.add(member).read().into()),
                Self::Large(first) => (!first.is_null()).then(|| first.add(member).read()),
            }
        }
    }
}
