//! Programs that record a lot.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use instr_core::{Tracer, scope, state};

use crate::wait_for_the_test;

#[state]
fn leaf() {}

#[state(fields(number))]
fn turn(number: u64) {
    leaf();
}

/// Three ranks make numbered turns until the process is killed, each on ever new threads. The file
/// `progress` has, for each, twice the turns that it has ended, plus one while it is in a turn.
pub fn endless(tracer: &Tracer) {
    let progress = File::create_new("progress").unwrap();
    let _whole_run = scope!("whole run");
    thread::scope(|threads| {
        let quiet = thread::Builder::new().name("quiet".into());
        let (has_worked, done) = std::sync::mpsc::channel();
        let work = move || {
            (0..300).for_each(turn);
            has_worked.send(()).unwrap();
            wait_for_the_test();
        };
        quiet.spawn_scoped(threads, work).unwrap();
        done.recv().unwrap();
        for rank in 0..3 {
            let (row, progress) = (tracer.rank(rank), &progress);
            let tell = move |count: u64| {
                progress.write_all_at(&count.to_le_bytes(), 8 * rank as u64).unwrap()
            };
            let hundred_turns = move |first: u64| {
                for number in first..first + 100 {
                    tell(2 * number + 1);
                    turn(number);
                    tell(2 * number + 2);
                }
            };
            threads.spawn(move || {
                for first in (0..).step_by(100) {
                    thread::scope(|it| _ = it.spawn(|| row.run(|| hundred_turns(first))));
                }
            });
        }
    });
}

/// Makes that many plain calls, and leaves without writing the trace. It is for counting instructions.
pub fn calls(count: u64) {
    let _whole_run = scope!("whole run");
    (0..count).for_each(|_| leaf());
    std::process::abort();
}

/// Flushes after each 100,000 states, and prints the seconds that each flush took.
pub fn flushes(tracer: &Tracer, count: u64) {
    let _whole_run = scope!("whole run");
    for _ in 0..count {
        (0..100_000).for_each(|_| leaf());
        let began = Instant::now();
        tracer.flush().unwrap();
        println!("{:.4}", began.elapsed().as_secs_f64());
    }
}

/// That many threads are alive at once, and have made 20 calls each.
pub fn many_threads(count: u64) {
    let barrier = Barrier::new(count as usize + 1);
    let work = || {
        (0..20).for_each(|_| leaf());
        barrier.wait();
        barrier.wait();
    };
    thread::scope(|threads| {
        for _ in 0..count {
            thread::Builder::new().stack_size(128 << 10).spawn_scoped(threads, work).unwrap();
        }
        barrier.wait();
        wait_for_the_test();
        barrier.wait();
    });
}

#[state(fields(number))]
async fn request(number: u64) {
    tokio::task::yield_now().await;
    step().await;
}

#[state]
async fn step() {
    tokio::task::yield_now().await;
    leaf();
}

#[state]
async fn connection(requests: u64) {
    for number in 0..requests {
        request(number).await;
    }
}

/// Eight tasks make that many requests each, and move between three threads.
pub fn tasks(requests: u64) {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(3).build().unwrap();
    let connections = Vec::from_iter((0..8).map(|_| runtime.spawn(connection(requests))));
    connections.into_iter().for_each(|it| runtime.block_on(it).unwrap());
}

/// That many requests take a tenth of a second in `disk`, each among many that take no time. After
/// each, it waits for the test.
pub fn slow_requests(count: u64) {
    for _ in 0..count {
        (0..20_000).for_each(|_| drop(scope!("quick")));
        let request = scope!("slow request");
        let disk = scope!("disk");
        thread::sleep(Duration::from_millis(100));
        drop((disk, request));
        wait_for_the_test();
    }
}
