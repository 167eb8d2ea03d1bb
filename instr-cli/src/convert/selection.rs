//! Which part of a trace is converted.

use anyhow::ensure;
use instr_trace::model::{Catalog, ContainerId, IdVec};
use wildmatch::WildMatch;

use crate::input::{Paths, Reading, Tables, Window, lineage};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub window: Window,
    /// Names or paths, with `*` and `?`. None stands for all containers.
    pub containers: Vec<String>,
    pub min_duration: f64,
}

impl Selection {
    /// Has tables read only what is selected.
    pub fn narrow(&self, tables: &mut Tables) {
        tables.window = self.window;
        if !self.containers.is_empty() {
            let (mut selector, catalog) = (Selector::new(self.clone()), tables.catalog());
            catalog.containers.ids().skip(1).for_each(|id| selector.meet(id, catalog));
            let chosen = catalog.containers.ids().filter(|&id| selector.has(id));
            tables.containers = Some(chosen.collect());
        }
    }
}

struct Pattern {
    names: WildMatch,
    /// For a pattern that has a number, as in `worker#2`: the same for labels, which have no `#1`.
    labels: Option<WildMatch>,
    has_matched: bool,
}

impl Pattern {
    fn new(text: &str) -> Self {
        let labels = text.split('/').map(|name| name.strip_suffix("#1").unwrap_or(name));
        let labels =
            text.contains('#').then(|| WildMatch::new(&labels.collect::<Vec<_>>().join("/")));
        Self { names: WildMatch::new(text), labels, has_matched: false }
    }
}

/// Applies a selection while a trace is read.
pub(super) struct Selector {
    selection: Selection,
    patterns: Vec<Pattern>,
    chosen: IdVec<ContainerId, bool>,
    paths: Paths,
}

impl Selector {
    pub fn new(selection: Selection) -> Self {
        let patterns = selection.containers.iter().map(|text| Pattern::new(text));
        let chosen = IdVec::from_iter([selection.containers.is_empty()]);
        Self { patterns: patterns.collect(), chosen, selection, paths: Paths::default() }
    }

    /// Decides on a new container. What is in a chosen one is chosen too.
    pub fn meet(&mut self, container: ContainerId, catalog: &Catalog) {
        let definition = &catalog.containers[container];
        let mut is_chosen = self.has(definition.parent);
        for Pattern { names, labels, has_matched } in &mut self.patterns {
            self.paths.update(catalog);
            let path = lineage(container, catalog).map(|id| catalog.containers[id].name.as_str());
            let is_named = names.matches(&definition.name)
                || names.matches(&path.collect::<Vec<_>>().join("/"));
            let is_labelled = labels.as_ref().is_some_and(|labels| {
                labels.matches(self.paths.label(container))
                    || labels.matches(&self.paths.path(container, catalog))
            });
            if is_named || is_labelled {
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
        let Window { from, to } = self.selection.window;
        let overlaps = (end > from || start >= from) && (start < to || end <= to);
        overlaps.then(|| [start.max(from), end.min(to)])
    }

    pub fn covers(&self, time: f64) -> bool {
        (self.selection.window.from..=self.selection.window.to).contains(&time)
    }

    pub fn is_long_enough(&self, [start, end]: [f64; 2]) -> bool {
        // Decimal times are not exact: 0.3 - 0.2 is less than 0.1.
        let error = start.abs().max(end.abs()) * f64::EPSILON * 2.0;
        end - start + error >= self.selection.min_duration
    }

    /// Fails if the selection has missed the trace, which must be a mistake.
    pub fn check(&self, reading: &Reading) -> anyhow::Result<()> {
        self.selection.window.check(reading)?;
        let catalog = &reading.catalog;
        for (text, Pattern { has_matched, .. }) in
            self.selection.containers.iter().zip(&self.patterns)
        {
            let some =
                catalog.containers.ids().skip(1).take(5).map(|id| self.paths.path(id, catalog));
            let some = some.collect::<Vec<_>>().join(", ");
            ensure!(has_matched, "no container matches `{text}`; the first ones are: {some}");
        }
        Ok(())
    }
}
