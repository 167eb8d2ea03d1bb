//! The time of a flush, early and late in a run that flushes after every 100,000 states.

use std::time::Instant;

use instr_core::{SimClock, Tracer};

use crate::cases::{receive, send, work};

const FLUSHES: usize = 100;
const STATES: u64 = 100_000;

pub fn print_table() {
    println!(
        "| `flush` after each {STATES} states | Median ms of the first 10 | Of the last 10 of {FLUSHES} | Slowest |"
    );
    println!("|---|--:|--:|--:|");
    print_row("One thread", None, |tracer| {
        tracer.rank(0).run(|| (0..STATES).for_each(|_| work()));
    });
    print_row("Four threads", None, |tracer| {
        std::thread::scope(|threads| {
            for rank in (0..4).map(|rank| tracer.rank(rank)) {
                threads.spawn(move || rank.run(|| (0..STATES / 4).for_each(|_| work())));
            }
        });
    });
    let clock = SimClock::new();
    print_row("Messages in simulated time", Some(clock.clone()), |tracer| {
        let [sender, receiver] = [0, 1].map(|rank| tracer.rank(rank));
        for _ in 0..STATES / 2 {
            sender.run(|| send(1, 0, 8));
            clock.advance(1e-6);
            receiver.run(|| receive(0, 0));
        }
    });
}

fn print_row(what: &str, clock: Option<SimClock>, record: impl Fn(&Tracer)) {
    let folder = tempfile::tempdir().expect("a folder for the trace");
    let builder = Tracer::builder().paje(folder.path().join("scale.trace"));
    let builder = clock.into_iter().fold(builder, |builder, clock| builder.clock(clock));
    let tracer = builder.start().expect("the tracer starts");
    let flush = |round: usize| {
        record(&tracer);
        let start = Instant::now();
        let report = tracer.flush().expect("the trace is written");
        assert_eq!(report.counts().states, round as u64 * STATES);
        start.elapsed().as_secs_f64() * 1e3
    };
    let millis = Vec::from_iter((1..=FLUSHES).map(flush));
    let [first, last] = [&millis[..10], &millis[FLUSHES - 10..]].map(|ten| {
        let mut sorted = ten.to_vec();
        sorted.sort_by(f64::total_cmp);
        sorted[4].midpoint(sorted[5])
    });
    let slowest = millis.into_iter().fold(0.0, f64::max);
    println!("| {what} | {first:.1} | {last:.1} | {slowest:.1} |");
}
