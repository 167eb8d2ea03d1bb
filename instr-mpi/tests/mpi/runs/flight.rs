//! The flight recorder on real ranks: `instr status`, `--hang-after` and `tracing/keep-last`.

use std::fs;

use serde_json::Value;

use super::support::{Bench, assert_clean, text, words};
use crate::harness::Mpi;

const SOURCE: &str = include_str!("../../programs/flight.c");

fn bench() -> Bench {
    let bench = Bench::new(Mpi::OpenMpi);
    let program = bench.mpi.compile_with("tests/programs/flight.c", &["-g"], &bench.aside);
    Bench { program: text(&program), ..bench }
}

#[test]
fn a_deadlock_among_sixty_four_ranks_is_named_with_its_source_line() {
    let (bench, line) = (bench(), SOURCE.lines().position(|it| it.contains("/* stuck */")));
    let place = format!("flight.c:{}", line.unwrap() + 1);
    let command = bench.recording(&["--hang-after", "1s"], bench.mpirun(64, "deadlock"));
    let mut record = bench.start(&command);
    let finding = record.wait_for("Deadlock in a cycle of 64 ranks");
    assert!(finding.contains(&place) && finding.contains("tag 7"), "{finding}");
    let row = record.wait_for("(64)");
    assert!(row.contains("MPI_Recv") && row.contains(&place), "{row}");

    let status = bench.instr(&["status", "--json"]).succeed().stdout;
    let status: Value = serde_json::from_str(&status).unwrap();
    assert_eq!(status["findings"][0]["kind"], "deadlock");
    let [group] = &status["groups"].as_array().unwrap()[..] else { panic!("{status}") };
    assert_eq!(group["containers"].as_array().unwrap().len(), 64);
    assert_eq!(group["source"]["line"], line.unwrap() + 1);
    record.signal("TERM");
    record.end();
    assert_eq!(bench.paje("instr.trace").containers().len(), 64);
}

#[test]
fn a_slow_run_raises_no_alarm_although_one_rank_waits_all_along() {
    let bench = bench();
    let output = bench.run(&bench.recording(&["--hang-after", "4s"], bench.mpirun(3, "slow 30")));
    assert_clean(&output);
    assert!(!output.stderr.contains("recorded nothing"), "{}", output.stderr);
}

#[test]
fn each_rank_keeps_its_last_stretch_and_the_messages_in_it_pair_as_they_did() {
    const ROUNDS: usize = 5000;
    let bench = bench();
    let options = words(&["env", "INSTR_CFG=tracing/keep-last:400kB tracing/keep-journal:yes"]);
    let record = bench.recording(&[], bench.mpirun(2, &format!("pipeline {ROUNDS}")));
    assert_clean(&bench.run(&[options, record].concat()));
    for journal in fs::read_dir(bench.folder.join(bench.journals())).unwrap() {
        assert!(journal.unwrap().metadata().unwrap().len() <= 400_000);
    }
    let dump = bench.paje("instr.trace");
    let calls = |rank: &str, name: &str| {
        Vec::from_iter(dump.states_on(rank).into_iter().filter(|it| it.value == name).rev())
    };
    for (from, to) in [("rank-0", "rank-1"), ("rank-1", "rank-0")] {
        let (sends, waits) = (calls(from, "MPI_Isend"), calls(to, "MPI_Wait"));
        let mut links = dump.links();
        links.retain(|link| link.from == from && link.to == to);
        links.sort_by(|a, b| b.start.total_cmp(&a.start));
        assert!((100..ROUNDS / 2).contains(&links.len()), "{}", links.len());
        // Counted from the end, the nth send is received just before the nth `MPI_Wait`.
        for ((link, send), round) in links.iter().zip(&sends).zip(waits.windows(2)) {
            assert!((send.start..=send.end).contains(&link.start), "{link:?} {send:?}");
            assert!((round[1].end..=round[0].start).contains(&link.end), "{link:?} {round:?}");
        }
    }
}

#[test]
fn freed_communicators_leave_the_journal_within_its_size() {
    let bench = bench();
    let options = words(&["env", "INSTR_CFG=tracing/keep-last:400kB tracing/keep-journal:yes"]);
    let record = bench.recording(&[], bench.mpirun(2, "communicators 1500"));
    assert_clean(&bench.run(&[options, record].concat()));
    for journal in fs::read_dir(bench.folder.join(bench.journals())).unwrap() {
        assert!(journal.unwrap().metadata().unwrap().len() <= 400_000);
    }
    let dump = bench.paje("instr.trace");
    let last_first = |rank: &str, name: &str| {
        Vec::from_iter(dump.states_on(rank).into_iter().filter(|it| it.value == name).rev())
    };
    let links = Vec::from_iter(dump.links().into_iter().filter(|it| it.from == "rank-0").rev());
    assert!(links.len() > 100, "{}", links.len());
    let calls = last_first("rank-0", "MPI_Send").into_iter().zip(last_first("rank-1", "MPI_Wait"));
    for (link, (send, wait)) in links.iter().zip(calls) {
        assert_eq!((link.start, link.end), (send.start, wait.end));
    }
}

#[test]
fn a_size_that_cannot_hold_the_names_of_the_calls_is_refused() {
    let bench = bench();
    let options = words(&["env", "INSTR_CFG=tracing/keep-last:128kB"]);
    let record = bench.recording(&[], bench.mpirun(2, "pipeline 10"));
    let output = bench.run(&[options, record].concat());
    assert!(output.stderr.contains("call sites need at least"), "{}", output.stderr);
}

#[test]
fn ranks_that_poll_for_each_other_are_only_a_possible_deadlock() {
    let bench = bench();
    let command = bench.recording(&["--hang-after", "1s"], bench.mpirun(2, "poll 3000"));
    let mut record = bench.start(&command);
    let finding = record.wait_for("eadlock");
    assert!(finding.contains("Possible deadlock") && finding.contains("only polls"), "{finding}");
    record.signal("TERM");
    record.end();
}

#[test]
fn a_message_with_the_wrong_tag_is_named_although_it_was_sent_before_the_stretch() {
    let bench = bench();
    let options = words(&["env", "INSTR_CFG=tracing/keep-last:400kB"]);
    let command = bench.recording(&["--hang-after", "1s"], bench.mpirun(2, "mismatch 30000"));
    let mut record = bench.start(&[options, command].concat());
    let finding = record.wait_for("waits in `MPI_Recv`");
    assert!(finding.contains("Tag mismatch") && finding.contains("tag 99"), "{finding}");
    record.signal("TERM");
    record.end();
}
