//! Picks from a summary the few things that matter, and says each in plain sentences: what happens,
//! and what to try.

mod contents;
mod hang;
mod tasks;
mod threads;
mod time;

pub use hang::causes_of_hang;
pub use threads::withdraw_savings;

use super::stuck::Standstill;
use super::summary::*;
use crate::units::Count;

/// `containers` is how many the trace has, besides the root.
pub fn of(summary: &Summary, task_waits: &TaskWaits, containers: usize) -> Vec<Finding> {
    let standstill = Standstill::of(summary);
    let mut findings = hang::findings(&standstill);
    // Where a run hung, most of its time is in the calls that are stuck, which explains nothing.
    if standstill.has_hung() {
        return findings;
    }
    findings.extend(tasks::findings(summary, task_waits));
    let (leading, lesser) = threads::findings(summary);
    findings.extend(leading);
    findings.extend(time::waits(summary));
    findings.extend(time::root_cause(summary).filter(|_| !tasks::has_no_root_cause(summary)));
    findings.extend(lesser);
    let says_idle = findings.iter().any(|finding| finding.kind == FindingKind::Idle);
    findings.extend(time::idle(summary).filter(|_| !says_idle));
    findings.extend(time::imbalance(summary));
    findings.extend(time::communication(summary));
    findings.extend(time::critical_path(summary));
    findings.extend(time::hottest_state(summary));
    findings.extend(contents::resources(summary));
    // The rest describes more than it explains.
    let lesser =
        [contents::traffic(summary), contents::variable(summary), contents::events(summary)];
    let room = 6_usize.saturating_sub(findings.len());
    findings.extend(lesser.into_iter().flatten().take(room));
    if findings.is_empty() {
        let containers = Count(containers as u64, "container");
        let sentence = match (summary.states.is_empty(), summary.variables.is_empty()) {
            (true, true) => format!("The trace has {containers}, and nothing happens in it."),
            (true, false) => format!("The trace describes {containers}. No variable changes."),
            (false, _) => format!("The trace has {containers}. None of its states takes any time."),
        };
        findings.push(Finding { kind: FindingKind::Contents, sentence, place: None });
    }
    findings
}

fn finding(kind: FindingKind, sentence: String, place: &Place) -> Finding {
    Finding { kind, sentence, place: Some(place.clone()) }
}
