//! Blocking sends in every mode, and Sendrecv.

use instr_examples::{PROC_NULL, wait_all};

use super::{BIG, SMALL, expect_bytes, transfer, twin};
use crate::small_mpi::zeros;

#[test]
fn no_traffic() {
    twin("no_traffic", |_| {});
}

#[test]
fn send_small() {
    twin("send_small", |world| transfer(world, 0, 1, 7, SMALL));
}

#[test]
fn send_big() {
    twin("send_big", |world| transfer(world, 0, 1, 7, BIG));
}

#[test]
fn send_zero() {
    twin("send_zero", |world| {
        transfer(world, 0, 1, 1, 0);
        transfer(world, 1, 0, 2, 0);
    });
}

/// 65,535 bytes leave the sender free at once; 65,536 hold it.
#[test]
fn send_threshold() {
    twin("send_threshold", |world| {
        for (to, bytes) in [(1, 65_535), (2, 65_536), (3, SMALL)] {
            transfer(world, 0, to, to as i32, bytes);
        }
    });
}

#[test]
fn pingpong() {
    twin("pingpong", |world| {
        for bytes in (0..6).map(|power| 16_usize.pow(power)) {
            transfer(world, 0, 1, 1, bytes);
            transfer(world, 1, 0, 2, bytes);
        }
    });
}

/// A token goes three times around a ring.
#[test]
fn app_ring() {
    twin("app_ring", |world| {
        for lap in 0..3 {
            for from in 0..4 {
                transfer(world, from, (from + 1) % 4, lap, SMALL);
            }
        }
    });
}

#[test]
fn ssend_big() {
    twin("ssend_big", |world| match world.rank() {
        0 => world.ssend(1, 3, &zeros(BIG)),
        _ => expect_bytes(world, 0, 3, BIG),
    });
}

#[test]
fn ssend_small() {
    twin("ssend_small", |world| {
        match world.rank() {
            0 => world.ssend(1, 3, &zeros(SMALL)),
            1 => expect_bytes(world, 0, 3, SMALL),
            _ => {}
        }
        transfer(world, 0, 2, 4, BIG);
    });
}

/// Both ranks send before they receive, which plain sends of this size could not.
#[test]
fn bsend() {
    twin("bsend", |world| {
        let other = 1 - world.rank();
        world.bsend(other, 5, &zeros(BIG));
        expect_bytes(world, other, 5, BIG);
    });
}

#[test]
fn rsend() {
    twin("rsend", |world| {
        if world.rank() == 0 {
            expect_bytes(world, 1, 9, 0);
            world.rsend(1, 1, &zeros(BIG));
            world.irsend(1, 2, &zeros(SMALL)).wait();
        } else {
            let mut requests = [1, 2].map(|tag| world.irecv::<u8>(0, tag));
            world.send(0, 9, &zeros(0));
            wait_all(&mut requests);
        }
    });
}

#[test]
fn proc_null() {
    twin("proc_null", |world| {
        world.send(PROC_NULL, 1, &zeros(BIG));
        world.recv::<u8>(PROC_NULL, 1);
        for mut request in [world.isend(PROC_NULL, 1, &zeros(BIG)), world.irecv(PROC_NULL, 1)] {
            request.wait();
        }
        transfer(world, 0, 1, 1, SMALL);
    });
}

#[test]
fn sendrecv_ring() {
    twin("sendrecv_ring", |world| {
        let (previous, next) = world.neighbours(0);
        world.sendrecv(next, 4, &zeros(BIG), previous, 4);
    });
}

/// A shift along an open chain.
#[test]
fn sendrecv_proc_null() {
    twin("sendrecv_proc_null", |world| {
        let (previous, next) = world.neighbours(0);
        let buf = zeros(BIG);
        match world.rank() {
            0 => world.sendrecv(next, 4, &buf, PROC_NULL, 4),
            3 => world.sendrecv(PROC_NULL, 4, &buf, previous, 4),
            _ => world.sendrecv(next, 4, &buf, previous, 4),
        };
    });
}

#[test]
fn sendrecv_self() {
    twin("sendrecv_self", |world| {
        world.sendrecv(world.rank(), 1, &zeros(BIG), world.rank(), 1);
        transfer(world, 0, 1, 2, BIG);
    });
}

/// Sendrecv with two different tags on one side, plain calls on the other.
#[test]
fn sendrecv_with_send() {
    twin("sendrecv_with_send", |world| {
        if world.rank() == 0 {
            world.sendrecv(1, 11, &zeros(BIG), 1, 12);
        } else {
            expect_bytes(world, 0, 11, BIG);
            world.send(0, 12, &zeros(SMALL));
        }
    });
}
