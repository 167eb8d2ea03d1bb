//! A run that hangs records nothing more, and its trace still lasts until it is killed.

use std::time::{Duration, Instant};
use std::{fs, thread};

use instr_core::scope;
use instr_tests::{PajeDump, StateRow};

use super::support::{Bench, assert_only_problem, signal, this_test, words};
use crate::harness::{Mpi, instr, is_rank};

/// Waits until `instr record` has seen its run alive for a second more than it has now.
fn let_it_hang(bench: &Bench) {
    let folder = bench.folder.join(bench.journals());
    let milliseconds = || {
        let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let notes = paths.filter(|path| path.extension().is_some_and(|it| it == "alive"));
        notes.filter_map(|path| fs::read_to_string(path).ok()?.trim().parse::<u64>().ok()).max()
    };
    let wanted = milliseconds().unwrap_or(0) + 1000;
    while milliseconds() < Some(wanted) {
        thread::sleep(Duration::from_millis(20));
    }
}

fn length_of(state: &StateRow) -> f64 {
    state.end - state.start
}

/// The length of the last state of each rank of the scenario `hang`.
fn last_lengths(dump: &PajeDump) -> [f64; 3] {
    [0, 1, 2].map(|rank| length_of(dump.states_on(&format!("rank-{rank}")).last().unwrap()))
}

#[test]
fn the_calls_that_are_stuck_last_until_the_run_is_interrupted() {
    for bench in Mpi::BOTH.map(Bench::new) {
        let mut record = bench.start(&bench.recording(&[], bench.mpirun(3, "hang")));
        record.wait_for("stuck");
        let_it_hang(&bench);
        record.signal("TERM");
        let (_, said) = record.end();
        assert_only_problem(&said, "ranks 0-2 never got through MPI_Finalize");
        assert!(said.contains("consequence: `rank-0` was still in this call"), "{said}");
        assert_eq!(bench.folder.entries(), ["instr.trace"]);
        let [receive, one_poll, polls] = last_lengths(&bench.paje("instr.trace"));
        assert!(receive > 0.5 && polls > 0.5 && one_poll < receive - 0.5, "{receive} {one_poll}");
    }
}

#[test]
fn so_they_do_in_a_later_recovery_of_a_run_in_which_all_wait() {
    let bench = Bench::new(Mpi::OpenMpi);
    let keeping = words(&["env", "INSTR_CFG=tracing/keep-journal:yes"]);
    let command = [keeping, bench.recording(&[], bench.mpirun(3, "fail hang"))].concat();
    let mut record = bench.start(&command);
    record.wait_for("stuck");
    let_it_hang(&bench);
    record.signal("TERM");
    record.end();
    assert!(last_lengths(&bench.paje("instr.trace"))[0] > 0.5);

    let every_file = format!(r#""$0" recover --into again {}/*"#, bench.journals());
    bench.tool("sh").args(["-c", &every_file]).arg(instr()).succeed();
    assert_eq!(bench.folder.read("again/instr.trace"), bench.folder.read("instr.trace"));
}

#[test]
fn a_trace_lasts_as_long_as_its_process_and_not_as_the_command() {
    #[instr_core::main]
    fn program() {
        let _open = scope!("stuck");
        println!("process {}", std::process::id());
        thread::sleep(Duration::from_secs(300));
    }
    if is_rank() {
        return program();
    }
    let bench = Bench::new(Mpi::OpenMpi);
    let script = [words(&["sh", "-c", r#""$@"; sleep 1"#, "sh"]), this_test()].concat();
    let command = bench.recording(&[], script);
    let (began, mut record) = (Instant::now(), bench.start(&command));
    let process = record.wait_for("process");
    let_it_hang(&bench);
    signal(process.rsplit(' ').next().unwrap(), "KILL");
    let killed = began.elapsed().as_secs_f64();
    record.end();
    let length = length_of(&bench.paje("instr.trace").states()[0]);
    assert!(0.5 < length && length < killed + 0.5, "{length} of {killed}");
}
