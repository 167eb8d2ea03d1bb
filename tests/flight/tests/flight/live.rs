//! `instr status`, `--hang-after` and the other commands, on threads that still run.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use instr_tests::{Scratch, Tool};
use serde_json::{Value, json};

use crate::{PROGRAMS, Running, column, eventually, instr, instr_command, json};

/// The status of a program, once it has a finding.
fn status_with_finding(program: &str) -> (Running, Value) {
    let running = Running::start(&[program], "").ready();
    let look = || Some(json(&running.folder, &["status"])).filter(|it| it["findings"] != json!([]));
    let status = eventually(look);
    (running, status)
}

/// For each thread in the summary's `stuck`: its name, its state, and whom it waits for.
fn stuck(summary: &Value) -> Vec<String> {
    let rows = summary["stuck"].as_array().unwrap().iter();
    rows.map(|it| {
        format!("{} {} {}", it["container"], it["state"], it["waits_for"]).replace('"', "")
    })
    .collect()
}

#[test]
fn crossed_locks_are_a_deadlock_while_the_program_runs_and_after_it_is_killed() {
    let (mut running, status) = status_with_finding("crossed_locks");
    assert_eq!(
        (column(&status["findings"], "kind"), &status["is_running"]),
        (vec!["deadlock"], &true.into())
    );
    let text = instr(&running.folder, &["status", "run.trace"]);
    assert!(text.contains("cycle of 2 threads: alice waits in `transfer` at tests/flight/src/bin/programs/hangs.rs:"), "{text}");
    assert!(
        text.contains("for a lock that bob probably holds") && text.contains("alice to end"),
        "{text}"
    );

    let journal = running.journal();
    let expected = ["alice transfer [bob]", "bob transfer [alice]", "main join [alice]"];
    assert_eq!(stuck(&json(&running.folder, &["summary", journal.to_str().unwrap()])), expected);
    running.kill();
    assert!(instr(&running.folder, &["status"]).contains("ended without finishing"));
    instr(&running.folder, &["recover", journal.to_str().unwrap()]);
    let summary = json(&running.folder, &["summary", "run.trace"]);
    assert_eq!(stuck(&summary), expected);
    assert_eq!(column(&summary["findings"], "kind"), ["incomplete", "deadlock"]);
}

#[test]
fn channels_and_joins_can_deadlock_too() {
    for (program, expected) in [
        ("crossed_channels", &["main join [ping]", "ping relay [pong]", "pong relay [ping]"][..]),
        ("join_under_lock", &["auditor audit [main]", "main join [auditor]"]),
    ] {
        let (running, status) = status_with_finding(program);
        assert_eq!(column(&status["findings"], "kind"), ["deadlock"]);
        assert_eq!(
            stuck(&json(&running.folder, &["summary", running.journal().to_str().unwrap()])),
            expected
        );
    }
}

#[test]
fn crossed_locks_are_only_suspected_while_another_thread_can_run() {
    let (_running, status) = status_with_finding("crossed_locks_beside_a_clock");
    assert_eq!(column(&status["findings"], "kind"), ["possible_deadlock"]);
}

#[test]
fn threads_that_wait_for_one_without_a_row_are_no_deadlock() {
    let mut running = Running::start(&["idle_workers"], "").ready();
    let has_waited = |it: &Value| {
        let groups = it["groups"].as_array().unwrap();
        groups.len() == 2 && groups.iter().all(|group| group["min_seconds"].as_f64().unwrap() > 1.2)
    };
    let status = eventually(|| Some(json(&running.folder, &["status"])).filter(has_waited));
    assert_eq!(status["findings"], json!([]));
    assert_eq!(
        (&status["groups"][0]["waits_for"], &status["groups"][1]["states"]),
        (&json!(["worker"]), &json!(["relay", "wait"]))
    );

    let mut watch = instr_command(&running.folder, &["status", "--watch"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.by_ref().filter(|line| line.contains("running for")).nth(1).is_some());
    running.finish();
    lines.for_each(drop);
    assert!(watch.wait().unwrap().success());
}

#[test]
fn every_command_that_reads_takes_a_live_journal_and_recover_refuses_it() {
    let running = Running::start(&["slow_requests", "1"], "").ready();
    let (folder, journal) = (&running.folder, running.journal());
    let journal = journal.to_str().unwrap();
    let summary = json(folder, &["summary", journal]);
    assert_eq!(
        (&summary["counts"]["containers"], column(&summary["omissions"], "kind")),
        (&2.into(), vec!["snapshot"])
    );
    instr(folder, &["convert", journal, "now.csv"]);
    assert_eq!(
        folder.read("now.csv").lines().filter(|line| line.contains("quick")).count(),
        20_000
    );
    instr(folder, &["view", journal, "-o", "now.html"]);
    instr(folder, &["check", journal]);
    instr(folder, &["diff", journal, journal]);
    let refusal = instr_command(folder, &["recover", journal]).output().unwrap();
    assert!(
        !refusal.status.success()
            && String::from_utf8_lossy(&refusal.stderr).contains("instr snapshot")
    );
}

#[test]
fn a_folder_without_a_journal_is_an_error_that_says_so() {
    let folder = Scratch::new();
    for arguments in [&["status"][..], &["status", "run.trace"], &["snapshot"]] {
        let output = instr_command(&folder, arguments).output().unwrap();
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8_lossy(&output.stderr).contains("there is no journal")
        );
    }
}

#[test]
fn record_prints_the_status_of_a_run_that_hangs() {
    let folder = Scratch::new();
    let mut command = instr_command(
        &folder,
        &["record", "--hang-after", "500ms", "--", PROGRAMS, "crossed_locks"],
    );
    let mut record = command.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(record.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("the run has recorded nothing for")));
    assert!(lines.any(|line| line.contains("Deadlock in a cycle of 2 threads")));
    Tool::new("kill").arg(record.id().to_string()).succeed();
    lines.for_each(drop);
    record.wait().unwrap();
    assert_eq!(folder.entries(), ["run.trace"]);
}

#[test]
fn a_slow_run_that_goes_on_raises_no_alarm() {
    let folder = Scratch::new();
    let output =
        instr_command(&folder, &["record", "--hang-after", "3s", "--", PROGRAMS, "slow_steps"])
            .output()
            .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && said.contains("25 states") && !said.contains("recorded nothing"),
        "{said}"
    );
}
