//! What a Paje file says before its records: its maker, its types, their values and colours.

use instr_core::{Extra, Tracer, mpi_call, state};
use instr_tests::calls::{self, Group};
use instr_tests::{Traced, draw_with_vite};

use crate::simulate;
use crate::types::*;

/// The definitions with the record id `id`, without it and their alias. Aliases become names.
fn definitions(traced: &Traced, id: &str) -> Vec<String> {
    let text = traced.paje_text();
    let records = || text.lines().map(|line| line.split(' ').collect::<Vec<_>>());
    let name_of = |alias: &str| {
        let found =
            records().find(|words| ["0", "2", "3", "4"].contains(&words[0]) && words[1] == alias);
        found.map_or(alias.to_owned(), |words| words[words.len() - 1].to_owned())
    };
    let references = if id == "4" { 3 } else { 1 };
    let resolve = |words: Vec<&str>| {
        let (aliases, rest) = words[2..].split_at(references);
        let names = aliases.iter().map(|alias| name_of(alias));
        names.chain([rest.join(" ")]).collect::<Vec<_>>().join(" ")
    };
    records().filter(|words| words[0] == id).map(resolve).collect()
}

#[track_caller]
fn assert_defines(traced: &Traced, id: &str, expected: &[&str]) {
    let found = definitions(traced, id);
    for expected in expected {
        assert_eq!(found.iter().filter(|it| it == expected).count(), 1, "{expected} in {found:#?}");
    }
}

#[test]
fn the_first_line_is_a_comment_with_the_version() {
    let expected = format!("#This file was generated using instr-{}", env!("CARGO_PKG_VERSION"));
    assert_eq!(simulate(|_, _| {}).paje_text().lines().next(), Some(&*expected));
}

#[test]
fn derived_types_are_defined_with_their_colours_even_if_unused() {
    let traced = simulate(|_, _| {});
    assert_defines(&traced, "0", &["0 Site", "Site Worker"]);
    assert_defines(&traced, "1", &["Worker Queue \"0 0 1\""]);
    assert_defines(&traced, "2", &["Worker Phase", "Site Maintenance"]);
    assert_defines(&traced, "3", &["Worker Timeout"]);
    assert_defines(&traced, "4", &["0 Worker Worker Steal"]);
    assert_defines(&traced, "5", &["Phase Assemble \"1 0.2 0\""]);
}

#[test]
fn mpi_names_have_simgrids_types_and_colours_in_any_letter_case() {
    #[mpi_call(state = "PMPI_WAITALL")]
    fn shouted() {}

    let traced = Traced::in_turn(Tracer::builder(), 1, |_, _| {
        calls::sendrecv(0, 0, 8);
        calls::barrier(&Group::world(1));
        shouted();
    });
    assert_defines(&traced, "0", &["0 MPI"]);
    assert_defines(&traced, "2", &["MPI MPI_STATE"]);
    assert_defines(&traced, "4", &["0 MPI MPI MPI_LINK"]);
    let values = [
        "MPI_STATE MPI_Sendrecv \"0 1 1\"",
        "MPI_STATE MPI_Barrier \"0 0.39 0.78\"",
        "MPI_STATE PMPI_WAITALL \"0.78 0.78 0\"",
        "MPI_STATE sleeping \"0 0.5 0.5\"",
    ];
    assert_defines(&traced, "5", &values);
}

mod disk {
    #[derive(instr_core::StateType)]
    pub struct Busy;

    #[instr_core::state("wait", color = "#000000")]
    pub fn wait() {}
}

mod network {
    #[derive(instr_core::StateType)]
    pub struct Busy;

    #[instr_core::state("wait")]
    pub fn wait() {}
}

#[test]
fn namesake_types_are_told_apart_and_namesake_states_share_a_value() {
    let traced = simulate(|tracer, _| {
        let site = tracer.create::<Site>("site");
        site.push_state(disk::Busy);
        site.push_state(network::Busy);
        site.run(|| (disk::wait(), network::wait()));
    });
    let mut states = traced.paje().states();
    states.retain(|state| state.value != "wait");
    states.sort_by(|a, b| a.type_name.cmp(&b.type_name));
    assert_eq!(states.iter().map(|state| state.depth).collect::<Vec<_>>(), [0, 0]);
    assert!(states[0].type_name.ends_with("disk::Busy"), "{states:?}");
    assert!(states[1].type_name.ends_with("network::Busy"), "{states:?}");

    let mut waits = definitions(&traced, "5");
    waits.retain(|value| value.starts_with("STATE wait "));
    assert_eq!(waits, ["STATE wait \"0 0 0\""]);
}

#[derive(Extra)]
struct Block {
    index: i32,
    weight: Option<f64>,
}

#[test]
fn size_comes_first_and_only_operations_have_it() {
    #[mpi_call(state = "MPI_Allreduce", extra = Block { index: -1, weight: Some(0.5) })]
    fn sum(buf: &[f64]) {}

    #[state("pack", extra = Block { index: 2, weight: None })]
    fn pack(buf: &[f64]) -> usize {
        buf.len()
    }

    let traced = Traced::in_turn(Tracer::builder(), 1, |_, clock| {
        sum(&[0.0; 4]);
        clock.advance(1.0);
        pack(&[0.0; 4]);
    });
    let extras: Vec<_> = traced.paje().states().iter().map(|it| it.extra.join(" ")).collect();
    assert_eq!(extras, ["32 -1 0.5 0", "2 NA"]);
    draw_with_vite(traced.paje_file());
}

#[test]
fn call_location_adds_the_file_and_the_line() {
    const ATTRIBUTE_LINE: u32 = line!() + 1;
    #[state("placed", extra = Block { index: *ret, weight: None })]
    fn placed() -> i32 {
        3
    }

    let mut push_line = 0;
    let builder = Tracer::builder().option("tracing/call-location", "yes");
    let traced = Traced::simulation(builder, |tracer, clock| {
        let worker = worker(tracer, "a");
        worker.run(placed);
        clock.advance(1.0);
        push_line = (worker.push_state(Phase::Solve), line!()).1;
    });
    let extras: Vec<_> = traced.paje().states().iter().map(|it| it.extra.join(" ")).collect();
    let file = file!();
    assert_eq!(extras, [format!("3 NA {file} {ATTRIBUTE_LINE}"), format!("{file} {push_line}")]);
    draw_with_vite(traced.paje_file());
}

#[test]
fn precision_rounds_the_times() {
    let traced =
        Traced::simulation(Tracer::builder().option("tracing/precision", "2"), |tracer, _| {
            worker(tracer, "a").at(1.006).event(Timeout);
        });
    assert_eq!(traced.paje().events()[0].time, 1.01);
}

/// A macro crate can export no function, so the derives and the run time each read colours.
#[test]
fn a_colour_is_the_same_in_an_attribute_and_at_run_time() {
    macro_rules! both_ways {
        ($($color:literal),*) => {$(
            let traced = simulate(|tracer, _| {
                let site = tracer.create::<Site>("lyon");
                site.run(|| drop(instr_core::scope!($color, color = $color)));
                let named = tracer.state_type::<Site>("named");
                named.declare_value("at run time", $color);
                named.set(&site, "at run time");
            });
            let color_of = |name: &str| {
                let mut values = definitions(&traced, "5").into_iter();
                values.find_map(|value| Some(value.split_once(name)?.1.to_owned())).unwrap()
            };
            assert_eq!(color_of(concat!('"', $color, "\" ")), color_of("\"at run time\" "));
        )*};
    }
    both_ways!("#1f77B4", "#F3a", " 1  0.25 0");
}
