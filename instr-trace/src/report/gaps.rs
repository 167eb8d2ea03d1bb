//! Tells causes from consequences: some problems mean that records are missing, and missing records
//! make a correct program show other problems.

use std::collections::{BTreeMap, BTreeSet};

use super::ProblemKind::{self, *};
use crate::model::WorldRank;

/// The ranks that a problem concerns.
#[derive(Clone, Copy)]
pub enum Affected<'a> {
    Anyone,
    Ranks(&'a [WorldRank]),
}

/// Which records are missing. `Any` explains every problem that `Last` explains.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Missing {
    /// All records after some moment. Only the calls that were in progress are incomplete.
    Last,
    /// Records anywhere in the trace. Unrelated sends and receives may then be paired.
    Any,
}

impl ProblemKind {
    /// The records that are missing if this problem occurs.
    fn implies_missing(self) -> Option<Missing> {
        match self {
            LostRecords | DamagedJournal | LostDefinitions | UnreadableRecords | NewerJournal
            | ForgottenItems => Some(Missing::Any),
            MissingRank | UnfinishedRank | UnfinishedProcess | FlushedTrace | UnfinishedCall => {
                Some(Missing::Last)
            }
            _ => None,
        }
    }

    /// Whether a correct program may show this problem while it still runs.
    pub(super) fn is_temporary(self) -> bool {
        self.needs_missing() == Some(Missing::Last)
    }

    /// The records that must be missing for a correct program to show this problem.
    fn needs_missing(self) -> Option<Missing> {
        match self {
            UnfinishedCall | UnreceivedSend | UnsentReceive | IncompleteRequest
            | IncompleteCollective | HalfLink | NoRank | EmptyTrace => Some(Missing::Last),
            LostDefinitions | UnreadableRecords | PeerOutOfRange | CollectiveMismatch
            | ReplayDeadlock | BeyondDialect | BackwardLink | EmptyStack | OverlappingStates
            | BufferedSend | AmbiguousWait | UnknownRequest | AmbiguousWildcard => {
                Some(Missing::Any)
            }
            _ => None,
        }
    }
}

/// The causes that are known so far, each with the ranks that it affects.
#[derive(Clone, Debug, Default)]
pub(super) struct Gaps(BTreeMap<ProblemKind, RankSet>);

#[derive(Clone, Debug, Default)]
struct RankSet {
    all: bool,
    ranks: BTreeSet<WorldRank>,
}

impl Gaps {
    /// Remembers a problem, if it can cause others.
    pub fn add(&mut self, kind: ProblemKind, affected: Affected<'_>) {
        if kind.implies_missing().is_some() {
            let known = self.0.entry(kind).or_default();
            match affected {
                Affected::Anyone => known.all = true,
                Affected::Ranks(ranks) => known.ranks.extend(ranks),
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (kind, RankSet { all, ranks }) in other.0 {
            let known = self.0.entry(kind).or_default();
            known.all |= all;
            known.ranks.extend(ranks);
        }
    }

    /// The first cause that explains a problem.
    pub fn cause_of(&self, kind: ProblemKind, affected: Affected<'_>) -> Option<ProblemKind> {
        let needed = kind.needs_missing()?;
        let concerns = |known: &RankSet| match affected {
            _ if known.all => true,
            // A problem that is itself a cause stays one, so that its own consequences keep their
            // cause.
            Affected::Anyone => kind.implies_missing().is_none() && !known.ranks.is_empty(),
            Affected::Ranks(ranks) => ranks.iter().any(|rank| known.ranks.contains(rank)),
        };
        let mut earlier = self.0.range(..kind);
        earlier
            .find(|(cause, known)| cause.implies_missing() >= Some(needed) && concerns(known))
            .map(|it| *it.0)
    }
}
