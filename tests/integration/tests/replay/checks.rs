//! Mistakes of the traced program: each is reported where it was made, the Paje file stays valid,
//! and the report says that the TI trace won't replay.

use instr_core::ProblemKind::{self, *};
use instr_tests::calls::*;
use instr_tests::{ReplayFailure, Traced};

use crate::{LARGE, in_turn};

/// Checks that `kind` is the only problem, that it is at `function`, and that it says `what`.
#[track_caller]
fn check(kind: ProblemKind, function: &str, what: &str, program: impl Fn(usize)) -> Traced {
    let traced = in_turn(3, |rank, _| program(rank));
    let report = &traced.report;
    assert!(report.problems().iter().all(|other| other.kind() == kind), "{report}");
    let site = format!(", in `instr_tests::calls::{function}`");
    let mut texts = report.problems().iter().map(ToString::to_string);
    assert!(texts.any(|text| text.contains(what) && text.contains(&site)), "{report}");
    assert!(!report.replays() && report.to_string().contains("won't replay"), "{report}");
    assert!(traced.paje().states().iter().any(|state| state.type_name == "MPI_STATE"));
    traced
}

/// A program in which only rank 0 does anything.
fn on_first(program: impl Fn()) -> impl Fn(usize) {
    move |rank| _ = (rank == 0).then(&program)
}

#[test]
fn a_send_that_is_never_received() {
    let what = "from rank 0 to rank 1 with tag 7 was never received";
    let traced = check(UnreceivedSend, "send", what, on_first(|| send(1, 7, LARGE)));
    assert_eq!(traced.paje().links(), []);
}

#[test]
fn a_receive_that_is_never_sent() {
    check(UnsentReceive, "recv", "to rank 0 from rank 2 with tag 7", on_first(|| recv(2, 7)));
}

#[test]
fn a_request_that_is_never_completed() {
    check(IncompleteRequest, "irecv", "`rank-1` had not completed", |rank| match rank {
        0 => send(1, 0, 8),
        1 => irecv(0, 0, 5),
        _ => {}
    });
    check(IncompleteRequest, "ibcast", "had not completed", |_| ibcast(&Group::world(3), 0, 8, 5));
}

#[test]
fn a_peer_or_a_root_out_of_range() {
    let what = "names rank 3, in a communicator of size 3";
    check(PeerOutOfRange, "send", what, on_first(|| send(3, 0, 8)));
    check(PeerOutOfRange, "recv", what, on_first(|| recv(3, 0)));
    check(PeerOutOfRange, "bcast", what, |_| bcast(&Group::world(3), 3, 8));
    check(PeerOutOfRange, "send", "names rank", on_first(|| send(usize::MAX, 0, 8)));
}

#[test]
fn a_communicator_that_makes_no_sense() {
    let call_on = |members: Vec<usize>| on_first(move || barrier(&Group(1, members.clone())));
    check(PeerOutOfRange, "barrier", "rank 0 is no member", call_on(vec![1, 2]));
    check(PeerOutOfRange, "barrier", "rank 0 is no member", call_on(vec![]));
    check(PeerOutOfRange, "barrier", "aren't distinct ranks below 3", call_on(vec![0, 0]));
    check(PeerOutOfRange, "barrier", "aren't distinct ranks below 3", call_on(vec![0, 3]));
}

#[test]
fn ranks_that_disagree_on_a_collective() {
    let world = Group::world(3);
    let what = "rank 2 called MPI_Allreduce, where rank 0 called MPI_Barrier";
    check(CollectiveMismatch, "allreduce", what, |rank| match rank {
        2 => allreduce(&world, 8, 0.0),
        _ => barrier(&world),
    });
    let what = "rank 0 called MPI_Barrier, and ranks 1-2 never did";
    check(IncompleteCollective, "barrier", what, on_first(|| barrier(&world)));
}

#[test]
fn ranks_that_disagree_on_a_root_or_on_sizes() {
    let world = Group::world(3);
    let what = "rank 1 gave MPI_Bcast the root 1, where rank 0 gave MPI_Bcast the root 0";
    check(CollectiveMismatch, "bcast", what, |rank| bcast(&world, rank % 2, 8));
    let what = "rank 1 gave MPI_Allgather 9 bytes, where rank 0 gave MPI_Allgather 8 bytes";
    check(CollectiveMismatch, "allgather", what, |rank| allgather(&world, 8 + rank as u64));
    let what = "`bytes_to` has 2 sizes, for a communicator of size 3";
    check(InvalidValue, "alltoallv", what, |_| alltoallv(&world, &[1, 2]));
}

#[test]
fn ranks_that_disagree_on_a_new_communicator() {
    let (world, pair) = (Group::world(3), Group(1, vec![0, 1]));
    check(CollectiveMismatch, "comm_split", "rank 1 got a communicator", |rank| {
        comm_split(&world, (rank == 1).then_some(&pair));
    });
    check(CollectiveMismatch, "comm_dup", "rank 0 got a communicator", |rank| {
        _ = (rank < 2).then(|| comm_dup(&pair, Some(&Group(2, vec![2, 1, 0]))));
    });
}

#[test]
fn ranks_that_would_wait_for_each_other() {
    let world = Group::world(3);
    let crossed_receives = check(ReplayDeadlock, "recv", "rank 0 could wait", |rank| {
        recv((rank + 1) % 3, 0);
        send((rank + 2) % 3, 0, 8);
    });
    // Rank 2 waits for rank 0 in the collective, and rank 0 for rank 2 before it.
    let around = |collective: &dyn Fn()| {
        check(ReplayDeadlock, "recv", "rank 0 could wait", |rank| {
            (rank == 0).then(|| recv(2, 0));
            collective();
            (rank == 2).then(|| send(0, 0, 8));
        })
    };
    let traces = [
        crossed_receives,
        around(&|| scan(&world, 8)),
        around(&|| allgatherv(&world, 8)),
        around(&|| bcast(&world, 0, 0)),
        around(&|| comm_dup(&world, Some(&Group(1, vec![0, 1, 2])))),
    ];
    for traced in traces {
        assert!(matches!(traced.replay().run(), Err(ReplayFailure::Deadlock(_))));
    }
}

#[test]
fn a_call_that_lacks_two_fields_counts_once_and_names_both() {
    #[instr_core::mpi_call(state = "MPI_Send")]
    fn give() {}

    let traced = in_turn(1, |_, _| (0..3).for_each(|_| give()));
    let problem = traced.finding(MissingField);
    assert_eq!(problem.count(), 3);
    assert!(["`dst = …`", "`bytes = …`"].iter().all(|key| problem.description().contains(key)));
}
