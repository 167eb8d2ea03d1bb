//! The call tree, and imbalance.

use instr_cli::__private::{FindingKind, Summary};
use instr_core::{ContainerType, StateType, Tracer};
use instr_tests::Traced;

use crate::program::*;
use crate::summary_of;

#[derive(ContainerType)]
struct Site;

#[derive(ContainerType)]
#[instr(parent = Site)]
struct Worker;

#[derive(StateType)]
#[instr(on = Worker)]
enum Phase {
    Day,
    Night,
}

/// Each as its name, calls, total time and self time.
fn tree(summary: &Summary) -> Vec<String> {
    let rows = summary.call_tree.iter().map(|row| {
        let (indent, name) = ("  ".repeat(row.depth), &row.state.name);
        format!("{indent}{name} {} {} {}", row.calls, row.total_seconds, row.self_seconds)
    });
    rows.collect()
}

fn states(summary: &Summary) -> Vec<(&str, u64, f64, f64)> {
    let rows = summary.states.iter();
    rows.map(|row| (&*row.state.name, row.calls, row.total_seconds, row.self_seconds)).collect()
}

#[test]
fn calls_of_mpi_are_under_the_functions_that_make_them() {
    let summary = run(2, |_, c| {
        step(c.at(0, 10), || _ = (work(c.at(0, 3)), barrier(c.at(4, 10), &Group::world(2))));
        work(c.at(10, 11));
    });
    assert_eq!(
        tree(&summary),
        ["step 2 20 2", "  MPI_Barrier 2 12 12", "  work 2 6 6", "work 2 2 2"]
    );
    let expected = [("MPI_Barrier", 2, 12.0, 12.0), ("work", 4, 8.0, 8.0), ("step", 2, 20.0, 2.0)];
    assert_eq!(states(&summary), expected);
}

#[test]
fn recursion_counts_its_time_once() {
    let direct = run(1, |_, c| {
        step(c.at(0, 10), || step(c.at(1, 9), || step(c.at(2, 8), || work(c.at(3, 4)))));
    });
    assert_eq!(tree(&direct), ["step 3 10 9", "  work 1 1 1"]);
    assert_eq!(states(&direct)[0], ("step", 3, 10.0, 9.0));

    let mutual = run(1, |_, c| {
        step(c.at(0, 10), || {
            let _between = instr_core::scope!("between");
            step(c.at(2, 8), || ());
        });
    });
    assert_eq!(tree(&mutual), ["step 1 10 2", "  between 1 8 2", "    step 1 6 6"]);
    assert_eq!(states(&mutual)[0], ("step", 2, 10.0, 8.0));
}

fn worker(program: impl FnOnce(&dyn Fn(Phase), &Clock<'_>)) -> Summary {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let worker = tracer.create::<Site>("site").create::<Worker>("worker");
        worker.run(|| program(&|phase| worker.set_state(phase), &Clock(clock)));
    });
    summary_of(&traced.paje_text())
}

#[test]
fn types_that_nest_share_a_tree() {
    let summary = worker(|set, c| {
        set(Phase::Day);
        work(c.at(1, 4));
        set(Phase::Night);
        work(c.at(4, 6));
    });
    assert_eq!(tree(&summary), ["Day 1 4 1", "  work 1 3 3", "Night 1 2 0", "  work 1 2 2"]);
    assert!(summary.notes.is_empty());
}

#[test]
fn a_type_that_overlaps_another_is_set_apart() {
    let summary = worker(|set, c| {
        set(Phase::Day);
        step(c.at(1, 9), || _ = (work(c.at(2, 4)), set(Phase::Night)));
    });
    assert_eq!(tree(&summary), ["step 1 8 6", "  work 1 2 2", "Night 1 5 5", "Day 1 4 4"]);
    assert!(summary.notes[0].sentence.contains("`Phase`"), "{:?}", summary.notes);
}

#[test]
fn imbalance_compares_self_time_between_ranks() {
    let summary = run(4, |rank, c| {
        if rank > 0 {
            work(c.at(0, [0, 2, 8, 2][rank]));
        }
        barrier(c.at([0, 2, 8, 2][rank], 8), &Group::world(4));
    });
    let row = &summary.imbalance[0];
    assert_eq!((&*row.container.name, row.members), ("rank-2", 4));
    assert_eq!([row.min_seconds, row.mean_seconds, row.max_seconds], [0.0, 3.0, 8.0]);
    let finding = summary.findings.iter().find(|it| it.kind == FindingKind::Imbalance).unwrap();
    assert!(finding.sentence.starts_with("rank-2 spends 8.00 s in `work`, 2.67 times the mean"));
    let place = finding.place.as_ref().unwrap();
    assert_eq!((&*place.container.name, place.start, place.end), ("rank-2", 0.0, 8.0));
    let times = &summary.containers[2];
    assert_eq!(
        [times.seconds, times.communication_seconds, times.caused_wait_seconds],
        [8.0, 0.0, 20.0]
    );
}

#[test]
fn without_ranks_like_containers_are_compared_and_namesakes_told_apart() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let sites = ["north", "south"].map(|name| tracer.create::<Site>(name));
        let workers = sites.each_ref().map(|site| site.create::<Worker>("worker"));
        for (worker, seconds) in workers.iter().zip([1, 3]) {
            worker.run(|| work(Clock(clock).at(0, seconds)));
        }
        sites[0].run(|| work(Clock(clock).at(0, 9)));
    });
    let summary = summary_of(&traced.paje_text());
    let [row] = &summary.imbalance[..] else { panic!("{:?}", summary.imbalance) };
    assert_eq!(
        (&*row.among, &*row.container.name, row.mean_seconds),
        ("Worker", "south/worker", 2.0)
    );
}
