//! What `instr summary` says of real runs whose waits and hangs are known.

use instr_tests::{Scratch, Tool};
use serde_json::{Value, json};

use crate::harness::{Mpi, instr, library};

const PROGRAMS: &str = "tests/programs/known_waits.c";

fn summary(mpi: Mpi, ranks: usize, program: &str) -> Value {
    mpi.trace(PROGRAMS, ranks, &[program]).summary()
}

/// The first row of a list that has all the given values.
#[track_caller]
fn row<'a>(list: &'a Value, wanted: &Value) -> &'a Value {
    let fits = |row: &&Value| wanted.as_object().unwrap().iter().all(|(key, it)| row[key] == *it);
    list.as_array().unwrap().iter().find(fits).unwrap_or_else(|| panic!("no {wanted} in {list}"))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The share of the critical path that is on a rank.
fn share_of_path(summary: &Value, rank: &str) -> f64 {
    let path = &summary["critical_path"];
    let rows = path["containers"].as_array().unwrap().iter().filter(|it| it["container"] == rank);
    rows.map(|row| number(&row["seconds"])).sum::<f64>() / number(&path["seconds"])
}

#[track_caller]
fn assert_waits_half_a_second(summary: &Value, kind: &str, [waiter, cause]: [&str; 2]) {
    let wait = row(&summary["waits"], &json!({"kind": kind, "container": waiter, "cause": cause}));
    assert!(number(&wait["seconds"]) > 0.3, "{wait}");
    assert_eq!(summary["delays"][0]["container"], cause);
}

#[test]
fn work_between_polls_is_no_time_in_mpi() {
    for mpi in Mpi::BOTH {
        let summary = summary(mpi, 2, "overlap");
        let polls = row(&summary["states"], &json!({"state": "MPI_Iprobe", "calls": 60}));
        let work = summary["containers"].as_array().unwrap().iter();
        let work = work.map(|it| number(&it["seconds"]) - number(&it["communication_seconds"]));
        assert!(work.sum::<f64>() >= 0.6 && polls["wait_seconds"] == 0.0, "{summary}");
    }
}

#[test]
fn a_loop_of_polls_waits_for_the_sender() {
    let programs = ["spin", "poll_and_sleep", "test_and_wait", "look_and_wait"];
    for (program, mpi) in programs.into_iter().zip(Mpi::BOTH.into_iter().cycle()) {
        let summary = summary(mpi, 2, program);
        assert_waits_half_a_second(&summary, "late_sender", ["rank-1", "rank-0"]);
        let path = row(&summary["critical_path"]["containers"], &json!({"container": "rank-0"}));
        assert!(number(&path["seconds"]) > 0.45, "{path}");
    }
}

#[test]
fn making_a_communicator_waits_for_its_last_member() {
    let summary = summary(Mpi::OpenMpi, 2, "split");
    assert_waits_half_a_second(&summary, "wait_at_nxn", ["rank-1", "rank-0"]);
    assert_eq!(summary["delays"][0]["type"], "WORK", "a sleep has its place in the program");
    let split = row(&summary["states"], &json!({"state": "MPI_Comm_split"}));
    assert!(number(&split["wait_seconds"]) > 0.3, "{split}");
}

#[test]
fn a_member_that_nobody_needs_is_off_the_critical_path() {
    let summary = summary(Mpi::Mpich, 3, "sparse");
    assert!(share_of_path(&summary, "rank-2") < 0.2, "{}", summary["critical_path"]);
}

#[test]
fn a_scan_follows_the_order_of_its_communicator() {
    let summary = summary(Mpi::Mpich, 2, "reversed_scan");
    assert_waits_half_a_second(&summary, "early_scan", ["rank-0", "rank-1"]);
}

#[test]
fn each_kind_of_hang_is_named() {
    let hangs = [
        ("wrong_tag", "tag_mismatch", "with tag 8, but rank-0 sent one with tag 7"),
        ("cycle", "deadlock", "a cycle of 3 ranks"),
        ("wrong_collective", "collective_mismatch", "rank-2"),
        ("absent", "outside_mpi", "rank-2 is outside MPI"),
    ];
    let (mpi, folder) = (Mpi::OpenMpi, Scratch::new());
    let program = mpi.compile(PROGRAMS, &folder);
    for (hang, kind, words) in hangs {
        let instr =
            |arguments: &[&str]| Tool::new(instr()).in_folder(folder.path()).args(arguments);
        let record = instr(&["record", "--library"]).arg(library()).arg("--");
        record.args(mpi.mpirun_words(3)).arg(&program).args([hang, "alarm"]).run();
        let summary = instr(&["summary", "--json", "instr.trace"]).succeed().stdout;
        let summary: Value = serde_json::from_str(&summary).unwrap();

        let findings = &summary["findings"];
        assert_eq!(summary["complete"], false);
        assert!(
            findings[0]["sentence"].as_str().unwrap().starts_with("The run hung"),
            "{findings}"
        );
        assert_eq!(findings[1]["kind"], kind, "{findings}");
        assert!(findings[1]["sentence"].as_str().unwrap().contains(words), "{findings}");
        if hang == "cycle" {
            let stuck = json!({"container": "rank-2", "waits_for": ["rank-0"], "tag": 5});
            assert_eq!(row(&summary["stuck"], &stuck)["communicator"], 0);
        }
    }
}
