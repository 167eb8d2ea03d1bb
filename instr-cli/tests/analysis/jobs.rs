//! Simulated jobs: messages with ids, states that overlap, and their extra data, in every output.
#![allow(unused_variables, reason = "only the attribute reads the parameters")]

use std::collections::BTreeMap;

use instr_core::{EventType, LinkType, StateType, Tracer, fields, mpi_call};
use instr_tests::{PajeDump, Traced, draw_with_vite};

use crate::program::{Clock, Until, work};
use crate::{instr, json, stretches, summary_of, waits};

#[mpi_call("MPI_SEND", dst = 1, message = id)]
fn send(until: Until<'_>, id: u32, bytes: u64) {}

#[mpi_call("MPI_RECV", src = 0, message = id)]
fn deliver(until: Until<'_>, id: u32) {}

#[test]
fn a_message_that_overtakes_another_keeps_its_latency_and_size() {
    let run = Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        let (clock, [sender, receiver]) = (Clock(clock), [0, 1].map(|rank| tracer.rank(rank)));
        sender.run(|| (send(clock.at(0, 0), 1, 1000), send(clock.at(1, 1), 2, 10)));
        receiver.run(|| (deliver(clock.at(2, 2), 2), deliver(clock.at(10, 10), 1)));
    });
    assert!(run.report.replays() && run.kinds().is_empty(), "{}", run.report);
    let latencies =
        Vec::from_iter(run.paje().links().iter().map(|it| (it.start, it.end - it.start)));
    assert!(latencies.contains(&(0.0, 10.0)) && latencies.contains(&(1.0, 1.0)), "{latencies:?}");
    let lines = run.ti().actions(1).iter().map(ToString::to_string).collect::<Vec<_>>();
    let receives = lines.iter().filter(|line| line.starts_with("recv"));
    assert_eq!(Vec::from_iter(receives.filter_map(|it| it.split(' ').nth(3))), ["10", "1000"]);
    assert!(run.replay().seconds() > 0.0);
}

#[test]
fn any_worker_takes_a_job_from_a_shared_queue() {
    #[mpi_call(op = "MPI_SEND", message = job)]
    fn submit(job: u32) {}
    #[mpi_call(op = "MPI_RECV", message = ret)]
    fn take(until: Until<'_>, job: u32) -> u32 {
        until.pass();
        job
    }
    let run = Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        let (clock, [source, one, other]) = (Clock(clock), [0, 1, 2].map(|it| tracer.rank(it)));
        source.run(|| (work(clock.at(0, 2)), submit(1), work(clock.at(2, 5)), submit(2)));
        one.run(|| (take(clock.at(0, 5), 2), work(clock.at(5, 9))));
        other.run(|| (take(clock.at(0, 2), 1), work(clock.at(2, 3))));
    });
    assert!(run.report.replays() && run.kinds().is_empty(), "{}", run.report);
    let summary = summary_of(&run.paje_text());
    assert_eq!(
        waits(&summary),
        ["late sender: rank-1 <- rank-0 5", "late sender: rank-2 <- rank-0 2"]
    );
    assert_eq!(stretches(&summary), ["rank-0 0..5", "rank-1 5..9"]);
    let seconds = run.replay().with_compute().seconds();
    assert!((9.0..9.1).contains(&seconds), "{seconds}");
}

#[derive(StateType)]
struct Job;
#[derive(EventType)]
struct Retry;
#[derive(LinkType)]
struct Packet;

#[test]
fn jobs_and_their_extra_data_reach_paje_the_summary_and_csv() {
    let builder = Tracer::builder().option("tracing/keep-journal", "yes");
    let run = Traced::simulation(builder, |tracer, _| {
        let [server, client] = [0, 1].map(|rank| tracer.rank(rank));
        client.with(fields!(flow = "north east")).start_link(Packet, 41);
        for (id, start) in [(1, 0.0), (2, 1.0), (3, 2.0)] {
            server.at(start).with(fields!(id, load = 0.5)).start_state(Job, id);
        }
        server.at(3.0).with(fields!(hops = 6)).end_link(Packet, 41);
        server.at(3.0).with(fields!(attempt = 77)).event(Retry);
        for (id, end) in [(3, 4.0), (1, 10.0), (2, 11.0)] {
            server.at(end).with(fields!(status = 200 + id)).end_state::<Job>(id);
        }
    });
    draw_with_vite(run.paje_file());
    let text = run.paje_text();
    assert!(
        text.contains("% id int\n% load double\n") && text.contains("% flow string\n"),
        "{text}"
    );
    let dump = PajeDump::with_flags(run.paje_file(), &["-u"]);
    let mut jobs =
        Vec::from_iter(dump.states().into_iter().map(|it| (it.extra.join(" "), it.end - it.start)));
    jobs.sort_by(|a, b| a.0.cmp(&b.0));
    let expected = [("1 0.5 201", 10.0), ("2 0.5 202", 10.0), ("3 0.5 203", 2.0)];
    assert_eq!(jobs, expected.map(|(extra, seconds)| (extra.to_owned(), seconds)));
    assert_eq!(dump.events()[0].extra, ["77"]);
    assert!(dump.links()[0].extra.join(" ").contains("north east"));

    let (folder, file) = (run.scratch.path(), run.paje_file());
    let summary = json(instr(folder, &["summary", "--json"]).args([&file]).succeed());
    assert_eq!(summary["states"][0]["calls"], 3);
    assert_eq!(summary["states"][0]["total_seconds"], 22.0);
    instr(folder, &["convert"]).args([&file]).args(["run.csv"]).succeed();
    let csv = run.scratch.read("run.csv");
    let row = |name| Vec::from_iter(csv.lines().find(|row| row.contains(name)).unwrap().split(','));
    assert!(["north east", "6", "41"].iter().all(|cell| row("Packet").contains(cell)), "{csv}");
    assert!(row("Retry").contains(&"77"), "{csv}");
    let journal = run.scratch.entries().into_iter().find(|name| name.ends_with(".journal"));
    instr(folder, &["convert", &journal.unwrap(), "journal.csv"]).succeed();
    assert_eq!(named_cells(&run.scratch.read("journal.csv")), named_cells(&csv));
}

/// Each row's cells by the names of their columns, whose order may differ.
fn named_cells(csv: &str) -> Vec<BTreeMap<&str, &str>> {
    let mut rows = csv.lines().map(|row| row.split(','));
    let names = rows.next().unwrap();
    rows.map(|cells| names.clone().zip(cells).collect()).collect()
}
