//! `--from`, `--to` and `--time-unit`.

use instr_tests::Scratch;
use serde_json::{Value, json};

use crate::program::*;
use crate::{instr, summary_json};

/// Rank 0 warms up until 6 s, and then each step has a late sender.
fn summary(options: &[&str]) -> Value {
    let text = trace(2, |rank, c| {
        step(c.at(0, 14), || {
            for (start, end) in [(0, 6), (6, 10), (10, 14)] {
                match rank {
                    0 if start == 0 => _ = (tidy(c.at(start, end)), send(c.at(end, end), 1)),
                    0 => _ = (work(c.at(start, end)), send(c.at(end, end), 1)),
                    _ => recv(c.at(start, end), 0),
                }
            }
        });
    });
    summary_json(&text, options)
}

fn state<'a>(summary: &'a Value, name: &str) -> Option<&'a Value> {
    summary["states"].as_array().unwrap().iter().find(|row| row["state"] == name)
}

#[test]
fn a_window_cuts_states_waits_and_traffic() {
    let summary = summary(&["--from", "7s", "--to", "12"]);
    assert_eq!([&summary["start"], &summary["seconds"]], [7.0, 5.0]);
    assert_eq!(state(&summary, "tidy"), None);
    assert_eq!(state(&summary, "work").unwrap()["total_seconds"], 5.0);
    assert_eq!(state(&summary, "step").unwrap()["total_seconds"], 10.0);
    assert_eq!([&summary["waits"][0]["seconds"], &summary["critical_path"]["seconds"]], [5.0, 5.0]);
    assert_eq!(summary["traffic"][0]["messages"], 1);
    let cause = json!({"container": "rank-0", "state": "work", "type": "STATE", "seconds": 5.0, "direct_seconds": 5.0});
    assert_eq!(summary["delays"], json!([cause]));
}

#[test]
fn a_unit_scales_all_times_before_the_window_applies() {
    let summary = summary(&["--time-unit", "ms", "--from", "6ms"]);
    let figures = [&summary["end"], &summary["waits"][0]["seconds"]].map(|it| it.as_f64().unwrap());
    assert_eq!(figures.map(|seconds| (seconds * 1e9).round()), [14e6, 8e6]);
}

#[test]
fn a_window_that_misses_and_a_unit_that_is_none_are_errors() {
    let scratch = Scratch::new();
    scratch.write("run.trace", &trace(1, |_, c| work(c.at(0, 1))));
    for command in ["summary", "view"] {
        let missed = instr(scratch.path(), &[command, "run.trace", "--from", "5"]).run();
        assert!(
            missed.stderr.contains("the window misses the trace, which runs from 0 to 1"),
            "{missed:?}"
        );
        let unit = instr(scratch.path(), &[command, "run.trace", "--time-unit", "5"]).run();
        assert!(unit.stderr.contains("expected a unit"), "{unit:?}");
    }
}
