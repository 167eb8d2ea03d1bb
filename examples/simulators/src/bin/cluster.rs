//! A cluster scheduler on simcore. Jobs wait in one queue, and go to the host with most free cores.
//!
//! Run it with `cargo run -p instr-simulator-examples --bin cluster -- [SEED]`. It prints a line
//! for each job, and writes `cluster.trace`. The lines that tracing adds end in `// instr`.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use instr_core::platform::{Actor, Category, Host, Task, TaskState}; // instr
use instr_core::{Container, LinkType, SimClock, Tracer, VariableType}; // instr
use serde::Serialize;
use simcore::{Event, EventHandler, Id, Simulation, SimulationContext, cast};

/// Each host's name, flop/s per core, and cores.
const HOSTS: [(&str, f64, u32); 3] = [("small", 1e9, 2), ("fast", 2e9, 2), ("wide", 1e9, 4)];
const KINDS: [&str; 2] = ["render", "train"];
const JOBS: u32 = 24;
/// Seconds between the scheduler and a host.
const LATENCY: f64 = 0.25;

#[derive(LinkType)] // instr
struct Dispatch; // instr

#[derive(VariableType)] // instr
struct Waiting; // instr

#[derive(Clone, Serialize)]
struct Job {
    id: u32,
    /// An index into `KINDS`.
    kind: usize,
    cores: u32,
    flops: f64,
}

/// From a user to the scheduler, and from there to a host.
#[derive(Clone, Serialize)]
struct Run {
    job: Job,
}

/// From a host to the scheduler.
#[derive(Clone, Serialize)]
struct Freed {
    cores: u32,
}

struct Scheduler {
    context: SimulationContext,
    queue: VecDeque<Job>,
    free_cores: BTreeMap<Id, u32>,
    row: Container<Actor>, // instr
}

impl Scheduler {
    /// Starts jobs in the order of their arrival, until one doesn't fit.
    fn dispatch(&mut self) {
        while let Some(job) = self.queue.front()
            && let Some((&host, free)) = self.free_cores.iter_mut().max_by_key(|(_, free)| **free)
            && job.cores <= *free
        {
            *free -= job.cores;
            let event = self.context.emit(Run { job: job.clone() }, host, LATENCY);
            self.row.at(self.context.time()).start_link(Dispatch, event); // instr
            self.queue.pop_front();
        }
    }
}

impl EventHandler for Scheduler {
    fn on(&mut self, event: Event) {
        cast!(match event.data {
            Run { job } => {
                self.queue.push_back(job);
            }
            Freed { cores } => {
                *self.free_cores.entry(event.src).or_default() += cores;
            }
        });
        self.dispatch();
        self.row.at(self.context.time()).set(Waiting, self.queue.len() as f64); // instr
    }
}

struct Machine {
    context: SimulationContext,
    speed: f64,
    row: Container<Host>,      // instr
    categories: [Category; 2], // instr
}

impl EventHandler for Machine {
    fn on(&mut self, event: Event) {
        let Run { job } = event.data.downcast_ref().expect("a host receives only jobs");
        let rate = self.speed * f64::from(job.cores);
        let (start, seconds) = (event.time, job.flops / rate);
        let (name, end) = (format!("job-{}", job.id), start + seconds);
        self.context.emit(Freed { cores: job.cores }, event.src, seconds + LATENCY);
        println!("{name} {} {} {} {start} {end}", self.context.name(), KINDS[job.kind], job.flops);

        let task = self.row.at(start).create::<Task>(name); // instr
        task.at(start).end_link(Dispatch, event.id); // instr
        task.at(start).set_state(TaskState::Execute); // instr
        task.at(end).destroy(); // instr
        self.row.at(start).usage(rate, &self.categories[job.kind]).end_at(end); // instr
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().collect();
    let builder = Tracer::builder().paje("cluster.trace").env().args(&mut args); // instr
    let [seed] = instr_simulator_examples::numbers(&args, "cluster [SEED]", [1]);
    let tracer = builder.clock(SimClock::new()).start()?; // instr
    let zone = tracer.zone("cluster"); // instr
    let categories = [tracer.category("render", "#d62728"), tracer.category("train", "#1f77b4")]; // instr

    let mut simulation = Simulation::new(seed);
    let mut free_cores = BTreeMap::new();
    for (name, speed, cores) in HOSTS {
        let machine = Machine {
            context: simulation.create_context(name),
            speed,
            row: zone.host(name, speed, cores), // instr
            categories: categories.clone(),     // instr
        };
        free_cores.insert(simulation.add_handler(name, Rc::new(RefCell::new(machine))), cores);
    }
    let scheduler = Scheduler {
        context: simulation.create_context("scheduler"),
        queue: VecDeque::new(),
        free_cores,
        row: tracer.create("scheduler"), // instr
    };
    let scheduler = simulation.add_handler("scheduler", Rc::new(RefCell::new(scheduler)));

    let users = simulation.create_context("users");
    for id in 0..JOBS {
        let (kind, cores) = (users.gen_range(0..KINDS.len()), users.gen_range(1..=2));
        let job = Job { id, kind, cores, flops: f64::from(users.gen_range(4..20)) * 1e9 };
        users.emit(Run { job }, scheduler, users.gen_range(0.0..20.0));
    }
    println!("job host kind flops start end");
    simulation.step_until_no_events();
    eprintln!("{}", tracer.finish()?); // instr
    Ok(())
}
