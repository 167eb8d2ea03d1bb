//! Filters and pauses hide states and arrows. Neither drops a TI line or upsets pairing.

use instr_core::{Builder, Tracer};
use instr_tests::calls::{self, Group};
use instr_tests::{Message, Traced};

use crate::types::*;
use crate::{simulate, spans};

mod library {
    #[instr_core::state]
    pub fn parse() {
        io::read();
    }

    pub mod io {
        #[instr_core::state]
        pub fn read() {}
    }
}

#[test]
fn a_filter_chooses_by_module_and_by_name() {
    for (rules, expected) in [
        ("", "parse read step Assemble"),
        ("recording::hiding::library=off", "step Assemble"),
        ("recording::hiding::library::io=on,recording::hiding=off", "read step Assemble"),
        ("recording::hiding::lib=off", "parse read step Assemble"),
        ("recording::types=off", "parse read"),
        ("step=off,Assemble=off", "parse read"),
        ("off,read=on", "read"),
    ] {
        let traced = Traced::simulation(Tracer::builder().filter(rules), |tracer, clock| {
            let worker = worker(tracer, "a");
            worker.run(|| (library::parse(), step()));
            clock.advance(1.0);
            worker.push_state(Phase::Assemble);
            worker.pop_state::<Phase>();
        });
        let names: Vec<_> = traced.paje().states().into_iter().map(|state| state.value).collect();
        assert_eq!((names.join(" "), traced.kinds()), (expected.into(), vec![]), "{rules}");
    }
}

/// Three messages on one channel, of 1, 2 and 3 bytes. `second` makes the second send.
fn three_messages(builder: Builder, second: impl Fn(&Tracer)) -> Traced {
    let traced = Traced::simulated_ranks(builder, |tracer, _| {
        tracer.rank(0).run(|| (calls::send(1, 0, 1), second(tracer), calls::send(1, 0, 3)));
        tracer.rank(1).run(|| (0..3).for_each(|_| calls::recv(0, 0)));
        (0..2).for_each(|rank| tracer.rank(rank).run(|| calls::barrier(&Group::world(2))));
    });
    assert!(traced.report.replays() && traced.report.problems().is_empty(), "{}", traced.report);
    traced
}

#[test]
fn hidden_operations_keep_their_ti_lines_and_their_place_among_the_messages() {
    let bsend = |_: &Tracer| calls::bsend(1, 0, 2);
    let paused = |tracer: &Tracer| (tracer.pause(), bsend(tracer), tracer.resume()).2;
    let whole = three_messages(Tracer::builder(), bsend);
    for (traced, arrows, states) in [
        (three_messages(Tracer::builder(), paused), vec![1, 3], 7),
        (three_messages(Tracer::builder().filter("MPI_Bsend=off"), bsend), vec![1, 3], 7),
        (three_messages(Tracer::builder().filter("MPI_Recv=off"), bsend), vec![], 5),
        (three_messages(Tracer::builder().filter("instr_tests=off"), bsend), vec![], 0),
    ] {
        let arrows: Vec<_> =
            arrows.iter().map(|&bytes| Message { from: 0, to: 1, bytes }).collect();
        assert_eq!((traced.paje().messages(), traced.paje().states().len()), (arrows, states));
        for rank in 0..2 {
            assert_eq!(traced.ti().actions(rank), whole.ti().actions(rank));
        }
    }
}

#[test]
fn a_pause_hides_what_begins_in_it_and_pops_still_find_their_states() {
    let traced = simulate(|tracer, clock| {
        let worker = worker(tracer, "a");
        worker.push_state(Phase::Assemble);
        worker.start_link(Steal, 1);
        tracer.pause();
        worker.run(|| solve(clock));
        worker.push_state(Phase::Solve);
        worker.end_link(Steal, 1);
        worker.add(Queue, 2.0);
        tracer.resume();
        worker.pop_state::<Phase>();
        worker.start_link(Steal, 1);
        worker.run(|| solve(clock));
        worker.end_link(Steal, 1);
        tracer.pause();
        worker.pop_state::<Phase>();
        clock.advance(1.0);
    });
    let paje = traced.paje();
    assert_eq!(spans(&paje), ["a: Assemble 0-2", "a: Solve 1-2"]);
    let links: Vec<_> = paje.links().iter().map(|link| (link.start, link.end)).collect();
    assert_eq!((links, paje.variables()[0].value, traced.kinds()), (vec![(1.0, 2.0)], 2.0, vec![]));
}

#[test]
fn a_pause_works_in_real_time_too() {
    let traced = Traced::any(Tracer::builder(), |tracer| {
        tracer.rank(0).run(|| (step(), tracer.pause(), library::parse(), tracer.resume(), step()));
    });
    let names: Vec<_> = traced.paje().states().into_iter().map(|state| state.value).collect();
    assert_eq!(names, ["step", "step"]);
}
