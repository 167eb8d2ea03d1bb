//! Actors, tasks and virtual machines that move.

use instr_core::platform::{Actor, ActorState, Task, Vm, VmState};
use instr_core::{ChildOf, ContainerType, ProblemKind, Tracer, state};
use instr_tests::Traced;

use crate::charges::{interleave, pause};
use crate::rows::{Rows, two_hosts};

#[state("waiting")]
async fn wait() {
    pause().await;
}

#[test]
fn clones_open_states_and_variables_follow_into_another_zone() {
    let rows = Rows::of(|tracer, clock| {
        let far = tracer.zone("world").zone("asia").host("far", 1.0, 1);
        let job = two_hosts(tracer).0.create::<Actor>("job");
        let (clone, memory) = (job.clone(), tracer.variable::<Actor>("memory", ""));
        job.push_state(ActorState::Execute);
        job.push_state(ActorState::Suspend);
        job.add(&memory, 8.0);
        clock.set(1.0);
        job.migrate(&far);
        clock.set(2.0);
        clone.pop_state::<ActorState>();
        tracer.find::<Actor>("job").unwrap().add(&memory, 1.0);
        clock.set(3.0);
    });
    assert_eq!(rows.lives("ACTOR"), ["a/job 0..1", "far/job 1..3"]);
    let states = ["execute 0..1", "suspend 0..1", "execute 1..3", "suspend 1..2"];
    assert_eq!(rows.states("job"), states);
    assert_eq!(rows.steps("job", "memory"), [(0.0, 8.0), (1.0, 8.0), (2.0, 9.0)]);
    assert_eq!(rows.arrows("M"), ["job>job 1..1"]);
}

#[test]
fn a_vm_takes_along_what_is_in_it_then() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let guest = a.create::<Vm>("guest");
        let [ended, job, left] = ["ended", "job", "left"].map(|name| guest.create::<Actor>(name));
        job.create::<Task>("frame");
        job.set_state(ActorState::Execute);
        guest.set_state(VmState::Execute);
        clock.set(1.0);
        ended.destroy();
        left.migrate(&a);
        clock.set(2.0);
        guest.migrate(&b);
        clock.set(3.0);
        guest.create::<Actor>("late");
        clock.set(4.0);
    });
    assert_eq!(rows.lives("VM"), ["a/guest 0..2", "b/guest 2..4"]);
    let stayed = ["guest/ended 0..1", "guest/job 0..2", "guest/job 2..4", "guest/late 3..4"];
    assert_eq!(rows.lives("ACTOR"), [&stayed[..], &["guest/left 0..1", "a/left 1..4"]].concat());
    assert_eq!(rows.lives("TASK"), ["job/frame 0..2", "job/frame 2..4"]);
    assert_eq!(rows.states("job"), ["execute 0..2", "execute 2..4"]);
    let types: Vec<_> = rows.0.links().into_iter().map(|link| link.type_name).collect();
    assert_eq!(types, ["ACTOR_LINK", "VM_LINK"]);
}

#[test]
fn several_moves_at_one_instant_each_have_their_arrow() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let job = tracer.create::<Actor>("job");
        job.set_state(ActorState::Sleep);
        clock.set(1.0);
        for host in [&a, &b, &b, &a] {
            job.migrate(host);
        }
        clock.set(2.0);
    });
    let mut lives = rows.lives("ACTOR");
    lives.sort();
    assert_eq!(lives, ["0/job 0..1", "a/job 1..1", "a/job 1..2", "b/job 1..1"]);
    assert_eq!(rows.arrows("M"), ["job>job 1..1"; 3]);
    assert_eq!(rows.states("job").len(), 4);
}

#[test]
fn a_task_is_handed_from_actor_to_actor() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let task = a.create::<Actor>("master").create::<Task>("task");
        task.at(1.0).migrate(&b.create::<Actor>("worker"));
        clock.set(2.0);
    });
    assert_eq!(rows.lives("TASK"), ["master/task 0..1", "worker/task 1..2"]);
    assert_eq!(rows.0.links()[0].type_name, "TASK_LINK");
}

#[test]
fn an_arrow_spans_the_moves_of_both_its_ends() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let (from, to) = (a.create::<Actor>("from"), a.create::<Actor>("to"));
        from.start_transfer(1, 10);
        clock.set(1.0);
        from.migrate(&b);
        to.migrate(&b.create::<Vm>("guest"));
        clock.set(2.0);
        to.end_transfer(1);
        clock.set(3.0);
    });
    assert_eq!(rows.arrows("SR"), ["from>to 0..2"]);
}

#[test]
fn an_arrow_at_the_instant_of_a_move_attaches_to_where_the_actor_was() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let (from, to) = (a.create::<Actor>("from"), a.create::<Actor>("to"));
        clock.set(1.0);
        from.migrate(&b);
        from.start_transfer(1, 10);
        clock.set(2.0);
        to.end_transfer(1);
        to.migrate(&b);
        clock.set(3.0);
    });
    assert_eq!(Rows::read(&traced, &[]).arrows("SR"), ["from>to 1..2"]);

    // `pj_dump` gives namesakes no more than their name, so this follows the aliases.
    let text = traced.paje_text();
    let records: Vec<Vec<&str>> = text.lines().map(|line| line.split(' ').collect()).collect();
    let created = |alias| records.iter().find(|it| it[0] == "6" && it[2] == alias).unwrap();
    let transfer = records.iter().find(|it| it[0] == "5" && it[3] == "SR").unwrap()[2];
    let ends = records.iter().filter(|it| it.len() > 6 && it[1].contains('.') && it[2] == transfer);
    let hosts: Vec<_> = ends.map(|end| created(created(end[5])[4])[5]).collect();
    assert_eq!(hosts, ["\"b\"", "\"a\""]);
}

#[test]
fn calls_on_lanes_go_on_after_a_move() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let job = a.create::<Actor>("job");
        interleave(clock, job.run_async(wait()), job.run_async(wait()), || job.migrate(&b));
        clock.set(3.0);
    });
    assert_eq!(rows.lives("LANE"), ["job/job lane 1 0..1", "job/job lane 1 1..3"]);
    for row in ["job", "job lane 1"] {
        assert_eq!(rows.states(row), ["waiting 0..1", "waiting 1..2"]);
    }
}

#[test]
fn a_pause_hides_the_arrow_and_not_the_move() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        tracer.pause();
        a.create::<Actor>("job").at(1.0).migrate(&b);
        clock.set(2.0);
    });
    assert_eq!(rows.lives("ACTOR"), ["a/job 0..1", "b/job 1..2"]);
    assert_eq!(rows.arrows("M"), [""; 0]);
}

#[test]
fn what_is_destroyed_does_not_move() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let job = a.create::<Actor>("job");
        job.at(1.0).destroy();
        job.at(2.0).migrate(&b);
        clock.set(3.0);
    });
    assert_eq!(
        Rows::read(&traced, &[ProblemKind::DestroyedContainer]).lives("ACTOR"),
        ["a/job 0..2"]
    );
}

#[test]
fn nothing_moves_into_itself() {
    #[derive(ContainerType)]
    #[instr(parent = Actor)]
    struct Pocket;
    impl ChildOf<Pocket> for Actor {}

    let rows = Rows::of(|tracer, clock| {
        let job = two_hosts(tracer).0.create::<Actor>("job");
        job.migrate(&job.create::<Pocket>("pocket"));
        assert!(tracer.find::<Actor>("job").is_some());
        clock.set(1.0);
    });
    assert_eq!(rows.lives("ACTOR"), ["a/job 0..1"]);
}
