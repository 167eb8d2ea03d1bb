//! The parts of the benchmark that run under `#[instr_core::main]`, which records all waits.

use std::path::Path;

use instr_benches::echo::Connection;
use instr_benches::scenarios::{Annotated, Scenario, yield_times};
use instr_benches::{Recorded, Run};
use instr_core::state;

use crate::completeness::{Contents, PAJE_FILE};
use crate::contenders::Contender::{self, Hotpath, Instr, UnderMain, Untraced};
use crate::goals::Goal::{self, AtLeast, AtMost};
use crate::goals::Row;
use crate::series::{Effort, Series};
use crate::workloads::Workload;

/// The goal for what doesn't block is no added cost. This leaves room for the machine's noise.
const NO_ADDED_COST: Goal = AtMost(1.05);

macro_rules! subject {
    ($name:ident, $(#[$annotation:meta])?) => {
        struct $name;

        impl Annotated for $name {
            #[inline(never)]
            $(#[$annotation])?
            fn function(a: u32, b: u32, c: u32) -> u32 {
                a ^ b ^ c
            }

            $(#[$annotation])?
            async fn ready(a: u32, b: u32, c: u32) -> u32 {
                a ^ b ^ c
            }

            $(#[$annotation])?
            async fn yielding(times: u64) {
                yield_times(times).await;
            }

            $(#[$annotation])?
            async fn handle(connection: &mut Connection) {
                connection.echo().await;
            }
        }
    };
}

subject!(Plain,);
subject!(WithStates, #[state]);

pub fn run_untraced(scenario: Scenario, calls: u64) -> Run {
    scenario.run::<Plain>(calls).finished()
}

pub fn run_under_main(scenario: Scenario, calls: u64, folder: &Path) -> Run {
    #[instr_core::main(paje = folder.join(PAJE_FILE))]
    fn traced(scenario: Scenario, calls: u64, folder: &Path) -> Recorded {
        scenario.run::<WithStates>(calls)
    }
    traced(scenario, calls, folder).finished()
}

/// What the trace of such a run must hold.
pub fn contents(scenario: Scenario, calls: u64) -> Contents {
    Contents { states: scenario.annotated_calls(calls), links: 0, has_ti: false }
}

fn three_ways(scenarios: &[Scenario]) -> Vec<Contender> {
    scenarios.iter().flat_map(|&it| [Untraced(it), UnderMain(it), Hotpath(it)]).collect()
}

pub fn calls(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let cases = [
        (Scenario::Function, "a state with waits", AtMost(1.5)),
        (Scenario::PolledOnce, "an async fn that is polled once", AtMost(3.0)),
        (Scenario::FurtherPoll, "a further poll", Goal::None),
    ];
    let (floor, mut contenders) = (Instr(Workload::Floor), three_ways(&cases.map(|case| case.0)));
    contenders.push(floor);
    let series = Series::measure(&contenders, 11, effort)?;
    let rows = cases.into_iter().flat_map(|(scenario, what, goal)| {
        let over = |other| series.recording(UnderMain(scenario)) / series.recording(other);
        [
            goal.for_figure(format!("{what} / two reads of the counter"), over(floor)),
            Goal::None.for_figure("  instr / hotpath", over(Hotpath(scenario))),
        ]
    });
    Ok(rows.collect())
}

pub fn locks(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let cases = [
        (Scenario::FreeLock, "a lock that doesn't block", NO_ADDED_COST),
        (Scenario::FreeChannel, "a channel that doesn't block", NO_ADDED_COST),
        (Scenario::ContendedLock, "a contended lock", Goal::None),
        (Scenario::BlockingChannel, "a channel that blocks", Goal::None),
    ];
    let series = Series::measure(&three_ways(&cases.map(|case| case.0)), 11, effort)?;
    let rows = cases.into_iter().flat_map(|(scenario, what, goal)| {
        let slowdown = |traced| series.recording(traced) / series.recording(Untraced(scenario));
        [
            goal.for_figure(format!("{what} / untraced"), slowdown(UnderMain(scenario))),
            Goal::None.for_figure("  the same with hotpath", slowdown(Hotpath(scenario))),
        ]
    });
    Ok(rows.collect())
}

pub fn echo(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let echo = Scenario::Echo;
    let series = Series::measure(&three_ways(&[echo]), 21, effort)?;
    let rate = |traced| series.recording(Untraced(echo)) / series.recording(traced);
    Ok(vec![
        AtLeast(0.97)
            .for_figure("an echo server's requests a second / untraced", rate(UnderMain(echo))),
        Goal::None.for_figure("  the same with hotpath", rate(Hotpath(echo))),
    ])
}
