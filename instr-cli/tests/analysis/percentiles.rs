//! Percentiles of states and links, and the slowest calls.

use std::collections::BTreeMap;

use instr_core::{ContainerType, Extra, LinkType, SimClock, Tracer, state};
use instr_tests::{PajeDump, Scratch, Traced};
use serde_json::{Value, json};

use crate::{instr, json, row, summary_json, with_header, words};

/// Checks p50, p90 and p99 of a row against those of the sorted `durations`.
#[track_caller]
fn assert_percentiles(row: &Value, mut durations: Vec<f64>) {
    durations.sort_by(f64::total_cmp);
    for percent in [50, 90, 99] {
        let exact = durations[(durations.len() * percent).div_ceil(100) - 1];
        let found = row[format!("p{percent}_seconds")].as_f64().unwrap();
        assert!((found - exact).abs() <= 0.01 * exact.abs(), "p{percent} is {exact} in {row}");
    }
}

#[derive(ContainerType)]
struct Node;

#[derive(LinkType)]
struct Query;

#[derive(LinkType)]
struct Ack;

#[derive(Extra)]
struct Request {
    id: u32,
    path: &'static str,
    load: f32,
    user: Option<u32>,
}

#[state(extra = Request { id, path: "/a b", load: 0.1, user: None })]
fn request(clock: &SimClock, id: u32, [own, in_query, in_disk]: [f64; 3]) {
    clock.advance(own);
    query(clock, in_query, in_disk);
}

#[state]
fn query(clock: &SimClock, own: f64, in_disk: f64) {
    disk(clock, in_disk);
    clock.advance(own);
}

#[state]
fn disk(clock: &SimClock, seconds: f64) {
    clock.advance(seconds);
}

#[test]
fn percentiles_of_a_simulation_are_those_of_its_durations() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut exponential = |mean: f64| -mean * (1.0 - random.f64()).ln();
    let draws: Vec<_> = (0..2000).map(|_| [0.002, 0.05, 0.0001].map(&mut exponential)).collect();
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let [client, server] = ["client", "server"].map(|name| tracer.create::<Node>(name));
        for (id, &[out, service, back]) in (0..).zip(&draws) {
            client.start_link(Query, id);
            clock.advance(out);
            server.end_link(Query, id);
            server.run(|| disk(clock, service));
            server.start_link(Ack, id);
            clock.advance(back);
            client.end_link(Ack, id);
        }
    });
    let summary = summary_json(&traced.paje_text(), &[]);
    let column = |index: usize| draws.iter().map(|draw| draw[index]).collect::<Vec<_>>();
    assert_percentiles(row(&summary["states"], "state", "disk"), column(1));
    for (name, latencies) in [("Query", column(0)), ("Ack", column(2))] {
        let links = row(&summary["links"], "type", name);
        assert_eq!(links["count"], 2000);
        let max = latencies.iter().copied().fold(0.0, f64::max);
        for (key, exact) in
            [("mean_seconds", latencies.iter().sum::<f64>() / 2000.0), ("max_seconds", max)]
        {
            assert!((links[key].as_f64().unwrap() - exact).abs() < 2e-9, "{key} of {links}");
        }
        assert_percentiles(links, latencies);
    }
}

#[test]
fn percentiles_hold_from_picoseconds_to_years() {
    for unit in [1e-12, 1e-6, 1.0, 3.2e7] {
        let (mut records, mut time) = (String::new(), 0.0);
        for length in 1..=500 {
            records += &format!("12 {time:e} S a job; ");
            time += f64::from(length) * unit;
            records += &format!("13 {time:e} S a; ");
        }
        let durations = (1..=500).map(|length| f64::from(length) * unit).collect();
        assert_percentiles(&summary_json(&with_header(&records), &[])["states"][0], durations);
    }
}

#[test]
fn percentiles_of_simgrids_traces_are_those_of_pj_dumps_rows() {
    for name in ["actors", "mpi-computing", "mpi-ring"] {
        let path = format!("{}/tests/samples/{name}.trace", env!("CARGO_MANIFEST_DIR"));
        let summary = summary_json(&std::fs::read_to_string(&path).unwrap(), &[]);
        let dump = PajeDump::of(&path);
        let states =
            dump.states().into_iter().map(|it| (("states", "state", it.value), it.end - it.start));
        let links = dump.links().into_iter().filter(|it| it.value != "topology");
        let links = links.map(|it| (("links", "type", it.type_name), it.end - it.start));
        let mut durations: BTreeMap<_, Vec<f64>> = BTreeMap::new();
        states
            .chain(links)
            .for_each(|(key, seconds)| durations.entry(key).or_default().push(seconds));
        assert!(durations.len() > 3);
        for ((table, key, name), durations) in durations {
            assert_percentiles(row(&summary[table], key, &name), durations);
        }
    }
}

#[test]
fn a_call_that_the_window_cuts_has_no_duration() {
    let records = "12 0 S a outer; 12 0 S a job; 13 3 S a; 12 3 S a job; 13 7 S a; \
                   12 7 S a job; 13 12 S a; 12 12 S a job; 13 20 S a; 13 20 S a";
    for (from, to) in [("2", "19"), ("3", "12")] {
        let summary = summary_json(&with_header(records), &["--from", from, "--to", to]);
        assert_percentiles(row(&summary["states"], "state", "job"), vec![4.0, 5.0]);
        assert_eq!(row(&summary["states"], "state", "outer")["p50_seconds"], Value::Null);
        let slowest = summary["slowest"].as_array().unwrap().iter().map(|call| &call["seconds"]);
        assert_eq!(slowest.collect::<Vec<_>>(), [5.0, 4.0]);
    }
}

#[test]
fn the_slowest_calls_have_their_data_and_what_they_spent_their_time_in() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        tracer.create::<Node>("server").run(|| {
            for id in 0..200 {
                let seconds = match id {
                    70 => [1.0, 2.0, 7.0],
                    150 => [4.0, 0.5, 0.5],
                    _ => [0.5; 3],
                };
                request(clock, id, seconds);
            }
        });
    });
    let summary = summary_json(&traced.paje_text(), &[]);
    let part = |state, seconds: f64| json!({"state": state, "type": "STATE", "seconds": seconds});
    let expected = json!({
        "state": "request", "type": "STATE", "container": "server",
        "start": 105.0, "end": 115.0, "seconds": 10.0,
        "data": {"id": 70, "path": "/a b", "load": 0.1},
        "time_in": [part("disk", 7.0), part("query", 2.0), part("request", 1.0)],
    });
    assert_eq!(summary["slowest"][0], expected);
    let requests =
        summary["slowest"].as_array().unwrap().iter().filter(|it| it["state"] == "request");
    assert_eq!(requests.map(|it| &it["data"]["id"]).collect::<Vec<_>>(), [70, 150, 0, 1, 2]);

    let text = words(&instr(traced.scratch.path(), &["summary", "run.trace"]).succeed().stdout);
    for part in [
        "Duration calls p50 p90 p99",
        "request 200 1.50 s 1.50 s 1.50 s",
        "request server id=70 path=/a b load=0.1 disk 70%, query 20%, itself 10% 105 s 10.0 s",
    ] {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
    assert!(!text.contains("id=0"), "{text}");
}

#[test]
fn a_slow_call_has_the_data_of_its_end_and_only_the_states_of_its_row() {
    // `phase` overlaps `job` without nesting, and the file lists one container after the other.
    let records = "6 0 t T a thread; 2 X P Phase; 18 0 S a job 64 begun; 12 1 X a phase; 12 2 S a inner; \
                   13 3 S a; 19 4 S a done; 13 9 X a; 12 0 W t other; 13 2 W t";
    let scratch = Scratch::new();
    scratch.write("t", &with_header(records));
    let summary = json(instr(scratch.path(), &["summary", "--json", "t"]).succeed());
    let time_in = |state| {
        let parts = row(&summary["slowest"], "state", state)["time_in"].as_array().unwrap().iter();
        parts.map(|part| format!("{} {}", part["state"], part["seconds"])).collect::<Vec<_>>()
    };
    assert_eq!(time_in("job"), [r#""job" 3.0"#, r#""inner" 1.0"#]);
    assert_eq!(time_in("phase"), [r#""phase" 8.0"#]);
    assert_eq!(
        row(&summary["slowest"], "state", "job")["data"],
        json!({"Size": 64, "Note": "done"})
    );
}
