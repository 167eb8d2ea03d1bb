//! Late senders and late receivers.

use crate::program::*;
use crate::{NONE, waits};

/// Checks the waits with and without the field `Posted`.
#[track_caller]
fn check(ranks: usize, program: impl Fn(usize, &Clock<'_>), expected: &[&str]) {
    assert_eq!(waits(&run(ranks, &program)), expected);
    assert_eq!(waits(&run_bare(ranks, &program)), expected, "without sizes");
}

#[test]
fn a_receive_waits_until_its_send_begins() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => [(3, 4), (6, 7), (12, 13)].into_iter().for_each(|(a, b)| send(c.at(a, b), 1)),
        _ => [(1, 5), (8, 9), (11, 14)].into_iter().for_each(|(a, b)| recv(c.at(a, b), 0)),
    };
    check(2, program, &["late sender: rank-1 <- rank-0 3"]);
    let wait = &run(2, program).waits[0];
    assert_eq!((wait.calls, wait.longest.start, wait.longest.end), (2, 1.0, 3.0));
}

#[test]
fn a_send_waits_only_if_it_has_not_returned_when_its_receive_is_posted() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => _ = (send(c.at(1, 5), 1), send(c.at(6, 7), 1), bsend(c.at(10, 12), 1)),
        _ => _ = (recv(c.at(4, 5), 0), recv(c.at(8, 9), 0), recv(c.at(11, 13), 0)),
    };
    check(2, program, &["late receiver: rank-0 <- rank-1 3"]);
}

#[test]
fn a_send_waits_for_the_posting_and_not_for_the_completion() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => _ = (send(c.at(1, 4), 1), work(c.at(4, 20))),
        _ => _ = (irecv(c.at(3, 3.5), 0, 1), wait(c.at(9, 10), 1)),
    };
    check(2, program, &["late receiver: rank-0 <- rank-1 2"]);
}

#[test]
fn a_request_waits_in_the_call_that_completes_it() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => _ = (irecv(c.at(0, 1), 1, 7), wait(c.at(2, 6), 7)),
        1 => _ = (send(c.at(5, 6), 0), recv(c.at(11, 12), 2)),
        _ => _ = (isend(c.at(1, 2), 1, 7), wait(c.at(7, 12), 7)),
    };
    check(3, program, &["late receiver: rank-2 <- rank-1 4", "late sender: rank-0 <- rank-1 3"]);
}

#[test]
fn a_buffered_isend_is_not_blamed_for_a_later_wait() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => {
            isend(c.at(0, 1), 1, 1);
            wait(c.at(1, 2), 1);
            isend(c.at(2, 3), 2, 2);
            wait(c.at(3, 9), 2);
        }
        1 => recv(c.at(8, 9), 0),
        _ => recv(c.at(4, 9), 0),
    };
    check(3, program, &["late receiver: rank-0 <- rank-2 1"]);
}

#[test]
fn a_wait_for_a_receive_is_no_wait_for_a_pending_send() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => {
            isend(c.at(0, 1), 1, 1);
            irecv(c.at(1, 2), 2, 2);
            wait_any(c.at(2, 8), 2);
            wait_any(c.at(8, 9), 1);
        }
        1 => recv(c.at(7, 9), 0),
        _ => send(c.at(4, 5), 0),
    };
    check(3, program, &["late sender: rank-0 <- rank-2 2"]);
}

#[test]
fn waitall_counts_its_longest_wait_once() {
    let program = |posted: i32| {
        move |rank, c: &Clock<'_>| match rank {
            0 => {
                irecv(c.at(0, 0), 1, 1);
                irecv(c.at(0, 0), 2, 2);
                isend(c.at(0, 0), 3, 3);
                wait_all(c.at(1, 10), &[1, 2, 3]);
            }
            1 => send(c.at(6, 7), 0),
            2 => send(c.at(4, 5), 0),
            _ => recv(c.at(posted, 12), 0),
        }
    };
    check(4, program(5), &["late sender: rank-0 <- rank-1 5"]);
    check(4, program(9), &["late receiver: rank-0 <- rank-3 8"]);
    check(4, program(11), &["late sender: rank-0 <- rank-1 5"]);
}

#[test]
fn sends_may_be_completed_after_the_receives() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => {
            irecv(c.at(0, 0), 1, 1);
            isend(c.at(0, 0), 1, 2);
            wait_all(c.at(1, 3), &[1]);
            wait_all(c.at(4, 9), &[2]);
        }
        _ => _ = (send(c.at(2, 3), 0), recv(c.at(8, 9), 0)),
    };
    check(2, program, &["late receiver: rank-0 <- rank-1 4", "late sender: rank-0 <- rank-1 1"]);
}

#[test]
fn a_test_counts_nothing() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => _ = (irecv(c.at(0, 1), 1, 1), test(c.at(2, 6), 1)),
        1 => _ = (send(c.at(5, 6), 0), recv(c.at(8, 9), 2)),
        _ => _ = (isend(c.at(0, 1), 1, 1), test(c.at(7, 9), 1)),
    };
    check(3, program, &NONE);
}

#[test]
fn sendrecv_counts_the_longer_of_its_two_waits() {
    let ring = |rank: usize, c: &Clock<'_>| {
        sendrecv(c.at([0, 5, 2][rank], 6), (rank + 1) % 3, (rank + 2) % 3);
    };
    check(3, ring, &["late receiver: rank-0 <- rank-1 5", "late sender: rank-2 <- rank-1 3"]);
    let pair = |rank: usize, c: &Clock<'_>| sendrecv(c.at([0, 5][rank], 6), 1 - rank, 1 - rank);
    check(2, pair, &["late sender: rank-0 <- rank-1 5"]);
}

#[test]
fn a_probed_message_is_waited_for_in_the_probe() {
    let receivers: [fn(&Clock<'_>); 3] = [
        |c| _ = (mprobe(c.at(1, 6)), mrecv(c.at(7, 8), 0)),
        |c| _ = (probe(c.at(1, 6)), recv(c.at(7, 8), 0)),
        |c| _ = (mprobe(c.at(1, 6)), imrecv(c.at(7, 8), 0, 1), wait(c.at(8, 9), 1)),
    ];
    for receive in receivers {
        let program =
            |rank, c: &Clock<'_>| if rank == 0 { send(c.at(5, 6), 1) } else { receive(c) };
        check(2, program, &["late sender: rank-1 <- rank-0 4"]);
        let summary = run(2, program);
        let waited = summary.states.iter().find(|row| row.wait_seconds > 0.0).unwrap();
        assert!(waited.state.name.ends_with("robe"), "{waited:?}");
    }
}

#[test]
fn probed_messages_may_be_received_in_another_order() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => {
            mprobe(c.at(0, 3));
            mprobe(c.at(3, 9));
            mrecv(c.at(10, 11), 2);
            mrecv(c.at(11, 12), 1);
        }
        1 => send(c.at(2, 3), 0),
        _ => send(c.at(8, 9), 0),
    };
    check(3, program, &["late sender: rank-0 <- rank-1 2", "late sender: rank-0 <- rank-2 5"]);
}

#[test]
fn calls_under_other_names_wait_too() {
    let summary = run(2, |rank, c| match rank {
        0 => {
            put(c.at(3, 4), 1);
            put(c.at(5, 8), 1);
            post(c.at(8, 9), 1, 1);
            crunch(c.at(9, 10));
            await_post(c.at(10, 14), 1);
        }
        _ => _ = (take(c.at(1, 4), 0), take(c.at(7, 8), 0), take(c.at(13, 14), 0)),
    });
    let expected = ["late receiver: rank-0 <- rank-1 5", "late sender: rank-1 <- rank-0 2"];
    assert_eq!(waits(&summary), expected);
    assert_eq!(summary.containers[0].communication_seconds, 9.0);
}

#[test]
fn a_wait_ends_with_its_call_when_clocks_disagree() {
    let summary =
        run(2, |rank, c| if rank == 0 { send(c.at(5, 6), 1) } else { recv(c.at(1, 3), 0) });
    assert_eq!(waits(&summary), ["late sender: rank-1 <- rank-0 2"]);
    assert!(summary.notes[0].sentence.starts_with("Clocks disagree"), "{:?}", summary.notes);
}

#[test]
fn calls_on_lanes_belong_to_their_rank() {
    let summary = run(3, |rank, c| match rank {
        0 => {
            let rank = instr_core::current();
            let clock = c.0.clone();
            // Another thread receives while this one is in a state, and so gets a lane.
            step(c.at(0, 9), || {
                let receive = move || rank.run(|| recv(Clock(&clock).at(1, 5), 1));
                std::thread::spawn(receive).join().unwrap();
                recv(c.at(6, 9), 2);
            });
        }
        1 => send(c.at(4, 5), 0),
        _ => send(c.at(8, 9), 0),
    });
    let expected = ["late sender: rank-0 <- rank-1 3", "late sender: rank-0 <- rank-2 2"];
    assert_eq!(waits(&summary), expected);
    assert_eq!(summary.containers.len(), 3);
    let longest = summary.states.iter().find(|row| &*row.state.name == "MPI_RECV").unwrap();
    assert_eq!(&*longest.longest.container.name, "rank-0 lane 1");
}

#[test]
fn traffic_is_summed_for_each_pair() {
    let program = |rank, c: &Clock<'_>| match rank {
        0 => _ = (send(c.at(0, 1), 1), send(c.at(1, 2), 1), recv(c.at(2, 5), 1)),
        _ => _ = (recv(c.at(0, 1), 0), recv(c.at(1, 2), 0), send(c.at(4, 5), 0)),
    };
    let rows = |summary: instr_cli::__private::Summary| -> Vec<_> {
        let rows = summary.traffic.iter();
        rows.map(|row| {
            (format!("{} {}", row.from, row.to.as_ref().unwrap()), row.messages, row.bytes)
        })
        .collect()
    };
    let (there, back) = ("rank-0 rank-1".to_owned(), "rank-1 rank-0".to_owned());
    assert_eq!(
        rows(run(2, program)),
        [(there.clone(), 2, Some(200)), (back.clone(), 1, Some(100))]
    );
    assert_eq!(rows(run_bare(2, program)), [(there, 2, None), (back, 1, None)]);
}

#[test]
fn a_call_is_what_its_operation_says_whatever_its_name() {
    let summary = run(2, |rank, c| match rank {
        0 => await_turn(c.at(0, 3), 1),
        _ => recv(c.at(2, 3), 0),
    });
    assert_eq!(waits(&summary), ["late receiver: rank-0 <- rank-1 2"]);
    assert!(!summary.waits[0].inferred);
}

#[test]
fn a_loop_of_polls_waits_from_its_last_work_on() {
    let summary = run(2, |rank, c| match rank {
        0 => send(c.at(6, 6), 1),
        _ => {
            irecv(c.at(0, 0), 0, 1);
            poll(c.at(0, 1), 1, false);
            work(c.at(1, 3));
            poll(c.at(3, 4), 1, false);
            nap(c.at(4, 6));
            poll(c.at(6, 7), 1, true);
        }
    });
    assert_eq!(waits(&summary), ["late sender: rank-1 <- rank-0 3"]);
    assert_eq!(summary.containers[1].communication_seconds, 5.0);
}
