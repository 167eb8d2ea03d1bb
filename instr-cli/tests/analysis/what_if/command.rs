//! The arguments, the output and the errors of `instr predict` on a measured trace.

use instr_core::Tracer;
use instr_tests::{Scratch, Traced};

use super::ranks::uneven;
use super::{prediction, times};
use crate::program::*;
use crate::{instr, words};

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("run.trace", &uneven());
    scratch
}

#[test]
fn lists_give_a_table_and_notes_say_what_a_replay_cannot_know() {
    let arguments = ["predict", "run.trace", "--faster", "work=2", "--cores", "1,2"];
    let text = words(&instr(scratch().path(), &arguments).succeed().stdout);
    let table = "Predictions for run.trace, which took 9.00 s work cores time speed-up \
                 2x 1 12.0 s 0.75 2x 2 7.00 s 1.29 Notes";
    assert!(
        text.starts_with(table) && text.contains("doesn't tell running from blocked"),
        "{text}"
    );

    let json = prediction(&uneven(), "--faster work=2 --latency +1s", &[]);
    assert_eq!((&json["measured_seconds"], &json["ranks"]), (&9.0.into(), &2.into()));
    let row = &json["predictions"][0];
    assert_eq!((&row["faster"]["work"], &row["added_latency_seconds"]), (&2.0.into(), &1.0.into()));
}

#[test]
fn mistakes_are_named() {
    let scratch = scratch();
    scratch.write("typo.toml", "[between_nodes]\nlatency = '1us'\nbandwith = '1GBps'\n");
    scratch.write("unit.toml", "[between_nodes]\nlatency = '1 parsec'\nbandwidth = '1GBps'\n");
    scratch.write("run.ti", "0 init\n0 finalize\n");
    for (arguments, status, message) in [
        ("run.trace --faster Wrok=2", 1, "has no state `Wrok`; the nearest is `work`"),
        ("run.trace --faster work", 2, "expected STATE=FACTOR"),
        ("run.trace --faster work=0", 2, "`0` is no factor"),
        ("run.trace --cores 0", 2, "--cores"),
        ("run.trace --latency +1,+5us", 2, "has a unit"),
        ("run.trace --machine typo.toml", 1, "line 3"),
        ("run.trace --machine unit.toml", 1, "the unit `parsec` is unknown"),
        ("run.trace --machine none.toml", 1, "cannot read the machine none.toml"),
        ("run.trace --cores 1,2 -o p.trace", 2, "these arguments describe 2"),
        ("run.trace -o run.trace", 2, "is an input"),
        ("run.ti --faster work=2", 1, "--faster is for the built-in replay"),
    ] {
        let output = instr(scratch.path(), &["predict"]).args(arguments.split(' ')).run();
        assert_eq!(output.status.code(), Some(status), "{arguments}");
        assert!(output.stderr.contains(message), "{arguments}: {}", output.stderr);
    }
}

#[test]
fn a_run_that_is_not_whole_is_refused_unless_its_part_is_asked_for() {
    let whole = Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        tracer.rank(0).run(|| (work(Clock(clock).at(0, 4)), tidy(Clock(clock).at(4, 6))));
    });
    let text = whole.paje_text();
    let cut = &text[..text.rfind(" 6.0").unwrap() + 2];
    let scratch = Scratch::new();
    scratch.write("run.trace", cut);
    let output = instr(scratch.path(), &["predict", "run.trace"]).run();
    assert!(
        output.status.code() == Some(1) && output.stderr.contains("--partial"),
        "{}",
        output.stderr
    );
    let partial = prediction(cut, "--partial --faster work=2", &[]);
    assert_eq!(
        (times(&partial), &partial["omissions"][0]["kind"]),
        (vec![4.0], &"cut_short".into())
    );
}

#[test]
fn standard_input_gives_a_predicted_run_too() {
    let scratch = scratch();
    let script = format!(
        "'{}' predict - --faster work=2 -o p.trace < run.trace",
        env!("CARGO_BIN_EXE_instr")
    );
    instr_tests::Tool::new("sh").args(["-c", &script]).in_folder(scratch.path()).succeed();
    let summary = crate::json(instr(scratch.path(), &["summary", "--json", "p.trace"]).succeed());
    assert_eq!(summary["seconds"], 7.0);
}
