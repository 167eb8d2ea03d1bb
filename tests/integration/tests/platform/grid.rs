//! A whole small program, with every row that it gives.

use std::env;

use instr_core::platform::{Actor, ActorState, Host};
use instr_core::{SimClock, Tracer};
use instr_tests::{PajeDump, Scratch, draw_with_vite};

fn main() -> Result<(), instr_core::Error> {
    let clock = SimClock::new();
    let tracer = Tracer::builder().clock(clock.clone()).paje("grid.trace").env().start()?;
    let zone = tracer.zone("lyon");
    let (a, b) = (zone.host("a", 1e9, 4), zone.host("b", 2e9, 4)); // flop/s, cores
    let wire = zone.link("wire", 1.25e8, 1e-4); // bytes/s, seconds
    wire.connect(&a);
    wire.connect(&b);
    let render = tracer.category("render", "#d62728");
    let jobs = tracer.variable::<Host>("jobs", "#1f77b4");

    let job = a.create::<Actor>("job");
    a.add(&jobs, 1.0);
    job.set_state(ActorState::Execute);
    let cpu = a.usage(1e9, &render); // speed_used and prender
    clock.set(3.0);
    cpu.end();
    tracer.mark("scheduler", "evict");
    let net = wire.usage(1.25e7, None); // bandwidth_used only
    clock.set(3.8);
    net.end();
    job.migrate(&b); // clones of the handle and open states follow
    clock.set(5.0);
    job.destroy();
    tracer.finish()?;
    Ok(())
}

/// Without zeros after the point, the numbers in topology types, and the keys of links.
const ROWS: &str = "\
Container, 0, 0, 0, 5, 5, 0
Container, 0, L0, 0, 5, 5, lyon
Container, a, ACTOR, 0, 3.8, 3.8, job
Container, b, ACTOR, 3.8, 5, 1.2, job
Container, lyon, HOST, 0, 5, 5, a
Container, lyon, HOST, 0, 5, 5, b
Container, lyon, LINK, 0, 5, 5, wire
Event, 0, scheduler, 3, evict
Link, 0, -HOST-LINK, 0, 0, 0, topology, a, wire
Link, 0, -LINK-HOST, 0, 0, 0, topology, wire, b
Link, 0, ACTOR_LINK, 3.8, 3.8, 0, M, job, job
State, job, ACTOR_STATE, 0, 3.8, 3.8, 0, execute
State, job, ACTOR_STATE, 3.8, 5, 1.2, 0, execute
Variable, a, core_count, 0, 5, 5, 4
Variable, a, jobs, 0, 5, 5, 1
Variable, a, prender, 0, 3, 3, 1000000000
Variable, a, prender, 3, 5, 2, 0
Variable, a, speed, 0, 5, 5, 1000000000
Variable, a, speed_used, 0, 3, 3, 1000000000
Variable, a, speed_used, 3, 5, 2, 0
Variable, b, core_count, 0, 5, 5, 4
Variable, b, speed, 0, 5, 5, 2000000000
Variable, wire, bandwidth, 0, 5, 5, 125000000
Variable, wire, bandwidth_used, 3, 3.8, 0.8, 12500000
Variable, wire, bandwidth_used, 3.8, 5, 1.2, 0
Variable, wire, latency, 0, 5, 5, 0.0001";

#[test]
fn a_job_on_a_grid_gives_these_rows() {
    instr_tests::in_own_process("unset INSTR_CFG", || {
        let scratch = Scratch::new();
        env::set_current_dir(scratch.path()).unwrap();
        main().unwrap();
        assert_eq!(scratch.entries(), ["grid.trace"]);
        let rows = crate::simgrid::comparable(&PajeDump::of("grid.trace"));
        assert_eq!(rows, ROWS.lines().collect::<Vec<_>>());
        let picture = draw_with_vite("grid.trace");
        assert!(["lyon", "wire", "job"].iter().all(|name| picture.contains(name)));
    });
}
