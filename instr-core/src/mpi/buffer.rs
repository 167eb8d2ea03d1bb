//! Buffers, whose size is that of a message.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::rc::Rc;
use std::sync::Arc;

/// Data that holds no pointer, so that its size in memory is its size in a message.
///
/// Implement it with [`#[derive(Plain)]`](macro@crate::mpi::Plain), which checks the fields, and
/// also makes a single value a [`Buffer`]. For a type that you mark by hand, implement that too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data, so its size in a message is unknown",
    note = "give the size as `bytes = …`, or put `#[derive(instr_core::mpi::Plain)]` on a type of numbers"
)]
pub trait Plain {}

/// Gives `buf`: plain data, or a slice, array or vector of it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer of plain data",
    note = "give the size as `bytes = …`, or implement `instr_core::mpi::Buffer`"
)]
pub trait Buffer {
    /// The size of the message that holds it.
    fn size_in_bytes(&self) -> usize;
}

macro_rules! buffers {
    ($([$($generics:tt)*] $type:ty: |$buffer:ident| $size:expr;)*) => {$(
        impl<$($generics)*> Buffer for $type {
            #[inline]
            fn size_in_bytes(&self) -> usize {
                let $buffer = self;
                $size
            }
        }
    )*};
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Plain for $type {}
        buffers!([] $type: |value| size_of_val(value););
    )*};
}

macro_rules! plain_tuples {
    ($(($($item:ident),+))*) => {$(
        impl<$($item: Plain),+> Plain for ($($item,)+) {}
        buffers!([$($item: Plain),+] ($($item,)+): |tuple| size_of_val(tuple););
    )*};
}

plain!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, bool, char, ());
plain_tuples!((A, B)(A, B, C)(A, B, C, D));

impl<T: Plain, const N: usize> Plain for [T; N] {}
impl<T: Plain> Plain for MaybeUninit<T> {}

buffers! {
    [T: Plain] [T]: |slice| size_of_val(slice);
    [T: Plain, const N: usize] [T; N]: |array| size_of_val(array);
    [T: Plain] Vec<T>: |items| size_of::<T>() * items.len();
    [T: Plain] VecDeque<T>: |items| size_of::<T>() * items.len();
    [] str: |text| text.len();
    [] String: |text| text.len();
    [B: Buffer] Option<B>: |option| option.as_ref().map_or(0, B::size_in_bytes);
    [B: Buffer + ?Sized] &B: |pointer| B::size_in_bytes(pointer);
    [B: Buffer + ?Sized] &mut B: |pointer| B::size_in_bytes(pointer);
    [B: Buffer + ?Sized] Box<B>: |pointer| B::size_in_bytes(pointer);
    [B: Buffer + ?Sized] Rc<B>: |pointer| B::size_in_bytes(pointer);
    [B: Buffer + ?Sized] Arc<B>: |pointer| B::size_in_bytes(pointer);
    [B: Buffer + ToOwned + ?Sized] Cow<'_, B>: |pointer| B::size_in_bytes(pointer);
}
