//! How close `instr predict` comes to the untraced time of the example `heat`, on this very host.
//! It follows the recipe of `docs/mpi.md`.
//!
//! `cargo bench -p instr-mpi --bench prediction [-- --quick]` needs two idle cores.

#[allow(dead_code)]
#[path = "../examples/heat.rs"]
mod heat;
mod support;

use std::env;
use std::path::Path;

use instr_tests::{Scratch, Tool};
use support::harness::{Mpi, instr};
use support::{PingPong, is_quick, median};

/// Sides and steps, from mostly work to much communication.
const PLATES: [(usize, usize); 3] = [(1024, 300), (512, 1000), (128, 10_000)];

/// Turns off what SimGrid assumes of TCP over Ethernet.
const PLAIN_LINKS: [&str; 3] =
    ["network/latency-factor:1", "network/bandwidth-factor:1", "network/crosstraffic:0"];

/// The seconds that a message takes.
fn message_time(pingpong: &Path, bytes: usize) -> f64 {
    let run = |_| {
        let folder = Scratch::new();
        let mpirun = Mpi::OpenMpi.mpirun(2, &folder).arg(pingpong).args([&bytes.to_string(), "10"]);
        PingPong::read(&mpirun.succeed().stdout).direct * 1e-9
    };
    median((0..3).map(run))
}

/// Runs the solver in `folder`, and returns the seconds that it says it took.
fn solve((side, steps): (usize, usize), options: &str, folder: &Scratch) -> f64 {
    let mpirun = Mpi::OpenMpi.mpirun(2, folder).arg(env::current_exe().unwrap());
    let arguments = ["solve".into(), side.to_string(), steps.to_string()];
    let output = mpirun.args(arguments).env("INSTR_CFG", options).succeed().stdout;
    output.split_whitespace().nth_back(1).and_then(|seconds| seconds.parse().ok()).expect(&output)
}

fn predict(trace: &Path, latency: f64, bandwidth: f64) -> f64 {
    // A message crosses two links.
    let links = [format!("--latency={}", latency / 2.0), format!("--bandwidth={bandwidth}")];
    let predict = Tool::new(instr()).args(["predict", "--json"]).arg(trace).args(links);
    let output = predict.args(PLAIN_LINKS.map(|option| format!("--cfg={option}"))).succeed().stdout;
    let output: serde_json::Value = serde_json::from_str(&output).unwrap();
    output["predictions"][0]["seconds"].as_f64().unwrap()
}

fn main() {
    if let [_, verb, side, steps] = &Vec::from_iter(env::args())[..]
        && verb == "solve"
    {
        return heat::solve(side.parse().unwrap(), steps.parse().unwrap());
    }
    let (rounds, shortening) = if is_quick() { (1, 10) } else { (5, 1) };
    instr();
    let folder = Scratch::new();
    let pingpong = Mpi::OpenMpi.compile("benches/pingpong.c", &folder);
    let latency = message_time(&pingpong, 8);
    println!("heat on 2 ranks; latency {:.0} ns; medians of {rounds} runs", latency * 1e9);
    println!(" side  steps   GB/s  untraced s  traced s  predicted s   error");
    for (side, steps) in PLATES.map(|(side, steps)| (side, steps / shortening)) {
        let row = side * size_of::<f64>();
        let bandwidth = row as f64 / (message_time(&pingpong, row) - latency).max(1e-9);
        let round = |_| {
            let untraced = solve((side, steps), "tracing:no", &folder);
            let traced = solve((side, steps), "tracing/ti:heat.ti", &folder);
            [untraced, traced, predict(&folder.join("heat.ti"), latency, bandwidth)]
        };
        let runs: Vec<[f64; 3]> = (0..rounds).map(round).collect();
        let [untraced, traced, predicted] =
            [0, 1, 2].map(|at| median(runs.iter().map(|run| run[at])));
        let (rate, error) = (bandwidth * 1e-9, 100.0 * (predicted / untraced - 1.0));
        println!(
            "{side:5}{steps:7}{rate:7.2}{untraced:12.4}{traced:10.4}{predicted:13.4}{error:+7.1} %"
        );
    }
}
