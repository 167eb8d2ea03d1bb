//! Which container a call goes to, and at what time.

use std::sync::Barrier;
use std::thread;

use instr_core::{Container, SimClock, Tracer, state};
use instr_tests::{Traced, draw_with_vite};

use crate::types::*;
use crate::{simulate, spans};

#[state(Maintenance)]
fn maintain(clock: &SimClock) {
    clock.advance(1.0);
}

#[test]
fn a_call_goes_to_the_nearest_container_of_its_type() {
    let traced = simulate(|tracer, clock| {
        let (lyon, nancy) = (tracer.create::<Site>("lyon"), tracer.create::<Site>("nancy"));
        let (a, b) = (lyon.create::<Worker>("a"), nancy.create::<Worker>("b"));
        a.run(|| {
            maintain(clock);
            b.run(|| (solve(clock), maintain(clock)));
            // A site is no worker, so the `run` around it counts.
            nancy.run(|| (solve(clock), step()));
            solve(clock);
        });
    });
    let expected = [
        "a: Solve 3-4",
        "a: Solve 4-5",
        "b: Solve 1-2",
        "lyon: Maintenance 0-1",
        "nancy: Maintenance 2-3",
        "nancy: step 4-4",
    ];
    assert_eq!(
        (spans(&traced.paje()), traced.kinds()),
        (expected.map(String::from).into(), vec![])
    );
}

#[test]
fn an_attribute_can_name_its_container_and_its_times() {
    #[state(Phase::Assemble, container = worker, time = start, end_time = start + 2.0)]
    fn handle(worker: &Container<Worker>, start: f64) {}

    let traced = simulate(|tracer, _| {
        handle(&worker(tracer, "a"), 5.0);
        handle(&worker(tracer, "b"), 1.0);
    });
    assert_eq!(spans(&traced.paje()), ["a: Assemble 5-7", "b: Assemble 1-3"]);
}

#[test]
fn at_gives_the_time_whatever_the_clock_says() {
    let traced = simulate(|tracer, clock| {
        clock.set(9.0);
        let site = tracer.create::<Site>("site");
        let (a, b) = (site.at(1.0).create::<Worker>("a"), site.create::<Worker>("b"));
        a.at(2.0).push_state(Phase::Solve);
        a.at(3.0).run(step);
        a.at(4.0).destroy();
        // Time may go back between containers, and to before the creation.
        b.at(0.5).set_state(Phase::Assemble);
    });
    let paje = traced.paje();
    assert_eq!(spans(&paje), ["a: Solve 2-4", "a: step 3-3", "b: Assemble 0.5-9"]);
    let lives: Vec<_> = paje.containers().iter().map(|it| (it.start, it.end)).collect();
    assert_eq!((lives, traced.kinds()), (vec![(1.0, 4.0), (0.5, 9.0), (0.5, 9.0)], vec![]));
}

#[test]
fn calls_of_two_threads_that_overlap_get_a_lane() {
    #[state(Phase::Solve)]
    fn solve_while(work: impl FnOnce()) {
        work();
    }

    let traced = simulate(|tracer, clock| {
        let (worker, turns) = (worker(tracer, "a"), Barrier::new(2));
        let hand_over = || (turns.wait(), turns.wait());
        thread::scope(|threads| {
            threads.spawn(|| {
                turns.wait();
                clock.set(1.0);
                worker.run(|| solve_while(|| (hand_over(), clock.set(3.0), solve(clock)).2));
            });
            worker.run(|| solve_while(|| (hand_over(), clock.set(2.0)).1));
            turns.wait();
        });
        worker.run(|| solve(clock));
    });
    let paje = traced.paje();
    let expected = ["a: Solve 0-2", "a: Solve 4-5", "a lane 1: Solve 1-4", "a lane 1: Solve 3-4"];
    assert_eq!((spans(&paje), traced.kinds()), (expected.map(String::from).into(), vec![]));
    assert_eq!(paje.containers()[1].parent, "a");
    draw_with_vite(traced.paje_file());
}

#[test]
fn busy_threads_in_one_container_lose_no_call_and_cut_none() {
    #[state("outer")]
    fn outer() {
        step();
        thread::yield_now();
    }

    let traced = Traced::any(Tracer::builder(), |tracer| {
        let work = || tracer.rank(0).run(|| (0..500).for_each(|_| outer()));
        thread::scope(|threads| (0..4).for_each(|_| _ = threads.spawn(work)));
    });
    let paje = traced.paje();
    let states = paje.states();
    assert!(states.iter().all(|state| state.depth == usize::from(state.value == "step")));
    assert_eq!((states.len(), traced.kinds()), (4000, vec![]));
    assert!(paje.containers().len() <= 4);
}

#[test]
fn a_default_container_records_nothing_beside_a_running_tracer() {
    let traced = simulate(|tracer, clock| {
        let (site, inert) = (tracer.create::<Site>("lyon"), Container::<Site>::default());
        let worker = inert.create::<Worker>("ghost");
        worker.set_state(Phase::Assemble);
        worker.destroy();
        site.run(|| {
            inert.run(|| maintain(clock));
            maintain(clock);
        });
        assert_eq!(worker.name(), "ghost");
    });
    assert_eq!(traced.report.counts().to_string(), "1 container, 1 state");
    assert!(traced.report.problems().is_empty(), "{}", traced.report);
}
