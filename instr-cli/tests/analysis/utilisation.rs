//! How busy containers are.

use instr_core::{ContainerType, StateType, Tracer};
use instr_tests::{Scratch, Traced};
use serde_json::{Value, json};

use crate::{instr, row, summary_json, with_header, words};

fn figure(summary: &Value, container: &str, key: &str) -> Option<f64> {
    row(&summary["utilisation"], "container", container)[key].as_f64()
}

#[derive(ContainerType)]
struct Server;

#[derive(StateType)]
enum Doing {
    Idle,
    Serving,
}

#[test]
fn an_idle_state_is_not_needed_and_changes_nothing() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let [plain, explicit, _] =
            ["plain", "explicit", "unused"].map(|it| tracer.create::<Server>(it));
        explicit.set_state(Doing::Idle);
        clock.set(1.0);
        plain.push_state(Doing::Serving);
        explicit.set_state(Doing::Serving);
        clock.set(4.0);
        plain.pop_state::<Doing>();
        explicit.set_state(Doing::Idle);
        clock.set(10.0);
        tracer.mark("phase", "done");
    });
    let summary = summary_json(&traced.paje_text(), &[]);
    let shares = ["plain", "explicit", "unused"].map(|it| figure(&summary, it, "utilisation"));
    assert_eq!(shares, [Some(0.3), Some(0.3), Some(0.0)]);
    let text = words(&instr(traced.scratch.path(), &["summary", "run.trace"]).succeed().stdout);
    assert!(text.contains("plain 3.00 s 10.0 s 30%"), "{text}");
}

#[test]
fn jobs_that_overlap_on_lanes_count_once_in_any_window() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut records = "0 N P LANE; 2 J N Job; ".to_owned();
    let mut jobs_in_second = [0_u32; 100];
    for lane in 0..25 {
        let start = random.usize(..90);
        let end = start + random.usize(1..10);
        records += &format!("6 {start} l{lane} N a lane{lane}; 12 {start} J l{lane} job; ");
        records += &format!("12 {start} J l{lane} inner; 13 {end} J l{lane}; 13 {end} J l{lane}; ");
        jobs_in_second[start..end].iter_mut().for_each(|jobs| *jobs += 1);
    }
    let trace = with_header(&(records + "7 100 P a"));
    for (from, to) in [(0, 100), (13, 57), (40, 41), (80, 100)] {
        let summary = summary_json(&trace, &["--from", &from.to_string(), "--to", &to.to_string()]);
        let jobs = &jobs_in_second[from..to];
        let (busy, seconds) = (jobs.iter().filter(|&&it| it > 0).count() as f64, jobs.len() as f64);
        let expected = json!({
            "container": "alpha", "type": "Process", "seconds": seconds, "busy_seconds": busy,
            "utilisation": busy / seconds, "nested_utilisation": null,
            "mean_concurrency": f64::from(jobs.iter().sum::<u32>()) / seconds,
            "max_concurrency": jobs.iter().max(),
        });
        assert_eq!(summary["utilisation"][0], expected, "from {from} to {to}");
        assert_eq!(summary["utilisation"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_container_counts_apart_from_those_inside_it_and_over_its_own_life() {
    let threads = "6 0 t T a early; 12 0 W t job; 13 4 W t; 7 5 T t; \
                   6 5 u T a late; 12 5 W u job; 13 7 W u; 17 20 E a end";
    let summary = summary_json(&with_header(threads), &[]);
    let shares = ["early", "late", "alpha"].map(|it| figure(&summary, it, "utilisation"));
    assert_eq!(shares, [Some(0.8), Some(2.0 / 15.0), None]);
    assert_eq!(figure(&summary, "alpha", "nested_utilisation"), Some(0.3));

    let both = with_header(&format!("12 0 S a plan; 13 2 S a; {threads}"));
    let summary = summary_json(&both, &[]);
    let shares = ["utilisation", "nested_utilisation"].map(|key| figure(&summary, "alpha", key));
    assert_eq!(shares, [Some(0.1), Some(0.3)]);

    let scratch = Scratch::new();
    scratch.write("t", &both);
    let late = instr(scratch.path(), &["summary", "t", "--from", "6"]).succeed().stdout;
    let table = words(late.split_once("Utilisation").unwrap().1);
    assert!(table.contains("late 1.00 s 14.0 s 7.1%") && !table.contains("early"), "{late}");
}

#[test]
fn a_wait_is_not_busy_but_is_what_a_slow_call_spent_its_time_in() {
    let records = "2 Z P WAIT; 12 0 S a job; 12 1 Z a lock; 13 4 Z a; 12 5 Z a suspended; \
                   13 7 Z a; 13 8 S a; 7 10 P a";
    let summary = summary_json(&with_header(records), &[]);
    assert_eq!(figure(&summary, "alpha", "utilisation"), Some(0.5));
    let [call] = &summary["slowest"].as_array().unwrap()[..] else { panic!("{summary}") };
    assert_eq!(
        row(&call["time_in"], "state", "lock"),
        &json!({"state": "lock", "type": "WAIT", "seconds": 3.0})
    );
    let on_thread = with_header(records).replace("0 P 0 Process", "0 P 0 THREAD");
    assert_eq!(figure(&summary_json(&on_thread, &[]), "alpha", "utilisation"), Some(0.3));
}

#[test]
fn simgrids_actors_are_busy_only_while_they_execute() {
    let summary = summary_json(include_str!("../samples/actors.trace"), &[]);
    // The consumer executes for 40 ms twice. Otherwise it receives or sleeps.
    for (actor, share) in [("consumer-2", 0.08 / 0.429701), ("producer-1", 0.2 / 0.419701)] {
        assert!((figure(&summary, actor, "utilisation").unwrap() - share).abs() < 1e-9, "{actor}");
    }
}

#[test]
fn actors_share_one_whole_though_only_one_of_their_hosts_has_states() {
    let summary = summary_json(include_str!("../samples/actors.trace"), &[]);
    let rows = summary["states"].as_array().unwrap().iter().filter(|row| row["state"] != "busy");
    let shares: f64 = rows.map(|row| row["share"].as_f64().unwrap()).sum();
    assert!((shares - 1.0).abs() < 1e-9, "{shares}");
}
