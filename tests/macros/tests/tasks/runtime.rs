//! Tasks that overlap, change threads and are cancelled.

use std::future::pending;
use std::sync::Arc;
use std::task::{Context, Waker};

use instr_core::{Container, ContainerType, SimClock, Tracer, current, scope, state};
use instr_tests::{PajeDump, Scratch};
use tokio::sync::{Barrier, oneshot};
use tokio::task::yield_now;

use crate::runtime;

#[derive(ContainerType)]
struct Server;

#[state]
async fn step() {
    yield_now().await;
}

/// All requests are under way at once.
#[state]
async fn request(all_begun: Arc<Barrier>) {
    all_begun.wait().await;
    let _steps = scope!("steps");
    for _ in 0..10 {
        step().await;
    }
}

#[test]
fn overlapping_tasks_get_lanes_that_pj_dump_accepts() {
    const TASKS: usize = 20;
    let scratch = Scratch::new();
    let tracer = Tracer::builder().paje(scratch.join("a.trace")).start().unwrap();
    runtime().block_on(tracer.create::<Server>("server").run_async(async {
        let all_begun = Arc::new(Barrier::new(TASKS));
        let spawn = |()| tokio::spawn(current().run_async(request(Arc::clone(&all_begun))));
        for task in [(); TASKS].map(spawn) {
            task.await.unwrap();
        }
    }));
    let report = tracer.finish().unwrap();
    assert!(report.problems().is_empty(), "{report}");

    let dump = PajeDump::of(scratch.join("a.trace"));
    let rows = dump.containers().into_iter().filter(|row| row.name.starts_with("server"));
    let rows: Vec<_> = rows.map(|row| dump.states_on(&row.name)).collect();
    assert_eq!(rows.len(), TASKS);
    for states in rows {
        let count = |name, depth| {
            states.iter().filter(|state| state.value == name && state.depth == depth).count()
        };
        let counts = (count("request", 0), count("steps", 1), count("step", 2), states.len());
        assert_eq!(counts, (1, 1, 10, 12));
    }
}

#[test]
fn interleaved_tasks_are_one_state_each() {
    #[state]
    async fn sleeper(clock: &SimClock) {
        for _ in 0..10 {
            let wake = clock.now() + 0.125;
            yield_now().await;
            clock.set(wake.max(clock.now()));
        }
    }
    let clock = SimClock::new();
    let both = async { tokio::join!(biased; sleeper(&clock), sleeper(&clock)) };
    let work =
        |tracer: &Tracer| runtime().block_on(tracer.create::<Server>("server").run_async(both));
    let (_, trace) = Tracer::builder().clock(clock.clone()).capture(work).unwrap();
    let [first, second] = trace.states() else { panic!("{:?}", trace.states()) };
    assert_ne!(first.container, second.container);
    for state in [first, second] {
        assert!(state.depth == 0 && state.start == 0.0 && state.end >= 1.25, "{state:?}");
    }
}

#[test]
fn a_future_keeps_its_container_on_another_thread_and_lends_it_to_nobody() {
    #[state]
    fn mark() {}
    #[state(container = server)]
    async fn travel(server: Container<Server>) {
        yield_now().await;
        mark();
    }
    let work = |tracer: &Tracer| {
        let mut future = Box::pin(travel(tracer.create("traveller")));
        for host in ["first", "second"] {
            let poll = || {
                let _ = future.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                mark();
            };
            std::thread::scope(|threads| {
                threads.spawn(|| tracer.create::<Server>(host).run(poll));
            });
        }
    };
    let ((), trace) = Tracer::builder().capture(work).unwrap();
    let states = trace.states().iter().map(|state| (&*state.name, &*state.container, state.depth));
    let expected = [
        ("travel", "traveller", 0),
        ("mark", "first", 0),
        ("mark", "traveller", 1),
        ("mark", "second", 0),
    ];
    assert_eq!(states.collect::<Vec<_>>(), expected);
}

#[test]
fn an_aborted_task_ends_its_states_then() {
    #[state]
    async fn outer(begun: oneshot::Sender<()>) {
        stuck(begun).await;
    }
    #[state]
    async fn stuck(begun: oneshot::Sender<()>) {
        begun.send(()).unwrap();
        pending::<()>().await;
    }
    let clock = SimClock::new();
    let abort = async {
        let (begun, has_begun) = oneshot::channel();
        let future = outer(begun);
        clock.set(1.0);
        let task = tokio::spawn(current().run_async(future));
        has_begun.await.unwrap();
        clock.set(2.0);
        task.abort();
        assert!(task.await.unwrap_err().is_cancelled());
        clock.set(3.0);
    };
    let work =
        |tracer: &Tracer| runtime().block_on(tracer.create::<Server>("server").run_async(abort));
    let ((), trace) = Tracer::builder().clock(clock.clone()).capture(work).unwrap();
    let states =
        trace.states().iter().map(|state| (&*state.name, state.depth, state.start, state.end));
    assert_eq!(states.collect::<Vec<_>>(), [("outer", 0, 1.0, 2.0), ("stuck", 1, 1.0, 2.0)]);
}
