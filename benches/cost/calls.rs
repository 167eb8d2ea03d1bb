//! The parts of the benchmark that measure calls.

use crate::contenders::Contender::{Gtg, Instr, Rust, SimGrid};
use crate::contenders::Peer;
use crate::goals::Goal::{self, AtLeast, AtMost, Below};
use crate::goals::{Figure, Row};
use crate::series::{Effort, Series};
use crate::workloads::Workload;

pub fn state(effort: Effort) -> anyhow::Result<Vec<Row>> {
    use Workload::{Bare, Bounded, Floor, Idle, Send, SimulatedState, State};
    let ours @ [_, idle, floor, state, bounded, simulated, send] =
        [Bare, Idle, Floor, State, Bounded, SimulatedState, Send].map(Instr);
    let peers @ [tracing, measureme, fastrace, puffin] =
        [Peer::TracingIdle, Peer::Measureme, Peer::Fastrace, Peer::Puffin].map(Rust);
    let series = Series::measure(&[&ours[..], &peers].concat(), 21, effort)?;
    let ratio = |one, other| series.recording(one) / series.recording(other);
    Ok(vec![
        AtMost(1.5).for_figure("a state / two reads of the counter", ratio(state, floor)),
        AtMost(1.2).for_figure("a state in simulated time / the same", ratio(simulated, floor)),
        Goal::None.for_figure("a send / the same", ratio(send, floor)),
        AtMost(1.0)
            .for_figure("no tracer running / tracing with no subscriber", ratio(idle, tracing)),
        AtMost(1.0).for_figure("a state with keep-last / without", ratio(bounded, state)),
        Goal::None.for_figure("measureme / a state", ratio(measureme, state)),
        Goal::None.for_figure("fastrace / a state", ratio(fastrace, state)),
        Goal::None.for_figure("puffin / a state", ratio(puffin, state)),
    ])
}

/// Each peer records the same fields as the workload that it is compared with.
pub fn paje(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let [state, two_threads, send] =
        [Workload::State, Workload::TwoThreads, Workload::Send].map(Instr);
    let [chrome, with_fields] = [Peer::Chrome, Peer::ChromeWithFields].map(Rust);
    let series = Series::measure(&[state, two_threads, send, Gtg, chrome, with_fields], 9, effort)?;
    let ratio = |one, other| series.total(one) / series.total(other);
    Ok(vec![
        AtMost(5.0).for_figure(
            "to the complete file: a send and its receive / a state",
            ratio(send, state),
        ),
        AtMost(1.5)
            .for_figure("  a state on each of two threads / on one", ratio(two_threads, state)),
        AtLeast(20.0).for_figure("  tracing-chrome / a state", ratio(chrome, state)),
        Goal::None.for_figure("  GTG / a state", ratio(Gtg, state)),
        Goal::None.for_figure(
            "tracing-chrome with three fields / a send, in thread CPU",
            series.thread_cpu(with_fields) / series.thread_cpu(send),
        ),
    ])
}

pub fn others(effort: Effort) -> anyhow::Result<Vec<Row>> {
    use Workload::{Floor, PingPong, PingPongWithTi, SimulatedState, TwoFloors, Unordered};
    let ours = [Floor, TwoFloors, SimulatedState, Unordered, PingPong, PingPongWithTi].map(Instr);
    let simgrid = [true, false].map(|traces| SimGrid { traces });
    let series = Series::measure(&[&ours[..], &simgrid].concat(), 5, effort)?;
    let total = |workload| series.total(Instr(workload));
    let added_by_simgrid = series.total(simgrid[0]) - series.total(simgrid[1]);
    let rows = [
        ("the floor on two threads / on one", total(TwoFloors) / total(Floor)),
        ("unordered / ordered, to the complete file", total(Unordered) / total(SimulatedState)),
        (
            "a ping-pong with TI / without, to the complete files",
            total(PingPongWithTi) / total(PingPong),
        ),
        ("what SimGrid's tracing adds / instr, in a ping-pong", added_by_simgrid / total(PingPong)),
    ];
    Ok(rows.map(|(what, figure)| Goal::None.for_figure(what, figure)).into())
}

pub fn memory(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let ([few, many], mut rows) = ([effort.calls(), 10 * effort.calls()], Vec::new());
    println!("{:<26}{few:>12}{many:>12}", "peak MB, with finish");
    for workload in [Workload::State, Workload::SimulatedState, Workload::Send] {
        let small = Instr(workload).run(few)?.megabytes;
        let large = Instr(workload).run(many)?.megabytes;
        println!("{:<26}{small:>12.1}{large:>12.1}", Instr(workload));
        let growth = format!("memory of {workload:?}, {many} calls / {few}");
        rows.push(AtMost(1.2).for_figure(growth, Figure::single(large / small)));
        let peak = format!("memory of {workload:?}, {many} calls, in MB");
        rows.push(Below(64.0).for_figure(peak, Figure::single(large)));
    }
    Ok(rows)
}
