//! Chrome's JSON, as other tools write it.

use std::io::Write;

use flate2::write::GzEncoder;
use instr_cli::__private::RepairKind;
use instr_tests::{Scratch, Tool};
use serde_json::Value;

use crate::{assert_fails, instr, read, rows, summary};

/// A list of events on the thread 1 of the process 1, unless they name another. Their keys have no
/// quotes, and `'` stands for `"`.
fn list(events: &[&str]) -> String {
    let event = |fields: &&str| {
        let ids = ["pid", "tid"].into_iter().filter(|key| !fields.contains(&format!("{key}:")));
        let ids = String::from_iter(ids.map(|key| format!("\"{key}\":1,")));
        let quoted = fields.split(", ").map(|field| format!("\"{}", field.replacen(':', "\":", 1)));
        format!("{{{ids}{}}}", Vec::from_iter(quoted).join(",").replace('\'', "\""))
    };
    format!("[\n{}\n]", Vec::from_iter(events.iter().map(event)).join(",\n"))
}

/// All but the containers, as `path value start..end` in microseconds, with a state's depth.
#[track_caller]
fn timeline(json: &str) -> Vec<String> {
    assert_eq!(read(json).unwrap().repairs.total(), 0);
    let scratch = Scratch::new();
    scratch.write("run.json", json);
    let csv = instr(&scratch, "convert run.json -").succeed().stdout;
    let records = csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap);
    let lines = records.filter(|row| &row[0] != "container").map(|row| {
        let [start, end] = [5, 6].map(|it| (row[it].parse::<f64>().unwrap() * 1e9).round() / 1e3);
        let name =
            if &row[0] == "variable" { format!("{}={}", &row[3], &row[4]) } else { row[4].into() };
        let line = format!("{} {name} {start}..{end} {}{}", &row[2], &row[8], &row[10]);
        line.replace("process 1/", "").trim_end().into()
    });
    lines.collect()
}

fn repairs(json: impl AsRef<[u8]>) -> Vec<(RepairKind, u64)> {
    read(json).unwrap().repairs.iter().map(|repair| (repair.kind, repair.line)).collect()
}

#[test]
fn slices_nest_in_whatever_order_they_are_listed() {
    let json = list(&[
        "ph:'X', name:'inner', ts:110, dur:5",
        "ph:'E', ts:150",
        "ph:'X', name:'around same', ts:120, dur:10",
        "ph:'X', name:'same', ts:120, dur:10",
        "ph:'B', name:'middle', ts:100",
        "ph:'X', name:'outer', ts:100, dur:100",
        "ph:'X', name:'elsewhere', tid:2, ts:'105', dur:0.5",
        "ph:'M', name:'thread_name', args:{'name':'main'}",
    ]);
    let expected = [
        "main outer 0..100 0",
        "main middle 0..50 1",
        "thread 2 elsewhere 5..5.5 0",
        "main inner 10..15 2",
        "main around same 20..30 2",
        "main same 20..30 3",
    ];
    assert_eq!(timeline(&json), expected);
}

#[test]
fn slices_with_equal_times_nest_in_the_order_that_the_writer_uses() {
    let [a, in_a, b, in_b] = [
        "ph:'X', name:'a', ts:0, dur:10",
        "ph:'X', name:'in a', ts:2, dur:5",
        "ph:'X', name:'b', ts:20, dur:10",
        "ph:'X', name:'in b', ts:20, dur:10",
    ];
    let expected = [
        "thread 1 a 0..10 0",
        "thread 1 in a 2..7 1",
        "thread 1 b 20..30 0",
        "thread 1 in b 20..30 1",
    ];
    let (as_chromium, as_clang) = ([a, in_a, b, in_b], [in_a, a, in_b, b]);
    assert_eq!(timeline(&list(&as_chromium)), expected);
    assert_eq!(timeline(&list(&as_clang)), expected);
}

#[test]
fn an_end_closes_the_slice_that_it_names_or_else_the_latest() {
    let json = list(&[
        "ph:'B', name:'a', ts:0",
        "ph:'B', name:'b', ts:10",
        "ph:'E', name:'a', ts:20",
        "ph:'E', name:'b', ts:50",
        "ph:'B', name:'c', ts:60",
        "ph:'B', name:'d', ts:70",
        "ph:'E', name:'done', ts:80",
        "ph:'E', ts:90",
    ]);
    let expected = [
        "thread 1 a 0..20 0",
        "thread 1/thread 1 lane 1 b 10..50 0",
        "thread 1 c 60..90 0",
        "thread 1 d 70..80 1",
    ];
    assert_eq!(timeline(&json), expected);
}

#[test]
fn an_overlap_gets_a_lane_unless_it_comes_from_rounding() {
    let json = list(&[
        "ph:'X', name:'a', ts:0, dur:10",
        "ph:'X', name:'in a', ts:5, dur:6",
        "ph:'X', name:'b', ts:20, dur:10",
        "ph:'X', name:'after b', ts:29, dur:11",
        "ph:'X', name:'across', ts:35, dur:20",
        "ph:'X', name:'last', ts:45, dur:1",
    ]);
    let expected = [
        "thread 1 a 0..10 0",
        "thread 1 in a 5..10 1",
        "thread 1 b 20..29 0",
        "thread 1 after b 29..40 0",
        "thread 1/thread 1 lane 1 across 35..55 0",
        "thread 1 last 45..46 0",
    ];
    assert_eq!(timeline(&json), expected);
}

#[test]
fn asynchronous_slices_nest_only_within_their_id() {
    let json = list(&[
        "ph:'b', name:'request', id:1, ts:0",
        "ph:'b', name:'request', id:2, ts:10",
        "ph:'b', name:'query', id:1, tid:2, ts:20",
        "ph:'e', name:'query', id:1, ts:30",
        "ph:'e', name:'request', id:2, tid:3, ts:40",
        "ph:'e', name:'request', id:1, ts:50",
        "ph:'S', name:'old', id2:{'local':'0x1'}, ts:60",
        "ph:'F', name:'old', id2:{'local':'0x1'}, ts:70",
    ]);
    let expected = [
        "async request 0..50 0",
        "async/async lane 1 request 10..40 0",
        "async query 20..30 1",
        "async old 60..70 0",
    ];
    assert_eq!(timeline(&json), expected);
}

#[test]
fn flows_counters_and_instants_keep_nanoseconds_of_a_late_clock() {
    let json = list(&[
        "ph:'f', name:'launch', id:7, pid:0, tid:'stream 7', bp:'e', ts:1700000000000030",
        "ph:'s', name:'launch', id:7, ts:1700000000000000",
        "ph:'t', name:'launch', id:7, tid:2, ts:1700000000000010",
        "ph:'f', name:'no start', id:8, ts:1700000000000011",
        "ph:'X', name:'post', bind_id:'0x1', flow_out:true, ts:1700000000000012, dur:0.001",
        "ph:'X', name:'run', tid:2, bind_id:'0x1', flow_in:true, ts:1700000000000014, dur:6",
        "ph:'C', name:'heap', ts:1700000000000015, args:{'used':3,'free':'4'}",
        "ph:'i', name:'mark', s:'g', ts:1700000000000016",
        "ph:'P', name:'a sample', ts:0",
    ]);
    let expected = [
        "thread 1 launch 0..10 thread 2",
        "thread 2 launch 10..30 process 0/stream 7",
        "thread 1 post 12..12.001 0",
        "thread 1 post 12..14 thread 2",
        "thread 2 run 14..20 0",
        "process 1 heap free=4 15..20",
        "process 1 heap used=3 15..20",
        "process 1 mark 16..16",
    ];
    let mut found = timeline(&json);
    found[5..7].sort();
    assert_eq!(found, expected);
}

#[test]
fn arguments_become_extra_data() {
    let scratch = Scratch::new();
    let events = [
        "ph:'B', name:'a', ts:0, args:{'n':-1,'dims':[[2,3]],'no':null}",
        "ph:'E', ts:1, args:{'ok':true}",
    ];
    scratch.write("run.json", &list(&events));
    let csv = instr(&scratch, "convert run.json -").succeed().stdout;
    assert!(csv.contains(",key,n,dims,ok\n") && csv.ends_with(",-1,\"[[2,3]]\",true\n"), "{csv}");
}

#[test]
fn every_form_of_the_file_gives_the_same_trace() {
    let array = list(&["ph:'X', name:'a}]\\'', ts:0, dur:10", "ph:'X', name:'b', ts:20, dur:10"]);
    let open = array.trim_end_matches(']');
    let pretty = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&array).unwrap());
    let forms = [
        open.into(),
        format!("{open},\n"),
        format!("{open},{{}}]"),
        format!("\u{feff} {}", pretty.unwrap().replace('\n', "\r\n")),
        format!(
            r#"{{"v":1,"x":{{"traceEvents":["]"]}},"traceEvents":{array},"end":[{{"a":"}}"}}]}}"#
        ),
        array.replace(",\n", "]\n["),
    ];
    for form in forms {
        assert_eq!(timeline(&form), ["thread 1 a}]\" 0..10 0", "thread 1 b 20..30 0"], "{form}");
    }
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(array.as_bytes()).unwrap();
    assert_eq!(read(gzip.finish().unwrap()).unwrap().counts.states, 2);
}

#[test]
fn a_bad_event_costs_only_itself() {
    let good = "ph:'X', name:'a', ts:0, dur:1";
    for (bad, kind) in [
        ("ph:'X', name:'a', dur:1", RepairKind::BadEvent),
        ("ph:'X', name:'a', ts:1e300, dur:1", RepairKind::BadEvent),
        ("ph:'X', name:'a, ts:1, dur:1", RepairKind::BadEvent),
        ("ph:'X', name:oops, ts:1, dur:1", RepairKind::BadEvent),
        ("ph:'E', ts:5", RepairKind::PopWithoutPush),
    ] {
        let json = list(&[good, bad, good]);
        assert_eq!(
            (repairs(&json), read(&json).unwrap().counts.states),
            (vec![(kind, 3)], 2),
            "{bad}"
        );
    }
}

#[test]
fn a_run_that_died_is_not_complete() {
    let json = list(&["ph:'B', name:'a', ts:0", "ph:'X', name:'b', ts:5, dur:5", "ph:'i', ts:11"]);
    let scratch = Scratch::new();
    scratch.write("died.json", json.trim_end_matches(']'));
    let died = summary(&scratch, "died.json");
    assert_eq!((&died["complete"], &died["repairs"]), (&false.into(), &0.into()));
    assert_eq!(rows(&died["states"], &["state", "calls"]), ["a 1", "b 1"]);

    assert_eq!(repairs(&json[..json.len() - 8]), [(RepairKind::CutShort, 4)]);
    let in_object = format!("{{\"traceEvents\":{}", json.trim_end_matches(']'));
    assert_eq!(repairs(in_object), [(RepairKind::CutShort, 5)]);
}

#[test]
fn other_json_is_refused_with_the_reason() {
    let scratch = Scratch::new();
    for (json, cause) in [
        (r#"{"name": "mine"}"#, "it has no array `traceEvents`"),
        (r#"{"traceEvents": []}"#, "the trace has no event to show"),
        (r#"[{"ph": "P", "ts": 1}]"#, "instr doesn't read samples"),
        (r#"[{"name": "mine"}]"#, "line 1: bad event: it has no `ph`"),
    ] {
        scratch.write("other.json", json);
        assert_fails(&instr(&scratch, "summary other.json").run(), cause);
    }
}

#[test]
fn clangs_time_trace_has_the_totals_that_clang_gives() {
    let scratch = Scratch::new();
    scratch.write("a.c", "#include <stdio.h>\nint main(void) { return puts(\"a\"); }\n");
    let flags = ["-c", "-O1", "-ftime-trace", "-ftime-trace-granularity=0", "a.c"];
    Tool::new("clang").args(flags).in_folder(scratch.path()).succeed();
    let summary = summary(&scratch, "a.json");
    let written: Value = serde_json::from_str(&scratch.read("a.json")).unwrap();
    let find = |table: &Value, key: &str, name: &str| {
        table.as_array().unwrap().iter().find(|row| row[key] == name).cloned()
    };
    for name in ["ExecuteCompiler", "Frontend", "Backend"] {
        let total = find(&written["traceEvents"], "name", &format!("Total {name}")).unwrap();
        let state = find(&summary["states"], "state", name).unwrap();
        assert_eq!(state["calls"], total["args"]["count"]);
        let error = state["total_seconds"].as_f64().unwrap() * 1e6 - total["dur"].as_f64().unwrap();
        assert!(error.abs() <= 2.1 * state["calls"].as_f64().unwrap(), "{state} and {total}");
    }
    assert_eq!(find(&summary["states"], "state", "Total Frontend"), None);
    assert_eq!(summary["repairs"], 0);
    for command in ["check a.json", "view a.json -o a.html", "diff a.json a.json"] {
        instr(&scratch, command).succeed();
    }
}
