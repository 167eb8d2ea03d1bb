//! The manual's pages on replay, against what they describe.

use std::collections::BTreeSet;

use instr_core::mpi::operations;

const PAGE: &str = include_str!("../../../../docs/replay.md");
const METHOD: &str = include_str!("../../../../docs/contributing/replay.md");

/// The words in backquotes.
fn quoted(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

#[test]
fn the_table_lists_every_operation_once_with_its_keys() {
    let table = PAGE.lines().skip_while(|line| !line.starts_with("| Operation |")).skip(2);
    let mut listed = Vec::new();
    for row in table.take_while(|line| line.starts_with('|')) {
        let cells: Vec<&str> = row.split('|').collect();
        for (names, implied) in [(cells[1], &["comm"][..]), (cells[2], &["comm", "request"])] {
            let keys: BTreeSet<&str> = quoted(cells[3]).chain(implied.iter().copied()).collect();
            listed.extend(quoted(names).map(|name| (name, keys.clone())));
        }
    }
    listed.sort();
    let registered = operations().map(|it| (it.name(), it.keys().iter().copied().collect()));
    assert_eq!(listed, registered.collect::<Vec<_>>());
}

#[test]
fn the_number_of_programs_is_that_of_the_references() {
    let rows = include_str!("reference.tsv").lines().filter(|line| !line.starts_with('#'));
    assert!(METHOD.contains(&format!(" {} small C programs", rows.skip(1).count())));
}
