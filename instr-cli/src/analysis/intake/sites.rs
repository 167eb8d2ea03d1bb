//! Adds up the calls of a real MPI by the place that they come from.

use instr_trace::model::{CallEnd, Caller, Catalog, SiteId};
use rustc_hash::FxHashMap;

use super::{StateId, States};
use crate::analysis::summary::SiteTimes;

#[derive(Default)]
struct Sum {
    calls: u64,
    seconds: f64,
    waiting: f64,
}

#[derive(Default)]
pub struct Sites(FxHashMap<(StateId, SiteId), Sum>);

impl Sites {
    pub fn add(&mut self, place: (StateId, SiteId), call: &CallEnd, ended: f64) {
        let sum = self.0.entry(place).or_default();
        sum.calls += call.calls;
        sum.seconds += ended - call.entered.seconds();
        sum.waiting += call.dependency.map_or(0.0, |wait| wait.until.since(wait.since));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The most time first.
    pub fn rows(&self, states: &States, catalog: &Catalog) -> Vec<SiteTimes> {
        let row = |(&(state, site), sum): (&(StateId, SiteId), &Sum)| {
            let site = &catalog.sites[site];
            let Caller::Function(function) = &site.caller else { return None };
            let has_line = !site.file.is_empty();
            Some(SiteTimes {
                state: states.defs[state].state.clone(),
                function: function.clone(),
                file: has_line.then(|| site.file.to_string()),
                line: has_line.then_some(site.line),
                calls: sum.calls,
                total_seconds: sum.seconds,
                wait_seconds: sum.waiting,
            })
        };
        let mut rows: Vec<_> = self.0.iter().filter_map(row).collect();
        rows.sort_by(|a, b| {
            let by_place = || {
                (&a.file, a.line, &a.function, &a.state).cmp(&(
                    &b.file,
                    b.line,
                    &b.function,
                    &b.state,
                ))
            };
            b.total_seconds.total_cmp(&a.total_seconds).then_with(by_place)
        });
        rows
    }
}
