//! The CSV table, read back by the `csv` crate.

use std::path::Path;

use instr_core::platform::Host;
use instr_core::{SimClock, Tracer};
use instr_tests::{PajeDump, Scratch, StateRow, Tool, draw_with_vite};

/// Container, type, state, count, seconds, own seconds.
type Row = (String, String, String, usize, f64, f64);

fn rows(file: &Path) -> Vec<Row> {
    csv::Reader::from_path(file).unwrap().deserialize().map(Result::unwrap).collect()
}

fn table_of(program: impl FnOnce(&Tracer, &SimClock)) -> Vec<Row> {
    let (scratch, clock) = (Scratch::new(), SimClock::new());
    let builder = Tracer::builder().output("state-times", scratch.join("times.csv"));
    let tracer = builder.clock(clock.clone()).start().unwrap();
    program(&tracer, &clock);
    let report = tracer.finish().unwrap();
    assert!(report.problems().is_empty(), "{report}");
    assert_eq!(scratch.entries(), ["times.csv"]);
    rows(&scratch.join("times.csv"))
}

#[test]
fn the_program_s_table_agrees_with_pj_dump() {
    let scratch = Scratch::new();
    let output = Tool::new(env!("CARGO_BIN_EXE_sorting")).in_folder(scratch.path()).succeed();
    assert!(!output.stdout.contains("problem:"), "{}", output.stdout);
    assert_eq!(scratch.entries(), ["sorting.csv", "sorting.trace"]);
    draw_with_vite(scratch.join("sorting.trace"));
    let paje = PajeDump::of(scratch.join("sorting.trace"));

    let rows = rows(&scratch.join("sorting.csv"));
    assert_eq!(rows.len(), 4);
    assert_eq!(rows.iter().map(|row| row.3).sum::<usize>(), paje.states().len());
    let total = |states: &[StateRow]| states.iter().map(|it| it.end - it.start).sum::<f64>();
    for (container, type_name, state, count, seconds, own_seconds) in rows {
        let (same, mut inside): (Vec<_>, Vec<_>) = (paje.states_on(&container).into_iter())
            .partition(|row| row.type_name == type_name && row.value == state);
        inside.retain(|row| row.depth == same[0].depth + 1);
        assert_eq!(count, same.len());
        assert!((seconds - total(&same)).abs() < 1e-8, "{state} on {container}");
        assert!((own_seconds - total(&same) + total(&inside)).abs() < 2e-8, "{state}");
    }
    let marks: Vec<_> = paje.events().into_iter().map(|event| event.value).collect();
    assert_eq!(marks, ["start", "end"]);
}

#[test]
fn namesakes_and_state_types_are_kept_apart() {
    let rows = table_of(|tracer, clock| {
        let [power, mode] = ["power", "mode"].map(|name| tracer.state_type::<Host>(name));
        let [east, west] = ["east", "west"].map(|zone| tracer.zone(zone).host("a", 1e9, 1));
        power.push(&east, "on");
        clock.set(1.0);
        mode.push(&east, "on");
        power.push(&west, "on");
        clock.set(3.0);
        power.pop(&east);
        // The other two are still open when the trace ends.
        clock.set(7.0);
    });
    let expected = [("east/a", "mode", 6.0), ("east/a", "power", 3.0), ("west/a", "power", 6.0)]
        .map(|(path, kind, seconds)| (path.into(), kind.into(), "on".into(), 1, seconds, seconds));
    assert_eq!(rows, expected);
}

#[test]
fn names_stay_text() {
    let plain = ["a,b", "say \"hi\"", "two\nlines", "x\",=1+1", "été"];
    let guarded = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "007", "'a"];
    let cells = (plain.map(|name| (name, name.to_owned())).into_iter())
        .chain(guarded.map(|name| (name, format!("'{name}"))));
    for (name, cell) in cells {
        let rows = table_of(|tracer, clock| {
            tracer.state_type(name).push(&tracer.zone(name), name);
            clock.set(2.0);
        });
        assert_eq!(rows, [(cell.clone(), cell.clone(), cell, 1, 2.0, 2.0)]);
    }
}

#[test]
fn an_option_chooses_the_format() {
    let scratch = Scratch::new();
    let builder = Tracer::builder().option("tracing/smpi/format", "State-Times");
    let file = scratch.join("times.csv");
    let tracer = builder.option("tracing/filename", file.to_str().unwrap()).start().unwrap();
    tracer.rank(0).run(|| drop(instr_core::scope!("solve")));
    tracer.finish().unwrap();
    assert_eq!(rows(&file).len(), 1);
}
