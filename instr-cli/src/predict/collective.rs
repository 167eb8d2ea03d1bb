//! Turns the collectives of a TI trace into the messages of tuned algorithms.
//!
//! SimGrid's default algorithms are mostly linear. It has others that copy real MPIs, but in a
//! replay these crash on many sizes and numbers of ranks.

use instr_trace::collectives::{Algorithms, Blocks, Plan, Rounds};
use instr_trace::model::Collective::{self, *};

use super::action::Action;
use super::datatype::DefaultType;
use super::setting::Chosen;

/// The tag of these messages. Like those of SimGrid's own collectives it is negative, so that no
/// wildcard matches it.
pub const TAG: i32 = -9000;

/// The actions that become messages, and the options by which SimGrid's algorithms are chosen
/// instead. For the other collectives, SimGrid's default is what real MPIs do.
const ACTIONS: [(&str, Collective, &str); 10] = [
    ("barrier", Barrier, "smpi/barrier"),
    ("bcast", Bcast, "smpi/bcast"),
    ("reduce", Reduce, "smpi/reduce"),
    ("allreduce", Allreduce, "smpi/allreduce"),
    ("scan", Scan, "smpi/scan"),
    ("exscan", Exscan, "smpi/exscan"),
    ("allgather", Allgather, "smpi/allgather"),
    ("allgatherv", Allgatherv, "smpi/allgatherv"),
    ("alltoall", Alltoall, "smpi/alltoall"),
    ("reducescatter", ReduceScatter, "smpi/reduce_scatter"),
];

/// The actions that become messages in one replay.
#[derive(Clone, PartialEq)]
pub struct Tuned(Vec<(&'static str, Collective)>);

/// One rank's part in a collective.
pub struct Messages<'a> {
    pub rounds: Rounds,
    /// The work of a reduction.
    pub flops: Option<&'a str>,
}

impl Tuned {
    /// All but those for which the user has chosen one of SimGrid's algorithms.
    pub fn unless(chosen: &Chosen) -> Self {
        let is_left = |option| chosen.has(option) || chosen.has("smpi/coll-selector");
        let tuned = ACTIONS.into_iter().filter(|&(.., option)| !is_left(option));
        Self(tuned.map(|(name, kind, _)| (name, kind)).collect())
    }

    /// `None` if the action is left to SimGrid, as is one that it will refuse.
    pub fn messages<'a>(
        &self,
        action: &Action<'a>,
        ranks: usize,
        default_type: DefaultType,
    ) -> Option<Messages<'a>> {
        let &(_, kind) = self.0.iter().find(|(name, _)| *name == action.name && ranks > 1)?;
        let words: Vec<_> = action.arguments().collect();
        let word = |place: Option<usize>| words.get(place?).copied();
        // Where the counts, the flops, the root and the type are among the arguments.
        let (counts, flops, root, datatype) = match kind {
            Bcast => (0..1, None, Some(1), Some(2)),
            Reduce => (0..1, Some(1), Some(2), Some(3)),
            Allreduce | Scan | Exscan => (0..1, Some(1), None, Some(2)),
            Allgather | Alltoall => (1..2, None, None, Some(3)),
            // Displacements may come before the types.
            Allgatherv => (1..1 + ranks, None, None, Some((words.len() - 1).max(ranks + 2))),
            ReduceScatter => (0..ranks, Some(ranks), None, Some(ranks + 1)),
            _ => (0..0, None, None, None),
        };
        let sizes = words.get(counts)?.iter().map(|it| default_type.bytes(it, word(datatype)));
        let sizes: Vec<u64> = sizes.collect::<Option<_>>()?;
        let by_member = |from, to| sizes[if kind == Allgatherv { from } else { to }];
        let blocks = match sizes[..] {
            [] => Blocks::Even(0),
            [bytes] => Blocks::Even(bytes),
            _ => Blocks::Between(&by_member),
        };
        let root = word(root).map_or(Ok(0), str::parse).ok()?;
        let plan = Plan { kind, size: ranks, root, blocks };
        let rounds = plan.rounds(action.rank as usize, Algorithms::Tuned);
        // Where all pairs exchange, one action does the same as all those lines.
        let flops = word(flops).filter(|flops| flops.parse() != Ok(0.0));
        (kind != Alltoall || rounds.len() > 1).then_some(Messages { rounds, flops })
    }
}
