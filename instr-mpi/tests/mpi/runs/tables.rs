//! The ranks write their Parquet tables together. Those must give the answers of the Paje file that one
//! process makes of the same journals.

use std::path::Path;

use instr_tests::{ToolOutput, assert_same_summary};
use serde_json::Value;

use super::hosts::{Folder, Hosts};
use super::support::{Bench, assert_clean, assert_ended, text, words};
use super::two_hosts::record_to_with_clocks;
use crate::harness::Mpi;

const FLAGS: [&str; 2] = ["--parquet", "run.parquet"];

#[track_caller]
fn summary(bench: &Bench, trace: &str) -> Value {
    serde_json::from_str(&bench.instr(&["summary", "--json", trace]).succeed().stdout).unwrap()
}

fn has_part_of(bench: &Bench, rank: usize) -> bool {
    bench.folder.join(format!("run.parquet/states/part-{rank:05}-00000.parquet")).exists()
}

fn record_keeping_journals(bench: &Bench, command: Vec<String>) -> ToolOutput {
    let keeping = words(&["env", "INSTR_CFG=tracing/keep-journal:yes"]);
    bench.run(&[keeping, bench.recording(&FLAGS, command)].concat())
}

#[track_caller]
fn assert_same_as_journals(bench: &Bench) {
    bench.instr(&["convert", &bench.journals(), "run.trace"]).succeed();
    assert_same_summary(&summary(bench, "run.trace"), &summary(bench, "run.parquet"));
}

fn check(mpi: Mpi, program: &str, ranks: usize) {
    println!("{program} under {mpi:?}");
    let bench = Bench::new(mpi);
    let (source, arguments) =
        program.split_once(' ').map_or((program, None), |(a, b)| (a, Some(b)));
    let program = mpi.compile(Path::new("tests").join(source).with_extension("c"), &bench.aside);
    let command = mpi.mpirun_words(ranks).into_iter().chain([text(&program)]);
    let output =
        record_keeping_journals(&bench, command.chain(arguments.map(Into::into)).collect());
    assert_ended(&output, 0, &["wrote run.parquet"]);
    assert!((0..ranks).all(|rank| has_part_of(&bench, rank)), "{}", output.stderr);
    assert_same_as_journals(&bench);
    let links = summary(&bench, "run.parquet")["counts"]["links"].clone();
    assert!(links == 0 || output.stderr.contains(&format!(", {links} link")), "{}", output.stderr);
}

#[test]
fn messages_are_paired_between_the_ranks() {
    for (program, ranks) in [("any_source_waitall", 4), ("mprobe", 2), ("ssend_big", 2)] {
        check(Mpi::OpenMpi, &format!("cases/{program}"), ranks);
    }
    check(Mpi::Mpich, "cases/persistent", 2);
    check(Mpi::OpenMpi, "programs/polls", 2);
}

#[test]
fn collectives_are_matched_between_the_ranks() {
    for program in ["alltoallv", "comm_split_collectives", "igather_iscatter"] {
        check(Mpi::OpenMpi, &format!("cases/{program}"), 4);
    }
    check(Mpi::OpenMpi, "programs/window_and_file", 2);
}

#[test]
fn ranks_with_the_library_leave_only_the_tables_after_several_exchanges() {
    let bench = Bench::new(Mpi::OpenMpi);
    let program = bench.preloaded("tracing/parquet:run.parquet", "long 20000");
    let output = bench.run(&[Mpi::OpenMpi.mpirun_words(2), program].concat());
    assert_clean(&output);
    assert_ended(&output, 0, &["2 containers, 40004 states"]);
    assert_eq!(bench.folder.entries(), ["run.parquet"]);
    assert!(has_part_of(&bench, 1));
}

#[test]
fn each_run_of_a_command_gets_its_own_tables() {
    let bench = Bench::new(Mpi::OpenMpi);
    let [first, second] = ["ring 1", "ring 2"].map(|scenario| bench.mpirun(2, scenario).join(" "));
    let script = words(&["sh", "-c", &format!("{first} && {second}")]);
    assert_clean(&bench.run(&bench.recording(&FLAGS, script)));
    assert_eq!(bench.folder.entries(), ["run.2.parquet", "run.parquet"]);
    let links = |name| summary(&bench, name)["counts"]["links"].clone();
    assert_eq!([links("run.parquet"), links("run.2.parquet")], [2, 4]);
}

#[test]
fn a_run_that_dies_gets_tables_too() {
    let bench = Bench::new(Mpi::OpenMpi);
    assert_ended(&record_keeping_journals(&bench, bench.mpirun(3, "fail kill")), 137, &["wrote"]);
    assert_eq!(summary(&bench, "run.parquet")["complete"], false);
    assert_same_as_journals(&bench);
}

#[test]
fn hosts_without_a_shared_folder_send_their_journals() {
    let hosts = Hosts::new(Mpi::OpenMpi, Folder::Separate);
    let mpirun = [hosts.mpirun([1, 1]), hosts.bench.scenario("ring 3")].concat();
    let output = hosts.bench.run(&hosts.near(hosts.bench.recording(&FLAGS, mpirun)));
    assert_ended(&output, 0, &["far doesn't share the output's folder", "wrote run.parquet"]);
    assert_eq!(hosts.bench.folder.entries(), ["run.parquet"]);
    assert_eq!(summary(&hosts.bench, "run.parquet")["counts"]["links"], 6);
}

#[test]
fn the_ranks_shift_their_own_records_after_a_clock_jumps() {
    let hosts = Hosts::new(Mpi::OpenMpi, Folder::Shared);
    let output = record_to_with_clocks(&hosts, &FLAGS, ["+0", "+0"], "jump");
    assert_ended(&output, 0, &["aligned 1 clock", "forward, where a call ended before its cause"]);
    assert!(has_part_of(&hosts.bench, 1), "{}", output.stderr);
    let summary = summary(&hosts.bench, "run.parquet");
    assert_eq!(summary["counts"]["links"], 40);
    assert_eq!(summary["notes"], Value::Array(Vec::new()), "no message may point backward");
}
