//! A master hands ranges of numbers to three workers, who count the primes in them.
//!
//! The master takes results from any source and the workers take orders with any tag, so who does
//! which job changes from run to run. The trace names the real sender of each message.
//!
//! `cargo run --release --example master_worker` writes `master_worker.trace` and
//! `master_worker.ti`. Open and replay them with the commands that the `stencil` example prints.

use instr_core::{Extra, Tracer, state};
use instr_examples::{ANY_SOURCE, ANY_TAG, Comm, launch};

const RANKS: usize = 4;
const MASTER: usize = 0;
const JOBS: u32 = 30;
const NUMBERS_PER_JOB: u32 = 20_000;

const JOB_TAG: i32 = 1;
const RESULT_TAG: i32 = 2;
const STOP_TAG: i32 = 3;

/// Keeps every worker busy until the jobs run out. Returns the number of primes found.
fn master(world: &Comm) -> usize {
    let mut jobs = (0..JOBS).map(|job| [job * NUMBERS_PER_JOB, (job + 1) * NUMBERS_PER_JOB]);
    let mut give_orders = |worker: usize| match jobs.next() {
        Some(job) => world.send(worker, JOB_TAG, &job),
        None => world.send::<u32>(worker, STOP_TAG, &[]),
    };

    (1..world.size()).for_each(&mut give_orders);
    let mut primes = 0;
    for _ in 0..JOBS {
        let result = world.recv::<usize>(ANY_SOURCE, RESULT_TAG);
        primes += result.data[0];
        give_orders(result.status.sender().expect("a result has a sender"));
    }
    primes
}

fn worker(world: &Comm) {
    loop {
        let order = world.recv::<u32>(MASTER, ANY_TAG);
        if order.status.tag == Some(STOP_TAG) {
            return;
        }
        world.send(MASTER, RESULT_TAG, &[count_primes(order.data[0], order.data[1])]);
    }
}

/// What the trace shows of each job.
#[derive(Extra)]
struct Job {
    start: u32,
    primes: usize,
}

#[state("count primes", extra = Job { start, primes: *ret })]
fn count_primes(start: u32, end: u32) -> usize {
    let is_prime = |n: &u32| *n >= 2 && (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    (start..end).filter(is_prime).count()
}

/// The number of primes below `limit`, by another method than the workers'.
fn sieve(limit: usize) -> usize {
    let mut composite = vec![false; limit];
    let mut primes = 0;
    for n in 2..limit {
        if !composite[n] {
            primes += 1;
            composite.iter_mut().step_by(n).for_each(|multiple| *multiple = true);
        }
    }
    primes
}

fn main() -> Result<(), instr_core::Error> {
    let tracer = Tracer::builder().paje("master_worker.trace").ti("master_worker.ti").start()?;
    let results = launch(&tracer, RANKS, |world| {
        if world.rank() == MASTER {
            return Some(master(world));
        }
        worker(world);
        None
    });
    let report = tracer.finish()?;

    let limit = (JOBS * NUMBERS_PER_JOB) as usize;
    let primes = sieve(limit);
    assert_eq!(results[MASTER], Some(primes), "the workers and the sieve disagree");
    println!("{primes} primes below {limit}: equal to a serial sieve.\n\n{report}");
    Ok(())
}
