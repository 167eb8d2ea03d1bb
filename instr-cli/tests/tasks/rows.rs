//! Whose time a task's time is.

use std::pin::pin;
use std::thread::sleep;

use instr_core::{ContainerType, Tracer, scope, state};
use instr_tests::draw_with_vite;

use crate::run::{check, number};
use crate::{ms, one_thread, pause, poll_on, two_workers};

#[state]
fn crunch() {
    sleep(ms(100));
}

#[state]
async fn request() {
    tokio::time::sleep(ms(300)).await;
}

fn ten_requests() {
    one_thread().block_on(async {
        for task in [(); 10].map(|()| tokio::spawn(request())) {
            task.await.unwrap();
        }
    });
}

#[test]
fn suspended_tasks_keep_no_thread_busy() {
    check(ten_requests, |run| {
        let [calls, total, own, suspended] =
            ["calls", "total_seconds", "self_seconds", "suspended_seconds"]
                .map(|key| run.state("request", key));
        assert!(calls == 10.0 && total >= 3.0 && own < 0.15, "{total}, {own}");
        assert!((own + suspended - total).abs() < 1e-6);
        assert!(run.state("request", "running_seconds") <= own);
        let tasks = run.row("tasks", "request");
        assert_eq!(["tasks", "polls", "wakeups"].map(|key| number(tasks, key)), [10.0, 20.0, 10.0]);
        assert_eq!(run.task_waits(), [[""; 2]; 0], "a timer is no task");
        let containers = run.rows("containers").iter().map(|row| &row["container"]);
        assert_eq!(Vec::from_iter(containers), ["main"]);
        assert!(number(&run.rows("containers")[0], "idle_seconds") > 0.1);
        draw_with_vite(run.scratch.join("a.trace"));
    });
}

#[test]
fn a_timer_that_ends_just_after_another_task_is_no_wait_for_that_task() {
    #[state]
    async fn timed(timer: tokio::sync::oneshot::Receiver<()>) {
        timer.await.unwrap();
    }
    // The future of `block_on` has no state, so it looks like the executor's own timers.
    let program = async {
        let timers = [(); 5].map(|()| {
            let (fire, timer) = tokio::sync::oneshot::channel();
            (fire, tokio::spawn(timed(timer)))
        });
        tokio::time::sleep(ms(50)).await;
        for (fire, task) in timers {
            fire.send(()).unwrap();
            task.await.unwrap();
        }
    };
    check(|| one_thread().block_on(program), |run| assert_eq!(run.task_waits(), [[""; 2]; 0]));
}

#[test]
fn a_worker_that_only_runs_the_timers_is_no_cause() {
    check(
        || two_workers().block_on(request()),
        |run| {
            assert_eq!(run.task_waits(), [[""; 2]; 0]);
            assert_eq!(run.summary["critical_path"]["states"][0]["state"], "request");
            let of_kind = |kind| run.rows("findings").iter().filter(move |it| it["kind"] == kind);
            assert_eq!(["idle", "delay"].map(|kind| of_kind(kind).count()), [1, 0]);
            let advice = of_kind("critical_path").next().unwrap()["sentence"].as_str().unwrap();
            assert!(advice.contains("hardly runs"), "{advice}");
            assert!(!run.summary["findings"].to_string().contains("splitting"));
        },
    );
}

#[test]
fn the_header_counts_what_the_report_does() {
    check(ten_requests, |run| {
        let journal = run.scratch.entries().into_iter().find(|it| it.ends_with(".journal"));
        for file in [&journal.unwrap(), "a.trace"] {
            let text = run.instr(&["summary", file]);
            assert!(text.lines().next().unwrap().ends_with(" containers, 10 states"), "{text}");
        }
    });
}

#[test]
fn a_window_cuts_suspended_time_too() {
    check(ten_requests, |run| {
        let from = number(&run.row("states", "request")["longest"], "end") - 0.1;
        let [from, to] = [from, from + 0.01].map(|time| format!("{time}s"));
        let text = run.instr(&["summary", "--json", "a.trace", "--from", &from, "--to", &to]);
        let row = &serde_json::from_str::<serde_json::Value>(&text).unwrap()["states"][0];
        assert!(number(row, "self_seconds") <= 0.011 && number(row, "suspended_seconds") > 0.0);
    });
}

#[test]
fn work_counts_for_the_thread_that_does_it() {
    #[state]
    async fn moving() {
        let _held = scope!("held");
        pause().await;
        crunch();
    }
    let program = || {
        let mut future = pin!(moving());
        poll_on("A", future.as_mut());
        poll_on("B", future);
    };
    check(program, |run| {
        assert_eq!(run.call_tree(), [("moving", 0.0), ("held", 1.0), ("crunch", 2.0)]);
        assert_eq!(run.state("moving", "calls"), 1.0);
        assert_eq!(run.row("states", "crunch")["longest"]["container"], "B");
        let thread = run.rows("containers").iter().find(|row| row["container"] == "B").unwrap();
        assert!(number(thread, "blocked_seconds") >= 0.09, "{thread}");
    });
}

#[test]
fn a_parent_has_its_own_time_while_its_children_are_suspended() {
    #[state]
    async fn child() {
        tokio::task::yield_now().await;
    }
    #[state]
    async fn parent() {
        tokio::join!(biased; child(), child(), async { sleep(ms(100)) });
    }
    check(
        || one_thread().block_on(parent()),
        |run| {
            assert!(run.state("parent", "self_seconds") >= 0.1);
            assert!(run.state("child", "suspended_seconds") >= 0.2);
            assert_eq!(run.rows("tasks").len(), 1);
            let own = run.state("parent", "self_seconds") + run.state("child", "self_seconds");
            assert!((own - number(run.row("tasks", "parent"), "poll_seconds")).abs() < 1e-6);
        },
    );
}

#[test]
fn a_container_of_the_program_keeps_its_tasks() {
    #[derive(ContainerType)]
    struct Server;

    instr_tests::in_own_process("", || {
        let scratch = instr_tests::Scratch::new();
        let builder = Tracer::builder().paje(scratch.join("a.trace"));
        let tracer = builder.option("tracing/waits", "yes").start().unwrap();
        let (server, runtime) = (tracer.create::<Server>("server"), two_workers());
        for task in [(); 3].map(|()| runtime.spawn(server.run_async(request()))) {
            runtime.block_on(task).unwrap();
        }
        assert!(tracer.finish().unwrap().problems().is_empty());
        let mut run = crate::run::Run { scratch, summary: serde_json::Value::Null };
        run.summary = serde_json::from_str(&run.instr(&["summary", "--json", "a.trace"])).unwrap();
        assert!(run.dump().states().iter().all(|state| state.container.starts_with("server")));
        assert!(run.state("request", "suspended_seconds") > run.state("request", "self_seconds"));
        assert_eq!(number(run.row("tasks", "request"), "wakeups"), 3.0);
        let blocked = number(&run.rows("containers")[0], "blocked_seconds");
        assert!(blocked < 0.1, "the idle time of the workers is not the server's: {blocked}");
    });
}

#[test]
fn tasks_that_are_cancelled_or_never_end_add_up() {
    #[state]
    async fn step(number: u32) {
        for _ in 0..number % 3 {
            tokio::task::yield_now().await;
        }
    }
    #[state]
    async fn endless() {
        for number in 0.. {
            tokio::select! { () = step(number) => {}, () = step(number + 1) => {} }
            tokio::time::sleep(ms(1)).await;
        }
    }
    let program = || {
        let runtime = two_workers();
        let tasks = [(); 20].map(|()| runtime.spawn(endless()));
        sleep(ms(50));
        tasks[..10].iter().for_each(|task| task.abort());
        sleep(ms(50));
        std::mem::forget(runtime);
    };
    check(program, |run| {
        let own: f64 = run.rows("states").iter().map(|row| number(row, "self_seconds")).sum();
        assert!(own <= 2.0 * number(&run.summary, "seconds"), "two workers ran for {own} s");
        assert_eq!(number(run.row("tasks", "endless"), "tasks"), run.state("endless", "calls"));
    });
}
