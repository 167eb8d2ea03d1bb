//! Sends, receives and probes.
//!
//! The peer and the tag come from the parameters `dst`, `src` and `tag`, and the communicator from
//! `self`. The elements are generic, so the size is spelled out with `bytes`.

use instr_core::mpi::{Peer, ToPeer, ToTag};
use instr_core::mpi_call;

use crate::comm::Comm;
use crate::network::{Context, Datum, Pattern};
use crate::request::{Completed, Outcome, Request, Status};

/// As a source: whichever rank sends first.
pub const ANY_SOURCE: Peer = Peer::Any;
/// As the tag of a receive: any tag.
pub const ANY_TAG: Option<i32> = None;
/// As a peer: nobody. The operation completes at once, and transfers nothing.
pub const PROC_NULL: Peer = Peer::Nobody;
/// From this size up, a standard send waits for its receive. It is SimGrid's limit too.
pub const RENDEZVOUS_BYTES: usize = 64 * 1024;

/// When a send completes.
#[derive(Clone, Copy)]
enum Mode {
    Standard,
    Synchronous,
    Buffered,
}

impl Comm {
    /// Sends `buf`. A large message waits for its receive.
    #[mpi_call(state = "MPI_Send", bytes = size_of_val(buf))]
    pub fn send<T: Datum>(&self, dst: impl ToPeer, tag: i32, buf: &[T]) {
        self.start_send(Mode::Standard, dst, tag, buf).finish();
    }

    /// Sends `buf`, and waits for its receive whatever its size.
    #[mpi_call(state = "MPI_Ssend", bytes = size_of_val(buf))]
    pub fn ssend<T: Datum>(&self, dst: impl ToPeer, tag: i32, buf: &[T]) {
        self.start_send(Mode::Synchronous, dst, tag, buf).finish();
    }

    /// Sends `buf`, and returns at once whatever its size.
    #[mpi_call(state = "MPI_Bsend", bytes = size_of_val(buf))]
    pub fn bsend<T: Datum>(&self, dst: impl ToPeer, tag: i32, buf: &[T]) {
        self.start_send(Mode::Buffered, dst, tag, buf).finish();
    }

    /// Sends `buf` to a receive that is known to be posted.
    #[mpi_call(state = "MPI_Rsend", bytes = size_of_val(buf))]
    pub fn rsend<T: Datum>(&self, dst: impl ToPeer, tag: i32, buf: &[T]) {
        self.start_send(Mode::Standard, dst, tag, buf).finish();
    }

    /// Starts a [`send`](Self::send).
    #[mpi_call(state = "MPI_Isend", bytes = size_of_val(buf), request = ret)]
    pub fn isend<T: Datum>(&self, dst: impl ToPeer, tag: i32, buf: &[T]) -> Request<T> {
        self.start_send(Mode::Standard, dst, tag, buf)
    }

    /// Starts an [`ssend`](Self::ssend).
    #[mpi_call(state = "MPI_Issend", bytes = size_of_val(buf), request = ret)]
    pub fn issend<T: Datum>(&self, dst: impl ToPeer, tag: i32, buf: &[T]) -> Request<T> {
        self.start_send(Mode::Synchronous, dst, tag, buf)
    }

    /// Starts a [`bsend`](Self::bsend).
    #[mpi_call(state = "MPI_Ibsend", bytes = size_of_val(buf), request = ret)]
    pub fn ibsend<T: Datum>(&self, dst: impl ToPeer, tag: i32, buf: &[T]) -> Request<T> {
        self.start_send(Mode::Buffered, dst, tag, buf)
    }

    /// Starts an [`rsend`](Self::rsend).
    #[mpi_call(state = "MPI_Irsend", bytes = size_of_val(buf), request = ret)]
    pub fn irsend<T: Datum>(&self, dst: impl ToPeer, tag: i32, buf: &[T]) -> Request<T> {
        self.start_send(Mode::Standard, dst, tag, buf)
    }

    /// Receives a message.
    // The parameters may be wildcards, so the real source and tag are read from the result.
    #[mpi_call(state = "MPI_Recv", src = ret.status.source, tag = ret.status.tag)]
    pub fn recv<T: Datum>(&self, src: impl ToPeer, tag: impl ToTag) -> Completed<T> {
        self.start_receive(src, tag).finish()
    }

    /// Starts a [`recv`](Self::recv).
    #[mpi_call(state = "MPI_Irecv", request = ret)]
    pub fn irecv<T: Datum>(&self, src: impl ToPeer, tag: impl ToTag) -> Request<T> {
        self.start_receive(src, tag)
    }

    /// Sends and receives at once, so that a ring of such calls cannot deadlock.
    #[mpi_call(
        state = "MPI_Sendrecv",
        bytes = size_of_val(buf),
        src = ret.status.source,
        recv_tag = ret.status.tag
    )]
    pub fn sendrecv<T: Datum>(
        &self,
        dst: impl ToPeer,
        tag: i32,
        buf: &[T],
        src: impl ToPeer,
        recv_tag: impl ToTag,
    ) -> Completed<T> {
        let mut receive = self.start_receive(src, recv_tag);
        self.start_send(Mode::Standard, dst, tag, buf).finish();
        receive.finish()
    }

    /// Blocks until a message could be received, and leaves it there.
    #[mpi_call(state = "MPI_Probe")]
    pub fn probe(&self, src: impl ToPeer, tag: impl ToTag) -> Status {
        let Some(pattern) = self.pattern(src, tag) else { return FROM_NOBODY };
        let rank = self.process.world_rank;
        self.process.network.wait_for(rank, |mailbox| mailbox.peek(pattern).map(Status::of))
    }

    /// Says whether a message could be received now.
    #[mpi_call(state = "MPI_Iprobe")]
    pub fn iprobe(&self, src: impl ToPeer, tag: impl ToTag) -> Option<Status> {
        let Some(pattern) = self.pattern(src, tag) else { return Some(FROM_NOBODY) };
        let rank = self.process.world_rank;
        self.process.network.inspect(rank, |mailbox| mailbox.peek(pattern).map(Status::of))
    }

    fn start_send<T: Datum>(
        &self,
        mode: Mode,
        dst: impl ToPeer,
        tag: i32,
        buf: &[T],
    ) -> Request<T> {
        let waits_for_receive = match mode {
            Mode::Standard => size_of_val(buf) >= RENDEZVOUS_BYTES,
            Mode::Synchronous => true,
            Mode::Buffered => false,
        };
        let context = Context::PointToPoint(self.id);
        let ticket = self.member(dst.to_peer()).map(|dst| self.post_send(context, dst, tag, buf));
        let awaited = ticket.into_iter().filter(|_| waits_for_receive).collect();
        Request::new(&self.process, awaited, Outcome::Nothing(Status::EMPTY))
    }

    fn start_receive<T: Datum>(&self, src: impl ToPeer, tag: impl ToTag) -> Request<T> {
        let (awaited, outcome) = match self.pattern(src, tag) {
            Some(pattern) => (vec![self.post_receive(pattern)], Outcome::Receive),
            None => (Vec::new(), Outcome::Nothing(FROM_NOBODY)),
        };
        Request::new(&self.process, awaited, outcome)
    }

    /// What a receive accepts; `None` if it is from nobody.
    fn pattern(&self, src: impl ToPeer, tag: impl ToTag) -> Option<Pattern> {
        let src = src.to_peer();
        (src != PROC_NULL).then(|| Pattern {
            context: Context::PointToPoint(self.id),
            source: self.member(src),
            tag: tag.to_tag().map(|tag| i32::try_from(tag).expect("a tag has 32 bits")),
        })
    }

    /// The rank that `peer` names, if it names one.
    fn member(&self, peer: Peer) -> Option<usize> {
        let Peer::Rank(rank) = peer else { return None };
        let member = usize::try_from(rank).ok().filter(|&rank| rank < self.size());
        assert!(member.is_some(), "no rank {rank} in a communicator of {}", self.size());
        member
    }
}

const FROM_NOBODY: Status = Status { source: PROC_NULL, ..Status::EMPTY };
