//! What tells containers and links apart, and states at any depth.

use instr_core::{ContainerType, LinkType, Tracer, state};
use instr_tests::Traced;

use crate::support::instr;

#[derive(ContainerType)]
struct Server;

#[derive(LinkType)]
struct Job;

/// One column of the rows of one kind, in the CSV of a trace.
fn column(run: &Traced, options: &[&str], kind: &str, index: usize) -> Vec<String> {
    instr(&run.scratch, ["convert", "run.trace", "run.csv"]).args(options).succeed();
    let text = run.scratch.read("run.csv");
    let rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
    rows.filter(|cells| cells[0] == kind).map(|cells| cells[index].to_owned()).collect()
}

#[test]
fn containers_of_one_name_have_paths_that_select_each() {
    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        for second in [1.0, 2.0] {
            clock.set(second);
            tracer.create::<Server>("worker").run(|| drop(instr_core::scope!("job")));
        }
    });
    assert_eq!(column(&run, &[], "state", 2), ["worker#1", "worker#2"]);
    let starts = |pattern| column(&run, &["--container", pattern], "state", 5);
    assert_eq!([starts("worker#1"), starts("worker#2")], [["1.000000000"], ["2.000000000"]]);
    assert_eq!(starts("worker").len(), 2);
}

#[test]
fn a_link_has_the_programs_key_and_a_number_when_that_is_used_again() {
    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let server = tracer.create::<Server>("server");
        for key in [9001, 42, 9001] {
            server.start_link(Job, key);
            clock.advance(1.0);
            server.end_link(Job, key);
        }
    });
    assert_eq!(column(&run, &[], "link", 11), ["9001", "42", "9001_3"]);
    assert_eq!(run.paje().links().len(), 3);
}

#[test]
fn every_command_reads_a_deep_recursion() {
    #[state]
    fn descend(levels: u32) {
        if levels > 1 {
            descend(levels - 1);
        }
    }
    let recursing = std::thread::Builder::new().stack_size(1 << 28).spawn(|| {
        Traced::any(Tracer::builder(), |tracer| {
            tracer.create::<Server>("s").run(|| descend(30_000))
        })
    });
    let run = recursing.unwrap().join().unwrap();
    let summary = instr(&run.scratch, ["summary", "run.trace"]).succeed().stdout;
    assert!(summary.contains("30,000 calls"), "{summary}");
    instr(&run.scratch, ["check", "run.trace"]).succeed();
    assert!(
        instr(&run.scratch, ["view", "run.trace"])
            .succeed()
            .stderr
            .contains("29,744 states nested")
    );
    assert_eq!(column(&run, &[], "state", 8).last().unwrap(), "29999");
    for output in ["run.folded", "run.pftrace", "copy.trace"] {
        instr(&run.scratch, ["convert", "run.trace", output]).succeed();
    }
}
