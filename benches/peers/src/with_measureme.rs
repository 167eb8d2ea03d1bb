//! The Rust compiler's profiler, with its strings allocated once.

use instr_benches::{Run, Stopwatch, repeat};
use measureme::{EventId, PageTag, Profiler, RawEvent, StringId, file_header, split_streams};

struct Probe {
    profiler: Profiler,
    kind: StringId,
    event: EventId,
}

#[inline(never)]
fn work(probe: &Probe, dst: u32, tag: u32, bytes: u32) -> u32 {
    let _guard = probe.profiler.start_recording_interval_event(probe.kind, probe.event, 0);
    dst ^ tag ^ bytes
}

pub fn run(calls: u64) -> Run {
    let stopwatch = Stopwatch::start(calls);
    let profiler = Profiler::new("./trace").expect("the profiler starts");
    let (kind, label) = (profiler.alloc_string("function"), profiler.alloc_string("work"));
    let probe = Probe { profiler, kind, event: EventId::from_label(label) };
    repeat(calls, |dst, tag, bytes| work(&probe, dst, tag, bytes));
    let run = stopwatch.stop().finish(|| drop(probe));

    let file = std::fs::read("trace.mm_profdata").expect("the trace is there");
    let streams = split_streams(file_header::strip_file_header(&file));
    let events = file_header::strip_file_header(&streams[&PageTag::Events]);
    assert_eq!((events.len() / size_of::<RawEvent>()) as u64, calls, "the trace is incomplete");
    run
}
