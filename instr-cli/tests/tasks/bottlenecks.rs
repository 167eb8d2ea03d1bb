//! Programs with one planted bottleneck, which the first finding must name.

use std::sync::Arc;

use instr_core::state;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::sleep;

use crate::run::{check, number};
use crate::{ms, one_thread, two_workers};

#[state]
async fn fetch() {
    sleep(ms(100)).await;
}

#[test]
fn a_blocking_call_in_a_task() {
    #[state]
    fn read_file() {
        std::thread::sleep(ms(100));
    }
    #[state]
    async fn handler(wake: oneshot::Sender<()>) {
        wake.send(()).unwrap();
        read_file();
    }
    #[state]
    async fn heartbeat(woken: oneshot::Receiver<()>) {
        woken.await.unwrap();
    }
    let program = async {
        for _ in 0..3 {
            let (wake, woken) = oneshot::channel();
            let (first, _) = (tokio::spawn(heartbeat(woken)), tokio::spawn(handler(wake)));
            first.await.unwrap();
        }
    };
    check(
        || one_thread().block_on(program),
        |run| {
            let [kind, sentence] = run.first_finding();
            assert_eq!(kind, "blocking_poll");
            assert!(sentence.starts_with("`read_file` blocks its executor: 3 polls of `handler`"));
            assert!(
                sentence.contains("A woken `heartbeat`") && sentence.contains("spawn_blocking")
            );
            assert!(number(run.row("tasks", "heartbeat"), "ready_seconds") >= 0.3);
        },
    );
}

#[test]
fn a_slow_task_at_the_start_of_a_pipeline() {
    #[state]
    async fn producer(output: mpsc::Sender<()>) {
        for _ in 0..5 {
            fetch().await;
            output.send(()).await.unwrap();
        }
    }
    #[state]
    async fn filter(mut input: mpsc::Receiver<()>, output: mpsc::Sender<()>) {
        while input.recv().await.is_some() {
            output.send(()).await.unwrap();
        }
    }
    #[state]
    async fn consumer(mut input: mpsc::Receiver<()>) {
        while input.recv().await.is_some() {}
    }
    let program = async {
        let [(first, from_first), (second, from_second)] = [1; 2].map(mpsc::channel);
        let last = tokio::spawn(consumer(from_second));
        tokio::spawn(filter(from_first, second));
        tokio::spawn(producer(first));
        last.await.unwrap();
    };
    check(
        || two_workers().block_on(program),
        |run| {
            assert!(run.first_finding()[1].contains("for task producer, while that is in `fetch`"));
            let waits = run.task_waits();
            assert!(waits.contains(&["task filter", "task producer"]), "{waits:?}");
            assert!(waits.contains(&["task consumer", "task filter"]), "{waits:?}");
            assert_eq!(run.rows("delays")[0]["state"], "fetch");
            let cause = run.row("delays", "fetch");
            assert!(number(cause, "seconds") > 1.3 * number(cause, "direct_seconds"), "{cause}");
            let on_path = &run.summary["critical_path"]["states"][0];
            assert!(on_path["state"] == "fetch" && number(on_path, "seconds") >= 0.4, "{on_path}");
            assert_eq!(number(on_path, "imbalance_seconds"), 0.0);
            assert!(run.dump().links().iter().any(|link| link.type_name == "WAIT_LINK"));
        },
    );
}

#[test]
fn an_async_mutex_that_is_held_across_a_slow_call() {
    #[state]
    async fn update(table: Arc<Mutex<()>>) {
        let _held = table.lock().await;
        fetch().await;
    }
    let program = async {
        let table = Arc::default();
        for task in [(); 5].map(|()| tokio::spawn(update(Arc::clone(&table)))) {
            task.await.unwrap();
        }
    };
    check(
        || two_workers().block_on(program),
        |run| {
            let sentence = run.first_finding()[1];
            assert!(sentence.contains("in `fetch`") && sentence.contains("as at a lock"));
            assert_eq!(run.task_waits(), [["task update", "task update"]]);
            let on_path = &run.summary["critical_path"]["states"][0];
            assert!(on_path["state"] == "fetch" && number(on_path, "seconds") >= 0.4, "{on_path}");
        },
    );
}

#[test]
fn a_task_that_joins_a_slow_one() {
    #[state]
    async fn handler() {
        for _ in 0..5 {
            tokio::spawn(fetch()).await.unwrap();
        }
    }
    check(
        || one_thread().block_on(handler()),
        |run| {
            assert!(run.first_finding()[1].starts_with("task handler waits"));
            assert_eq!(run.task_waits(), [["task handler", "task fetch"]]);
        },
    );
}

#[test]
fn a_task_that_waits_for_a_thread() {
    #[state]
    fn compress() {
        std::thread::sleep(ms(300));
    }
    #[state]
    async fn handler() {
        tokio::task::spawn_blocking(compress).await.unwrap();
    }
    check(
        || one_thread().block_on(handler()),
        |run| {
            assert!(run.first_finding()[1].contains("while that is in `compress`"));
            assert_eq!(run.rows("delays").iter().filter(|it| it["state"] == "compress").count(), 1);
        },
    );
}
