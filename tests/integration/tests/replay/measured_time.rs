//! How the time between operations becomes `compute` lines and `computing` states.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use instr_core::options::Compute;
use instr_core::{Builder, SimClock, Tracer, mpi_call};
use instr_tests::Traced;
use instr_tests::calls::{self, Group};
use instr_trace::os::thread_cpu_time;

use crate::{assert_replays, lines};

#[mpi_call(state = "MPI_Barrier")]
fn slow_barrier(clock: &SimClock) {
    clock.advance(4.0);
}

#[mpi_call(state = "kernel", op = "compute")]
fn kernel(clock: &SimClock, flops: f64) {
    clock.advance(1.0);
}

#[mpi_call(state = "nap", op = "sleep")]
fn nap(clock: &SimClock) {
    clock.advance(0.125);
}

/// Gaps of 0.5 s and 0.25 s between Init and Finalize, and of 1 s outside them.
fn with_gaps(builder: Builder) -> Traced {
    Traced::in_turn(builder, 2, |_, clock| {
        clock.advance(1.0);
        calls::init();
        clock.advance(0.5);
        slow_barrier(clock);
        kernel(clock, 3000.0);
        nap(clock);
        clock.advance(0.25);
        calls::finalize();
        clock.advance(1.0);
    })
}

fn states(traced: &Traced) -> String {
    let states = traced.paje().states_on("rank-0");
    states.iter().map(|state| state.value.as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_simulated_clock_gives_the_gaps_between_init_and_finalize() {
    let traced = with_gaps(Tracer::builder());
    let expected =
        ["compute 500000000", "barrier", "compute 3000", "sleep 0.125", "compute 250000000"];
    assert_eq!(lines(&traced, 0), expected);
    assert!((assert_replays(&traced) - 0.875).abs() < 0.001);
}

#[test]
fn host_speed_scales_what_is_measured_and_not_what_is_declared() {
    let expected = ["compute 1000", "barrier", "compute 3000", "sleep 0.125", "compute 500"];
    assert_eq!(lines(&with_gaps(Tracer::builder().host_speed(2000.0)), 0), expected);
}

#[test]
fn declared_leaves_the_gaps_out() {
    let traced = with_gaps(Tracer::builder().compute(Compute::Declared));
    assert_eq!(lines(&traced, 0), ["barrier", "compute 3000", "sleep 0.125"]);
}

#[test]
fn work_that_declares_no_flops_is_measured() {
    #[mpi_call(op = "compute")]
    fn undeclared(clock: &SimClock) {
        clock.advance(2.0);
    }

    for (compute, expected) in [(Compute::Clock, &["compute 20"][..]), (Compute::Declared, &[])] {
        let builder = Tracer::builder().compute(compute).host_speed(10.0);
        assert_eq!(lines(&Traced::in_turn(builder, 1, |_, clock| undeclared(clock)), 0), expected);
    }
}

#[test]
fn without_init_the_gaps_run_from_the_ranks_creation_to_the_end_of_run() {
    let traced = crate::in_turn(2, |_, clock| {
        clock.advance(1.0);
        calls::barrier(&Group::world(2));
        clock.advance(2.0);
    });
    assert_eq!(lines(&traced, 1), ["compute 1000000000", "barrier", "compute 2000000000"]);
}

const PAUSE: Duration = Duration::from_millis(200);

#[instr_core::state]
fn read_disk() {
    thread::sleep(PAUSE);
}

/// The seconds of a rank's `compute` lines, and those of its `sleep` lines.
fn work_and_sleep(traced: &Traced, rank: usize) -> (f64, f64) {
    let ti = traced.ti();
    let total = |name: &str| -> f64 {
        let actions = ti.actions(rank).iter().filter(|action| action.name == name);
        actions.map(|action| action.args[0].parse::<f64>().unwrap()).sum()
    };
    (total("compute") / 1e9, total("sleep"))
}

#[test]
fn a_pause_is_a_sleep_unless_the_clock_counts_it_as_work() {
    let measured =
        |builder| work_and_sleep(&Traced::ranks(builder, |it| it.rank(0).run(read_disk)), 0);
    let (work, sleep) = measured(Tracer::builder().compute(Compute::Clock));
    assert!(work >= 0.2 && sleep == 0.0, "{work}, {sleep}");
    for waits in ["yes", "no"] {
        let (work, sleep) = measured(Tracer::builder().option("tracing/waits", waits));
        assert!(work < 0.02 && (0.19..0.25).contains(&sleep), "{work}, {sleep}");
    }
}

#[test]
fn sleeps_between_polls_are_waiting_if_one_succeeds() {
    #[mpi_call(state = "MPI_Iprobe")]
    fn iprobe(is_there: bool) -> Option<()> {
        is_there.then_some(())
    }

    for succeeds in [true, false] {
        let traced = Traced::ranks(Tracer::builder(), |tracer| {
            tracer.rank(0).run(|| {
                iprobe(false);
                thread::sleep(PAUSE);
                iprobe(succeeds);
                calls::finalize();
            });
        });
        assert_eq!(work_and_sleep(&traced, 0).1 < 0.1, succeeds);
    }
}

#[test]
fn the_work_of_a_ranks_threads_overlaps() {
    let traced = Traced::ranks(Tracer::builder(), |tracer| {
        let (rank, all_have_begun) = (tracer.rank(0), Barrier::new(4));
        let compute = || {
            let end = thread_cpu_time() + Duration::from_millis(50);
            while thread_cpu_time() < end {}
        };
        rank.run(|| {
            thread::scope(|threads| {
                for _ in 0..4 {
                    threads.spawn(|| rank.run(|| (all_have_begun.wait(), compute())));
                }
            });
            compute();
        });
    });
    let (work, _) = work_and_sleep(&traced, 0);
    assert!((0.095..0.15).contains(&work), "{work}");
}

#[test]
fn the_options_show_gaps_as_computing_and_naps_as_sleeping() {
    assert_eq!(
        states(&with_gaps(Tracer::builder())),
        "MPI_Init MPI_Barrier kernel nap MPI_Finalize"
    );

    let builder = Tracer::builder().option("tracing/smpi/computing", "yes");
    let traced = with_gaps(builder.option("tracing/smpi/sleeping", "yes"));
    let mut added = traced.paje().states_on("rank-0");
    added.retain(|state| state.value.ends_with("ing"));
    let added: Vec<_> = added.iter().map(|it| (&*it.value, it.start, it.end, it.depth)).collect();
    let expected = [
        ("computing", 1.0, 1.5, 0),
        ("computing", 5.5, 6.5, 1),
        ("sleeping", 6.5, 6.625, 1),
        ("computing", 6.625, 6.875, 0),
    ];
    assert_eq!(added, expected);
}

#[test]
fn the_options_hide_those_states_and_keep_their_lines() {
    let builder = Tracer::builder().option("tracing/smpi/computing", "no");
    let traced = Traced::in_turn(builder.option("tracing/smpi/sleeping", "no"), 1, |_, _| {
        calls::init();
        calls::compute(5.0);
        calls::sleep(2.0);
    });
    assert_eq!(states(&traced), "MPI_Init");
    assert_eq!(lines(&traced, 0), ["compute 5", "sleep 2"]);
}

#[test]
fn amounts_of_any_magnitude_replay() {
    let traced = crate::in_turn(2, |_, _| {
        for amount in [0.0, 5e-324, 1e-12, 0.1, 1e22] {
            calls::compute(amount);
            calls::sleep(amount);
            calls::allreduce(&Group::world(2), 8, amount);
        }
    });
    assert!(assert_replays(&traced) >= 1e22);
}
