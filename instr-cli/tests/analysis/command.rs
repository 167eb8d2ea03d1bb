//! `instr summary` as users meet it.

use instr_core::{Tracer, state};
use instr_tests::{Scratch, Traced};
use serde_json::{Value, json};

use crate::program::*;
use crate::{instr, json, words};

/// Rank 0 works for 100 ms, and then sends to rank 1, which is already receiving.
fn late_sender(unit: f64) -> String {
    trace(2, |rank, c| match rank {
        0 => {
            step(c.at(0, 2.0 * unit), || _ = (work(c.at(0, unit)), send(c.at(unit, 2.0 * unit), 1)))
        }
        _ => recv(c.at(0, 2.0 * unit), 0),
    })
}

#[test]
fn the_text_leads_with_who_waits_for_whom() {
    let scratch = Scratch::new();
    scratch.write("run.trace", &late_sender(0.1));
    let output = instr(scratch.path(), &["summary", "run.trace"]).succeed();
    let lead = "run.trace: 200 ms; 2 containers, 4 states, 1 link\n\n\
                * rank-1 waits 100 ms for rank-0 to send (late sender), which is 25% of the ranks' time. \
                Try sending earlier, or doing other work before the receive.\n\
                * The main root cause is the time that rank-0 spends in `work`";
    assert!(output.stdout.starts_with(lead), "{}", output.stdout);
    assert!(words(&output.stdout).contains("late sender rank-1 rank-0 100 ms 1 100 ms"));
    assert_eq!(output.stderr, "");
}

/// These keys are frozen.
#[test]
fn the_json_keeps_its_keys() {
    let scratch = Scratch::new();
    let path = scratch.write("run.trace", &late_sender(1.0).replace("MPI_RECV", "MPI_Recv"));
    let summary = json(instr(scratch.path(), &["summary", "--json", "run.trace"]).succeed());
    let place = |container, start: f64, end: f64| json!({"container": container, "start": start, "end": end});
    let dump = instr_tests::PajeDump::of(path);
    assert_eq!((dump.states().len(), dump.links().len()), (4, 1));
    let expected = json!({
        "/version": 1, "/file": "run.trace", "/repairs": 0, "/start": 0.0, "/end": 2.0, "/seconds": 2.0,
        "/counts": {"containers": 3, "states": 4, "links": 1, "variables": 0, "events": 0},
        "/findings/0/kind": "wait", "/findings/0/place": place("rank-1", 0.0, 1.0),
        "/notes": [], "/resources": [], "/variables": [], "/events": [],
        "/states/0": {
            "state": "MPI_Recv", "type": "MPI_STATE", "calls": 1, "total_seconds": 2.0,
            "self_seconds": 2.0, "share": 0.5, "suspended_seconds": 0.0, "wait_seconds": 1.0, "running_seconds": null,
            "longest": place("rank-1", 0.0, 2.0),
            "p50_seconds": 2.0, "p90_seconds": 2.0, "p99_seconds": 2.0,
        },
        "/call_tree/3": {
            "state": "work", "type": "STATE", "depth": 1, "calls": 1, "total_seconds": 1.0, "self_seconds": 1.0,
        },
        "/containers/1": {
            "container": "rank-1", "type": "MPI", "rank": 1, "seconds": 2.0,
            "communication_seconds": 2.0, "idle_seconds": 0.0, "wait_seconds": 1.0,
            "caused_wait_seconds": 0.0, "running_seconds": null, "blocked_seconds": null,
            "ready_seconds": null,
        },
        "/imbalance/0": {
            "state": "MPI_Recv", "type": "MPI_STATE", "among": "ranks", "members": 2,
            "min_seconds": 0.0, "mean_seconds": 1.0, "max_seconds": 2.0, "container": "rank-1",
        },
        "/traffic": [{"kind": "message", "from": "rank-0", "to": "rank-1", "messages": 1, "bytes": 100}],
        "/waits": [{
            "kind": "late_sender", "container": "rank-1", "cause": "rank-0", "seconds": 1.0,
            "calls": 1, "inferred": false, "longest": place("rank-1", 0.0, 1.0),
        }],
        "/delays": [{"container": "rank-0", "state": "work", "type": "STATE", "seconds": 1.0, "direct_seconds": 1.0}],
        "/complete": true, "/omissions": [], "/stuck": [],
        "/critical_path": {
            "start": 0.0, "end": 2.0, "seconds": 2.0,
            "states": [
                {"state": "MPI_Send", "type": "MPI_STATE", "seconds": 1.0, "imbalance_seconds": 0.5},
                {"state": "work", "type": "STATE", "seconds": 1.0, "imbalance_seconds": 0.5},
            ],
            "containers": [{"container": "rank-0", "seconds": 2.0}],
            "stretch_count": 1, "stretches": [place("rank-0", 0.0, 2.0)],
        },
    });
    for (pointer, value) in expected.as_object().unwrap() {
        let found = summary.pointer(pointer).unwrap();
        assert!(includes(found, value), "{pointer}: {found} lacks some of {value}");
    }
}

/// Whether `found` equals `expected`, apart from further keys.
fn includes(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().all(|(key, it)| found.get(key).is_some_and(|found| includes(found, it)))
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| includes(a, b))
        }
        _ => found == expected,
    }
}

#[test]
fn a_file_that_is_no_trace_is_an_error_and_never_an_empty_table() {
    let scratch = Scratch::new();
    scratch.write("good.trace", &late_sender(1.0));
    scratch.write("empty.trace", "");
    scratch.write("comments.trace", "# nothing\n\n");
    scratch.write("table.csv", "State, rank-0, MPI_STATE, 0.0, 1.0, 1.0, 0.0, MPI_Send\n");
    scratch.write("actions.ti", "0 init\n0 send 1 7 1000 6\n0 finalize\n");
    scratch.write("events.json", "{\"traceEvents\": []}\n");
    scratch.write("binary", "\u{7f}ELF\0\0\0\u{1}");
    for name in [
        "empty.trace",
        "comments.trace",
        "table.csv",
        "actions.ti",
        "events.json",
        "binary",
        "missing",
        ".",
    ] {
        let good = "good.trace";
        let commands: [&[&str]; 4] = [
            &["summary", name],
            &["summary", "--json", name],
            &["diff", name, good],
            &["diff", good, name],
        ];
        for arguments in commands {
            let output = instr(scratch.path(), arguments).run();
            assert_eq!((output.status.code(), &*output.stdout), (Some(1), ""), "{arguments:?}");
            assert!(output.stderr.starts_with(&format!("instr: {name}: ")), "{}", output.stderr);
        }
    }
}

#[test]
fn repairs_are_mentioned() {
    let (scratch, text) = (Scratch::new(), late_sender(1.0));
    scratch.write("run.trace", &format!("{text}999 what is this\n"));
    let output = instr(scratch.path(), &["summary", "run.trace"]).succeed();
    assert!(output.stdout.contains("run.trace needed 1 repair"), "{}", output.stdout);
    assert!(
        output.stderr.contains(&format!("line {}", text.lines().count() + 1)),
        "{}",
        output.stderr
    );
}

#[test]
fn tables_say_what_they_leave_out() {
    #[state]
    fn outer(until: Until<'_>, inside: impl FnOnce()) {
        inside();
        until.pass();
    }
    let scratch = Scratch::new();
    let text = trace(1, |_, c| {
        outer(c.at(0, 9), || step(c.at(0, 8), || _ = (work(c.at(0, 5)), tidy(c.at(5, 6)))))
    });
    scratch.write("run.trace", &text);
    let text = |options: &[&str]| {
        words(&instr(scratch.path(), &["summary", "run.trace"]).args(options).succeed().stdout)
    };
    let one = text(&["--top", "1"]);
    assert!(one.contains("work 1 5.00 s 5.00 s ... and 1 more (see --top and --depth)"), "{one}");
    assert!(one.ends_with("work 1 5.00 s 5.00 s 56% 5.00 s ... and 3 more (see --top)"), "{one}");
    assert!(text(&["--depth", "2"]).contains("step 1 8.00 s 2.00 s ... and 2 more"));
    assert!(!text(&["--top", "0", "--depth", "0"]).contains("more"));
}

#[test]
fn wide_letters_keep_the_columns_and_a_pipe_gets_a_finding_a_line() {
    let scratch = Scratch::new();
    scratch.write("run.trace", &late_sender(1.0).replace("work", "仕事"));
    let wide = instr(scratch.path(), &["summary", "run.trace"]).succeed().stdout;
    scratch.write("run.trace", &late_sender(1.0).replace("work", "task"));
    let narrow = instr(scratch.path(), &["summary", "run.trace"]).succeed().stdout;
    let row =
        |text: &str, name| text.lines().find_map(|it| it.strip_prefix(name).map(String::from));
    assert_eq!(row(&wide, "仕事").unwrap(), row(&narrow, "task").unwrap());
    let findings = narrow.split("\n\n").nth(1).unwrap();
    assert!(findings.lines().all(|line| line.starts_with("* ")), "{findings}");
    assert!(findings.lines().any(|line| line.len() > 100), "{findings}");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    scratch.write("run.trace", &late_sender(1.0).replace("work", "wo\u{1b}[2Jrk"));
    let text = instr(scratch.path(), &["summary", "run.trace"]).succeed().stdout;
    assert!(text.contains("wo\\u{1b}[2Jrk") && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn a_large_trace_needs_a_temporary_folder_and_leaves_nothing_there() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        tracer.rank(0).run(|| (0..5000).for_each(|n| work(Clock(clock).at(n, n + 1))));
    });
    let (temporary, folder) = (Scratch::new(), traced.scratch.path());
    let summary = || instr(folder, &["summary", "--json", "run.trace"]);
    let states = &json(summary().env("TMPDIR", temporary.path()).succeed())["states"];
    assert_eq!((&states[0]["calls"], temporary.entries()), (&json!(5000), vec![]));
    let output = summary().env("TMPDIR", temporary.join("gone")).run();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.contains("gone (TMPDIR chooses the folder)"), "{}", output.stderr);
}
