//! The closed queueing network, whose summary is checked against mean value analysis.

use instr_cli::__private::{Analysis, Summary, read_from};

use crate::run::{QUEUEING, Run};

const SERVERS: [&str; 3] = ["web", "cache", "database"];

fn summary(requests: u32, service_milliseconds: [u32; 3]) -> Summary {
    let numbers = [1, requests].into_iter().chain(service_milliseconds).map(|it| it.to_string());
    let numbers: Vec<_> = numbers.collect();
    let run = Run::of(QUEUEING, &Vec::from_iter(numbers.iter().map(String::as_str)));
    let mut analysis = Analysis::default();
    let reading = read_from(run.text().as_bytes(), &mut analysis).unwrap();
    analysis.finish(&reading).unwrap()
}

/// The mean time that a request spends at each server, in a network of 8 clients.
fn residence_times(service: [f64; 3], think: f64) -> [f64; 3] {
    let (mut residence, mut lengths) = ([0.0; 3], [0.0; 3]);
    for clients in 1..=8 {
        residence = [0, 1, 2].map(|at| service[at] * (1.0 + lengths[at]));
        let throughput = f64::from(clients) / (think + residence.iter().sum::<f64>());
        lengths = residence.map(|time| throughput * time);
    }
    residence
}

#[test]
fn waiting_and_queueing_times_are_those_of_queueing_theory() {
    let (requests, service) = (4_000, [0.005, 0.002, 0.020]);
    let (summary, residence) = (summary(requests, [5, 2, 20]), residence_times(service, 0.1));
    let assert_mean = |what: &str, total: f64, expected: f64| {
        let mean = total / f64::from(requests);
        assert!((mean / expected - 1.0).abs() < 0.06, "{what}: {mean}, and not {expected}");
    };
    for (server, expected) in SERVERS.into_iter().zip(residence) {
        let waits = summary.waits.iter().filter(|wait| &*wait.cause.name == server);
        assert_mean(server, waits.map(|wait| wait.seconds).sum(), expected);
    }
    let total = |name: &str| {
        summary.states.iter().find(|row| &*row.state.name == name).unwrap().total_seconds
    };
    let [service, residence] = [service, residence].map(|times| times.iter().sum::<f64>());
    assert_mean("service", total("Serve"), service);
    assert_mean("queueing", total("Queued"), residence - service);
    // A client waits exactly while its request is queued or served.
    let of_clients = summary.waits.iter().filter(|wait| wait.container.name.starts_with("client"));
    let waiting: f64 = of_clients.map(|wait| wait.seconds).sum();
    assert!((waiting - total("Queued") - total("Serve")).abs() < 1e-6);
}

#[test]
fn the_first_finding_names_the_slow_server_wherever_it_is() {
    for (slow, server) in SERVERS.into_iter().enumerate() {
        let summary = summary(300, [0, 1, 2].map(|at| if at == slow { 20 } else { 4 }));
        let first = &summary.findings[0].sentence;
        assert_eq!(Vec::from_iter(SERVERS.into_iter().filter(|it| first.contains(it))), [server]);
        let cause = &summary.delays[0];
        assert_eq!(&*cause.container.name, server);
        let on_path = &summary.critical_path.as_ref().unwrap().containers[0];
        assert_eq!(&*on_path.container.name, server);
        let speedup = &summary.speedups[0];
        assert_eq!(&*speedup.state.name, "Serve");
        assert!(speedup.saved_seconds > 0.1 * summary.seconds, "{speedup:?}");
        assert_eq!(cause.state.as_ref().map(|state| &*state.name), Some("Serve"));
    }
}

#[test]
fn servers_that_are_twice_as_fast_save_what_the_summary_predicts() {
    let (slow, fast) = (summary(1_000, [10, 4, 40]), summary(1_000, [5, 2, 20]));
    let speedup = slow.speedups.iter().find(|it| &*it.state.name == "Serve").unwrap();
    let predicted = slow.seconds - speedup.saved_seconds;
    assert!((predicted / fast.seconds - 1.0).abs() < 0.05, "{predicted} for {}", fast.seconds);
}
