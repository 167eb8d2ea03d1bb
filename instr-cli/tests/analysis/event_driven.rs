//! Simulators that call a rank only when something happens to it.
#![allow(unused_variables, reason = "only the attribute reads the parameters")]

use instr_core::mpi::Rank;
use instr_core::{Container, ContainerType, Tracer, VariableType, mpi_call, state};
use instr_tests::{Traced, calls};

use crate::program::*;
use crate::{NONE, instr, json, stretches, summary_of, waits};

#[mpi_call(state = "MPI_Send", bytes = 64, time = now)]
fn post(dst: usize, now: f64) {}

#[mpi_call(state = "MPI_Recv", time = now)]
fn deliver(src: usize, now: f64) {}

#[state(time = now, end_time = now + 1.0)]
fn handle(now: f64) {}

#[test]
fn a_rank_between_deliveries_is_idle_in_the_summary_and_in_a_replay() {
    // A token goes round four ranks ten times. A hop takes 0.5 s, and its handler 1 s.
    let run = Traced::simulated_ranks(Tracer::builder(), |tracer, _| {
        tracer.rank(0).run(|| post(1, 0.0));
        for hop in 1..=40 {
            let now = 1.5 * hop as f64 - 1.0;
            tracer.rank(hop % 4).run(|| {
                deliver((hop - 1) % 4, now);
                handle(now);
                (hop < 40).then(|| post((hop + 1) % 4, now + 1.0));
            });
        }
    });
    let summary = summary_of(&run.paje_text());
    let work: Vec<_> = summary.containers.iter().map(|row| row.work_seconds()).collect();
    assert_eq!(work, [10.0; 4]);
    let on_path = summary.critical_path.as_ref().unwrap().containers.iter().map(|row| row.seconds);
    assert_eq!(on_path.collect::<Vec<_>>(), [15.0; 4]);
    let predicted = json(instr(run.scratch.path(), &["predict", "--json", "run.ti"]).succeed());
    let seconds = predicted["predictions"][0]["seconds"].as_f64().unwrap();
    assert!((40.0..40.1).contains(&seconds), "{seconds}");
}

#[test]
fn the_critical_path_goes_back_to_the_sender_of_a_delivery() {
    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let [producer, consumer] = [0, 1].map(|rank| tracer.rank(rank));
        producer.run(|| _ = (work(Clock(clock).at(0, 10)), calls::send(1, 0, 8)));
        clock.advance(1.0);
        // The handler is around the receive.
        consumer.run(|| step(Clock(clock).at(11, 12), || recv(Clock(clock).at(11, 11), 0)));
    });
    assert_eq!(stretches(&summary_of(&run.paje_text())), ["rank-0 0..10", "rank-1 10..12"]);
}

#[test]
fn time_that_passes_inside_a_run_is_work() {
    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let [sender, receiver] = [0, 1].map(|rank| tracer.rank(rank));
        sender.run(|| send(Clock(clock).at(2, 2), 1));
        clock.set(0.0);
        receiver.run(|| recv(Clock(clock).at(5, 5), 0));
    });
    let summary = summary_of(&run.paje_text());
    assert_eq!(
        (waits(&summary), summary.containers[1].work_seconds()),
        (NONE.map(String::from).into(), 5.0)
    );
}

#[test]
fn a_rank_that_attributes_name_is_idle_before_a_delivery_too() {
    #[mpi_call(state = "MPI_Send", bytes = 8, container = rank, time = now)]
    fn post(rank: &Container<Rank>, dst: usize, now: f64) {}
    #[mpi_call(state = "MPI_Recv", container = rank, time = now)]
    fn deliver(rank: &Container<Rank>, src: usize, now: f64) {}

    let run = Traced::simulation(Tracer::builder(), |tracer, _| {
        let [sender, receiver] = [0, 1].map(|rank| tracer.rank(rank));
        post(&sender, 1, 3.0);
        deliver(&receiver, 0, 4.0);
    });
    assert_eq!(waits(&summary_of(&run.paje_text())), ["late sender: rank-1 <- rank-0 3"]);
}

#[test]
fn a_queue_that_is_first_added_to_was_empty_before() {
    #[derive(ContainerType)]
    struct Server;
    #[derive(VariableType)]
    struct Length;

    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let [added, set] = ["added", "set"].map(|name| tracer.create::<Server>(name));
        clock.set(90.0);
        added.add(Length, 1.0);
        set.set(Length, 1.0);
        clock.set(100.0);
    });
    instr(run.scratch.path(), &["convert", "run.trace", "copy.trace"]).succeed();
    for name in ["run.trace", "copy.trace"] {
        let summary = summary_of(&run.scratch.read(name));
        assert_eq!(summary.variables.iter().map(|row| row.mean).collect::<Vec<_>>(), [0.1, 1.0]);
    }
}
