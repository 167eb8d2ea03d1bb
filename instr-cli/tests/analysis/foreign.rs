//! Traces of SimGrid and other writers.

use instr_cli::__private::TrafficKind;
use std::path::Path;
use std::{env, fs};

use instr_cli::__private::{FindingKind, Summary};
use serde_json::{Value, json};

use crate::{NONE, instr, json, summary_of, waits};

fn samples() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples"))
}

fn sample(name: &str) -> Summary {
    summary_of(&fs::read_to_string(samples().join(name)).unwrap())
}

/// A trace with SimGrid's header and these records.
fn with_records(records: &str) -> Summary {
    let text = fs::read_to_string(samples().join("mpi-ring.trace")).unwrap();
    let header = text.lines().filter(|line| line.starts_with('%'));
    let records = records.split(';').map(str::trim);
    summary_of(&header.chain(records).flat_map(|line| [line, "\n"]).collect::<String>())
}

fn waits_in_microseconds(mut summary: Summary) -> Vec<String> {
    summary.waits.iter_mut().for_each(|wait| wait.seconds = (wait.seconds * 1e6).round());
    waits(&summary)
}

#[test]
fn simgrid_s_waits_are_found_without_posted_comm_or_root() {
    let expected = [
        "late broadcast: rank-1 <- rank-0 231",
        "late broadcast: rank-2 <- rank-0 751",
        "late sender: rank-0 <- rank-3 744",
        "late sender: rank-1 <- rank-2 743",
        "late sender: rank-2 <- rank-3 1",
        "late sender: rank-3 <- rank-0 751",
        "late sender: rank-3 <- rank-2 743",
        "wait at N-to-N: rank-0 <- rank-2 527",
        "wait at N-to-N: rank-1 <- rank-2 527",
        "wait at barrier: rank-0 <- rank-2 509",
        "wait at barrier: rank-1 <- rank-2 509",
    ];
    for name in ["mpi-ring.trace", "mpi-sizes.trace", "mpi-basic.trace"] {
        assert_eq!(waits_in_microseconds(sample(name)), expected, "{name}");
    }
    // The links have bytes, where the states count elements.
    assert_eq!(
        sample("mpi-sizes.trace").all_traffic(TrafficKind::Message),
        (8, Some(4 * 1024 + 4 * 64))
    );
}

#[test]
fn topology_is_no_traffic_and_internal_messages_are_no_waits() {
    let (grouped, internals) = (sample("mpi-grouped.trace"), sample("mpi-internals.trace"));
    assert_eq!(
        (
            grouped.all_traffic(TrafficKind::Message).0,
            internals.all_traffic(TrafficKind::Message).0
        ),
        (0, 15)
    );
    assert_eq!(waits(&grouped).len(), 4);
    assert_eq!(waits(&grouped), waits(&internals));
}

#[test]
fn a_platform_has_its_use_against_its_capacity() {
    let summary = json(instr(samples(), &["summary", "--json", "platform.trace"]).succeed());
    let keys = ["capacity", "mean_use", "max_use"];
    let figures = |row: &Value| keys.map(|key| row[key].as_f64().unwrap());
    // Two cores of 1 Gflop/s, one of them busy for twice 0.1 s.
    let alpha = &summary["resources"][1];
    assert_eq!((&alpha["container"], &alpha["variable"]), (&json!("alpha"), &json!("speed")));
    let [capacity, mean, max] = figures(alpha);
    assert_eq!((capacity, max), (2e9, 0.5));
    assert!((mean - 0.1 / 0.429_701).abs() < 1e-9, "{mean}");
    assert_eq!(figures(&summary["resources"][0])[2], 0.97);
    let cores = json!({"container": "alpha", "variable": "core_count", "min": 2.0, "mean": 2.0, "max": 2.0});
    assert_eq!(summary["variables"][0], cores);
    assert_eq!((&summary["traffic"], &summary["critical_path"]), (&json!([]), &Value::Null));
}

#[test]
fn categories_stand_for_a_use_that_is_not_recorded() {
    let summary = with_records(
        "0 H 0 HOST; 0 L 0 LINK; 1 p H power \"1 1 1\"; 1 a H pdraw \"1 1 1\"; 1 b H pload \"1 1 1\";
         1 c L bdraw \"1 1 1\"; 1 d L bload \"1 1 1\"; 1 e H pressure \"1 1 1\"; 6 0 h H 0 host;
         8 0 p h 8; 8 0 e h 99; 8 1 a h 4; 8 2 b h 2; 8 3 a h 0; 7 4 H h",
    );
    let [host] = &summary.resources[..] else { panic!("{:?}", summary.resources) };
    assert_eq!((host.mean_use, host.max_use), (0.375, None));
}

#[test]
fn a_resources_use_is_no_finding_of_its_own_and_any_other_variable_is() {
    let summary = with_records(
        "0 H 0 HOST; 1 s H speed \"1 1 1\"; 1 u H speed_used \"1 1 1\"; 1 b H backlog \"1 1 1\";
         6 0 h H 0 host; 8 0 s h 8; 8 0 u h 0; 8 0 b h 1; 8 2 b h 2; 8 3 u h 8; 7 4 H h",
    );
    let found = summary.findings.iter().find(|finding| finding.kind == FindingKind::Variable);
    assert!(found.unwrap().sentence.starts_with("`backlog` peaks at 2"));
}

#[test]
fn a_variable_is_weighted_by_time_and_a_value_that_lasts_none_is_no_peak() {
    let summary = with_records(
        "0 H 0 Queue; 1 v H length \"1 1 1\"; 3 e H Fault; 6 0 h H 0 inbox; 8 2 v h 1; 9 5 v h 99;
         10 5 v h 95; 8 6 v h nan; 17 7 e h full; 17 8 e h full; 7 9 H h",
    );
    let row = &summary.variables[0];
    assert_eq!([row.min, row.mean, row.max], [1.0, 2.0, 5.0]);
    let sentences: Vec<_> = summary.findings.iter().map(|finding| &finding.sentence).collect();
    let expected = [
        "`length` peaks at 5 on inbox, 5.00 s into the run. Its mean there is 2. \
         Try `instr view` to see what leads to the peak.",
        "The event `full` occurs 2 times, first on inbox, 7.00 s into the run. \
         Try `instr view` to see what leads to it.",
    ];
    assert_eq!(sentences, expected);
    let first = json!({"container": "inbox", "start": 7.0, "end": 7.0});
    assert_eq!(
        json!(summary.events),
        json!([{"event": "full", "type": "Fault", "count": 2, "first": first}])
    );
}

#[test]
fn arrows_may_stand_just_outside_their_calls() {
    let summary = with_records(
        "0 P 0 Process; 2 S P State; 4 L 0 P P Message; 6 0 a P 0 left; 6 0 b P 0 right;
         12 1 S b STV_MPI_RECV; 15 3 L 0 m a 1; 12 3 S a STV_MPI_SEND; 13 4 S a; 13 4 S b; 16 4 L 0 m b 1;
         15 5 L 0 m a 2; 12 5 S a STV_MPI_SEND; 12 8 S b STV_MPI_RECV; 13 9 S a; 13 9 S b; 16 9 L 0 m b 2",
    );
    assert_eq!(waits(&summary), ["late receiver: left <- right 3", "late sender: right <- left 2"]);
}

#[test]
fn an_arrow_into_an_ordinary_state_is_no_wait() {
    let summary = with_records(
        "0 P 0 Worker; 2 S P Phase; 4 L 0 P P Steal; 6 0 a P 0 left; 6 0 b P 0 right;
         12 1 S b Solve; 15 3 L 0 m a 1; 16 4 L 0 m b 1; 13 4 S b",
    );
    assert_eq!(
        (summary.all_traffic(TrafficKind::Message), waits(&summary)),
        ((1, None), NONE.map(String::from).into())
    );
    assert!(summary.critical_path.is_none());
}

#[test]
fn a_trace_with_nothing_to_tell_says_so() {
    let summary = with_records("0 P 0 Worker; 6 0 a P 0 left");
    assert_eq!(summary.findings[0].kind, FindingKind::Contents);
}

/// Every sample has a finding, tables that agree with each other, and no difference from itself.
fn check_all(folder: &Path) {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let names: Vec<_> = names.filter_map(|name| name.into_string().ok()).collect();
    let traces: Vec<_> = names.iter().filter(|name| name.ends_with(".trace")).collect();
    assert!(traces.len() > 10);
    for name in traces {
        let text = instr(folder, &["summary", name]).succeed().stdout;
        assert!(text.contains("\n* ") && !text.contains("NaN") && !text.contains("inf "), "{text}");
        let summary = json(instr(folder, &["summary", "--json", name]).succeed());
        let sum = |table: &Value, key: &str| -> f64 {
            table.as_array().into_iter().flatten().map(|row| row[key].as_f64().unwrap()).sum()
        };
        let path = &summary["critical_path"];
        let pairs = [
            (sum(&summary["states"], "calls"), summary["counts"]["states"].as_f64().unwrap()),
            (sum(&summary["states"], "self_seconds"), sum(&summary["call_tree"], "self_seconds")),
            (sum(&summary["states"], "wait_seconds"), sum(&summary["waits"], "seconds")),
            (sum(&path["states"], "seconds"), path["seconds"].as_f64().unwrap_or(0.0)),
            (sum(&path["containers"], "seconds"), path["seconds"].as_f64().unwrap_or(0.0)),
        ];
        assert!(pairs.iter().all(|(a, b)| (a - b).abs() <= 1e-9 * a), "{name}: {pairs:?}");
        assert!(instr(folder, &["diff", name, name]).succeed().stdout.contains("come to the same"));
    }
}

#[test]
fn all_of_simgrid_s_samples_are_summarised() {
    check_all(samples());
}

#[test]
#[ignore = "needs the public samples, in the folder that INSTR_SHARED names"]
fn the_shared_public_samples_are_summarised() {
    check_all(&Path::new(&env::var("INSTR_SHARED").unwrap()).join("paje-samples/public"));
}
