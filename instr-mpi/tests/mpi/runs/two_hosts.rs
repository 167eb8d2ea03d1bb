//! Runs over two hosts, whose clocks differ.

use std::{fs, iter};

use instr_tests::{PajeDump, Replay, Scratch, StateRow, ToolOutput};

use super::hosts::{AHEAD, Folder, Hosts};
use super::support::{
    assert_clean, assert_ended, copy_files, journals_in, text, until_the_mpi_finalizes, words,
};
use crate::harness::Mpi;
use crate::rows::names;

/// Records a scenario with `ranks` on each host.
fn record(hosts: &Hosts, flags: &[&str], ranks: [usize; 2], scenario: &str) -> ToolOutput {
    let mpirun = [hosts.mpirun(ranks), hosts.bench.scenario(scenario)].concat();
    hosts.bench.run(&hosts.near(hosts.bench.recording(flags, mpirun)))
}

/// Records a rank on each host, whose clocks libfaketime sets as `clocks` say.
fn record_with_clocks(hosts: &Hosts, clocks: [&str; 2], scenario: &str) -> ToolOutput {
    record_to_with_clocks(hosts, &[], clocks, scenario)
}

pub fn record_to_with_clocks(
    hosts: &Hosts,
    flags: &[&str],
    clocks: [&str; 2],
    scenario: &str,
) -> ToolOutput {
    let rank = |clock| {
        let script = r#"LD_PRELOAD="$LD_PRELOAD:/usr/\$LIB/faketime/libfaketimeMT.so.1" exec "$@""#;
        let faking = ["-n", "1", "env", &format!("FAKETIME={clock}"), "FAKETIME_NO_CACHE=1"];
        [words(&faking), words(&["sh", "-c", script, "sh"]), hosts.bench.scenario(scenario)]
            .concat()
    };
    let mpirun = [hosts.mpirun([1, 1]), rank(clocks[0]), words(&[":"]), rank(clocks[1])].concat();
    hosts.bench.run(&hosts.near(hosts.bench.recording(flags, mpirun)))
}

/// The number that follows `before` in a report.
#[track_caller]
fn figure(report: &str, before: &str) -> f64 {
    let (_, rest) = report.split_once(before).unwrap_or_else(|| panic!("no {before:?}:\n{report}"));
    rest.split(' ').next().unwrap().parse().unwrap_or_else(|_| panic!("{report}"))
}

/// Checks that the report's offset is `seconds`, within the error that it gives.
#[track_caller]
fn assert_offset(report: &str, seconds: f64) {
    let error = figure(report, "(within ") + 2e-6;
    assert!((figure(report, "offset ") - seconds).abs() <= error, "{report}");
}

fn assert_nothing_is_left_far(hosts: &Hosts) {
    assert_eq!(hosts.far_folder.entries(), [""; 0]);
    assert!(hosts.far_home.entries().iter().all(|name| !name.contains("journal")));
}

#[test]
fn journals_travel_from_a_host_with_its_own_folder_and_clock() {
    for mpi in Mpi::BOTH {
        // Over TCP, MPICH 4.0 sometimes hangs in its own `MPI_Finalize`, and untraced more often.
        let (hosts, output) = until_the_mpi_finalizes(4, || {
            let hosts = Hosts::new(mpi, Folder::Separate);
            let flags = ["--paje", "a b,c:d.trace", "--ti", "a.ti"];
            let output = record(&hosts, &flags, [2, 2], "ring 5 watched");
            (hosts, output)
        });
        assert_clean(&output);
        assert_ended(&output, 0, &["aligned 1 clock", "ranks 2-3 on far", "shift"]);
        assert_offset(&output.stderr, AHEAD);
        assert_eq!(hosts.bench.folder.entries(), ["a b,c:d.trace", "a.ti", "a.ti_files"]);
        assert_nothing_is_left_far(&hosts);

        let dump = hosts.bench.paje("a b,c:d.trace");
        assert_eq!(dump.messages().len(), 20);
        assert!(dump.states().iter().all(|state| state.end < AHEAD / 2.0));
        assert!(Replay::of(hosts.bench.folder.join("a.ti")).seconds() > 0.0);
        // The far ranks have heard that a TI trace is wanted, and measured their work.
        let files = fs::read_dir(hosts.bench.folder.join("a.ti_files")).unwrap();
        let actions: String =
            files.map(|it| fs::read_to_string(it.unwrap().path()).unwrap()).collect();
        assert!(actions.contains("\n3 compute "));
    }
}

#[test]
fn a_plain_run_gives_one_trace_with_or_without_a_shared_folder() {
    for folder in [Folder::Shared, Folder::Separate] {
        let hosts = Hosts::new(Mpi::OpenMpi, folder);
        // Each journal takes several pieces.
        let command = [hosts.mpirun([1, 1]), hosts.bench.preloaded("", "long 20000")].concat();
        let output = hosts.bench.run(&hosts.near(command));
        assert_clean(&output);
        assert_ended(&output, 0, &["2 containers, 40004 states"]);
        assert_eq!(hosts.bench.folder.entries(), ["instr.trace"]);
        assert_nothing_is_left_far(&hosts);
    }
}

#[test]
fn a_host_that_lacks_the_outputs_folder_records_elsewhere() {
    let hosts = Hosts::new(Mpi::OpenMpi, Folder::Separate);
    fs::create_dir(hosts.bench.folder.join("out")).unwrap();
    assert_clean(&record(&hosts, &["--paje", "out/a.trace"], [1, 1], "ring 1"));
    assert_eq!(hosts.bench.paje("out/a.trace").messages().len(), 2);
    assert_nothing_is_left_far(&hosts);
}

#[test]
fn the_users_own_variables_travel_beside_ours() {
    for mpi in Mpi::all().into_iter().filter(|mpi| mpi.is_open_mpi()) {
        let hosts = Hosts::new(mpi, Folder::Separate);
        let home = Scratch::new();
        fs::create_dir(home.join(".openmpi")).unwrap();
        home.write(".openmpi/mca-params.conf", "# Mine.\nmca_base_env_list = OWN\n");
        for (variables, flags) in [
            ("", "-x OWN"),
            ("", "--mca mca_base_env_list OWN"),
            ("OMPI_MCA_mca_base_env_list=OWN", ""),
            (&format!("HOME={}", text(home.path())), ""),
        ] {
            println!("{mpi:?}: {variables} {flags}");
            let split = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
            let showing = words(&["sh", "-c", r#"echo "$OWN $INSTR_CFG"; exec "$@""#, "sh"]);
            let mpirun =
                [hosts.mpirun([1, 1]), split(flags), showing, hosts.bench.scenario("ring 1")];
            let environment = split(&format!("env OWN=mine INSTR_CFG=tracing:yes {variables}"));
            let command = [environment, hosts.bench.recording(&[], mpirun.concat())].concat();
            let output = hosts.bench.run(&hosts.near(command));
            assert_clean(&output);
            assert_eq!(output.stdout, "mine tracing:yes\n".repeat(2));
        }
    }
}

#[test]
fn a_clock_50_ms_behind_and_drifting_by_100_ppm_is_corrected() {
    let runs = iter::repeat_with(|| {
        let hosts = Hosts::new(Mpi::OpenMpi, Folder::Separate);
        let output = record_with_clocks(&hosts, ["+0", "-0.05 x1.0001"], "ping-pong 400");
        assert_clean(&output);
        (hosts, output)
    });
    // Ranks that seldom get a core may exchange their times too slowly to tell a drift.
    let has_drift = |(_, output): &(_, ToolOutput)| !output.stderr.contains("drift not measured");
    let (hosts, output) = runs.take(4).find(has_drift).expect("no run has measured the drift");
    let (report, dump) = (&output.stderr, hosts.bench.paje("instr.trace"));
    assert_eq!(dump.messages().len(), 800);

    // The clock has drifted since its process began, and the run takes eight seconds.
    let (error, drift_error) = (figure(report, "s (within "), figure(report, "ppm (within "));
    assert!((figure(report, "offset ") + 0.05).abs() < error + 1e-3, "{report}");
    assert!((figure(report, "drift ") - 100.0).abs() < 10.0 + drift_error, "{report}");
    // Left alone, the drift would have made the quickest late arrows one way 0.7 ms longer.
    let links = dump.links();
    let quickest = |from: &str| {
        let late = links[700..].iter().filter(|link| link.from == from);
        late.map(|link| link.end - link.start).fold(f64::MAX, f64::min)
    };
    let late_error = error.max(drift_error * 1e-6 * links[799].end);
    let asymmetry = (quickest("rank-0") - quickest("rank-1")).abs();
    assert!(asymmetry < 1e-4 + 2.0 * late_error, "{report}");
}

fn calls(dump: &PajeDump, rank: usize, name: &str) -> Vec<StateRow> {
    let states = dump.states_on(&format!("rank-{rank}"));
    states.into_iter().filter(|state| state.value == name).collect()
}

#[test]
fn after_a_clock_jumps_messages_and_collectives_still_follow_their_causes() {
    let hosts = Hosts::new(Mpi::OpenMpi, Folder::Separate);
    let output = record_with_clocks(&hosts, ["+0", "+0"], "jump");
    assert_ended(&output, 0, &["forward, where a call ended before its cause"]);
    assert_clean(&output);
    assert!(
        (0.005..0.05).contains(&figure(&output.stderr, "the largest is ")),
        "{}",
        output.stderr
    );

    let dump = hosts.bench.paje("instr.trace");
    assert_eq!(dump.messages().len(), 40);
    for (entered, left) in [("MPI_Allreduce", "MPI_Allreduce"), ("MPI_Ibarrier", "MPI_Wait")] {
        for rank in 0..2 {
            let (entries, exits) = (calls(&dump, rank, entered), calls(&dump, 1 - rank, left));
            assert_eq!((entries.len(), exits.len()), (20, 20));
            assert!(entries.iter().zip(exits).all(|(entry, exit)| entry.start <= exit.end));
        }
    }
}

#[test]
fn a_slow_rank_is_waited_for() {
    let hosts = Hosts::new(Mpi::OpenMpi, Folder::Separate);
    assert_clean(&record(&hosts, &[], [1, 1], "slow 6"));
    assert_eq!(calls(&hosts.bench.paje("instr.trace"), 1, "MPI_Barrier").len(), 2);
}

#[test]
fn a_journal_that_misses_the_deadline_stays_with_a_message() {
    let hosts = Hosts::new(Mpi::OpenMpi, Folder::Separate);
    let program = hosts.bench.preloaded("tracing/smpi/timeout:2", "slow 3");
    let output = hosts.bench.run(&hosts.near([hosts.mpirun([1, 1]), program].concat()));
    assert_ended(&output, 0, &["rank 1 did not travel", "stays on far", "no journal of rank 1"]);

    let far = text(&hosts.far_folder.join(journals_in(&hosts.far_folder)));
    let report = hosts.bench.instr(&["recover", &hosts.bench.journals(), &far]).succeed().stdout;
    assert!(!report.contains("problem"), "{report}");
    assert_eq!(calls(&hosts.bench.paje("instr.trace"), 1, "MPI_Barrier").len(), 2);
}

#[test]
fn after_a_death_the_journals_are_combined_by_hand_with_the_first_offset() {
    let hosts = Hosts::new(Mpi::OpenMpi, Folder::Separate);
    let output = record(&hosts, &[], [1, 2], "fail kill");
    assert_ended(&output, 137, &["no journal of ranks 1-2", "instr recover"]);
    assert!(names(&hosts.bench.paje("instr.trace"), "rank-0").contains(&"MPI_Barrier".into()));

    let folder = hosts.bench.journals();
    copy_files(&hosts.far_folder.join(&folder), &hosts.bench.folder.join(&folder));
    let report = hosts.bench.instr(&["recover", &folder]).succeed().stdout;
    assert!(report.contains("drift not measured") && !report.contains("no journal"), "{report}");
    assert_offset(&report, AHEAD);
    assert_eq!(hosts.bench.paje("instr.trace").messages().len(), 9);
}

#[test]
fn a_run_that_is_wholly_elsewhere_says_where_its_journals_are() {
    let hosts = Hosts::new(Mpi::OpenMpi, Folder::Separate);
    assert_ended(&record(&hosts, &[], [0, 2], "ring 1"), 1, &["The journals are on far"]);
    let far = hosts.far_folder.join(journals_in(&hosts.far_folder));
    hosts.bench.instr(&["recover", &text(&far), "--into", "."]).succeed();
    assert_eq!(hosts.bench.paje("instr.trace").messages().len(), 2);
}
