//! The waits that a simulator declares with `wait` and `wake`.

use instr_core::{Container, ContainerType, Tracer, WaitGuard, state};
use instr_tests::{Scratch, Traced, draw_with_vite};

use crate::program::{Clock, work};
use crate::{instr, stretches, summary_of, waits, words};

#[derive(ContainerType)]
struct Machine;

fn run(program: impl FnOnce([Container<Machine>; 3], &Clock<'_>)) -> Traced {
    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        program(["a", "b", "c"].map(|name| tracer.create(name)), &Clock(clock));
    });
    assert!(run.kinds().is_empty(), "{}", run.report);
    run
}

#[test]
fn root_causes_and_the_critical_path_follow_a_chain_of_waits() {
    #[state]
    fn on_part(wait: WaitGuard) {
        wait.end();
    }
    let run = run(|[a, b, c], clock| {
        // The second name is also that of a wait of threads.
        let (first, second) = (b.wait("part", 1), c.wait("sleep", 2));
        a.run(|| work(clock.at(0, 4)));
        a.wake(1);
        b.run(|| (on_part(first), work(clock.at(4, 5))));
        b.wake(2);
        second.end();
        c.run(|| work(clock.at(5, 7)));
    });
    draw_with_vite(run.paje_file());
    assert!(!run.paje_text().contains(" lane "));
    let summary = summary_of(&run.paje_text());
    assert_eq!(waits(&summary), ["task: b <- a 4", "task: c <- b 5"]);
    assert_eq!(stretches(&summary), ["a 0..4", "b 4..5", "c 5..7"]);
    let delays = summary.delays.iter().map(|it| (&*it.container.name, it.seconds));
    assert_eq!(Vec::from_iter(delays), [("a", 8.0), ("b", 1.0)]);
    let sentence = &summary.findings[0].sentence;
    assert!(sentence.contains("b is waited for most (56%), in `sleep"), "{sentence}");
}

#[test]
fn comparisons_name_a_declared_wait_and_do_not_count_it_as_work() {
    let scratch = Scratch::new();
    for (name, seconds) in [("short", 4), ("long", 9)] {
        let run = run(|[a, b, _], clock| {
            let wait = b.wait("part", 1);
            a.run(|| work(clock.at(0, seconds)));
            a.wake(1);
            wait.end();
            b.run(|| work(clock.at(seconds, seconds + 1)));
        });
        scratch.write(name, &run.paje_text());
    }
    let printed =
        |command| words(&instr(scratch.path(), &[command, "short", "long"]).succeed().stdout);
    let diff = printed("diff");
    assert!(
        diff.contains(" b 1.00 s 1.00 s ") && diff.contains(" part b a 4.00 s 9.00 s"),
        "{diff}"
    );
    let replications = printed("summary");
    assert!(replications.contains(" part b a 6.50 s"), "{replications}");
}

#[test]
fn a_server_that_is_idle_or_alone_of_its_type_is_promised_no_saving() {
    #[derive(ContainerType)]
    struct Customer;

    let run = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let (server, customer) =
            (tracer.create::<Machine>("server"), tracer.create::<Customer>("customer"));
        let wait = customer.at(8.0).wait("service", 1);
        server.run(|| work(Clock(clock).at(8, 10)));
        server.wake(1);
        wait.end();
    });
    let path = summary_of(&run.paje_text()).critical_path.unwrap();
    let rows = path.states.iter().map(|row| (row.seconds, row.imbalance_seconds));
    assert_eq!(Vec::from_iter(rows), [(8.0, 0.0), (2.0, 0.0)]);
}

#[test]
fn waits_on_one_row_end_in_any_order() {
    let run = run(|[a, b, c], _| {
        let (first, second) = (a.at(0.0).wait("reply", 1), a.at(1.0).wait("reply", 2));
        b.at(3.0).wake(1);
        first.end_at(3.5);
        c.at(8.0).wake(2);
        second.end_at(8.0);
    });
    let mut spans = Vec::from_iter(run.paje().states().iter().map(|it| (it.start, it.end)));
    spans.sort_by(|one, other| one.0.total_cmp(&other.0));
    assert_eq!(spans, [(0.0, 3.5), (1.0, 8.0)]);
    assert_eq!(waits(&summary_of(&run.paje_text())), ["task: a <- b 3", "task: a <- c 7"]);
}

#[test]
fn a_wake_up_goes_to_the_oldest_wait_that_is_not_cancelled_or_to_all() {
    let run = run(|[a, b, c], _| {
        let (gives_up, stays) = (a.at(0.0).wait("slot", 1), b.at(1.0).wait("slot", 1));
        gives_up.cancel_at(2.0);
        c.at(3.0).wake(1);
        stays.end_at(3.0);
        let both = [a, b].map(|machine| machine.at(10.0).wait("start", 2));
        c.at(20.0).wake_all(2);
        both.into_iter().for_each(|wait| wait.end_at(20.0));
    });
    assert_eq!(waits(&summary_of(&run.paje_text())), ["task: a <- c 10", "task: b <- c 12"]);
}

#[test]
fn a_wake_up_that_comes_early_is_kept_for_one_wait() {
    let run = run(|[a, b, c], _| {
        a.at(1.0).wake(7);
        b.at(2.0).wake(8);
        for (start, key) in [(3.0, 7), (5.0, 8), (7.0, 7)] {
            c.at(start).wait("packet", key).end_at(start + 1.0);
        }
    });
    let links = run.paje().links();
    let links = links.iter().map(|link| (&*link.from, link.start, link.end));
    assert_eq!(Vec::from_iter(links), [("a", 1.0, 4.0), ("b", 2.0, 6.0)]);
}
