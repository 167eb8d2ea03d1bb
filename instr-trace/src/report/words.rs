//! Counts and lists, as descriptions spell them.

use std::collections::BTreeSet;

use crate::model::WorldRank;

/// `count` and `noun`, in the plural where needed.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lists ranks, as in `rank 3` or `ranks 0-2, 5`.
pub(crate) fn listed(ranks: &[WorldRank]) -> String {
    const SHOWN: usize = 8;
    let mut ranges: Vec<[u32; 2]> = Vec::new();
    for WorldRank(rank) in BTreeSet::from_iter(ranks.iter().copied()) {
        match ranges.last_mut() {
            Some([_, last]) if rank == *last + 1 => *last = rank,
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
