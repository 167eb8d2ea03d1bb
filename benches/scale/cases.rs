//! Programs that are large in one way each.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use instr_core::{Builder, ContainerType, SimClock, Tracer, mpi_call, state};

pub struct Case {
    pub name: &'static str,
    pub what: &'static str,
    pub size: u64,
    pub has_ti: bool,
    pub run: fn(Builder, u64) -> (Tracer, Expected),
}

/// What the trace must hold.
pub struct Expected {
    pub states: u64,
    pub links: u64,
}

pub const CASES: [Case; 8] = [
    Case {
        name: "events",
        what: "Events, two for a state",
        size: 100_000_000,
        has_ti: false,
        run: events,
    },
    Case {
        name: "containers",
        what: "Containers, with a state each",
        size: 1_000_000,
        has_ti: false,
        run: containers,
    },
    Case {
        name: "threads",
        what: "Short-lived threads, with 100 states each",
        size: 10_000,
        has_ti: false,
        run: threads,
    },
    Case {
        name: "ranks",
        what: "TI ranks, in 10 rounds of a ring and an Allreduce",
        size: 10_000,
        has_ti: true,
        run: ranks,
    },
    Case {
        name: "nesting",
        what: "Depth of nesting, 100 times over",
        size: 10_000,
        has_ti: false,
        run: nesting,
    },
    Case {
        name: "irecv",
        what: "Messages with TI, while one `irecv` stays open",
        size: 2_000_000,
        has_ti: true,
        run: open_irecv,
    },
    Case {
        name: "tasks",
        what: "Tasks that overlap in one container",
        size: 100_000,
        has_ti: false,
        run: tasks,
    },
    Case {
        name: "unordered",
        what: "States of 1,000 containers, one container after the other",
        size: 10_000_000,
        has_ti: false,
        run: unordered,
    },
];

#[derive(ContainerType)]
struct Worker;

#[state]
pub fn work() {}

#[state]
fn descend(depth: u64) {
    if depth > 1 {
        descend(depth - 1);
    }
}

#[state]
async fn pause() {
    let mut has_paused = false;
    let once = |_: &mut Context<'_>| match std::mem::replace(&mut has_paused, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    };
    std::future::poll_fn(once).await;
}

#[mpi_call(state = "MPI_Send")]
pub fn send(dst: usize, tag: i32, bytes: u64) {}

#[mpi_call(state = "MPI_Recv")]
pub fn receive(src: usize, tag: i32) {}

#[mpi_call(state = "MPI_Irecv")]
fn start_receive(src: usize, tag: i32, request: u64) {}

#[mpi_call(state = "MPI_Wait")]
fn wait(request: u64) {}

#[mpi_call(state = "MPI_Allreduce")]
fn all_reduce(bytes: u64) {}

fn start(builder: Builder) -> Tracer {
    builder.start().expect("the tracer starts")
}

fn only_states(states: u64) -> Expected {
    Expected { states, links: 0 }
}

fn events(builder: Builder, events: u64) -> (Tracer, Expected) {
    let tracer = start(builder);
    tracer.rank(0).run(|| (0..events / 2).for_each(|_| work()));
    (tracer, only_states(events / 2))
}

fn containers(builder: Builder, containers: u64) -> (Tracer, Expected) {
    let tracer = start(builder);
    for number in 0..containers {
        tracer.create::<Worker>(format!("worker-{number}")).run(work);
    }
    (tracer, only_states(containers))
}

fn threads(builder: Builder, threads: u64) -> (Tracer, Expected) {
    let tracer = start(builder);
    for batch in 0..threads / 10 {
        std::thread::scope(|scope| {
            for number in batch * 10..(batch + 1) * 10 {
                let worker = tracer.create::<Worker>(format!("worker-{number}"));
                scope.spawn(move || worker.run(|| (0..100).for_each(|_| work())));
            }
        });
    }
    (tracer, only_states(threads * 100))
}

fn ranks(builder: Builder, ranks: u64) -> (Tracer, Expected) {
    const ROUNDS: u64 = 10;
    let (clock, size) = (SimClock::new(), ranks as usize);
    let tracer = start(builder.clock(clock.clone()));
    let on_all = |step: &dyn Fn(usize)| {
        (0..size).for_each(|rank| tracer.rank(rank).run(|| step(rank)));
        clock.advance(1e-3);
    };
    for _ in 0..ROUNDS {
        on_all(&|rank| send((rank + 1) % size, 0, 1024));
        on_all(&|rank| receive((rank + size - 1) % size, 0));
        on_all(&|_| all_reduce(8));
    }
    (tracer, Expected { states: 3 * ROUNDS * ranks, links: ROUNDS * ranks })
}

fn nesting(builder: Builder, depth: u64) -> (Tracer, Expected) {
    let tracer = start(builder);
    tracer.rank(0).run(|| (0..100).for_each(|_| descend(depth)));
    (tracer, only_states(100 * depth))
}

fn open_irecv(builder: Builder, messages: u64) -> (Tracer, Expected) {
    let tracer = start(builder);
    let [first, second] = [0, 1].map(|rank| tracer.rank(rank));
    second.run(|| start_receive(0, 1, 1));
    for _ in 0..messages {
        first.run(|| send(1, 0, 8));
        second.run(|| receive(0, 0));
    }
    first.run(|| send(1, 1, 8));
    second.run(|| wait(1));
    (tracer, Expected { states: 2 * messages + 3, links: messages + 1 })
}

fn tasks(builder: Builder, count: u64) -> (Tracer, Expected) {
    let tracer = start(builder);
    let worker = tracer.create::<Worker>("worker");
    let mut tasks: Vec<Pin<Box<_>>> =
        (0..count).map(|_| Box::pin(worker.run_async(pause()))).collect();
    while !tasks.is_empty() {
        tasks.retain_mut(|task| {
            task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending()
        });
    }
    (tracer, only_states(count))
}

fn unordered(builder: Builder, states: u64) -> (Tracer, Expected) {
    let clock = SimClock::new();
    let tracer = start(builder.clock(clock.clone()));
    for number in 0..1000 {
        clock.set(0.0);
        tracer.create::<Worker>(format!("worker-{number}")).run(|| {
            for _ in 0..states / 1000 {
                clock.advance(1e-3);
                work();
            }
        });
    }
    (tracer, only_states(states))
}
