//! Collectives that become messages use tuned algorithms, in few lines.

use instr_core::{SimClock, Tracer, mpi_call};
use instr_tests::Traced;
use instr_tests::calls::{self, Group};

use crate::{actions, assert_replays, in_turn, lines};

type Program<'a> = dyn Fn(usize, &SimClock) + 'a;

const MEGABYTE: u64 = 1 << 20;

#[mpi_call(state = "MPI_Iallreduce")]
fn iallreduce(bytes: u64, request: u64) {}

fn with_simgrids_algorithms(ranks: usize, program: impl Fn(usize, &SimClock)) -> Traced {
    Traced::in_turn(Tracer::builder().option("tracing/smpi/collectives", "simgrid"), ranks, program)
}

#[test]
fn a_large_allreduce_takes_about_as_long_as_two_messages() {
    let reversed = Group(1, (0..32).rev().collect());
    let forms: [&Program<'_>; 3] = [
        &|_, _| calls::allreduce(&reversed, MEGABYTE, 0.0),
        &|_, _| _ = (iallreduce(MEGABYTE, 1), calls::wait(1)),
        &|_, clock| _ = (iallreduce(MEGABYTE, 1), clock.advance(1e-6), calls::wait(1)),
    ];
    let one_message = MEGABYTE as f64 / 125e6;
    for form in forms {
        let tuned = assert_replays(&in_turn(32, form)) / one_message;
        assert!((1.9..3.0).contains(&tuned), "{tuned}");
        assert!(assert_replays(&with_simgrids_algorithms(32, form)) / one_message > 31.0);
    }
}

#[test]
fn a_non_blocking_reduction_takes_n_log_n_lines() {
    for work in [0.0, 1.0] {
        let traced = in_turn(512, |_, clock| {
            iallreduce(8, 1);
            clock.advance(work);
            calls::wait(1);
        });
        let ti = traced.ti();
        let lines: usize = (0..512).map(|rank| ti.actions(rank).len()).sum();
        assert!((512 * 9..512 * (4 * 9 + 8)).contains(&lines), "{lines}");
        assert!(traced.report.replays() && ti.paired_messages().len() >= 512 * 9);
    }
}

#[test]
fn a_collective_that_is_awaited_at_once_pays_the_latency_of_each_round() {
    let time =
        |ranks| assert_replays(&in_turn(ranks, |_, _| _ = (iallreduce(8, 1), calls::wait(1))));
    assert!((time(16) / time(2) - 4.0).abs() < 0.01);
}

#[test]
fn work_hides_a_non_blocking_collective_but_not_its_late_member() {
    let traced = in_turn(8, |rank, clock| {
        // Rank 0 exchanges no data with rank 3.
        clock.advance(if rank == 3 { 2.0 } else { 0.0 });
        iallreduce(MEGABYTE, 1);
        clock.advance(1.0);
        calls::wait(1);
        clock.advance(if rank == 0 { 5.0 } else { 0.0 });
    });
    let seconds = assert_replays(&traced);
    assert!((7.0..7.03).contains(&seconds), "{seconds}");
}

#[test]
fn an_uneven_reduce_scatter_does_not_depend_on_simgrids_choice() {
    let program =
        |_, _: &SimClock| calls::reduce_scatter(&Group::world(4), &[0, 10, MEGABYTE, 7], 0.0);
    let traced = in_turn(4, program);
    assert_eq!(actions(&traced, 0), ["irecv isend wait wait"; 2].join(" "));
    // The large block reaches its rank in two rounds.
    let messages = assert_replays(&traced) / (MEGABYTE as f64 / 125e6);
    assert!((2.0..2.5).contains(&messages), "{messages}");
    assert!(lines(&with_simgrids_algorithms(4, program), 0)[0].starts_with("reducescatter"));
}
