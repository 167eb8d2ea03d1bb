//! The fields that are numbers: ranks, tags, sizes, requests, message ids, flops and seconds.

use std::time::Duration;

pub use instr_trace::model::Peer;

/// Gives `dst`, `src` or `root`. `None` is [`Peer::Any`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a rank",
    note = "give an integer or an option of one, as in `dst = peer.index`, or implement \
            `instr_core::mpi::ToPeer`"
)]
pub trait ToPeer {
    /// The peer that `self` stands for.
    fn to_peer(&self) -> Peer;
}

/// Gives `tag` or `recv_tag`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tag",
    note = "give an integer or an option of one, as in `tag = kind as i32`, or implement \
            `instr_core::mpi::ToTag`"
)]
pub trait ToTag {
    /// The tag, or `None` for any tag.
    fn to_tag(&self) -> Option<i64>;
}

/// Gives `bytes`, or an item of `bytes_to`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a size in bytes",
    note = "give an integer, or a buffer as `buf = …`, or implement `instr_core::mpi::ToSize`"
)]
pub trait ToSize {
    /// The number of bytes, or `None` if it is out of range, which the report then says.
    fn to_size(&self) -> Option<u64>;
}

/// Gives `request`, or an item of `requests`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a request id",
    note = "give an integer or an option of one, as in `request = ret.id`, or implement \
            `instr_core::mpi::ToRequest`"
)]
pub trait ToRequest {
    /// An id among the rank's pending requests, or `None` for a null request.
    fn to_request(&self) -> Option<u64>;
}

/// Gives `message`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a message id",
    note = "give an integer, as in `message = packet.id`, or implement `instr_core::mpi::ToMessage`"
)]
pub trait ToMessage {
    /// The id that the message's send and its receive share.
    fn to_message(&self) -> u64;
}

/// Gives `flops`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number of flops",
    note = "give a number, or implement `instr_core::mpi::ToFlops`"
)]
pub trait ToFlops {
    /// The number of floating-point operations.
    fn to_flops(&self) -> f64;
}

/// Gives `seconds`, `time` or `end_time`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number of seconds",
    note = "give a number or a `Duration`, or implement `instr_core::mpi::ToSeconds`"
)]
pub trait ToSeconds {
    /// The number of seconds.
    fn to_seconds(&self) -> f64;
}

/// Implements a trait for each of the types, as a function of the value.
macro_rules! by_value {
    ($trait:ident::$method:ident -> $output:ty: $($type:ty),+ => $convert:expr) => {$(
        impl $trait for $type {
            #[inline]
            fn $method(&self) -> $output {
                let convert: fn($type) -> $output = $convert;
                convert(*self)
            }
        }
    )+};
}

/// Implements a trait for all integers, and for references.
macro_rules! integers {
    ($trait:ident::$method:ident -> $output:ty => $convert:expr) => {
        by_value!($trait::$method -> $output:
            u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize => $convert);
        integers!(@through &T, $trait::$method -> $output);
        integers!(@through &mut T, $trait::$method -> $output);
    };
    (@through $reference:ty, $trait:ident::$method:ident -> $output:ty) => {
        impl<T: $trait + ?Sized> $trait for $reference {
            #[inline]
            fn $method(&self) -> $output {
                T::$method(self)
            }
        }
    };
}

integers!(ToPeer::to_peer -> Peer => |rank| Peer::Rank(saturated(rank)));
integers!(ToTag::to_tag -> Option<i64> => |tag| Some(tag as _));
integers!(ToSize::to_size -> Option<u64> => fitting);
integers!(ToRequest::to_request -> Option<u64> => |id| Some(id as _));
integers!(ToMessage::to_message -> u64 => |id| id as _);
integers!(ToFlops::to_flops -> f64 => |flops| flops as f64);
integers!(ToSeconds::to_seconds -> f64 => |seconds| seconds as f64);
by_value!(ToPeer::to_peer -> Peer: Peer => |peer| peer);
by_value!(ToFlops::to_flops -> f64: f32, f64 => f64::from);
by_value!(ToSeconds::to_seconds -> f64: f32, f64 => f64::from);
by_value!(ToSeconds::to_seconds -> f64: Duration => |duration| duration.as_secs_f64());

fn saturated(rank: impl TryInto<i64>) -> i64 {
    rank.try_into().unwrap_or(i64::MAX)
}

fn fitting(bytes: impl TryInto<u64>) -> Option<u64> {
    bytes.try_into().ok()
}

impl<T: ToPeer> ToPeer for Option<T> {
    fn to_peer(&self) -> Peer {
        self.as_ref().map_or(Peer::Any, T::to_peer)
    }
}

impl<T: ToTag> ToTag for Option<T> {
    fn to_tag(&self) -> Option<i64> {
        self.as_ref()?.to_tag()
    }
}

impl<T: ToRequest> ToRequest for Option<T> {
    fn to_request(&self) -> Option<u64> {
        self.as_ref()?.to_request()
    }
}
