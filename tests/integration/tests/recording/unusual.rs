//! Uses that are odd but compile, and must harm neither the program nor the trace.

use std::cell::Cell;

use instr_core::platform::Actor;
use instr_core::plugin::{self, Hooks};
use instr_core::{ChildOf, ContainerType, LinkType, ProblemKind, Tracer, scope, state};
use instr_tests::Traced;

use crate::{simulate, spans};

#[derive(ContainerType)]
struct Desk;

#[derive(ContainerType)]
#[instr(parent = Actor)]
struct Pocket;

impl ChildOf<Pocket> for Actor {}

#[derive(LinkType)]
struct Letter;

#[state]
fn work() {}

thread_local! {
    static HOOK_PANICS: Cell<bool> = const { Cell::new(false) };
    static NOW: Cell<f64> = const { Cell::new(0.0) };
}

plugin::submit!(Hooks::new("fragile").on_end(|_| assert!(!HOOK_PANICS.take())));

#[test]
fn a_hook_that_panics_is_reported_and_the_trace_is_written() {
    let traced = simulate(|tracer, _| {
        tracer.rank(0).run(work);
        HOOK_PANICS.set(true);
    });
    assert!(traced.finding(ProblemKind::PanickedHook).to_string().contains("fragile"));
    assert_eq!(spans(&traced.paje()), ["rank-0: work 0-0"]);
}

#[test]
fn a_scope_that_ends_out_of_order_leaves_its_own_container() {
    let traced = simulate(|tracer, _| {
        let [x, y] = ["x", "y"].map(|name| tracer.create::<Desk>(name));
        let first = scope!("first", container = x);
        let _second = scope!("second", container = y);
        drop(first);
        work();
    });
    assert_eq!(spans(&traced.paje()), ["x: first 0-0", "y: second 0-0", "y: work 0-0"]);
}

#[test]
fn a_container_cannot_move_into_itself() {
    let traced = simulate(|tracer, _| {
        let actor = tracer.create::<Actor>("a");
        actor.migrate(&actor.create::<Pocket>("p"));
        assert!(tracer.find::<Actor>("a").is_some());
    });
    assert_eq!(traced.paje().containers().len(), 2);
}

#[test]
fn a_rank_beyond_the_limit_is_reported() {
    let traced = simulate(|tracer, _| _ = tracer.rank(1 << 24));
    assert!(traced.finding(ProblemKind::InvalidValue).to_string().contains("rank-16777216"));
}

#[test]
fn a_cancelled_link_is_not_drawn_and_frees_its_key() {
    let traced = simulate(|tracer, clock| {
        let [a, b] = ["a", "b"].map(|name| tracer.create::<Desk>(name));
        a.start_link(Letter, 1);
        a.cancel_link(Letter, 1);
        clock.set(1.0);
        a.start_link(Letter, 1);
        clock.set(2.0);
        b.end_link(Letter, 1);
    });
    let links: Vec<_> = traced.paje().links().iter().map(|link| (link.start, link.end)).collect();
    assert_eq!((links, traced.kinds()), (vec![(1.0, 2.0)], vec![]));
}

#[test]
fn a_function_can_be_the_clock_and_is_not_asked_at_the_finish() {
    let traced = Traced::any(Tracer::builder().clock_fn(|| NOW.get()), |tracer| {
        let whole = scope!("whole", container = tracer.rank(0));
        NOW.set(2.0);
        work();
        drop(whole);
        NOW.set(9.0);
    });
    assert_eq!(spans(&traced.paje()), ["rank-0: whole 0-2", "rank-0: work 2-2"]);
    assert_eq!(traced.paje().containers()[0].end, 2.0);
}
