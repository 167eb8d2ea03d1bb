//! Programs with two busy threads, for predictions: `what_if PROGRAM ROUNDS FACTOR [exact]`.
//!
//! Each makes one of its states `FACTOR` times as fast, and prints its seconds. A unit of work is
//! some arithmetic, or with `exact`, 0.1 ms of CPU time however busy the machine is.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::sync::{Barrier, Mutex, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use instr_core::{scope, state};
use rayon::prelude::*;

static IS_EXACT: OnceLock<bool> = OnceLock::new();

fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place to write to.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
}

fn compute(units: f64) {
    if IS_EXACT.get() == Some(&true) {
        let end = cpu_seconds() + units * 1e-4;
        while cpu_seconds() < end {}
    } else {
        let step = |it: u64, _| (it ^ it >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        black_box((0..(units * 60_000.0) as u64).fold(black_box(1), step));
    }
}

macro_rules! work {
    ($name:literal, $units:expr) => {{
        let _state = scope!($name);
        compute($units);
    }};
}

/// `parse` is the bottleneck until it is twice as fast.
fn pipeline(rounds: u32, factor: f64) {
    let (sender, receiver) = mpsc::sync_channel(4);
    let consumer = thread::spawn(move || receiver.iter().for_each(|()| work!("store", 50.0)));
    for _ in 0..rounds {
        work!("parse", 100.0 / factor);
        sender.send(()).unwrap();
    }
    drop(sender);
    consumer.join().unwrap();
}

/// Each thread is the slower one in one phase of two, the first until `assemble` is faster.
fn phases(rounds: u32, factor: f64) {
    let barrier = Barrier::new(2);
    let run = |first: &(dyn Fn() + Sync), second: f64| {
        for _ in 0..rounds {
            first();
            barrier.wait();
            work!("solve", second);
            barrier.wait();
        }
    };
    thread::scope(|threads| {
        threads.spawn(|| run(&|| work!("assemble", 60.0 / factor), 10.0));
        threads.spawn(|| run(&|| work!("check", 30.0), 40.0));
    });
}

/// The lock is the bottleneck until `update` is shorter than `prepare`.
fn convoy(rounds: u32, factor: f64) {
    let lock = Mutex::new(());
    let run = || {
        for _ in 0..rounds {
            work!("prepare", 25.0);
            let _held = lock.lock().unwrap();
            work!("update", 40.0 / factor);
            work!("log", 10.0);
        }
    };
    thread::scope(|threads| [(); 2].map(|()| drop(threads.spawn(run))));
}

/// The main thread never waits for its helper, until `render` is faster.
fn fork_join(rounds: u32, factor: f64) {
    for _ in 0..rounds {
        work!("plan", 20.0);
        thread::scope(|threads| {
            threads.spawn(|| work!("encode", 40.0));
            work!("render", 80.0 / factor);
        });
    }
}

/// A serial section and a parallel loop.
fn pool(rounds: u32, factor: f64) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for _ in 0..rounds.div_ceil(8) {
        work!("load", 200.0);
        pool.install(|| {
            (0..64).into_par_iter().with_max_len(1).for_each(|_| work!("transform", 20.0 / factor))
        });
    }
}

/// A second thread only reports progress now and then.
fn heartbeat(rounds: u32, factor: f64) {
    let (running, stopped) = mpsc::channel::<()>();
    let monitor = thread::spawn(move || {
        while stopped.recv_timeout(Duration::from_millis(30))
            == Err(mpsc::RecvTimeoutError::Timeout)
        {}
    });
    (0..rounds).for_each(|_| work!("search", 100.0 / factor));
    drop(running);
    monitor.join().unwrap();
}

#[state]
async fn pause() {
    tokio::time::sleep(Duration::from_millis(5)).await;
}

#[state]
async fn produce(rounds: u32, factor: f64, sender: tokio::sync::mpsc::Sender<()>) {
    for _ in 0..rounds {
        work!("fetch", 60.0 / factor);
        sender.send(()).await.unwrap();
        pause().await;
    }
}

#[state]
async fn consume(mut receiver: tokio::sync::mpsc::Receiver<()>) {
    while receiver.recv().await.is_some() {
        work!("reply", 20.0);
    }
}

/// One task works while the other sleeps.
fn tasks(rounds: u32, factor: f64) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (sender, receiver) = tokio::sync::mpsc::channel(1);
    let consumer = runtime.spawn(consume(receiver));
    runtime.block_on(produce(rounds, factor, sender));
    runtime.block_on(consumer).unwrap();
}

#[instr_core::main(paje = "run.trace")]
fn main() {
    let arguments = Vec::from_iter(std::env::args());
    IS_EXACT.get_or_init(|| arguments.len() > 4);
    let program = match arguments[1].as_str() {
        "pipeline" => pipeline,
        "phases" => phases,
        "convoy" => convoy,
        "fork_join" => fork_join,
        "pool" => pool,
        "heartbeat" => heartbeat,
        "tasks" => tasks,
        other => panic!("there is no program `{other}`"),
    };
    let start = Instant::now();
    program(arguments[2].parse().unwrap(), arguments[3].parse().unwrap());
    println!("{}", start.elapsed().as_secs_f64());
}
