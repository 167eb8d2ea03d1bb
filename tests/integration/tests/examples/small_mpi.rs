//! The examples' small MPI computes and blocks as MPI does. The replay tests rely on both.

use std::ops::Add;
use std::panic::{AssertUnwindSafe, catch_unwind};

use instr_core::Tracer;
use instr_examples::{Comm, RENDEZVOUS_BYTES, launch};
use instr_tests::Scratch;

fn on_ranks<R: Send>(ranks: usize, program: impl Fn(&Comm) -> R + Sync) -> Vec<R> {
    let scratch = Scratch::new();
    let tracer = Tracer::builder().paje(scratch.join("unread.trace")).start().unwrap();
    launch(&tracer, ranks, program)
}

/// Checks what each of three ranks gets from a collective. Rank `r` gives `[r, 10 + r, 20 + r]`.
#[track_caller]
fn assert_gives(collective: fn(&Comm, &[usize]) -> Vec<usize>, expected: [&[usize]; 3]) {
    let results =
        on_ranks(3, |world| collective(world, &[0, 10, 20].map(|tens| tens + world.rank())));
    assert_eq!(results, expected);
}

/// Blocks of none, one and two elements.
fn uneven(buf: &[usize]) -> [Vec<usize>; 3] {
    [vec![], buf[..1].to_vec(), buf[1..].to_vec()]
}

#[test]
fn collectives_move_the_right_data() {
    assert_gives(|comm, buf| comm.bcast(1, buf), [&[1, 11, 21]; 3]);
    assert_gives(|comm, buf| comm.scatter(2, buf), [&[2], &[12], &[22]]);
    assert_gives(|comm, buf| comm.scatterv(1, &uneven(buf)), [&[], &[1], &[11, 21]]);
    assert_gives(|comm, buf| comm.gather(1, &buf[2..]), [&[], &[20, 21, 22], &[]]);
    assert_gives(|comm, buf| comm.gatherv(0, &buf[..comm.rank()]), [&[1, 2, 12], &[], &[]]);
    assert_gives(|comm, buf| comm.allgather(&buf[..1]), [&[0, 1, 2]; 3]);
    assert_gives(|comm, buf| comm.allgatherv(&buf[..comm.rank()]), [&[1, 2, 12]; 3]);
    assert_gives(|comm, buf| comm.alltoall(buf), [&[0, 1, 2], &[10, 11, 12], &[20, 21, 22]]);
    assert_gives(
        |comm, buf| comm.alltoallv(&uneven(buf)),
        [&[], &[0, 1, 2], &[10, 20, 11, 21, 12, 22]],
    );
}

#[test]
fn reductions_join_the_right_ranks() {
    assert_gives(|comm, buf| comm.reduce(2, buf, Add::add), [&[], &[], &[3, 33, 63]]);
    assert_gives(|comm, buf| comm.allreduce(buf, Add::add), [&[3, 33, 63]; 3]);
    assert_gives(|comm, buf| comm.reduce_scatter(&uneven(buf), Add::add), [&[], &[3], &[33, 63]]);
    assert_gives(|comm, buf| comm.scan(&buf[1..2], Add::add), [&[10], &[21], &[33]]);
    assert_gives(|comm, buf| comm.exscan(&buf[1..2], Add::add), [&[], &[10], &[21]]);
}

#[test]
fn a_grid_has_rows_columns_and_neighbours() {
    let seen = on_ranks(7, |world| {
        let grid = world.cart_create(&[2, 3])?;
        let members = |keep: [bool; 2]| grid.cart_sub(&keep).allgather(&[world.rank()]);
        Some((members([false, true]), members([true, false]), grid.neighbours(1)))
    });
    assert_eq!(seen[3], Some((vec![3, 4, 5], vec![0, 3], (5, 4))));
    assert_eq!(seen[6], None);
}

#[test]
fn only_large_and_synchronous_sends_wait_for_their_receive() {
    let large = vec![0_u8; RENDEZVOUS_BYTES];
    on_ranks(1, |world| {
        let sends = [
            (world.isend(0, 0, &large[1..]), false),
            (world.isend(0, 0, &large), true),
            (world.issend(0, 0, &large[..1]), true),
            (world.ibsend(0, 0, &large), false),
        ];
        for (mut send, waits) in sends {
            assert_eq!(send.test().is_none(), waits);
            world.recv::<u8>(0, 0);
            assert!(send.test().is_some());
        }
    });
}

#[test]
fn a_deadlock_panics_instead_of_hanging() {
    let outcomes = on_ranks(1, |world| catch_unwind(AssertUnwindSafe(|| world.ssend(0, 0, &[0]))));
    let panic = outcomes[0].as_ref().unwrap_err();
    assert!(panic.downcast_ref::<&str>().unwrap().contains("deadlock"));
}
