//! Starts, fills and finishes a trace inside madsim, which lets no thread be started.
//!
//! Run `cargo test` in this workspace's folder. The traces go to `TRACE_FOLDER`, or to `target/tmp`.

use std::path::PathBuf;
use std::time::Duration;

use instr_core::{Builder, Container, ContainerType, EventType, SimClock, Tracer, state};
use madsim::rand::{Rng, thread_rng};
use madsim::runtime::{self, Handle};
use madsim::time::{Instant, sleep};

const NODES: [&str; 2] = ["a", "b"];
const NAPS: u64 = 10;
/// Enough for the journal to take several blocks.
const PROBES_PER_NAP: u64 = 1000;

#[derive(ContainerType)]
struct Node;

#[derive(EventType)]
struct Probe;

#[state]
async fn watch(row: Container<Node>, clock: SimClock, epoch: Instant) {
    for _ in 0..NAPS {
        nap(&clock, epoch).await;
        (0..PROBES_PER_NAP).for_each(|_| row.event(Probe));
    }
}

#[state]
async fn nap(clock: &SimClock, epoch: Instant) {
    let micros = thread_rng().gen_range(10_000..15_000);
    sleep(Duration::from_micros(micros)).await;
    clock.set(epoch.elapsed().as_secs_f64());
}

async fn record(builder: Builder, clock: SimClock, file: &str) {
    let folder = std::env::var_os("TRACE_FOLDER").unwrap_or(env!("CARGO_TARGET_TMPDIR").into());
    let tracer = builder.paje(PathBuf::from(folder).join(file)).start().unwrap();
    let epoch = Instant::now();
    let tasks = NODES.map(|name| {
        let (node, row) = (Handle::current().create_node().name(name).build(), tracer.create(name));
        node.spawn(row.run_async(watch(row.clone(), clock.clone(), epoch)))
    });
    for task in tasks {
        task.await.unwrap();
        tracer.flush().unwrap();
    }

    let report = tracer.finish().unwrap();
    assert!(report.problems().is_empty(), "{report}");
    let nodes = NODES.len() as u64;
    assert_eq!(report.counts().states, nodes * (1 + NAPS));
    assert_eq!(report.counts().events, nodes * NAPS * PROBES_PER_NAP);
}

// `runtime::Builder::from_env().run` is what `#[madsim::test]` expands to. Calling it spares the
// build of madsim's macros.

#[test]
fn a_trace_in_simulated_time_is_complete() {
    runtime::Builder::from_env().run(|| {
        let clock = SimClock::new();
        record(Tracer::builder().clock(clock.clone()), clock, "simulated.trace")
    });
}

/// madsim replaces the system's clock, so a tracer that waited for time to pass would hang.
#[test]
fn a_trace_on_the_default_clock_is_complete() {
    runtime::Builder::from_env().run(|| record(Tracer::builder(), SimClock::new(), "real.trace"));
}

/// This is why the others show that a tracer starts no thread.
#[test]
#[should_panic]
fn starting_a_thread_panics() {
    runtime::Builder::from_env().run(|| async { drop(std::thread::spawn(|| ())) });
}
