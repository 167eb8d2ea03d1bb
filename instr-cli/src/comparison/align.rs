//! Finds the same row in the tables of several runs.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::analysis::{PathState, State, Summary};
use crate::input::operation_named;

/// One row of a table, as each run has it.
pub struct Aligned<'a, R> {
    /// From the first run that has the row.
    pub first: &'a R,
    pub by_run: Vec<Option<&'a R>>,
}

/// Joins the rows that have equal keys, in the order in which they first appear. Where one run has
/// a key twice, its second row joins the others' second.
pub fn align<'a, R, K: Eq + Hash>(
    runs: &[&'a Summary],
    table: impl Fn(&'a Summary) -> &'a [R],
    key: impl Fn(&'a R) -> K,
) -> Vec<Aligned<'a, R>> {
    let mut rows: Vec<Aligned<'a, R>> = Vec::new();
    let mut with_key: FxHashMap<K, Vec<usize>> = FxHashMap::default();
    for (run, summary) in runs.iter().enumerate() {
        for row in table(summary) {
            let known = with_key.entry(key(row)).or_default();
            let taken = known.partition_point(|&index| rows[index].by_run[run].is_some());
            if taken == known.len() {
                known.push(rows.len());
                rows.push(Aligned { first: row, by_run: vec![None; runs.len()] });
            }
            rows[known[taken]].by_run[run] = Some(row);
        }
    }
    rows
}

/// `MPI_SEND` in one run is `PMPI_Send` in another.
pub fn state_key(state: &State) -> (&str, &str) {
    operation_named(&state.name).map_or((&state.name, &state.state_type), |it| (it.name, ""))
}

pub fn path_states(summary: &Summary) -> &[PathState] {
    summary.critical_path.as_ref().map_or(&[], |path| &path.states)
}
