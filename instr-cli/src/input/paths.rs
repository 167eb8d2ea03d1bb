//! Where a container is in the tree.

use instr_trace::model::{Catalog, ContainerId, IdVec};
use rustc_hash::FxHashMap;

/// A container and those above it, from the top. The root is only in its own.
pub fn lineage(container: ContainerId, catalog: &Catalog) -> impl Iterator<Item = ContainerId> {
    let parent = |&id: &ContainerId| {
        Some(catalog.containers[id].parent).filter(|&id| id != ContainerId::ROOT)
    };
    Vec::from_iter(std::iter::successors(Some(container), parent)).into_iter().rev()
}

/// Names that tell containers apart. Siblings of one name are `worker`, `worker#2` and so on.
#[derive(Default)]
pub struct Paths {
    labels: IdVec<ContainerId, String>,
    /// How many children of a container have asked for a label.
    taken: FxHashMap<(ContainerId, String), u32>,
}

impl Paths {
    pub fn of(catalog: &Catalog) -> Self {
        let mut paths = Self::default();
        paths.update(catalog);
        paths
    }

    /// Names the containers that the catalog has gained.
    pub fn update(&mut self, catalog: &Catalog) {
        while let Some(new) = catalog.containers.get(ContainerId(self.labels.len() as u32)) {
            let mut label = new.name.clone();
            while !self.labels.is_empty() {
                let count = self.taken.entry((new.parent, label.clone())).or_default();
                *count += 1;
                if *count == 1 {
                    break;
                }
                label = format!("{label}#{count}");
            }
            self.labels.push(label);
        }
    }

    /// The container's name, with its number if it has one.
    pub fn label(&self, container: ContainerId) -> &str {
        &self.labels[container]
    }

    /// Like [`path`](Self::path), with `#1` after the first of several siblings of one name. So it
    /// selects only that container, where a bare name selects them all.
    pub fn exact_path(&self, container: ContainerId, catalog: &Catalog) -> String {
        let exact = |id: ContainerId| {
            let key = (catalog.containers[id].parent, self.labels[id].clone());
            if self.taken.get(&key) > Some(&1) { key.1 + "#1" } else { key.1 }
        };
        lineage(container, catalog).map(exact).collect::<Vec<_>>().join("/")
    }

    /// As in `host/rank-0`.
    pub fn path(&self, container: ContainerId, catalog: &Catalog) -> String {
        lineage(container, catalog).map(|id| self.label(id)).collect::<Vec<_>>().join("/")
    }
}
