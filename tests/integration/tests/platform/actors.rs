//! Actors, tasks and virtual machines that stay where they are.

use instr_core::platform::{Actor, ActorState, Task, TaskState, Vm, VmState};
use instr_core::{ProblemKind, Tracer};
use instr_tests::Traced;

use crate::rows::{Rows, defines, two_hosts};

#[test]
fn each_has_its_place_its_states_and_its_category() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let guest = two_hosts(tracer).0.create::<Vm>("guest");
        let job = guest.create::<Actor>("job");
        let (render, io) = (tracer.category("render", "#f00"), tracer.category("io", "#00f"));
        guest.set_state(VmState::Execute);
        job.set_category(&render);
        job.set_state(ActorState::Receive);
        clock.set(1.0);
        let frame = job.create::<Task>("frame");
        frame.set_category(&render);
        frame.push_state(TaskState::Execute);
        job.push_state(ActorState::Suspend);
        clock.set(2.0);
        frame.destroy();
        job.pop_state::<ActorState>();
        job.set_category(&io);
        guest.set_category(&io);
        clock.set(3.0);
        guest.destroy();
        clock.set(4.0);
    });
    let rows = Rows::read(&traced, &[]);
    assert_eq!(rows.lives("VM"), ["a/guest 0..3"]);
    assert_eq!(rows.lives("ACTOR"), ["guest/job 0..3"]);
    assert_eq!(rows.lives("TASK"), ["job/frame 1..2"]);
    assert_eq!(rows.states("guest"), ["execute 0..3", "io 2..3"]);
    assert_eq!(rows.states("job"), ["receive 0..3", "render 0..2", "suspend 1..2", "io 2..3"]);
    assert_eq!(rows.states("frame"), ["render 1..2", "execute 1..2"]);
    let types = |name| rows.0.states_on(name).into_iter().map(|state| state.type_name);
    assert!(
        types("guest").any(|it| it == "VM_STATE") && types("frame").any(|it| it == "TASK_STATE")
    );
    assert!(defines(&traced, "render", "1 0 0"));
}

#[test]
fn transfers_carry_their_volume_between_actors_anywhere() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let (on_host, in_vm) = (a.create::<Actor>("x"), b.create::<Vm>("vm").create::<Actor>("y"));
        let at_top = tracer.create::<Actor>("z");
        on_host.start_transfer(1, 5_000_000_000);
        clock.set(1.0);
        in_vm.end_transfer(1);
        in_vm.start_transfer(1, 0);
        clock.set(2.0);
        at_top.end_transfer(1);
        at_top.start_transfer(u64::MAX, 7);
        at_top.at(3.0).end_transfer(u64::MAX);
        clock.set(4.0);
    });
    assert_eq!(rows.arrows("SR"), ["x>y 0..1", "y>z 1..2", "z>z 2..3"]);
    let volumes: Vec<_> = rows.0.links().into_iter().flat_map(|link| link.extra).collect();
    assert_eq!(volumes, ["5000000000", "0", "7"]);
}

#[test]
fn a_transfer_with_one_end_is_reported_and_left_out() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, _| {
        let job = tracer.create::<Actor>("job");
        job.start_transfer(1, 10);
        job.end_transfer(2);
    });
    assert_eq!(Rows::read(&traced, &[ProblemKind::HalfLink]).arrows("SR"), [""; 0]);
    assert_eq!(traced.count(ProblemKind::HalfLink), 2);
}

#[test]
fn a_name_that_is_used_again_on_another_host_has_two_lifetimes() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        for host in [a, b] {
            let worker = host.create::<Actor>("worker");
            clock.advance(1.0);
            worker.destroy();
        }
    });
    assert_eq!(rows.lives("ACTOR"), ["a/worker 0..1", "b/worker 1..2"]);
}
