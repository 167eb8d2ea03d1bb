//! Faults that other tools' Paje files are known to have.

use std::collections::HashMap;

use instr_core::{ContainerType, LinkType, Tracer};
use instr_tests::{Traced, calls, draw_with_vite};

use crate::types::*;
use crate::{simulate, spans};

#[test]
fn links_join_containers_of_different_types() {
    #[derive(ContainerType)]
    #[instr(parent = instr_core::mpi::Rank)]
    struct Helper;

    #[derive(LinkType)]
    struct Signal;

    let traced = Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        let (helper, second) = (tracer.rank(0).create::<Helper>("helper"), tracer.rank(1));
        helper.run(|| calls::send(1, 0, 8));
        clock.advance(1.0);
        second.run(|| calls::recv(0, 0));
        helper.start_link(Signal, 1);
        clock.advance(1.0);
        second.end_link(Signal, 1);
        second.start_link(Signal, 2);
        clock.advance(1.0);
        helper.end_link(Signal, 2);
    });
    let links = traced.paje().links();
    let ends: Vec<_> = links.iter().map(|link| [&link.from, &link.to]).collect();
    assert_eq!(ends, [["rank-0", "rank-1"], ["helper", "rank-1"], ["rank-1", "helper"]]);
    draw_with_vite(traced.paje_file());
}

#[test]
fn every_line_has_the_fields_of_its_header_with_sizes_on_or_off() {
    for sizes in ["yes", "no"] {
        let builder = Tracer::builder().option("tracing/smpi/display-sizes", sizes);
        let traced = Traced::in_turn(builder, 1, |_, _| {
            calls::init();
            calls::send(0, 0, 8);
            calls::recv(0, 0);
            step();
        });
        let (text, mut widths, mut id) = (traced.paje_text(), HashMap::new(), "");
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let words: Vec<&str> = line.split(' ').collect();
            match words[0] {
                "%EventDef" => id = words[2],
                "%" => *widths.entry(id).or_insert(1) += 1,
                "%EndEventDef" => {}
                record => {
                    let blanks_in_quotes =
                        line.split('"').skip(1).step_by(2).flat_map(|text| text.matches(' '));
                    assert_eq!(words.len() - blanks_in_quotes.count(), widths[record], "{line}");
                }
            }
        }
        assert_eq!((traced.paje().states().len(), traced.paje().links().len()), (4, 1));
        draw_with_vite(traced.paje_file());
    }
}

#[test]
fn states_of_no_length_at_the_last_instant_are_all_read() {
    for calls_per_rank in [1, 3] {
        let traced = Traced::in_turn(Tracer::builder(), 12, |_, clock| {
            clock.set(1.0);
            (0..calls_per_rank).for_each(|_| calls::finalize());
        });
        assert_eq!(traced.paje().states().len(), 12 * calls_per_rank);
    }
}

#[test]
fn a_name_that_is_used_again_is_another_container() {
    let traced = simulate(|tracer, clock| {
        for host in ["A", "B"] {
            let worker = tracer.create::<Site>(host).create::<Worker>("worker");
            worker.run(|| solve(clock));
            worker.destroy();
        }
    });
    let paje = traced.paje();
    let containers = paje.containers();
    let lives: Vec<_> = containers[2..].iter().map(|it| (&*it.parent, it.start, it.end)).collect();
    assert_eq!(lives, [("A", 0.0, 1.0), ("B", 1.0, 2.0)]);
    assert_eq!(spans(&paje), ["worker: Solve 0-1", "worker: Solve 1-2"]);
    assert_eq!(draw_with_vite(traced.paje_file()).matches(">worker<").count(), 2);
}
