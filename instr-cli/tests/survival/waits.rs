//! A process that dies while its threads and tasks wait for each other.

use std::process::Command;
use std::time::Duration;

use instr_tests::{PajeDump, Scratch, Tool, for_random};
use serde_json::Value;

use crate::doomed::*;

#[test]
fn a_kill_at_any_instant_keeps_the_waits_and_their_causes() {
    let program = build("waiting", &[]);
    for_random(15, &(20..60_usize, 0..1_000_u64), |(rounds, micros)| {
        let scratch = Scratch::new();
        let mut running =
            Running::spawn(scratch.path(), Command::new(&program).arg(rounds.to_string()));
        running.line();
        std::thread::sleep(Duration::from_micros(micros));
        running.kill();
        instr_core::recover(journal_in(scratch.path()).unwrap()).unwrap();
        let states = PajeDump::of(scratch.join("run.trace")).states_and_waits();
        for name in ["round", "suspended", "start"] {
            assert!(states.iter().filter(|it| it.value == name).count() >= rounds, "{name}");
        }

        let instr = Tool::new(env!("CARGO_BIN_EXE_instr")).args(["summary", "--json", "run.trace"]);
        let summary: Value =
            serde_json::from_str(&instr.in_folder(scratch.path()).succeed().stdout).unwrap();
        assert!(summary["complete"] == false && summary["repairs"] == 0, "{summary}");
        assert!(summary["tasks"][0]["wakeups"].as_u64().unwrap() >= rounds as u64, "{summary}");
        let waits = summary["waits"].as_array().unwrap();
        assert!(waits.iter().any(|wait| wait["kind"] == "thread"), "{summary}");
        Ok(())
    });
}
