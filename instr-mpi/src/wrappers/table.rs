//! Every function that is traced, besides those of `life`.

use std::ffi::{c_char, c_int as Int, c_void};

use mpi_sys::{
    MPI_Aint as Aint, MPI_Comm as Comm, MPI_Datatype as Type, MPI_File as File, MPI_Group as Group,
    MPI_Info as Info, MPI_Message as Message, MPI_Offset as Offset, MPI_Op as Op,
    MPI_Request as Request, MPI_Win as Win,
};

use super::wrappers;
use crate::calls::Completed::{All, AllIf, Listed, One};
use crate::calls::Sent::{Counted, Even, Nothing, Once, OwnOf, PerMember, Typed};
use crate::calls::{Elements, Starts};

type In = *const c_void;
type Out = *mut c_void;
type Ints = *const Int;
type Text = *const c_char;

// Messages.
wrappers! { as itself:
    MPI_Send / MPI_Isend (buf: In, n: Int, t: Type, dst: Int, tag: Int, comm: Comm) => send(Elements(n, t), dst, tag, comm);
    MPI_Ssend / MPI_Issend (buf: In, n: Int, t: Type, dst: Int, tag: Int, comm: Comm) => send(Elements(n, t), dst, tag, comm);
    MPI_Rsend / MPI_Irsend (buf: In, n: Int, t: Type, dst: Int, tag: Int, comm: Comm) => send(Elements(n, t), dst, tag, comm);
    MPI_Bsend / MPI_Ibsend (buf: In, n: Int, t: Type, dst: Int, tag: Int, comm: Comm) => send(Elements(n, t), dst, tag, comm);
    MPI_Recv / MPI_Irecv (buf: Out, n: Int, t: Type, src: Int, tag: Int, comm: Comm) status => receive(src, tag, comm);
    MPI_Sendrecv (buf: In, n: Int, t: Type, dst: Int, tag: Int, rbuf: Out, rn: Int, rt: Type, src: Int, rtag: Int, comm: Comm) status
        => exchange(Elements(n, t), [dst, tag], [src, rtag], comm);
    MPI_Sendrecv_replace (buf: Out, n: Int, t: Type, dst: Int, tag: Int, src: Int, rtag: Int, comm: Comm) status
        => exchange(Elements(n, t), [dst, tag], [src, rtag], comm);
    MPI_Probe (src: Int, tag: Int, comm: Comm) status => local();
    MPI_Iprobe (src: Int, tag: Int, comm: Comm, found: *mut Int) status => peek(found);
    MPI_Mprobe (src: Int, tag: Int, comm: Comm, message: *mut Message) status => take_message([src, tag], comm, None, message);
    MPI_Improbe (src: Int, tag: Int, comm: Comm, found: *mut Int, message: *mut Message) status
        => take_message([src, tag], comm, Some(found), message);
    MPI_Mrecv / MPI_Imrecv (buf: Out, n: Int, t: Type, message: *mut Message) status => receive_message(message);
}

// Requests.
wrappers! { as itself:
    MPI_Wait (request: *mut Request) status => wait(1, request, All);
    MPI_Waitall (n: Int, requests: *mut Request) statuses => wait(n, requests, All);
    MPI_Waitany (n: Int, requests: *mut Request, index: *mut Int) status => wait(n, requests, One(index));
    MPI_Waitsome (n: Int, requests: *mut Request, done: *mut Int, indices: *mut Int) statuses => wait(n, requests, Listed(done, indices));
    MPI_Test (request: *mut Request, done: *mut Int) status => test(1, request, AllIf(done));
    MPI_Testall (n: Int, requests: *mut Request, done: *mut Int) statuses => test(n, requests, AllIf(done));
    MPI_Testany (n: Int, requests: *mut Request, index: *mut Int, done: *mut Int) status => test(n, requests, One(index));
    MPI_Testsome (n: Int, requests: *mut Request, done: *mut Int, indices: *mut Int) statuses => test(n, requests, Listed(done, indices));
    MPI_Cancel (request: *mut Request) => cancel();
    MPI_Request_free (request: *mut Request) => free_request(request);
}

wrappers! { as no_action:
    MPI_Send_init (buf: In, n: Int, t: Type, dst: Int, tag: Int, comm: Comm, request: *mut Request)
        => prepare(Starts::Send(Elements(n, t)), [dst, tag], comm, request);
    MPI_Ssend_init (buf: In, n: Int, t: Type, dst: Int, tag: Int, comm: Comm, request: *mut Request)
        => prepare(Starts::Send(Elements(n, t)), [dst, tag], comm, request);
    MPI_Rsend_init (buf: In, n: Int, t: Type, dst: Int, tag: Int, comm: Comm, request: *mut Request)
        => prepare(Starts::Send(Elements(n, t)), [dst, tag], comm, request);
    MPI_Bsend_init (buf: In, n: Int, t: Type, dst: Int, tag: Int, comm: Comm, request: *mut Request)
        => prepare(Starts::BufferedSend(Elements(n, t)), [dst, tag], comm, request);
    MPI_Recv_init (buf: Out, n: Int, t: Type, src: Int, tag: Int, comm: Comm, request: *mut Request)
        => prepare(Starts::Receive, [src, tag], comm, request);
    MPI_Start (request: *mut Request) => start(request);
    MPI_Startall (n: Int, requests: *mut Request) => start_all(n, requests);
    MPI_Request_get_status (request: Request, done: *mut Int) status => peek(done);
    MPI_Buffer_attach (buf: Out, size: Int) => local();
    MPI_Buffer_detach (buf: Out, size: *mut Int) => local();
}

// Collectives.
wrappers! { as itself:
    MPI_Barrier / MPI_Ibarrier (comm: Comm) => collective(comm, Nothing);
    MPI_Bcast / MPI_Ibcast (buf: Out, n: Int, t: Type, root: Int, comm: Comm) => rooted(comm, root, Once(Elements(n, t)));
    MPI_Scatter / MPI_Iscatter (buf: In, n: Int, t: Type, rbuf: Out, rn: Int, rt: Type, root: Int, comm: Comm)
        => scatter(comm, root, PerMember(Elements(n, t)));
    MPI_Scatterv / MPI_Iscatterv (buf: In, ns: Ints, at: Ints, t: Type, rbuf: Out, rn: Int, rt: Type, root: Int, comm: Comm)
        => scatter(comm, root, Counted(ns, t));
    MPI_Gather / MPI_Igather (buf: In, n: Int, t: Type, rbuf: Out, rn: Int, rt: Type, root: Int, comm: Comm)
        => rooted(comm, root, Once(Elements(n, t)).or_in_place(buf, Once(Elements(rn, rt))));
    MPI_Gatherv / MPI_Igatherv (buf: In, n: Int, t: Type, rbuf: Out, rns: Ints, rat: Ints, rt: Type, root: Int, comm: Comm)
        => rooted(comm, root, Once(Elements(n, t)).or_in_place(buf, OwnOf(rns, rt)));
    MPI_Allgather / MPI_Iallgather (buf: In, n: Int, t: Type, rbuf: Out, rn: Int, rt: Type, comm: Comm)
        => collective(comm, Once(Elements(rn, rt)));
    MPI_Allgatherv / MPI_Iallgatherv (buf: In, n: Int, t: Type, rbuf: Out, rns: Ints, rat: Ints, rt: Type, comm: Comm)
        => collective(comm, OwnOf(rns, rt));
    MPI_Alltoall / MPI_Ialltoall (buf: In, n: Int, t: Type, rbuf: Out, rn: Int, rt: Type, comm: Comm)
        => collective(comm, PerMember(Elements(rn, rt)));
    MPI_Alltoallv / MPI_Ialltoallv (buf: In, ns: Ints, at: Ints, t: Type, rbuf: Out, rns: Ints, rat: Ints, rt: Type, comm: Comm)
        => collective(comm, Counted(ns, t).or_in_place(buf, Counted(rns, rt)));
    MPI_Alltoallw / MPI_Ialltoallw (buf: In, ns: Ints, at: Ints, ts: *const Type, rbuf: Out, rns: Ints, rat: Ints, rts: *const Type, comm: Comm)
        => collective(comm, Typed(ns, ts).or_in_place(buf, Typed(rns, rts)));
    MPI_Reduce / MPI_Ireduce (buf: In, rbuf: Out, n: Int, t: Type, op: Op, root: Int, comm: Comm) => rooted(comm, root, Once(Elements(n, t)));
    MPI_Allreduce / MPI_Iallreduce (buf: In, rbuf: Out, n: Int, t: Type, op: Op, comm: Comm) => collective(comm, Once(Elements(n, t)));
    MPI_Scan / MPI_Iscan (buf: In, rbuf: Out, n: Int, t: Type, op: Op, comm: Comm) => collective(comm, Once(Elements(n, t)));
    MPI_Exscan / MPI_Iexscan (buf: In, rbuf: Out, n: Int, t: Type, op: Op, comm: Comm) => collective(comm, Once(Elements(n, t)));
    MPI_Reduce_scatter / MPI_Ireduce_scatter (buf: In, rbuf: Out, ns: Ints, t: Type, op: Op, comm: Comm) => collective(comm, Counted(ns, t));
    MPI_Reduce_scatter_block / MPI_Ireduce_scatter_block (buf: In, rbuf: Out, n: Int, t: Type, op: Op, comm: Comm)
        => collective(comm, Even(Elements(n, t)));
}

// Communicators.
wrappers! { as itself:
    MPI_Comm_dup (comm: Comm, new: *mut Comm) => derive(comm, new);
    MPI_Comm_create (comm: Comm, group: Group, new: *mut Comm) => derive(comm, new);
    MPI_Comm_split (comm: Comm, color: Int, key: Int, new: *mut Comm) => derive(comm, new);
    MPI_Comm_split_type (comm: Comm, kind: Int, key: Int, info: Info, new: *mut Comm) => derive(comm, new);
    MPI_Cart_create (comm: Comm, n: Int, sizes: Ints, periods: Ints, reorder: Int, new: *mut Comm) => derive(comm, new);
    MPI_Cart_sub (comm: Comm, kept: Ints, new: *mut Comm) => derive(comm, new);
}

wrappers! { as "MPI_Comm_create":
    MPI_Comm_dup_with_info (comm: Comm, info: Info, new: *mut Comm) => derive(comm, new);
    MPI_Graph_create (comm: Comm, n: Int, index: Ints, edges: Ints, reorder: Int, new: *mut Comm) => derive(comm, new);
    MPI_Dist_graph_create (comm: Comm, n: Int, nodes: Ints, degrees: Ints, targets: Ints, weights: Ints, info: Info, reorder: Int, new: *mut Comm)
        => derive(comm, new);
    MPI_Dist_graph_create_adjacent (comm: Comm, n: Int, srcs: Ints, weights: Ints, dn: Int, dsts: Ints, dweights: Ints, info: Info, reorder: Int, new: *mut Comm)
        => derive(comm, new);
    MPI_Comm_create_group (comm: Comm, group: Group, tag: Int, new: *mut Comm) => derive_among_members(comm, Some(tag), new);
    MPI_Intercomm_merge (comm: Comm, high: Int, new: *mut Comm) => derive_among_members(comm, None, new);
}

wrappers! { as no_action:
    MPI_Comm_idup (comm: Comm, new: *mut Comm, request: *mut Request) => begin_copy(comm, new);
    MPI_Intercomm_create (comm: Comm, leader: Int, bridge: Comm, remote: Int, tag: Int, new: *mut Comm) => connect(new);
    MPI_Comm_accept (port: Text, info: Info, root: Int, comm: Comm, new: *mut Comm) => connect(new);
    MPI_Comm_connect (port: Text, info: Info, root: Int, comm: Comm, new: *mut Comm) => connect(new);
    MPI_Comm_join (socket: Int, new: *mut Comm) => connect(new);
    MPI_Comm_spawn (command: Text, args: *mut *mut c_char, n: Int, info: Info, root: Int, comm: Comm, new: *mut Comm, errors: *mut Int)
        => connect(new);
    MPI_Comm_spawn_multiple (n: Int, commands: *mut *mut c_char, args: *mut *mut *mut c_char, ns: Ints, infos: *const Info, root: Int, comm: Comm, new: *mut Comm, errors: *mut Int)
        => connect(new);
    MPI_Comm_free (comm: *mut Comm) => free_communicator(comm);
    MPI_Comm_disconnect (comm: *mut Comm) => free_communicator(comm);
}

// Neighbourhood collectives.
wrappers! { as no_action:
    MPI_Neighbor_allgather / MPI_Ineighbor_allgather (buf: In, n: Int, t: Type, rbuf: Out, rn: Int, rt: Type, comm: Comm) => left_out();
    MPI_Neighbor_allgatherv / MPI_Ineighbor_allgatherv (buf: In, n: Int, t: Type, rbuf: Out, rns: Ints, rat: Ints, rt: Type, comm: Comm) => left_out();
    MPI_Neighbor_alltoall / MPI_Ineighbor_alltoall (buf: In, n: Int, t: Type, rbuf: Out, rn: Int, rt: Type, comm: Comm) => left_out();
    MPI_Neighbor_alltoallv / MPI_Ineighbor_alltoallv (buf: In, ns: Ints, at: Ints, t: Type, rbuf: Out, rns: Ints, rat: Ints, rt: Type, comm: Comm)
        => left_out();
    MPI_Neighbor_alltoallw / MPI_Ineighbor_alltoallw (buf: In, ns: Ints, at: *const Aint, ts: *const Type, rbuf: Out, rns: Ints, rat: *const Aint, rts: *const Type, comm: Comm)
        => left_out();
}

// One-sided communication.
wrappers! { as no_action:
    MPI_Win_create (base: Out, size: Aint, unit: Int, info: Info, comm: Comm, win: *mut Win) => left_out();
    MPI_Win_create_dynamic (info: Info, comm: Comm, win: *mut Win) => left_out();
    MPI_Win_allocate (size: Aint, unit: Int, info: Info, comm: Comm, base: Out, win: *mut Win) => left_out();
    MPI_Win_allocate_shared (size: Aint, unit: Int, info: Info, comm: Comm, base: Out, win: *mut Win) => left_out();
    MPI_Win_attach (win: Win, base: Out, size: Aint) => left_out();
    MPI_Win_detach (win: Win, base: In) => left_out();
    MPI_Win_free (win: *mut Win) => left_out();
    MPI_Put / MPI_Rput (buf: In, n: Int, t: Type, rank: Int, at: Aint, tn: Int, tt: Type, win: Win) => left_out();
    MPI_Get / MPI_Rget (buf: Out, n: Int, t: Type, rank: Int, at: Aint, tn: Int, tt: Type, win: Win) => left_out();
    MPI_Accumulate / MPI_Raccumulate (buf: In, n: Int, t: Type, rank: Int, at: Aint, tn: Int, tt: Type, op: Op, win: Win) => left_out();
    MPI_Get_accumulate / MPI_Rget_accumulate (buf: In, n: Int, t: Type, rbuf: Out, rn: Int, rt: Type, rank: Int, at: Aint, tn: Int, tt: Type, op: Op, win: Win)
        => left_out();
    MPI_Fetch_and_op (buf: In, rbuf: Out, t: Type, rank: Int, at: Aint, op: Op, win: Win) => left_out();
    MPI_Compare_and_swap (buf: In, expected: In, rbuf: Out, t: Type, rank: Int, at: Aint, win: Win) => left_out();
    MPI_Win_fence (hints: Int, win: Win) => left_out();
    MPI_Win_start (group: Group, hints: Int, win: Win) => left_out();
    MPI_Win_complete (win: Win) => left_out();
    MPI_Win_post (group: Group, hints: Int, win: Win) => left_out();
    MPI_Win_wait (win: Win) => left_out();
    MPI_Win_test (win: Win, done: *mut Int) => peek(done);
    MPI_Win_lock (kind: Int, rank: Int, hints: Int, win: Win) => left_out();
    MPI_Win_unlock (rank: Int, win: Win) => left_out();
    MPI_Win_lock_all (hints: Int, win: Win) => left_out();
    MPI_Win_unlock_all (win: Win) => left_out();
    MPI_Win_flush (rank: Int, win: Win) => left_out();
    MPI_Win_flush_all (win: Win) => left_out();
    MPI_Win_flush_local (rank: Int, win: Win) => left_out();
    MPI_Win_flush_local_all (win: Win) => left_out();
    MPI_Win_sync (win: Win) => left_out();
}

// Files.
wrappers! { as no_action:
    MPI_File_open (comm: Comm, name: Text, mode: Int, info: Info, file: *mut File) => left_out();
    MPI_File_close (file: *mut File) => left_out();
    MPI_File_delete (name: Text, info: Info) => left_out();
    MPI_File_set_size (file: File, size: Offset) => left_out();
    MPI_File_preallocate (file: File, size: Offset) => left_out();
    MPI_File_get_size (file: File, size: *mut Offset) => left_out();
    MPI_File_set_info (file: File, info: Info) => left_out();
    MPI_File_set_view (file: File, at: Offset, t: Type, layout: Type, encoding: Text, info: Info) => left_out();
    MPI_File_set_atomicity (file: File, atomic: Int) => left_out();
    MPI_File_sync (file: File) => left_out();
    MPI_File_seek (file: File, at: Offset, whence: Int) => left_out();
    MPI_File_seek_shared (file: File, at: Offset, whence: Int) => left_out();
    MPI_File_get_position_shared (file: File, at: *mut Offset) => left_out();
    MPI_File_read / MPI_File_iread (file: File, buf: Out, n: Int, t: Type) status => left_out();
    MPI_File_read_all / MPI_File_iread_all (file: File, buf: Out, n: Int, t: Type) status => left_out();
    MPI_File_read_shared / MPI_File_iread_shared (file: File, buf: Out, n: Int, t: Type) status => left_out();
    MPI_File_read_ordered (file: File, buf: Out, n: Int, t: Type) status => left_out();
    MPI_File_read_at / MPI_File_iread_at (file: File, at: Offset, buf: Out, n: Int, t: Type) status => left_out();
    MPI_File_read_at_all / MPI_File_iread_at_all (file: File, at: Offset, buf: Out, n: Int, t: Type) status => left_out();
    MPI_File_read_all_begin (file: File, buf: Out, n: Int, t: Type) => left_out();
    MPI_File_read_ordered_begin (file: File, buf: Out, n: Int, t: Type) => left_out();
    MPI_File_read_at_all_begin (file: File, at: Offset, buf: Out, n: Int, t: Type) => left_out();
    MPI_File_read_all_end (file: File, buf: Out) status => left_out();
    MPI_File_read_ordered_end (file: File, buf: Out) status => left_out();
    MPI_File_read_at_all_end (file: File, buf: Out) status => left_out();
    MPI_File_write / MPI_File_iwrite (file: File, buf: In, n: Int, t: Type) status => left_out();
    MPI_File_write_all / MPI_File_iwrite_all (file: File, buf: In, n: Int, t: Type) status => left_out();
    MPI_File_write_shared / MPI_File_iwrite_shared (file: File, buf: In, n: Int, t: Type) status => left_out();
    MPI_File_write_ordered (file: File, buf: In, n: Int, t: Type) status => left_out();
    MPI_File_write_at / MPI_File_iwrite_at (file: File, at: Offset, buf: In, n: Int, t: Type) status => left_out();
    MPI_File_write_at_all / MPI_File_iwrite_at_all (file: File, at: Offset, buf: In, n: Int, t: Type) status => left_out();
    MPI_File_write_all_begin (file: File, buf: In, n: Int, t: Type) => left_out();
    MPI_File_write_ordered_begin (file: File, buf: In, n: Int, t: Type) => left_out();
    MPI_File_write_at_all_begin (file: File, at: Offset, buf: In, n: Int, t: Type) => left_out();
    MPI_File_write_all_end (file: File, buf: In) status => left_out();
    MPI_File_write_ordered_end (file: File, buf: In) status => left_out();
    MPI_File_write_at_all_end (file: File, buf: In) status => left_out();
}
