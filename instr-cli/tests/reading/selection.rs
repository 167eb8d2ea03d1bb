//! Converting a part of a trace.

use instr_tests::{Scratch, draw_with_vite};

use crate::support::{assert_fails, assert_misuse, convert, converted_rows, instr, rows, trace};

const RUN: &str = "6 0 t T a thread; 8 0 V a 1; 12 0.1 S a outer; 12 0.2 S a inner; 15 0.2 L 0 m a k; \
                   13 0.3 S a; 17 0.3 E b mark; 16 0.35 L 0 m b k; 8 0.4 V a 2; 12 0.5 W t work; \
                   15 0.5 L 0 m b j; 13 0.55 W t; 16 0.8 L 0 m a j; 13 0.9 S a";

#[test]
fn a_window_cuts_states_and_variables_and_keeps_whole_links() {
    let scratch = convert(trace(RUN), "out.trace", "--from 200ms --to 0.52");
    let expected = [
        "Container 0 Process 0.2 0.52 0.32 alpha",
        "Container 0 Process 0.2 0.52 0.32 beta",
        "Container alpha Thread 0.2 0.52 0.32 thread",
        "Event beta Mark 0.3 mark",
        "Link 0 Message 0.2 0.35 0.15 m alpha beta k",
        "State alpha State 0.2 0.3 0.1 1 inner",
        "State alpha State 0.2 0.52 0.32 0 outer",
        "State thread Work 0.5 0.52 0.02 0 work",
        "Variable alpha Load 0.2 0.4 0.2 1",
        "Variable alpha Load 0.4 0.52 0.12 2",
    ];
    assert_eq!(rows(scratch.join("out.trace")), expected);
    draw_with_vite(scratch.join("out.trace"));
}

#[test]
fn a_container_comes_with_its_children_and_with_empty_parents() {
    for pattern in ["thread", "t*", "alpha/thr??d"] {
        let scratch = convert(trace(RUN), "out.trace", &format!("--container {pattern}"));
        let expected = [
            "Container 0 Process 0 0.9 0.9 alpha",
            "Container alpha Thread 0 0.9 0.9 thread",
            "State thread Work 0.5 0.55 0.05 0 work",
        ];
        assert_eq!(rows(scratch.join("out.trace")), expected);
    }
    let alpha = converted_rows(trace(RUN), "--container alpha");
    assert!(alpha.len() == 5 && alpha.iter().all(|row| !row.contains("beta")), "{alpha:?}");
    assert_eq!(
        converted_rows(trace(RUN), "--container alpha --container beta"),
        converted_rows(trace(RUN), "")
    );
}

#[test]
fn a_least_duration_keeps_states_of_just_that_length() {
    let mut rows = converted_rows(trace(RUN), "--min-duration 100ms");
    rows.retain(|row| row.starts_with("State"));
    assert_eq!(
        rows,
        ["State alpha State 0.1 0.9 0.8 0 outer", "State alpha State 0.2 0.3 0.1 1 inner"]
    );
}

#[test]
fn a_selection_that_misses_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("t", &trace(RUN));
    let run =
        |flags: &str| instr(&scratch, ["convert", "t", "out.csv"]).args(flags.split(' ')).run();
    assert_fails(&run("--from 5"), "the trace, which runs from 0 to 0.9");
    assert_misuse(&run("--from 0.5 --to 0.2"), "ends before it starts");
    assert_fails(&run("--container alpha --container gamma"), "no container matches `gamma`");
    assert_eq!(run("--from soon").status.code(), Some(2));
    assert_eq!(scratch.entries(), ["t"]);
    assert!(run("--container thread --min-duration 1").stderr.contains("leaves only containers"));
}
