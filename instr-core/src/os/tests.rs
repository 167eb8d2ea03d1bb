//! These run on `portable.rs`, as all unit tests of this crate do.
// For the link sections of `scope!`, which only count as unsafe inside this crate.
#![allow(unsafe_code)]

use std::io;
use std::time::{Duration, Instant};

use super::counter::TickSource;
use super::shared_buffer::{Appender, WORDS};
use crate::{ProblemKind, Tracer, recover};

#[test]
fn a_buffer_publishes_padded_words_and_refuses_what_does_not_fit() {
    let mut appender = Appender::new(None, 0).unwrap();
    assert!(appender.append(&[7], b"abc"));
    assert!(!appender.append(&[0; WORDS - 2], &[]));
    let expected = [7u64.to_le_bytes(), *b"abc\0\0\0\0\0"].concat();
    assert_eq!(appender.buffer().snapshot(1), (0, expected));
    assert!(appender.append(&[0; WORDS - 3], &[]));
}

#[test]
fn a_failed_drain_keeps_the_words() {
    let mut appender = Appender::new(None, 0).unwrap();
    appender.append(&[7, 8], &[]);
    assert!(appender.drain(2, |_, _| Err(io::ErrorKind::StorageFull.into())).is_err());
    assert_eq!(appender.len(), 3);
    appender.drain(2, |_, _| Ok(())).unwrap();
    assert_eq!(appender.buffer().snapshot(1), (1, 7u64.to_le_bytes().to_vec()));
}

#[test]
fn the_fallback_clock_measures_seconds() {
    assert_eq!(TickSource::best(), TickSource::OsClock);
    let began = Instant::now();
    let ((), trace) = crate::capture(|| {
        let _sleeping = crate::scope!("sleep");
        std::thread::sleep(Duration::from_millis(20));
    });
    let measured = trace.states()[0].end - trace.states()[0].start;
    assert!((0.0199..began.elapsed().as_secs_f64()).contains(&measured), "{measured}");
}

#[test]
fn the_fallback_buffers_keep_all_at_a_finish_and_what_was_flushed_at_a_crash() {
    let folder = tempfile::tempdir().unwrap();
    let tracer = Tracer::builder().paje(folder.path().join("a.trace")).start().unwrap();
    let journal = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
    let record = |rank, calls| {
        tracer.rank(rank).run(|| (0..calls).for_each(|_| drop(crate::scope!("step"))));
    };
    std::thread::scope(|scope| {
        (0..2).for_each(|rank| _ = scope.spawn(move || record(rank, 20_000)));
    });
    tracer.flush().unwrap();
    record(0, 5);

    let crashed = folder.path().join("crashed.journal");
    std::fs::copy(journal, &crashed).unwrap();
    let report = recover(crashed).unwrap();
    assert!((40_000..=40_005).contains(&report.counts().states), "{report}");
    assert_eq!(report.problems()[0].kind(), ProblemKind::DamagedJournal);

    let report = tracer.finish().unwrap();
    assert_eq!((report.counts().states, report.problems().len()), (40_005, 0));
}
