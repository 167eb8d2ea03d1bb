//! Runs that use every kind of record that a program without MPI has, from which the journals in
//! `instr-cli/tests/survival/version-1` were made.
#![allow(unused_variables, reason = "only the attributes read the parameters")]

use std::future::{Future, poll_fn};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use instr_core::mpi::Communicator;
use instr_core::platform::{Actor, ActorState, Host};
use instr_core::{
    Action, ContainerType, EventType, Extra, LinkType, SimClock, StateType, Tracer, VariableType,
    mpi_call, state,
};

#[derive(ContainerType)]
struct Worker;

#[derive(StateType)]
#[instr(on = Worker)]
enum Phase {
    #[instr(color = "#d62728")]
    Assemble,
    Solve,
}

#[derive(EventType)]
struct Timeout;

#[derive(VariableType)]
struct Queue;

#[derive(LinkType)]
#[instr(from = Worker, to = Worker)]
struct Steal;

#[derive(Extra)]
struct Details {
    unsigned: u64,
    signed: i32,
    single: f32,
    double: f64,
    text: String,
    absent: Option<u8>,
}

#[derive(Action)]
struct Checkpoint {
    bytes: usize,
}

/// An id, and the world ranks of the members.
struct Group(u64, [usize; 2]);

impl Communicator for Group {
    fn id(&self) -> u64 {
        self.0
    }

    fn size(&self) -> usize {
        2
    }

    fn world_rank(&self, local: usize) -> usize {
        self.1[local]
    }
}

macro_rules! calls {
    ($($name:ident $parameters:tt = ($($key:tt)*);)*) => {$(
        #[mpi_call($($key)*)]
        fn $name $parameters {}
    )*};
}

calls! {
    isend(dst: usize, tag: i32, bytes: u64, request: u64) = (state = "MPI_Isend");
    send_unsized(dst: usize) = (state = "MPI_Send");
    send_nothing() = (state = "MPI_Send", dst = 0, bytes = 8, when = false);
    recv(src: Option<usize>, tag: i32) = (state = "MPI_Recv");
    sendrecv(dst: usize, src: usize, tag: i32, recv_tag: i32, bytes: u64) = (state = "MPI_Sendrecv");
    wait(request: u64) = (state = "MPI_Wait");
    dup(comm: &Group, new_comm: Option<&Group>) = (state = "MPI_Comm_dup");
    alltoallv(comm: &Group, bytes_to: &[u64]) = (state = "MPI_Alltoallv");
    compute(flops: f64) = (op = "compute");
    sleep(seconds: f64) = (op = "sleep");
    save(bytes: usize) = (action = Checkpoint { bytes });
}

#[mpi_call(state = "MPI_Bcast")]
fn bcast(root: usize, bytes: u64, inside: impl FnOnce()) {
    inside();
}

#[mpi_call(state = "MPI_Recv")]
fn recv_empty(src: usize, inside: impl FnOnce()) -> Option<()> {
    inside();
    None
}

#[mpi_call(state = "MPI_Send")]
fn send_failing(dst: usize, bytes: u64) -> Result<(), ()> {
    Err(())
}

#[state(Phase::Solve, extra = details())]
fn solve(tick: &dyn Fn()) {
    tick();
}

fn details() -> Details {
    let text = "né ".repeat(80);
    Details { unsigned: u64::MAX, signed: -7, single: 0.1, double: 1e-20, text, absent: None }
}

#[state(extra = Details { text: "x".repeat(200_000), ..details() })]
fn bulky(tick: &dyn Fn()) {
    tick();
}

#[state]
fn plain(tick: &dyn Fn()) {
    tick();
}

#[state]
async fn task(tick: &dyn Fn()) {
    let mut is_due = false;
    poll_fn(|_| if std::mem::replace(&mut is_due, true) { Poll::Ready(()) } else { Poll::Pending })
        .await;
    plain(tick);
}

/// Records on a simulated clock or on the real one, and returns the tracer with a state still open.
pub fn record(is_simulated: bool) -> Tracer {
    let (clock, builder) = (SimClock::new(), Tracer::builder().paje("run.trace").ti("run.ti"));
    let builder = if is_simulated { builder.clock(clock.clone()) } else { builder };
    let tracer = builder.option("tracing/keep-journal", "yes").start().unwrap();
    let tick = &|| clock.advance(0.25);
    containers(&tracer, tick);
    tracer.flush().unwrap();
    platform(&tracer, tick);
    std::thread::scope(|scope| {
        for rank in 0..2 {
            let (row, clock) = (tracer.rank(rank), &clock);
            scope
                .spawn(move || row.run(|| messages(rank, &|| clock.advance(0.25))))
                .join()
                .unwrap();
        }
    });
    tracer
}

/// Shows inner operations, and then records more than a file of 2 MiB holds.
pub fn overflow() -> Tracer {
    let (clock, builder) = (SimClock::new(), Tracer::builder().paje("run.trace").ti("run.ti"));
    let builder = builder.clock(clock.clone()).option("tracing/smpi/internals", "yes");
    let tracer = builder.option("tracing/keep-journal", "yes").start().unwrap();
    let tick = &|| clock.advance(0.25);
    let [first, second] = [0, 1].map(|rank| tracer.rank(rank));
    first.run(|| bcast(0, 64, || _ = (isend(1, 1, 64, 1), tick(), wait(1))));
    second.run(|| bcast(0, 64, || recv(Some(0), 1)));
    second.run(|| recv_empty(0, || sleep(1.0)));
    first.run(|| isend(1, 2, 8, 1));
    second.run(|| (0..12).for_each(|_| bulky(tick)));
    first.run(|| wait(1));
    second.run(|| recv(Some(0), 2));
    tracer
}

fn containers(tracer: &Tracer, tick: &dyn Fn()) {
    let [a, b] = ["a", "b"].map(|name| tracer.create::<Worker>(name));
    a.run(|| {
        solve(tick);
        (0..3).for_each(|_| plain(tick));
        let mut tasks = [pin!(task(tick)), pin!(task(tick))];
        for index in [0, 1, 0, 1] {
            _ = tasks[index].as_mut().poll(&mut Context::from_waker(Waker::noop()));
        }
        tracer.pause();
        plain(tick);
        tracer.resume();
    });
    let steps: [&dyn Fn(); 12] = [
        &|| b.set_state(Phase::Assemble),
        &|| b.push_state(Phase::Solve),
        &|| b.pop_state::<Phase>(),
        &|| b.reset_state::<Phase>(),
        &|| b.set(Queue, 3.0),
        &|| b.add(Queue, 2.0),
        &|| b.sub(Queue, 0.5),
        &|| a.start_link(Steal, 1),
        &|| b.end_link(Steal, 1),
        &|| b.event(Timeout),
        &|| b.destroy(),
        &|| a.push_state(Phase::Assemble),
    ];
    steps.iter().for_each(|step| _ = (step(), tick()));
    // Two mistakes: a time that goes back, and one that leaves no record.
    a.at(-1.0).event(Timeout);
    tracer.declare_mark("phase", "last", "no colour");
}

fn platform(tracer: &Tracer, tick: &dyn Fn()) {
    let zone = tracer.zone("zone");
    let hosts = ["here", "there"].map(|name| zone.host(name, 1e9, 4));
    let wire = zone.link("wire", 1.25e8, 1e-4);
    hosts.iter().for_each(|host| wire.connect(host));
    hosts[0].add(&tracer.variable::<Host>("jobs", "#1f77b4"), 1.0);
    let job = hosts[0].create::<Actor>("job");
    job.set_state(ActorState::Execute);
    let usage = hosts[0].usage(1e9, &tracer.category("render", "#d62728"));
    tick();
    usage.end();
    tracer.mark("phase", "last");
    job.migrate(&hosts[1]);
    tick();
}

fn messages(rank: usize, tick: &dyn Fn()) {
    let (peer, world, reversed) = (1 - rank, Group(0, [0, 1]), Group(5, [1, 0]));
    compute(1e6);
    isend(peer, 7, 1024, 1);
    tick();
    wait(1);
    sendrecv(peer, peer, 8 + rank as i32, 9 - rank as i32, 16);
    recv(None, 7);
    dup(&world, Some(&reversed));
    alltoallv(&reversed, &[10, 20]);
    bcast(0, 64, || compute(1.0));
    recv_empty(peer, || sleep(1.0));
    _ = send_failing(peer, 8);
    send_nothing();
    sleep(0.5);
    save(4096);
    match rank {
        0 => send_unsized(1),
        _ => recv(Some(0), 0),
    }
}
