//! What a call costs, beside two reads of the CPU's counter, and how memory grows with the run.
//!
//! Every measurement is a fresh process, and the workloads take turns, so that a drift in the
//! machine's speed hits all alike. The least time of each counts.

mod workloads;

use std::process::Command;

use workloads::Workload;

const CALLS: u64 = 1_000_000;
const ROUNDS: usize = 15;

/// Nanoseconds per call, and peak resident megabytes.
#[derive(Clone, Copy)]
struct Measured {
    recording: f64,
    finishing: f64,
    megabytes: f64,
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.as_slice() {
        [flag, workload, calls] if flag == "--one" => run_one(workload, calls),
        _ => {
            print_costs();
            print_memory();
        }
    }
}

fn run_one(name: &str, calls: &str) {
    let workload = Workload::ALL.into_iter().find(|workload| format!("{workload:?}") == name);
    let calls: u64 = calls.parse().expect("a number of calls");
    let timing = workloads::run(workload.expect("the name of a workload"), calls);
    let per_call = |seconds: f64| seconds * 1e9 / calls as f64;
    println!("{} {} {}", per_call(timing.recording), per_call(timing.finishing), peak_megabytes());
}

fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("Linux's process status");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    peak.and_then(|peak| peak.trim().parse::<f64>().ok()).expect("a peak in kB") / 1024.0
}

fn measure(workload: Workload, calls: u64) -> Measured {
    let mut command = Command::new(std::env::current_exe().expect("this program's path"));
    command.args(["--one", &format!("{workload:?}"), &calls.to_string()]);
    let output = command.output().expect("this program runs again");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    let mut numbers = text.split_whitespace().map(|number| number.parse().expect("a number"));
    let mut next = || numbers.next().expect("three numbers");
    Measured { recording: next(), finishing: next(), megabytes: next() }
}

fn print_costs() {
    let mut best = Workload::ALL.map(|workload| (workload, measure(workload, CALLS)));
    for _ in 1..ROUNDS {
        for (workload, best) in &mut best {
            let next = measure(*workload, CALLS);
            best.recording = best.recording.min(next.recording);
            best.finishing = best.finishing.min(next.finishing);
        }
    }
    let floor = best.iter().find(|(workload, _)| *workload == Workload::Floor);
    let floor = floor.expect("the floor is measured").1.recording;
    println!("{CALLS} calls, least of {ROUNDS} runs");
    println!("{:<16}{:>10}{:>10}{:>18}", "", "ns/call", "x floor", "finish, ns/call");
    for (workload, Measured { recording, finishing, .. }) in best {
        let (name, ratio) = (format!("{workload:?}"), recording / floor);
        println!("{name:<16}{recording:>10.1}{ratio:>10.2}{finishing:>18.0}");
    }
}

fn print_memory() {
    println!("\npeak resident memory in MB, finish included");
    println!("{:<16}{:>10}{:>10}{:>10}", "", "1M calls", "10M calls", "ratio");
    for workload in [Workload::State, Workload::SimulatedState, Workload::Send] {
        let [small, large] = [CALLS, 10 * CALLS].map(|calls| measure(workload, calls).megabytes);
        println!(
            "{:<16}{small:>10.1}{large:>10.1}{:>10.2}",
            format!("{workload:?}"),
            large / small
        );
    }
}
