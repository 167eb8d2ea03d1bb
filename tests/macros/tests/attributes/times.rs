//! `Duration`s where times are given.

use std::time::Duration;

use instr_core::{EventType, Tracer};

use crate::simulated;

#[derive(EventType)]
struct Tick;

#[test]
fn a_time_is_a_duration_or_seconds() {
    let seconds = Duration::from_secs;
    let trace = simulated(|tracer, clock| {
        let row = tracer.rank(0);
        clock.set(seconds(1));
        clock.advance(Duration::from_millis(500));
        row.event(Tick);
        row.at(seconds(2)).event(Tick);
        tracer.mark_at(seconds(3), "run", "over");
        // Only `set` says that this is an `f64`, which `max` needs to know.
        let later = 4.0;
        clock.set(later);
        row.at(later.max(5.0)).event(Tick);
    });
    assert_eq!(trace.events().iter().map(|it| it.time).collect::<Vec<_>>(), [1.5, 2.0, 3.0, 5.0]);

    let builder = Tracer::builder().clock_fn(move || seconds(9));
    let ((), trace) = builder.capture(|tracer| tracer.rank(0).event(Tick)).unwrap();
    assert_eq!(trace.events().iter().map(|it| it.time).collect::<Vec<_>>(), [9.0]);
}
