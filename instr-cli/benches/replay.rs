//! The built-in replay beside SimGrid, and how its time grows with the ranks:
//! `cargo bench -p instr-cli --bench replay [-- --quick]`.
//!
//! Each time is that of a whole `instr predict`, with a model of the network, from its file. It is the
//! median of runs that take turns. The variable `INSTR` names another build of the command.
#![allow(unused_variables, reason = "only the attribute reads the parameters")]

use std::path::Path;
use std::time::Instant;

use instr_core::{SimClock, Tracer, mpi_call, state};
use instr_tests::{Scratch, Tool};

#[state]
fn work(clock: &SimClock, seconds: f64) {
    clock.advance(seconds);
}

#[mpi_call("MPI_Irecv")]
fn start_receive(src: usize, tag: i32, request: u64) {}

#[mpi_call("MPI_Isend", bytes = 4096)]
fn start_send(dst: usize, tag: i32, request: u64) {}

#[mpi_call("MPI_Waitall")]
fn wait_all(clock: &SimClock, until: f64) {
    clock.set(until);
}

#[mpi_call("MPI_Allreduce", bytes = 8)]
fn allreduce(clock: &SimClock, until: f64) {
    clock.set(until);
}

/// The states of a rank in one step, each of which is an action to replay.
const ACTIONS: usize = 11;

/// A halo exchange with four neighbours, and a sum.
fn record(folder: &Path, ranks: usize, steps: usize, has_ti: bool) {
    let clock = SimClock::new();
    let builder = Tracer::builder().clock(clock.clone()).paje(folder.join("run.trace"));
    let tracer = if has_ti { builder.ti(folder.join("run.ti")) } else { builder }.start().unwrap();
    let (rows, width) = (Vec::from_iter((0..ranks).map(|it| tracer.rank(it))), ranks.isqrt());
    for (step, rank) in (0..steps).flat_map(|step| (0..ranks).map(move |rank| (step, rank))) {
        let start = step as f64 * 4e-3;
        clock.set(start);
        rows[rank].run(|| {
            work(&clock, 1e-3 + ((rank * 7919 + step * 104_729) % 1000) as f64 * 1e-6);
            let neighbours = [1, ranks - 1, width, ranks - width].map(|hop| (rank + hop) % ranks);
            (0..4).for_each(|side| start_receive(neighbours[side], side as i32 ^ 1, side as u64));
            (0..4).for_each(|side| start_send(neighbours[side], side as i32, 4 + side as u64));
            wait_all(&clock, start + 3e-3);
            allreduce(&clock, (step + 1) as f64 * 4e-3);
        });
    }
    assert!(tracer.finish().unwrap().problems().is_empty());
}

/// The seconds and the peak megabytes of one prediction.
fn predict(folder: &Path, trace: &str) -> [f64; 2] {
    let instr = std::env::var_os("INSTR").unwrap_or(env!("CARGO_BIN_EXE_instr").into());
    let command = Tool::new("time").args(["-f", "%M"]).arg(instr).args(["predict", trace]);
    let started = Instant::now();
    let output = command.args(["--latency=1us", "--bandwidth=10GBps"]).in_folder(folder).succeed();
    let kibibytes: f64 = output.stderr.lines().last().unwrap().parse().unwrap();
    [started.elapsed().as_secs_f64(), kibibytes * 1024.0 / 1e6]
}

/// The median costs of each trace.
fn medians(traces: &[(&Path, &str)], rounds: usize) -> Vec<[f64; 2]> {
    let mut costs = vec![Vec::new(); traces.len()];
    for _ in 0..rounds {
        traces.iter().zip(&mut costs).for_each(|(it, costs)| costs.push(predict(it.0, it.1)));
    }
    costs.iter_mut().for_each(|costs| costs.sort_by(|a, b| a[0].total_cmp(&b[0])));
    costs.iter().map(|costs| costs[rounds / 2]).collect()
}

fn main() {
    let is_quick = std::env::args().any(|argument| argument == "--quick");
    let (steps, sizes): (_, &[usize]) =
        if is_quick { (30, &[400, 4000]) } else { (300, &[1000, 4000, 40_000, 100_000]) };
    let folder = Scratch::new();
    record(folder.path(), 64, steps, true);
    let costs = medians(&[(folder.path(), "run.trace"), (folder.path(), "run.ti")], 3);
    let [own, simgrid] = [0, 1].map(|engine| (64 * steps * ACTIONS) as f64 / costs[engine][0]);
    println!("64 ranks: {own:.0} actions/s, SimGrid {simgrid:.0}; ratio {:.1}", own / simgrid);

    let folders = Vec::from_iter(sizes.iter().map(|_| Scratch::new()));
    sizes.iter().zip(&folders).for_each(|(&ranks, it)| record(it.path(), ranks, 1, false));
    let traces = Vec::from_iter(folders.iter().map(|folder| (folder.path(), "run.trace")));
    println!("  ranks  seconds  µs a rank  peak MB");
    for (&ranks, [seconds, megabytes]) in sizes.iter().zip(medians(&traces, 3)) {
        println!("{ranks:7}{seconds:9.3}{:11.1}{megabytes:9.0}", seconds * 1e6 / ranks as f64);
    }
}
