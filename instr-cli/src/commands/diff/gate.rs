//! `--fail-above`: whether a change may pass.

use instr_trace::model::OmissionKind;
use serde::Serialize;

use crate::commands::shared::runs::Run;
use crate::comparison::{Both, Figure, Quantity};
use crate::units::{Percent, Seconds};

/// Parses `5%` as 0.05. A bare number could mean either, so it is refused.
pub fn limit(text: &str) -> Result<f64, String> {
    let percent = text.trim().strip_suffix('%').and_then(|it| it.trim_end().parse::<f64>().ok());
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    percent
        .map(|it| it / 100.0)
        .ok_or_else(|| "expected a percentage with its sign, such as 5%".into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    WithinLimit,
    /// The runs are too noisy to tell.
    Inconclusive,
    Slower,
    /// The duration of some run is not that of the whole run.
    Incomplete,
}

#[derive(Serialize)]
pub struct Gate {
    /// The share by which the duration may grow.
    pub limit: f64,
    pub verdict: Verdict,
    pub passed: bool,
    pub sentence: String,
}

impl Gate {
    pub fn of(limit: f64, runs: Both<&[Run]>, seconds: Figure) -> Self {
        let runs: Vec<_> = runs.before.iter().chain(runs.after).collect();
        let any_is_closed = runs.iter().any(|run| run.input.is_closed);
        let faults = runs.iter().filter_map(|run| {
            Some(format!("\n  {}: {}", run.input.file, why_incomplete(run, any_is_closed)?))
        });
        let faults: String = faults.collect();
        let (verdict, reason) = match faults.is_empty() {
            true => judge(limit, seconds),
            false => (Verdict::Incomplete, format!("not every run is complete.{faults}")),
        };
        let passed = matches!(verdict, Verdict::WithinLimit | Verdict::Inconclusive);
        let outcome = if passed { "passed" } else { "failed" };
        Self { limit, verdict, passed, sentence: format!("--fail-above {outcome}: {reason}") }
    }
}

/// A file that is cut between two lines looks whole. It only shows beside others of its writer.
fn why_incomplete(run: &Run, any_is_closed: bool) -> Option<&str> {
    let is_partial = |kind: OmissionKind| kind.makes_incomplete() || kind == OmissionKind::Snapshot;
    let omission = run.omissions.iter().find(|omission| is_partial(omission.kind));
    omission.map(|omission| &*omission.sentence).or((any_is_closed && !run.input.is_closed)
        .then_some("It ends before it has destroyed its containers, unlike other runs."))
}

fn judge(limit: f64, seconds: Figure) -> (Verdict, String) {
    let Figure { before, after, test } = seconds;
    let allowed = before * (1.0 + limit);
    let exceeds = |seconds: f64| seconds > allowed && seconds.differs_from(allowed);
    let size = |change: f64| match before > 0.0 {
        true => Percent(change.abs(), before).to_string(),
        false => Seconds(change.abs()).to_string(),
    };
    let way = if after < before { "shrinks" } else { "grows" };
    // As an `f32` it reads 7%, and not 7.000000000000001%.
    let limit = (limit * 100.0) as f32;
    let facts =
        format!("the duration {way} by {}, and the limit is {limit}%.", size(after - before));
    match test {
        None => {
            let verdict = if exceeds(after) { Verdict::Slower } else { Verdict::WithinLimit };
            (verdict, format!("{facts} With one run a side, noise can't be told from change."))
        }
        Some(test) if exceeds(after) && test.significant => (Verdict::Slower, facts),
        Some(test) if exceeds(before + test.change_high) => {
            let most = size(test.change_high);
            let doubt = format!("The runs are too noisy to rule out {most} more. Try more runs.");
            (Verdict::Inconclusive, format!("{facts} {doubt}"))
        }
        Some(_) => (Verdict::WithinLimit, facts),
    }
}
