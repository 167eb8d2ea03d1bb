//! The two traces in this folder, which SimGrid 3.32 wrote, rebuilt with instr.
//!
//! In both, a producer on `alpha` twice computes and sends 1 MB to a consumer on `beta`, which
//! computes and sleeps. The times and rates are those that SimGrid's model gave.

use std::collections::BTreeSet;
use std::path::PathBuf;

use instr_core::platform::{Actor, ActorState, Host, NetLink};
use instr_core::{SimClock, Tracer};
use instr_tests::{PajeDump, Traced};

use crate::rows::Rows;

/// When a round begins, and when its message arrives.
const ROUNDS: [(f64, f64); 2] = [(0.0, 0.189_850), (0.189_850, 0.379_701)];
const LATENCY: f64 = 0.003_253;

fn scenario(tracer: &Tracer, clock: &SimClock, between_rounds: fn(&Tracer, usize)) {
    let site = tracer.zone("site");
    let (alpha, beta) = (site.host("alpha", 1e9, 2), site.host("beta", 5e8, 1));
    let gate = site.router("gate");
    let (wire_a, wire_b) = (site.link("wire-a", 1.25e8, 5e-5), site.link("wire-b", 1.25e7, 2e-4));
    wire_a.connect(&alpha);
    wire_a.connect(&gate);
    wire_a.connect(&wire_b);
    wire_b.connect(&gate);
    wire_b.connect(&beta);
    let route = tracer.route(&alpha, &beta).unwrap();

    let producer = alpha.create::<Actor>("producer-1");
    let consumer = beta.create::<Actor>("consumer-2");
    let mut awake = 0.0;
    for (round, (begins, arrives)) in ROUNDS.into_iter().enumerate() {
        between_rounds(tracer, round);
        let (sends, computed) = (begins + 0.1, arrives + 0.04);
        producer.at(begins).set_state(ActorState::Execute);
        alpha.at(begins).usage(1e9, None).end_at(sends);
        producer.at(sends).set_state(ActorState::Send);
        route.at(sends + LATENCY).usage(1.2125e7, None).end_at(arrives);
        producer.at(arrives).reset_state::<ActorState>();

        consumer.at(awake).set_state(ActorState::Receive);
        consumer.at(arrives).set_state(ActorState::Execute);
        beta.at(arrives).usage(5e8, None).end_at(computed);
        consumer.at(computed).set_state(ActorState::Sleep);
        awake = computed + 0.01;
    }
    between_rounds(tracer, ROUNDS.len());
    // SimGrid removes an actor that has ended at the next event.
    producer.at(awake - 0.01).destroy();
    clock.set(awake);
}

/// Marks, and variables and a state of the user's. `after` rounds of the producer are over.
fn user_data(tracer: &Tracer, after: usize) {
    let now = ROUNDS[..after].last().map_or(0.0, |&(_, arrives)| arrives);
    let alpha = tracer.find::<Host>("alpha").unwrap().at(now);
    let queue = tracer.variable::<Host>("queue", "0 0 1");
    let duty = tracer.state_type::<Host>("duty");
    if after == 0 {
        tracer.declare_mark("phase", "begin", "0 1 0");
        duty.declare_value("busy", "1 0 0");
        tracer.mark_at(now, "phase", "begin");
        alpha.set(&queue, 2.0);
        tracer.find::<NetLink>("wire-a").unwrap().set(&tracer.variable::<NetLink>("cost", ""), 1.5);
        duty.push(&alpha, "busy");
    } else {
        alpha.sub(&queue, 1.0);
    }
    if after == ROUNDS.len() {
        duty.pop(&alpha);
        tracer.mark_at(now, "phase", "end");
    }
}

/// The sorted rows, with plain numbers and without what depends on aliases.
pub fn comparable(dump: &PajeDump) -> Vec<String> {
    let row = |line: &String| {
        let plain = |cell: &str| cell.parse::<f64>().map_or(cell.into(), |it| it.to_string());
        let mut cells: Vec<String> = line.split(", ").map(plain).collect();
        if cells[0] == "Link" {
            cells[2].retain(|letter| !letter.is_ascii_digit());
            cells.remove(9);
        }
        cells.join(", ")
    };
    let mut rows: Vec<_> = dump.lines().iter().map(row).collect();
    rows.sort();
    rows
}

/// The names and colours of the variables and values that a file defines.
fn colors(text: &str) -> BTreeSet<&str> {
    let colored = text.lines().filter(|line| line.starts_with("1 ") || line.starts_with("5 "));
    colored.filter_map(|line| line.splitn(4, ' ').nth(3)).collect()
}

fn assert_same(ours: &Traced, file: &str, count: usize) {
    let file = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/platform/simgrid").join(file);
    let theirs = comparable(&PajeDump::of(&file));
    assert_eq!(theirs.len(), count);

    // SimGrid has the root stand for the outermost zone.
    let mut rows = comparable(&Rows::read(ours, &[]).0);
    let zone = "Container, 0, L0, 0, 0.429701, 0.429701, site";
    rows.remove(rows.iter().position(|row| row == zone).expect("the zone has a row"));
    rows.iter_mut().for_each(|row| *row = row.replace("Container, site,", "Container, 0,"));
    rows.sort();
    assert_eq!(rows, theirs);

    let (our_text, their_text) = (ours.paje_text(), std::fs::read_to_string(file).unwrap());
    let missing: Vec<_> = colors(&their_text).difference(&colors(&our_text)).copied().collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn the_rows_of_a_platform_and_its_use_are_simgrids() {
    let builder = Tracer::builder().option("tracing/actor", "no");
    let traced = Traced::simulation(builder, |tracer, clock| scenario(tracer, clock, |_, _| {}));
    assert_same(&traced, "platform.trace", 35);
}

#[test]
fn the_rows_of_actors_and_user_data_are_simgrids() {
    let builder = Tracer::builder().option("tracing/uncategorized", "no");
    let traced = Traced::simulation(builder, |tracer, clock| scenario(tracer, clock, user_data));
    assert_same(&traced, "actors.trace", 38);
}
