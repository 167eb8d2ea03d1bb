//! The latency of links, by type.

use std::collections::BTreeMap;

use instr_trace::model::{Arrow, Catalog, IdVec, TypeId};

use super::distribution::Distribution;
use crate::analysis::summary::LinkLatency;

/// Types with equal names count as one, since a file defines a type for each place in its hierarchy.
#[derive(Default)]
pub struct Links {
    latencies: Vec<Distribution>,
    index_of_name: BTreeMap<String, usize>,
    index_of_type: IdVec<TypeId, Option<usize>>,
}

impl Links {
    pub fn add(&mut self, arrow: &Arrow, catalog: &Catalog) {
        let kind = catalog.values[arrow.value].owner;
        let index = *self.index_of_type.grow_to(kind).get_or_insert_with(|| {
            *self.index_of_name.entry(catalog.types[kind].name.clone()).or_insert_with(|| {
                self.latencies.push(Distribution::default());
                self.latencies.len() - 1
            })
        });
        self.latencies[index].add(arrow.times[1].seconds() - arrow.times[0].seconds(), 1);
    }

    /// The most frequent first.
    pub fn rows(&self) -> Vec<LinkLatency> {
        let rows = self.index_of_name.iter().filter_map(|(name, &index)| {
            let latencies = &self.latencies[index];
            Some(LinkLatency {
                link_type: name.clone(),
                count: latencies.count(),
                min_seconds: latencies.percentile(0)?,
                mean_seconds: latencies.sum() / latencies.count() as f64,
                percentiles: latencies.percentiles(),
                max_seconds: latencies.percentile(100)?,
            })
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.count));
        rows
    }
}
