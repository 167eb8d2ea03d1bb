//! Communicators.

use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

/// A group of ranks with messages and collectives of its own. It gives `comm` and `new_comm`, and
/// a method's `self` gives `comm` if it is one.
///
/// The peers and roots of a call are local ranks of its communicator.
///
/// ```
/// use instr_core::mpi::Communicator;
///
/// struct Team { id: u64, members: Vec<usize> }
///
/// impl Communicator for Team {
///     fn id(&self) -> u64 { self.id }
///     fn size(&self) -> usize { self.members.len() }
///     fn world_rank(&self, local: usize) -> usize { self.members[local] }
/// }
///
/// impl Team {
///     #[instr_core::mpi_call(state = "MPI_BCAST")]
///     fn broadcast(&self, root: usize, buf: &mut [f64]) {}
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a communicator",
    note = "implement `instr_core::mpi::Communicator` for it, or leave `comm` out to mean the world"
)]
pub trait Communicator {
    /// The same on all members. Communicators that share a member have different ids, and the
    /// world's is 0.
    fn id(&self) -> u64;

    /// The number of members.
    fn size(&self) -> usize;

    /// The world rank of a member. It is only asked for `local` below [`size`](Self::size).
    fn world_rank(&self, local: usize) -> usize;
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<C: Communicator + ?Sized> Communicator for $pointer {
            fn id(&self) -> u64 {
                C::id(self)
            }

            fn size(&self) -> usize {
                C::size(self)
            }

            fn world_rank(&self, local: usize) -> usize {
                C::world_rank(self, local)
            }
        }
    )*};
}

pointers!(&C, &mut C, Box<C>, Rc<C>, Arc<C>, Pin<&C>, Pin<&mut C>, Pin<Box<C>>);

/// Gives `new_comm`: a communicator, or an option of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a communicator nor an option of one",
    note = "implement `instr_core::mpi::Communicator` for the communicator's type"
)]
pub trait NewCommunicator {
    /// The communicator that the rank gets.
    fn communicator(&self) -> Option<&dyn Communicator>;
}

impl<C: Communicator> NewCommunicator for C {
    fn communicator(&self) -> Option<&dyn Communicator> {
        Some(self)
    }
}

impl<C: Communicator> NewCommunicator for Option<C> {
    fn communicator(&self) -> Option<&dyn Communicator> {
        self.as_ref()?.communicator()
    }
}

impl<C: Communicator> NewCommunicator for &Option<C> {
    fn communicator(&self) -> Option<&dyn Communicator> {
        self.as_ref()?.communicator()
    }
}
