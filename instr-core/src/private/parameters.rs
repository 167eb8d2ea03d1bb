//! Reads a field from a parameter if its type has the field's trait, and compiles either way.
//!
//! A method whose bound fails is passed over, and the call goes through `Deref` to the one of
//! [`Unusable`]. The names have a prefix so that no trait of the user's takes the call.

use std::ops::Deref;

use super::NewCommunicator;
use crate::mpi::{
    Buffer, Communicator, Peer, ToFlops, ToPeer, ToRequest, ToSeconds, ToSize, ToTag,
};

pub struct Parameter<'a, T>(pub &'a T);

pub struct Unusable;

impl<T> Deref for Parameter<'_, T> {
    type Target = Unusable;

    fn deref(&self) -> &Unusable {
        &Unusable
    }
}

macro_rules! probes {
    ($($method:ident: $trait:ident -> $field:ty = $read:expr;)*) => {$(
        impl<'a, T: $trait> Parameter<'a, T> {
            #[inline]
            pub fn $method(&self) -> Option<$field> {
                Some($read(self.0))
            }
        }

        impl Unusable {
            #[inline]
            #[allow(clippy::extra_unused_lifetimes, reason = "only some fields borrow")]
            pub fn $method<'a>(&self) -> Option<$field> {
                None
            }
        }
    )*};
}

probes! {
    instr_peer: ToPeer -> Peer = T::to_peer;
    instr_tag: ToTag -> Option<i64> = T::to_tag;
    instr_size: ToSize -> Option<u64> = T::to_size;
    instr_buffer: Buffer -> Option<u64> = super::buffer_size;
    instr_request: ToRequest -> Option<u64> = T::to_request;
    instr_flops: ToFlops -> f64 = T::to_flops;
    instr_seconds: ToSeconds -> f64 = T::to_seconds;
    instr_communicator: Communicator -> Option<&'a dyn Communicator> = super::communicator;
    instr_new_communicator: NewCommunicator -> Option<&'a dyn Communicator> = T::communicator;
}

impl Parameter<'_, bool> {
    #[inline]
    pub fn instr_flag(&self) -> bool {
        *self.0
    }
}

impl Unusable {
    #[inline]
    pub fn instr_flag(&self) -> bool {
        true
    }
}

/// The field from the first parameter that gives it.
#[inline]
pub fn first<T, const N: usize>(candidates: [Option<T>; N]) -> Option<T> {
    candidates.into_iter().flatten().next()
}
