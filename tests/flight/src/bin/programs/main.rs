//! Runs the program that its argument names, for `run.trace`. It reads `INSTR_CFG`.
//!
//! Under the name `instr` it is that command, which the tests of this package can't otherwise find.

mod busy;
mod hangs;

use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::args().next().is_some_and(|name| name == "instr") {
        return instr_cli::__private::run();
    }
    traced();
    ExitCode::SUCCESS
}

#[instr_core::main(paje = "run.trace")]
fn traced(tracer: &instr_core::Tracer) {
    let count = std::env::args().nth(2).map_or(0, |text| text.parse().unwrap());
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "endless" => busy::endless(tracer),
        "calls" => busy::calls(count),
        "flushes" => busy::flushes(tracer, count),
        "many_threads" => busy::many_threads(count),
        "tasks" => busy::tasks(count),
        "slow_requests" => busy::slow_requests(count),
        "crossed_locks" => hangs::crossed_locks(),
        "crossed_locks_beside_a_clock" => hangs::crossed_locks_beside_a_clock(),
        "crossed_channels" => hangs::crossed_channels(),
        "join_under_lock" => hangs::join_under_lock(),
        "idle_workers" => hangs::idle_workers(),
        "slow_steps" => hangs::slow_steps(),
        other => panic!("there is no program `{other}`"),
    }
}

/// Says `ready`, and waits until the test closes the input or kills this process.
fn wait_for_the_test() {
    println!("ready");
    _ = std::io::stdin().read_line(&mut String::new());
}
