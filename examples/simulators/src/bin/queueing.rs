//! A closed queueing network, simulated with a plain event loop.
//!
//! Each client thinks, sends a request through three servers in turn, and thinks again. A server
//! takes one request at a time, first come, first served. All times are exponential, so mean value
//! analysis gives the network's throughput and response times exactly.
//!
//! `instr summary queueing.trace` names the server that the clients wait for.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Duration;

use instr_core::{Container, ContainerType, SimClock, StateType, Tracer, WaitGuard, fields}; // instr
use instr_simulator_examples::numbers;

const USAGE: &str = "queueing [SEED [REQUESTS [WEB_MS [CACHE_MS [DATABASE_MS]]]]]";
const CLIENTS: usize = 8;
const THINK_TIME: Duration = Duration::from_millis(100);

#[derive(ContainerType)] // instr
struct Client; // instr
#[derive(ContainerType)] // instr
struct Server; // instr
#[derive(ContainerType)] // instr
struct Queue; // instr

#[derive(StateType)] // instr
#[rustfmt::skip] // instr
enum Activity { Think, Serve, Queued } // instr

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Request { client: usize },
    Served { station: usize },
}

struct Station {
    name: &'static str,
    service_time: Duration,
    /// The first is being served.
    clients: VecDeque<usize>,
    served: u64,
    server: Container<Server>, // instr
    queue: Container<Queue>,   // instr
    idle: Option<WaitGuard>,   // instr
}

struct Network {
    now: Duration,
    events: BinaryHeap<Reverse<(Duration, Event)>>,
    random: fastrand::Rng,
    stations: [Station; 3],
    requests_left: u64,
    clients: [Container<Client>; CLIENTS], // instr
    waits: [Option<WaitGuard>; CLIENTS],   // instr
}

/// What an idle server waits on. A client waits on its own number.
fn request_key(station: usize) -> u64 {
    (CLIENTS + station) as u64 // instr
}

impl Network {
    fn schedule(&mut self, mean: Duration, event: Event) {
        let delay = mean.mul_f64(-(1.0 - self.random.f64()).ln());
        self.events.push(Reverse((self.now + delay, event)));
    }

    fn think(&mut self, client: usize) {
        if self.requests_left > 0 {
            self.requests_left -= 1;
            self.clients[client].push_state(Activity::Think); // instr
            self.schedule(THINK_TIME, Event::Request { client });
        }
    }

    fn arrive(&mut self, client: usize, station: usize) {
        let (at, key) = (&mut self.stations[station], client as u64);
        self.waits[client] = Some(self.clients[client].wait(at.name, key)); // instr
        at.queue.with(fields!(client)).start_state(Activity::Queued, key); // instr
        at.clients.push_back(client);
        if at.clients.len() == 1 {
            self.clients[client].wake(request_key(station)); // instr
            at.idle = None; // instr
            self.serve_next(station);
        }
    }

    fn serve_next(&mut self, station: usize) {
        let at = &mut self.stations[station];
        let Some(&client) = at.clients.front() else {
            at.idle = Some(at.server.wait("request", request_key(station))); // instr
            return;
        };
        at.queue.end_state::<Activity>(client as u64); // instr
        at.server.with(fields!(client)).push_state(Activity::Serve); // instr
        let mean = at.service_time;
        self.schedule(mean, Event::Served { station });
    }

    fn depart(&mut self, station: usize) {
        let at = &mut self.stations[station];
        let Some(client) = at.clients.pop_front() else { return };
        at.served += 1;
        at.server.pop_state::<Activity>(); // instr
        at.server.wake(client as u64); // instr
        self.waits[client] = None; // instr
        self.serve_next(station);
        match station + 1 {
            next if next < self.stations.len() => self.arrive(client, next),
            _ => self.think(client),
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Request { client } => {
                self.clients[client].pop_state::<Activity>(); // instr
                self.arrive(client, 0);
            }
            Event::Served { station } => self.depart(station),
        }
    }
}

fn main() -> Result<(), instr_core::Error> {
    let mut args: Vec<String> = std::env::args().collect();
    let clock = SimClock::new(); // instr
    let builder = Tracer::builder().clock(clock.clone()).paje("queueing.trace"); // instr
    let builder = builder.env().args(&mut args); // instr
    let [seed, requests, web, cache, database] = numbers(&args, USAGE, [1, 200, 5, 2, 20]);
    let tracer = builder.start()?; // instr

    let station = |(name, milliseconds)| Station {
        name,
        service_time: Duration::from_millis(milliseconds),
        clients: VecDeque::new(),
        served: 0,
        server: tracer.create(name),                   // instr
        queue: tracer.create(format!("{name}-queue")), // instr
        idle: None,                                    // instr
    };
    let mut network = Network {
        now: Duration::ZERO,
        events: BinaryHeap::new(),
        random: fastrand::Rng::with_seed(seed),
        stations: [("web", web), ("cache", cache), ("database", database)].map(station),
        requests_left: requests,
        clients: std::array::from_fn(|index| tracer.create(format!("client-{index}"))), // instr
        waits: Default::default(),                                                      // instr
    };
    (0..network.stations.len()).for_each(|station| network.serve_next(station));
    (0..CLIENTS).for_each(|client| network.think(client));
    while let Some(Reverse((time, event))) = network.events.pop() {
        network.now = time;
        clock.set(time); // instr
        network.handle(event);
    }

    println!("server requests per_second");
    for Station { name, served, .. } in &network.stations {
        println!("{name} {served} {:.3}", *served as f64 / network.now.as_secs_f64());
    }
    eprintln!("{}", tracer.finish()?); // instr
    Ok(())
}
