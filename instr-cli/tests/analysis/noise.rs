//! `instr diff` with several runs a side, and `--fail-above`.

use instr_tests::{Scratch, ToolOutput};
use serde_json::{Value, json};

use crate::program::*;
use crate::{instr, json, row, with_header, words};

/// Writes a run for each pair of times in `work` and in `tidy`, and returns the names.
fn runs(scratch: &Scratch, side: &str, times: &[(f64, f64)]) -> String {
    let names = times.iter().enumerate().map(|(index, &(working, tidying))| {
        let name = format!("{side}{index}.trace");
        let text = trace(1, |_, c| {
            work(c.at(0, working));
            tidy(c.at(working, working + tidying));
        });
        scratch.write(&name, &text);
        name
    });
    names.collect::<Vec<_>>().join(" ")
}

/// Five runs in which `work` takes about so long, and `tidy` about a second.
fn noisy(working: f64, seed: u64) -> Vec<(f64, f64)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut near = |seconds: f64| seconds * (0.98 + 0.04 * random.f64());
    (0..5).map(|_| (near(working), near(1.0))).collect()
}

fn diff(scratch: &Scratch, line: &str) -> ToolOutput {
    instr(scratch.path(), &["diff"]).args(line.split(' ')).run()
}

/// The exit status and the verdict, which must be the same with and without `--json`.
fn gate(scratch: &Scratch, line: &str) -> (i32, String) {
    let [text, output] = ["", " --json"].map(|option| diff(scratch, &format!("{line}{option}")));
    assert_eq!((text.status, &text.stderr), (output.status, &output.stderr));
    let (status, gate) = (output.status.code().unwrap(), json(output)["gate"].take());
    assert_eq!(gate["passed"], status == 0);
    assert!(text.stderr.contains(gate["sentence"].as_str().unwrap()), "{text:?}");
    (status, gate["verdict"].as_str().unwrap().into())
}

#[test]
fn a_change_is_told_from_the_noise_beside_it() {
    let scratch = Scratch::new();
    let (before, after) =
        (runs(&scratch, "a", &noisy(9.0, 1)), runs(&scratch, "b", &noisy(10.0, 2)));
    let line = format!("{before} --against {after}");
    let all = json(diff(&scratch, &format!("{line} --json")));
    let seconds = |key: &str| all["seconds"][key].as_f64().unwrap();
    let mean = noisy(9.0, 1).iter().map(|(a, b)| a + b).sum::<f64>() / 5.0;
    assert!((seconds("before") - mean).abs() < 1e-8);
    assert!(
        (seconds("change_low")..seconds("change_high")).contains(&1.0)
            && seconds("change_low") > 0.5
    );
    let is_changed = |state| &row(&all["states"], "state", state)["self_seconds"]["significant"];
    assert_eq!(
        [&all["seconds"]["significant"], is_changed("work"), is_changed("tidy")],
        [true, true, false]
    );
    assert_eq!(
        [&all["before"]["file"], &all["runs"]["after"][4]["file"]],
        ["a0.trace", "b4.trace"]
    );
    assert_eq!((&all["gate"], &all["states"][0]["calls"]["after"]), (&Value::Null, &json!(1)));

    let output = diff(&scratch, &line);
    let text = words(&output.stdout);
    let lead = "a0.trace ... a4.trace (5 runs) -> b0.trace ... b4.trace (5 runs) * The runs after";
    assert!(output.status.success() && text.starts_with(lead), "{text}");
    assert!(text.contains("* `work` takes") && !text.contains("tidy"), "{text}");
}

#[test]
fn a_run_without_a_variable_does_not_lower_its_mean() {
    let scratch = Scratch::new();
    scratch.write("with", &with_header("8 0 V a 6; 7 1 P a"));
    scratch.write("without", &with_header("7 1 P a"));
    let all = json(diff(&scratch, "with without --against without --json"));
    assert_eq!(all["variables"][0]["mean"], json!({"before": 6.0, "after": 0.0}));
}

#[test]
fn runs_of_one_program_seldom_differ() {
    let scratch = Scratch::new();
    let differing = (0..20).filter(|&trial| {
        let before = runs(&scratch, "a", &noisy(9.0, 2 * trial));
        let after = runs(&scratch, "b", &noisy(9.0, 2 * trial + 1));
        let text = diff(&scratch, &format!("{before} --against {after}")).stdout;
        !(text.contains("The duration changes by no more than noise") && text.contains("No state,"))
    });
    // Up to 2 are expected.
    assert!(differing.count() <= 4);
}

#[test]
fn the_gate_fails_on_a_slowdown_that_is_above_the_limit_and_no_noise() {
    let scratch = Scratch::new();
    let base = runs(&scratch, "a", &noisy(9.0, 1));
    let slower = runs(&scratch, "b", &noisy(10.0, 2));
    let wild = runs(&scratch, "c", &[(6.0, 1.0), (15.0, 1.0), (9.0, 1.0)]);
    let (ten, eleven) = (runs(&scratch, "d", &[(9.0, 1.0)]), runs(&scratch, "e", &[(10.0, 1.0)]));
    for (before, after, limit, status, verdict) in [
        (&base, &slower, "5%", 1, "slower"),
        (&base, &slower, "20%", 0, "within_limit"),
        (&slower, &base, "0%", 0, "within_limit"),
        (&base, &wild, "5%", 0, "inconclusive"),
        (&base, &eleven, "5%", 1, "slower"),
        (&ten, &eleven, "9.9%", 1, "slower"),
        (&ten, &eleven, "10%", 0, "within_limit"),
    ] {
        let line = format!("{before} --against {after} --fail-above {limit}");
        assert_eq!(gate(&scratch, &line), (status, verdict.into()), "{line}");
    }
    let single = diff(&scratch, "d0.trace e0.trace --fail-above 5%");
    assert_eq!(single.status.code(), Some(1));
    for text in [single.stdout, single.stderr] {
        assert!(text.contains("With one run a side, noise can't be told from change."), "{text}");
    }
}

#[test]
fn a_run_that_is_cut_anywhere_fails_the_gate() {
    let scratch = Scratch::new();
    let (before, after) =
        (runs(&scratch, "a", &noisy(9.0, 1)), runs(&scratch, "b", &noisy(9.0, 2)));
    for whole in [&scratch.read("b0.trace"), include_str!("../samples/mpi-ring.trace")] {
        let line_starts = whole.match_indices('\n').map(|(index, _)| index + 1);
        for start in line_starts.rev().skip(1).take(4) {
            for end in [start, start + 4] {
                scratch.write("cut.trace", &whole[..end]);
                for sides in
                    [format!("{before} --against {after} cut.trace"), "cut.trace a0.trace".into()]
                {
                    let output = diff(&scratch, &format!("{sides} --fail-above 1000%"));
                    assert_eq!(output.status.code(), Some(1), "{output:?}");
                    assert!(output.stderr.contains("is complete.\n  cut.trace: "), "{output:?}");
                }
            }
        }
    }
    let line = format!("{before} --against {after} cut.trace");
    assert_eq!(gate(&scratch, &format!("{line} --fail-above 5%")), (1, "incomplete".into()));
    assert_eq!(json(diff(&scratch, &format!("{line} --json")))["after"]["complete"], false);
    assert!(
        diff(&scratch, &line)
            .stdout
            .contains("incomplete runs, which distort its means: cut.trace.")
    );
}

#[cfg(unix)]
#[test]
fn the_gate_fails_even_if_nobody_reads_the_output() {
    let scratch = Scratch::new();
    runs(&scratch, "a", &[(1.0, 1.0), (2.0, 1.0)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_instr"));
    command
        .args(["diff", "a0.trace", "a1.trace", "--fail-above", "5%"])
        .current_dir(scratch.path());
    let output = command.stdout(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("grows by 50%, and the limit is 5%"));
}
