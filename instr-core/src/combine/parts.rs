//! The journals that a run has left, and the ranks whose journals are missing or unfinished.

use std::path::PathBuf;

use crate::journal::{Alignment, Member};
use crate::model::{SiteId, WorldRank};
use crate::os::counter::Reading;
use crate::report::{Findings, ProblemKind};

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
}

/// The ranks of the run that have no journal among `parts`.
pub(crate) fn missing_ranks(parts: &[Part]) -> impl Iterator<Item = WorldRank> + Clone {
    let is_missing = |rank: &_| parts.binary_search_by_key(rank, |part| part.member.rank).is_err();
    (0..parts.first().map_or(0, |part| part.member.size)).map(WorldRank).filter(is_missing)
}

pub(super) fn report_absent(parts: &[Part], findings: &mut Findings) {
    let missing = missing_ranks(parts);
    if missing.clone().next().is_some() {
        let describe = || format!("there is no journal of {}", listed(missing));
        findings.add(ProblemKind::MissingRank, SiteId::UNKNOWN, describe);
    }
    let mut unfinished: Vec<_> =
        parts.iter().filter(|part| !part.is_finished).map(|part| part.member.rank).collect();
    unfinished.dedup();
    if !unfinished.is_empty() {
        let describe = || format!("{} never got through MPI_Finalize", listed(unfinished));
        findings.add(ProblemKind::UnfinishedRank, SiteId::UNKNOWN, describe);
    }
}

/// Ranks in rising order, as in `rank 3` or `ranks 0-2, 5`.
pub(super) fn listed(ranks: impl IntoIterator<Item = WorldRank>) -> String {
    const SHOWN: usize = 8;
    let mut ranges: Vec<[u32; 2]> = Vec::new();
    for WorldRank(rank) in ranks {
        match ranges.last_mut() {
            Some([_, last]) if rank <= *last + 1 => *last = rank,
            _ => ranges.push([rank; 2]),
        }
    }
    let spell = |&[first, last]: &[u32; 2]| match first == last {
        true => first.to_string(),
        false => format!("{first}-{last}"),
    };
    let mut words: Vec<String> = ranges.iter().take(SHOWN).map(spell).collect();
    words.extend((ranges.len() > SHOWN).then(|| "…".into()));
    let is_one = matches!(ranges[..], [[first, last]] if first == last);
    format!("{} {}", if is_one { "rank" } else { "ranks" }, words.join(", "))
}
