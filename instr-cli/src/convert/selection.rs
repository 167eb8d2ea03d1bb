//! Which part of a trace is converted.

use anyhow::ensure;
use instr_trace::model::{Catalog, ContainerId, IdVec};
use wildmatch::WildMatch;

use crate::input::{Reading, path_of};

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    /// In seconds.
    pub from: f64,
    pub to: f64,
    /// Names or paths, with `*` and `?`. None stands for all containers.
    pub containers: Vec<String>,
    pub min_duration: f64,
}

impl Default for Selection {
    fn default() -> Self {
        let (from, to) = (f64::NEG_INFINITY, f64::INFINITY);
        Self { from, to, containers: Vec::new(), min_duration: 0.0 }
    }
}

/// Applies a selection while a trace is read.
pub(super) struct Selector {
    selection: Selection,
    /// With whether it has matched.
    patterns: Vec<(WildMatch, bool)>,
    chosen: IdVec<ContainerId, bool>,
}

impl Selector {
    pub fn new(selection: Selection) -> Self {
        let patterns = selection.containers.iter().map(|text| (WildMatch::new(text), false));
        let chosen = IdVec::from_iter([selection.containers.is_empty()]);
        Self { patterns: patterns.collect(), chosen, selection }
    }

    /// Decides on a new container. What is in a chosen one is chosen too.
    pub fn meet(&mut self, container: ContainerId, catalog: &Catalog) {
        let definition = &catalog.containers[container];
        let mut is_chosen = self.has(definition.parent);
        let path = (!self.patterns.is_empty()).then(|| path_of(container, catalog));
        for (pattern, has_matched) in &mut self.patterns {
            if pattern.matches(&definition.name) || path.iter().any(|path| pattern.matches(path)) {
                (is_chosen, *has_matched) = (true, true);
            }
        }
        *self.chosen.grow_to(container) = is_chosen;
    }

    pub fn has(&self, container: ContainerId) -> bool {
        self.chosen.get(container) == Some(&true)
    }

    /// The part of a span that is in the window. One that only touches it from outside has none.
    pub fn clip(&self, [start, end]: [f64; 2]) -> Option<[f64; 2]> {
        let Selection { from, to, .. } = self.selection;
        let overlaps = (end > from || start >= from) && (start < to || end <= to);
        overlaps.then(|| [start.max(from), end.min(to)])
    }

    pub fn covers(&self, time: f64) -> bool {
        (self.selection.from..=self.selection.to).contains(&time)
    }

    pub fn is_long_enough(&self, [start, end]: [f64; 2]) -> bool {
        // Decimal times are not exact: 0.3 - 0.2 is less than 0.1.
        let error = start.abs().max(end.abs()) * f64::EPSILON * 2.0;
        end - start + error >= self.selection.min_duration
    }

    /// Fails if the selection has missed the trace, which must be a mistake.
    pub fn check(&self, Reading { catalog, start, end, .. }: &Reading) -> anyhow::Result<()> {
        let Selection { from, to, containers, .. } = &self.selection;
        ensure!(
            from <= end && to >= start,
            "the window misses the trace, which runs from {start} to {end}"
        );
        for (text, (_, has_matched)) in containers.iter().zip(&self.patterns) {
            let some = catalog.containers.ids().skip(1).take(5).map(|id| path_of(id, catalog));
            let some = some.collect::<Vec<_>>().join(", ");
            ensure!(has_matched, "no container matches `{text}`; the first ones are: {some}");
        }
        Ok(())
    }
}
