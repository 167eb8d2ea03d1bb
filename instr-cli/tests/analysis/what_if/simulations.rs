//! Containers that are no ranks: links, declared waits and event-driven ranks.

use instr_core::{Container, ContainerType, LinkType, Tracer};
use instr_tests::Traced;

use super::{predicted, predicted_run, prediction, times};
use crate::program::*;

#[derive(ContainerType)]
struct Machine;

#[derive(LinkType)]
struct Job;

fn simulate(program: impl FnOnce([Container<Machine>; 3], &Clock<'_>)) -> String {
    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        program(["a", "b", "c"].map(|name| tracer.create(name)), &Clock(clock));
    });
    run.paje_text()
}

/// `a` makes a job every 2 s, which is under way for 1 s. `b` takes `service` for each. An arrow
/// ends where its job comes, or where `b` takes it.
fn queue(service: f64, ends_when_taken: bool) -> String {
    simulate(|[a, b, _], clock| {
        let (mut free, mut arrivals) = (0.0_f64, Vec::new());
        for job in 0..5_u32 {
            let made = f64::from(2 * job + 2);
            a.run(|| tidy(clock.at(made - 2.0, made)));
            a.at(made).start_link(Job, job.into());
            let taken = free.max(made + 1.0);
            free = taken + service;
            arrivals.push((job, if ends_when_taken { taken } else { made + 1.0 }, taken));
        }
        let mut ends = arrivals.iter().peekable();
        let mut end_links_until = |time: f64| {
            while let Some(&(job, at, _)) = ends.next_if(|end| end.1 <= time) {
                b.at(at).end_link(Job, job.into());
            }
        };
        for &(_, _, taken) in &arrivals {
            end_links_until(taken);
            let serving = b.run(|| (clock.0.set(taken), instr_core::scope!("work")).1);
            end_links_until(taken + service - 0.01);
            clock.0.set(taken + service);
            drop(serving);
        }
    })
}

#[test]
fn a_server_that_gets_faster_waits_for_its_jobs_and_one_that_gets_slower_queues_them() {
    for ends_when_taken in [true, false] {
        let (idle, busy) = (queue(1.0, ends_when_taken), queue(3.5, ends_when_taken));
        assert_eq!(predicted(&idle, "--faster work=1,2,0.25"), [12.0, 11.5, 23.0]);
        assert_eq!(predicted(&idle, "--faster tidy=4"), [6.5]);
        assert_eq!(predicted(&idle, "--latency +500ms"), [13.0]);
        assert_eq!(predicted(&busy, "--faster work=1,3.5"), [20.5, 12.0], "{ends_when_taken}");
    }
}

#[test]
fn a_declared_wait_ends_with_its_cause_and_keeps_its_delay() {
    let trace = simulate(|[a, b, c], clock| {
        let (first, second) = (b.wait("part", 1), c.wait("part", 2));
        a.run(|| work(clock.at(0, 4)));
        a.wake(1);
        first.end_at(5.0);
        b.run(|| tidy(clock.at(5, 6)));
        b.wake(2);
        second.end();
        c.run(|| work(clock.at(6, 8)));
    });
    assert_eq!(predicted(&trace, "--faster work=1,2"), [8.0, 5.0]);
    let notes = prediction(&trace, "--faster work=2", &[]).to_string();
    assert!(notes.contains("may differ in a changed run: part."), "{notes}");
    let (text, dump) = predicted_run(&trace, "--faster work=2");
    assert_eq!(
        Vec::from_iter(dump.links().iter().map(|it| (it.start, it.end))),
        [(2.0, 3.0), (4.0, 4.0)]
    );
    assert_eq!(crate::waits(&crate::summary_of(&text)), ["task: b <- a 2", "task: c <- b 4"]);
}

#[test]
fn a_server_that_declares_no_idle_time_still_waits_for_its_client() {
    let trace = simulate(|[client, server, _], clock| {
        for request in 0..3 {
            let start = 5 * request;
            client.run(|| tidy(clock.at(start, start + 1)));
            let wait = client.wait("reply", 1);
            server.run(|| work(clock.at(start + 1, start + 5)));
            server.wake(1);
            wait.end();
        }
    });
    assert_eq!(predicted(&trace, "--faster work=1,2"), [15.0, 9.0]);
    assert_eq!(predicted(&trace, "--faster tidy=2,0.5"), [13.5, 18.0]);
}

#[test]
fn a_producer_does_not_wait_for_those_who_wait_for_it() {
    let trace = simulate(|[producer, first, second], clock| {
        clock.0.set(0.0);
        let mut waits = [first.wait("part", 0), second.wait("part", 1)].map(Some);
        for part in 0..4 {
            let (turn, done) = (part as usize % 2, 4 * part + 4);
            let consumer = [&first, &second][turn];
            producer.run(|| work(clock.at(done - 4, done)));
            producer.wake(turn as u64);
            waits[turn] = None;
            consumer.run(|| tidy(clock.at(done, done + 1)));
            waits[turn] = (part < 2).then(|| consumer.wait("part", turn as u64));
        }
    });
    // The second consumer gets its first part at 8 s, and then works for twice 10 s.
    assert_eq!(predicted(&trace, "--faster tidy=1,0.1"), [17.0, 28.0]);
}

/// `b` waits for two parts that `a` makes, until 4 and 8 s. `c` is in a state for that time.
fn beside_parts(shown: [f64; 2]) -> String {
    simulate(|[a, b, c], clock| {
        for part in 0..2 {
            let wait = b.wait("part", 1);
            a.run(|| work(clock.at(4 * part, 4 * part + 4)));
            a.wake(1);
            wait.end();
        }
        c.run(|| tidy(clock.at(shown[0], shown[1])));
    })
}

#[test]
fn the_run_does_not_wait_for_a_container_that_only_displays_what_others_do() {
    let display = prediction(&beside_parts([4.0, 8.0]), "--faster work=1,4", &[]);
    assert_eq!(times(&display), [8.0, 2.0]);
    assert!(display.to_string().contains("seem to be displays: c."), "{display}");
    let written = predicted_run(&beside_parts([4.0, 8.0]), "--faster work=4").1;
    assert!(written.states_and_waits().iter().all(|state| state.container != "c"));
    // One that is never idle, or changes on its own, has work of its own.
    for shown in [[0.0, 8.0], [3.0, 8.0]] {
        assert_eq!(predicted(&beside_parts(shown), "--faster work=1,4"), [8.0, 8.0]);
    }
}

#[test]
fn an_idle_state_that_lasts_until_the_end_does_not_hold_the_end() {
    let trace = simulate(|[a, b, _], clock| {
        a.run(|| tidy(clock.at(0, 2)));
        a.start_link(Job, 1);
        let idle = a.run(|| instr_core::scope!("idle"));
        b.end_link(Job, 1);
        b.run(|| work(clock.at(2, 10)));
        drop(idle);
    });
    assert_eq!(predicted(&trace, "--faster work=2"), [6.0]);
}

#[test]
fn ranks_that_only_run_on_events_are_idle_until_a_message_comes() {
    let run = Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        let (clock, ranks) = (Clock(clock), [0, 1, 2, 3].map(|rank| tracer.rank(rank)));
        ranks[0].run(|| send(clock.at(0, 0), 1));
        for hop in 1..=8_usize {
            let came = 1.5 * hop as f64 - 1.0;
            clock.0.set(came);
            ranks[hop % 4].run(|| {
                recv(clock.at(came, came), (hop + 3) % 4);
                work(clock.at(came, came + 1.0));
                (hop < 8).then(|| send(clock.at(came + 1.0, came + 1.0), (hop + 1) % 4));
            });
        }
    });
    assert_eq!(
        predicted(&run.paje_text(), "--faster work=1,2 --latency +0s,0s"),
        [12.0, 8.0, 8.0, 4.0]
    );
}
