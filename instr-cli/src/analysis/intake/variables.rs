//! The mean and the peak of variables, and the use of resources.

use std::collections::BTreeSet;

use instr_trace::model::{Catalog, ContainerId, IdVec, TypeId, TypeKind};
use rustc_hash::FxHashMap;

use super::actors::{Actors, Life};
use crate::analysis::summary::{Resource, Variable};

/// One variable of one container. A value that is replaced at once, or isn't finite, doesn't count.
struct Series {
    value: f64,
    since: f64,
    seconds: f64,
    integral: f64,
    min: f64,
    peak: f64,
    peak_during: (f64, f64),
}

impl Series {
    fn new(time: f64, value: f64) -> Self {
        let (min, peak, peak_during) = (f64::INFINITY, f64::NEG_INFINITY, (time, time));
        Self { value, since: time, seconds: 0.0, integral: 0.0, min, peak, peak_during }
    }

    #[inline]
    fn hold_until(&mut self, time: f64) {
        if self.value.is_finite() {
            self.seconds += time - self.since;
            self.integral += self.value * (time - self.since);
            self.min = self.min.min(self.value);
            if self.value > self.peak {
                (self.peak, self.peak_during) = (self.value, (self.since, time));
            }
        }
        self.since = time;
    }

    fn mean(&self) -> f64 {
        if self.seconds > 0.0 && self.min < self.peak {
            self.integral / self.seconds
        } else {
            self.peak
        }
    }
}

#[derive(Default)]
pub struct Variables(FxHashMap<(ContainerId, TypeId), Series>);

impl Variables {
    /// `zero_since` is given for a change that adds or subtracts: the container's creation.
    pub fn set(
        &mut self,
        key: (ContainerId, TypeId),
        time: f64,
        value: f64,
        zero_since: Option<f64>,
    ) {
        let series = self.0.entry(key).or_insert_with(|| Series::new(time, 0.0));
        // A writer sets a variable to 0 just before the first such change, as Paje demands.
        if series.seconds == 0.0 && series.value == 0.0 && series.since == time {
            series.since = zero_since.map_or(time, |created| created.min(time));
        }
        if time > series.since {
            series.hold_until(time);
        }
        series.value = value;
    }

    /// `end` is that of the trace.
    pub fn finish(
        self,
        actors: &Actors<'_>,
        lives: &IdVec<ContainerId, Life>,
        end: f64,
    ) -> (Vec<Variable>, Vec<Resource>) {
        let mut all = Vec::new();
        for ((container, variable), mut series) in self.0 {
            let destroyed = lives.get(container).map(|life| life.destroyed);
            let end = destroyed.filter(|time| time.is_finite()).unwrap_or(end);
            series.hold_until(end.max(series.since));
            if series.peak.is_finite() {
                all.push(((container, actors.catalog.types[variable].name.as_str()), series));
            }
        }
        all.sort_by_key(|&(key, _)| key);
        let find = |key: (ContainerId, &str)| {
            all.binary_search_by_key(&key, |&(key, _)| key).ok().map(|index| &all[index].1)
        };
        let categories = categories(actors.catalog);
        let (mut variables, mut resources) = (Vec::new(), Vec::new());
        for &((container, name), ref series) in &all {
            let place = actors.place(container, series.peak_during);
            let (min, mean, max) = (series.min, series.mean(), series.peak);
            let (named, variable) = (actors.named(container), name.to_owned());
            let is_use = match name.strip_suffix("_used") {
                Some(capacity) => find((container, capacity)).is_some(),
                None => name.strip_prefix(['p', 'b']).is_some_and(|it| categories.contains(it)),
            };
            variables.push(Variable { container: named, variable, min, mean, max, place, is_use });

            let is_host = matches!(name, "speed" | "power");
            let cores = find((container, "core_count")).filter(|_| is_host);
            let capacity = mean * cores.map_or(1.0, Series::mean);
            let whole = find((container, &format!("{name}_used")));
            let uses: Vec<&Series> = match whole {
                Some(used) => vec![used],
                None if is_host || name == "bandwidth" => {
                    let letter = if is_host { 'p' } else { 'b' };
                    let named = |category| find((container, &format!("{letter}{category}")));
                    categories.iter().filter_map(named).collect()
                }
                None => continue,
            };
            let highest = uses.iter().max_by(|a, b| a.peak.total_cmp(&b.peak));
            let Some(highest) = highest.filter(|_| capacity > 0.0) else { continue };
            // Before its first value, the use is 0.
            let seconds = series.seconds.max(highest.seconds);
            let integral: f64 = uses.iter().map(|used| used.integral).sum();
            let mean_used = if seconds > 0.0 { integral / seconds } else { highest.peak };
            resources.push(Resource {
                container: actors.named(container),
                variable: name.to_owned(),
                capacity,
                mean_use: mean_used / capacity,
                max_use: (uses.len() == 1).then(|| highest.peak / capacity),
                place: actors.place(container, highest.peak_during),
            });
        }
        resources.sort_by(|a, b| b.mean_use.total_cmp(&a.mean_use));
        (variables, resources)
    }
}

/// SimGrid gives the category `draw` the variables `pdraw` on hosts and `bdraw` on links.
fn categories(catalog: &Catalog) -> BTreeSet<&str> {
    let after = |letter: char| -> BTreeSet<&str> {
        let variables = catalog.types.iter().filter(|(_, def)| def.kind == TypeKind::Variable);
        variables.filter_map(|(_, def)| def.name.strip_prefix(letter)).collect()
    };
    &after('p') & &after('b')
}
