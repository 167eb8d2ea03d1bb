//! A tracer is a value: several run at once, and each ends in its own time.

use std::cell::RefCell;
use std::thread;

use instr_core::{Container, SimClock, Tracer, capture, current, state};
use instr_tests::{PajeDump, Scratch, Traced, calls};

use crate::types::*;
use crate::{simulate, spans};
use instr_tests::in_own_process;

#[state("outer")]
fn around(work: impl FnOnce()) {
    work();
}

#[test]
fn tracers_that_share_their_threads_never_mix() {
    let scratch = Scratch::new();
    let file = |index: usize| scratch.join(format!("{index}.trace"));
    let tracers = [0, 1, 2].map(|index| Tracer::builder().paje(file(index)).start().unwrap());
    thread::scope(|threads| {
        for rank in 0..4 {
            let ranks = tracers.each_ref().map(|tracer| tracer.rank(rank));
            threads.spawn(move || {
                for _ in 0..100 {
                    ranks[0].run(|| around(|| ranks[1].run(|| (step(), step()).0)));
                    ranks[2].run(|| calls::sendrecv(rank, rank, 8));
                }
            });
        }
    });
    let expected = [("outer", 400), ("step", 800), ("MPI_Sendrecv", 400)];
    for (index, (tracer, (name, count))) in tracers.into_iter().zip(expected).enumerate() {
        let report = tracer.finish().unwrap();
        assert!(report.problems().is_empty(), "{report}");
        let states = PajeDump::of(file(index)).states();
        assert!(states.iter().all(|state| state.value == name && state.depth == 0));
        assert_eq!(states.len(), count);
    }
}

#[test]
fn dropping_a_tracer_finishes_it_even_in_a_panic() {
    let scratch = Scratch::new();
    let outcome = std::panic::catch_unwind(|| {
        let tracer = Tracer::builder().paje(scratch.join("run.trace")).start().unwrap();
        tracer.rank(0).run(|| around(|| panic!("the program fails")));
    });
    assert!(outcome.is_err());
    assert_eq!(scratch.entries(), ["run.trace"]);
    assert_eq!(PajeDump::of(scratch.join("run.trace")).states()[0].value, "outer");
}

#[test]
fn a_dropped_tracer_warns_only_of_problems_and_of_an_empty_trace() {
    let printed = in_own_process("", || {
        let scratch = Scratch::new();
        let start = |name| Tracer::builder().paje(scratch.join(name)).start().unwrap();
        start("clean").rank(0).run(step);
        drop(start("empty"));
        worker(&start("wrong"), "a").pop_state::<Phase>();
    });
    if let Some(printed) = printed {
        assert!(!printed.contains("/clean"), "{printed}");
        assert!(printed.contains("/empty: 0 containers, 0 states\nnote: the trace shows nothing"));
        assert!(printed.contains("problem: `a` had no `Phase` to pop"), "{printed}");
    }
}

#[test]
fn records_after_the_finish_are_discarded() {
    let mut kept = None;
    let first = simulate(|tracer, _| kept.insert(worker(tracer, "a")).run(step));
    let (text, late) = (first.paje_text(), kept.unwrap());

    let second = simulate(|tracer, clock| {
        worker(tracer, "b").run(|| {
            assert_eq!(late.run(|| (solve(clock), 7).1), 7);
            late.event(Timeout);
            late.destroy();
            step();
        });
    });
    assert_eq!((first.paje_text(), first.scratch.entries()), (text, vec!["run.trace".into()]));
    assert_eq!(spans(&second.paje()), ["b: step 1-1"]);
    assert_eq!((second.kinds(), second.report.counts().events), (vec![], 0));
}

#[test]
fn a_finish_inside_a_call_ends_its_state_with_the_trace() {
    let (scratch, clock) = (Scratch::new(), SimClock::new());
    let builder = Tracer::builder().clock(clock.clone()).paje(scratch.join("run.trace"));
    let tracer = builder.start().unwrap();
    tracer.rank(0).run(|| {
        around(|| {
            clock.set(2.0);
            tracer.finish().unwrap();
            clock.set(3.0);
        });
    });
    assert_eq!(spans(&PajeDump::of(scratch.join("run.trace"))), ["rank-0: outer 0-2"]);
}

#[test]
fn a_thread_locals_drop_can_make_annotated_calls() {
    struct StepsOnDrop(Container<Worker>);

    impl Drop for StepsOnDrop {
        fn drop(&mut self) {
            step();
            self.0.run(step);
            self.0.event(Timeout);
        }
    }

    thread_local!(static LOCAL: RefCell<Option<StepsOnDrop>> = const { RefCell::new(None) });

    // Destructors run before or after the tracer's own, by the order of first use.
    for is_set_first in [true, false] {
        let traced = Traced::any(Tracer::builder(), |tracer| {
            let worker = worker(tracer, "a");
            let thread = thread::spawn(move || {
                let set = || LOCAL.set(Some(StepsOnDrop(worker.clone())));
                is_set_first.then(set);
                worker.run(step);
                (!is_set_first).then(set);
            });
            thread.join().unwrap();
        });
        let paje = traced.paje();
        assert_eq!((paje.states_on("a").len(), paje.events().len()), (2, 1));
    }
}

#[test]
fn current_carries_the_container_into_a_thread() {
    let traced = simulate(|tracer, clock| {
        let (nowhere, inside) = (current(), worker(tracer, "a").run(current));
        thread::scope(|threads| {
            threads.spawn(|| assert_eq!(nowhere.run(|| 7), 7));
            threads.spawn(|| inside.run(|| solve(clock)));
        });
    });
    assert_eq!(spans(&traced.paje()), ["a: Solve 0-1"]);
}

#[test]
fn capture_takes_states_of_any_type_and_keeps_them_from_the_tracer_around_it() {
    let traced = simulate(|tracer, clock| {
        worker(tracer, "a").run(|| {
            let (value, trace) = capture(|| {
                around(|| solve(clock));
                calls::sendrecv(0, 0, 8);
                7
            });
            assert_eq!((value, trace.state_names()), (7, vec!["outer", "Solve", "MPI_Sendrecv"]));
            assert_eq!(trace.links()[0].bytes, Some(8));
            assert!(trace.report().problems().is_empty() && trace.report().files().is_empty());
            step();
        });
    });
    assert_eq!(spans(&traced.paje()), ["a: step 1-1"]);
}

#[test]
fn a_builder_captures_all_kinds_of_record_and_touches_no_disk() {
    let (scratch, clock) = (Scratch::new(), SimClock::new());
    let builder = Tracer::builder().clock(clock.clone()).paje(scratch.join("run.trace"));
    let record = |tracer: &Tracer| {
        let (a, b) = (worker(tracer, "a"), worker(tracer, "b"));
        a.start_link(Steal, 1);
        a.run(|| solve(&clock));
        b.end_link(Steal, 1);
        b.event(Timeout);
        [2.0, 3.0].into_iter().for_each(|amount| b.add(Queue, amount));
        scratch.entries()
    };
    let (while_recording, trace) = builder.capture(record).unwrap();
    assert_eq!([while_recording, scratch.entries()], [[""; 0]; 2]);
    let (state, link) = (&trace.states()[0], &trace.links()[0]);
    assert_eq!((&*state.container, state.start, state.end), ("a", 0.0, 1.0));
    assert_eq!((&*link.from, &*link.to, link.end), ("a", "b", 1.0));
    assert_eq!((trace.events()[0].time, trace.variables().last().unwrap().value), (1.0, 5.0));
}
