//! Programs that each have one bottleneck, in the state `slow`.

use std::sync::{Barrier, Mutex, RwLock, mpsc};
use std::thread;

use instr_core::state;
use rayon::prelude::*;

use crate::{on_threads, sleep};

#[state]
pub fn slow(milliseconds: u64) {
    sleep(milliseconds);
}

#[state]
fn quick(milliseconds: u64) {
    sleep(milliseconds);
}

fn pool() -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap()
}

pub fn convoy() {
    let lock = Mutex::new(());
    on_threads(4, |_| {
        for _ in 0..5 {
            quick(2);
            let _held = lock.lock().unwrap();
            slow(30);
        }
    });
}

pub fn parking_lot_convoy() {
    let lock = parking_lot::Mutex::new(());
    on_threads(4, |_| {
        for _ in 0..5 {
            quick(2);
            let _held = lock.lock();
            slow(30);
        }
    });
}

pub fn full_channel() {
    let (sender, receiver) = mpsc::sync_channel(1);
    thread::scope(|scope| {
        scope.spawn(move || (0..15).map(|_| quick(1)).for_each(|()| sender.send(()).unwrap()));
        scope.spawn(move || receiver.iter().for_each(|()| slow(40)));
    });
}

pub fn slow_producer() {
    let (sender, receiver) = crossbeam_channel::unbounded();
    thread::scope(|scope| {
        scope.spawn(move || (0..15).map(|_| slow(40)).for_each(|()| sender.send(()).unwrap()));
        scope.spawn(move || receiver.iter().for_each(|()| quick(1)));
    });
}

pub fn serial_section() {
    let pool = pool();
    for _ in 0..3 {
        slow(300);
        pool.install(|| (0..8).into_par_iter().for_each(|_| quick(15)));
    }
}

#[state]
fn solve(pool: &rayon::ThreadPool) {
    pool.install(|| (0..1).into_par_iter().for_each(|_| slow(800)));
}

pub fn idle_pool() {
    solve(&pool());
}

/// The workers wait for the lock around the receiver, but only because there is no work.
pub fn shared_receiver() {
    let (sender, receiver) = mpsc::channel();
    let receiver = Mutex::new(receiver);
    thread::scope(|scope| {
        for _ in 0..4 {
            let next = || receiver.lock().unwrap().recv().ok();
            scope.spawn(move || std::iter::from_fn(next).for_each(|()| quick(1)));
        }
        (0..12).map(|_| slow(50)).for_each(move |()| sender.send(()).unwrap());
    });
}

pub fn on_new_thread(milliseconds: u64) {
    thread::spawn(move || slow(milliseconds)).join().unwrap();
}

/// The main thread does half of each step, and a new thread the other half.
pub fn helpers() {
    for _ in 0..5 {
        let helper = thread::spawn(|| slow(100));
        slow(100);
        helper.join().unwrap();
    }
}

pub fn uneven_join() {
    let threads = [600, 100, 100, 100].map(|length| thread::spawn(move || slow(length)));
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

pub fn uneven_barrier() {
    let barrier = Barrier::new(4);
    on_threads(4, |index| {
        for _ in 0..5 {
            slow(if index == 2 { 120 } else { 20 });
            quick(2);
            barrier.wait();
        }
    });
}

pub fn slow_writer() {
    let (lock, started) = (RwLock::new(0), Barrier::new(4));
    on_threads(4, |index| {
        started.wait();
        if index == 0 {
            for _ in 0..4 {
                let mut rounds = lock.write().unwrap();
                slow(150);
                *rounds += 1;
                drop(rounds);
                quick(20);
            }
        } else {
            while *lock.read().unwrap() < 4 {
                quick(2);
            }
        }
    });
}
