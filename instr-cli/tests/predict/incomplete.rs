//! A trace that is not that of one whole run gets no prediction.

use serde_json::json;

use crate::{ACTIONS, Desk};

#[test]
fn a_trace_in_which_only_some_ranks_end_needs_partial() {
    let desk = Desk::new();
    desk.write("cut.txt", "0 init\n1 init\n0 finalize\n1 compute 2e9");
    desk.assert_fails(
        &["cut.txt", "--json"],
        &["cut.txt", "rank 1 has no `finalize`", "--partial"],
    );
    let predicted = desk.json(&["cut.txt", "--partial"]);
    assert_eq!(predicted["predictions"][0]["seconds"], 2.0);
    assert_eq!(predicted["omissions"][0]["kind"], "cut_short");
}

#[test]
fn the_omissions_of_a_trace_stand_beside_the_prediction() {
    let desk = Desk::new();
    assert_eq!(desk.json(&["app.txt"])["omissions"], json!([]));
    desk.write(
        "some.txt",
        &format!("{ACTIONS}# INSTR_OMISSION untraced_calls Some are skipped.\n"),
    );
    let omissions = json!([{"kind": "untraced_calls", "sentence": "Some are skipped."}]);
    assert_eq!(desk.json(&["some.txt"])["omissions"], omissions);
    assert!(desk.run(&["some.txt"]).stdout.ends_with("\nSome are skipped.\n"));
    desk.write("lost.txt", &format!("{ACTIONS}# INSTR_OMISSION lost_records Some are lost.\n"));
    desk.assert_fails(&["lost.txt"], &["Some are lost.", "--partial"]);
}

#[test]
fn two_traces_in_one_file_are_an_error() {
    let desk = Desk::new();
    desk.write("twice.txt", &ACTIONS.repeat(2));
    desk.assert_fails(&["twice.txt"], &["line 8", "rank 0 acts after its `finalize`"]);
    desk.write("twice.txt", &"0 init\n0 compute 1\n".repeat(2));
    desk.assert_fails(&["twice.txt", "--partial"], &["line 3", "rank 0 starts again"]);
}
