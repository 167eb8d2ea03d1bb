//! `instr diff`.

use instr_tests::Scratch;
use serde_json::json;

use crate::program::*;
use crate::{instr, json, words};

/// Rank 0 works, and then sends some messages that rank 1 waits for.
fn pipeline(seconds: i32, messages: i32) -> String {
    trace(2, |rank, c| {
        match rank {
            0 => work(c.at(0, seconds)),
            _ => tidy(c.at(0, 1)),
        }
        for n in 0..messages {
            match rank {
                0 => send(c.at(seconds, seconds), 1),
                _ => recv(c.at(if n == 0 { 1 } else { seconds }, seconds), 0),
            }
        }
    })
}

fn two_runs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.trace", &pipeline(4, 1));
    scratch.write("b.trace", &pipeline(10, 3));
    scratch
}

#[test]
fn the_text_leads_with_what_changed_most() {
    let scratch = two_runs();
    let text = words(&instr(scratch.path(), &["diff", "a.trace", "b.trace"]).succeed().stdout);
    let lead = "a.trace -> b.trace * The second run is 150% longer: 10.0 s against 4.00 s. \
                * `work` takes 6.00 s more (4.00 s, then 10.0 s). Both have 1 call.";
    assert!(text.starts_with(lead), "{text}");
    for part in [
        "rank-1 waits 6.00 s more (3.00 s, then 9.00 s) for rank-0 to send (late sender).",
        "Messages go from 1 to 3, and their size from 100 B to 300 B.",
        "MPI_RECV 3.00 s 9.00 s +6.00 s +200% 1 -> 3",
        "rank-0 rank-1 1 -> 3 100 B -> 300 B",
    ] {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
    assert!(!text.contains("tidy"), "{text}");
    let back = instr(scratch.path(), &["diff", "b.trace", "a.trace"]).succeed().stdout;
    assert!(back.contains("60% shorter") && back.contains("-6.00 s"), "{back}");
}

#[test]
fn the_json_has_both_figures_of_every_row() {
    let scratch = two_runs();
    let diff = json(instr(scratch.path(), &["diff", "a.trace", "b.trace", "--json"]).succeed());
    let both = |before: f64, after: f64| json!({"before": before, "after": after});
    assert_eq!((&diff["version"], &diff["seconds"]), (&json!(1), &both(4.0, 10.0)));
    assert_eq!(
        (&diff["before"]["file"], &diff["after"]["counts"]["links"]),
        (&json!("a.trace"), &json!(3))
    );
    let wait = json!({"kind": "late_sender", "container": "rank-1", "cause": "rank-0", "seconds": both(3.0, 9.0)});
    assert_eq!(diff["waits"], json!([wait]));
    let traffic = json!({
        "kind": "message", "from": "rank-0", "to": "rank-1",
        "messages": {"before": 1, "after": 3}, "bytes": {"before": 100, "after": 300},
    });
    assert_eq!(diff["traffic"], json!([traffic]));
    assert_eq!(
        diff["critical_path"]["states"],
        json!([{"state": "work", "type": "STATE", "seconds": both(4.0, 10.0)}])
    );
    let unchanged = json!({
        "state": "tidy", "type": "STATE", "calls": {"before": 1, "after": 1},
        "total_seconds": both(1.0, 1.0), "self_seconds": both(1.0, 1.0), "wait_seconds": both(0.0, 0.0),
        "p50_seconds": both(1.0, 1.0), "p90_seconds": both(1.0, 1.0), "p99_seconds": both(1.0, 1.0),
    });
    assert_eq!(diff["states"][3], unchanged);
    let rank = json!({
        "container": "rank-0", "seconds": both(4.0, 10.0),
        "communication_seconds": both(0.0, 0.0), "wait_seconds": both(0.0, 0.0),
    });
    assert_eq!(diff["containers"][0], rank);
}

#[test]
fn spellings_of_one_operation_are_no_difference() {
    let scratch = two_runs();
    scratch.write("c.trace", &scratch.read("a.trace").replace("MPI_RECV", "PMPI_Recv"));
    let text = instr(scratch.path(), &["diff", "a.trace", "c.trace"]).succeed().stdout;
    let expected = "a.trace -> c.trace * Both runs take 4.00 s. \
                    * Their states, waits, messages, variables and events come to the same.";
    assert_eq!(words(&text), expected);
}

#[test]
fn a_state_of_one_run_is_0_in_the_other() {
    let scratch = Scratch::new();
    scratch.write("a.trace", &trace(1, |_, c| work(c.at(0, 2))));
    scratch.write("b.trace", &trace(2, |_, c| tidy(c.at(0, 2))));
    let text = words(&instr(scratch.path(), &["diff", "a.trace", "b.trace"]).succeed().stdout);
    for part in [
        "Only the second run has it.",
        "The ranks go from 1 to 2",
        "tidy 0 s 4.00 s +4.00 s new 0 -> 2 work 2.00 s 0 s -2.00 s -100% 1 -> 0",
    ] {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
}
