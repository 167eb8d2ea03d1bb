//! Wildcard receives that never tell what they got.

use instr_core::ProblemKind::{AmbiguousWildcard, UnsentReceive};
use instr_core::mpi_call;
use instr_tests::Traced;
use instr_tests::calls::{recv, recv_any, send};

use crate::{assert_replays, in_turn};

/// The sizes that rank 0 receives, in order.
fn received(traced: &Traced) -> Vec<u64> {
    let ti = traced.ti();
    let receives = ti.actions(0).iter().filter(|action| action.name.ends_with("recv"));
    receives.map(|action| action.number(2)).collect()
}

/// Rank 2 sends 20 bytes at time 1, and rank 1 sends 10 bytes at time 2.
fn two_senders(receiver: impl Fn(&instr_core::SimClock)) -> Traced {
    in_turn(3, |rank, clock| {
        if rank == 0 {
            return receiver(clock);
        }
        clock.set(3.0 - rank as f64);
        send(0, rank as i32, 10 * rank as u64);
    })
}

#[test]
fn each_takes_the_earliest_message_and_only_a_real_choice_is_noted() {
    for (first_receive, kinds) in [(1.5, vec![]), (2.5, vec![AmbiguousWildcard])] {
        let traced = two_senders(|clock| {
            for time in [first_receive, 3.0] {
                clock.set(time);
                recv_any(None, None);
            }
        });
        assert_replays(&traced);
        assert_eq!((received(&traced), traced.kinds()), (vec![20, 10], kinds));
    }
}

#[test]
fn a_message_that_an_exact_receive_needs_is_left_to_it() {
    let traced = two_senders(|clock| {
        clock.set(3.0);
        recv_any(None, None);
        recv(2, 2);
    });
    assert_replays(&traced);
    assert_eq!((received(&traced), traced.kinds()), (vec![10, 20], vec![]));
}

#[test]
fn half_a_wildcard_keeps_its_other_half() {
    let traced = two_senders(|clock| {
        clock.set(3.0);
        recv_any(None, Some(1));
        recv_any(Some(2), None);
    });
    assert_replays(&traced);
    assert_eq!((received(&traced), traced.kinds()), (vec![10, 20], vec![]));
}

#[test]
fn a_wait_settles_its_request_and_a_waitall_leaves_it_to_the_peers() {
    #[mpi_call(state = "MPI_Irecv", src = None::<usize>, tag = None::<i32>)]
    fn irecv_any(request: u64) {}

    #[mpi_call(state = "MPI_Wait")]
    fn wait(request: u64, src: usize, tag: i32) {}

    let traced = two_senders(|clock| {
        (0..2).for_each(irecv_any);
        clock.set(3.0);
        wait(0, 1, 1);
        instr_tests::calls::wait_all();
    });
    assert_replays(&traced);
    assert_eq!((received(&traced), traced.kinds()), (vec![10, 20], vec![]));
}

#[test]
fn one_that_nothing_fits_is_reported() {
    let traced = in_turn(2, |rank, _| _ = (rank == 0).then(|| recv_any(None, None)));
    let problem = traced.finding(UnsentReceive).to_string();
    assert!(problem.contains("to rank 0 from any rank with any tag"), "{problem}");
    assert!(!traced.report.replays());
}
