//! `unruly CASE ARGUMENTS` does what a program may do and a tracer doesn't expect. It traces to
//! `run.trace` in the working directory, with a tracer that only the exit of the process finishes.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod allocator;
#[cfg(target_os = "linux")]
mod clocks;
#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod handlers;

use std::sync::LazyLock;

use instr_core::{Tracer, state};

instr_core::trace_waits!();

static TRACER: LazyLock<Tracer> =
    LazyLock::new(|| Tracer::builder().paje("run.trace").env().start().unwrap());

#[state]
fn step() {}

fn steps(count: u64) {
    (0..count).for_each(|_| step());
}

/// Says so, and waits until the test closes the input or sends a signal.
#[state]
fn wait() {
    println!("waiting");
    _ = std::io::stdin().read_line(&mut String::new());
}

#[cfg(target_os = "linux")]
fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let number = |text: &str| text.parse::<u64>().unwrap();
    match arguments[..] {
        ["unmapped", _] => files::refuse_shared_mappings(),
        ["allocator-on-threads", kind] => allocator::annotate(kind == "locked"),
        ["exit-handler", "early"] => handlers::call_at_exit(),
        _ => {}
    }
    TRACER.rank(0).run(|| match arguments[..] {
        ["exit-in-handler", work, micros] => handlers::exit_in_handler(work, number(micros)),
        ["calls-in-handler", work] => handlers::calls_in_handler(work),
        ["calls-in-allocator"] => allocator::count_calls(),
        ["allocator-on-threads", _] => allocator::allocate_on_threads(),
        ["handler", "chained"] => handlers::chained_handler(0),
        ["handler", "chained-once"] => handlers::chained_handler(libc::SA_RESETHAND),
        ["handler", "first"] => handlers::first_handler(),
        ["exit-handler", "early"] => step(),
        ["exit-handler", "late"] => handlers::call_at_exit(),
        ["broken-standard-error"] => handlers::break_standard_error(),
        ["close-descriptors"] => files::close_descriptors(),
        ["clock", fault] => clocks::sleep_around(fault),
        ["steps" | "unmapped", count] => {
            steps(number(count));
            wait();
        }
        _ => panic!("there is no case {arguments:?}"),
    });
}

#[cfg(not(target_os = "linux"))]
fn main() {}
