//! Takes the mean of each figure over independent runs, with its confidence interval.

use std::hash::Hash;

use super::align::{Aligned, align, path_states, state_key};
use super::estimates::*;
use super::sample::{CONFIDENCE, Estimate, Sample};
use crate::analysis::{Percentiles, Summary};

fn estimate(values: impl Iterator<Item = f64>) -> Option<Estimate> {
    Sample::of(&values.collect::<Vec<_>>()).map(Sample::estimate)
}

impl<R> Aligned<'_, R> {
    /// For a time or a count, which is 0 in a run that lacks the row.
    fn total(&self, of: impl Fn(&R) -> f64) -> Estimate {
        estimate(self.by_run.iter().map(|row| row.map_or(0.0, &of))).unwrap_or_default()
    }

    /// For a mean, a share or a percentile, of which a run that lacks the row says nothing.
    fn known(&self, of: impl Fn(&R) -> Option<f64>) -> Option<Estimate> {
        estimate(self.by_run.iter().filter_map(|row| row.and_then(&of)))
    }

    fn percentiles(&self, of: impl Fn(&R) -> Percentiles) -> PercentileEstimates {
        PercentileEstimates {
            p50_seconds: self.known(|row| of(row).p50_seconds),
            p90_seconds: self.known(|row| of(row).p90_seconds),
            p99_seconds: self.known(|row| of(row).p99_seconds),
        }
    }
}

/// What `estimate` makes of the rows that have equal keys.
fn join<'a, R: 'a, K: Eq + Hash, E>(
    runs: &[&'a Summary],
    table: impl Fn(&'a Summary) -> &'a [R],
    key: impl Fn(&'a R) -> K,
    estimate: impl Fn(&'a R, &Aligned<'a, R>) -> E,
) -> Vec<E> {
    align(runs, table, key).iter().map(|all| estimate(all.first, all)).collect()
}

impl Replications {
    pub fn of(runs: &[Summary]) -> Self {
        let runs = &runs.iter().collect::<Vec<_>>();
        let mut all = Self {
            confidence: CONFIDENCE,
            seconds: estimate(runs.iter().map(|run| run.seconds)).unwrap_or_default(),
            states: join(
                runs,
                |run| &run.states,
                |row| state_key(&row.state),
                |row, all| StateEstimates {
                    state: row.state.clone(),
                    calls: all.total(|row| row.calls as f64),
                    total_seconds: all.total(|row| row.total_seconds),
                    self_seconds: all.total(|row| row.self_seconds),
                    wait_seconds: all.total(|row| row.wait_seconds),
                    percentiles: all.percentiles(|row| row.percentiles),
                },
            ),
            containers: join(
                runs,
                |run| &run.containers,
                |row| &row.container.name,
                |row, all| ContainerEstimates {
                    container: row.container.clone(),
                    seconds: all.total(|row| row.seconds),
                    communication_seconds: all.total(|row| row.communication_seconds),
                    wait_seconds: all.total(|row| row.wait_seconds),
                },
            ),
            traffic: join(
                runs,
                |run| &run.traffic,
                |row| (&row.from.name, row.to.as_ref().map(|to| &to.name), row.kind),
                |row, all| TrafficEstimates {
                    kind: row.kind,
                    from: row.from.clone(),
                    to: row.to.clone(),
                    messages: all.total(|row| row.messages as f64),
                    bytes: row.bytes.map(|_| all.total(|row| row.bytes.unwrap_or(0) as f64)),
                },
            ),
            waits: join(
                runs,
                |run| &run.waits,
                |row| (row.kind, &row.container.name, &row.cause.name),
                |row, all| WaitEstimates {
                    kind: row.kind,
                    label: row.label(),
                    container: row.container.clone(),
                    cause: row.cause.clone(),
                    seconds: all.total(|row| row.seconds),
                },
            ),
            critical_path: PathEstimates {
                states: join(
                    runs,
                    path_states,
                    |row| row.state.as_ref().map(state_key),
                    |row, all| PathStateEstimates {
                        state: row.state.clone(),
                        seconds: all.total(|row| row.seconds),
                    },
                ),
            },
            links: join(
                runs,
                |run| &run.links,
                |row| &row.link_type,
                |row, all| LinkEstimates {
                    link_type: row.link_type.clone(),
                    count: all.total(|row| row.count as f64),
                    mean_seconds: all.known(|row| Some(row.mean_seconds)),
                    percentiles: all.percentiles(|row| row.percentiles),
                },
            ),
            utilisation: join(
                runs,
                |run| &run.utilisation,
                |row| &row.container.name,
                |row, all| UtilisationEstimates {
                    container: row.container.clone(),
                    utilisation: all.known(|row| row.utilisation),
                    mean_concurrency: all
                        .known(|row| row.utilisation.and(Some(row.mean_concurrency))),
                    nested_utilisation: all.known(|row| row.nested_utilisation),
                },
            ),
            resources: join(
                runs,
                |run| &run.resources,
                |row| (&row.container.name, &row.variable),
                |row, all| ResourceEstimates {
                    container: row.container.clone(),
                    variable: row.variable.clone(),
                    mean_use: all.total(|row| row.mean_use),
                },
            ),
            variables: join(
                runs,
                |run| &run.variables,
                |row| (&row.container.name, &row.variable),
                |row, all| VariableEstimates {
                    container: row.container.clone(),
                    variable: row.variable.clone(),
                    mean: all.known(|row| Some(row.mean)),
                    max: all.known(|row| Some(row.max)),
                },
            ),
            events: join(
                runs,
                |run| &run.events,
                |row| (&row.event, &row.event_type),
                |row, all| EventEstimates {
                    event: row.event.clone(),
                    event_type: row.event_type.clone(),
                    count: all.total(|row| row.count as f64),
                },
            ),
        };
        all.states.sort_by(|a, b| b.self_seconds.mean.total_cmp(&a.self_seconds.mean));
        all.waits.sort_by(|a, b| b.seconds.mean.total_cmp(&a.seconds.mean));
        all.critical_path.states.sort_by(|a, b| b.seconds.mean.total_cmp(&a.seconds.mean));
        all
    }
}
