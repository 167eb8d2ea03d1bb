//! Runs the program that its argument names, under `#[instr_core::main]`.

mod bottlenecks;
mod cores;
mod libraries;
mod ranks;
mod system;

use std::time::Duration;

/// Stands for work in most programs: unlike computing, it lasts as long on a busy machine.
fn sleep(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

/// Runs `work` on that many threads, and waits for them.
fn on_threads(count: u64, work: impl Fn(u64) + Sync) {
    let work = &work;
    std::thread::scope(|scope| (0..count).for_each(|index| _ = scope.spawn(move || work(index))));
}

#[instr_core::main(paje = "run.trace")]
fn main(tracer: &instr_core::Tracer) {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "convoy" => bottlenecks::convoy(),
        "parking_lot_convoy" => bottlenecks::parking_lot_convoy(),
        "full_channel" => bottlenecks::full_channel(),
        "slow_producer" => bottlenecks::slow_producer(),
        "serial_section" => bottlenecks::serial_section(),
        "idle_pool" => bottlenecks::idle_pool(),
        "shared_receiver" => bottlenecks::shared_receiver(),
        "uneven_join" => bottlenecks::uneven_join(),
        "uneven_barrier" => bottlenecks::uneven_barrier(),
        "slow_writer" => bottlenecks::slow_writer(),
        "balanced" => on_threads(2, |_| bottlenecks::slow(400)),
        "balanced_steps" => (0..4).for_each(|_| on_threads(2, |_| bottlenecks::slow(200))),
        "one_after_another" => [20, 200].into_iter().for_each(bottlenecks::on_new_thread),
        "helpers" => bottlenecks::helpers(),
        "server" => system::server(),
        "blocked_outside_states" => system::blocked_outside_states(),
        "one_core" => system::one_core(),
        "libraries" => libraries::wait_in_each(),
        "lock_advice" => ranks::lock_advice(tracer),
        "backpressure" => ranks::backpressure(tracer),
        "pipe" => system::pipe(),
        "unruly" => system::unruly(),
        "flush_and_exit" => system::flush_and_exit(tracer),
        "deadlock" => system::deadlock(),
        other => panic!("there is no program `{other}`"),
    }
}
