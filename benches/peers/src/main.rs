//! `instr-peers PEER CALLS` makes the calls under another tracer, which writes to the current
//! folder. It checks that the trace has them all, and prints what it measured. The name of a
//! scenario in place of `PEER` runs that under `hotpath`.

mod with_fastrace;
mod with_hotpath;
mod with_measureme;
mod with_puffin;
mod with_tracing;

use instr_benches::scenarios::Scenario;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [peer, calls] = &arguments[..] else { panic!("usage: instr-peers PEER CALLS") };
    let calls = calls.parse().expect("a number of calls");
    let run = match peer.as_str() {
        "Measureme" => with_measureme::run(calls),
        "Fastrace" => with_fastrace::run(calls),
        "Puffin" => with_puffin::run(calls),
        "TracingIdle" => with_tracing::idle(calls),
        "Chrome" => with_tracing::chrome(calls),
        "ChromeWithFields" => with_tracing::chrome_with_fields(calls),
        other => with_hotpath::run(Scenario::named(other).expect("a peer or a scenario"), calls),
    };
    println!("{run}");
}

/// The sizes of the batches that make up `calls`.
fn batches(calls: u64, size: u64) -> impl Iterator<Item = u64> {
    (0..calls.div_ceil(size)).map(move |batch| size.min(calls - batch * size))
}
