//! Tasks that only `tracing` knows of.

use std::pin::pin;
use std::thread::{self, sleep};

use instr_core::{TracingLayer, current};
use tracing::{Instrument, info_span};
use tracing_subscriber::layer::SubscriberExt;

use crate::run::{Run, number};
use crate::{ms, one_thread, pause, poll_on};

fn check(program: impl FnOnce() + Send, check: impl FnOnce(&Run)) {
    let with_layer = || {
        let subscriber = tracing_subscriber::registry().with(TracingLayer::new());
        tracing::subscriber::set_global_default(subscriber).unwrap();
        program();
    };
    crate::run::check(with_layer, check);
}

#[test]
fn a_span_that_changes_threads_holds_what_it_does_on_both() {
    let program = || {
        let request = async {
            info_span!("first").in_scope(|| sleep(ms(10)));
            pause().await;
            info_span!("second").in_scope(|| sleep(ms(300)));
        };
        let mut request = pin!(request.instrument(info_span!("request")));
        poll_on("A", request.as_mut());
        poll_on("B", request);
    };
    check(program, |run| {
        let mut tree = run.call_tree();
        tree.sort_by_key(|row| row.0);
        assert_eq!(tree, [("first", 1.0), ("request", 0.0), ("second", 1.0)]);
        assert_eq!(run.row("states", "second")["longest"]["container"], "B");
        assert!(
            run.state("request", "self_seconds") <= run.state("request", "total_seconds") - 0.31
        );
    });
}

#[test]
fn a_span_does_not_last_as_long_as_a_child_that_outlives_it() {
    let program = || {
        let (go, wait) = std::sync::mpsc::channel();
        let helper = info_span!("request").in_scope(|| {
            sleep(ms(10));
            let child = info_span!("background");
            thread::spawn(move || child.in_scope(|| wait.recv().unwrap()))
        });
        info_span!("other work").in_scope(|| go.send(()).unwrap());
        helper.join().unwrap();
    };
    check(program, |run| {
        let [request, other] =
            ["request", "other work"].map(|it| &run.row("states", it)["longest"]);
        assert!(run.state("request", "total_seconds") >= 0.01);
        assert!(number(request, "end") <= number(other, "start"));
        assert!(request["container"] == "main" && other["container"] == "main");
        assert!(run.rows("tasks").is_empty());
    });
}

#[test]
fn a_blocking_span_is_found() {
    let handler = async {
        tokio::task::yield_now().await;
        info_span!("read config").in_scope(|| sleep(ms(200)));
    };
    check(
        || one_thread().block_on(handler.instrument(info_span!("handler"))),
        |run| assert!(run.first_finding()[1].starts_with("`read config` blocks its executor")),
    );
}

#[test]
fn under_run_async_a_span_knows_who_woke_it() {
    let program = || {
        let (send, receive) = tokio::sync::oneshot::channel();
        let consumer = async { receive.await.unwrap() }.instrument(info_span!("consumer"));
        let producer = async {
            tokio::time::sleep(ms(300)).await;
            send.send(()).unwrap();
        };
        let producer = producer.instrument(info_span!("producer"));
        let both = async { tokio::join!(current().run_async(consumer), producer) };
        one_thread().block_on(both);
    };
    check(program, |run| {
        assert_eq!(run.task_waits(), [["task consumer", "task producer"]]);
        assert!(run.state("producer", "suspended_seconds") > 0.2);
    });
}
