//! The journals that a run has left, and the ranks whose journals are missing or unfinished.

use std::path::PathBuf;

use crate::journal::{Alignment, Member};
use crate::model::{SiteId, Time, WorldRank};
use crate::os::counter::Reading;
use crate::report::{Affected, Findings, ProblemKind, listed};

/// The journal of a rank.
#[derive(Clone)]
pub(crate) struct Part {
    pub path: PathBuf,
    pub member: Member,
    pub alignments: Vec<Alignment>,
    /// Its first and its last.
    pub readings: [Reading; 2],
    /// Whether its tracer was stopped, as `MPI_Finalize` does.
    pub is_finished: bool,
    /// For how long an unfinished one is known to have gone on after its first reading.
    pub lifetime: Time,
}

/// The ranks of the run that have no journal among `parts`.
pub(crate) fn missing_ranks(parts: &[Part]) -> impl Iterator<Item = WorldRank> {
    let is_missing = |rank: &_| parts.binary_search_by_key(rank, |part| part.member.rank).is_err();
    (0..parts.first().map_or(0, |part| part.member.size)).map(WorldRank).filter(is_missing)
}

pub(super) fn report_absent(parts: &[Part], findings: &mut Findings) {
    let mut report = |kind, ranks: &[WorldRank], describe: fn(String) -> String| {
        if !ranks.is_empty() {
            let describe = || describe(listed(ranks));
            findings.add_about(Affected::Ranks(ranks), kind, SiteId::UNKNOWN, 1, describe);
        }
    };
    let missing = Vec::from_iter(missing_ranks(parts));
    report(ProblemKind::MissingRank, &missing, |ranks| format!("there is no journal of {ranks}"));
    let unfinished = parts.iter().filter(|part| !part.is_finished).map(|part| part.member.rank);
    report(ProblemKind::UnfinishedRank, &Vec::from_iter(unfinished), |ranks| {
        format!("{ranks} never got through MPI_Finalize")
    });
}
