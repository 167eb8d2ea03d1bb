//! The parts of the benchmark that measure calls.

use crate::contenders::Contender::{Gtg, Instr, Rust, SimGrid};
use crate::contenders::Peer;
use crate::goals::Goal::{self, AtLeast, AtMost, Below};
use crate::goals::{Figure, Row};
use crate::series::{Effort, Series};
use crate::workloads::Workload;

pub fn state(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let [bare, floor, idle, state, two_threads] =
        [Workload::Bare, Workload::Floor, Workload::Idle, Workload::State, Workload::TwoThreads]
            .map(Instr);
    let [tracing, measureme, fastrace, puffin] =
        [Peer::TracingIdle, Peer::Measureme, Peer::Fastrace, Peer::Puffin].map(Rust);
    let two_floors = Instr(Workload::TwoFloors);
    let contenders =
        [bare, idle, tracing, floor, two_floors, state, two_threads, measureme, fastrace, puffin];
    let series = Series::measure(&contenders, 15, effort)?;
    let ratio = |one, other| series.recording(one) / series.recording(other);
    Ok(vec![
        AtMost(1.5).for_figure("a state / two reads of the counter", ratio(state, floor)),
        AtLeast(2.5).for_figure("measureme / a state", ratio(measureme, state)),
        AtLeast(4.0).for_figure("fastrace / a state", ratio(fastrace, state)),
        Goal::None.for_figure("puffin / a state", ratio(puffin, state)),
        AtMost(1.15)
            .for_figure("no tracer running / tracing with no subscriber", ratio(idle, tracing)),
        AtMost(1.2).for_figure("two threads / one thread", ratio(two_threads, state)),
        Goal::None.for_figure("the same for the floor, with no tracer", ratio(two_floors, floor)),
    ])
}

pub fn send(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let (floor, send) = (Instr(Workload::Floor), Instr(Workload::Send));
    let chrome = Rust(Peer::ChromeWithFields);
    let series = Series::measure(&[floor, send, chrome], 5, effort)?;
    let over_floor = series.recording(send) / series.recording(floor);
    let faster = series.thread_cpu(chrome) / series.thread_cpu(send);
    Ok(vec![
        AtMost(2.0).for_figure("a send / two reads of the counter", over_floor),
        AtLeast(35.0)
            .for_figure("tracing-chrome with three fields / a send, in thread CPU", faster),
    ])
}

pub fn paje(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let (state, chrome) = (Instr(Workload::State), Rust(Peer::Chrome));
    let series = Series::measure(&[state, Gtg, chrome], 5, effort)?;
    let over_instr = |peer| series.total(peer) / series.total(state);
    Ok(vec![
        AtLeast(12.0).for_figure("GTG / instr, to the complete file", over_instr(Gtg)),
        AtLeast(20.0)
            .for_figure("tracing-chrome / instr, to the complete file", over_instr(chrome)),
    ])
}

pub fn others(effort: Effort) -> anyhow::Result<Vec<Row>> {
    use Workload::{Async, Floor, PingPong, PingPongWithTi, SimulatedState, Unordered};
    let ours = [Floor, SimulatedState, Unordered, Async, PingPong, PingPongWithTi].map(Instr);
    let simgrid = [true, false].map(|traces| SimGrid { traces });
    let series = Series::measure(&[&ours[..], &simgrid].concat(), 3, effort)?;
    let over_floor = |workload| series.recording(Instr(workload)) / series.recording(Instr(Floor));
    let total = |workload| series.total(Instr(workload));
    let added_by_simgrid = series.total(simgrid[0]) - series.total(simgrid[1]);
    let rows = [
        ("a state in simulated time / two reads of the counter", over_floor(SimulatedState)),
        ("an async state / two reads of the counter", over_floor(Async)),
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
