//! Programs whose threads wait for ever, and some that only look so. Each says `ready` by then.

use std::sync::{Barrier, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use instr_core::state;

use crate::wait_for_the_test;

static ACCOUNTS: [Mutex<u64>; 2] = [const { Mutex::new(100) }; 2];

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    thread::Builder::new().name(name.into()).spawn(work).unwrap()
}

#[state]
fn transfer(from: usize, to: usize) {
    static BOTH_LOCKED: Barrier = Barrier::new(2);
    let mut source = ACCOUNTS[from].lock().unwrap();
    BOTH_LOCKED.wait();
    *source -= 1;
    *ACCOUNTS[to].lock().unwrap() += 1;
}

fn spawn_transfers() -> [JoinHandle<()>; 2] {
    [spawn("alice", || transfer(0, 1)), spawn("bob", || transfer(1, 0))]
}

pub fn crossed_locks() {
    let threads = spawn_transfers();
    println!("ready");
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

/// The main thread runs on, and might hold both locks for all that the trace shows.
pub fn crossed_locks_beside_a_clock() {
    spawn_transfers();
    wait_for_the_test();
}

#[state]
fn relay(from: mpsc::Receiver<()>, to: mpsc::Sender<()>) {
    from.recv().unwrap();
    to.send(()).unwrap();
}

pub fn crossed_channels() {
    let ((to_ping, at_ping), (to_pong, at_pong)) = (mpsc::channel(), mpsc::channel());
    let ping = spawn("ping", move || relay(at_ping, to_pong));
    spawn("pong", move || relay(at_pong, to_ping));
    println!("ready");
    ping.join().unwrap();
}

#[state]
fn audit() {
    println!("{}", ACCOUNTS[0].lock().unwrap());
}

pub fn join_under_lock() {
    let _held = ACCOUNTS[0].lock().unwrap();
    let auditor = spawn("auditor", audit);
    println!("ready");
    auditor.join().unwrap();
}

/// All threads that have a row are blocked, but one that has recorded nothing will wake them.
pub fn idle_workers() {
    let (jobs, queue) = mpsc::channel();
    let (results, _kept) = mpsc::channel();
    let worker = spawn("worker", move || relay(queue, results));
    spawn("reader", move || {
        wait_for_the_test();
        jobs.send(()).unwrap();
    });
    worker.join().unwrap();
}

#[state]
fn slow_step() {
    thread::sleep(Duration::from_millis(200));
}

pub fn slow_steps() {
    (0..25).for_each(|_| slow_step());
}
