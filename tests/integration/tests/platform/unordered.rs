//! The uses of a resource may be told in any order.

use instr_core::{SimClock, Tracer};
use instr_tests::{PajeDump, Scratch};

#[test]
fn a_use_may_be_ended_before_an_earlier_one_is_told() {
    let scratch = Scratch::new();
    let builder = Tracer::builder().clock(SimClock::new()).paje(scratch.join("a.trace"));
    let tracer = builder.start().unwrap();
    let host = tracer.zone("z").host("h", 1.0, 2);
    host.at(2.0).usage(1.0, None).end_at(5.0);
    host.at(1.0).usage(1.0, None).end_at(3.0);
    host.at(4.0).set_speed(2.0);
    let report = tracer.finish().unwrap();
    assert!(report.problems().is_empty(), "{report}");

    let rows = PajeDump::of(scratch.join("a.trace")).variables().into_iter();
    let used: Vec<_> = rows
        .filter(|row| row.type_name == "speed_used")
        .map(|row| (row.start, row.value))
        .collect();
    assert_eq!(used, [(1.0, 1.0), (2.0, 2.0), (3.0, 1.0), (5.0, 0.0)]);
}
