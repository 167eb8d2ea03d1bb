//! Tells causes from consequences: some problems mean that records are missing, and missing records
//! make a correct program show other problems.

use std::collections::{BTreeMap, BTreeSet};

use super::ProblemKind::{self, *};
use crate::model::WorldRank;

/// The ranks that a problem concerns.
#[derive(Clone, Copy)]
pub enum Whose<'a> {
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
            LostRecords | DamagedJournal | LostDefinitions | UnreadableRecords | NewerJournal => {
                Some(Missing::Any)
            }
            MissingRank | UnfinishedRank | UnfinishedProcess | FlushedTrace | UnfinishedCall => {
                Some(Missing::Last)
            }
            _ => None,
        }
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
pub(super) struct Gaps(BTreeMap<ProblemKind, AffectedRanks>);

#[derive(Clone, Debug, Default)]
struct AffectedRanks {
    all: bool,
    ranks: BTreeSet<WorldRank>,
}

impl Gaps {
    /// Remembers a problem, if it can cause others.
    pub fn add(&mut self, kind: ProblemKind, whose: Whose<'_>) {
        if kind.implies_missing().is_some() {
            let affected = self.0.entry(kind).or_default();
            match whose {
                Whose::Anyone => affected.all = true,
                Whose::Ranks(ranks) => affected.ranks.extend(ranks),
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (kind, AffectedRanks { all, ranks }) in other.0 {
            let affected = self.0.entry(kind).or_default();
            affected.all |= all;
            affected.ranks.extend(ranks);
        }
    }

    /// The first cause that explains a problem.
    pub fn cause_of(&self, kind: ProblemKind, whose: Whose<'_>) -> Option<ProblemKind> {
        let needed = kind.needs_missing()?;
        let concerns = |affected: &AffectedRanks| match whose {
            _ if affected.all => true,
            // A problem that is itself a cause stays one, so that its own consequences keep their
            // cause.
            Whose::Anyone => kind.implies_missing().is_none() && !affected.ranks.is_empty(),
            Whose::Ranks(ranks) => ranks.iter().any(|rank| affected.ranks.contains(rank)),
        };
        let mut earlier = self.0.range(..kind);
        earlier
            .find(|(cause, affected)| cause.implies_missing() >= Some(needed) && concerns(affected))
            .map(|it| *it.0)
    }
}
