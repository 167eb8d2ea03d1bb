//! Simulated queues. Each prediction is compared with a simulation that has the change.

use std::collections::BTreeSet;

use instr_core::{Container, ContainerType, Tracer};
use instr_tests::{PajeDump, Traced};

use super::{predicted, predicted_run, prediction};
use crate::program::*;

#[derive(ContainerType)]
struct Client;

#[derive(ContainerType)]
struct Server;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    /// Servers are containers.
    Servers,
    /// They also declare their idle time.
    IdleWaits,
    /// Clients think in no state.
    BareClients,
    /// Each server hands the work to one behind it, and all declare their idle time.
    Nested,
    /// Clients do the work themselves, while they hold a resource.
    Resource,
    /// They hold it over two states.
    LongHold,
}

const THINKING: [f64; 5] = [3.0, 5.25, 10.125, 21.0625, 23.03125];

fn declare_idleness(server: &Container<Server>, since: f64, key: u64, wake: impl Fn(u64)) {
    let idle = server.at(since).wait("request", key);
    wake(key);
    idle.end();
}

/// Clients think and then queue, three times each. Job `n` of a client takes `n` times `service`. The
/// queue is first come, first served, and has `capacity` places of service.
fn simulate(style: Style, capacity: usize, service: f64) -> (Traced, f64) {
    // When each place is free, and who had it last.
    let mut places = vec![(0.0_f64, 0); capacity];
    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let create = |name| {
            Vec::from_iter((0..capacity).map(|at| tracer.create::<Server>(format!("{name}-{at}"))))
        };
        let (servers, behind) = (create("server"), create("behind"));
        let clients = [0, 1, 2, 3, 4].map(|at| tracer.create::<Client>(format!("client-{at}")));
        let (clock, mut replies, mut counts) = (Clock(clock), [0.0; 5], [0_u32; 5]);
        for key in 0..15 {
            let asks =
                (0..5).filter(|&at| counts[at] < 3).map(|at| (replies[at] + THINKING[at], at));
            let (asked, next) = asks.min_by(|one, other| one.0.total_cmp(&other.0)).unwrap();
            let place = (0..capacity).min_by(|&a, &b| places[a].0.total_cmp(&places[b].0)).unwrap();
            let (client, server, (free, last)) = (&clients[next], &servers[place], places[place]);
            counts[next] += 1;
            let (taken, seconds) = (asked.max(free), service * f64::from(counts[next]));
            let serve = || work(clock.at(taken, taken + seconds));

            if style != Style::BareClients {
                client.run(|| tidy(clock.at(replies[next], asked)));
            }
            clock.0.set(asked);
            if matches!(style, Style::Resource | Style::LongHold) {
                let wait = (asked < taken).then(|| client.wait("connection", key));
                clock.0.set(taken);
                wait.inspect(|_| clients[last].wake(key));
                client.run(serve);
                if style == Style::LongHold {
                    let _closing = client.run(|| instr_core::scope!("close"));
                    clock.0.advance(0.5);
                }
            } else {
                let _reply = client.wait("reply", key);
                if matches!(style, Style::IdleWaits | Style::Nested) && free < asked {
                    declare_idleness(server, free, 100 + key, |key| client.wake(key));
                }
                if style == Style::Nested {
                    clock.0.set(taken);
                    let _job = server.run(|| instr_core::scope!("forward"));
                    let _answer = server.wait("answer", 200 + key);
                    if free < asked {
                        declare_idleness(&behind[place], free, 300 + key, |key| server.wake(key));
                    }
                    behind[place].run(serve);
                    behind[place].wake(200 + key);
                } else {
                    server.run(serve);
                }
                server.wake(key);
            }
            (replies[next], places[place]) = (clock.0.now(), (clock.0.now(), next));
        }
    });
    (run, places.iter().map(|place| place.0).fold(0.0, f64::max))
}

/// The states that take time. In a pool, it is open which of the idle servers takes a job.
fn states(dump: &PajeDump, is_pool: bool) -> BTreeSet<String> {
    let states = dump.states_and_waits().into_iter().filter(|state| state.start < state.end);
    let states = states.filter(|state| !is_pool || state.value != "request");
    let name = |name: &str| {
        name[..if is_pool && name.starts_with("server") { 6 } else { name.len() }].to_owned()
    };
    states
        .map(|it| format!("{} {} {} {}", name(&it.container), it.value, it.start, it.end))
        .collect()
}

fn check(style: Style, capacity: usize) {
    let slow = 4.0 * capacity as f64;
    for (measured, factor) in [(slow, 1.0), (slow, 8.0), (slow, 2.0), (slow / 2.0, 0.25)] {
        let flags = format!("--faster work={factor}");
        let trace = simulate(style, capacity, measured).0.paje_text();
        let (real, end) = simulate(style, capacity, measured / factor);
        let case = format!("{style:?}, {capacity} at a time, {measured} s, {flags}");
        assert_eq!(predicted(&trace, &flags), [end], "{case}");
        let dumps = [predicted_run(&trace, &flags).1, real.paje()];
        let [found, expected] = dumps.map(|dump| states(&dump, capacity > 1));
        assert_eq!(Vec::from_iter(found.symmetric_difference(&expected)), [""; 0], "{case}");
    }
}

#[test]
fn a_server_takes_its_jobs_as_they_arrive_in_the_predicted_run() {
    [Style::Servers, Style::IdleWaits, Style::BareClients].into_iter().for_each(|it| check(it, 1));
}

#[test]
fn so_does_one_that_another_server_calls() {
    check(Style::Nested, 1);
}

#[test]
fn a_job_goes_to_any_free_server_that_shares_its_queue() {
    [Style::Servers, Style::IdleWaits].into_iter().for_each(|it| check(it, 2));
}

#[test]
fn a_resource_keeps_its_capacity() {
    (1..=2).for_each(|capacity| check(Style::Resource, capacity));
    check(Style::LongHold, 1);
}

#[test]
fn a_resource_that_has_priorities_keeps_them_and_timeouts_are_counted() {
    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let [first, low, high, impatient] =
            ["a", "b", "c", "d"].map(|it| tracer.create::<Client>(it));
        let clock = Clock(clock);
        let waits = [low.at(1.0).wait("turn", 1), high.at(2.0).wait("turn", 2)];
        impatient.at(1.0).wait("news", 3).cancel_at(2.0);
        let [of_low, of_high] = waits;
        first.run(|| work(clock.at(0, 4)));
        first.wake(2);
        of_high.end();
        high.run(|| work(clock.at(4, 8)));
        high.wake(1);
        of_low.end();
        low.run(|| work(clock.at(8, 12)));
        clock.0.set(9.0);
        high.run(|| tidy(clock.at(9, 29)));
    });
    assert_eq!(predicted(&run.paje_text(), "--faster work=1,0.5,4"), [29.0, 37.0, 24.0]);
    let notes = prediction(&run.paje_text(), "--faster work=2", &[]).to_string();
    assert!(notes.contains("wasn't first come") && notes.contains("This run has 1,"), "{notes}");
}

#[test]
fn the_last_at_a_barrier_waits_for_those_that_are_now_later() {
    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let (members, clock) =
            (["a", "b", "c"].map(|it| tracer.create::<Client>(it)), Clock(clock));
        for round in 0..3_u32 {
            let (start, member) = (4 * round, |at| &members[(round + at) as usize % 3]);
            let waits = [1, 2].map(|at| {
                member(at).run(|| tidy(clock.at(start, start + at)));
                member(at).wait("barrier", round.into())
            });
            member(0).run(|| work(clock.at(start, start + 4)));
            member(0).wake_all(round.into());
            drop(waits);
        }
    });
    assert_eq!(predicted(&run.paje_text(), "--faster work=1,8"), [12.0, 6.0]);
}
