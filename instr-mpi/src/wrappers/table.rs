//! Every function that is traced, besides those of `life`.

use std::ffi::{c_char, c_int as Int, c_void};

use super::entry::export;
use super::wrappers;
use crate::calls::Access::{Collective, Independent};
use crate::calls::Completed::{All, AllIf, Listed, One};
use crate::calls::Sent::{Counted, Even, Nothing, Once, OwnOf, PerMember, Typed};
use crate::calls::{Flow, elements};
use crate::library::{
    Comm, Datatype as Type, Errhandler, File, Group, Handles, Info, Message, Op, Request, Statuses,
    Win,
};
use crate::site::site;

/// Any pointer that is only passed on.
type Ptr = *const c_void;
type Text = *const c_char;
type Ints = *const Int;
type Aint = isize;
type Offset = i64;
/// An `int`, or an `MPI_Count` in the large-count form.
type Count = Int;
type Counts = *const Count;
/// An `MPI_Count` in every form.
type Large = i64;
type Comms = Handles<Comm>;
type Messages = Handles<Message>;
type Requests = Handles<Request>;
type Wins = Handles<Win>;
type Files = *const File;
type Types = Handles<Type>;

// Messages.
wrappers! { as itself:
    MPI_Send / MPI_Isend / MPI_Send_init (buf: Ptr, n: Count, t: Type, dst: Int, tag: Int, comm: Comm) => send(elements(n, t), dst, tag, comm);
    MPI_Ssend / MPI_Issend / MPI_Ssend_init (buf: Ptr, n: Count, t: Type, dst: Int, tag: Int, comm: Comm) => send(elements(n, t), dst, tag, comm);
    MPI_Rsend / MPI_Irsend / MPI_Rsend_init (buf: Ptr, n: Count, t: Type, dst: Int, tag: Int, comm: Comm) => send(elements(n, t), dst, tag, comm);
    MPI_Bsend / MPI_Ibsend / MPI_Bsend_init (buf: Ptr, n: Count, t: Type, dst: Int, tag: Int, comm: Comm) => send(elements(n, t), dst, tag, comm);
    MPI_Recv / MPI_Irecv / MPI_Recv_init (buf: Ptr, n: Count, t: Type, src: Int, tag: Int, comm: Comm) status => receive(src, tag, comm);
    MPI_Sendrecv (buf: Ptr, n: Count, t: Type, dst: Int, tag: Int, rbuf: Ptr, rn: Count, rt: Type, src: Int, rtag: Int, comm: Comm) status
        => exchange(elements(n, t), [dst, tag], [src, rtag], comm);
    MPI_Sendrecv_replace (buf: Ptr, n: Count, t: Type, dst: Int, tag: Int, src: Int, rtag: Int, comm: Comm) status
        => exchange(elements(n, t), [dst, tag], [src, rtag], comm);
    MPI_Probe (src: Int, tag: Int, comm: Comm) status => probe([src, tag], comm, None, None);
    MPI_Iprobe (src: Int, tag: Int, comm: Comm, found: Ints) status => probe([src, tag], comm, Some(found), None);
    MPI_Mprobe (src: Int, tag: Int, comm: Comm, message: Messages) status => probe([src, tag], comm, None, Some(message));
    MPI_Improbe (src: Int, tag: Int, comm: Comm, found: Ints, message: Messages) status
        => probe([src, tag], comm, Some(found), Some(message));
    MPI_Mrecv / MPI_Imrecv (buf: Ptr, n: Count, t: Type, message: Messages) status => receive_message(message);
}

// Requests.
wrappers! { as itself:
    MPI_Wait (request: Requests) status => wait(1, request, All);
    MPI_Waitall (n: Int, requests: Requests) statuses => wait(n, requests, All);
    MPI_Waitany (n: Int, requests: Requests, index: Ints) status => wait(n, requests, One(index));
    MPI_Waitsome (n: Int, requests: Requests, done: Ints, indices: Ints) statuses => wait(n, requests, Listed(done, indices));
    MPI_Test (request: Requests, done: Ints) status => test(1, request, AllIf(done));
    MPI_Testall (n: Int, requests: Requests, done: Ints) statuses => test(n, requests, AllIf(done));
    MPI_Testany (n: Int, requests: Requests, index: Ints, done: Ints) status => test(n, requests, One(index));
    MPI_Testsome (n: Int, requests: Requests, done: Ints, indices: Ints) statuses => test(n, requests, Listed(done, indices));
    MPI_Cancel (request: Requests) => cancel();
    MPI_Request_free (request: Requests) => free_request(request);
}

wrappers! { as no_action:
    MPI_Isendrecv (buf: Ptr, n: Count, t: Type, dst: Int, tag: Int, rbuf: Ptr, rn: Count, rt: Type, src: Int, rtag: Int, comm: Comm, request: Requests)
        => begin_exchange(elements(n, t), [dst, tag], [src, rtag], comm, request);
    MPI_Isendrecv_replace (buf: Ptr, n: Count, t: Type, dst: Int, tag: Int, src: Int, rtag: Int, comm: Comm, request: Requests)
        => begin_exchange(elements(n, t), [dst, tag], [src, rtag], comm, request);
    MPI_Psend_init (buf: Ptr, parts: Int, n: Large, t: Type, dst: Int, tag: Int, comm: Comm, info: Info, request: Requests)
        => prepare_partitioned(site!(MPI_Start as "MPI_Isend"), Some(elements(n.saturating_mul(parts.into()), t)), [dst, tag], comm, request);
    MPI_Precv_init (buf: Ptr, parts: Int, n: Large, t: Type, src: Int, tag: Int, comm: Comm, info: Info, request: Requests)
        => prepare_partitioned(site!(MPI_Start as "MPI_Irecv"), None, [src, tag], comm, request);
    MPI_Pready (part: Int, request: Request) => mark_ready(request);
    MPI_Pready_range (first: Int, last: Int, request: Request) => mark_ready(request);
    MPI_Pready_list (n: Int, parts: Ints, request: Request) => mark_ready(request);
    MPI_Parrived (request: Request, part: Int, found: Ints) => peek(found);
    MPI_Start (request: Requests) => start(request);
    MPI_Startall (n: Int, requests: Requests) => start_all(n, requests);
    MPI_Request_get_status (request: Request, done: Ints) status => peek(done);
    MPI_Buffer_attach (buf: Ptr, size: Count) => local();
    MPI_Buffer_detach (buf: Ptr, size: Counts) => local();
}

// Collectives.
wrappers! { as itself, init(info: Info,):
    MPI_Barrier / MPI_Ibarrier / MPI_Barrier_init (comm: Comm) => collective(comm, Flow::All, Nothing);
    MPI_Bcast / MPI_Ibcast / MPI_Bcast_init (buf: Ptr, n: Count, t: Type, root: Int, comm: Comm) => collective(comm, Flow::Broadcast(root), Once(elements(n, t)));
    MPI_Scatter / MPI_Iscatter / MPI_Scatter_init (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rn: Count, rt: Type, root: Int, comm: Comm)
        => collective(comm, Flow::Scatter(root), PerMember(elements(n, t)));
    MPI_Scatterv / MPI_Iscatterv / MPI_Scatterv_init (buf: Ptr, ns: Counts, at: Ptr, t: Type, rbuf: Ptr, rn: Count, rt: Type, root: Int, comm: Comm)
        => collective(comm, Flow::Scatter(root), Counted(ns.into(), t));
    MPI_Gather / MPI_Igather / MPI_Gather_init (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rn: Count, rt: Type, root: Int, comm: Comm)
        => collective(comm, Flow::Gather(root), Once(elements(n, t)).or_in_place(buf, Once(elements(rn, rt))));
    MPI_Gatherv / MPI_Igatherv / MPI_Gatherv_init (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rns: Counts, rat: Ptr, rt: Type, root: Int, comm: Comm)
        => collective(comm, Flow::Gather(root), Once(elements(n, t)).or_in_place(buf, OwnOf(rns.into(), rt)));
    MPI_Allgather / MPI_Iallgather / MPI_Allgather_init (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rn: Count, rt: Type, comm: Comm)
        => collective(comm, Flow::All, Once(elements(n, t)).or_in_place(buf, Once(elements(rn, rt))));
    MPI_Allgatherv / MPI_Iallgatherv / MPI_Allgatherv_init (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rns: Counts, rat: Ptr, rt: Type, comm: Comm)
        => collective(comm, Flow::All, Once(elements(n, t)).or_in_place(buf, OwnOf(rns.into(), rt)));
    MPI_Alltoall / MPI_Ialltoall / MPI_Alltoall_init (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rn: Count, rt: Type, comm: Comm)
        => collective(comm, Flow::All, PerMember(elements(n, t)).or_in_place(buf, PerMember(elements(rn, rt))));
    MPI_Alltoallv / MPI_Ialltoallv / MPI_Alltoallv_init (buf: Ptr, ns: Counts, at: Ptr, t: Type, rbuf: Ptr, rns: Counts, rat: Ptr, rt: Type, comm: Comm)
        => collective(comm, Flow::All, Counted(ns.into(), t).or_in_place(buf, Counted(rns.into(), rt)));
    MPI_Alltoallw / MPI_Ialltoallw / MPI_Alltoallw_init (buf: Ptr, ns: Counts, at: Ptr, ts: Types, rbuf: Ptr, rns: Counts, rat: Ptr, rts: Types, comm: Comm)
        => collective(comm, Flow::All, Typed(ns.into(), ts).or_in_place(buf, Typed(rns.into(), rts)));
    MPI_Reduce / MPI_Ireduce / MPI_Reduce_init (buf: Ptr, rbuf: Ptr, n: Count, t: Type, op: Op, root: Int, comm: Comm) => collective(comm, Flow::Gather(root), Once(elements(n, t)));
    MPI_Allreduce / MPI_Iallreduce / MPI_Allreduce_init (buf: Ptr, rbuf: Ptr, n: Count, t: Type, op: Op, comm: Comm) => collective(comm, Flow::All, Once(elements(n, t)));
    MPI_Scan / MPI_Iscan / MPI_Scan_init (buf: Ptr, rbuf: Ptr, n: Count, t: Type, op: Op, comm: Comm) => collective(comm, Flow::All, Once(elements(n, t)));
    MPI_Exscan / MPI_Iexscan / MPI_Exscan_init (buf: Ptr, rbuf: Ptr, n: Count, t: Type, op: Op, comm: Comm) => collective(comm, Flow::All, Once(elements(n, t)));
    MPI_Reduce_scatter / MPI_Ireduce_scatter / MPI_Reduce_scatter_init (buf: Ptr, rbuf: Ptr, ns: Counts, t: Type, op: Op, comm: Comm) => collective(comm, Flow::ReduceScatter, Counted(ns.into(), t));
    MPI_Reduce_scatter_block / MPI_Ireduce_scatter_block / MPI_Reduce_scatter_block_init (buf: Ptr, rbuf: Ptr, n: Count, t: Type, op: Op, comm: Comm)
        => collective(comm, Flow::ReduceScatter, Even(elements(n, t)));
}

// Communicators.
wrappers! { as itself:
    MPI_Comm_dup (comm: Comm, new: Comms) => derive(comm, new);
    MPI_Comm_create (comm: Comm, group: Group, new: Comms) => derive(comm, new);
    MPI_Comm_split (comm: Comm, color: Int, key: Int, new: Comms) => derive(comm, new);
    MPI_Comm_split_type (comm: Comm, kind: Int, key: Int, info: Info, new: Comms) => derive(comm, new);
    MPI_Cart_create (comm: Comm, n: Int, sizes: Ints, periods: Ints, reorder: Int, new: Comms) => derive(comm, new);
    MPI_Cart_sub (comm: Comm, kept: Ints, new: Comms) => derive(comm, new);
}

wrappers! { as "MPI_Comm_create":
    MPI_Comm_dup_with_info (comm: Comm, info: Info, new: Comms) => derive(comm, new);
    MPI_Graph_create (comm: Comm, n: Int, index: Ints, edges: Ints, reorder: Int, new: Comms) => derive(comm, new);
    MPI_Dist_graph_create (comm: Comm, n: Int, nodes: Ints, degrees: Ints, targets: Ints, weights: Ints, info: Info, reorder: Int, new: Comms)
        => derive(comm, new);
    MPI_Dist_graph_create_adjacent (comm: Comm, n: Int, srcs: Ints, weights: Ints, dn: Int, dsts: Ints, dweights: Ints, info: Info, reorder: Int, new: Comms)
        => derive(comm, new);
    MPI_Comm_create_group (comm: Comm, group: Group, tag: Int, new: Comms) => derive_among_members(comm, Some(tag), new);
    MPI_Intercomm_merge (comm: Comm, high: Int, new: Comms) => derive_among_members(comm, None, new);
}

wrappers! { as no_action:
    MPI_Comm_idup (comm: Comm, new: Comms, request: Requests) => begin_copy(comm, new, request);
    MPI_Comm_idup_with_info (comm: Comm, info: Info, new: Comms, request: Requests) => begin_copy(comm, new, request);
    MPI_Intercomm_create_from_groups (group: Group, leader: Int, remote: Group, remote_leader: Int, tag: Text, info: Info, handler: Errhandler, new: Comms)
        => connect(new);
    MPI_Intercomm_create (comm: Comm, leader: Int, bridge: Comm, remote: Int, tag: Int, new: Comms) => connect(new);
    MPI_Comm_accept (port: Text, info: Info, root: Int, comm: Comm, new: Comms) => connect(new);
    MPI_Comm_connect (port: Text, info: Info, root: Int, comm: Comm, new: Comms) => connect(new);
    MPI_Comm_join (socket: Int, new: Comms) => connect(new);
    MPI_Comm_spawn (command: Text, args: Ptr, n: Int, info: Info, root: Int, comm: Comm, new: Comms, errors: Ints)
        => connect(new);
    MPI_Comm_spawn_multiple (n: Int, commands: Ptr, args: Ptr, ns: Ints, infos: Ptr, root: Int, comm: Comm, new: Comms, errors: Ints)
        => connect(new);
    MPI_Comm_free (comm: Comms) => free_communicator(comm);
    MPI_Comm_disconnect (comm: Comms) => free_communicator(comm);
}

// Neighbourhood collectives.
wrappers! { as "neighbor exchange", init(info: Info,):
    MPI_Neighbor_allgather / MPI_Ineighbor_allgather / MPI_Neighbor_allgather_init (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rn: Count, rt: Type, comm: Comm)
        => with_neighbors(comm, Once(elements(n, t)));
    MPI_Neighbor_allgatherv / MPI_Ineighbor_allgatherv / MPI_Neighbor_allgatherv_init (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rns: Counts, rat: Ptr, rt: Type, comm: Comm)
        => with_neighbors(comm, Once(elements(n, t)));
    MPI_Neighbor_alltoall / MPI_Ineighbor_alltoall / MPI_Neighbor_alltoall_init (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rn: Count, rt: Type, comm: Comm)
        => with_neighbors(comm, Once(elements(n, t)));
    MPI_Neighbor_alltoallv / MPI_Ineighbor_alltoallv / MPI_Neighbor_alltoallv_init (buf: Ptr, ns: Counts, at: Ptr, t: Type, rbuf: Ptr, rns: Counts, rat: Ptr, rt: Type, comm: Comm)
        => with_neighbors(comm, Counted(ns.into(), t));
    MPI_Neighbor_alltoallw / MPI_Ineighbor_alltoallw / MPI_Neighbor_alltoallw_init (buf: Ptr, ns: Counts, at: Ptr, ts: Types, rbuf: Ptr, rns: Counts, rat: Ptr, rts: Types, comm: Comm)
        => with_neighbors(comm, Typed(ns.into(), ts));
}

// One-sided communication.
wrappers! { as no_action:
    MPI_Win_create (base: Ptr, size: Aint, unit: Count, info: Info, comm: Comm, win: Wins) => create_window(comm, win);
    MPI_Win_create_dynamic (info: Info, comm: Comm, win: Wins) => create_window(comm, win);
    MPI_Win_allocate (size: Aint, unit: Count, info: Info, comm: Comm, base: Ptr, win: Wins) => create_window(comm, win);
    MPI_Win_allocate_shared (size: Aint, unit: Count, info: Info, comm: Comm, base: Ptr, win: Wins) => create_window(comm, win);
    MPI_Win_attach (win: Win, base: Ptr, size: Aint) => local();
    MPI_Win_detach (win: Win, base: Ptr) => local();
    MPI_Win_free (win: Wins) => free_window(win);
    MPI_Win_fence (hints: Int, win: Win) => fence(win);
    MPI_Win_start (group: Group, hints: Int, win: Win) => begin_access(group, win);
    MPI_Win_complete (win: Win) => end_access(win);
    MPI_Win_post (group: Group, hints: Int, win: Win) => expose(group, win);
    MPI_Win_wait (win: Win) => end_exposure(win);
    MPI_Win_lock (kind: Int, rank: Int, hints: Int, win: Win) => left_out();
    MPI_Win_unlock (rank: Int, win: Win) => left_out();
    MPI_Win_lock_all (hints: Int, win: Win) => left_out();
    MPI_Win_unlock_all (win: Win) => left_out();
    MPI_Win_flush (rank: Int, win: Win) => left_out();
    MPI_Win_flush_all (win: Win) => left_out();
    MPI_Win_flush_local (rank: Int, win: Win) => left_out();
    MPI_Win_flush_local_all (win: Win) => left_out();
    MPI_Win_sync (win: Win) => local();
    MPI_Win_test (win: Win, done: Ints) => test_exposure(win, done);
}

wrappers! { as "one-sided put":
    MPI_Put / MPI_Rput (buf: Ptr, n: Count, t: Type, rank: Int, at: Aint, tn: Count, tt: Type, win: Win)
        => transfer(elements(tn, tt), rank, win);
    MPI_Accumulate / MPI_Raccumulate (buf: Ptr, n: Count, t: Type, rank: Int, at: Aint, tn: Count, tt: Type, op: Op, win: Win)
        => transfer(elements(tn, tt), rank, win);
    MPI_Get_accumulate / MPI_Rget_accumulate (buf: Ptr, n: Count, t: Type, rbuf: Ptr, rn: Count, rt: Type, rank: Int, at: Aint, tn: Count, tt: Type, op: Op, win: Win)
        => transfer(elements(tn, tt), rank, win);
    MPI_Fetch_and_op (buf: Ptr, rbuf: Ptr, t: Type, rank: Int, at: Aint, op: Op, win: Win) => transfer(elements(1, t), rank, win);
    MPI_Compare_and_swap (buf: Ptr, expected: Ptr, rbuf: Ptr, t: Type, rank: Int, at: Aint, win: Win) => transfer(elements(1, t), rank, win);
}

wrappers! { as "one-sided get":
    MPI_Get / MPI_Rget (buf: Ptr, n: Count, t: Type, rank: Int, at: Aint, tn: Count, tt: Type, win: Win)
        => transfer(elements(tn, tt), rank, win);
}

// Files.
wrappers! { as "file access":
    MPI_File_open (comm: Comm, name: Text, mode: Int, info: Info, file: Files) => open_file(comm, file);
    MPI_File_close (file: Files) => close_file(file);
    MPI_File_delete (name: Text, info: Info) => local();
    MPI_File_set_size (file: File, size: Offset) => change_file(file);
    MPI_File_preallocate (file: File, size: Offset) => change_file(file);
    MPI_File_get_size (file: File, size: Ptr) => local();
    MPI_File_set_info (file: File, info: Info) => change_file(file);
    MPI_File_set_view (file: File, at: Offset, t: Type, layout: Type, encoding: Text, info: Info) => change_file(file);
    MPI_File_set_atomicity (file: File, atomic: Int) => change_file(file);
    MPI_File_sync (file: File) => change_file(file);
    MPI_File_seek (file: File, at: Offset, whence: Int) => local();
    MPI_File_seek_shared (file: File, at: Offset, whence: Int) => change_file(file);
    MPI_File_get_position_shared (file: File, at: Ptr) => local();
    MPI_File_read / MPI_File_iread (file: File, buf: Ptr, n: Count, t: Type) status => read(file, elements(n, t), Independent);
    MPI_File_read_all / MPI_File_iread_all (file: File, buf: Ptr, n: Count, t: Type) status => read(file, elements(n, t), Collective);
    MPI_File_read_shared / MPI_File_iread_shared (file: File, buf: Ptr, n: Count, t: Type) status => read(file, elements(n, t), Independent);
    MPI_File_read_ordered (file: File, buf: Ptr, n: Count, t: Type) status => read(file, elements(n, t), Collective);
    MPI_File_read_at / MPI_File_iread_at (file: File, at: Offset, buf: Ptr, n: Count, t: Type) status
        => read(file, elements(n, t), Independent);
    MPI_File_read_at_all / MPI_File_iread_at_all (file: File, at: Offset, buf: Ptr, n: Count, t: Type) status
        => read(file, elements(n, t), Collective);
    MPI_File_read_all_begin (file: File, buf: Ptr, n: Count, t: Type) => move_data(file, elements(n, t), Collective);
    MPI_File_read_ordered_begin (file: File, buf: Ptr, n: Count, t: Type) => move_data(file, elements(n, t), Collective);
    MPI_File_read_at_all_begin (file: File, at: Offset, buf: Ptr, n: Count, t: Type) => move_data(file, elements(n, t), Collective);
    MPI_File_read_all_end (file: File, buf: Ptr) status => local();
    MPI_File_read_ordered_end (file: File, buf: Ptr) status => local();
    MPI_File_read_at_all_end (file: File, buf: Ptr) status => local();
    MPI_File_write / MPI_File_iwrite (file: File, buf: Ptr, n: Count, t: Type) status => move_data(file, elements(n, t), Independent);
    MPI_File_write_all / MPI_File_iwrite_all (file: File, buf: Ptr, n: Count, t: Type) status => move_data(file, elements(n, t), Collective);
    MPI_File_write_shared / MPI_File_iwrite_shared (file: File, buf: Ptr, n: Count, t: Type) status
        => move_data(file, elements(n, t), Independent);
    MPI_File_write_ordered (file: File, buf: Ptr, n: Count, t: Type) status => move_data(file, elements(n, t), Collective);
    MPI_File_write_at / MPI_File_iwrite_at (file: File, at: Offset, buf: Ptr, n: Count, t: Type) status
        => move_data(file, elements(n, t), Independent);
    MPI_File_write_at_all / MPI_File_iwrite_at_all (file: File, at: Offset, buf: Ptr, n: Count, t: Type) status
        => move_data(file, elements(n, t), Collective);
    MPI_File_write_all_begin (file: File, buf: Ptr, n: Count, t: Type) => move_data(file, elements(n, t), Collective);
    MPI_File_write_ordered_begin (file: File, buf: Ptr, n: Count, t: Type) => move_data(file, elements(n, t), Collective);
    MPI_File_write_at_all_begin (file: File, at: Offset, buf: Ptr, n: Count, t: Type) => move_data(file, elements(n, t), Collective);
    MPI_File_write_all_end (file: File, buf: Ptr) status => local();
    MPI_File_write_ordered_end (file: File, buf: Ptr) status => local();
    MPI_File_write_at_all_end (file: File, buf: Ptr) status => local();
}
