//! `doomed END TURNS` records `TURNS` turns on each of three ranks, for `run.trace` and `run.ti` in
//! the working directory, and comes to the end that `END` names. It reads `INSTR_CFG`.
//!
//! `doomed everything simulated`, `doomed everything real` and `doomed overflow` record runs of
//! another kind.

mod everything;
mod forks;
mod progress;

use std::io::Read;
use std::time::{Duration, Instant};
use std::{process, thread};

use instr_core::platform::Host;
use instr_core::{Extra, Tracer, scope, state};
use progress::Progress;

const THREADS: usize = 3;

#[derive(Extra)]
struct Turn {
    number: u64,
    filler: &'static str,
}

/// The filler has a window sealed every few hundred turns, and `inner` takes the fast path.
#[state("turn", extra = Turn { number, filler })]
fn turn(number: u64, filler: &'static str) {
    let _inner = scope!("inner");
}

fn work(tracer: &Tracer, progress: &Progress, rank: usize, turns: u64) {
    let filler = "x".repeat(900).leak();
    let row = tracer.rank(rank);
    // Windows change hands, and the catalog grows, while the others record.
    for first in (0..turns).step_by(100) {
        let some_turns = || {
            tracer.state_type::<Host>(&format!("type-{rank}-{first}"));
            for number in first..turns.min(first + 100) {
                progress.around(rank, || turn(number, filler));
            }
        };
        thread::scope(|scope| _ = scope.spawn(|| row.run(some_turns)));
    }
}

/// Says `word`, and waits until the test closes the input, or kills this process.
fn wait_after(word: &str) {
    println!("{word}");
    _ = std::io::stdin().read(&mut [0]);
}

/// Runs the program.
pub fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    if arguments[1] == "everything" {
        let tracer = everything::record(arguments[2] == "simulated");
        (arguments[2] == "real").then(|| wait_after("recorded"));
        return println!("{}", tracer.finish().unwrap());
    }
    if arguments[1] == "overflow" {
        return println!("{}", everything::overflow().finish().unwrap());
    }
    let (end, turns) = (arguments[1].as_str(), arguments[2].parse().unwrap());
    let progress = Progress::create();
    let tracer = Tracer::builder().paje("run.trace").ti("run.ti").env().start().unwrap();
    thread::scope(|scope| {
        for rank in 0..THREADS {
            let (tracer, progress) = (&tracer, &progress);
            scope.spawn(move || work(tracer, progress, rank, turns));
        }
        // These ends come while the others still record.
        let midway = |end: &dyn Fn()| {
            while progress.turns() < turns.min(1000) {
                thread::sleep(Duration::from_micros(100));
            }
            end();
        };
        match end {
            "flush" => midway(&|| _ = tracer.flush().unwrap()),
            "exit" => midway(&|| process::exit(3)),
            "panic" => midway(&|| panic!("the program fails")),
            _ => {}
        }
    });
    match end {
        "wait" | "flush" => wait_after("recorded"),
        "sleep" => tracer.rank(0).run(|| {
            let began = Instant::now();
            let sleeping = scope!("sleep");
            let asleep = Instant::now();
            thread::sleep(Duration::from_millis(300));
            let least = asleep.elapsed();
            drop(sleeping);
            wait_after(&format!("{} {}", least.as_secs_f64(), began.elapsed().as_secs_f64()));
        }),
        "fork" => (0..turns.min(5)).for_each(|number| forks::fork(&tracer, number)),
        "finish" => println!("finishing"),
        _ => panic!("there is no end `{end}`"),
    }
    match tracer.finish() {
        Ok(report) => println!("{report}"),
        Err(error) => {
            println!("{error}");
            process::exit(1);
        }
    }
}
