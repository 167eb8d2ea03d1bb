//! `tracing`, without a subscriber and with tracing-chrome on a bare registry.

use std::fs::File;
use std::io::{BufRead, BufReader};

use instr_benches::{Run, Stopwatch, repeat};
use tracing_chrome::ChromeLayerBuilder;
use tracing_subscriber::layer::SubscriberExt;

const FILE: &str = "trace.json";

#[inline(never)]
#[tracing::instrument(skip_all)]
fn work(dst: u32, tag: u32, bytes: u32) -> u32 {
    dst ^ tag ^ bytes
}

#[inline(never)]
#[tracing::instrument]
fn send(dst: u32, tag: u32, bytes: u32) -> u32 {
    dst ^ tag ^ bytes
}

pub fn idle(calls: u64) -> Run {
    let stopwatch = Stopwatch::start(calls);
    repeat(calls, work);
    stopwatch.stop().finish(|| ())
}

pub fn chrome(calls: u64) -> Run {
    traced(calls, false, work)
}

pub fn chrome_with_fields(calls: u64) -> Run {
    traced(calls, true, send)
}

fn traced(calls: u64, has_fields: bool, function: impl Fn(u32, u32, u32) -> u32) -> Run {
    let stopwatch = Stopwatch::start(calls);
    let builder = ChromeLayerBuilder::new().file(FILE).include_locations(false);
    let (layer, writer) = builder.include_args(has_fields).build();
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer))
        .expect("there is no other subscriber");
    repeat(calls, function);
    let run = stopwatch.stop().finish(|| drop(writer));

    let (mut begun, mut ended) = (0, 0);
    for line in BufReader::new(File::open(FILE).expect("the trace is there")).lines() {
        let line = line.expect("the trace is text");
        begun += u64::from(line.contains(r#""ph":"B""#) && line.contains("bytes") == has_fields);
        ended += u64::from(line.contains(r#""ph":"E""#));
    }
    assert_eq!([begun, ended], [calls; 2], "the trace is incomplete");
    run
}
