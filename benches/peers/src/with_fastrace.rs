//! fastrace's cheapest spans, the local ones, with a reporter that only counts. It writes no file.

use std::sync::atomic::{AtomicU64, Ordering};

use fastrace::collector::{Config, Reporter, SpanContext, SpanRecord};
use instr_benches::{Run, Stopwatch, repeat};

/// It drops the local spans of a root beyond 10,240.
const CALLS_PER_ROOT: u64 = 1000;

static SPANS: AtomicU64 = AtomicU64::new(0);

struct Counter;

impl Reporter for Counter {
    fn report(&mut self, spans: Vec<SpanRecord>) {
        SPANS.fetch_add(spans.len() as u64, Ordering::Relaxed);
    }
}

#[inline(never)]
#[fastrace::trace(name = "work")]
fn work(dst: u32, tag: u32, bytes: u32) -> u32 {
    dst ^ tag ^ bytes
}

pub fn run(calls: u64) -> Run {
    let stopwatch = Stopwatch::start(calls);
    fastrace::set_reporter(Counter, Config::default());
    for batch in crate::batches(calls, CALLS_PER_ROOT) {
        let root = fastrace::Span::root("root", SpanContext::random());
        let _parent = root.set_local_parent();
        repeat(batch, work);
    }
    let run = stopwatch.stop().finish(fastrace::flush);

    let roots = calls.div_ceil(CALLS_PER_ROOT);
    assert_eq!(SPANS.load(Ordering::Relaxed), calls + roots, "the trace is incomplete");
    run
}
