//! puffin, with its frames kept in memory and compressed only at the end.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};

use instr_benches::{Run, Stopwatch, repeat};
use puffin::{FrameView, GlobalFrameView, GlobalProfiler};

const CALLS_PER_FRAME: u64 = 10_000;
const FILE: &str = "trace.puffin";

#[inline(never)]
fn work(dst: u32, tag: u32, bytes: u32) -> u32 {
    puffin::profile_function!();
    dst ^ tag ^ bytes
}

/// Without a scope around them, each call would take puffin's global lock.
fn frame(calls: u64) {
    puffin::profile_function!();
    repeat(calls, work);
}

pub fn run(calls: u64) -> Run {
    let stopwatch = Stopwatch::start(calls);
    let view = GlobalFrameView::default();
    view.lock().set_max_recent(usize::MAX);
    view.lock().set_pack_frames(false);
    puffin::set_scopes_on(true);
    for batch in crate::batches(calls, CALLS_PER_FRAME) {
        frame(batch);
        GlobalProfiler::lock().new_frame();
    }
    let run = stopwatch.stop().finish(|| {
        let mut file = BufWriter::new(File::create(FILE).expect("the trace is created"));
        view.lock().write(&mut file).expect("the trace is written");
        file.flush().expect("the trace is written");
    });

    let mut file = BufReader::new(File::open(FILE).expect("the trace is there"));
    let read = FrameView::read(&mut file).expect("the trace is valid");
    let scopes: usize = read.all_uniq().map(|frame| frame.meta().num_scopes).sum();
    assert_eq!(scopes as u64, calls + calls.div_ceil(CALLS_PER_FRAME), "the trace is incomplete");
    run
}
