//! Another network: more latency, or a model.

use instr_core::mpi_call;

use super::{predicted, predicted_run, prediction, times};
use crate::program::*;

#[mpi_call("MPI_Isend")]
fn start(_until: Until<'_>, dst: usize, bytes: u64, request: u64) {}

#[mpi_call("MPI_Send")]
fn send_bytes(_until: Until<'_>, dst: usize, bytes: u64) {}

#[mpi_call("MPI_Allreduce", bytes = 1 << 20)]
fn large_allreduce(_until: Until<'_>) {}

/// Ten messages of 100 bytes, each of which takes 1 s.
pub fn ping_pong() -> String {
    trace(2, |rank, clock| {
        for turn in 0..10_u32 {
            match turn as usize % 2 == rank {
                true => send(clock.at(turn, turn), 1 - rank),
                false => recv(clock.at(turn.saturating_sub(1), turn + 1), 1 - rank),
            }
        }
    })
}

#[test]
fn latency_is_added_to_the_measured_network_or_replaces_its_own() {
    assert_eq!(predicted(&ping_pong(), "--latency +0s,+250ms,250ms"), [10.0, 15.0, 5.0]);
    assert_eq!(predicted(&ping_pong(), "--bandwidth 50Bps"), [30.0]);
    assert_eq!(
        predicted(&ping_pong(), "--bandwidth 50Bps --latency 1s --ranks-per-node 1"),
        [40.0]
    );
    assert!(predicted(&ping_pong(), "--latency 1s --ranks-per-node 2")[0] < 1e-4);
}

#[test]
fn work_hides_the_latency_of_an_eager_message() {
    let trace = trace(2, |rank, clock| {
        for turn in 0..10 {
            isend(clock.at(turn, turn), 1 - rank, 1);
            work(clock.at(turn, turn + 1));
            recv(clock.at(turn + 1, turn + 1), 1 - rank);
            wait(clock.at(turn + 1, turn + 1), 1);
        }
    });
    assert_eq!(predicted(&trace, "--latency +500ms,500ms,+1s,1s"), [10.0, 10.0, 20.0, 20.0]);
}

/// Rank 0 sends that many bytes and then works for 5 s. Rank 1 receives them after 3 s.
fn early_send(bytes: u64) -> String {
    trace(2, |rank, clock| match rank {
        0 => (send_bytes(clock.at(0, 0), 1, bytes), work(clock.at(0, 5))).1,
        _ => (tidy(clock.at(0, 3)), recv(clock.at(3, 3), 0)).1,
    })
}

#[test]
fn from_the_eager_limit_on_a_send_waits_for_its_receive_and_its_transfer() {
    let options = "--latency 0s --bandwidth 64KiBps";
    assert_eq!(predicted(&early_send(65_535), options), [5.0]);
    assert_eq!(predicted(&early_send(65_536), options), [9.0]);
    let machine = "[between_nodes]\nlatency = '0s'\nbandwidth = '100Bps'\neager_limit = 0\n";
    assert_eq!(times(&prediction(&early_send(100), "--machine m", &[("m", machine)])), [9.0]);
}

#[test]
fn the_ranks_of_a_node_share_its_link() {
    let trace = trace(4, |rank, clock| match rank {
        0 | 1 => send_bytes(clock.at(0, 0), rank + 2, 1000),
        _ => recv(clock.at(0, 0), rank - 2),
    });
    let options = "--latency 0s --bandwidth 1kBps --ranks-per-node 1,2";
    assert_eq!(predicted(&trace, options), [1.0, 2.0]);
}

#[test]
fn overheads_keep_the_sender_and_the_receiver_busy() {
    let trace = trace(2, |rank, clock| {
        for request in 0..10 {
            match rank {
                0 => start(clock.at(0, 0), 1, 100, request),
                _ => irecv(clock.at(0, 0), 0, request),
            }
        }
        wait_all(clock.at(0, 0), &Vec::from_iter(0..10));
    });
    let with = |send: u32, receive: u32| {
        let sizes = format!("sizes = [{{ bytes = 0, send = '{send}s', receive = '{receive}s' }}]");
        // As an editor on Windows saves it.
        let machine =
            format!("\u{feff}[between_nodes]\r\nlatency = '5s'\r\nbandwidth = '1EBps'\r\n{sizes}");
        times(&prediction(&trace, "--machine m", &[("m", &machine)]))[0]
    };
    assert_eq!([with(0, 0), with(2, 1), with(1, 3)], [10.0, 28.0, 37.0]);
}

#[test]
fn collectives_take_the_rounds_of_a_tuned_algorithm() {
    let world = Group(0, (0..32).collect());
    let small = trace(32, |_, clock| allreduce(clock.at(0, 0), &world));
    assert_eq!(predicted(&small, "--latency +500ms"), [5.0]);
    let rounds = predicted(&small, "--latency 500ms --bandwidth 1EBps")[0];
    assert!((5.0..=10.0).contains(&rounds), "{rounds}");

    let large = trace(32, |_, clock| (0..10).for_each(|_| large_allreduce(clock.at(0, 0))));
    let seconds = predicted(&large, "--bandwidth 12.5GBps --latency 500ns")[0];
    // Each rank must send and receive the vector nearly twice.
    assert!((0.0016..0.0035).contains(&seconds), "{seconds}");
}

#[test]
fn an_exchange_of_all_pairs_keeps_every_link_busy() {
    #[mpi_call("MPI_Alltoall", bytes = 4000)]
    fn exchange(_until: Until<'_>) {}
    let trace = trace(4, |_, clock| exchange(clock.at(0, 0)));
    assert_eq!(
        predicted(&trace, "--latency 0s --bandwidth 1kBps --ranks-per-node 1,2"),
        [3.0, 4.0]
    );
}

#[test]
fn each_member_of_an_uneven_gather_sends_its_own_block() {
    #[mpi_call("MPI_Gatherv", root = 0)]
    fn gather(_until: Until<'_>, bytes: usize) {}
    let trace = trace(3, |rank, clock| gather(clock.at(0, 0), [5000, 0, 3000][rank]));
    assert_eq!(predicted(&trace, "--latency 0s --bandwidth 1kBps"), [3.0]);
}

#[test]
fn a_synchronous_send_waits_for_its_answer() {
    #[mpi_call("MPI_Ssend", dst = 1, bytes = 8)]
    fn synchronous(_until: Until<'_>) {}
    let call = |rank, until: Until<'_>| if rank == 0 { synchronous(until) } else { recv(until, 0) };
    let trace = trace(2, |rank, clock| (0..5).for_each(|_| call(rank, clock.at(0, 0))));
    assert_eq!(predicted(&trace, "--latency +500ms,500ms"), [10.0, 10.0]);
}

#[test]
fn a_message_to_oneself_uses_no_network() {
    let trace = trace(1, |_, clock| sendrecv(clock.at(0, 4), 0, 0));
    assert_eq!(predicted(&trace, "--latency +1s,1s --speed 1Gf,2Gf"), [4.0, 4.0, 2.0, 2.0]);
}

#[test]
fn sends_that_would_wait_for_each_other_are_named() {
    let trace = trace(2, |rank, clock| {
        send_bytes(clock.at(0, 0), 1 - rank, 1 << 20);
        recv(clock.at(0, 1), 1 - rank);
    });
    let notes = prediction(&trace, "--bandwidth 1GBps", &[])["notes"].to_string();
    assert!(notes.contains("in a cycle, and the program may hang"), "{notes}");
}

#[test]
fn the_predicted_run_has_the_new_times_of_its_messages() {
    let (text, dump) = predicted_run(&ping_pong(), "--latency 1s");
    let arrows = Vec::from_iter(dump.links().iter().map(|it| (it.start, it.end)));
    assert_eq!(
        arrows,
        Vec::from_iter((0..10).map(|turn| (f64::from(2 * turn), f64::from(2 * turn + 2))))
    );
    assert_eq!(predicted(&text, "--latency +0s,500ms"), [20.0, 10.0]);
}
