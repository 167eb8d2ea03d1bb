//! Non-blocking sends and receives, and the order in which they are waited for.

use instr_core::mpi::Peer;
use instr_examples::{Comm, PROC_NULL, Request, wait_all};

use super::{BIG, SMALL, expect_bytes, transfer, twin};
use crate::completing::Completion;
use crate::small_mpi::zeros;

/// This rank's end of a large message from rank 0 to rank 1.
fn start_big_transfer(world: &Comm) -> Request<u8> {
    match world.rank() {
        0 => world.isend(1, 1, &zeros(BIG)),
        _ => world.irecv(0, 1),
    }
}

#[test]
fn isend_irecv() {
    twin("isend_irecv", |world| {
        let other = 1 - world.rank();
        for mut request in [world.irecv(other, 2), world.isend(other, 2, &zeros(BIG))] {
            request.wait();
        }
    });
}

#[test]
fn isend_tiny_many() {
    twin("isend_tiny_many", |world| {
        let messages = (0..6).zip(4..);
        if world.rank() == 0 {
            Completion::Wait
                .complete(messages.map(|(tag, bytes)| world.isend(1, tag, &zeros(bytes))));
        } else {
            messages.for_each(|(tag, bytes)| expect_bytes(world, 0, tag, bytes));
        }
    });
}

#[test]
fn issend() {
    twin("issend", |world| {
        if world.rank() == 0 {
            world.issend(1, 3, &zeros(BIG)).wait();
        } else {
            expect_bytes(world, 0, 3, BIG);
        }
        transfer(world, 1, 0, 4, SMALL);
    });
}

/// The wait for a buffered send returns before the receive is posted.
#[test]
fn ibsend() {
    twin("ibsend", |world| {
        let other = 1 - world.rank();
        world.ibsend(other, 5, &zeros(BIG)).wait();
        expect_bytes(world, other, 5, BIG);
    });
}

/// Both requests have the same source, destination and tag.
#[test]
fn self_send() {
    twin("self_send", |world| {
        Completion::Wait.complete([world.isend(0, 1, &zeros(BIG)), world.irecv(0, 1)]);
    });
}

#[test]
fn send_max_tag() {
    twin("send_max_tag", |world| {
        if world.rank() == 0 {
            wait_all(&mut [world.isend(1, 0, &zeros(BIG)), world.isend(1, 32_767, &zeros(SMALL))]);
        } else {
            expect_bytes(world, 0, 32_767, SMALL);
            expect_bytes(world, 0, 0, BIG);
        }
    });
}

/// Each start of a persistent request is an Isend or an Irecv.
#[test]
fn persistent() {
    twin("persistent", |world| {
        for _ in 0..3 {
            start_big_transfer(world).wait();
        }
        Request::<u8>::null().free();
    });
}

/// A ring exchange, with a last Waitall on requests that are no longer active.
#[test]
fn persistent_startall() {
    twin("persistent_startall", |world| {
        let (previous, next) = world.neighbours(0);
        let mut requests = [Request::null(), Request::null()];
        for _ in 0..2 {
            requests = [world.irecv(previous, 1), world.isend(next, 1, &zeros(BIG))];
            wait_all(&mut requests);
        }
        wait_all(&mut requests);
        requests.into_iter().for_each(Request::free);
    });
}

/// Waits for null requests, and for one that is already complete.
#[test]
fn wait_null() {
    twin("wait_null", |world| {
        let mut requests = [Request::null(), Request::null(), Request::null()];
        requests[0].wait();
        requests[1] = start_big_transfer(world);
        wait_all(&mut requests);
        requests[1].wait();
    });
}

#[test]
fn wait_same_key_in_order() {
    twin("wait_same_key_in_order", |world| {
        if world.rank() == 0 {
            world.send(1, 5, &zeros(BIG));
            expect_bytes(world, 1, 6, SMALL);
            world.send(1, 5, &zeros(2 * BIG));
        } else {
            let [mut first, mut second] = [5, 5].map(|tag| world.irecv::<u8>(0, tag));
            first.wait();
            world.send(0, 6, &zeros(SMALL));
            second.wait();
        }
    });
}

/// Of two receives with one source and tag, the later is waited first and holds back a message.
#[test]
fn wait_same_key_reversed() {
    twin("wait_same_key_reversed", |world| match world.rank() {
        0 => {
            world.send(1, 5, &zeros(BIG));
            world.send(1, 5, &zeros(3 * BIG));
        }
        1 => {
            let [mut first, mut second] = [5, 5].map(|tag| world.irecv::<u8>(0, tag));
            second.wait();
            world.send(2, 6, &zeros(2 * BIG));
            first.wait();
        }
        _ => expect_bytes(world, 1, 6, 2 * BIG),
    });
}

/// Of two sends with one destination and tag, the later and shorter is waited first.
#[test]
fn wait_same_key_sends() {
    twin("wait_same_key_sends", |world| match world.rank() {
        0 => {
            let [mut long, mut short] =
                [5 * BIG, SMALL].map(|bytes| world.isend(1, 5, &zeros(bytes)));
            short.wait();
            expect_bytes(world, 2, 6, 3 * BIG);
            long.wait();
        }
        1 => {
            expect_bytes(world, 0, 5, 5 * BIG);
            expect_bytes(world, 0, 5, SMALL);
        }
        _ => world.send(0, 6, &zeros(3 * BIG)),
    });
}

/// Three steps of halo exchange on an open 2 x 2 grid, each closed by an Allreduce.
#[test]
fn app_halo2d() {
    twin("app_halo2d", |world| {
        let rank = world.rank() as i64;
        let (x, y) = (rank % 2, rank / 2);
        let sides =
            [(x == 1, -1, 1000), (x == 0, 1, 1000), (y == 1, -2, 10_000), (y == 0, 2, 10_000)];
        for _ in 0..3 {
            let (mut requests, mut sends) = (Vec::new(), Vec::new());
            for (side, (exists, offset, cells)) in (0..).zip(sides) {
                let neighbour = if exists { Peer::Rank(rank + offset) } else { PROC_NULL };
                requests.push(world.irecv(neighbour, side ^ 1));
                sends.push(world.isend(neighbour, side, &vec![0.0; cells]));
            }
            requests.append(&mut sends);
            wait_all(&mut requests);
            world.allreduce(&[0.0], f64::max);
        }
    });
}
