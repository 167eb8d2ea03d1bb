//! Which problems mean that records are missing, and which others then follow from that.

use std::collections::{BTreeMap, BTreeSet};

use super::ProblemKind::{self, *};
use crate::model::WorldRank;

/// Whose records a problem is about.
#[derive(Clone, Copy)]
pub enum Whose<'a> {
    Anyone,
    Ranks(&'a [WorldRank]),
}

/// Which records are missing. The later variant explains all that the earlier does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Missing {
    /// All from some moment on, so that only what was under way is incomplete.
    Last,
    /// Any, so that ends may pair which never belonged together.
    Any,
}

impl ProblemKind {
    /// What this kind shows to be missing.
    fn shows(self) -> Option<Missing> {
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

    /// What must be missing for a correct program to have this kind.
    fn follows(self) -> Option<Missing> {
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

/// The causes that are known so far, each with the ranks that it has hit.
#[derive(Clone, Debug, Default)]
pub(super) struct Gaps(BTreeMap<ProblemKind, Hit>);

#[derive(Clone, Debug, Default)]
struct Hit {
    all: bool,
    ranks: BTreeSet<WorldRank>,
}

impl Gaps {
    /// Takes note of a problem, if it is a cause.
    pub fn add(&mut self, kind: ProblemKind, whose: Whose<'_>) {
        if kind.shows().is_some() {
            let hit = self.0.entry(kind).or_default();
            match whose {
                Whose::Anyone => hit.all = true,
                Whose::Ranks(ranks) => hit.ranks.extend(ranks),
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (kind, Hit { all, ranks }) in other.0 {
            let hit = self.0.entry(kind).or_default();
            hit.all |= all;
            hit.ranks.extend(ranks);
        }
    }

    /// The first cause that explains a problem.
    pub fn cause_of(&self, kind: ProblemKind, whose: Whose<'_>) -> Option<ProblemKind> {
        let needed = kind.follows()?;
        let concerns = |hit: &Hit| match whose {
            _ if hit.all => true,
            // It would take the place of a cause that has its own consequences.
            Whose::Anyone => kind.shows().is_none() && !hit.ranks.is_empty(),
            Whose::Ranks(ranks) => ranks.iter().any(|rank| hit.ranks.contains(rank)),
        };
        let mut earlier = self.0.range(..kind);
        earlier.find(|(cause, hit)| cause.shows() >= Some(needed) && concerns(hit)).map(|it| *it.0)
    }
}
