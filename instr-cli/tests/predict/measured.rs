//! SimGrid takes a measured trace too, and a machine file.

use instr_core::{SimClock, Tracer};
use instr_tests::Traced;
use instr_tests::calls::{self, Group};

use crate::{Desk, PLATFORM};

/// Four ranks with uneven work, a ring of large messages, and collectives.
fn step(rank: usize, clock: &SimClock) {
    let world = Group::world(4);
    clock.advance(0.1 * (rank + 1) as f64);
    calls::irecv((rank + 3) % 4, 0, 1);
    calls::isend((rank + 1) % 4, 0, 1_000_000, 2);
    block_until(clock, 1.0);
    allreduce_until(clock, &world, 2_000_000, 2.0);
    clock.advance(0.05);
    calls::finalize();
}

#[instr_core::mpi_call(state = "MPI_Waitall")]
fn block_until(clock: &SimClock, time: f64) {
    clock.set(time);
}

#[instr_core::mpi_call(state = "MPI_Allreduce")]
fn allreduce_until(clock: &SimClock, comm: &Group, bytes: u64, time: f64) {
    clock.set(time);
}

#[test]
fn a_measured_trace_takes_as_long_on_a_platform_as_its_ti_trace() {
    let (desk, traced) = (Desk::new(), Traced::in_turn(Tracer::builder(), 4, step));
    desk.write("platform.xml", PLATFORM);
    let [measured, ti] = ["run.trace", "run.ti"].map(|name| {
        desk.json(&[traced.scratch.join(name).to_str().unwrap(), "--platform", "platform.xml"])
    });
    let [seconds, expected] =
        [&measured, &ti].map(|it| it["predictions"][0]["seconds"].as_f64().unwrap());
    assert!(
        (0.48..0.5).contains(&expected) && (seconds / expected - 1.0).abs() < 0.002,
        "{seconds}, {expected}"
    );
    assert_eq!((&measured["ranks"], &measured["measured_seconds"]), (&4.into(), &2.05.into()));
}

#[test]
fn a_machine_file_replaces_simgrids_factors() {
    let desk = Desk::new();
    desk.write(
        "machine.toml",
        "speed = \"2Gf\"\n[between_nodes]\nlatency = \"1ms\"\nbandwidth = \"10MBps\"\n\
         [within_node]\nlatency = \"1us\"\nbandwidth = \"1GBps\"\n",
    );
    let both = desk.json(&["app.txt", "--machine", "machine.toml", "--ranks-per-node", "1,2"]);
    for (index, expected) in [0.5 + 0.002 + 0.1, 0.5 + 2e-6 + 0.001].into_iter().enumerate() {
        let seconds = both["predictions"][index]["seconds"].as_f64().unwrap();
        assert!((seconds - expected).abs() < 1e-5, "{seconds}, not {expected}");
    }
}
