//! Where a container is in the tree.

use instr_trace::model::{Catalog, ContainerId};

/// A container and those above it, from the top. The root is only in its own.
pub fn lineage(container: ContainerId, catalog: &Catalog) -> Vec<&str> {
    let parent = |&id: &ContainerId| {
        Some(catalog.containers[id].parent).filter(|&id| id != ContainerId::ROOT)
    };
    let upwards = std::iter::successors(Some(container), parent);
    let mut names: Vec<_> = upwards.map(|id| catalog.containers[id].name.as_str()).collect();
    names.reverse();
    names
}

/// As in `host/rank-0`.
pub fn path_of(container: ContainerId, catalog: &Catalog) -> String {
    lineage(container, catalog).join("/")
}
