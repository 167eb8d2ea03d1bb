//! Journals of small programs that use each kind of record, in today's format.

#[allow(dead_code)]
#[path = "../../tests/integration/src/calls.rs"]
mod calls;

use std::fs;
use std::path::Path;

use instr_core::platform::{Actor, ActorState, Vm};
use instr_core::{Extra, SimClock, Tracer, scope, state};

use crate::{FOLDER, sparse};
use calls::*;

#[derive(Extra)]
struct Step {
    name: &'static str,
    residual: f64,
}

#[state(extra = Step { name: "a step", residual: *ret })]
fn solve() -> f64 {
    let _inner = scope!("inner");
    0.5
}

fn ranks(tracer: &Tracer, clock: &SimClock) {
    let (world, pair) = (Group::world(2), Group(7, vec![1, 0]));
    for (rank, peer) in [(0, 1), (1, 0)] {
        clock.set(0.0);
        tracer.rank(rank).run(|| {
            init();
            isend(peer, 1, 64, 1);
            irecv(peer, 1, 2);
            clock.advance(1.0 + rank as f64);
            wait(1);
            wait_all();
            send(peer, 2, 8);
            recv_any(None, None);
            sendrecv(peer, peer, 16);
            compute(solve());
            comm_split(&world, Some(&pair));
            bcast(&pair, 0, 32);
            alltoallv(&world, &[1, 2]);
            finalize();
        });
    }
}

fn platform(tracer: &Tracer, clock: &SimClock) {
    let zone = tracer.zone("world");
    let (a, b) = (zone.zone("lyon").host("a", 1e9, 4), zone.host("b", 2e9, 4));
    let wire = zone.link("wire", 1e8, 1e-4);
    wire.connect(&a);
    wire.connect(&b);
    let (guest, category) = (a.create::<Vm>("guest"), tracer.category("render", "#d62728"));
    let (client, server) = (guest.create::<Actor>("client"), b.create::<Actor>("server"));
    let usage = a.usage(2e9, &category);
    client.set_state(ActorState::Send);
    client.start_transfer(1, 4096);
    clock.set(1.0);
    guest.migrate(&b);
    server.run(solve);
    server.end_transfer(1);
    tracer.mark("scheduler", "evict");
    usage.end();
    client.destroy();
}

/// Writes each program's packed journal, on the real clock and on a simulated one.
pub fn write(corpus: &Path) {
    fs::create_dir_all(corpus).unwrap();
    for (name, program) in [("ranks", ranks as fn(&Tracer, &SimClock)), ("platform", platform)] {
        for is_simulated in [false, true] {
            let (clock, builder) = (SimClock::new(), Tracer::builder());
            let builder = if is_simulated { builder.clock(clock.clone()) } else { builder };
            let builder = builder.paje(FOLDER.join("seed.trace")).ti(FOLDER.join("seed.ti"));
            let tracer = builder.option("tracing/keep-journal", "yes").start().unwrap();
            program(&tracer, &clock);
            let report = tracer.finish().unwrap();
            let journal = fs::read(report.files().last().unwrap()).unwrap();
            fs::write(corpus.join(format!("{name}-{is_simulated}")), sparse::pack(&journal))
                .unwrap();
        }
    }
}
