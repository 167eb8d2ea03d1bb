//! `examples/site.rs`: trace types of the user's own, under a simulated clock.

use crate::run::Run;

#[test]
fn every_row_is_as_the_program_says() {
    let run = Run::of("site");
    assert_eq!(run.scratch.entries(), ["site.trace"]);

    let mut rows = run.paje().lines().to_vec();
    rows.sort();
    assert_eq!(
        rows,
        [
            "Container, 0, 0, 0, 0.75, 0.75, 0",
            "Container, 0, Site, 0, 0.75, 0.75, lyon",
            "Container, lyon, Worker, 0, 0.75, 0.75, a",
            "Container, lyon, Worker, 0, 0.75, 0.75, b",
            "Event, b, Fault, 0.750000000, Retry",
            "Link, 0, Steal, 0.500000000, 0.750000000, 0.250000000, Steal, a, b, 1",
            "State, a, Phase, 0.000000000, 0.500000000, 0.500000000, 0.000000000, Solve, 4, 0.25",
            "State, b, Phase, 0.750000000, 0.750000000, 0.000000000, 0.000000000, Assemble",
            "Variable, a, QueueLength, 0.000000000, 0.750000000, 0.750000000, 3.000000000",
        ]
    );
}

#[test]
fn a_state_has_its_declared_colour() {
    let trace = Run::of("site").scratch.read("site.trace");
    let definition = trace.lines().find(|line| line.contains("Assemble")).unwrap();
    let colour = definition.split('"').rev().nth(1).unwrap();
    let bytes = colour.split(' ').map(|part| (part.parse::<f64>().unwrap() * 255.0).round() as u8);
    assert_eq!(Vec::from_iter(bytes), [0xd6, 0x27, 0x28]);
}

#[test]
fn two_runs_give_the_same_bytes() {
    let [first, second] = ["site"; 2].map(|name| Run::of(name).scratch.read("site.trace"));
    assert!(!first.is_empty());
    assert_eq!(first, second);
}
