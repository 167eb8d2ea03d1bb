//! `scope!`.

use std::cell::Cell;

use instr_core::{Extra, StateGuard, StateType, capture, scope, state};

use crate::{problems, simulated, timeline};

#[test]
fn a_scope_lasts_as_long_as_its_guard() {
    fn begin() -> StateGuard {
        scope!("outer", color = "#d62728")
    }
    let trace = simulated(|tracer, clock| {
        tracer.rank(0).run(|| {
            let _outer = begin();
            for _ in 0..2 {
                let inner = scope!("inner");
                clock.advance(1.0);
                drop(inner);
                clock.advance(1.0);
            }
        });
    });
    let expected = [
        ("outer", "rank-0", 0.0, 4.0),
        ("inner", "rank-0", 0.0, 1.0),
        ("inner", "rank-0", 2.0, 3.0),
    ];
    assert_eq!(timeline(&trace), expected);
}

#[test]
fn a_scope_takes_typed_states_extra_data_and_a_condition() {
    #[derive(StateType)]
    struct Round;
    #[derive(Extra)]
    struct Number(u8);
    let ((), trace) = capture(|| {
        // Here `ret` is a name like any other.
        for ret in 0..3 {
            let _round = scope!(Round, extra = Number(ret), when = ret != 1);
        }
    });
    let rounds: Vec<_> =
        trace.states().iter().map(|state| (&*state.name, &*state.extra[0].1)).collect();
    assert_eq!(rounds, [("Round", "0"), ("Round", "2")]);
}

#[test]
fn a_scope_enters_its_container_and_reads_its_time_twice() {
    #[state(time = 2)]
    fn inside() {}
    let trace = simulated(|tracer, _| {
        let (rank, now) = (tracer.rank(0), Cell::new(1.0));
        let guard = scope!("step", container = rank, time = now.get());
        inside();
        now.set(3.0);
        drop(guard);
        let _last = scope!("last", container = rank, time = 4, end_time = 6);
    });
    let expected = [
        ("step", "rank-0", 1.0, 3.0),
        ("inside", "rank-0", 2.0, 2.0),
        ("last", "rank-0", 4.0, 6.0),
    ];
    assert_eq!((timeline(&trace), problems(&trace)), (expected.to_vec(), vec![]));
}
