//! The ways in which a request ends: waited, tested, cancelled or freed.

use instr_examples::{Comm, wait_all, wait_any};

use super::{BIG, SMALL, expect_bytes, transfer, twin};
use crate::completing::Completion;
use crate::small_mpi::zeros;

/// Every other rank sends `bytes(rank)` to rank 0, which then answers the rank `answered`.
fn collect_then_answer(
    world: &Comm,
    completion: Completion,
    bytes: fn(usize) -> usize,
    answered: usize,
) {
    match world.rank() {
        0 => completion.complete((1..world.size()).map(|src| world.irecv(src, 1))),
        rank => world.send(0, 1, &zeros(bytes(rank))),
    }
    transfer(world, 0, answered, 2, BIG);
}

#[test]
fn waitall() {
    twin("waitall", |world| {
        let others = (0..world.size()).filter(|&peer| peer != world.rank());
        Completion::Waitall.complete(
            others.flat_map(|peer| [world.irecv(peer, 1), world.isend(peer, 1, &zeros(BIG))]),
        );
    });
}

/// Waitall on some requests, while another cannot complete yet.
#[test]
fn waitall_subset() {
    twin("waitall_subset", |world| {
        if world.rank() == 0 {
            let [mut late, first, second] = [3, 1, 2].map(|tag| world.irecv::<u8>(1, tag));
            wait_all(&mut [first, second]);
            world.send(1, 4, &zeros(SMALL));
            late.wait();
        } else {
            world.send(0, 1, &zeros(BIG));
            world.send(0, 2, &zeros(SMALL));
            expect_bytes(world, 0, 4, SMALL);
            world.send(0, 3, &zeros(BIG));
        }
    });
}

/// The second request must complete first.
#[test]
fn waitany() {
    twin("waitany", |world| match world.rank() {
        0 => {
            let mut requests = [world.irecv::<u8>(1, 1), world.irecv(2, 2)];
            assert_eq!(wait_any(&mut requests).unwrap().status.sender(), Some(2));
            world.send(1, 3, &zeros(SMALL));
            assert_eq!(wait_any(&mut requests).unwrap().status.sender(), Some(1));
        }
        1 => {
            expect_bytes(world, 0, 3, SMALL);
            world.send(0, 1, &zeros(BIG));
        }
        _ => world.send(0, 2, &zeros(BIG)),
    });
}

#[test]
fn waitsome() {
    twin("waitsome", |world| {
        collect_then_answer(world, Completion::Waitsome, |rank| rank * 70_000, 1);
    });
}

#[test]
fn testall() {
    twin("testall", |world| {
        collect_then_answer(world, Completion::Testall, |_| 30_000, 1);
    });
}

#[test]
fn testany() {
    twin("testany", |world| {
        collect_then_answer(world, Completion::Testany, |rank| rank * 20_000, 1);
    });
}

#[test]
fn testsome() {
    twin("testsome", |world| {
        collect_then_answer(world, Completion::Testsome, |rank| rank * 20_000, 2);
    });
}

#[test]
fn test_loop() {
    twin("test_loop", |world| {
        match world.rank() {
            0 => world.send(1, 1, &zeros(70_000)),
            _ => Completion::Test.complete([world.irecv(0, 1)]),
        }
        transfer(world, 1, 0, 2, 70_000);
    });
}

#[test]
fn test_fails() {
    twin("test_fails", |world| {
        if world.rank() == 0 {
            expect_bytes(world, 1, 1, SMALL);
            world.send(1, 2, &zeros(BIG));
        } else {
            let mut request = world.irecv::<u8>(0, 2);
            assert!(request.test().is_none());
            world.send(0, 1, &zeros(SMALL));
            request.wait();
        }
    });
}

/// A cancelled receive, then a real one with the same source and tag.
#[test]
fn cancel_recv() {
    twin("cancel_recv", |world| {
        if world.rank() == 0 {
            let mut request = world.irecv::<u8>(1, 1);
            assert!(request.cancel());
            request.wait();
        }
        transfer(world, 0, 1, 2, SMALL);
        transfer(world, 1, 0, 1, BIG);
    });
}

/// A send is freed and never waited. The next one has its tag and its request id.
#[test]
fn request_free() {
    twin("request_free", |world| {
        if world.rank() == 0 {
            world.isend(1, 1, &zeros(SMALL)).free();
            world.isend(1, 1, &zeros(BIG)).wait();
        } else {
            expect_bytes(world, 0, 1, SMALL);
            expect_bytes(world, 0, 1, BIG);
        }
        transfer(world, 1, 0, 2, SMALL);
    });
}
