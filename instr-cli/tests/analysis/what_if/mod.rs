//! `instr predict` on measured traces, and what the summary learns from replays.

mod command;
mod network;
mod queues;
mod ranks;
mod simulations;
mod summary;

use instr_cli::__private::{Analysis, Scenario, Wanted, read_from};
use instr_tests::{PajeDump, Scratch};
use serde_json::Value;

use crate::{instr, json};

/// The time of a replay in which `work` is that many times as fast.
pub fn replayed(trace: &str, factor: f64) -> f64 {
    let mut analysis = Analysis::default();
    let reading = read_from(trace.as_bytes(), &mut analysis).unwrap();
    let wanted = Wanted { faster: &["work"], reorders: false, keeps_timeline: false };
    let (_, program) = analysis.program(&reading, &wanted).unwrap();
    let outcome =
        program.replay(&Scenario { faster: vec![factor], ..Scenario::default() }).unwrap();
    outcome.seconds
}

/// What `instr predict --json` prints, with `options` separated by blanks.
fn prediction(trace: &str, options: &str, files: &[(&str, &str)]) -> Value {
    let scratch = Scratch::new();
    scratch.write("run.trace", trace);
    files.iter().for_each(|(name, text)| _ = scratch.write(name, text));
    let predict = instr(scratch.path(), &["predict", "--json", "run.trace"]);
    json(predict.args(options.split_whitespace()).succeed())
}

/// The predicted times, to the microsecond.
fn times(prediction: &Value) -> Vec<f64> {
    let rows = prediction["predictions"].as_array().unwrap().iter();
    rows.map(|row| (row["seconds"].as_f64().unwrap() * 1e6).round() / 1e6).collect()
}

fn predicted(trace: &str, options: &str) -> Vec<f64> {
    let prediction = prediction(trace, options, &[]);
    assert!(!prediction["notes"].to_string().contains("cycle"), "{prediction:#}");
    times(&prediction)
}

/// The predicted run, which `pj_dump` and `instr check` must accept.
fn predicted_run(trace: &str, options: &str) -> (String, PajeDump) {
    let scratch = Scratch::new();
    scratch.write("run.trace", trace);
    let predict = instr(scratch.path(), &["predict", "run.trace", "-o", "predicted.trace"]);
    predict.args(options.split_whitespace()).succeed();
    instr(scratch.path(), &["check", "predicted.trace"]).succeed();
    let path = scratch.join("predicted.trace");
    (std::fs::read_to_string(&path).unwrap(), PajeDump::of(path))
}
