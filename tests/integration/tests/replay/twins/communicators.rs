//! Communicators other than the world, of which SimGrid's replay knows nothing.

use std::ops::Add;

use instr_examples::{ANY_SOURCE, wait_all};

use super::{BIG, SMALL, at_root, doubles, expect_bytes, ints, transfer, twin};
use crate::small_mpi::zeros;

#[test]
fn comm_dup() {
    twin("comm_dup", |world| {
        let copy = world.dup();
        copy.bcast(1, &zeros(BIG));
        transfer(&copy, 0, 3, 1, BIG);
    });
}

/// One tag on two communicators, received in the opposite order.
#[test]
fn comm_same_tag() {
    twin("comm_same_tag", |world| {
        let copy = world.dup();
        if world.rank() == 0 {
            let mut sends = [world.isend(1, 7, &zeros(5 * BIG)), copy.isend(1, 7, &zeros(SMALL))];
            expect_bytes(world, 1, 8, 3 * BIG);
            wait_all(&mut sends);
        } else {
            expect_bytes(&copy, 0, 7, SMALL);
            let mut send = world.isend(0, 8, &zeros(3 * BIG));
            expect_bytes(world, 0, 7, 5 * BIG);
            send.wait();
        }
    });
}

/// Only rank 1 runs collectives, by itself.
#[test]
fn comm_self() {
    twin("comm_self", |world| {
        if world.rank() == 1 {
            world.alone().barrier();
            world.alone().allreduce(&ints(20_000), i32::add);
        }
        transfer(world, 1, 0, 1, BIG);
    });
}

#[test]
fn comm_create() {
    twin("comm_create", |world| {
        if let Some(group) = world.create(&[3, 1, 0]) {
            group.gather(0, &zeros(BIG));
        }
    });
}

/// Messages inside two halves whose ranks run opposite to the world's.
#[test]
fn comm_split_p2p() {
    twin("comm_split_p2p", |world| {
        let parity = world.rank() % 2;
        let half = world.split(Some(parity), -(world.rank() as i64)).unwrap();
        match half.rank() {
            0 => half.send(1, 1, &zeros(BIG * (1 + parity))),
            _ => assert_eq!(half.recv::<u8>(ANY_SOURCE, 1).status.sender(), Some(0)),
        }
    });
}

/// The two halves run different collectives.
#[test]
fn comm_split_collectives() {
    twin("comm_split_collectives", |world| {
        let half = world.split(Some(world.rank() / 2), 0).unwrap();
        if world.rank() < 2 {
            half.bcast(1, &zeros(BIG));
            half.barrier();
        } else {
            half.allreduce(&doubles(30_000), f64::add);
            half.allgather(&ints(20_000));
        }
    });
}

/// Rank 0 stays out, and the other three run rooted collectives.
#[test]
fn comm_split_undefined() {
    twin("comm_split_undefined", |world| {
        if let Some(three) = world.split((world.rank() != 0).then_some(1), 0) {
            three.scatter(2, &at_root(&three, 2, ints(3 * 20_000)));
            three.reduce(1, &ints(20_000), i32::add);
            three.bcast(1, &at_root(&three, 1, zeros(BIG)));
        }
    });
}

/// A shift on a periodic 2 x 2 grid, then an Allreduce along its rows.
#[test]
fn comm_cart() {
    twin("comm_cart", |world| {
        let grid = world.cart_create(&[2, 2]).unwrap();
        let (from, to) = grid.neighbours(0);
        grid.sendrecv(to, 1, &zeros(BIG), from, 1);
        grid.cart_sub(&[false, true]).allreduce(&doubles(25_000), f64::add);
    });
}
