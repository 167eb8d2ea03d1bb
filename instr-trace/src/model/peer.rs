//! The partner of an operation.

/// The other end of a message, or the root of a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Peer {
    /// A rank of the call's communicator.
    Rank(i64),
    /// Any source, as `MPI_ANY_SOURCE`. As a destination it means nobody.
    Any,
    /// No message, as `MPI_PROC_NULL`.
    Nobody,
}
