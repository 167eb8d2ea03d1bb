//! Production lines on NeXosim. On each beat, every station takes a part from its buffer, works on
//! it, asks the inspectors, and then passes it on or scraps it.
//!
//! Run it with `cargo run -p instr-simulator-examples --bin factory -- [SEED] [THREADS]`. It prints
//! a line for each piece of work, and writes `factory.trace`. The lines that tracing adds end in
//! `// instr`.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use instr_core::{Container, ContainerType, SimClock, StateType, Tracer, VariableType, state}; // instr
use nexosim::model::{Context, Model, schedulable};
use nexosim::ports::{EventSinkReader, Output, Requestor, SinkState, event_queue};
use nexosim::simulation::{Mailbox, SimInit};
use nexosim::time::{Clock, MonotonicTime, SyncStatus};
use serde::{Deserialize, Serialize};

const LINES: usize = 4;
const STAGES: [&str; 3] = ["cut", "weld", "paint"];
const PARTS_PER_LINE: usize = 20;
// Work takes whole tenths of a beat, and the conveyor half of one. So no station has two things
// happen at one instant, whose order would be up to NeXosim's threads.
const BEAT: Duration = Duration::from_secs(1);
const CONVEYOR: Duration = Duration::from_millis(50);
// NeXosim wakes another thread only when a message has several receivers, and that thread only finds
// work if they take a while.
const INSPECTORS: usize = 3;
const READINGS: u32 = 5000;

/// How often a station asked the inspectors on one thread, and got the answer on another.
static THREAD_CHANGES: AtomicUsize = AtomicUsize::new(0);

#[derive(ContainerType)] // instr
struct Bench; // instr

#[derive(StateType)] // instr
struct Working; // instr

#[derive(VariableType)] // instr
struct Buffered; // instr

/// Moves the tracer's clock. NeXosim calls it on each step, before any model runs.
struct Follow(SimClock); // instr

impl Clock for Follow {
    fn synchronize(&mut self, time: MonotonicTime) -> SyncStatus {
        self.0.set(seconds(time)); // instr
        SyncStatus::Synchronized
    }
}

fn seconds(time: MonotonicTime) -> f64 {
    time.duration_since(MonotonicTime::EPOCH).as_secs_f64()
}

#[derive(Clone, Serialize, Deserialize)]
struct Part {
    /// How long each stage takes, in tenths of a beat.
    effort: [u32; STAGES.len()],
    /// How far off each stage leaves it, in millimetres.
    error: [f64; STAGES.len()],
}

#[derive(Serialize, Deserialize)]
struct Inspector {
    gauge: u64,
}

#[Model]
impl Inspector {
    /// Averages the readings of a noisy gauge. The noise comes from the part, since the order of
    /// the questions is up to the threads.
    async fn accepts(&mut self, error: f64) -> bool {
        let mut noise = fastrand::Rng::with_seed(error.to_bits() ^ self.gauge);
        let sum: f64 = (0..READINGS).map(|_| error + noise.f64() - 0.5).sum();
        sum / f64::from(READINGS) < 0.85
    }
}

#[derive(Serialize, Deserialize)]
struct Station {
    stage: usize,
    buffer: VecDeque<Part>,
    inspectors: Requestor<f64, bool>,
    next: Output<Part>,
    log: Output<String>,
    #[serde(skip)] // instr
    row: Container<Bench>, // instr
}

#[Model]
impl Station {
    #[nexosim(init)]
    async fn init(&mut self, context: &Context<Self>) {
        self.row.set(Buffered, self.buffer.len() as f64); // instr
        context.schedule_periodic_event(BEAT, BEAT, schedulable!(Self::begin), ()).unwrap();
    }

    fn convey(&mut self, part: Part, context: &Context<Self>) {
        context.schedule_event(CONVEYOR, schedulable!(Self::store), part).unwrap();
    }

    #[nexosim(schedulable)]
    fn store(&mut self, part: Part) {
        self.buffer.push_back(part);
        self.row.add(Buffered, 1.0); // instr
    }

    #[nexosim(schedulable)]
    fn begin(&mut self, (): (), context: &Context<Self>) {
        let Some(part) = self.buffer.pop_front() else { return };
        self.row.sub(Buffered, 1.0); // instr
        self.row.push_state(Working); // instr
        let work = BEAT / 10 * part.effort[self.stage];
        context.schedule_event(work, schedulable!(Self::finish), (part, context.time())).unwrap();
    }

    /// It may wake from an `await` on another thread, and `container` follows it there.
    #[nexosim(schedulable)]
    #[state(container = self.row)] // instr
    async fn finish(&mut self, work: (Part, MonotonicTime), context: &Context<Self>) {
        self.row.pop_state::<Working>(); // instr
        let (part, start, end) = (work.0, seconds(work.1), seconds(context.time()));
        let asked_on = thread::current().id();
        let is_accepted = self.inspectors.send(part.error[self.stage]).await.all(|accepts| accepts);
        THREAD_CHANGES.fetch_add((thread::current().id() != asked_on).into(), Relaxed);
        let verdict = if is_accepted {
            self.pass(part).await;
            "pass"
        } else {
            "scrap"
        };
        self.log.send(format!("{} {verdict} {start} {end}", context.path())).await;
    }

    #[state] // instr
    async fn pass(&mut self, part: Part) {
        self.next.send(part).await;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().collect();
    let builder = Tracer::builder().paje("factory.trace").env().args(&mut args); // instr
    let [seed, threads] =
        instr_simulator_examples::numbers(&args, "factory [SEED] [THREADS]", [1, 4]);
    let clock = SimClock::new(); // instr
    let tracer = builder.clock(clock.clone()).start()?; // instr

    let mut random = fastrand::Rng::with_seed(seed);
    let mut new_part =
        || Part { effort: STAGES.map(|_| random.u32(1..10)), error: STAGES.map(|_| random.f64()) };
    let mut factory = SimInit::with_num_threads(threads.try_into()?);
    factory = factory.with_tickless_clock(Follow(clock)); // instr
    let inspectors: [_; INSPECTORS] = std::array::from_fn(|_| Mailbox::new());
    let (log, mut logged) = event_queue(SinkState::Enabled);
    for line in 0..LINES {
        // From the end of the line, so that each station finds the next one there.
        let mut next = Output::new();
        for (stage, name) in STAGES.iter().enumerate().rev() {
            let (name, mailbox) = (format!("line{line}_{name}"), Mailbox::new());
            let stock = if stage == 0 { PARTS_PER_LINE } else { 0 };
            let mut station = Station {
                stage,
                buffer: (0..stock).map(|_| new_part()).collect(),
                inspectors: Requestor::new(),
                next: std::mem::take(&mut next),
                log: Output::new(),
                row: tracer.create(&name), // instr
            };
            for inspector in &inspectors {
                station.inspectors.connect(Inspector::accepts, inspector);
            }
            station.log.connect_sink(log.clone());
            next.connect(Station::convey, &mailbox);
            factory = factory.add_model(station, mailbox, &name);
        }
    }
    for (gauge, mailbox) in (0..).zip(inspectors) {
        factory = factory.add_model(Inspector { gauge }, mailbox, &format!("inspector{gauge}"));
    }
    let mut simulation = factory.init(MonotonicTime::EPOCH)?;
    simulation.step_until(BEAT * (PARTS_PER_LINE + STAGES.len()) as u32)?;

    let mut lines: Vec<String> = std::iter::from_fn(|| logged.try_read()).collect();
    lines.sort();
    println!("station verdict start end\n{}", lines.join("\n"));
    eprintln!("{}", tracer.finish()?); // instr
    eprintln!("changes of thread: {}", THREAD_CHANGES.load(Relaxed));
    Ok(())
}
