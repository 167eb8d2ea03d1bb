//! Tasks that share the worker threads of an executor.

use instr_core::state;
use serde_json::Value;

use crate::run::{check, number};
use crate::{ms, two_workers};

#[state]
async fn query() {
    tokio::time::sleep(ms(100)).await;
}

/// Four tasks on two workers each await five timers in turn.
fn clients() {
    two_workers().block_on(async {
        let client = || async {
            for _ in 0..5 {
                query().await;
            }
        };
        for task in [(); 4].map(|()| tokio::spawn(client())) {
            task.await.unwrap();
        }
    });
}

#[test]
fn shorter_timers_shorten_the_run_whichever_worker_waits_for_them() {
    check(clients, |run| {
        let printed = run.instr(&["predict", "a.trace", "--json", "--faster", "query=1,2"]);
        let found: Value = serde_json::from_str(&printed).unwrap();
        let [as_it_is, faster] = [0, 1].map(|at| number(&found["predictions"][at], "seconds"));
        assert!((as_it_is - number(&run.summary, "seconds")).abs() < 1e-6, "{printed}");
        // It is 250 ms on an idle machine. A worker that gets its core late keeps that delay.
        assert!(as_it_is - faster > 0.14, "{printed}");
    });
}

#[test]
fn workers_are_known_as_such_in_a_window_that_lacks_their_start() {
    check(clients, |run| {
        let printed = run.instr(&["summary", "a.trace", "--from", "150ms"]);
        assert!(printed.contains("2 of the 2 worker threads are"), "{printed}");
    });
}
