//! Charging the time of code to a category.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use instr_core::platform::{Actor, Category, ChargeGuard, Task, Vm};
use instr_core::{Container, ProblemKind, SimClock, Tracer, state};
use instr_tests::{Traced, for_random};
use proptest::collection::vec;
use proptest::prop_assert_eq;

use crate::rows::{Rows, two_hosts};

fn work(category: &Category, clock: &SimClock, inside: impl FnOnce()) {
    let _charge = category.charge();
    clock.advance(1.0);
    inside();
    clock.advance(1.0);
}

/// Lets the other tasks run.
pub async fn pause() {
    let mut has_paused = false;
    std::future::poll_fn(|_| match std::mem::replace(&mut has_paused, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
    .await;
}

/// Polls two tasks twice, a second apart, and calls `between` in between.
pub fn interleave(clock: &SimClock, one: impl Future, other: impl Future, between: impl FnOnce()) {
    let (mut one, mut other) = (pin!(one), pin!(other));
    let mut are_ready = || {
        let context = &mut Context::from_waker(Waker::noop());
        [one.as_mut().poll(context).is_ready(), other.as_mut().poll(context).is_ready()]
    };
    assert_eq!(are_ready(), [false; 2]);
    clock.advance(1.0);
    between();
    clock.advance(1.0);
    assert_eq!(are_ready(), [true; 2]);
}

#[test]
fn only_the_innermost_charge_counts() {
    let rows = Rows::of(|tracer, clock| {
        let job = two_hosts(tracer).0.create::<Vm>("guest").create::<Actor>("job");
        let (solve, io) = (tracer.category("solve", ""), tracer.category("io", ""));
        let read = || job.create::<Task>("read").run(|| work(&io, clock, || {}));
        job.run(|| work(&solve, clock, || work(&solve, clock, read)));
    });
    assert_eq!(rows.steps("a", "pio"), [(2.0, 100.0), (4.0, 0.0)]);
    assert_eq!((rows.integral("a", "psolve"), rows.integral("a", "speed_used")), (400.0, 600.0));
}

#[test]
fn tasks_have_a_core_each_and_take_the_place_of_the_code_that_polls_them() {
    let rows = Rows::of(|tracer, clock| {
        let job = two_hosts(tracer).0.create::<Actor>("job");
        let (solve, io) = (tracer.category("solve", ""), tracer.category("io", ""));
        let read = || {
            job.run_async(async {
                let _charge = io.charge();
                pause().await;
            })
        };
        job.run(|| work(&solve, clock, || interleave(clock, read(), read(), || {})));
    });
    assert_eq!(
        rows.steps("a", "speed_used"),
        [(0.0, 100.0), (1.0, 200.0), (3.0, 100.0), (4.0, 0.0)]
    );
    assert_eq!(rows.steps("a", "pio"), [(1.0, 200.0), (3.0, 0.0)]);
}

#[test]
fn a_charge_follows_a_migration_and_a_change_of_speed() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let guest = a.create::<Vm>("guest");
        let solve = tracer.category("solve", "");
        let _charges = [guest.create::<Actor>("moves"), a.create::<Actor>("stays")]
            .map(|actor| actor.run(|| solve.charge()));
        clock.set(1.0);
        guest.migrate(&b);
        b.at(2.0).set_speed(50.0);
        clock.set(3.0);
    });
    assert_eq!(rows.steps("a", "psolve"), [(0.0, 200.0), (1.0, 100.0), (3.0, 0.0)]);
    assert_eq!(rows.steps("b", "psolve"), [(1.0, 200.0), (2.0, 50.0), (3.0, 0.0)]);
}

#[test]
fn a_charge_with_no_host_is_reported() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        tracer.create::<Actor>("job").run(|| work(&tracer.category("solve", ""), clock, || {}));
    });
    assert_eq!(Rows::read(&traced, &[ProblemKind::NoContainer]).0.variables(), []);
    assert!(traced.finding(ProblemKind::NoContainer).to_string().contains("`solve`"));
}

#[test]
fn a_long_relay_of_overlapping_charges_keeps_none_that_has_ended() {
    let builder = Tracer::builder().clock(SimClock::new());
    let ((), trace) = builder
        .capture(|tracer| {
            let (job, solve) =
                (two_hosts(tracer).0.create::<Actor>("job"), tracer.category("s", ""));
            let last = job.run(|| (0..20_000).fold(solve.charge(), |_held, _| solve.charge()));
            drop(last);
        })
        .unwrap();
    let most = trace.variables().iter().filter(|it| it.name == "speed_used").map(|it| it.value);
    assert_eq!(most.reduce(f64::max), Some(100.0));
}

#[test]
fn charges_that_one_thread_holds_for_many_actors_add_up_to_the_work_done() {
    const NAMES: [&str; 2] = ["solve", "io"];
    let step = (0..6u8, 0..3usize, 0..12usize, 0..3u8);
    for_random(24, &vec(step, 1..80), |steps| {
        // By host, then category.
        let mut work = [[0.0; 2]; 2];
        let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
            let (hosts, mut speeds) = (<[_; 2]>::from(two_hosts(tracer)), [100.0, 200.0]);
            let categories = NAMES.map(|name| tracer.category(name, ""));
            let actors = ["x", "y", "z"].map(|name| hosts[0].create::<Actor>(name));
            let (mut places, mut held): (_, [Vec<(ChargeGuard, usize)>; 3]) =
                ([0; 3], Default::default());
            for &(action, actor, choice, eighths) in &steps {
                let (own, either) = (&mut held[actor], choice % 2);
                match action {
                    0 | 1 if !own.is_empty() => drop(own.remove(choice % own.len())),
                    2 => {
                        places[actor] = either;
                        actors[actor].migrate(&hosts[either]);
                    }
                    3 => {
                        speeds[either] = choice as f64;
                        hosts[either].set_speed(speeds[either]);
                    }
                    _ => own.push((actors[actor].run(|| categories[either].charge()), either)),
                }
                let seconds = f64::from(eighths) / 8.0;
                clock.advance(seconds);
                for (own, host) in held.iter().zip(places) {
                    own.last().inspect(|(_, kind)| work[host][*kind] += speeds[host] * seconds);
                }
            }
            drop(held);
            clock.advance(1.0);
        });
        let rows = Rows(traced.paje());
        for (host, done) in ["a", "b"].into_iter().zip(work) {
            prop_assert_eq!(NAMES.map(|name| rows.integral(host, &format!("p{name}"))), done);
            prop_assert_eq!(rows.integral(host, "speed_used"), done[0] + done[1]);
        }
        Ok(())
    });
}

#[state(category = category, container = actor, when = seconds > 0.0)]
fn charged(
    actor: &Container<Actor>,
    category: &Category,
    clock: &SimClock,
    seconds: f64,
) -> Option<()> {
    clock.advance(1.0);
    (seconds > 1.0).then_some(())?;
    clock.advance(seconds - 1.0);
    Some(())
}

#[state(category = category)]
async fn charged_across_a_pause(category: &Category) {
    pause().await;
}

#[test]
fn an_attribute_charges_a_call_on_every_way_out() {
    let rows = Rows::of(|tracer, clock| {
        let job = two_hosts(tracer).0.create::<Actor>("job");
        let (solve, io) = (tracer.category("solve", ""), tracer.category("io", ""));
        for seconds in [3.0, 0.0, 1.0] {
            charged(&job, &solve, clock, seconds);
        }
        let task = || job.run_async(charged_across_a_pause(&io));
        interleave(clock, task(), task(), || {});
    });
    assert_eq!(rows.steps("a", "psolve"), [(0.0, 100.0), (3.0, 0.0), (4.0, 100.0), (5.0, 0.0)]);
    assert_eq!(rows.integral("a", "pio"), 400.0);
}
