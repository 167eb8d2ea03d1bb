//! `instr summary` of several replications.

use instr_core::{ContainerType, LinkType, StateType, Tracer};
use instr_tests::{Scratch, Traced};
use serde_json::{Value, json};

use crate::{instr, json, row, with_header, words};

fn summary_of_all(traces: &[String], options: &[&str]) -> instr_tests::ToolOutput {
    let scratch = Scratch::new();
    let names: Vec<_> = (0..traces.len()).map(|index| format!("{index}.trace")).collect();
    names.iter().zip(traces).for_each(|(name, trace)| _ = scratch.write(name, trace));
    instr(scratch.path(), &["summary"]).args(&names).args(options).succeed()
}

#[test]
fn each_figure_has_its_mean_and_students_interval() {
    let traces = [
        "12 0 S a job; 13 4 S a; 12 4 S a rare; 13 7 S a; 7 10 P a",
        "12 0 S a job; 13 5 S a; 7 10 P a",
        "12 0 S a job; 13 6 S a; 7 10 P a",
    ]
    .map(with_header);
    let all = json(summary_of_all(&traces, &["--json"]));
    let constant =
        json!({"mean": 10.0, "low": 10.0, "high": 10.0, "standard_deviation": 0.0, "runs": 3});
    assert_eq!((&all["seconds"], &all["confidence"]), (&constant, &json!(0.95)));
    assert_eq!((&all["complete"], &all["runs"][2]["file"]), (&json!(true), &json!("2.trace")));
    // With two degrees of freedom, 97.5 % of Student's distribution is below 4.303.
    let job = &all["states"][0]["total_seconds"];
    assert!((job["high"].as_f64().unwrap() - (5.0 + 4.303 / 3_f64.sqrt())).abs() < 1e-3, "{job}");
    // A run without a state has no time in it, and no say in how long a call takes.
    let rare = row(&all["states"], "state", "rare");
    let single =
        json!({"mean": 3.0, "low": null, "high": null, "standard_deviation": null, "runs": 1});
    assert_eq!((&rare["total_seconds"]["mean"], &rare["p50_seconds"]), (&json!(1.0), &single));

    let text = words(&summary_of_all(&traces, &[]).stdout);
    assert!(text.starts_with("0.trace ... 2.trace (3 runs): 10.0 s * Figures are means"), "{text}");
    for part in ["job 1 5.00 s ± 2.48 s 5.00 s ± 2.48 s", "alpha 60% ± 25%"] {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
    let window = json(summary_of_all(&traces, &["--json", "--to", "4"]));
    assert_eq!(window["states"][0]["total_seconds"]["high"], 4.0);
}

#[derive(ContainerType)]
struct Server;

#[derive(StateType)]
struct Serving;

#[derive(LinkType)]
struct Stay;

/// An M/M/1 queue that serves 1 job a second, of which 0.5 arrive.
fn queue(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut exponential = move |rate: f64| -(1.0 - random.f64()).ln() / rate;
    let traced = Traced::simulation(Tracer::builder(), |tracer, _| {
        let [server, source] = ["server", "source"].map(|name| tracer.create::<Server>(name));
        let (mut arrival, mut free) = (0.0, 0.0_f64);
        for job in 0..400 {
            arrival += exponential(0.5);
            let start = free.max(arrival);
            free = start + exponential(1.0);
            source.at(arrival).start_link(Stay, job);
            server.at(start).push_state(Serving);
            server.at(free).pop_state::<Serving>();
            server.at(free).end_link(Stay, job);
        }
    });
    traced.paje_text()
}

#[test]
fn the_intervals_of_a_queue_hold_what_theory_says() {
    let mut covered = 0;
    for study in 0..10 {
        let traces: Vec<_> = (0..5).map(|run| queue(5 * study + run)).collect();
        let all = json(summary_of_all(&traces, &["--json", "--from", "20"]));
        let theory: [(&Value, f64); 4] = [
            (&all["utilisation"][0]["utilisation"], 0.5),
            (&all["links"][0]["mean_seconds"], 2.0),
            (&all["links"][0]["p90_seconds"], 2.0 * 10_f64.ln()),
            (&all["states"][0]["p50_seconds"], 2_f64.ln()),
        ];
        for (estimate, truth) in theory {
            let [low, high] = ["low", "high"].map(|key| estimate[key].as_f64().unwrap());
            assert!(high - low < truth, "{estimate} is too wide to tell {truth}");
            covered += u32::from((low..high).contains(&truth));
        }
    }
    assert!(covered >= 34, "{covered} of 40, where 38 are expected");
}

#[test]
fn an_incomplete_or_repeated_run_is_named() {
    let ring = include_str!("../samples/mpi-ring.trace");
    let traces = [ring.to_owned(), ring[..ring.len() - 8].to_owned()];
    let text = words(&summary_of_all(&traces, &[]).stdout);
    assert!(
        text.contains("* Some runs are incomplete, which distorts the means: 1.trace."),
        "{text}"
    );
    assert_eq!(json(summary_of_all(&traces, &["--json"]))["complete"], false);

    let scratch = Scratch::new();
    scratch.write("ring", ring);
    let twice = instr(scratch.path(), &["summary", "ring", "./ring"]).succeed();
    assert!(twice.stderr.contains("./ring is given twice"), "{twice:?}");
}
