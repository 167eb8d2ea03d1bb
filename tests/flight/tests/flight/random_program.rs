//! A simulation that is drawn from a seed: messages, collectives, states, links and variables.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::thread;

use instr_core::{Container, ContainerType, EventType, LinkType, ProblemKind, SimClock};
use instr_core::{StateType, Tracer, VariableType, mpi_call, scope};
use instr_tests::Scratch;
use instr_tests::calls::{self, Group};

const RANKS: usize = 4;
const STEPS: usize = 6_000;

#[derive(ContainerType)]
pub struct Worker;

#[derive(Clone, Copy, StateType)]
enum Phase {
    Read,
    Solve,
}

#[derive(StateType)]
struct Job;

#[derive(EventType)]
pub struct Tick;

#[derive(VariableType)]
struct Load;

#[derive(LinkType)]
struct Steal;

#[mpi_call(state = "MPI_Send", message = id)]
fn send_numbered(dst: usize, bytes: u64, id: u64) {
    _ = (dst, bytes, id);
}

#[mpi_call(state = "MPI_Recv", message = id)]
fn receive_numbered(src: usize, id: u64) {
    _ = (src, id);
}

#[mpi_call(state = "MPI_Recv", src = ret.0, tag = ret.1)]
fn receive_from_any(status: (usize, i32)) -> (usize, i32) {
    status
}

/// A worker, with the depth of its phases and the keys of its jobs.
struct Hired(Container<Worker>, usize, Vec<u64>);

/// What a program that is drawn from a seed has begun so far.
struct Program<'a> {
    tracer: &'a Tracer,
    clock: &'a SimClock,
    seed: u64,
    /// Gives keys, requests and sizes, so that no two arrows are alike.
    serial: u64,
    workers: Vec<Hired>,
    links: Vec<u64>,
    /// The messages that are sent and not received: their two ranks, and their tag or their id.
    messages: VecDeque<(usize, usize, Result<i32, u64>)>,
    requests: Vec<(usize, u64)>,
    /// How many collectives each rank has called.
    collectives: [u64; RANKS],
    guards: Vec<Box<dyn Send>>,
}

impl Program<'_> {
    fn below(&mut self, end: usize) -> usize {
        self.seed = self
            .seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % end.max(1)
    }

    fn on(&self, rank: usize, call: impl FnOnce()) {
        self.tracer.rank(rank).run(call);
    }

    fn step(&mut self) {
        self.clock.advance(1.0);
        self.serial += 1;
        let (rank, peer, tag, serial) =
            (self.below(RANKS), self.below(RANKS), self.below(2) as i32, self.serial);
        match self.below(16) {
            0 | 1 if self.messages.len() < 30 => {
                self.on(rank, || calls::send(peer, tag, serial));
                self.messages.push_back((rank, peer, Ok(tag)));
            }
            2 if self.messages.len() < 30 => {
                self.on(rank, || calls::isend(peer, tag, serial, serial));
                self.messages.push_back((rank, peer, Ok(tag)));
                self.requests.push((rank, serial));
            }
            3 if self.messages.len() < 30 => {
                self.on(rank, || send_numbered(peer, serial, serial));
                self.messages.push_back((rank, peer, Err(serial)));
            }
            0..=6 => self.receive(),
            7 | 8 if self.requests.len() > 8 => self.complete(),
            9 if self.collectives[rank] < self.collectives.iter().min().unwrap() + 3 => {
                self.collective(rank)
            }
            10 if self.guards.len() < 3 => {
                let guard = self.tracer.rank(rank).run(|| scope!("guarded"));
                self.guards.push(Box::new(guard));
            }
            10 if self.below(8) == 0 => _ = self.guards.pop(),
            _ => self.work(),
        }
    }

    fn receive(&mut self) {
        let (index, serial) = (self.below(self.messages.len()), self.serial);
        let Some((from, to, tag)) = self.messages.remove(index) else { return };
        match (tag, self.below(3)) {
            (Err(id), _) => self.on(to, || receive_numbered(from, id)),
            (Ok(tag), 0) => self.on(to, || calls::recv(from, tag)),
            (Ok(tag), 1) => self.on(to, || _ = receive_from_any((from, tag))),
            (Ok(tag), _) => {
                self.on(to, || calls::irecv(from, tag, serial));
                self.requests.push((to, serial));
            }
        }
    }

    fn complete(&mut self) {
        let index = self.below(self.requests.len());
        let (rank, request) = self.requests.remove(index);
        self.on(rank, || calls::wait(request));
    }

    /// Members that are matched wrongly disagree on the root.
    fn collective(&mut self, rank: usize) {
        let (world, number) = (Group::world(RANKS), self.collectives[rank]);
        self.collectives[rank] += 1;
        if number % 3 == 0 {
            self.on(rank, || calls::ibcast(&world, number as usize % RANKS, 8, self.serial));
            self.requests.push((rank, self.serial));
        } else {
            self.on(rank, || calls::bcast(&world, number as usize % RANKS, 8));
        }
    }

    fn work(&mut self) {
        if self.workers.len() < 5 {
            self.workers.push(Hired(
                self.tracer.create(format!("worker-{}", self.serial)),
                0,
                Vec::new(),
            ));
        }
        let (index, choice, serial) = (self.below(self.workers.len()), self.below(40), self.serial);
        let Hired(worker, depth, jobs) = &mut self.workers[index];
        match choice {
            0 => self.workers.remove(index).0.destroy(),
            1..5 => (worker.push_state(Phase::Read), *depth += 1).0,
            5..10 if *depth > 0 => (worker.pop_state::<Phase>(), *depth -= 1).0,
            10 => (worker.set_state(Phase::Solve), *depth = 1).0,
            11..14 => (worker.start_state(Job, serial), jobs.push(serial)).0,
            14..18 if !jobs.is_empty() => worker.end_state::<Job>(jobs.remove(0)),
            18 => worker.set(Load, serial as f64),
            19..24 => worker.add(Load, 2.0),
            24..27 => worker.sub(Load, 1.0),
            27..31 => (worker.start_link(Steal, serial), self.links.push(serial)).0,
            31..36 if self.links.len() > 3 => worker.end_link(Steal, self.links.remove(choice % 3)),
            _ => worker.event(Tick),
        }
    }

    /// Ends all that must not be left open.
    fn finish(&mut self) {
        while !self.messages.is_empty() {
            self.receive();
        }
        for rank in 0..RANKS {
            while self.collectives[rank] < *self.collectives.iter().max().unwrap() {
                self.serial += 1;
                self.collective(rank);
            }
        }
        while !self.requests.is_empty() {
            self.complete();
        }
        let last: Container<Worker> = self.tracer.create("last");
        self.links.drain(..).for_each(|key| last.end_link(Steal, key));
        self.guards.clear();
    }
}

/// Runs the program of `seed` on threads that take turns. The first of them has few turns.
pub fn run(
    (seed, threads): (u64, usize),
    limit: Option<u64>,
    mut after_turn: impl FnMut(&Tracer, &Scratch),
) -> (Scratch, Vec<ProblemKind>) {
    let (folder, clock) = (Scratch::new(), SimClock::new());
    let builder = Tracer::builder().paje(folder.join("run.trace")).clock(clock.clone());
    let builder =
        limit.iter().fold(builder, |it, limit| it.option("tracing/keep-last", limit.to_string()));
    let tracer = builder.start().unwrap();
    (0..RANKS).for_each(|rank| _ = tracer.rank(rank));
    let (workers, links, messages, requests, collectives, guards) = Default::default();
    let mut program = Program {
        tracer: &tracer,
        clock: &clock,
        seed,
        serial: 0,
        workers,
        links,
        messages,
        requests,
        collectives,
        guards,
    };
    thread::scope(|scope| {
        let (give_back, returned) = mpsc::channel();
        let start = |_| {
            let ((give, turns), give_back) = (mpsc::channel::<Program<'_>>(), give_back.clone());
            scope.spawn(move || {
                for mut program in turns {
                    (0..20).for_each(|_| program.step());
                    give_back.send(program).unwrap();
                }
            });
            give
        };
        let threads = Vec::from_iter((0..threads).map(start));
        for _ in 0..STEPS / 20 {
            let turn = program.below(threads.len() * 30).div_ceil(30).min(threads.len() - 1);
            threads[turn].send(program).unwrap();
            program = returned.recv().unwrap();
            after_turn(&tracer, &folder);
        }
        program.finish();
    });
    let report = tracer.finish().unwrap();
    let found = report.problems().iter().chain(report.notes()).map(|it| it.kind());
    (folder, found.collect())
}
