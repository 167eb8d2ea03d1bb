//! Turns the problems that mean missing records into the omissions that every output carries.

use std::collections::BTreeSet;

use super::{Findings, ProblemKind, counted};
use crate::model::{Omission, OmissionKind};

/// The omission that a problem amounts to, and how its sentence starts.
fn omission_of(kind: ProblemKind) -> Option<(OmissionKind, &'static str)> {
    use ProblemKind::*;
    Some(match kind {
        UnfinishedRank | UnfinishedProcess => (OmissionKind::CutShort, "The run was cut short"),
        UnfinishedCall => (OmissionKind::UnfinishedCalls, "Calls never returned"),
        LostRecords | DamagedJournal | LostDefinitions | UnreadableRecords | NewerJournal => {
            (OmissionKind::LostRecords, "Records are missing")
        }
        MissingRank => (OmissionKind::MissingRank, "Ranks are missing"),
        FlushedTrace => (OmissionKind::Snapshot, "The run had not ended"),
        KeptStretch => (OmissionKind::KeptStretch, "The start of the run is gone"),
        ForgottenItems => (OmissionKind::KeptStretch, "States and messages may be missing"),
        NoContainer | UntracedThread | UntracedLibrary | CallBeforeInit | ReentrantCall => {
            (OmissionKind::UntracedCalls, "Calls were skipped")
        }
        MissingField | PeerOutOfRange | UnknownOperation => {
            (OmissionKind::UntracedCalls, "Waits may be missing where a call is only a state")
        }
        UnreceivedSend | UnsentReceive | IncompleteCollective | CollectiveMismatch => {
            (OmissionKind::UnmatchedCalls, "Waits may be missing where calls don't match")
        }
        _ => return None,
    })
}

/// The waits that a trace doesn't show, though nothing has gone wrong.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unshown {
    /// The states of calls that communicate in a way that has no dependencies in the trace.
    pub calls: BTreeSet<String>,
    /// How many calls waited and are hidden.
    pub hidden_waits: u64,
}

impl Unshown {
    pub fn merge(&mut self, other: Self) {
        self.calls.extend(other.calls);
        self.hidden_waits += other.hidden_waits;
    }

    fn add_to(&self, omissions: &mut Vec<Omission>) {
        if !self.calls.is_empty() {
            let names = Vec::from_iter(self.calls.iter().map(String::as_str)).join(", ");
            let sentence = format!("The trace doesn't show what these calls wait for: {names}.");
            omissions.push(Omission { kind: OmissionKind::UntracedCalls, sentence });
        }
        if self.hidden_waits > 0 {
            let calls = counted(self.hidden_waits, "call");
            let sentence = format!(
                "A filter or a pause hides {calls} that waited, whose time counts as work."
            );
            omissions.push(Omission { kind: OmissionKind::HiddenWaits, sentence });
        }
    }
}

impl Findings {
    /// Whether the run died, or was still going on.
    pub(crate) fn is_cut_short(&self) -> bool {
        use OmissionKind::{CutShort, Snapshot};
        self.causes().any(|(kind, _)| matches!(omission_of(kind), Some((CutShort | Snapshot, _))))
    }

    /// One omission for each kind of problem that is no consequence of another.
    pub(crate) fn omissions(&self) -> Vec<Omission> {
        // The order of call sites depends on which thread came first, and that of texts doesn't.
        let mut causes = Vec::from_iter(BTreeSet::from_iter(self.causes()));
        causes.dedup_by_key(|&mut (kind, _)| kind);
        let omission = |(kind, description): (_, &str)| {
            let (kind, start) = omission_of(kind)?;
            Some(Omission {
                kind,
                sentence: format!("{start}: {}.", description.replace("\n ", "")),
            })
        };
        let mut omissions: Vec<_> = causes.into_iter().filter_map(omission).collect();
        omissions.sort_by_key(|omission| omission.kind);
        self.unshown.add_to(&mut omissions);
        omissions
    }
}
